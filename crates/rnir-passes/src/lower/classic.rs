//! `check-classic`: whether a shader is in the form that the `classic` pipeline leaves.

use rnir_ir::analysis::CallGraph;
use rnir_ir::{Code, Modes, Module, Op, Uses, Value};

use super::explicit_io::ADDRESSABLE;
use super::scalarize::is_scalar_alu;
use super::support::{Usage, VariableUses, composite_parts, is_plain_data};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::sequence(
        "classic",
        "Lowers everything, to scalar ALU, intrinsics, textures and registers",
        "specialize:freeze,inline,optimize,lower-var-copies,lower-composites,dce,lower-io,\
         lower-vars-to-scratch,\
         lower-explicit-io:modes=ubo+ssbo+push-constant+shared+global+constant+function+private,\
         scalarize,constant-fold,copy-prop,cse,dce,divergence,from-ssa,check-classic",
    )
    .or_for_target(FOR_A_TARGET)
    .with_options(&[super::target::TARGET])
    .leaving_spirv(),
    PassInfo::new(
        "check-classic",
        "Fails unless the shader is as `classic` leaves it",
        |module, _| check_classic(module).map(|()| false),
    ),
];

/// `classic` for a target. Each step may make what a later one lowers: accesses make conversions,
/// 64-bit integers make carries and floats of other sizes, and all of them make opcodes. Control
/// flow is last, since the optimizer would restore it.
const FOR_A_TARGET: &str = "\
    specialize:freeze,inline,optimize,lower-var-copies,lower-composites,dce,\
    lower-io,lower-io-to-temporaries:for-target,optimize,lower-var-copies,lower-composites,dce,\
    lower-vars-to-scratch,\
    lower-explicit-io:modes=ubo+ssbo+push-constant+shared+global+constant+function+private,\
    lower-continue:for-target,lower-compute-system-values:for-target,lower-io-to-scalar:for-target,\
    lower-non-uniform:for-target,lower-robust-access:for-target,lower-subgroups:for-target,\
    scalarize,optimize,shrink-stores,infer-alignment,infer-access,join-accesses,lower-addresses,\
    lower-mem-access:for-target,fold-offsets,split-global-addresses:for-target,opt-idiv-const,\
    scalarize,lower-int64:for-target,lower-bit-size:for-target,lower-int64:for-target,\
    lower-alu:for-target,lower-doubles:for-target,lower-alu:for-target,\
    scalarize,lower-int64:for-target,lower-bit-size:for-target,lower-alu:for-target,scalarize,\
    opt-ranges,optimize,algebraic-late,scalarize,conditional-discard:for-target,\
    lower-returns:for-target,lower-switch:for-target,lower-continue:for-target,\
    lower-int64:for-target,lower-bit-size:for-target,lower-alu:for-target,\
    constant-fold,copy-prop,cse,dce,vectorize,copy-prop,dce,opt-sink,move-to-use,\
    lower-bool-to-int32:for-target,divergence,from-ssa,check-target";

/// The modes that classic NIR has no derefs of.
const LOWERED: Modes =
    ADDRESSABLE.union(Modes::INPUT).union(Modes::OUTPUT).union(Modes::SYSTEM_VALUE);

/// Checks that a shader is classic NIR, or says which instruction is not and which pass it lacks.
///
/// - Arithmetic is scalar. Only `vec`, `mov`, `bitcast` and packing take or give vectors.
/// - There are no phis, copies or open specialization constants.
/// - Memory is accessed through derefs only for handles and for ray and task data, and where a
///   generic instruction needs the variable or made the pointer.
/// - A composite is put together only for a generic instruction or a call, and taken apart only
///   after one.
/// - Only functions that may end the fragment are called.
pub fn check_classic(module: &Module) -> Result<(), PassError> {
    check_form("check-classic", module, &|_, _| false)
}

/// As [`check_classic`], where the arithmetic that `may_be_vector` picks need not be scalar.
pub(super) fn check_form(
    pass: &str,
    module: &Module,
    may_be_vector: &dyn Fn(Code, Value) -> bool,
) -> Result<(), PassError> {
    let variables = VariableUses::new(module);
    let checker = Checker {
        carries_opaque: variables.carries_opaque(module),
        variables,
        kills: killing_functions(module),
    };
    for code in module.functions().filter_map(|function| module.code(function)) {
        let uses = code.uses();
        let is_packed = |&inst: &Value| {
            code.op(inst).alu().is_some_and(|op| op.is_per_component())
                && code.ty(inst).is_vector()
                && may_be_vector(code, inst)
        };
        for inst in code.definitions().filter(|inst| !is_packed(inst)) {
            if let Some((what, remedy)) = checker.fault(code, &uses, inst) {
                let reason =
                    format!("{what} is left, which `{remedy}` lowers: {}", code.quote(inst));
                return Err(PassError::new(pass, reason));
            }
        }
    }
    Ok(())
}

struct Checker {
    variables: VariableUses,
    carries_opaque: bool,
    /// By function.
    kills: Vec<bool>,
}

impl Checker {
    /// What an instruction is that classic NIR lacks, and the pass that removes it.
    fn fault(&self, code: Code, uses: &Uses, inst: Value) -> Option<(&'static str, &'static str)> {
        const COMPOSITE: (&str, &str) = ("a composite", "lower-composites");
        let (module, ty) = (code.module(), code.ty(inst));
        let is_composite = |value| composite_parts(module, code.ty(value)).is_some();
        let is_opaque = |value| {
            matches!(
                code.op(value),
                Op::Generic(_)
                    | Op::GenericTerminator(_)
                    | Op::Custom(..)
                    | Op::Call(_)
                    | Op::Param(_)
                    | Op::Return
            )
        };
        let takes_whole = |&user: &Value| is_opaque(user) || code.op(user) == Op::Construct;
        match code.op(inst) {
            _ if code.args(inst).any(|arg| is_specializable(module, arg)) => {
                Some(("a specialization constant", "specialize:freeze"))
            }
            Op::Phi(_) => Some(("a phi", "from-ssa")),
            Op::Call(callee) if !self.kills[callee.index()] => Some(("a call", "inline")),
            Op::Construct
                if uses.count(&code, inst) > 0
                    && uses.users(&code, inst).iter().all(takes_whole) =>
            {
                None
            }
            Op::Extract(_)
                if is_opaque(code.arg(inst, 0))
                    || matches!(code.op(code.arg(inst, 0)), Op::Extract(_)) =>
            {
                None
            }
            _ if is_opaque(inst) => None,
            _ if code.args(inst).chain([inst]).any(is_composite) => Some(COMPOSITE),
            Op::Alu(op, _) if !is_scalar_alu(op, ty) => Some(("vector arithmetic", "scalarize")),
            Op::Intrinsic(rnir_ir::Intrinsic::CopyDeref, _) => Some(("a copy", "lower-var-copies")),
            Op::Intrinsic(..) => {
                let modes = code
                    .modes(code.args(inst).next().filter(|&address| self.must_go(code, address))?);
                Some((
                    "an access through a deref",
                    if modes.may_be(ADDRESSABLE) { "lower-explicit-io" } else { "lower-io" },
                ))
            }
            op if op.is_deref() && uses.count(&code, inst) == 0 => {
                Some(("an unused deref", "optimize"))
            }
            _ => None,
        }
    }

    fn must_go(&self, code: Code, address: Value) -> bool {
        let (modes, mut root) = (code.modes(address), address);
        while code.op(root).is_deref() && !code.modes(code.arg(root, 0)).is_empty() {
            root = code.arg(root, 0);
        }
        let usage =
            root.as_var().map_or(Some(self.variables.untraced), |var| self.variables.of(var));
        let is_pinned = usage.is_some_and(|usage| {
            usage.contains(Usage::OPAQUE)
                || self.carries_opaque && (usage.contains(Usage::CARRIED) || root.is_instruction())
        });
        let is_foreign =
            matches!(code.op(root), Op::Generic(_) | Op::Custom(..)) && modes != Modes::GLOBAL;
        modes.may_be(LOWERED) && !is_foreign && !(modes.must_be(Modes::LOCAL) && is_pinned)
    }
}

/// Constant data and constants of generic types are open too, but no pass could close them.
fn is_specializable(module: &Module, value: Value) -> bool {
    module.is_open(value)
        && !matches!(module.constant(value), rnir_ir::Constant::Operation(_, []))
        && is_plain_data(module, module.constant_type(value))
}

/// For each function, whether it or one that it calls may end the fragment.
fn killing_functions(module: &Module) -> Vec<bool> {
    let (graph, mut kills) = (CallGraph::new(module), vec![false; module.function_bound()]);
    for id in graph.post_order(module.functions()) {
        let Some(code) = module.code(id) else { continue };
        kills[id.index()] = code.walk(code.root()).any(|inst| code.op(inst).ends_invocation())
            || graph.calls(id).iter().any(|callee| kills[callee.index()]);
    }
    kills
}
