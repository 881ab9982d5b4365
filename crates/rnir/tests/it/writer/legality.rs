//! The output asks nothing new of the device, and what cannot be valid is an error that names it.

use rnir_testkit::{assemble, disassemble, glsl, hlsl, to_bytes};

use super::{Assembly, optimized, parse, refusal, shader};

const SAMPLERS: &str = "
    var uniform sampler @near (set=0, binding=0)
    var uniform sampler @far (set=0, binding=1)";

fn optimized_text(text: &str) -> Assembly {
    let mut module = parse(text);
    rnir::optimize(&mut module).unwrap();
    Assembly::of(&module)
}

#[test]
fn a_handle_that_is_chosen_or_stored_is_refused_by_name() {
    let loads = "%c = flt %a.x, 0.0\n%first = load_deref @near\n%second = load_deref @far";
    for (code, named) in [
        ("%either = select %c, %first, %second", "%either = select"),
        (
            "if %c {\nyield %first\n} else {\nyield %second\n}\nsampler %either = phi",
            "%either = phi",
        ),
        ("store_deref @kept, %first", "store_deref @kept"),
        ("copy_deref @kept, @near", "copy_deref @kept"),
    ] {
        let declarations = format!("{SAMPLERS}\nvar private sampler @kept");
        let message = refusal(&shader(&declarations, &format!("{loads}\n{code}")));
        assert!(message.contains(named) && message.contains("sampler or"), "{message}");
    }
}

#[test]
fn an_array_of_arrays_of_descriptors_is_refused() {
    let grid = "var uniform array<array<sampler, 2>, 2> @grid (set=0, binding=0)";
    assert!(refusal(&shader(grid, "")).contains("`grid`"));
}

#[test]
fn a_function_that_chooses_a_texture_is_inlined_only_if_the_choice_is_known() {
    let module = |condition| {
        let code = format!(
            "%plain = OpLoad %float %input
             %negative = OpFOrdLessThan %bool %plain %zero
             %texture = OpFunctionCall %texture_type %choose {condition}
             %texel = OpImageSampleImplicitLod %vec4 %texture %plain
             OpStore %output %texel"
        );
        assemble(&format!(
            "OpCapability Shader
             OpCapability Sampled1D
             OpMemoryModel Logical GLSL450
             OpEntryPoint Fragment %main \"main\" %input %output %warm %cold
             OpExecutionMode %main OriginUpperLeft
             OpDecorate %input Location 0
             OpDecorate %output Location 0
             OpDecorate %warm DescriptorSet 0
             OpDecorate %warm Binding 0
             OpDecorate %cold DescriptorSet 0
             OpDecorate %cold Binding 1
             %void = OpTypeVoid
             %bool = OpTypeBool
             %float = OpTypeFloat 32
             %vec4 = OpTypeVector %float 4
             %image = OpTypeImage %float 1D 0 0 0 1 Unknown
             %texture_type = OpTypeSampledImage %image
             %true = OpConstantTrue %bool
             %zero = OpConstant %float 0
             %input_type = OpTypePointer Input %float
             %output_type = OpTypePointer Output %vec4
             %descriptor = OpTypePointer UniformConstant %texture_type
             %input = OpVariable %input_type Input
             %output = OpVariable %output_type Output
             %warm = OpVariable %descriptor UniformConstant
             %cold = OpVariable %descriptor UniformConstant
             %main_type = OpTypeFunction %void
             %choose_type = OpTypeFunction %texture_type %bool
             %choose = OpFunction %texture_type None %choose_type
             %is_cold = OpFunctionParameter %bool
             %test = OpLabel
             OpSelectionMerge %otherwise None
             OpBranchConditional %is_cold %then %otherwise
             %then = OpLabel
             %first = OpLoad %texture_type %cold
             OpReturnValue %first
             %otherwise = OpLabel
             %second = OpLoad %texture_type %warm
             OpReturnValue %second
             OpFunctionEnd
             %main = OpFunction %void None %main_type
             %start = OpLabel
             {code}
             OpReturn
             OpFunctionEnd"
        ))
    };
    for (condition, calls) in [("%negative", 1), ("%true", 0)] {
        Assembly(disassemble(&optimized(&module(condition))))
            .has(&[("OpFunctionCall", calls), ("OpPhi", 0)]);
    }
}

#[test]
fn a_module_that_was_read_gains_no_variable_pointers() {
    let declarations = "capability Shader\nvar shared u32 @first\nvar shared u32 @second";
    let body = "%c = flt %a.x, 0.0\n%either = select %c, @first, @second\nstore_deref %either, 1";
    assert!(refusal(&shader(declarations, body)).contains("needs VariablePointers"));
}

#[test]
fn an_address_is_passed_on_validly_or_refused() {
    let module = |mode: &str, code: &str| {
        let head = "entry GLCompute @main\nstruct $Cell (block) {\nu32 (offset=0)\n}";
        format!("{head}\nvar {mode} $Cell @cell (set=0, binding=0)\n{code}")
            .replace("ADDRESS", &format!("ptr<{mode}, $Cell>"))
    };
    for (code, named) in [
        ("fn @use(ADDRESS %p) {}\nfn @main() { call @use @cell }", "`call @use"),
        ("fn @get() -> ADDRESS { return @cell }\nfn @main() { %p = call @get }", "`return @cell`"),
        (
            "var private ADDRESS @kept\nfn @main() { store_deref @kept, @cell }",
            "`store_deref @kept",
        ),
        ("fn @main() { %lost = load_deref ADDRESS undef }", "%lost = load_deref"),
    ] {
        Assembly::of(&parse(&module("ssbo", code)));
        let message = refusal(&module("ubo", code));
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn gather_offsets_that_are_not_constant_are_refused() {
    let source = "Texture2D picture : register(t0);
        SamplerState filter : register(s1);
        float4 main(float2 at : TEXCOORD0, nointerpolation int2 by : TEXCOORD1) : SV_Target {
            return picture.GatherRed(filter, at, by, -by, by.yx, -by.yx);
        }";
    let input = to_bytes(&hlsl("frag", source, &["-Od"]));
    let message = rnir::Optimizer::new().run(&input).unwrap_err().to_string();
    assert!(message.contains("OpImageGather") && message.contains("constants"), "{message}");
}

#[test]
fn a_module_that_was_read_gains_no_capability_that_only_a_device_checks() {
    let sky = "var uniform image<f32, Cube, arrayed> @sky (set=0, binding=0)";
    for (head, count) in [("", 1), ("capability Shader", 0)] {
        Assembly::of(&parse(&shader(&format!("{head}\n{sky}"), "")))
            .has(&[("SampledCubeArray", count)]);
    }
}

#[test]
fn a_rounded_conversion_only_feeds_stores() {
    let halves =
        "struct $Half (block) {\nf16 (offset=0)\n}\nvar ssbo $Half @half (set=0, binding=0)";
    let body = |source| {
        format!(
            "%address = deref_struct @half, 0
             f16 %rounded = f2f_rtz %a.x
             store_deref %address, %rounded
             %loaded = load_deref %address
             f32x4 %wide = f2f {source}.xxxx
             store_deref @color, %wide"
        )
    };
    optimized_text(&shader(halves, &body("%loaded"))).has(&[("FPRoundingMode", 1)]);
    assert!(refusal(&shader(halves, &body("%rounded"))).contains("%rounded = f2f_rtz"));
}

#[test]
fn special_floats_are_preserved_at_no_other_size() {
    let source = "#version 450
        #extension GL_EXT_spirv_intrinsics : require
        spirv_execution_mode(capabilities = [4466], 4461, 32);
        layout(binding = 0) buffer Data { double wide; float narrow; };
        void main() { narrow = float(wide); }";
    let assembly = disassemble(&optimized(&glsl("comp", source)));
    assert!(assembly.contains("SignedZeroInfNanPreserve 32"), "{assembly}");
    assert!(!assembly.contains("SignedZeroInfNanPreserve 64"), "{assembly}");
}

#[test]
fn a_fast_math_mode_stays_on_what_is_no_arithmetic() {
    let input = assemble(
        "OpCapability Shader
         OpCapability FloatControls2
         OpExtension \"SPV_KHR_float_controls2\"
         OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %input %output
         OpExecutionMode %main OriginUpperLeft
         OpDecorate %input Location 0
         OpDecorate %output Location 0
         OpName %strict \"strict\"
         OpDecorate %strict FPFastMathMode NSZ
         %void = OpTypeVoid
         %float = OpTypeFloat 32
         %input_type = OpTypePointer Input %float
         %output_type = OpTypePointer Output %float
         %input = OpVariable %input_type Input
         %output = OpVariable %output_type Output
         %main_type = OpTypeFunction %void
         %main = OpFunction %void None %main_type
         %start = OpLabel
         %loaded = OpLoad %float %input
         %strict = OpFwidth %float %loaded
         %loose = OpDPdy %float %strict
         OpStore %output %loose
         OpReturn
         OpFunctionEnd",
    );
    let assembly = Assembly(disassemble(&optimized(&input)));
    assert!(assembly.0.contains("OpDecorate %strict FPFastMathMode NSZ\n"), "{}", assembly.0);
    assembly.has(&[("FPFastMathMode", 1)]);
}

#[test]
fn integer_data_passes_through_no_float_instruction() {
    let source = "#version 450
        layout(binding = 0) buffer Data { vec4 v; uvec4 bits; uint tag; float f; uint g; };
        void main() {
            bits = uvec4(floatBitsToUint(sqrt(v.xyz)), tag);
            f = tag > 3u ? v.w : v.z;
            g = tag > 3u ? floatBitsToUint(v.w) : floatBitsToUint(v.z);
            v.x = tag > 9u ? uintBitsToFloat(tag + 1u) : uintBitsToFloat(tag + 0xffc00000u);
        }";
    let assembly = disassemble(&optimized(&glsl("comp", source)));
    let count = |text| assembly.matches(text).count();
    assert_eq!((count("OpSelect %float"), count("OpSelect %uint")), (1, 2), "{assembly}");
    assert_eq!(
        count("OpCompositeConstruct %v4float") + count("OpConstant %float"),
        0,
        "{assembly}"
    );
}
