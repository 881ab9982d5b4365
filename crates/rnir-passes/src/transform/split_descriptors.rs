//! `split-descriptors`: an array or struct of descriptors becomes a variable for each.
//!
//! ```text
//! %0 = deref_array @layers, 2    =>    @"layers[2]", whose binding is that of @layers plus 2
//! ```
//!
//! Every index must be a constant, which `optimize` or `direct-descriptors` sees to.

use std::collections::BTreeMap;

use rnir_ir::{Builder, Module, Op, Type, Value, Var};
use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{add_suffix, globals_where, inline_if_passed, replace_globals};
use crate::PassError;
use crate::legalize::resources::{describe, is_buffer, split_descriptor_loads};
use crate::lower::support::Job;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Gives each descriptor in an array or struct a variable and a binding of its own",
    |module, PassContext { settings, .. }| {
        let groups = match settings.choice("only") {
            Some("arrays") => DescriptorGroups::Arrays,
            Some(_) => DescriptorGroups::Structs,
            None => DescriptorGroups::All,
        };
        split_descriptors(module, groups)
    },
)
.with_options(&[PassOption::choice(
    "only",
    &["arrays", "structs"],
    "Leaves the other kind whole",
)])];

const NAME: &str = "split-descriptors";

/// Which groups of descriptors [`split_descriptors`] takes apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DescriptorGroups {
    /// Arrays and structs.
    #[default]
    All,
    /// Arrays.
    Arrays,
    /// Structs, and arrays of them.
    Structs,
}

impl DescriptorGroups {
    fn include(self, module: &Module, var: Var) -> bool {
        let variable = module.variable(var);
        let (ty, element) = (variable.ty(), module.innermost_element(variable.ty()));
        let has_structs = module.as_struct(element).is_some() && !is_buffer(module, element);
        variable.set.and(variable.binding).is_some()
            && module.part_count(ty).is_some()
            && (ty != element && self != Self::Structs || has_structs && self != Self::Arrays)
    }
}

/// Replaces each array or struct of descriptors by variables named like `layers[2]` and
/// `material.albedo`. Their bindings count up from that of the whole, one for each descriptor.
/// Only the parts that are used are declared, unless an entry point lists the whole.
///
/// # Errors
/// If an index is no constant or is out of range, or a whole is used for more than its parts.
pub fn split_descriptors(module: &mut Module, groups: DescriptorGroups) -> Result<bool, PassError> {
    Job::all_or_nothing(NAME, module, |module, job| {
        let mut progress = false;
        // Each round takes off one level.
        loop {
            let wholes = globals_where(module, |var| groups.include(module, var));
            if wholes.is_empty() {
                return Ok(progress);
            }
            split_level(module, &wholes, job)?;
            progress = true;
        }
    })
}

type Parts = FxHashMap<Var, BTreeMap<u32, Var>>;

fn split_level(module: &mut Module, wholes: &[Var], job: &mut Job) -> Result<(), PassError> {
    let is_whole: FxHashSet<Var> = wholes.iter().copied().collect();
    inline_if_passed(module, |var| is_whole.contains(&var))?;
    let mut parts: Parts = wholes.iter().map(|&var| (var, BTreeMap::new())).collect();
    module.try_for_each_body(|b| {
        split_descriptor_loads(b, job, |var| is_whole.contains(&var))?;
        b.try_rewrite_each(|b, inst| take_part(b, inst, &mut parts, job))
    })?;
    let listed: FxHashSet<Var> =
        module.entry_points.iter().flat_map(|entry| &entry.interface).copied().collect();
    for &whole in wholes.iter().filter(|whole| listed.contains(whole)) {
        let count = module.part_count(module.variable(whole).ty()).unwrap_or_default();
        job.grow(count.into())?;
        (0..count).for_each(|index| _ = part(module, &mut parts, whole, index));
    }
    let lists = parts.into_iter().map(|(whole, parts)| (whole, parts.into_values().collect()));
    replace_globals(module, job, &lists.collect())
}

fn take_part(
    b: &mut Builder,
    deref: Value,
    parts: &mut Parts,
    job: &Job,
) -> Result<Option<Value>, PassError> {
    let index = match b.op(deref) {
        Op::DerefStruct(member) => Some(member),
        Op::DerefArray => b.module().as_u32(b.arg(deref, 1)),
        _ => return Ok(None),
    };
    let Some(whole) = b.arg(deref, 0).as_var().filter(|var| parts.contains_key(var)) else {
        return Ok(None);
    };
    let count = b.module().part_count(b.pointee(whole.into()));
    let Some(index) = index.filter(|&index| Some(index) < count) else {
        let name = describe(b.module(), whole);
        return Err(job.error(format!("an index into {name} is no constant within its length")));
    };
    Ok(Some(part(b.module_mut(), parts, whole, index).into()))
}

/// The variable for a part, which is declared at its first use.
fn part(module: &mut Module, parts: &mut Parts, whole: Var, index: u32) -> Var {
    *parts.entry(whole).or_default().entry(index).or_insert_with(|| {
        let mut variable = module.variable(whole).clone();
        let (ty, mode) =
            (module.part_type(variable.ty(), index).unwrap_or_default(), variable.mode());
        let (skipped, suffix) = match module.as_struct(variable.ty()) {
            None => (index.saturating_mul(binding_count(module, ty)), format!("[{index}]")),
            Some(definition) => {
                let (earlier, member) =
                    (&definition.members[..index as usize], &definition.members[index as usize]);
                variable.attributes.qualifiers |= member.attributes.qualifiers;
                variable.attributes.annotations.extend_from_slice(&member.attributes.annotations);
                let counts = earlier.iter().map(|member| binding_count(module, member.ty));
                let name = member.name.map_or(index.to_string(), |it| module.text(it).to_owned());
                (counts.fold(0, u32::saturating_add), format!(".{name}"))
            }
        };
        variable.binding = variable.binding.map(|first| first.saturating_add(skipped));
        let var = module.add_variable(variable.retyped(ty, mode));
        add_suffix(module, var, &suffix);
        var
    })
}

fn binding_count(module: &Module, ty: Type) -> u32 {
    match module.as_array(ty) {
        Some(array) => {
            module.part_count(ty).unwrap_or(1).saturating_mul(binding_count(module, array.element))
        }
        None if is_buffer(module, ty) || module.as_struct(ty).is_none() => 1,
        // A struct of descriptors holds only handles, each of which counts as one scalar.
        None => module.scalar_count(ty),
    }
}
