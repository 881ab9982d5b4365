//! The translators that come after an optimizer in real builds: naga and SPIRV-Cross.

use std::fs;

use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::to_bytes;
use crate::tools::{output_of, tool};

/// The SPIR-V that naga makes of a module, as wgpu would pass it on, or why naga refuses it.
pub fn through_naga(words: &[u32]) -> Result<Vec<u32>, String> {
    let module = naga::front::spv::parse_u8_slice(&to_bytes(words), &Default::default())
        .map_err(|error| format!("{error:?}"))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all())
        .validate(&module)
        .map_err(|error| format!("{error:?}"))?;
    naga::back::spv::write_vec(&module, &info, &Default::default(), None)
        .map_err(|error| format!("{error:?}"))
}

/// The source that SPIRV-Cross makes of a module with `flags`, such as `--msl`, or why it refuses it.
pub fn spirv_cross(words: &[u32], flags: &[&str]) -> Result<String, String> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    fs::write(&file, to_bytes(words)).expect("a writable temporary file");
    output_of(tool("spirv-cross").arg(file.path()).args(flags))
}
