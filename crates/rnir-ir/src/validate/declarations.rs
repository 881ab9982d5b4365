//! The header, variables, signatures, entry points and the call graph.

use super::generic::OperandSite;
use super::{Check, Validator, expect_count, expect_shape};
use crate::print::Item;
use crate::spv::{AddressingModel, Capability, MemoryModel};
use crate::{DebugId, DebugOp, EntryPoint, FunctionId, Modes, Module, Operand, Target, Type, Var};

/// The list that a variable is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Home {
    None,
    Globals,
    Locals(FunctionId),
}

impl Validator {
    pub(super) fn header(&mut self, module: &Module) -> Check {
        let (major, minor) = module.target.version;
        ensure!(major == 1 && minor <= 6, "SPIR-V {major}.{minor} is not one of 1.0 to 1.6");
        let Target { addressing_model, memory_model, capabilities, .. } = &module.target;
        let is_plain =
            (*addressing_model, *memory_model) == (AddressingModel::LOGICAL, MemoryModel::GLSL450);
        if !is_plain {
            ensure!(addressing_model.info().is_some(), "{addressing_model} is no addressing model");
            ensure!(memory_model.info().is_some(), "{memory_model} is no memory model");
        }
        let is_kernel = *memory_model == MemoryModel::OPENCL
            || matches!(
                *addressing_model,
                AddressingModel::PHYSICAL32 | AddressingModel::PHYSICAL64
            )
            || capabilities
                .iter()
                .any(|&found| matches!(found, Capability::KERNEL | Capability::ADDRESSES));
        ensure!(!is_kernel, "this is an OpenCL kernel, and not a shader");
        ensure!(!module.has_nul_in_a_name(), "a name cannot hold the character U+0000");
        module.debug_nodes().try_for_each(|id| debug_node(module, id))?;
        ensure!(
            matches!(module.target.handle_bits, None | Some(32 | 64)),
            "a handle has 32 or 64 bits"
        );
        if let Some(size) = module.workgroup_size {
            self.check_constant(module, size)?;
            let expected = Type::U32.with_components(3);
            expect_shape(module, "the workgroup size", expected, module.constant_type(size))?;
        }
        for &spec in &module.spec_constants {
            self.check_constant(module, spec)?;
            ensure!(module.is_open(spec), "only a specialization constant can be kept");
        }
        Ok(())
    }

    pub(super) fn globals(&mut self, module: &Module) -> Check {
        self.homes.clear();
        self.homes.resize(module.variable_bound(), Home::None);
        self.variables(module, module.globals(), Home::Globals)
    }

    pub(super) fn trust_globals(&mut self, module: &Module) {
        self.homes.clear();
        self.homes.resize(module.variable_bound(), Home::None);
        module.globals().iter().for_each(|var| self.homes[var.index()] = Home::Globals);
    }

    fn variables(&mut self, module: &Module, vars: &[Var], home: Home) -> Check {
        vars.iter().try_for_each(|&var| {
            self.list(module, var, home).map_err(|error| error.quoting(module, Item::Variable(var)))
        })
    }

    fn list(&mut self, module: &Module, var: Var, home: Home) -> Check {
        self.variable(module, var)?;
        let variable = module.variable(var);
        ensure!(
            (variable.mode() == Modes::FUNCTION) == (home != Home::Globals),
            "the locals of a function, and no other variables, have the mode `function`"
        );
        ensure!(
            variable.initializer.and_then(|value| value.as_var()).is_none_or(|v| self.is_global(v)),
            "an initializer can be the address only of a global that is declared before it"
        );
        let before = std::mem::replace(&mut self.homes[var.index()], home);
        ensure!(before == Home::None, "the variable is declared twice");
        Ok(())
    }

    pub(super) fn variable(&mut self, module: &Module, var: Var) -> Check {
        ensure!(var.index() < module.variable_bound(), "a variable belongs to another module");
        let variable = module.variable(var);
        let (ty, mode) = (variable.ty(), variable.mode());
        ensure!(mode.bits().is_power_of_two(), "a variable has exactly one mode");
        ensure!(variable.is_untyped() || !ty.is_void(), "only an untyped variable can be void");
        self.check_type(module, ty)?;
        self.check_type(module, module.address_type(var))?;
        ensure!(
            module.as_pointer(module.address_type(var)).is_some_and(|pointer| {
                pointer.modes == mode && (variable.is_untyped() || pointer.pointee == ty)
            }),
            "a variable's type and mode change only by `retype_variable`"
        );
        if (Modes::LOCAL | Modes::CONSTANT).contains(mode) {
            self.value_type(module, ty, 0)?;
        }
        if let Some(initializer) = variable.initializer {
            let found = match initializer.as_var() {
                Some(other) if other.index() < module.variable_bound() => {
                    module.address_type(other)
                }
                _ => {
                    self.check_constant(module, initializer)?;
                    module.constant_type(initializer)
                }
            };
            expect_shape(module, "the initializer", ty, found)?;
        }
        self.attributes(module, &variable.attributes, OperandSite::Variable, 0).map(drop)
    }

    pub(super) fn function<const INSTRUCTIONS: bool>(
        &mut self,
        module: &Module,
        id: FunctionId,
    ) -> Check {
        self.signature(module, id)?;
        let Some(code) = module.code(id) else { return Ok(()) };
        self.variables(module, code.locals(), Home::Locals(id))?;
        self.body::<INSTRUCTIONS>(code, id)
    }

    #[inline]
    pub(super) fn signature(&mut self, module: &Module, id: FunctionId) -> Check {
        let function = module.function(id);
        for param in &function.params {
            self.value_type(module, param.ty, 0)?;
            self.attributes(module, &param.attributes, OperandSite::Declaration, 0)?;
        }
        if !function.result.is_void() {
            self.value_type(module, function.result, 0)?;
        }
        self.annotations(module, &function.annotations, OperandSite::Declaration, 0)?;
        if let Some(ty) = function.graph_type {
            self.graph(module, id, ty)?;
        }
        if let Some(preamble) = function.preamble {
            runs_alone(module, preamble, "a preamble")?;
        }
        let Some(code) = module.code(id) else { return Ok(()) };
        expect_count(code.params().len(), function.params.len())?;
        for (value, param) in code.params().zip(&function.params) {
            self.check_type(module, code.result_type(value))?;
            expect_shape(module, "a parameter of the body", param.ty, code.result_type(value))?;
        }
        Ok(())
    }

    pub(super) fn entry_point(&mut self, module: &Module, entry: &EntryPoint) -> Check {
        ensure!(entry.stage.info().is_some(), "{} is not a known stage", entry.stage);
        runs_alone(module, entry.function, "an entry point")?;
        ensure!(module.function(entry.function).graph_type.is_none(), "a graph has no stage");
        for mode in &entry.modes {
            self.enumerant(module, mode.mode.info(), &mode.operands, OperandSite::Declaration, 0)?;
        }
        let are_globals = entry.interface.iter().all(|&var| self.is_global(var));
        ensure!(are_globals, "an interface holds only the module's globals");
        Ok(())
    }

    /// Checks the globals and functions that operands have named.
    pub(super) fn mentions(&mut self, module: &Module) -> Check {
        while let Some(operand) = self.mentioned.pop() {
            match operand {
                Operand::Variable(var) => {
                    ensure!(self.is_global(var), "an operand is no global");
                    may_be_named(module, var)
                        .map_err(|error| error.quoting(module, Item::Variable(var)))?;
                }
                Operand::Function(id) => {
                    ensure!(module.has_function(id), "an operand names a removed function");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Looks for a call to an entry point, and for a cycle by a depth-first search.
    pub(super) fn call_graph(&mut self, module: &Module) -> Check {
        let mut calls = module
            .functions()
            .flat_map(|id| self.calls.callees(id).map(move |callee| (id, callee)))
            .peekable();
        if calls.peek().is_none() {
            return Ok(());
        }
        let fault = |(caller, callee), message: &str| {
            let callee = module.quote(Item::Function(callee));
            let error = super::ValidationError::new(format_args!("{callee} {message}"));
            Err(error.within(module, caller))
        };
        let mut is_entry = vec![false; module.function_bound()];
        module.entry_points.iter().for_each(|entry| is_entry[entry.function.index()] = true);
        for call @ (_, callee) in calls {
            if is_entry[callee.index()] {
                return fault(call, "is an entry point, which nothing may call");
            }
            if module.function(callee).graph_type.is_some() {
                return fault(call, "is a graph, which nothing may call");
            }
        }
        let recursion = self.calls.find_recursion(module);
        recursion.map_or(Ok(()), |call| fault(call, "calls itself: recursion is not allowed"))
    }

    pub(super) fn is_global(&self, var: Var) -> bool {
        self.homes.get(var.index()) == Some(&Home::Globals)
    }
}

pub(super) fn runs_alone(module: &Module, id: FunctionId, role: &str) -> Check {
    ensure!(module.has_function(id), "the function of {role} was removed");
    let function = module.function(id);
    ensure!(
        function.params.is_empty() && function.result.is_void() && function.body.is_some(),
        "{role} has a body, and takes and returns nothing"
    );
    Ok(())
}

/// Other variables go when they are lowered, whatever names them.
fn may_be_named(module: &Module, var: Var) -> Check {
    let is_buffer = module.variable(var).mode().may_be(Modes::UBO | Modes::SSBO);
    ensure!(is_buffer, "a decoration can name no variable but a buffer");
    Ok(())
}

/// A node must be an instruction that may stand among the declarations, and that no driver runs.
fn debug_node(module: &Module, id: DebugId) -> Check {
    match (module.debug_op(id), module.debug_node(id).set.map(|set| module.text(set))) {
        (Some(op), _) => {
            let is_code =
                [DebugOp::LINE, DebugOp::SCOPE, DebugOp::DECLARE, DebugOp::VALUE].contains(&op);
            ensure!(!is_code && op != DebugOp::SOURCE_CONTINUED, "{op} cannot be a debug node");
        }
        (None, Some(set)) => {
            let is_run = matches!(set, "NonSemantic.DebugPrintf" | "NonSemantic.DebugBreak");
            ensure!(set.starts_with("NonSemantic.") && !is_run, "{set:?} has no debug nodes");
        }
        (None, None) => {}
    }
    Ok(())
}
