//! Reflection, statistics and pictures.

use std::fmt::Write;

use rnir::inspect::{Field, Stats, graph, reflect, stats};
use rnir::{Module, Qualifiers};
use rnir_testkit::{glsl, to_bytes};

fn compiled(stage: &str, source: &str) -> Module {
    rnir::read(&to_bytes(&glsl(stage, source))).unwrap()
}

fn parsed(text: &str) -> Module {
    rnir::read(text.as_bytes()).unwrap()
}

fn name(field: &Field) -> &str {
    field.name.as_deref().unwrap_or("-")
}

#[test]
fn reflect_gives_each_kind_of_descriptor() {
    let module = compiled(
        "frag",
        "#version 460
        #extension GL_EXT_ray_query : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(set=1, binding=1) uniform sampler2D maps[2][3];
        layout(set=1, binding=0) uniform texture2D all_maps[];
        layout(binding=0) uniform sampler nearest;
        layout(binding=1, rgba8) uniform writeonly image2D target;
        layout(binding=2) uniform samplerBuffer texels;
        layout(binding=3, r32f) uniform readonly imageBuffer floats;
        layout(binding=4) uniform Camera { vec4 eye; };
        layout(binding=5) readonly buffer In { float a[]; } source;
        layout(binding=6) buffer Out { float b[]; } sink;
        layout(binding=7, input_attachment_index=0) uniform subpassInput last;
        layout(binding=8) uniform accelerationStructureEXT scene;
        vec4 look() { return eye + texture(sampler2D(all_maps[int(eye.x)], nearest), eye.xy); }
        void main() { sink.b[0] = look().x; }",
    );
    let [main] = &reflect(&module).unwrap()[..] else { panic!("expected one entry point") };
    let found = main.bindings.iter().map(|it| {
        (
            it.set,
            it.binding,
            name(&it.variable),
            it.kind.name(),
            it.count,
            it.is_used,
            it.is_writable,
        )
    });
    let expected = [
        (0, 0, "nearest", "sampler", Some(1), true, false),
        (0, 1, "target", "storage_image", Some(1), false, true),
        (0, 2, "texels", "uniform_texel_buffer", Some(1), false, false),
        (0, 3, "floats", "storage_texel_buffer", Some(1), false, false),
        (0, 4, "Camera", "uniform_buffer", Some(1), true, false),
        (0, 5, "source", "storage_buffer", Some(1), false, false),
        (0, 6, "sink", "storage_buffer", Some(1), true, true),
        (0, 7, "last", "input_attachment", Some(1), false, false),
        (0, 8, "scene", "acceleration_structure", Some(1), false, false),
        (1, 0, "all_maps", "sampled_image", None, true, false),
        (1, 1, "maps", "combined_image_sampler", Some(6), false, false),
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
    assert_eq!(main.workgroup_size, None);
}

#[test]
fn reflect_gives_layouts_and_the_defaults_of_specialization() {
    let module = compiled(
        "comp",
        "#version 450
        layout(local_size_x=8, local_size_y=4, local_size_y_id=5) in;
        layout(constant_id=2) const int COUNT = 3;
        layout(constant_id=1) const float GAIN = 0.5;
        struct Light { vec3 position; float radius; vec2 cone; };
        layout(binding=0, std430) buffer Data {
            float gain; layout(row_major) mat2x3 turn; Light lights[2]; uint rest[];
        } data;
        layout(push_constant) uniform Push { layout(offset=16) vec2 at; float w[COUNT + 1]; } push;
        void main() { data.gain = GAIN * push.w[0]; }",
    );
    let main = &reflect(&module).unwrap()[0];
    let place =
        |it: &Field| (it.ty.clone(), it.offset.unwrap(), it.size.unwrap(), it.array.clone());
    let data = &main.bindings[0].variable;
    assert_eq!(
        data.members.iter().map(place).collect::<Vec<_>>(),
        [
            ("f32".into(), 0, 4, vec![]),
            ("f32x3x2".into(), 8, 24, vec![]),
            ("Light".into(), 32, 64, vec![Some(2)]),
            ("u32".into(), 96, 0, vec![None]),
        ]
    );
    assert_eq!((data.members[1].matrix_stride, data.members[1].row_major), (Some(8), true));
    assert_eq!(place(&data.members[2].members[2]), ("f32x2".into(), 16, 8, vec![]));
    assert_eq!((data.size, data.members[3].array_stride), (Some(96), Some(4)));
    assert_eq!(place(&main.push_constants[0].members[1]), ("f32".into(), 24, 16, vec![Some(4)]));
    assert_eq!(main.push_constants[0].size, Some(40));
    assert_eq!(main.workgroup_size, Some([8, 4, 1]));
    assert_eq!(main.workgroup_size_ids, [None, Some(5), None]);
    let mut specs: Vec<_> =
        main.spec_constants.iter().map(|it| (it.id, it.default.get(0))).collect();
    specs.dedup();
    assert_eq!(specs, [(1, 0.5f32.to_bits().into()), (2, 3), (5, 4)]);
}

#[test]
fn reflect_keeps_entry_points_apart() {
    let module = parsed(
        "entry Vertex @vs
        entry Fragment @fs (OriginUpperLeft) interface @idle
        var input u32 @index (built_in=VertexIndex)
        var output u32 @out (location=2, component=1)
        var input f32 @idle (location=3)
        var input u32 @in (location=2, component=1, flat)
        var uniform sampler @of_vs (set=0, binding=0)
        var uniform sampler @of_none (set=0, binding=1)
        fn @vs() {
            %0 = load_deref @index
            %1 = load_deref @of_vs
            store_deref @out, %0
        }
        fn @fs() { %0 = load_deref @in }",
    );
    let [vs, fs] = &reflect(&module).unwrap()[..] else { panic!("expected two entry points") };
    assert_eq!([vs.bindings.len(), vs.inputs.len(), vs.outputs.len()], [2, 1, 1]);
    assert_eq!(vs.inputs[0].variable.built_in, Some(rnir::spv::BuiltIn::VERTEX_INDEX));
    assert_eq!(fs.bindings.iter().map(|it| name(&it.variable)).collect::<Vec<_>>(), ["of_none"]);
    let inputs =
        fs.inputs.iter().map(|it| (name(&it.variable), it.component, it.qualifiers, it.is_used));
    assert_eq!(
        inputs.collect::<Vec<_>>(),
        [("in", 1, Qualifiers::FLAT, true), ("idle", 0, Qualifiers::empty(), false)]
    );
}

#[test]
fn a_block_ends_with_its_last_member_even_inside_padding() {
    let module = parsed(
        "struct $B (block) { array<f32x2, 2, stride=16> (offset=0), f32 (offset=24) }
        var ubo $B @packed (set=0, binding=0)
        entry Vertex @main
        fn @main() {}",
    );
    assert_eq!(reflect(&module).unwrap()[0].bindings[0].variable.size, Some(28));
}

#[test]
fn reflect_refuses_a_type_that_doubles() {
    let mut text = String::from("entry Vertex @main\nfn @main() {}\nstruct $0 { u32 }\n");
    (0..40).for_each(|it| writeln!(text, "struct ${} {{ ${it}, ${it} }}", it + 1).unwrap());
    let error = reflect(&parsed(&(text + "var ssbo $40 @tree (binding=0)"))).unwrap_err();
    assert!(error.to_string().contains("limit"), "{error}");
}

fn counts(stats: Stats) -> [u64; 5] {
    [stats.alu, stats.texture, stats.memory, stats.branches, stats.peak_live]
}

#[test]
fn stats_count_a_function_at_each_call() {
    let mut module = parsed(
        "entry Fragment @main (OriginUpperLeft)
        var input f32x2 @uv (location=0)
        var output f32x4 @color (location=0)
        var uniform sampled<image<f32, 2D>> @map (set=0, binding=0)
        fn @main() {
            %uv = load_deref @uv
            %vu = mov %uv.yx
            %a = call @look %uv
            %b = call @look %vu
            %sum = fadd %a, %b
            if true { store_deref @color, %sum }
        }
        fn @look(f32x2 %at) -> f32x4 {
            %half = fmul %at, 0.5
            f32x4 %texel = tex texture=@map, coord=%half
            return %texel
        }
        fn @unused() { %0 = load_deref @uv }",
    );
    assert_eq!(counts(stats(&module))[..4], [3, 2, 2, 1]);
    rnir::passes::inline(&mut module).unwrap();
    assert_eq!(counts(stats(&module))[..3], [3, 2, 2]);
}

#[test]
fn peak_live_follows_values_through_loops() {
    let peak = |code: &str| {
        let text =
            format!("var output f32x4 @out\nfn @f(f32x4 %v) {{\n{}\n}}", code.replace('|', "\n"));
        stats(&parsed(&text)).peak_live
    };
    let chain = "%a = fneg %v|%b = fneg %a|%c = fneg %b|store_deref @out, %c";
    assert_eq!(peak(chain), 4);
    assert_eq!(peak("%a = fneg %v|%b = fabs %v|%c = ffma %a, %b, %v|store_deref @out, %c"), 12);
    assert_eq!(peak(&format!("loop {{|{chain}|}}")), 8, "%v is needed again in the next round");
    let array = "var function array<f32, 10> @x|%p = deref_array @x, 0|store_deref %p, 1.0";
    assert_eq!(peak(array), 10);
}

#[test]
fn stats_of_calls_that_double_saturate() {
    let mut text = String::from("fn @0() { %0 = fneg 1.0 }\n");
    (0..70).for_each(|it| writeln!(text, "fn @{}() {{ call @{it}\ncall @{it} }}", it + 1).unwrap());
    assert_eq!(stats(&parsed(&text)).alu, u64::MAX);
}

/// The left, top, right and bottom of a `rect`.
fn edges(rect: roxmltree::Node) -> [u64; 4] {
    let number = |name| rect.attribute(name).map_or(0, |it| it.parse::<u64>().unwrap());
    [number("x"), number("y"), number("x") + number("width"), number("y") + number("height")]
}

#[test]
fn a_graph_has_every_instruction_in_boxes_that_nest() {
    let module = compiled("comp", &rnir_testkit::random_program(3));
    let picture = graph(&module);
    let document = roxmltree::Document::parse(&picture).unwrap();
    let drawn: Vec<&str> = document.descendants().filter_map(|node| node.text()).collect();
    let text = module.to_string();
    let code = text.lines().skip_while(|line| !line.starts_with("fn ")).map(str::trim);
    for line in code.filter(|line| !line.is_empty() && !line.starts_with('}')) {
        assert!(drawn.contains(&line.trim_end_matches(" {")), "{line} is not drawn");
    }
    let boxes: Vec<_> =
        document.descendants().filter(|it| it.has_tag_name("rect")).map(edges).collect();
    assert!(boxes.len() > 10);
    for (position, inner) in boxes.iter().enumerate() {
        for outer in &boxes[..position] {
            let is_inside =
                (0..2).all(|it| outer[it] <= inner[it] && inner[it + 2] <= outer[it + 2]);
            let is_apart =
                (0..2).any(|it| outer[it + 2] <= inner[it] || inner[it + 2] <= outer[it]);
            assert!(is_inside || is_apart, "{inner:?} overlaps or hides {outer:?}");
        }
    }
}

#[test]
fn a_graph_escapes_names_and_takes_the_deepest_nesting() {
    let name = r#"@"</text><script>&\u{1}\u{ffff}""#;
    let depth = rnir::Limits::default().nesting as usize;
    let text = format!("fn {name}() {{ {} {} }}", "loop {\n".repeat(depth), "}\n".repeat(depth));
    let picture = graph(&parsed(&text));
    let document = roxmltree::Document::parse(&picture).unwrap();
    let mut lines = document.descendants().filter(|node| node.has_tag_name("text"));
    assert_eq!(lines.next().unwrap().text(), Some(&*format!("fn {name}()")));
    assert_eq!(lines.count(), depth);
}
