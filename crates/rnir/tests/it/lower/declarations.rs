//! Lowerings that must heed what a declaration says.

use rnir::{Module, Pipeline};

use crate::support::{assert_writes_valid_spirv, count};

#[track_caller]
fn after(passes: &str, text: &str) -> Module {
    let mut module = rnir::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    passes.parse::<Pipeline>().unwrap().run(&mut module).unwrap();
    module.validate().unwrap();
    module
}

#[test]
fn driver_locations_that_are_given_are_not_handed_out() {
    let module = after(
        "lower-io",
        "entry Vertex @main
        var input f32 @early (location=0)
        var input array<f32, 2> @placed (location=4, driver_location=1)
        var input f32 @late (location=9)
        fn @main() {}",
    );
    let places = module.globals().iter().map(|&var| module.variable(var).driver_location.unwrap());
    assert_eq!(places.collect::<Vec<_>>(), [3, 1, 4]);
    assert_eq!(module.info.input_size, 5);
}

#[test]
fn what_lies_in_or_around_a_volatile_member_is_divergent() {
    let text = after(
        "divergence",
        "struct $Inner { array<u32, 2, stride=4> flags (offset=0, volatile), u32 size (offset=8) }
        struct $Block (block) { $Inner inner (offset=0) }
        struct $Plain (block) { u32 size (offset=0) }
        var ssbo $Block @block (set=0, binding=0)
        var ssbo $Plain @plain (set=0, binding=1)
        entry GLCompute @main
        fn @main() {
            %inner = deref_struct @block, 0
            %flags = deref_struct %inner, 0
            %flag = deref_array %flags, 1
            %size = deref_struct @plain, 0
            %element = load_deref %flag
            %whole = load_deref @block
            %elsewhere = load_deref %size
        }",
    )
    .to_string();
    let loads = text.lines().filter(|line| line.contains("load_deref"));
    let divergent: Vec<_> = loads.map(|line| line.contains("divergent")).collect();
    assert_eq!(divergent, [true, true, false], "{text}");
}

#[test]
fn a_rectangle_gets_a_level_only_once_it_is_two_dimensional() {
    let text = "entry Fragment @main (OriginUpperLeft)
        var uniform sampled<image<f32, Rect>> @screen (set=0, binding=3)
        var output f32x4 @color (location=0)
        fn @main() {
            f32x4 %texel = txd texture=@screen, coord=[8.0, 4.0], ddx=[2.0, 0.0], ddy=[0.0, 2.0]
            store_deref @color, %texel
        }";
    assert_eq!(count(&after("lower-tex:gradient", text), "txl"), 0);
    let module = after("lower-tex:gradient:rect", text);
    assert_eq!((count(&module, "txd"), count(&module, "txl")), (0, 1));
    assert_writes_valid_spirv(&module);
}

#[test]
fn a_yuv_texture_is_named_by_set_and_binding() {
    let text = "entry Fragment @main (OriginUpperLeft)
        var uniform sampled<image<f32, 2D>> @mask (set=0, binding=2)
        var uniform sampled<image<f32, 2D>> @camera (set=1, binding=2)
        fn @main() {
            f32x4 %a = tex texture=@mask, coord=[0.5, 0.5]
            f32x4 %b = tex texture=@camera, coord=[0.5, 0.5]
        }";
    let text = after("lower-tex:yuv=y-uv:set=1:binding=2", text).to_string();
    let planes = text.lines().filter(|line| line.contains("plane="));
    assert_eq!(planes.map(|line| line.contains("@camera")).collect::<Vec<_>>(), [true, true]);
}

#[test]
fn replicated_constants_are_specialized() {
    for (ty, part) in [("array<u32, 70000>", 69_999), ("array<u32, @size>", 5), ("$Pair", 1)] {
        let text = format!(
            r#"spirv 1.6
            capability Shader
            capability ReplicatedCompositesEXT
            extension "SPV_EXT_replicated_composites"
            const u32 @size = spec 6 (id=0)
            struct $Pair {{ u32 a, u32 b }}
            const {ty} @all = OpSpecConstantCompositeReplicateEXT u32 @size
            var output u32 @color (location=0)
            entry Fragment @main (OriginUpperLeft)
            fn @main() {{
                %one = extract @all, {part}
                store_deref @color, %one
            }}"#
        );
        assert_writes_valid_spirv(&after("specialize:freeze", &text));
        let lowered = after("classic", &text).to_string();
        assert!(lowered.contains("store_output 6,"), "{lowered}");
    }
}

#[test]
fn constant_data_is_not_taken_for_a_specialization_constant() {
    let module = after(
        "classic",
        "const array<u8, 4> @text = OpConstantDataKHR 0x216f6e
        entry GLCompute @main
        fn @main() { end OpAbortKHR type array<u8, 4>, array<u8, 4> @text }",
    );
    assert!(module.to_string().contains("OpConstantDataKHR"));
}
