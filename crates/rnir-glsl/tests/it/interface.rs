//! What an application binds by: names, locations, bindings and layouts, as glslang gives them.

use std::collections::BTreeSet;

use rnir_glsl::Options;
use rnir_ir::{Modes, Module, Type, TypeKind};

use crate::support::{by_glslang, compile, compile_with, valid_spirv};

fn describe(module: &Module, ty: Type) -> String {
    let name = |name: Option<_>| name.map_or("", |name| module.text(name));
    match module.kind(ty) {
        TypeKind::Array(it) => format!(
            "[{}; {:?} {:?}]",
            describe(module, it.element),
            module.part_count(ty),
            it.stride
        ),
        TypeKind::Struct(it) => it.members.iter().fold(name(it.name).to_owned(), |text, member| {
            let (ty, place) = (
                describe(module, member.ty),
                (member.offset, member.matrix_stride, member.row_major),
            );
            let marks = (
                member.attributes.location,
                member.attributes.built_in,
                member.attributes.qualifiers,
            );
            format!("{text}\n  {} {ty} {place:?} {marks:?}", name(member.name))
        }),
        TypeKind::SampledImage(image) => format!("sampled {}", describe(module, image)),
        TypeKind::Pointer(_) => "reference".into(),
        TypeKind::Image(image) => format!("{image:?}"),
        _ if ty.index().is_none() => format!("{ty:?}"),
        other => format!("{other:?}"),
    }
}

fn interface(module: &Module) -> BTreeSet<String> {
    let variables = module.globals().iter().map(|&var| module.variable(var));
    let modes = module.entry_points[0].modes.iter().map(|mode| format!("{mode:?}"));
    let describe = |it: &rnir_ir::Variable| {
        let annotations: BTreeSet<_> =
            it.attributes.annotations.iter().map(|it| format!("{it:?}")).collect();
        let place = (
            it.set,
            it.binding,
            it.attributes.location,
            it.attributes.component,
            it.attributes.built_in,
        );
        let name = it.name.map_or("", |name| module.text(name));
        format!(
            "{name} {:?} {place:?} {:?} {annotations:?} {}",
            it.mode(),
            it.attributes.qualifiers,
            describe(module, it.ty())
        )
    };
    variables.filter(|it| !it.mode().intersects(Modes::LOCAL)).map(describe).chain(modes).collect()
}

#[track_caller]
fn same_as_glslang(stage: &str, text: &str) {
    let module =
        rnir_spirv::read(&rnir_testkit::to_bytes(&valid_spirv(&compile(stage, text)))).unwrap();
    let (ours, theirs) = (interface(&module), interface(&by_glslang(stage, text)));
    let differences: Vec<_> = ours
        .symmetric_difference(&theirs)
        .map(|it| format!("{}: {it}", ours.contains(it)))
        .collect();
    assert!(differences.is_empty(), "whether it is ours:\n{}", differences.join("\n"));
}

#[test]
fn buffers() {
    same_as_glslang(
        "comp",
        "#version 460
        #extension GL_EXT_scalar_block_layout : require
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_shader_16bit_storage : require
        layout(local_size_x = 8, local_size_z = 2) in;
        struct Inner { float a; vec3 b; mat2x3 m[2]; bool c; };
        layout(buffer_reference) buffer Node { float value; };
        #define MEMBERS { float f; vec3 v; float g[3]; Inner inner[2]; layout(row_major) mat3x2 m; dvec3 d; f16vec3 h; Node node; }
        layout(binding = 0) uniform Std140 MEMBERS a;
        layout(binding = 1, set = 2) buffer Std430 MEMBERS b[3];
        layout(binding = 2, scalar, row_major) buffer Scalar MEMBERS c;
        layout(push_constant) uniform Push { layout(offset = 16) vec2 p; layout(align = 64) float q; };
        layout(std140) buffer;
        layout(binding = 3) buffer Rest { uint count; writeonly float rest[]; };
        void main() { rest[0] = a.node.value; }",
    );
}

#[test]
fn textures_and_fragment_outputs() {
    same_as_glslang(
        "frag",
        "#version 450
        layout(early_fragment_tests) in;
        layout(binding = 0) uniform sampler2DArrayShadow shadows[2];
        layout(binding = 1) uniform utextureCube cube;
        layout(binding = 2) uniform sampler plain;
        layout(binding = 3, rg16f) uniform coherent writeonly image3D volume;
        layout(binding = 4, input_attachment_index = 1) uniform isubpassInputMS previous;
        layout(binding = 5) uniform samplerBuffer texels;
        layout(location = 0) flat in ivec2 id;
        layout(location = 1, component = 2) centroid noperspective in mediump vec2 uv;
        layout(location = 0, index = 1) out vec4 factor;
        layout(depth_greater) out float gl_FragDepth;
        void main() { gl_FragDepth = gl_FragCoord.z + gl_SampleID; }",
    );
}

#[test]
fn blocks_between_stages() {
    same_as_glslang(
        "geom",
        "#version 450
        layout(triangles, invocations = 2) in;
        layout(line_strip, max_vertices = 4) out;
        in gl_PerVertex { vec4 gl_Position; } gl_in[];
        layout(location = 2) in Corner { vec3 normal; flat int id; } corners[];
        layout(location = 1) out Edge { mat3 basis; layout(location = 7) vec2 uv; float next; };
        void main() { gl_Position = gl_in[corners.length() - 1].gl_Position; gl_ClipDistance[2] = 0.0; EmitVertex(); }",
    );
    same_as_glslang(
        "tesc",
        "#version 450
        layout(location = 0) in vec2 uv[];
        layout(location = 0) out vec2 passed[];
        layout(location = 1) patch out float whole;
        layout(vertices = 4) out;
        void main() { passed[gl_InvocationID] = uv[gl_InvocationID]; gl_TessLevelOuter[1] = 2.0; }",
    );
    same_as_glslang(
        "vert",
        "#version 450
        layout(location = 0, xfb_buffer = 1, xfb_offset = 8) out dvec2 wide;
        layout(location = 1, xfb_buffer = 1, xfb_offset = 0) invariant out float narrow;
        void main() { narrow = 1.0; }",
    );
}

#[test]
fn bindings_and_locations_can_be_given_out() {
    let text = "#version 450
        uniform sampler2D unused, only_in_dead_code, first;
        layout(binding = 1) uniform Stated { float f; };
        uniform Block { float g; } second;
        layout(location = 1) in float taken;
        in mat2 wide; in float last; out vec4 color;
        void dead() { texture(only_in_dead_code, vec2(0)); }
        void main() { color = texture(first, vec2(f, second.g)); }";
    let mut options = Options::default();
    (options.auto_bind_uniforms, options.auto_map_locations) = (true, true);
    let module = compile_with("frag", text, &options);
    valid_spirv(&module);
    let places = module
        .globals()
        .iter()
        .map(|&var| module.variable(var))
        .map(|it| it.binding.or(it.attributes.location));
    assert_eq!(places.flatten().collect::<Vec<_>>(), [0, 0, 0, 1, 2, 1, 2, 4, 0]);
}

#[test]
fn only_what_main_reaches_is_built() {
    let module = compile(
        "frag",
        "#version 450
        layout(location = 0) out float color;
        float per_sample() { return gl_SampleID; }
        float used() { return 1.0; }
        void main() { color = used(); }",
    );
    assert_eq!((module.functions().count(), module.globals().len()), (2, 1));
}

#[test]
fn instructions_can_have_their_source_locations() {
    let text = "#version 450\nlayout(location = 0) in float x;\nlayout(location = 0) out float y;\nvoid main() {\n\ty =\n\t\t  sqrt(x);\n}";
    let mut options = Options::default();
    (options.source_lines, options.entry_name) = (true, Some("shade".into()));
    let module = compile_with("frag", text, &options);
    let code = module.code(module.entry_points[0].function).unwrap();
    let root = code.walk(code.root()).find(|&inst| code.op(inst).alu().is_some()).unwrap();
    let location = module.location(code.location_id(root));
    assert_eq!(
        (module.text(location.file.unwrap()), location.line, location.column),
        ("test.frag", 6, 5)
    );
    assert_eq!(module.text(module.entry_points[0].name), "shade");
}

#[test]
fn an_array_has_one_length_in_all_layouts_when_the_number_has_both_signs() {
    let text = "#version 450
        struct S { float a[7]; };
        layout(binding = 0) buffer B { int i; uint u; } b;
        layout(binding = 1) buffer C { S s; } c;
        void copy() { S s = c.s; b.i = int(s.a[b.i]); }
        void main() { b.i = 7; c.s.a[0] = 1.0; b.u = 7u; copy(); }";
    valid_spirv(&compile("comp", text));
}
