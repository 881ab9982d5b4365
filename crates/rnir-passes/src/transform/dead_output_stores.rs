//! Removing the outputs that the next stage does not read, for a compiler that sees one stage at a
//! time. [`link`](crate::link) does more where both are at hand.

use std::collections::BTreeSet;
use std::ops::Range;

use rnir_ir::analysis::{AddressUse, DerefPath};
use rnir_ir::spv::{BuiltIn, Decoration};
use rnir_ir::{Attributes, Code, Modes, Module, Rewrite, Slots, Stage, Value, Var};
use rustc_hash::FxHashSet;

use super::support::{bodies, only_stage};
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "remove-unused-outputs",
    "Removes the outputs that no instruction names, which the next stage must not declare",
    |module, _| Ok(remove_unused_outputs(module)),
)];

/// The built-in outputs that only the next shader reads, unless that is the fragment shader.
const OPTIONAL: [BuiltIn; 3] =
    [BuiltIn::POINT_SIZE, BuiltIn::CLIP_DISTANCE, BuiltIn::CULL_DISTANCE];

/// More locations than any device has, which bounds the work on a shader that claims more.
const MAX_LOCATIONS: u32 = 1 << 12;

/// What a stage reads of the one before it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LiveInputs {
    /// The locations.
    pub locations: BTreeSet<u32>,
    /// Those of `PointSize`, `ClipDistance` and `CullDistance`. Every other built-in counts as read.
    pub built_ins: BTreeSet<BuiltIn>,
}

impl LiveInputs {
    /// What a module's only stage reads.
    ///
    /// # Errors
    /// Unless that is a tessellation, geometry or fragment shader.
    pub fn of(module: &Module) -> Result<Self, PassError> {
        let stage = only_stage(module).filter(|&it| it == Stage::FRAGMENT || is_between(it));
        let stage =
            stage.ok_or_else(|| PassError::new("live-inputs", "no stage comes before this one"))?;
        let mut live = Self::default();
        for code in bodies(module) {
            for address in accessed(code, Modes::INPUT, |_| true) {
                match Reach::of(code, address, stage) {
                    Reach::Locations(range) => live.locations.extend(range),
                    Reach::BuiltIn(it) => {
                        live.built_ins.extend(OPTIONAL.contains(&it).then_some(it))
                    }
                    Reach::BuiltIns => live.built_ins.extend(OPTIONAL),
                    Reach::Unknown => live.locations.extend(0..MAX_LOCATIONS),
                }
            }
        }
        if stage == Stage::FRAGMENT {
            // The rasterizer reads them.
            live.built_ins.extend(OPTIONAL);
        }
        Ok(live)
    }
}

fn is_between(stage: Stage) -> bool {
    matches!(stage, Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION | Stage::GEOMETRY)
}

/// The addresses in a mode that the instructions which pass a test use, other than to make further addresses.
fn accessed(code: Code, mode: Modes, test: impl Fn(AddressUse) -> bool) -> Vec<Value> {
    let mut found = Vec::new();
    for user in code.definitions().filter(|&user| code.deref_root(user) == user) {
        let addresses = code.args(user).enumerate().filter(|&(_, arg)| code.modes(arg) == mode);
        found.extend(addresses.filter(|it| test(AddressUse::of(code, user, it.0))).map(|it| it.1));
    }
    found
}

/// The part of an interface that an address may name.
enum Reach {
    Locations(Range<u32>),
    BuiltIn(BuiltIn),
    /// A whole block of them.
    BuiltIns,
    Unknown,
}

impl Reach {
    fn of(code: Code, address: Value, stage: Stage) -> Self {
        Self::find(code, &DerefPath::of(code, address), stage).unwrap_or(Self::Unknown)
    }

    fn find(code: Code, path: &DerefPath, stage: Stage) -> Option<Self> {
        let (module, var) = (code.module(), path.variable()?);
        let mut attributes = &module.variable(var).attributes;
        let (mut ty, mut first) =
            (Slots::of_variable(module, var, stage).ty(), attributes.location);
        let steps = path.steps(code).skip(module.is_per_vertex(var, stage).into());
        for index in steps.map_while(|step| step.known_index(code)) {
            if attributes.built_in.is_some() || ty.is_numeric() {
                break;
            }
            let members = module.as_struct(ty).map_or(&[][..], |it| &it.members[..=index as usize]);
            // A member with a location starts the count afresh.
            let anchor = members.iter().rposition(|member| member.attributes.location.is_some());
            let slot = |index: u32| Slots::of(ty).part(module, index).ok().map(Slots::slot);
            first = match anchor {
                Some(at) => {
                    members[at].attributes.location?.checked_add(slot(index)? - slot(at as u32)?)
                }
                None => first.and_then(|first| first.checked_add(slot(index)?)),
            };
            attributes = members.last().map_or(attributes, |member| &member.attributes);
            ty = module.part_type(ty, index)?;
        }
        let members = module.as_struct(ty).map_or(&[][..], |it| &it.members);
        Some(match attributes.built_in {
            Some(built_in) => Self::BuiltIn(built_in),
            None if members.iter().any(|it| it.attributes.built_in.is_some()) => Self::BuiltIns,
            None if members.iter().any(|it| it.attributes.location.is_some()) => Self::Unknown,
            None => {
                let count = Slots::of(ty).count(module).ok()?.min(MAX_LOCATIONS);
                Self::Locations(first?..first?.checked_add(count)?)
            }
        })
    }
}

/// Whether transform feedback may capture a variable.
fn is_captured(module: &Module, var: Var) -> bool {
    let variable = module.variable(var);
    let has_buffer = |it: &Attributes| it.annotation(Decoration::XFB_BUFFER).is_some();
    let block = module.as_struct(module.innermost_element(variable.ty()));
    has_buffer(&variable.attributes)
        || block.is_some_and(|block| block.members.iter().any(|it| has_buffer(&it.attributes)))
}

/// Removes the stores to the outputs that the next stage does not read, unless this one reads them
/// back or captures them.
///
/// # Errors
/// Unless the module's only stage is a vertex, tessellation or geometry shader.
pub fn remove_dead_output_stores(
    module: &mut Module,
    next: &LiveInputs,
) -> Result<bool, PassError> {
    let stage = only_stage(module).filter(|&it| it == Stage::VERTEX || is_between(it));
    let no_stage = || PassError::new("remove-dead-output-stores", "no stage comes after this one");
    let stage = stage.ok_or_else(no_stage)?;
    let mut read_back = FxHashSet::default();
    for code in bodies(module) {
        let reads = accessed(code, Modes::OUTPUT, |usage| usage != AddressUse::Store);
        read_back.extend(reads.into_iter().filter_map(|it| code.deref_root(it).as_var()));
    }
    Ok(module.lower_intrinsics(|b, inst, intrinsic| {
        let address = (intrinsic == rnir_ir::Intrinsic::StoreDeref).then(|| b.arg(inst, 0))?;
        let var = b.deref_root(address).as_var().filter(|_| b.modes(address) == Modes::OUTPUT)?;
        let is_dead = match Reach::of(b.code(), address, stage) {
            Reach::Locations(range) => next.locations.range(range).next().is_none(),
            Reach::BuiltIn(it) => OPTIONAL.contains(&it) && !next.built_ins.contains(&it),
            Reach::BuiltIns | Reach::Unknown => false,
        };
        (is_dead && !read_back.contains(&var) && !is_captured(b.module(), var))
            .then_some(Rewrite::Remove)
    }))
}

/// Removes the outputs that no instruction names, which every other pass keeps for the next stage's sake.
pub fn remove_unused_outputs(module: &mut Module) -> bool {
    let mut used = FxHashSet::default();
    for code in bodies(module) {
        used.extend(
            code.definitions().flat_map(|it| code.body().args(it)).filter_map(Value::as_var),
        );
    }
    used.extend(module.globals().iter().filter(|&&var| is_captured(module, var)));
    let count = module.globals().len();
    module.retain_globals(|var, variable| {
        variable.mode() != Modes::OUTPUT || variable.initializer.is_some() || used.contains(&var)
    });
    module.globals().len() < count
}
