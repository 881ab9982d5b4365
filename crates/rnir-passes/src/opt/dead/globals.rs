//! `remove-dead-variables`: globals and specialization constants that nothing uses go.
//!
//! Outputs stay, since the next stage may read them. So do inputs whose mere presence makes a
//! fragment shader run once per sample.

use std::ops::Range;

use rnir_ir::analysis::CallGraph;
use rnir_ir::spv::{BuiltIn, Opcode};
use rnir_ir::{
    Annotation, Attributes, Code, FunctionId, Modes, Module, Op, Operand, Qualifiers, Type, Value,
    Var, Variable,
};

use crate::OptimizeOptions;

/// Removes the globals and specialization constants that nothing uses, but for those that the
/// options keep.
pub fn remove_dead_variables(module: &mut Module, options: &OptimizeOptions) -> bool {
    Globals::default().run(module, options)
}

#[derive(Debug, Default)]
pub(in crate::opt) struct Globals {
    graph: CallGraph,
    /// The variables that each function names, end to end, and each function's share of them.
    named: Vec<Var>,
    shares: Vec<Range<usize>>,
    /// For each variable, the last search that reached it, from 1.
    variables: Vec<u32>,
    search: u32,
}

impl Globals {
    pub fn run(&mut self, module: &mut Module, options: &OptimizeOptions) -> bool {
        self.variables.clear();
        self.variables.resize(module.variable_bound(), 0);
        self.named.clear();
        self.shares.resize(module.function_bound(), 0..0);
        self.graph.reset(module);
        self.search = 0;
        module.functions().for_each(|id| self.function(module, id));

        let mut progress = false;
        for position in 0..module.entry_points.len() {
            self.search += 1;
            let entry = &module.entry_points[position];
            let operands = || entry.modes.iter().flat_map(|mode| &mode.operands);
            self.operands(module, operands());
            let in_modes = operands().filter_map(Operand::as_function);
            for id in self.graph.post_order(in_modes.chain([entry.function])) {
                for var in &self.named[self.shares[id.index()].clone()] {
                    self.variables[var.index()] = self.search;
                }
            }
            let mut interface = std::mem::take(&mut module.entry_points[position].interface);
            let listed = interface.len();
            interface.retain(|&var| {
                let stays = self.variables[var.index()] == self.search
                    || is_pinned(module, module.variable(var), options);
                if stays {
                    self.variable(module, var);
                }
                stays
            });
            progress |= interface.len() != listed;
            module.entry_points[position].interface = interface;
        }

        self.search += 1;
        for &var in module.graph_entry_points.iter().flat_map(|entry| &entry.interface) {
            self.variable(module, var);
        }
        for &var in module.globals() {
            let variable = module.variable(var);
            let is_lowered = variable.driver_location.is_some();
            if variable.mode() == Modes::OUTPUT
                || is_lowered
                || options.keep_bindings && is_binding(variable)
            {
                self.variable(module, var);
            }
        }
        let declared = (module.globals().len(), module.spec_constants.len());
        module.retain_globals(|var, _| self.variables[var.index()] != 0);
        if !options.keep_spec_constants {
            module.spec_constants.clear();
        }
        progress || declared != (module.globals().len(), module.spec_constants.len())
    }

    /// Finds the variables that a function names itself, once however many entry points run it.
    fn function(&mut self, module: &Module, id: FunctionId) {
        self.search += 1;
        let start = self.named.len();
        if let Some(code) = module.code(id) {
            code.locals().iter().for_each(|&local| self.variable(module, local));
            for inst in code.walk(code.root()) {
                let op = code.op(inst);
                match op {
                    Op::Alu(..) => continue,
                    Op::Generic(id) | Op::GenericTerminator(id) => {
                        self.operands(module, &module.generic(id).operands);
                        self.located_variables(module, module.generic(id).opcode);
                    }
                    Op::Loop(_) | Op::Switch(_) => {
                        let phis =
                            code.regions(inst).iter().flat_map(|region| code.phis(region.label()));
                        phis.for_each(|&phi| self.arguments(code, phi));
                    }
                    _ => {}
                }
                self.graph.add(module, id, op);
                self.arguments(code, inst);
            }
        }
        self.shares[id.index()] = start..self.named.len();
    }

    #[inline]
    fn arguments(&mut self, code: Code, user: Value) {
        for var in code.args(user).filter_map(Value::as_var) {
            self.variable(code.module(), var);
        }
    }

    #[inline]
    fn variable(&mut self, module: &Module, var: Var) {
        if !self.mark(var) {
            return;
        }
        let variable = module.variable(var);
        if variable.initializer.is_none() && variable.attributes.annotations.is_empty() {
            return;
        }
        let mut pending: Vec<Var> = referred_by(variable).collect();
        while let Some(var) = pending.pop() {
            if self.mark(var) {
                pending.extend(referred_by(module.variable(var)));
            }
        }
    }

    /// Tells whether this search reaches a variable for the first time.
    #[inline]
    fn mark(&mut self, var: Var) -> bool {
        let is_new =
            std::mem::replace(&mut self.variables[var.index()], self.search) != self.search;
        if is_new {
            self.named.push(var);
        }
        is_new
    }

    /// NVIDIA's ray tracing names a payload by its location, which may be a specialization constant.
    fn located_variables(&mut self, module: &Module, opcode: Opcode) {
        let modes = match opcode {
            Opcode::TRACE_NV | Opcode::TRACE_MOTION_NV => {
                Modes::RAY_PAYLOAD | Modes::INCOMING_RAY_PAYLOAD
            }
            Opcode::EXECUTE_CALLABLE_NV => Modes::CALLABLE_DATA | Modes::INCOMING_CALLABLE_DATA,
            _ => return,
        };
        for &var in module.globals() {
            if modes.contains(module.variable(var).mode()) {
                self.variable(module, var);
            }
        }
    }

    fn operands<'a>(&mut self, module: &Module, operands: impl IntoIterator<Item = &'a Operand>) {
        for operand in operands {
            if let Operand::Variable(var) = *operand {
                self.variable(module, var);
            }
        }
    }
}

/// The globals that a variable's initializer and decorations name.
fn referred_by(variable: &Variable) -> impl Iterator<Item = Var> {
    let operands =
        variable.attributes.annotations.iter().flat_map(|Annotation { operands, .. }| operands);
    let named = operands
        .filter_map(|operand| if let Operand::Variable(var) = *operand { Some(var) } else { None });
    named.chain(variable.initializer.and_then(Value::as_var))
}

/// Whether a variable stays in an entry point's interface although the entry point does not use it.
fn is_pinned(module: &Module, variable: &Variable, options: &OptimizeOptions) -> bool {
    match variable.mode() {
        Modes::OUTPUT => true,
        Modes::INPUT if variable.driver_location.is_some() => true,
        Modes::INPUT if forces_sample_shading(module, variable.ty(), &variable.attributes) => true,
        _ => options.keep_interface || options.keep_bindings && is_binding(variable),
    }
}

fn is_binding(variable: &Variable) -> bool {
    variable.set.is_some() || variable.binding.is_some()
}

fn forces_sample_shading(module: &Module, ty: Type, input: &Attributes) -> bool {
    let block = module.as_struct(module.innermost_element(ty));
    let mut members = block.into_iter().flat_map(|block| &block.members);
    input.qualifiers.contains(Qualifiers::SAMPLE)
        || matches!(input.built_in, Some(BuiltIn::SAMPLE_ID | BuiltIn::SAMPLE_POSITION))
        || members.any(|member| forces_sample_shading(module, member.ty, &member.attributes))
}
