//! `lower-alu`: any opcode from simpler ones. `algebraic-late`: the forms that hardware likes.
//!
//! ```text
//! %0 = fdiv %a, %b                =>  %0 = frcp %b
//!                                     %1 = fmul %a, %0
//! ```
//!
//! The formulas are the rules in `rules/lowering/`. Where those need 32 bits or scalars, the
//! instruction is first widened or split. Matrices are for `lower-composites`.

use rnir_ir::analysis::Features;
use rnir_ir::{AluOp, Code, CompilerOptions, Intrinsic, Module, Value};

use super::bit_size::lower_bit_size;
use super::control_flow::lower_continue;
use super::doubles::lower_doubles;
use super::int64::lower_int64;
use super::scalarize::scalarize_with;
use super::support::{FOR_TARGET, has_instruction, is_in_continue, target_of};
use crate::pass::{PassContext, PassInfo, PassOption, unknown};
use crate::rules::lowering;
use crate::{OptimizeOptions, PassError};

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("lower-alu", "Spells opcodes in simpler ones", run).with_options(&[
        FOR_TARGET,
        PassOption::text("only", "Only these opcodes, as in `flrp+frexp_sig`"),
    ]),
    PassInfo::new(
        "algebraic-late",
        "Fuses `ffma` and forms `fsat` and differences, where the target has them",
        |module, context| algebraic_late(module, context.options),
    ),
];

/// Each round leaves simpler opcodes, and the longest chain of them is shorter than this.
const MAX_ROUNDS: usize = 8;

/// Spells the ALU instructions that `filter` picks in simpler ones, which it is asked about in turn.
/// Those without a simpler form stay. Each float result is within Vulkan's precision.
///
/// ```
/// # mod rnir { pub use rnir_ir::*; pub use rnir_passes::passes; }
/// # let mut module = rnir::Module::new();
/// use rnir::AluOp;
///
/// rnir::passes::lower_alu(&mut module, |code, inst| code.op(inst).alu() == Some(AluOp::Flrp))?;
/// # Ok::<(), rnir_passes::PassError>(())
/// ```
pub fn lower_alu(
    module: &mut Module,
    filter: impl Fn(Code, Value) -> bool,
) -> Result<bool, PassError> {
    let picks = |code: Code, inst| code.op(inst).alu().is_some() && filter(code, inst);
    // Packing converts to integers, which nothing may after a continue region's conditional break.
    let packs_late = |code: Code, inst| {
        code.op(inst).alu().is_some_and(AluOp::is_packing)
            && is_in_continue(code, inst)
            && picks(code, inst)
    };
    let mut progress = has_instruction(module, packs_late) && lower_continue(module);
    for _ in 0..MAX_ROUNDS {
        let mut changed = lowering::expand("lower-alu", module, picks)?;
        if !has_instruction(module, picks) {
            return Ok(progress | changed);
        }
        // The first of these that helps may make something that a rule takes.
        changed = changed
            || scalarize_with(module, picks)
            || lower_bit_size(module, picks)
            || lower_int64(module, picks)?
            || lower_doubles(module, picks)?;
        if !changed {
            break;
        }
        progress = true;
    }
    Ok(progress)
}

/// Fuses products with sums, forms `fsat`, and turns sums with a negation into differences, as far
/// as the module's [target](Module::options) has those opcodes and the code's restrictions allow.
pub fn algebraic_late(module: &mut Module, options: &OptimizeOptions) -> Result<bool, PassError> {
    lowering::LATE.apply(module, options)
}

fn run(module: &mut Module, context: PassContext) -> Result<bool, PassError> {
    let mut target = target_of(module, &context);
    if let Some(list) = context.settings.text("only") {
        target = CompilerOptions::default();
        for name in list.split('+') {
            let known = AluOp::ALL.iter().map(|op| op.name());
            let refuse = || PassError::new("lower-alu", unknown("opcode", name, known));
            target.set_opcode(AluOp::from_name(name).ok_or_else(refuse)?, false);
        }
    }
    let features = Features::of(module);
    let lacks = |code: Code, inst| {
        code.op(inst).alu().is_some_and(|op| !target.has_opcode(op))
            && features.can_compute(code.ty(inst))
    };
    Ok(lower_fwidth(module, &target) | lower_alu(module, lacks)?)
}

fn lower_fwidth(module: &mut Module, target: &CompilerOptions) -> bool {
    use Intrinsic::*;
    module.lower_intrinsics(|b, inst, intrinsic| {
        let axes = match intrinsic {
            _ if target.has_intrinsic(intrinsic) => return None,
            Fwidth => [Ddx, Ddy],
            FwidthFine => [DdxFine, DdyFine],
            FwidthCoarse => [DdxCoarse, DdyCoarse],
            _ => return None,
        };
        let (ty, value) = (b.ty(inst), b.arg(inst, 0));
        let [x, y] = axes.map(|axis| rnir_ir::nest!(b.fabs(b.intrinsic(axis, ty, &[value], &[]))));
        Some(b.fadd(x, y))
    })
}
