//! Dropping debug information.

use crate::{FunctionId, Modes, Module, Var};

/// Stripping.
impl Module {
    /// Drops the debug names, the label and all that tells of the source, so that shaders which
    /// differ only in those become equal. The names of entry points stay.
    pub fn strip(&mut self) {
        (self.info.name, self.info.label, self.info.source) = (None, None, None);
        self.debug_nodes.clear();
        self.types.strip();
        self.strip_constants();
        for var in (0..self.variable_bound() as u32).map(Var) {
            self.variable_mut(var).name = None;
        }
        for id in (0..self.function_bound() as u32).map(FunctionId) {
            if self.has_function(id) {
                let function = self.function_mut(id);
                function.name = None;
                function.body.iter_mut().for_each(|body| body.strip());
            }
        }
    }

    /// Drops what a debugger needs beyond names and embedded source: every debug node of an
    /// extended set, the records and the locations. Tells whether there was such a node.
    pub fn strip_extended_debug_info(&mut self) -> bool {
        let count = self.debug_nodes.len();
        self.debug_nodes.retain(|node| node.set.is_none());
        let had_some = self.debug_nodes.len() < count;
        for id in self.functions().filter(|_| had_some).collect::<Vec<_>>() {
            self.function_mut(id).body.iter_mut().for_each(|body| body.strip_locations());
        }
        had_some
    }

    /// Drops the interface locations of uniforms, for a driver that no longer looks at them.
    pub fn strip_uniform_locations(&mut self) {
        for var in (0..self.variable_bound() as u32).map(Var) {
            let variable = self.variable_mut(var);
            if variable.mode().intersects(Modes::UNIFORM | Modes::UBO) {
                variable.attributes.location = None;
            }
        }
    }
}
