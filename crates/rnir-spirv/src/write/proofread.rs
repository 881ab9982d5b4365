//! Reads the output back where the IR's validator cannot vouch for it.
//!
//! A generic instruction or decoration need only fit the grammar, so a module that was not read from
//! SPIR-V can hold an OpFAdd of two images. The reader has the rules for such things.

use rnir_ir::spv::{Class, Decoration, Opcode};
use rnir_ir::{Intrinsic, Limits};

use super::WriteError;
use crate::Reader;

/// Extensions number their opcodes and decorations from here.
const FIRST_OF_EXTENSIONS: u16 = 4096;

/// Whether the reader may ask more of an instruction than the grammar does. It asks no more of most
/// generic ones in real shaders, such as those of ray tracing.
pub(super) fn opcode_has_rules(opcode: Opcode) -> bool {
    match opcode.info().map(|info| info.class()) {
        Some(Class::Other) => Intrinsic::from_opcode(opcode).is_some(),
        Some(Class::TypeDeclaration) => {
            opcode.0 < FIRST_OF_EXTENSIONS || opcode == Opcode::TYPE_UNTYPED_POINTER_KHR
        }
        _ => true,
    }
}

/// Whether the reader may turn a decoration into a field, whose value the validator then checks.
pub(super) fn decoration_has_rules(decoration: Decoration) -> bool {
    decoration.0 < FIRST_OF_EXTENSIONS.into()
}

pub(super) fn proofread(words: &[u32], limits: Limits) -> Result<(), WriteError> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let mut reader = Reader::new();
    reader.set_limits(limits);
    match reader.read(&bytes) {
        Ok(_) => Ok(()),
        Err(error) => Err(WriteError::new(format!("the output would be invalid: {error}"))),
    }
}
