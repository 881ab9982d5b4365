//! Deferred validation: what the decoder leaves to the validator.
//!
//! The whole validator takes longer than decoding. But the format cannot express a value that is
//! out of scope, and the decoder sees that the commonest types, variables, instructions and jumps
//! are right as it builds them. It defers all else, right or wrong, and the validator decides.

use rnir_ir::{FunctionId, Module, Type, ValidationError, Validator, Value, Var};

/// One thing that the validator must check.
#[derive(Clone, Copy, Debug)]
pub(super) enum Check {
    Type(Type),
    Constant(Value),
    Variable(Var),
    /// Also a phi, or a construct with its cases and its control mask.
    Instruction(FunctionId, Value),
}

/// How much the validator must check besides the single checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// The header, the signatures and the entry points.
    #[default]
    Outline,
    /// Also every type and variable, all control flow and the calls.
    Structure,
    Everything,
}

#[derive(Debug, Default)]
pub(super) struct DeferredChecks {
    checks: Vec<Check>,
    extent: Extent,
    validator: Validator,
}

impl DeferredChecks {
    pub fn clear(&mut self) {
        self.checks.clear();
        self.extent = Extent::Outline;
    }

    #[inline(never)]
    pub fn add(&mut self, check: Check) {
        self.checks.push(check);
    }

    pub fn widen(&mut self, extent: Extent) {
        self.extent = self.extent.max(extent);
    }

    /// Leaves the structure to the validator, unless this part of it is plainly right.
    #[inline]
    pub fn check_structure_unless(&mut self, is_plain: bool) {
        if !is_plain {
            self.widen(Extent::Structure);
        }
    }

    pub fn run(&mut self, module: &Module) -> Result<(), ValidationError> {
        // Types and constants hold only earlier ones, so they nest no deeper than they are many.
        let count = module.types().len() + module.constants().len();
        self.check_structure_unless(count < module.limits.type_depth as usize);
        let validator = &mut self.validator;
        // The decoder takes it for granted that an address is within the limit on sizes.
        if self.extent == Extent::Everything || module.limits.type_size == 0 {
            return validator.validate(module);
        }
        validator.reset();
        for &check in &self.checks {
            match check {
                Check::Type(ty) => validator.check_type(module, ty)?,
                Check::Constant(value) => validator.check_constant(module, value)?,
                Check::Variable(var) => validator.check_variable(module, var)?,
                Check::Instruction(function, inst) => {
                    let code = module.code(function).expect("the instruction is in a body");
                    validator.check_instruction(code, inst)?;
                    if code.op(inst).exit().is_some() {
                        validator.check_construct(code, inst)?;
                    }
                }
            }
        }
        if self.extent == Extent::Outline {
            return validator.finish_outline(module);
        }
        module.types().try_for_each(|ty| validator.check_type(module, ty))?;
        validator.finish_structure(module)
    }
}
