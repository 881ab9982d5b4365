//! Common instructions in the uncommon forms that extensions give them.

use rnir::Form;
use rnir_testkit::{assemble_for, count_opcode, disassemble, glsl_with};

use super::{Compute, read, written};

/// The valid assembly of a shader after optimizing, and a trip through both stored forms.
#[track_caller]
fn optimized(words: &[u32]) -> String {
    let mut module = read(words);
    rnir::optimize(&mut module).unwrap();
    for form in [Form::Nir, Form::Nirb] {
        module = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
    }
    disassemble(&written(&module))
}

fn compiled(stage: &str, extensions: &[&str], rest: &str) -> Vec<u32> {
    let enabled: String =
        extensions.iter().map(|name| format!("#extension {name} : require\n")).collect();
    glsl_with(stage, &format!("#version 460\n{enabled}{rest}"), &["--target-env", "vulkan1.3"])
}

#[test]
fn a_shared_scalar_starts_as_null() {
    let assembly = optimized(&compiled(
        "comp",
        &["GL_EXT_null_initializer"],
        "layout(binding = 0) buffer S { uint result; };
         shared uint count = {};
         void main() { result = atomicAdd(count, 1); }",
    ));
    assert_eq!(count_opcode(&assembly, "OpConstantNull"), 1);
}

#[test]
fn a_bfloat16_specialization_constant_keeps_its_id() {
    let assembly = optimized(&compiled(
        "comp",
        &["GL_EXT_bfloat16"],
        "layout(constant_id = 7) const bfloat16_t first = bfloat16_t(1.5);
         layout(constant_id = 8) const bfloat16_t second = bfloat16_t(1.5);
         layout(binding = 0) buffer S { bfloat16_t a, b; };
         void main() { a = first; b = second; }",
    ));
    assert!(assembly.contains("%first SpecId 7") && assembly.contains("%second SpecId 8"));
}

#[test]
fn a_saturating_conversion_is_not_merged_with_a_plain_one() {
    let assembly = optimized(&compiled(
        "comp",
        &["GL_EXT_float_e4m3"],
        "layout(binding = 0) buffer S { float wide; floate4m3_t plain, saturated; };
         void main() {
             float value = wide;
             floate4m3_t narrow;
             saturatedConvertEXT(narrow, value);
             saturated = narrow;
             plain = floate4m3_t(value);
         }",
    ));
    assert_eq!(count_opcode(&assembly, "OpFConvert"), 2);
    assert_eq!(assembly.matches("SaturatedToLargestFloat8NormalConversionEXT").count(), 1);
}

#[test]
fn a_texture_from_an_array_stays_marked_for_block_matching() {
    let assembly = optimized(&compiled(
        "frag",
        &["GL_QCOM_image_processing"],
        "layout(binding = 0) uniform sampler2D pictures[2];
         layout(location = 0) out vec4 color;
         void main() {
             color = textureBlockMatchSADQCOM(pictures[0], uvec2(0), pictures[1], uvec2(4), uvec2(8));
         }",
    ));
    assert_eq!(assembly.matches("BlockMatchTextureQCOM").count(), 2);
}

#[test]
fn long_vectors_may_be_short_and_have_derivatives() {
    let assembly = optimized(&compiled(
        "frag",
        &["GL_EXT_long_vector"],
        "layout(binding = 0) buffer S { vector<float, 7> seven; vector<float, 1> one; };
         void main() { seven = dFdx(seven); one = one + one; }",
    ));
    assert_eq!([count_opcode(&assembly, "OpDPdx"), count_opcode(&assembly, "OpFAdd")], [1, 1]);
}

#[test]
fn an_array_may_have_a_length_of_64_bits() {
    let shader = Compute {
        capabilities: "OpCapability Int64 OpCapability Shader64BitIndexingEXT
                       OpExtension \"SPV_EXT_shader_64bit_indexing\"",
        declarations: "%ulong = OpTypeInt 64 0",
        code: "%length = OpArrayLength %ulong %data 0  %low = OpUConvert %uint %length
               OpStore %out %low  OpReturn",
        ..Compute::default()
    };
    assert!(optimized(&shader.assemble()).contains("OpArrayLength %ulong"));
}

#[test]
fn a_buffer_from_a_heap_keeps_its_qualifier_and_its_loads() {
    let reading_twice = |decoration: &str| {
        let source = format!(
            "OpCapability Shader  OpCapability UntypedPointersKHR  OpCapability DescriptorHeapEXT
             OpExtension \"SPV_EXT_descriptor_heap\"  OpExtension \"SPV_KHR_untyped_pointers\"
             OpMemoryModel Logical GLSL450
             OpEntryPoint Fragment %main \"main\" %out %heap
             OpExecutionMode %main OriginUpperLeft
             OpDecorate %out Location 0  OpDecorate %heap BuiltIn ResourceHeapEXT
             OpDecorate %Data Block  OpMemberDecorate %Data 0 Offset 0
             OpDecorateId %Buffers ArrayStrideIdEXT %size
             OpDecorate %data {decoration}
             %void = OpTypeVoid  %Main = OpTypeFunction %void  %uint = OpTypeInt 32 0
             %zero = OpConstant %uint 0
             %Out = OpTypePointer Output %uint  %out = OpVariable %Out Output
             %Heap = OpTypeUntypedPointerKHR UniformConstant
             %heap = OpUntypedVariableKHR %Heap UniformConstant
             %Data = OpTypeStruct %uint
             %DataPtr = OpTypePointer StorageBuffer %Data  %Word = OpTypePointer StorageBuffer %uint
             %Buffer = OpTypeBufferEXT StorageBuffer  %size = OpConstantSizeOfEXT %uint %Buffer
             %Buffers = OpTypeRuntimeArray %Buffer
             %main = OpFunction %void None %Main  %top = OpLabel
             %slot = OpUntypedAccessChainKHR %Heap %Buffers %heap %zero
             %data = OpBufferPointerEXT %DataPtr %slot
             %word = OpAccessChain %Word %data %zero
             %a = OpLoad %uint %word  %b = OpLoad %uint %word  %sum = OpIMul %uint %a %b
             OpStore %out %sum  OpReturn  OpFunctionEnd"
        );
        let assembly = optimized(&assemble_for("spv1.6", &source));
        assert!(assembly.contains(decoration), "{assembly}");
        count_opcode(&assembly, "OpLoad")
    };
    assert_eq!(["NonWritable", "Coherent", "Volatile"].map(reading_twice), [1, 2, 2]);
}

#[test]
fn a_handle_from_a_heap_is_still_loaded() {
    let assembly = optimized(&compiled(
        "frag",
        &["GL_EXT_descriptor_heap", "GL_EXT_nonuniform_qualifier"],
        "layout(descriptor_heap) uniform texture2D pictures[];
         layout(descriptor_heap) uniform sampler samplers[];
         layout(location = 0) out vec4 color;
         void main() { color = texture(sampler2D(pictures[3], samplers[1]), vec2(0.5)); }",
    ));
    assert_eq!(
        [count_opcode(&assembly, "OpLoad"), count_opcode(&assembly, "OpSampledImage")],
        [2, 1]
    );
}
