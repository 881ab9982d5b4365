//! Source lines, and the debug information that is dropped.

use rnir_ir::{Location, LocationId, Value};

use crate::read::error::operands;
use crate::read::ids::{Definition, Set};
use crate::read::{Context, Result};

// The instructions of NonSemantic.Shader.DebugInfo that speak of lines.
const DEBUG_SOURCE: u32 = 35;
const DEBUG_LINE: u32 = 103;
const DEBUG_NO_LINE: u32 = 104;

impl Context<'_> {
    /// Gives a new instruction the current source line.
    #[inline(always)]
    pub(in crate::read) fn locate(&mut self, inst: Value) {
        if self.location != LocationId::NONE {
            self.body.set_location_id(inst, self.location);
        }
    }

    /// As [`locate`](Self::locate), for what the validator sees only at the end.
    #[inline(always)]
    pub(in crate::read) fn locate_control(&mut self, inst: Value) {
        if self.trace_offsets { self.trace(inst) } else { self.locate(inst) }
    }

    #[cold]
    fn trace(&mut self, inst: Value) {
        let mut location = Location::default();
        location.spirv_offset = self.at as u32;
        self.body.set_location_id(inst, self.module.intern_location(location));
    }

    pub(super) fn line(&mut self, words: &[u32]) -> Result {
        operands!([file, line, column] = words);
        self.set_line(file, line, column)
    }

    fn set_line(&mut self, file: u32, line: u32, column: u32) -> Result {
        let name = match self.facts.source_file {
            Some((id, name)) if id == file => name,
            _ => self.string(file)?,
        };
        self.facts.source_file = Some((file, name));
        self.location = self.module.intern_location(Location::new(Some(name), line, column));
        Ok(())
    }

    /// Reads an OpExtInst outside the blocks, where only debug information may stand.
    pub(in crate::read) fn extended_outside_blocks(&mut self, words: &[u32]) -> Result {
        self.debug_instruction(words)?;
        self.location = LocationId::NONE;
        Ok(())
    }

    /// Takes the line from an OpExtInst of debug information, and drops all else.
    pub(super) fn debug_instruction(&mut self, words: &[u32]) -> Result {
        operands!([_, id, set, number, ref operands @ ..] = words);
        let mut definition = Definition::Other;
        match (self.definition(set), number, operands) {
            (Definition::Set(Set::ShaderDebugInfo), DEBUG_SOURCE, &[file, ..]) => {
                if let file @ Definition::String(_) = self.definition(file) {
                    definition = file;
                }
            }
            (Definition::Set(Set::ShaderDebugInfo), DEBUG_LINE, &[file, line, _, column, ..]) => {
                let [line, column] = [line, column].map(|id| self.known(id).unwrap_or_default());
                self.set_line(file, line, column)?;
            }
            (Definition::Set(Set::ShaderDebugInfo), DEBUG_NO_LINE, _) => {
                self.location = LocationId::NONE;
            }
            (Definition::Set(Set::ShaderDebugInfo | Set::Dropped), ..) => {
                self.facts.dropped_debug_info = true;
            }
            _ => return Err(self.not_a("an instruction set that may be used here", set)),
        }
        self.define(id, definition)
    }
}
