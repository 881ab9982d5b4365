//! Small modules that would grow huge.

use rnir::{Form, Limits, Module, Optimizer, Stage, Type};
use rnir_testkit::{assemble, to_bytes};

/// A compute shader in which one value with a name of a megabyte is used many times.
fn with_a_long_name(uses: usize) -> Module {
    Module::build_shader(Stage::GL_COMPUTE, "main", |b| {
        let local = b.local("x", Type::U32);
        let value = b.load(local);
        let name = b.module_mut().intern_name(&"n".repeat(1 << 20));
        b.set_value_name(value, Some(name));
        for _ in 0..uses {
            b.store(local, value);
        }
    })
}

#[test]
fn no_form_is_written_that_is_too_large_to_read() {
    let mut module = with_a_long_name(1);
    module.limits.file_size = 1 << 16;
    for form in [Form::Spv, Form::Nir, Form::Nirb] {
        let message = rnir::write(&module, form).unwrap_err().to_string();
        assert!(message.contains("file size limit of 65536"), "{form:?}: {message}");
    }
}

#[test]
fn text_stops_growing_past_the_limit() {
    let text = with_a_long_name(100_000).to_string();
    assert!(text.len() < Limits::default().file_size + (2 << 20));
    assert!(text.ends_with("<the rest exceeds the file size limit>\n"));
}

#[test]
fn inlining_counts_the_decorations_that_it_copies() {
    let decorations: String =
        (0..200).map(|n| format!("OpDecorateString %local UserSemantic \"{n}\"\n")).collect();
    let calls: String =
        (0..500).map(|n| format!("%c{n} = OpFunctionCall %void %callee\n")).collect();
    let words = assemble(&format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1
         {decorations}
         %void = OpTypeVoid
         %fn = OpTypeFunction %void
         %uint = OpTypeInt 32 0
         %pointer = OpTypePointer Function %uint
         %callee = OpFunction %void None %fn
         %top = OpLabel
         %local = OpVariable %pointer Function
         OpReturn
         OpFunctionEnd
         %main = OpFunction %void None %fn
         %entry = OpLabel
         {calls}
         OpReturn
         OpFunctionEnd"
    ));
    let mut limits = Limits::default();
    limits.instructions = 100_000;
    let error = Optimizer::new().with_limits(limits).run(&to_bytes(&words)).unwrap_err();
    assert!(error.to_string().contains("limit of 100000 instructions"), "{error}");
}
