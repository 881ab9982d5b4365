//! `direct-descriptors`: a dynamic index into an array of descriptors becomes a switch.
//!
//! ```text
//! %0 = deref_array @layers, %i    =>    switch %i {
//! %1 = txf texture=%0, ...                  case 0: txf texture=@layers[0], ...
//!                                           default: txf texture=@layers[1], ...
//!                                       }
//! ```

use rnir_ir::{Body, Builder, Flags, Module, Op, Value};

use super::support::{bodies, inline_if_passed, origin};
use crate::PassError;
use crate::legalize::branching::{branch, make_gradients_explicit, repeat_with};
use crate::legalize::resources::{
    is_derivation, is_descriptor_group, is_resource, remove_unused_derivations,
};
use crate::lower::support::Job;
use crate::pass::PassInfo;
use crate::passes::analyze_divergence;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Turns dynamic indices into arrays of descriptors into switches over constant ones",
    |module, _| direct_descriptors(module),
)];

const NAME: &str = "direct-descriptors";

/// Makes every index into an array of descriptors of known length a constant, by repeating each
/// use in a switch. An index that is out of range takes the last element. A sample whose index may
/// differ within a quad gets explicit gradients.
///
/// # Errors
/// If the result would pass the limit on instructions.
pub fn direct_descriptors(module: &mut Module) -> Result<bool, PassError> {
    let indexed: rustc_hash::FxHashSet<_> = bodies(module)
        .flat_map(|code| {
            let derefs =
                code.body().walk(code.root()).filter(move |&it| length(code, it).is_some());
            derefs.filter_map(move |deref| origin(code, deref))
        })
        .collect();
    if indexed.is_empty() {
        return Ok(false);
    }
    Job::all_or_nothing(NAME, module, |module, job| {
        let inlined = inline_if_passed(module, |var| indexed.contains(&var))?;
        let mut analyzed = module.clone();
        analyze_divergence(&mut analyzed);
        let progress =
            module.try_for_each_body(|b| match &analyzed.function(b.function()).body {
                Some(analyzed) => rewrite_uses(b, analyzed, job),
                None => Ok(false),
            })?;
        Ok(progress | inlined)
    })
}

/// The length of the array of descriptors that an instruction indexes dynamically, if it does.
fn length(code: rnir_ir::Code, deref: Value) -> Option<u32> {
    let is_dynamic = code.op(deref) == Op::DerefArray
        && code.module().as_u64(code.arg(deref, 1)).is_none()
        && is_descriptor_group(code, code.arg(deref, 0));
    is_dynamic.then(|| code.module().part_count(code.pointee(code.arg(deref, 0))))?
}

/// The first such instruction that another's arguments derive from, and its length.
fn find_dynamic(b: &Builder, inst: Value) -> Option<(Value, u32)> {
    let mut derivations = b.args(inst).filter(|&arg| is_derivation(b.code(), arg));
    derivations.find_map(|arg| find_dynamic(b, arg).or_else(|| Some((arg, length(b.code(), arg)?))))
}

fn rewrite_uses(b: &mut Builder, analyzed: &Body, job: &mut Job) -> Result<bool, PassError> {
    // A resource cannot leave a switch.
    let can_repeat = |&inst: &Value| {
        !is_derivation(b.code(), inst)
            && !b.op(inst).is_terminator()
            && !is_resource(b.module(), b.ty(inst))
    };
    let (mut pending, mut progress): (Vec<_>, _) =
        (b.walk(b.root()).filter(can_repeat).collect(), false);
    while let Some(user) = pending.pop() {
        let Some((deref, length)) = find_dynamic(b, user) else { continue };
        job.grow(8 * u64::from(length))?;
        let (array, index) = (b.arg(deref, 0), b.arg(deref, 1));
        let is_new = index.index() >= Some(analyzed.bound());
        let may_differ = is_new || analyzed.flags(index).contains(Flags::DIVERGENT);
        if may_differ && (b.flags(user) | b.flags(deref)).contains(Flags::NON_UNIFORM) {
            make_gradients_explicit(b, user);
        }
        pending.extend(branch(b, user, index, length as usize, |b, number| {
            let element = b.deref_array(array, number as u32);
            repeat_with(b, user, deref, element)
        }));
        progress = true;
    }
    if progress {
        remove_unused_derivations(b);
    }
    Ok(progress)
}
