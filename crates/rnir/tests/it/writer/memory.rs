//! Addresses, layouts, handles and the memory that SPIR-V lacks.

use super::{Assembly, parse, refusal, shader, written};

const SCENE: &str = "
    struct $Light {
        f32x4 color (offset=0)
        array<f32, 2, stride=4> range (offset=16)
    }
    struct $Scene (block) {
        array<$Light, 2, stride=32> lights (offset=0)
    }
    var ssbo $Scene @scene (set=0, binding=0)";

#[test]
fn derefs_become_one_access_chain() {
    let body = "
        %lights = deref_struct @scene, 0
        %index = iand %u.x, 1
        %light = deref_array %lights, %index
        %color = deref_struct %light, 0
        %old = load_deref %color
        %new = fadd %old, %a
        store_deref %color, %new";
    written(&shader(SCENE, body)).has(&[("OpAccessChain", 1)]);
}

#[test]
fn memory_that_allows_no_layout_has_a_twin_of_the_type() {
    for (version, mode, structs, copies) in
        [("1.6", "private", 3, 2), ("1.4", "private", 2, 0), ("1.0", "shared", 3, 0)]
    {
        let text = format!(
            "spirv {version}
            {SCENE}
            var {mode} $Light @kept
            entry GLCompute @main
            fn @main() {{
                %lights = deref_struct @scene, 0
                %first = deref_array %lights, 0
                %second = deref_array %lights, 1
                %light = load_deref %first
                store_deref @kept, %light
                copy_deref %second, @kept
            }}"
        );
        written(&text).has(&[("OpTypeStruct", structs), ("OpCopyLogical", copies)]);
    }
}

#[test]
fn a_buffer_block_is_in_the_uniform_class_throughout() {
    let declarations = format!("spirv 1.0\n{}", SCENE.replace("(block)", "(buffer_block)"));
    let body = "
        %lights = deref_struct @scene, 0
        %light = deref_array %lights, 1
        %color = deref_struct %light, 0
        store_deref %color, %a (write_mask=yw)";
    written(&shader(&declarations, body)).has(&[("StorageBuffer", 0), ("OpStore", 2)]);
}

#[test]
fn an_address_in_a_buffer_block_is_no_variable_pointer() {
    let declarations = "
        struct $Old (buffer_block) {
            u32 word (offset=0)
        }
        var ssbo $Old @old (set=0, binding=0)
        var ssbo $Old @other (set=0, binding=1)
        var private ptr<ssbo, u32> @kept
        fn @take(ptr<ssbo, u32> %word) {}
        fn @clear(ptr<ssbo, $Old> %whole) {
            %word = deref_struct %whole, 0
            store_deref %word, 0
        }";
    for usage in [
        "%either = select %is_zero, @old, @other",
        "%either = select %is_zero, %word, %word",
        "call @take %word",
        "store_deref @kept, %word",
    ] {
        let body = format!("%is_zero = ieq %u.x, 0\n%word = deref_struct @old, 0\n{usage}");
        assert!(refusal(&shader(declarations, &body)).contains("`buffer_block`"), "{usage}");
    }

    let declarations = declarations.replace("ssbo, u32", "private, u32");
    assert!(refusal(&shader(&declarations, "call @clear @old")).contains("`buffer_block`"));
    let bytes = super::write(&parse(&shader(&declarations, "")));
    let text = rnir::read(&bytes).unwrap().to_string();
    assert!(text.contains("(ptr<ssbo, $Old> %whole)"), "{text}");
}

#[test]
fn wildcards_are_expanded() {
    let body = "
        %lights = deref_struct @scene, 0
        %each = deref_wildcard %lights
        %color = deref_struct %each, 0
        %target = deref_wildcard @colors
        copy_deref %target, %color";
    let declarations = format!("{SCENE}\nvar output array<f32x4, 2> @colors (location=3)");
    written(&shader(&declarations, body)).has(&[("OpCopyMemory", 2)]);
}

#[test]
fn scratch_and_constant_data_are_arrays_of_words() {
    let declarations = "scratch_size 64\nconstant_data 01 02 03 04 05 06 07 08 09";
    let body = "
        %slot = iand %u.x, 16
        store_scratch %a, %slot (align=16)
        store_scratch %b, %slot (align=16, write_mask=yz)
        f32x4 %floats = load_scratch %slot (align=16)
        store_deref @color, %floats

        u8x3 %bytes = u2u %u.xyz
        %odd = iadd %slot, 35
        store_scratch 0.5f16, 32 (align=2)
        store_scratch %bytes, %odd (align=1)
        u8x2 %two = load_scratch %odd (align=1)
        f16 %half = load_scratch 32 (align=2)
        i32 %from_half = f2i %half
        u32x2 %wide = u2u %two
        %mixed = iadd %wide.y, %from_half
        store_deref @int, %mixed

        u64 %long = load_constant 0 (range=9, align=8)
        store_scratch %long, 40 (align=8)
        u32 %high = load_scratch 44 (align=4)
        u8 %last = load_constant 4 (base=4, range=5, align=1)
        u32 %last_wide = u2u %last
        %sum = iadd %high, %last_wide
        store_deref @uint, %sum";
    written(&shader(declarations, body)).has(&[("OpTypeArray", 2)]);
}

const TEXTURES: &str = "
    var uniform array<image<f32, 2D>, 4> @images (set=0, binding=0)
    var uniform sampler @linear (set=0, binding=1)";

#[test]
fn handles_are_made_in_the_block_of_each_use() {
    let body = "
        %address = deref_array @images, 1
        %image = load_deref %address
        %sampler = load_deref @linear
        sampled<image<f32, 2D>> %both = sampled_image %image, %sampler
        f32x4 %first = txl texture=%both, coord=%uv, lod=0.0
        f32x4 %second = txl texture=%address, sampler=@linear, coord=%uv, lod=1.0
        %c = flt %first.x, %second.x
        if %c {
            f32x4 %third = txl texture=%both, coord=%uv, lod=2.0
            store_deref @color, %third
        } else {
            store_deref @color, %second
        }";
    written(&shader(TEXTURES, &format!("%uv = mov %a.xy\n{body}"))).has(&[
        ("OpSampledImage", 2),
        ("OpAccessChain", 1),
        ("OpVectorShuffle", 0),
    ]);
}

#[test]
fn non_uniform_reaches_the_operand_that_samples() {
    let body = "
        %index = iand %u.x, 3 (non_uniform)
        %address = deref_array @images, %index
        %uv = mov %a.xy
        f32x4 %texel = txl texture=%address, sampler=@linear, coord=%uv, lod=0.0
        store_deref @color, %texel";
    let assembly = written(&shader(TEXTURES, body));
    assembly.has(&[("SampledImageArrayNonUniformIndexing", 1)]);
    let line = assembly.0.lines().find(|line| line.contains("OpSampledImage")).unwrap();
    let id = line.split(' ').next().unwrap();
    assert!(assembly.0.contains(&format!("OpDecorate {id} NonUniform")), "{}", assembly.0);
}

#[test]
fn every_texture_operation_is_valid() {
    let declarations = "
        var uniform sampled<image<f32, 2D>> @albedo (set=0, binding=0)
        var uniform sampled<image<f32, 2D, depth>> @shadow (set=0, binding=1)
        var uniform image<i32, 2D, multisampled> @samples (set=0, binding=2)
        var uniform image<u32, 3D, storage> @volume (set=0, binding=3)";
    let body = "
        %uv = mov %a.xy
        %level = mov %i.x
        f32x4 %0 = tex texture=@albedo, coord=%uv, projector=2.0, offset=[1, -1], min_lod=1.0
        f32x5 %1 = txb texture=@albedo, coord=%uv, bias=0.5 (sparse)
        %code = mov %1.e
        bool %2 = sparse_texels_resident %code
        f32x4 %3 = vec %1.x, %1.e, %1.y, %1.z
        store_deref @color, %3
        f32x4 %4 = txd texture=@shadow, coord=%uv, comparator=0.5, ddx=%uv, ddy=%uv
        store_deref @color, %4
        f32x4 %5 = txf texture=@albedo, coord=%uv, lod=%level
        i32x4 %6 = txf_ms texture=@samples, coord=[0, 1], ms_index=3
        f32x4 %7 = tg4 texture=@albedo, coord=%uv (component=2, gather_offsets=[[-8, 7], [0, 1], [1, 0], [-1, -1]])
        f32x4 %8 = tg4 texture=@shadow, coord=%uv, comparator=0.5, offset=%uv
        i32x2 %9 = txs texture=@albedo, lod=0
        i32x3 %10 = txs texture=@volume
        f32x2 %11 = lod texture=@albedo, coord=%uv
        i32 %12 = query_levels texture=@albedo
        i32 %13 = texture_samples texture=@samples
        bool %14 = samples_identical texture=@samples, coord=[0, 0]
        u32 %15 = image_load texture=@volume, coord=[1, 2, 3]
        store_deref @int, %15
        image_store texture=@volume, coord=[1, 2, 3], texel=%a";
    Assembly::of(&parse(&shader(declarations, body))).has(&[
        ("OpImageSampleProjImplicitLod", 1),
        ("OpImageSparseSampleImplicitLod", 1),
        ("OpImageDrefGather", 1),
        ("StorageImageWriteWithoutFormat", 1),
    ]);
}

#[test]
fn a_struct_may_point_to_itself() {
    let declarations = "
        struct $Node (block) {
            ptr<global, $Node> next (offset=0)
            f32x4 color (offset=16)
        }
        var push_constant $Node @head";
    let body = "
        %link = deref_struct @head, 0
        %node = load_deref %link
        %field = deref_struct %node, 1
        %color = load_deref %field
        store_deref @color, %color";
    Assembly::of(&parse(&shader(declarations, body))).has(&[
        ("OpTypeForwardPointer", 1),
        ("Aligned", 1),
        ("PhysicalStorageBuffer64", 1),
    ]);
}

#[test]
fn lowered_forms_are_refused_by_name() {
    for (body, name) in [
        ("f32 %x = load_input 0 (base=1)", "load_input"),
        ("f32 %x = load_ssbo 0, 16", "load_ssbo"),
        ("f32 %x = load_global 16u64", "load_global"),
        ("f32 %x = decl_reg", "decl_reg"),
        ("f32 %x = load_preamble", "load_preamble"),
        ("f32x4 %x = tex texture=@video, coord=[0.5, 0.5], plane=1", "plane"),
    ] {
        let message =
            refusal(&shader("var uniform sampled<image<f32, 2D>> @video (set=0, binding=0)", body));
        assert!(message.contains(&format!("`{name}`")) && message.contains("lowered"), "{message}");
    }
}
