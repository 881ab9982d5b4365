//! ARM's data graphs, and the other declaration that stands outside any function.

use rnir::{Form, Module, Optimizer, Pipeline};
use rnir_testkit::{assemble, assert_valid, disassemble, to_bytes, to_words};

const GRAPH: &str = r#"
OpCapability Shader
OpCapability VulkanMemoryModel
OpCapability TensorsARM
OpCapability GraphARM
OpExtension "SPV_ARM_tensors"
OpExtension "SPV_ARM_graph"
%tosa = OpExtInstImport "TOSA.001000.1"
OpMemoryModel Logical Vulkan
;OpEntryPoint GLCompute %main "main"
;OpExecutionMode %main LocalSize 1 1 1
OpName %network "network"
OpName %left "left"
OpName %right "right"
OpName %out "out"
OpName %a "a"
OpName %b "b"
OpName %second "second"
OpName %weights "weights"
OpName %difference "difference"
OpName %sum "sum"
OpDecorate %left DescriptorSet 0
OpDecorate %left Binding 0
OpDecorate %right DescriptorSet 0
OpDecorate %right Binding 1
OpDecorate %out DescriptorSet 0
OpDecorate %out Binding 2
%void = OpTypeVoid
%action = OpTypeFunction %void
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%0 = OpConstant %uint 0
%1 = OpConstant %uint 1
%2 = OpConstant %uint 2
%half = OpConstant %float 0.5
%sizes = OpTypeArray %uint %1
%shape = OpConstantComposite %sizes %2
%tensor = OpTypeTensorARM %float %1 %shape
%pair = OpTypeArray %tensor %2
%halves = OpConstantComposite %tensor %half %half
%weights = OpGraphConstantARM %tensor 7
%to_tensor = OpTypePointer UniformConstant %tensor
%to_pair = OpTypePointer UniformConstant %pair
%out = OpVariable %to_tensor UniformConstant
%right = OpVariable %to_pair UniformConstant
%left = OpVariable %to_tensor UniformConstant
%signature = OpTypeGraphARM 2 %tensor %pair %tensor
;%main = OpFunction %void None %action
;%start = OpLabel
;OpReturn
;OpFunctionEnd
OpGraphEntryPointARM %network "infer" %left %right %out
%network = OpGraphARM %signature
%a = OpGraphInputARM %tensor %0
%b = OpGraphInputARM %pair %1
%second = OpCompositeExtract %tensor %b 1
%difference = OpExtInst %tensor %tosa SUB %a %second
%sum = OpExtInst %tensor %tosa ADD %difference %weights
%result = OpExtInst %tensor %tosa ADD %sum %halves
OpGraphSetOutputARM %result %0
OpGraphEndARM
"#;

/// The assembly of the output, which must be valid, and the same after a trip through each stored form.
#[track_caller]
fn through(words: &[u32], pipeline: Pipeline) -> String {
    assert_valid(words);
    let mut optimizer = Optimizer::new().with_pipeline(pipeline);
    let mut module = optimizer.read(&to_bytes(words)).unwrap();
    optimizer.transform(&mut module, &mut []).unwrap();
    let spirv = |module: &Module| to_words(&rnir::write(module, Form::Spv).unwrap());
    assert_valid(&spirv(&module));
    for form in [Form::Nir, Form::Nirb] {
        let stored = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
        assert_eq!(spirv(&stored.compacted()), spirv(&module));
    }
    disassemble(&spirv(&module))
}

#[test]
fn a_graph_stays_whole_alone_or_beside_a_shader() {
    for source in [GRAPH.into(), GRAPH.replace(';', "")] {
        for passes in [Pipeline::new(), Pipeline::optimize(), "classic".parse().unwrap()] {
            let assembly = through(&assemble(&source), passes);
            for line in [
                "OpGraphEntryPointARM %network \"infer\" %left %right %out",
                "SUB %a %second",
                "ADD %difference %weights",
                "%weights = OpGraphConstantARM",
                "%float_0_5 %float_0_5",
            ] {
                assert!(assembly.contains(line), "{line} is not in\n{assembly}");
            }
            assert!(!assembly.contains("Linkage"));
        }
    }
}

#[test]
fn a_graph_takes_runtime_arrays_and_vendors_operations() {
    let source = GRAPH
        .replace("OpTypeArray %tensor %2", "OpTypeRuntimeArray %tensor")
        .replace("OpCapability Shader", "OpCapability Shader OpCapability RuntimeDescriptorArray")
        .replace("%tosa =", "%arm = OpExtInstImport \"Arm.ExperimentalMLOperations.1\" %tosa =")
        .replace("%tosa SUB", "%arm CALL 9000");
    let assembly = through(&assemble(&source), Pipeline::optimize());
    assert!(assembly.contains("CALL 9000 %a %second"), "{assembly}");
}

#[test]
fn either_kind_of_entry_point_is_kept_alone() {
    let both = to_bytes(&assemble(&GRAPH.replace(';', "")));
    for (name, other) in [("main", "OpGraph"), ("infer", "OpFunction")] {
        let mut optimizer = Optimizer::new().with_pipeline(Pipeline::new()).with_entry_point(name);
        let words = to_words(optimizer.run(&both).unwrap());
        assert_valid(&words);
        assert!(!disassemble(&words).contains(other));
    }
}

#[test]
fn a_broken_graph_is_refused() {
    for (right, wrong, message) in [
        ("%left %right %out", "%left %out", "a global for each input and output"),
        ("OpGraphARM %signature", "OpGraphARM %tensor", "the type of a graph"),
        ("OpGraphEndARM", "", "ends inside a graph"),
        ("OpCompositeExtract %tensor %b 1", "OpLoad %tensor %left", "may not stand inside a graph"),
    ] {
        let error = rnir::read(&to_bytes(&assemble(&GRAPH.replace(right, wrong)))).unwrap_err();
        assert!(error.to_string().contains(message), "{error}");
    }
}

#[test]
fn bindless_textures_keep_the_size_of_their_handles() {
    let shader = r#"
        OpCapability Shader
        OpCapability Int64
        OpCapability BindlessTextureNV
        OpExtension "SPV_NV_bindless_texture"
        OpMemoryModel Logical GLSL450
        OpSamplerImageAddressingModeNV 64
        OpEntryPoint Fragment %main "main" %handle %color
        OpExecutionMode %main OriginUpperLeft
        OpDecorate %handle Location 0
        OpDecorate %handle Flat
        OpDecorate %color Location 0
        %void = OpTypeVoid
        %action = OpTypeFunction %void
        %ulong = OpTypeInt 64 0
        %float = OpTypeFloat 32
        %vec2 = OpTypeVector %float 2
        %vec4 = OpTypeVector %float 4
        %origin = OpConstantNull %vec2
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %texture = OpTypeSampledImage %image
        %in = OpTypePointer Input %ulong
        %out = OpTypePointer Output %vec4
        %handle = OpVariable %in Input
        %color = OpVariable %out Output
        %main = OpFunction %void None %action
        %start = OpLabel
        %bits = OpLoad %ulong %handle
        %bound = OpConvertUToSampledImageNV %texture %bits
        %texel = OpImageSampleImplicitLod %vec4 %bound %origin
        OpStore %color %texel
        OpReturn
        OpFunctionEnd"#;
    let assembly = through(&assemble(shader), Pipeline::optimize());
    assert!(assembly.contains("OpSamplerImageAddressingModeNV 64"), "{assembly}");
    assert!(assembly.contains("OpConvertUToSampledImageNV"), "{assembly}");
}
