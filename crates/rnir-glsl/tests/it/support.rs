//! What the tests share.

use rnir_glsl::{Diagnostic, Error, Include, NoIncludes, Options, Source};
use rnir_interp::{Binding, Inputs, Interpreter};
use rnir_ir::Module;

pub fn source(stage: &str, text: &str) -> Source {
    Source::new(format!("test.{stage}"), text.as_bytes())
}

/// An includer of files in memory.
pub fn files<'f>(files: &'f [(&str, &str)]) -> impl Fn(Include) -> Result<Source, String> + 'f {
    |include| {
        let (name, text) = files.iter().find(|file| file.0 == include.path).ok_or("not there")?;
        Ok(Source::new(name, text.as_bytes()))
    }
}

#[track_caller]
pub fn compile_with(stage: &str, text: &str, options: &Options) -> Module {
    match rnir_glsl::compile(&source(stage, text), options, &NoIncludes) {
        Ok(compiled) => compiled.module,
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
pub fn compile(stage: &str, text: &str) -> Module {
    compile_with(stage, text, &Options::default())
}

/// The module as SPIR-V that `spirv-val` takes.
#[track_caller]
pub fn valid_spirv(module: &Module) -> Vec<u32> {
    let words = rnir_spirv::write(module).unwrap();
    rnir_testkit::assert_valid(&words);
    words
}

#[track_caller]
pub fn assembly(stage: &str, text: &str) -> String {
    rnir_testkit::disassemble(&valid_spirv(&compile(stage, text)))
}

pub fn by_glslang(stage: &str, text: &str) -> Module {
    rnir_spirv::read(&rnir_testkit::to_bytes(&rnir_testkit::glsl(stage, text))).unwrap()
}

#[track_caller]
pub fn errors(stage: &str, text: &str) -> Vec<Diagnostic> {
    match rnir_glsl::compile(&source(stage, text), &Options::default(), &NoIncludes) {
        Err(Error::Invalid(errors)) => errors,
        other => panic!("expected errors, found {:?} for:\n{text}", other.map(|_| "a module")),
    }
}

/// What a compute shader leaves in the buffer at binding 0, which starts as `words`.
#[track_caller]
pub fn run(module: &Module, words: &[u32]) -> Vec<u32> {
    let (binding, mut inputs) = (Binding::new(0, 0), Inputs::default());
    inputs.buffers.insert(binding, rnir_testkit::to_bytes(words));
    let outputs = Interpreter::new().run(module, &inputs).unwrap();
    rnir_testkit::to_words(outputs.buffer(binding).unwrap())
}
