//! The source line and the scope that instructions get.

use rnir_ir::{Location, LocationId, Value};

use crate::read::error::operands;
use crate::read::{Context, Result};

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
        let name = match self.facts.source_file {
            Some((id, name)) if id == file => name,
            _ => self.string(file)?,
        };
        self.facts.source_file = Some((file, name));
        self.set_line(Location::new(Some(name), line, column));
        Ok(())
    }

    pub(in crate::read) fn debug_line(&mut self, words: &[u32]) -> Result {
        operands!([source, line, end_line, column, end_column, ..] = words);
        let file =
            self.debug_node(source).and_then(|source| self.module.debug_node(source).text(0));
        let [line, end_line, column, end_column] =
            [line, end_line, column, end_column].map(|id| self.known(id).unwrap_or_default());
        let mut location = Location::new(file, line, column);
        location.end_line = if end_line == line { 0 } else { end_line };
        location.end_column = if end_column == column { 0 } else { end_column };
        self.set_line(location);
        Ok(())
    }

    pub(in crate::read) fn no_line(&mut self) {
        self.set_line(Location::default());
    }

    fn set_line(&mut self, mut line: Location) {
        let before = self.module.location(self.location);
        (line.scope, line.inlined_at) = (before.scope, before.inlined_at);
        self.location = self.module.intern_location(line);
    }

    /// Takes the operands of DebugScope.
    pub(in crate::read) fn set_scope(&mut self, words: &[u32]) {
        let mut location = self.module.location(self.location);
        let node = |position: usize| self.debug_node(*words.get(position)?);
        (location.scope, location.inlined_at) = (node(0), node(0).and(node(1)));
        self.location = self.module.intern_location(location);
    }
}
