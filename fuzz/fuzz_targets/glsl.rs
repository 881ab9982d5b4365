//! The GLSL front end. The first byte picks the stage and the options, and the rest is the source.
//! What follows a zero byte in it is the file that every `#include` finds.
#![no_main]

use rnir::glsl::{self, Error, Include, Options, Source};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, rest)) = bytes.split_first() else { return };
    let mut options = Options::default();
    options.stage = glsl::stages().nth((choice % 16).into()).map(|(stage, _)| stage);
    options.spirv_version = (1, [6, 0, 3, 5][usize::from(choice >> 4 & 3)]);
    (options.auto_bind_uniforms, options.auto_map_locations) = (choice & 64 != 0, choice & 64 != 0);
    options.debug_info = choice & 128 != 0;

    let mut files = rest.splitn(2, |&byte| byte == 0);
    let source = Source::new("shader", files.next().unwrap_or_default());
    let header = files.next().map(|text| Source::new("header", text));
    let includer = |_: Include| header.clone().ok_or_else(|| "there is none".to_owned());
    match glsl::compile(&source, &options, &includer) {
        Ok(compiled) => rnir_fuzz::write_and_read_back(&compiled.module, bytes.len()),
        // Whatever the checker lets pass, the builder must make valid IR of.
        Err(Error::Invalid(errors)) => {
            assert!(!errors.is_empty());
            assert!(!errors[0].message.contains("cannot be held as IR"), "{}", errors[0]);
        }
        Err(_) => {}
    }
    if choice % 8 == 0 {
        let _ = glsl::preprocess(&source, &options, &includer);
    }
});
