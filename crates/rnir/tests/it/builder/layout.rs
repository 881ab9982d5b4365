//! Layouts, against those that glslang gives.

use rnir::{
    ArrayType, Layout, LayoutError, Length, Member, Modes, Module, Packing, Slots, Stage,
    StructType, Type,
};
use rnir_testkit::{glsl, to_bytes};

/// The offset of each scalar.
fn offsets(module: &Module, layout: Layout, start: u32) -> Vec<u32> {
    let Some(count) = module.part_count(layout.ty()) else { return vec![start] };
    let parts = (0..count).map(|index| layout.part(module, index).unwrap());
    parts.flat_map(|(offset, part)| offsets(module, part, start + offset)).collect()
}

fn type_of(module: &Module, mode: Modes) -> Type {
    let mut variables = module.globals().iter().map(|&var| module.variable(var));
    variables.find(|variable| variable.mode() == mode).unwrap().ty()
}

fn block(qualifiers: &str) -> Module {
    let source = format!(
        "#version 460
         #extension GL_EXT_scalar_block_layout : enable
         #extension GL_EXT_shader_explicit_arithmetic_types : enable
         struct Inner {{ vec2 a; float16_t b; }};
         struct All {{ float a; vec3 b; uint8_t c; Inner d[2]; float e[3]; mat3x2 f; dvec3 g; mat2x3 h[2]; int i; }};
         layout(binding = 0, {qualifiers}) buffer Block {{ All all; }};
         All plain;
         void main() {{ plain.i = 1; all.i = plain.i; }}"
    );
    rnir::read(&to_bytes(&glsl("comp", &source))).unwrap()
}

#[test]
fn packings_agree_with_glslang() {
    for (name, packing) in
        [("std140", Packing::Std140), ("std430", Packing::Std430), ("scalar", Packing::Scalar)]
    {
        let mut module = block(name);
        let (theirs, plain) = (type_of(&module, Modes::SSBO), type_of(&module, Modes::PRIVATE));
        let ours = module.laid_out(plain, packing).unwrap();
        assert_eq!(
            offsets(&module, Layout::of(ours), 0),
            offsets(&module, Layout::of(theirs), 0),
            "{name}"
        );
        assert_eq!(module.laid_out(theirs, Packing::Scalar), Ok(theirs));
    }
}

#[test]
fn a_row_major_column_lies_apart() {
    let module = block("std430, row_major");
    let (_, all) = Layout::of(type_of(&module, Modes::SSBO)).part(&module, 0).unwrap();
    let (_, matrix) = all.part(&module, 5).unwrap();
    assert_eq!(offsets(&module, matrix, 0), [0, 16, 4, 20, 8, 24]);
    assert_eq!(matrix.size(&module), Ok(28));
}

#[test]
fn what_has_no_size_says_why() {
    let mut module = Module::new();
    let count = module.add_spec_constant(Type::U32, Some(0), 4);
    let open = module.array_type(ArrayType::new(Type::F32, Length::Spec(count)));
    let (huge, sampler) = (module.array_of(Type::VEC4, 1 << 30), module.sampler_type());
    let plain = module.add_struct(StructType::new([Member::new(Type::BOOL.with_components(3))]));
    assert_eq!(module.size_and_align(open, Packing::Scalar), Err(LayoutError::OpenLength));
    assert_eq!(module.size_and_align(huge, Packing::Scalar), Err(LayoutError::TooLarge));
    assert_eq!(module.size_and_align(sampler, Packing::Scalar), Err(LayoutError::Opaque));
    assert_eq!(module.size_and_align(plain, Packing::Scalar), Ok((12, 4)));
    assert_eq!(Layout::of(plain).size(&module), Err(LayoutError::Undecorated));
    assert_eq!(Slots::of(open).count(&module), Err(LayoutError::OpenLength));
}

#[test]
fn slots_of_doubles_and_clip_distances() {
    let source = "#version 460
        layout(points) in; layout(points, max_vertices = 1) out;
        layout(location = 0) in dvec3 wide[];
        out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[5]; };
        void main() { gl_ClipDistance[4] = float(wide[0].z); }";
    let module = rnir::read(&to_bytes(&glsl("geom", source))).unwrap();
    let places = |mode| -> Vec<(u32, u32)> {
        let var =
            module.globals().iter().find(|&&var| module.variable(var).mode() == mode).unwrap();
        let scalars = Slots::of_variable(&module, *var, Stage::GEOMETRY).scalars(&module).unwrap();
        scalars.iter().map(|scalar| (scalar.slot(), scalar.component())).collect()
    };
    assert_eq!(places(Modes::INPUT), [(0, 0), (0, 2), (1, 0)]);
    assert_eq!(places(Modes::OUTPUT)[4..], [(1, 0), (1, 1), (1, 2), (1, 3), (2, 0)]);
}
