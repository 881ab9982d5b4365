//! The SPIR-V reader.

mod control_flow;
mod damage;
mod debug_info;
mod extensions;
mod flow_graph;
mod meaning;
mod refusals;
mod vocabulary;

use rnir::interp::{Binding, Inputs, Interpreter};
use rnir::{Flags, Form, Module, Op};
use rnir_testkit::{assemble_for, assert_valid, to_bytes, to_words};

/// A compute shader with a buffer `%data` of words, in parts that a test can add to.
#[derive(Clone, Copy, Default)]
struct Compute<'a> {
    capabilities: &'a str,
    modes: &'a str,
    decorations: &'a str,
    declarations: &'a str,
    /// What follows the first label of `%main`. `%x` is the first word, and `%out` its address.
    code: &'a str,
}

impl Compute<'_> {
    fn assemble(self) -> Vec<u32> {
        let Self { capabilities, modes, decorations, declarations, code } = self;
        let numbers: String = (0..32).map(|n| format!("%u{n} = OpConstant %uint {n}\n")).collect();
        let source = format!(
            "OpCapability Shader {capabilities}
             OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\" %data
             OpExecutionMode %main LocalSize 1 1 1 {modes}
             OpDecorate %data DescriptorSet 0  OpDecorate %data Binding 0
             OpDecorate %Data Block  OpMemberDecorate %Data 0 Offset 0
             OpDecorate %Words ArrayStride 4 {decorations}
             %void = OpTypeVoid  %Main = OpTypeFunction %void  %bool = OpTypeBool
             %uint = OpTypeInt 32 0  %float = OpTypeFloat 32 {numbers}
             %Words = OpTypeRuntimeArray %uint  %Data = OpTypeStruct %Words
             %DataPtr = OpTypePointer StorageBuffer %Data  %Word = OpTypePointer StorageBuffer %uint
             %data = OpVariable %DataPtr StorageBuffer {declarations}
             %main = OpFunction %void None %Main  %top = OpLabel
             %out = OpAccessChain %Word %data %u0 %u0  %x = OpLoad %uint %out
             {code}
             OpFunctionEnd"
        );
        assemble_for("spv1.5", &source)
    }
}

fn compute(code: &str) -> Vec<u32> {
    Compute { code, ..Compute::default() }.assemble()
}

#[track_caller]
fn read(words: &[u32]) -> Module {
    let module = rnir::read(&to_bytes(words)).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(module.validate(), Ok(()));
    module
}

/// A module as SPIR-V, which must be valid.
#[track_caller]
fn written(module: &Module) -> Vec<u32> {
    let words = to_words(&rnir::write(module, Form::Spv).unwrap());
    assert_valid(&words);
    words
}

/// The words of the buffer at binding 0 after one run.
fn run(module: &Module, words: &[u32]) -> Vec<u32> {
    let (mut inputs, binding) = (Inputs::default(), Binding::new(0, 0));
    inputs.buffers.insert(binding, to_bytes(words));
    let outputs = Interpreter::new().with_step_limit(1 << 20).run(module, &inputs).unwrap();
    to_words(outputs.buffer(binding).unwrap())
}

/// The marks of every instruction that `is_wanted` accepts, in order.
fn flags_of(module: &Module, is_wanted: impl Fn(Op) -> bool) -> Vec<Flags> {
    let mut found = Vec::new();
    for code in module.functions().filter_map(|id| module.code(id)) {
        let wanted = code.walk(code.root()).filter(|&inst| is_wanted(code.op(inst)));
        found.extend(wanted.map(|inst| code.flags(inst)));
    }
    found
}
