//! mediump is neither lost, retyped nor spread.

use rnir_testkit::{disassemble, glsl};

use super::{Assembly, optimized, shader, written};

fn fragment(code: &str) -> Assembly {
    let head = "#version 450
        layout(location = 0) in mediump vec4 tint;
        layout(location = 1) in highp vec4 position;
        layout(location = 2) flat in mediump ivec2 cell;
        layout(location = 3) flat in highp int count;
        layout(location = 0) out highp vec4 color;
        layout(location = 1) out highp uvec2 key;";
    Assembly(disassemble(&optimized(&glsl("frag", &format!("{head}\n{code}")))))
}

impl Assembly {
    /// Asserts how many instructions that start so are relaxed, and how many are not.
    #[track_caller]
    fn has_precisions(&self, start: &str, relaxed: usize, full: usize) -> &Self {
        let results = self.0.lines().filter_map(|line| line.split_once(" = "));
        let (marked, others): (Vec<_>, Vec<_>) = results
            .filter(|(_, rest)| format!("{rest} ").starts_with(&format!("{start} ")))
            .partition(|(id, _)| self.0.contains(&format!("OpDecorate {id} RelaxedPrecision")));
        assert_eq!((marked.len(), others.len()), (relaxed, full), "{start} in:\n{}", self.0);
        self
    }
}

#[test]
fn promoted_variables_and_members_keep_their_precision() {
    fragment(
        "struct Sums { mediump vec3 low; highp vec2 high; };
        void main() {
            mediump vec4 glow = tint;
            Sums sums = Sums(tint.xyz, position.xy);
            for (int k = 0; k < count; k++) { glow *= tint; sums.low *= glow.xyz; sums.high *= position.zw; }
            color = glow + vec4(sums.low, 0) + sums.high.xyxy;
        }",
    )
    .has_precisions("OpPhi %v4float", 1, 0)
    .has_precisions("OpPhi %v3float", 1, 0)
    .has_precisions("OpPhi %v2float", 0, 1);
}

#[test]
fn a_choice_between_mediump_results_is_relaxed() {
    fragment(
        "mediump vec4 shade() { if (count > 2) return sin(tint); return cos(tint); }
        void main() {
            mediump float alpha = tint.x;
            if (count > 4) alpha = tint.y;
            color = shade() * alpha;
        }",
    )
    .has_precisions("OpPhi %v4float", 1, 0)
    .has_precisions("OpSelect %float", 1, 0);
}

#[test]
fn a_move_is_relaxed_only_if_all_that_it_moves_is() {
    fragment("void main() { color = tint.wzyx * vec4(tint.xy, position.zw); }").has_precisions(
        "OpVectorShuffle %v4float",
        1,
        1,
    );
}

#[test]
fn a_relaxed_vector_does_not_serve_an_equal_one_at_full_precision() {
    let body = "
        f32x4 %low = vec %a.x, %b.y, %a.z, %b.w (relaxed_precision)
        f32x4 %high = vec %a.x, %b.y, %a.z, %b.w
        %sum = fadd %low, %high
        store_deref @color, %sum";
    written(&shader("", body)).has_precisions("OpVectorShuffle", 1, 1);
}

#[test]
fn relaxed_integers_of_unlike_signs_stay_apart() {
    fragment(
        "void main() {
            mediump int signed_step = cell.x - cell.y;
            mediump uint unsigned_step = uint(cell.x) - uint(cell.y);
            highp int wide = signed_step;
            key = uvec2(wide, unsigned_step);
        }",
    )
    .has_precisions("OpISub %int", 1, 0)
    .has_precisions("OpISub %uint", 1, 0);
}

#[test]
fn equal_tables_of_unlike_precision_stay_apart() {
    fragment(
        "void main() {
            mediump float coarse[2] = float[](0.1001, 4097.5);
            highp float fine[2] = float[](0.1001, 4097.5);
            color = vec4(coarse[count], fine[1 - count], 0, 1);
        }",
    )
    .has_precisions("OpVariable %_ptr_Function__arr_float_int_2", 1, 1);
}

#[test]
fn a_relaxed_load_does_not_serve_one_at_full_precision() {
    let text = "
        var input f32x4 @in (location=0)
        var output f32x4 @low (location=0)
        var output f32 @high (location=1)
        entry Fragment @main
        fn @main() {
            %whole = load_deref @in (relaxed_precision)
            %address = deref_array @in, 1
            %part = load_deref %address
            store_deref @low, %whole
            store_deref @high, %part
        }";
    let mut module = super::parse(text);
    rnir::optimize(&mut module).unwrap();
    Assembly::of(&module).has_precisions("OpLoad", 0, 1);
}
