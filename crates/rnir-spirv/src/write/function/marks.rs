//! What is attached to an instruction: its name, and its flags as decorations.

use rnir_ir::spv::{Capability, Decoration, Dim, ExecutionMode, fp_fast_math_mode};
use rnir_ir::{AluClass, AluOp, BaseType, Flags, Modes, Operand, TypeKind, Value, ValueKind};

use super::plan::is_handle;
use super::{FunctionWriter, Written};
use crate::write::Id;
use crate::write::decorations::Subject;

const SPECIAL_VALUES: Flags = Flags::KEEP_SIGNED_ZERO.union(Flags::KEEP_INF).union(Flags::KEEP_NAN);

/// The permission of FPFastMathMode that each restriction takes away.
const PERMISSIONS: [(Flags, u32); 7] = [
    (Flags::KEEP_NAN, fp_fast_math_mode::NOT_NAN),
    (Flags::KEEP_INF, fp_fast_math_mode::NOT_INF),
    (Flags::KEEP_SIGNED_ZERO, fp_fast_math_mode::NSZ),
    (Flags::NO_RECIP, fp_fast_math_mode::ALLOW_RECIP),
    (Flags::NO_CONTRACT, fp_fast_math_mode::ALLOW_CONTRACT),
    (Flags::NO_REASSOC, fp_fast_math_mode::ALLOW_REASSOC),
    (
        Flags::NO_TRANSFORM.union(Flags::NO_CONTRACT).union(Flags::NO_REASSOC),
        fp_fast_math_mode::ALLOW_TRANSFORM,
    ),
];

fn fast_math_mode(restrictions: Flags) -> u32 {
    let allowed = PERMISSIONS.iter().filter(|(flags, _)| !restrictions.intersects(*flags));
    allowed.fold(0, |mode, (_, bit)| mode | bit)
}

impl FunctionWriter<'_, '_> {
    /// Makes a written value that of `inst`. Its marks go with it only if it is code that was
    /// written for `inst`, whose ids start at `first_new`.
    #[inline]
    pub(super) fn bind(&mut self, inst: Value, written: Written, first_new: Id) {
        self.plan.slot_mut(inst).written = written;
        if written.id >= first_new && written.id == self.last_result {
            self.mark(inst, written.id);
        }
    }

    #[inline(always)]
    pub(super) fn mark(&mut self, inst: Value, id: Id) {
        if !self.code.flags(inst).is_empty() || self.code.value_name(inst).is_some() {
            self.write_marks(inst, id);
        }
    }

    #[inline(never)]
    fn write_marks(&mut self, inst: Value, id: Id) {
        let mut flags = self.code.flags(inst);
        if flags.contains(Flags::NON_UNIFORM) && self.marks_its_address(inst) {
            flags -= Flags::NON_UNIFORM;
        }
        self.mark_result(inst, id, flags);
    }

    /// Whether the NonUniform of an instruction is that of the address that it reads, and not of its result.
    fn marks_its_address(&self, inst: Value) -> bool {
        let reads =
            self.code.op(inst).intrinsic().is_some_and(|op| op.result() == ValueKind::Pointee);
        let ty = self.code.result_type(inst);
        reads
            && !is_handle(self.module, ty)
            && !matches!(self.module.kind(ty), TypeKind::Generic(_))
    }

    #[inline]
    pub(super) fn mark_result(&mut self, inst: Value, id: Id, flags: Flags) {
        // The validator counts a name as a use, and allows none of a storage-only number.
        let ty = self.plan.slot(inst).written.form.ty;
        let is_nameless = || self.out.features.is_storage_only(ty);
        self.out.name(id, self.code.value_name(inst).filter(|_| !is_nameless()));
        if flags.contains(Flags::RELAXED_PRECISION)
            && ty.base() == self.code.result_type(inst).base()
        {
            self.out.relax(id);
        }
        if self.has_fast_math_modes && flags.intersects(Flags::FLOAT_RESTRICTIONS) {
            self.mark_other_float_instruction(inst, id, flags);
        }
        if flags.contains(Flags::NON_UNIFORM) && !self.code.result_type(inst).is_void() {
            self.out.sections.non_uniform.push(id);
        }
    }

    /// Decorates an address as NonUniform, unless it is a whole variable.
    pub(super) fn mark_non_uniform(&mut self, address: Value, id: Id) {
        if !address.is_instruction() {
            return;
        }
        self.out.sections.non_uniform.push(id);
        if self.out.features.is_built
            && let Some(capability) = self.indexing_capability(address)
        {
            self.out.require(capability);
        }
    }

    fn indexing_capability(&self, address: Value) -> Option<Capability> {
        use Capability as C;
        let variable = self.module.variable(self.code.deref_root(address).as_var()?);
        self.module.as_array(variable.ty())?;
        let image = self.module.image_of(self.out.innermost(variable.ty()));
        Some(match (variable.mode(), image.map(|image| (image.dim, image.storage))) {
            (Modes::UBO, _) => C::UNIFORM_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
            (Modes::SSBO, _) => C::STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
            (_, Some((Dim::SUBPASS_DATA, _))) => C::INPUT_ATTACHMENT_ARRAY_NON_UNIFORM_INDEXING,
            (_, Some((Dim::BUFFER, false))) => C::UNIFORM_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
            (_, Some((Dim::BUFFER, true))) => C::STORAGE_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING,
            (_, Some((_, true))) => C::STORAGE_IMAGE_ARRAY_NON_UNIFORM_INDEXING,
            (Modes::UNIFORM, _) => C::SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING,
            _ => return None,
        })
    }

    /// Decorates an ALU instruction with its float restrictions and its promises not to wrap.
    #[inline(always)]
    pub(super) fn mark_arithmetic(&mut self, inst: Value, op: AluOp, id: Id) {
        let flags = self.code.flags(inst);
        if !flags.is_empty() || self.has_fast_math_modes {
            self.write_arithmetic_marks(inst, op, id, flags);
        }
    }

    #[inline(never)]
    fn write_arithmetic_marks(&mut self, inst: Value, op: AluOp, id: Id, flags: Flags) {
        if flags.intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP) {
            self.mark_wrapping(op, id, flags);
        }
        if flags.intersects(Flags::FLOAT_RESTRICTIONS) || self.has_fast_math_modes {
            let bits = match (op.operand_class(0), op.result_class()) {
                (AluClass::Float, _) => self.code.ty(self.code.arg(inst, 0)).bits(),
                (_, AluClass::Float) => self.code.result_type(inst).bits(),
                _ => return,
            };
            self.mark_restrictions(id, flags, bits);
        }
    }

    fn mark_wrapping(&mut self, op: AluOp, id: Id, flags: Flags) {
        if self.out.minor_version < 4
            && !self.out.declares_extension("SPV_KHR_no_integer_wrap_decoration")
        {
            return;
        }
        let takes_both = matches!(op, AluOp::Iadd | AluOp::Isub | AluOp::Imul | AluOp::Ishl);
        if flags.contains(Flags::NO_SIGNED_WRAP) && (takes_both || op == AluOp::Ineg) {
            self.out.decorate(Subject::Id(id), Decoration::NO_SIGNED_WRAP, &[]);
        }
        if flags.contains(Flags::NO_UNSIGNED_WRAP) && takes_both {
            self.out.decorate(Subject::Id(id), Decoration::NO_UNSIGNED_WRAP, &[]);
        }
    }

    /// Says of a float instruction whatever the module's execution modes and outputs do not say already.
    fn mark_restrictions(&mut self, id: Id, mut flags: Flags, bits: u32) {
        let is_exact = flags.contains(Flags::EXACT);
        if !is_exact && self.out.variables.any_invariant && !self.has_fast_math_modes {
            flags &= SPECIAL_VALUES;
        }

        if !self.has_fast_math_modes {
            if flags.intersects(SPECIAL_VALUES) {
                self.out.usage.preserved_sizes |= bits;
            }
            if flags.intersects(Flags::EXACT | Flags::NO_CONTRACT | Flags::NO_REASSOC) {
                self.out.decorate(Subject::Id(id), Decoration::NO_CONTRACTION, &[]);
            }
            return;
        }
        let implied =
            if self.out.preserves_special_floats(bits) { SPECIAL_VALUES } else { Flags::empty() };
        let mode = fast_math_mode(if is_exact {
            flags | (Flags::FLOAT_RESTRICTIONS - SPECIAL_VALUES)
        } else {
            flags
        });
        match self.default_fast_math_mode(bits) {
            Defaults::None if is_exact && flags & SPECIAL_VALUES == implied => {
                self.out.decorate(Subject::Id(id), Decoration::NO_CONTRACTION, &[]);
            }
            Defaults::None if mode == fast_math_mode(implied) => {}
            Defaults::Agreed(default) if default == mode => {}
            _ => self.out.decorate(Subject::Id(id), Decoration::FP_FAST_MATH_MODE, &[mode]),
        }
    }

    /// Gives a float instruction that is no arithmetic its restrictions, where they go beyond the
    /// default. Such an instruction has only those that were stated for it, so it never lifts any.
    fn mark_other_float_instruction(&mut self, inst: Value, id: Id, flags: Flags) {
        let code = self.code;
        let is_arithmetic =
            code.op(inst).alu().is_some_and(|op| op.result_class() != AluClass::Any);
        let mut types =
            [code.result_type(inst)].into_iter().chain(code.args(inst).map(|arg| code.ty(arg)));
        let Some(float) = types.find(|ty| ty.base() == BaseType::Float && !is_arithmetic) else {
            return;
        };
        let default = match self.default_fast_math_mode(float.bits()) {
            Defaults::Agreed(mode) => Some(mode),
            Defaults::None if self.out.preserves_special_floats(float.bits()) => {
                Some(fast_math_mode(SPECIAL_VALUES))
            }
            Defaults::None => Some(fast_math_mode(Flags::empty())),
            Defaults::Unclear => None,
        };
        let mode = fast_math_mode(flags) & default.unwrap_or(u32::MAX);
        if Some(mode) != default {
            self.out.decorate(Subject::Id(id), Decoration::FP_FAST_MATH_MODE, &[mode]);
        }
    }

    fn default_fast_math_mode(&self, bits: u32) -> Defaults {
        let per_entry = self.module.entry_points.iter().map(|entry| {
            let mut modes = entry
                .modes
                .iter()
                .filter(|mode| mode.mode == ExecutionMode::FP_FAST_MATH_DEFAULT)
                .peekable();
            if modes.peek().is_none() {
                return Defaults::None;
            }
            let own = modes.find_map(|mode| match mode.operands[..] {
                [Operand::Type(ty), Operand::Constant(mask, _)] if ty.bits() == bits => {
                    self.module.as_u32(mask)
                }
                _ => None,
            });
            own.map_or(Defaults::Unclear, Defaults::Agreed)
        });
        per_entry
            .reduce(|a, b| if a == b { a } else { Defaults::Unclear })
            .unwrap_or(Defaults::None)
    }
}

/// What the entry points' FPFastMathDefault modes say of one float type.
#[derive(Clone, Copy, PartialEq)]
enum Defaults {
    None,
    Agreed(u32),
    Unclear,
}
