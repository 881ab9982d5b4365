//! Linking: each pipeline must give the colours that it gave, with fewer outputs between its stages.

use rnir::interp::{Inputs, Interpreter, Port, StageValues};
use rnir::{Form, Lanes, LinkReport, Modes, Module, OptimizeOptions, Stage};
use rnir_testkit::{assert_valid, glsl, to_bytes, to_words};

fn compile(stages: &[(&str, &str)]) -> Vec<Module> {
    let read = |(stage, source): &(&str, &str)| {
        let source = format!("#version 450\n{}", source.replace('@', "layout"));
        rnir::read(&to_bytes(&glsl(stage, &source))).unwrap()
    };
    stages.iter().map(read).collect()
}

/// What the last of `stages` writes, when each takes its resources from the seed and its inputs
/// from the one before. `originals` say which resources there are.
fn results(stages: &[Module], originals: &[Module], seed: u64) -> Vec<Vec<(Port, Lanes)>> {
    let mut passed: Vec<StageValues> = Vec::new();
    for (module, original) in stages.iter().zip(originals) {
        let entry = &original.entry_points[0];
        let mut inputs = Inputs::seeded(original, entry, seed).unwrap();
        let takes_vertices = matches!(entry.stage, Stage::GEOMETRY | Stage::TESSELLATION_CONTROL);
        for (item, values) in
            inputs.stage_inputs.iter_mut().enumerate().filter(|_| !passed.is_empty())
        {
            for vertex in 0..if takes_vertices { 3 } else { 1 } {
                for (port, value) in passed[(item + vertex) % passed.len()].iter() {
                    values
                        .set(if takes_vertices { port.vertex(vertex as u32) } else { port }, value);
                }
            }
        }
        let outputs = Interpreter::new().run(module, &inputs).unwrap();
        let items = outputs.stage_outputs().iter();
        passed = match entry.stage {
            Stage::GEOMETRY => items.flat_map(|item| item.strips.concat()).collect(),
            _ => items.map(|item| item.values.clone()).collect(),
        };
    }
    passed.iter().map(|values| values.iter().collect()).collect()
}

struct Linked {
    report: LinkReport,
    /// For each stage, the names of its outputs but for built-ins, with spaces between them.
    outputs: Vec<String>,
    texts: Vec<String>,
}

#[track_caller]
fn link(stages: &[(&str, &str)]) -> Linked {
    let originals = compile(stages);
    let mut linked = originals.clone();
    linked.reverse();
    let report = rnir::link(&mut linked, &OptimizeOptions::default()).unwrap();
    linked.reverse();
    for module in &linked {
        module.validate().unwrap();
        assert_valid(&to_words(&rnir::write(module, Form::Spv).unwrap()));
    }
    for seed in 0..4 {
        let expected = results(&originals, &originals, seed);
        assert!(expected.iter().any(|values| !values.is_empty()));
        assert_eq!(results(&linked, &originals, seed), expected);
    }
    let again = rnir::link(&mut linked.clone(), &OptimizeOptions::default()).unwrap();
    assert_eq!(again.removed_outputs, 0, "one run leaves nothing for a second");

    let outputs = |module: &Module| {
        let variables = module.globals().iter().map(|&var| module.variable(var));
        let names =
            variables.filter(|variable| variable.mode() == Modes::OUTPUT).filter_map(|v| v.name);
        let mut names: Vec<_> = names.map(|name| module.text(name)).collect();
        names.retain(|name| !name.is_empty() && !name.starts_with("gl_"));
        names.sort_unstable();
        names.join(" ")
    };
    let texts = linked.iter().map(Module::to_string).collect();
    Linked { report, outputs: linked.iter().map(outputs).collect(), texts }
}

#[test]
fn unread_outputs_go_with_their_work() {
    let Linked { report, outputs, texts } = link(&[
        ("vert", "@(location = 0) in vec4 p; @(location = 1) in vec4 costly;
            @(location = 0) out vec4 used; @(location = 1) out vec4 unread; @(location = 2) out float read_back;
            void main() {
                read_back = 0.0;
                for (int i = 0; i < gl_VertexIndex; i++) read_back += p.x;
                used = vec4(p.xyz + read_back, cos(p.w)); unread = sin(costly); gl_Position = p;
            }"),
        ("frag", "@(location = 0) in vec4 used; @(location = 1) in vec4 unread; @(location = 0) out vec3 color;
            void main() { color = used.zyx; }"),
    ]);
    assert_eq!((report.removed_outputs, &*outputs[0]), (2, "used"));
    assert!(["fsin", "fcos", "costly"].iter().all(|gone| !texts[0].contains(gone)), "{}", texts[0]);
}

#[test]
fn constants_move_into_the_next_stage() {
    let Linked { report, outputs, texts } = link(&[
        ("vert", "@(location = 0) in vec4 p; @(constant_id = 0) const float OPEN = 2.0;
            @(location = 0) flat out int mode; @(location = 1) out vec4 tint; @(location = 2) out mat2 turn;
            @(location = 4) out float either; @(location = 5) out float open;
            void main() {
                mode = 3; tint = vec4(p.xyz, 0.5); turn = mat2(0, 1, -1, 0); open = OPEN;
                if (p.x > 0.0) { either = 1.0; return; }
                either = 2.0;
            }"),
        ("frag", "@(location = 0) flat in int mode; @(location = 1) in vec4 tint; @(location = 2) in mat2 turn;
            @(location = 4) in float either; @(location = 5) in float open; @(location = 0) out vec4 color;
            void main() { color = mode == 3 ? tint * either : sin(tint); color.xy += turn[1] + turn[0] * open; }"),
    ]);
    assert_eq!((report.constant_components, &*outputs[0]), (6, "either open tint"));
    assert!(!texts[1].contains("fsin"));
}

#[test]
fn duplicates_merge_only_if_interpolated_alike() {
    let varyings = "@(location = 0) IO vec2 part; @(location = 1) IO vec4 whole; @(location = 2) flat IO vec2 flat_copy;
        @(location = 3) centroid IO vec2 centroid_copy; @(location = 4) IO vec2 offset_copy; @(location = 5) IO vec2 late_copy;";
    let Linked { report, outputs, .. } = link(&[
        (
            "vert",
            &(varyings.replace("IO", "out")
                + "@(location = 0) in vec4 p;
            void main() {
                part = p.wy; whole = p; flat_copy = p.xy; centroid_copy = p.xy; offset_copy = p.xy;
                late_copy = p.zz;
                if (p.x > 0.0) late_copy = p.xy;
            }"),
        ),
        (
            "frag",
            &(varyings.replace("IO", "in")
                + "@(location = 0) out vec4 color;
            void main() {
                color = whole + vec4(part, flat_copy) * vec4(centroid_copy, late_copy);
                color.xy += interpolateAtOffset(offset_copy, vec2(0.25));
            }"),
        ),
    ]);
    assert_eq!(report.duplicate_components, 2);
    assert_eq!(outputs[0], "centroid_copy flat_copy late_copy offset_copy whole");
}

#[test]
fn components_blocks_and_arrays_match_by_place() {
    let Linked { outputs, texts, .. } = link(&[
        ("vert", "@(location = 0) in vec4 p;
            @(location = 0, component = 0) out vec2 low; @(location = 0, component = 2) out vec2 high;
            out Block { @(location = 4) vec2 a; @(location = 2) float b; @(location = 3) flat int c; } block;
            @(location = 5) out float list[3]; @(location = 8) out dvec3 wide;
            void main() {
                low = p.xy * 2.0; high = p.zw * 3.0; block.a = sin(p.xy); block.b = p.z * 5.0; block.c = gl_VertexIndex;
                list = float[](1.0, 2.0, 3.0); list[gl_VertexIndex % 3] = p.x; wide = dvec3(p.x, p.y, 4.0);
            }"),
        ("frag", "@(location = 0, component = 2) in vec2 other_name;
            in Block { @(location = 4) vec2 a; @(location = 2) float b; @(location = 3) flat int c; } block;
            @(location = 5) in float list[3]; @(location = 8) flat in dvec3 wide; @(location = 0) out vec4 color;
            void main() { color = vec4(other_name, block.b + list[1], list[block.c % 3] + float(wide.z)); }"),
    ]);
    assert_eq!(outputs[0], "block high list");
    assert!(!texts[0].contains("fsin"));
}

#[test]
fn transform_feedback_and_built_ins_stay() {
    let Linked { outputs, texts, .. } = link(&[
        ("vert", "@(location = 0) in vec4 p; @(location = 0, xfb_buffer = 0, xfb_offset = 0) out vec4 captured;
            @(location = 1, xfb_buffer = 1, xfb_offset = 0) out Block { float x; } captured_block; @(location = 2) out vec4 unread;
            void main() { captured = sin(p); captured_block.x = exp2(p.x); unread = p; gl_PointSize = cos(p.x); }"),
        ("frag", "@(location = 0) out vec4 color; void main() { color = vec4(1); }"),
    ]);
    assert_eq!(outputs[0], "captured captured_block");
    assert!(["fsin", "fcos", "fexp2"].iter().all(|kept| texts[0].contains(kept)), "{}", texts[0]);
}

#[test]
fn values_pass_through_tessellation_whose_own_reads_count() {
    let Linked { outputs, .. } = link(&[
        ("vert", "@(location = 0) in vec4 p; @(location = 0) out vec4 a; @(location = 1) out vec4 copy;
            @(location = 2) out float one; @(location = 3) out vec4 doomed;
            void main() { a = p; copy = p; one = 1.0; doomed = p * p; }"),
        ("tesc", "@(vertices = 3) out; @(location = 0) in vec4 a[]; @(location = 1) in vec4 copy[];
            @(location = 2) in float one[]; @(location = 3) in vec4 doomed[];
            @(location = 0) out vec4 exchanged[]; @(location = 1) out vec4 next[]; @(location = 2) patch out float gain;
            @(location = 3) out vec4 still_doomed[];
            void main() {
                exchanged[gl_InvocationID] = a[gl_InvocationID] + copy[(gl_InvocationID + 1) % 3];
                barrier();
                next[gl_InvocationID] = exchanged[2 - gl_InvocationID];
                gain = one[0]; still_doomed[gl_InvocationID] = doomed[gl_InvocationID];
            }"),
        ("tese", "@(triangles) in; @(location = 1) in vec4 next[]; @(location = 2) patch in float gain;
            @(location = 3) in vec4 still_doomed[]; @(location = 0) out vec4 mixed; @(location = 1) out vec4 unread;
            void main() { mixed = next[0] + next[2] + gain; unread = still_doomed[1]; }"),
        ("frag", "@(location = 0) in vec4 mixed; @(location = 0) out vec4 color; void main() { color = mixed; }"),
    ]);
    assert_eq!(outputs, ["a", "exchanged next", "mixed", "color"]);
}

#[test]
fn a_geometry_shaders_outputs_differ_from_vertex_to_vertex() {
    let Linked { outputs, .. } = link(&[
        ("vert", "@(location = 0) in vec2 p; @(location = 0) out vec2 v; void main() { v = vec2(p.x, 7.0); }"),
        ("geom", "@(triangles) in; @(points, max_vertices = 2) out; @(location = 0) in vec2 v[];
            @(location = 0) out float a; @(location = 1) out float b; @(location = 2) out float seven;
            void main() {
                vec2 all[3] = v;
                a = all[0].x; b = all[1].x; seven = all[2].y; EmitVertex();
                a = all[2].x; b = all[2].x; seven = all[0].y; EmitVertex();
            }"),
        ("frag", "@(location = 0) in float a; @(location = 1) in float b; @(location = 2) in float seven;
            @(location = 0) out vec3 color; void main() { color = vec3(a, b, seven); }"),
    ]);
    assert_eq!(outputs[1], "a b");
}

#[test]
fn mismatches_name_the_location() {
    let vertex = ("vert", "@(location = 2) out vec3 v; void main() { v = vec3(gl_VertexIndex); }");
    let refusal = |stages: &[(&str, &str)]| {
        rnir::link(&mut compile(stages), &OptimizeOptions::default()).unwrap_err().to_string()
    };
    for (input, message) in [
        ("@(location = 5) in vec3 v;", "location 5, component 0"),
        ("@(location = 2) in vec4 v;", "location 2, component 3"),
        ("@(location = 2) flat in ivec3 v;", "reads i32, but the vertex shader writes f32"),
    ] {
        let fragment =
            format!("{input} @(location = 0) out float c; void main() {{ c = length(vec3(v)); }}");
        let error = refusal(&[vertex, ("frag", &fragment)]);
        assert!(error.contains(message), "{error}");
    }
    assert!(refusal(&[vertex, vertex]).contains("a vertex shader cannot follow a vertex shader"));
    assert!(
        refusal(&[vertex, ("comp", "void main() {}")]).contains("shader 2 is a GLCompute shader")
    );
}

#[test]
fn a_mesh_shader_loses_unread_outputs_of_vertices_and_of_primitives() {
    let mut stages = compile(&[
        ("task", "#extension GL_EXT_mesh_shader : require
            taskPayloadSharedEXT float scale;
            void main() { scale = float(gl_WorkGroupID.x); EmitMeshTasksEXT(1, 1, 1); }"),
        ("mesh", "#extension GL_EXT_mesh_shader : require
            @(local_size_x = 3) in; @(triangles, max_vertices = 3, max_primitives = 1) out;
            taskPayloadSharedEXT float scale;
            @(location = 0) out float shade[]; @(location = 1) out float unread[];
            @(location = 2) perprimitiveEXT out float face[]; @(location = 3) perprimitiveEXT out float unread_face[];
            void main() {
                uint i = gl_LocalInvocationIndex;
                SetMeshOutputsEXT(3, 1);
                gl_MeshVerticesEXT[i].gl_Position = vec4(i);
                gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
                shade[i] = cos(scale + i); unread[i] = sin(scale);
                face[0] = sqrt(scale); unread_face[0] = tan(scale);
            }"),
        ("frag", "#extension GL_EXT_mesh_shader : require
            @(location = 0) in float shade; @(location = 2) perprimitiveEXT in float face;
            @(location = 0) out float color;
            void main() { color = shade * face; }"),
    ]);
    assert_eq!(rnir::link(&mut stages, &OptimizeOptions::default()).unwrap().removed_outputs, 2);
    for module in &stages {
        assert_valid(&to_words(&rnir::write(module, Form::Spv).unwrap()));
    }
    let [task, mesh, fragment] = [0, 1, 2].map(|stage| stages[stage].to_string());
    assert!(task.contains("store_deref @scale"), "{task}");
    assert!(["unread", "fsin", "ftan"].iter().all(|gone| !mesh.contains(gone)), "{mesh}");
    let kept = ["fcos", "fsqrt", "Position", "PrimitiveTriangleIndicesEXT"];
    assert!(kept.iter().all(|kept| mesh.contains(kept)), "{mesh}");
    assert!(fragment.contains("fmul"), "{fragment}");

    stages[2] = compile(&[(
        "frag",
        "@(location = 2) in float face; @(location = 0) out float color;
        void main() { color = face; }",
    )])
    .remove(0);
    let error = rnir::link(&mut stages, &OptimizeOptions::default()).unwrap_err().to_string();
    assert!(error.contains("location 2") && error.contains("primitive"), "{error}");
}

/// Links stages that the interpreter cannot run, and gives their texts.
#[track_caller]
fn link_unrun(stages: &[(&str, &str)]) -> Vec<String> {
    let mut modules = compile(stages);
    rnir::link(&mut modules, &OptimizeOptions::default()).unwrap();
    for module in &modules {
        assert_valid(&to_words(&rnir::write(module, Form::Spv).unwrap()));
    }
    modules.iter().map(Module::to_string).collect()
}

#[test]
fn an_input_that_is_not_interpolated_stands_for_no_other() {
    let texts = link_unrun(&[
        (
            "vert",
            "@(location = 0) in vec2 uv; @(location = 0) out vec2 corner; @(location = 1) out vec2 blend;
            void main() { corner = uv; blend = uv; }",
        ),
        (
            "frag",
            "#extension GL_AMD_shader_explicit_vertex_parameter : require
            @(location = 0) __explicitInterpAMD in vec2 corner; @(location = 1) in vec2 blend;
            @(location = 0) out vec2 color;
            void main() { color = blend * interpolateAtVertexAMD(corner, 2); }",
        ),
    ]);
    assert!(texts[0].contains("store_deref @blend"), "{}", texts[0]);
    assert!(texts[1].contains("load_deref @blend"), "{}", texts[1]);
}

#[test]
fn varyings_of_open_length_stay_and_the_others_are_linked() {
    let open = "@(constant_id = 0) const int N = 2;";
    let producer = |weights: &str| {
        format!(
            "{open} @(location = 0) out float unread; @(location = 1) out float gain; {weights}
            void main() {{ unread = gl_VertexIndex; gain = 4.0; first = 1.5; last = gl_VertexIndex; }}"
        )
    };
    let consumer = format!(
        "{open} @(location = 1) in float gain; @(location = 2) in float weights[N];
        @(location = 0) out float color;
        void main() {{ color = gain * weights[N - 1]; }}"
    );
    let array = "@(location = 2) out float w[N];\n#define first w[0]\n#define last w[N - 1]";
    let scalars = "@(location = 2) out float first; @(location = 3) out float last;";
    for weights in [array, scalars] {
        let texts = link_unrun(&[("vert", &producer(weights)), ("frag", &consumer)]);
        assert_eq!(texts[0].matches("store_deref").count(), 2, "{}", texts[0]);
        assert!(!texts[1].contains("@gain") && texts[1].contains("4.0"), "{}", texts[1]);
    }
    let elsewhere = producer(&scalars.replace("= 2", "= 4"));
    let mut stages = compile(&[("vert", &elsewhere), ("frag", &consumer)]);
    let error = rnir::link(&mut stages, &OptimizeOptions::default()).unwrap_err();
    assert!(
        error.to_string().contains("location 2: the fragment shader reads an array"),
        "{error}"
    );
}
