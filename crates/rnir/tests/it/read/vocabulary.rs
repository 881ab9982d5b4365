//! The rarer instructions: each shader in `tests/shaders/read` uses a family of them.

use std::collections::BTreeSet;
use std::path::Path;

use rnir::{Form, Op, TexOp, TexSrc};
use rnir_testkit::{assert_valid, disassemble, glsl, hlsl, to_bytes};

use super::{Compute, read, written};

pub fn compiled() -> impl Iterator<Item = Vec<u32>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/shaders/read");
    let paths: BTreeSet<_> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.into_iter().map(|path| {
        glsl(path.extension().unwrap().to_str().unwrap(), &std::fs::read_to_string(&path).unwrap())
    })
}

/// The opcodes that no other can stand in for.
fn landmarks(words: &[u32]) -> BTreeSet<String> {
    const FAMILIES: [&str; 9] =
        ["Image", "Atomic", "Group", "Cooperative", "Ray", "Hit", "Emit", "Barrier", "Subgroup"];
    let is_landmark = |word: &&str| {
        word.starts_with("Op")
            && !word.starts_with("OpType")
            && FAMILIES.iter().any(|family| word.contains(family))
    };
    disassemble(words).split_whitespace().filter(is_landmark).map(String::from).collect()
}

#[track_caller]
fn assert_survives(words: &[u32]) {
    assert_valid(words);
    let mut module = read(words);
    let output = written(&module);
    assert_eq!(landmarks(&output), landmarks(words));
    for form in [Form::Nir, Form::Nirb] {
        let stored = rnir::read(&rnir::write(&module, form).unwrap()).unwrap();
        assert!(to_bytes(&output) == rnir::write(&stored, Form::Spv).unwrap(), "changed by {form}");
    }
    rnir::optimize(&mut module).unwrap();
    written(&module);
}

#[test]
fn every_family_is_written_back() {
    assert!(compiled().inspect(|words| assert_survives(words)).count() >= 8);
}

#[test]
fn forms_that_only_assembly_has_are_written_back() {
    let shaders = [
        // Pointers that are chosen, stepped and compared.
        Compute {
            capabilities: "OpCapability VariablePointers",
            decorations: "OpDecorate %Word ArrayStride 4",
            declarations: "%null = OpConstantNull %Word",
            code: "%next = OpPtrAccessChain %Word %out %x  %same = OpPtrEqual %bool %next %null
                   %p = OpSelect %Word %same %out %next  %d = OpPtrDiff %uint %p %out  OpStore %p %d  OpReturn",
            ..Compute::default()
        },
        // A variable whose own pointer type has a stride.
        Compute {
            capabilities: "OpCapability VariablePointers",
            decorations: "OpDecorate %DataPtr ArrayStride 64",
            code: "%c = OpIEqual %bool %x %u0  OpSelectionMerge %m None  OpBranchConditional %c %a %m
                   %a = OpLabel  %none = OpCopyObject %DataPtr %null  OpBranch %m
                   %m = OpLabel  %block = OpPhi %DataPtr %data %top %none %a
                   %p = OpAccessChain %Word %block %u0 %u1  OpStore %p %x  OpReturn",
            declarations: "%null = OpConstantNull %DataPtr",
            ..Compute::default()
        },
        // Untyped pointers.
        Compute {
            capabilities: "OpCapability UntypedPointersKHR  OpExtension \"SPV_KHR_untyped_pointers\"",
            declarations: "%Any = OpTypeUntypedPointerKHR StorageBuffer",
            code: "%p = OpUntypedAccessChainKHR %Any %Data %data %u0 %x  %f = OpLoad %float %p
                   %block = OpUntypedAccessChainKHR %Any %Data %data
                   %n = OpUntypedArrayLengthKHR %uint %Data %block 0  OpStore %p %n
                   %g = OpBitcast %uint %f  OpStore %out %g  OpCopyMemory %p %out  OpReturn",
            ..Compute::default()
        },
        // Replicated composites, and an array whose length is open.
        Compute {
            capabilities: "OpCapability ReplicatedCompositesEXT  OpExtension \"SPV_EXT_replicated_composites\"",
            declarations: "%n = OpSpecConstant %uint 2  %Open = OpTypeArray %uint %n  %Four = OpTypeArray %uint %u4
                           %uvec3 = OpTypeVector %uint 3  %ones = OpConstantCompositeReplicateEXT %uvec3 %u1
                           %twos = OpConstantCompositeReplicateEXT %Four %u2",
            code: "%a = OpCompositeConstructReplicateEXT %Open %x  %b = OpCompositeConstructReplicateEXT %uvec3 %x
                   %c = OpIAdd %uvec3 %b %ones  %d = OpCompositeExtract %uint %a 1  %e = OpCompositeExtract %uint %twos 3
                   %f = OpVectorExtractDynamic %uint %c %d  %g = OpIAdd %uint %e %f  OpStore %out %g  OpReturn",
            ..Compute::default()
        },
    ];
    shaders.into_iter().for_each(|shader| assert_survives(&shader.assemble()));
}

#[test]
fn a_scope_that_specialization_leaves_open_stays_open() {
    let shader = Compute {
        declarations: "%scope = OpSpecConstant %uint 2",
        code: "%y = OpAtomicIAdd %uint %out %scope %u0 %x  OpControlBarrier %scope %u2 %u0  OpReturn",
        ..Compute::default()
    };
    let module = read(&shader.assemble());
    let code = module.code(module.entry_points[0].function).unwrap();
    let is_user = |&inst: &_| code.args(inst).any(|arg| module.is_open(arg));
    assert_eq!(code.walk(code.root()).filter(is_user).count(), 2);
}

#[test]
fn a_texture_operation_names_its_variables_and_splits_its_coordinate() {
    let source = "#version 450
        layout(binding = 0) uniform texture2D image;
        layout(binding = 1) uniform samplerShadow compare;
        layout(location = 0) in vec4 p;
        layout(location = 0) out float lit;
        void main() { lit = textureProjLod(sampler2DShadow(image, compare), p, 2.0); }";
    let module = read(&glsl("frag", source));
    let code = module.code(module.entry_points[0].function).unwrap();
    let inst = code.walk(code.root()).find(|&inst| matches!(code.op(inst), Op::Tex(_))).unwrap();
    let Op::Tex(tex) = code.op(inst) else { unreachable!() };
    assert_eq!((module.tex(tex).op, module.tex(tex).is_shadow), (TexOp::Txl, true));
    let source = |role| code.tex_src(inst, role).unwrap();
    let name = |role| module.text(module.variable(source(role).as_var().unwrap()).name.unwrap());
    assert_eq!([name(TexSrc::Texture), name(TexSrc::Sampler)], ["image", "compare"]);
    let lanes = |role| code.src(source(role), 0).swizzle.iter().collect::<Vec<_>>();
    assert_eq!([lanes(TexSrc::Coord), lanes(TexSrc::Projector)], [vec![0, 1], vec![2]]);
}

#[test]
fn hlsl_with_handles_in_locals_and_structs_becomes_legal() {
    let source = "
        Texture2D colours : register(t0);
        SamplerState linear_ : register(s1);
        RWStructuredBuffer<float4> results : register(u2);
        struct Material { Texture2D image; SamplerState filter; };
        Material material() { Material m; m.image = colours; m.filter = linear_; return m; }
        float4 shade(Material m, float2 uv) { return m.image.Sample(m.filter, uv); }
        void keep(RWStructuredBuffer<float4> to, float4 value) { to[0] = value; }
        float4 main(float2 uv : TEXCOORD0) : SV_Target {
            Material m = material();
            keep(results, shade(m, uv));
            return shade(m, uv * 2) + EvaluateAttributeAtCentroid(uv).xyxy + EvaluateAttributeAtSample(uv.y, 1);
        }";
    let words = hlsl("frag", source, &["-Od"]);
    assert!(rnir_testkit::validate(&words).is_err());
    let mut module = read(&words);
    rnir::optimize(&mut module).unwrap();
    assert!(landmarks(&written(&module)).contains("OpImageSampleImplicitLod"));
}
