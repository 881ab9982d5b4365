//! What passes that lower for a target share.

use rnir_ir::{Builder, Code, CompilerOptions, Module, Op, Src, Value};

use crate::PassError;
use crate::pass::{PassContext, PassOption};

/// The option of a pass that otherwise lowers all that the minimal target lacks.
pub const FOR_TARGET: PassOption =
    PassOption::flag("for-target", "Only as far as the target of `set-target` needs");

/// The target that a pass with [`FOR_TARGET`] lowers for.
pub fn target_of(module: &Module, context: &PassContext) -> CompilerOptions {
    if context.settings.flag("for-target") { module.options } else { CompilerOptions::minimal() }
}

/// Runs `round` until it makes no progress, and tells whether it ever did. Each round must leave
/// less to do.
pub fn until_settled(
    module: &mut Module,
    mut round: impl FnMut(&mut Module) -> Result<bool, PassError>,
) -> Result<bool, PassError> {
    let mut progress = false;
    while round(module)? {
        progress = true;
    }
    Ok(progress)
}

/// Whether `picks` holds of some instruction.
pub fn has_instruction(module: &Module, picks: impl Fn(Code, Value) -> bool) -> bool {
    let mut bodies = module.functions().filter_map(|function| module.code(function));
    bodies.any(|code| code.walk(code.root()).any(|inst| picks(code, inst)))
}

/// Whether an instruction is in a continue region, at any depth.
pub fn is_in_continue(code: Code, inst: Value) -> bool {
    let mut regions = code.region_of(inst).into_iter().flat_map(|region| code.ancestors(region));
    regions.any(|region| code.label_kind(region.label()) == rnir_ir::LabelKind::Continue)
}

/// Whether an instruction gives or takes a number of one of these sizes.
pub fn has_size(code: Code, inst: Value, sizes: &[u32]) -> bool {
    code.args(inst).chain([inst]).any(|value| sizes.contains(&code.ty(value).bits()))
}

/// An instruction like this one at the cursor, with other arguments and another type.
pub fn rebuild(b: &mut Builder, inst: Value, ty: rnir_ir::Type, args: &[Value]) -> Value {
    let (op, flags) = (b.op(inst), b.flags(inst));
    b.emit(op, ty, flags, args)
}

/// A scalar, or a vector of these scalars.
pub fn gather(b: &mut Builder, parts: &[Value]) -> Value {
    let computed = parts.iter().filter(|part| part.is_instruction()).map(|&part| b.ty(part));
    // No float instruction may move what an integer one made.
    let ty = computed.min_by_key(|ty| ty.base() == rnir_ir::BaseType::Float);
    let ty = ty.unwrap_or(b.ty(parts[0])).with_components(parts.len() as u32);
    if let [only] = *parts { only } else { b.construct(ty, parts) }
}

/// An integer as a sum of a part that is not known, if it has one, and a constant.
pub fn split_constant(code: Code, mut sum: Src) -> (Option<Src>, u64) {
    /// Deeper sums are left, which keeps passes linear.
    const MAX_TERMS: usize = 8;
    let known = |src| rnir_ir::analysis::known_lanes(code, src).map(|lanes| lanes.get(0));
    let mut constant = 0u64;
    for _ in 0..MAX_TERMS {
        if let Some(number) = known(sum) {
            return (None, constant.wrapping_add(number));
        }
        let Op::Alu(rnir_ir::AluOp::Iadd, _) = code.op(sum.value) else { break };
        let [a, b] = [0, 1].map(|position| code.src(sum.value, position).then(sum.swizzle));
        let found = known(b).map(|number| (a, number)).or_else(|| Some((b, known(a)?)));
        let Some((rest, number)) = found else { break };
        (sum, constant) = (rest, constant.wrapping_add(number));
    }
    (Some(sum), constant)
}

/// An offset or address, so many bytes further on or back.
pub fn moved(b: &mut Builder, offset: Value, bytes: i64) -> Value {
    let ty = b.ty(offset);
    if bytes == 0 {
        return offset;
    }
    let (rest, constant) = split_constant(b.code(), offset.x());
    let constant = b.module_mut().const_splat(ty, constant.wrapping_add_signed(bytes));
    rest.map_or(constant, |rest| b.iadd(rest, constant))
}
