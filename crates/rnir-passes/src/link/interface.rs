//! The user-defined inputs or outputs of a stage, scalar by scalar.

use std::ops::Range;

use rnir_ir::spv::Decoration;
use rnir_ir::{
    Attributes, BaseType, LayoutError, Modes, Module, Qualifiers, Slots, Stage, Type, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::access::{PortAccess, accesses};
use super::{error, stage_name};
use crate::PassError;

/// Far more than any device passes between stages.
const MOST_SCALARS: usize = 1 << 12;

/// The qualifiers that say how many values there are. Both sides must agree on them.
const FREQUENCY: Qualifiers = Qualifiers::PATCH.union(Qualifiers::PER_PRIMITIVE);

/// A location and a component in it.
pub(super) type InterfaceLocation = (u32, u32);

pub(super) struct PortScalar {
    pub place: InterfaceLocation,
    pub ty: Type,
    /// Those of its variable and its block member together.
    pub qualifiers: Qualifiers,
    /// Whether it has a decoration that may change what a load gives, such as ExplicitInterpAMD.
    pub is_special: bool,
    /// Its variable, among the interface's.
    pub port: usize,
}

/// A variable of an interface.
pub(super) struct Port {
    pub var: Var,
    /// Its scalars among the interface's, in the order of its parts: for one vertex, if it is per vertex.
    pub scalars: Range<usize>,
    pub per_vertex: bool,
    /// Whether fixed-function hardware reads it, whatever any shader does.
    pub is_pinned: bool,
}

pub(super) struct Interface {
    pub stage: Stage,
    pub ports: Vec<Port>,
    pub scalars: Vec<PortScalar>,
    /// The first location of each variable whose length awaits specialization. Such a variable is
    /// no port: it stays as it is, and may reach any location from there on.
    pub open_locations: Vec<u32>,
    /// Every use of the ports, in tree order.
    pub accesses: Vec<PortAccess>,
}

impl Interface {
    /// The inputs or outputs of a module with one entry point. Built-ins are no part of it.
    pub fn of(module: &Module, mode: Modes) -> Result<Self, PassError> {
        let stage = module.entry_points[0].stage;
        let mut interface = Self {
            stage,
            ports: vec![],
            scalars: vec![],
            open_locations: vec![],
            accesses: vec![],
        };
        for &var in module.globals().iter().filter(|&&var| module.variable(var).mode() == mode) {
            if module.variable(var).driver_location.is_some() {
                return Err(error("link before lower-io".into()));
            }
            interface.add(module, var).map_err(|cause| {
                error(format!(
                    "cannot place a variable of the {} shader: {cause}",
                    stage_name(stage)
                ))
            })?;
        }
        interface.accesses = accesses(module, &interface.ports);
        Ok(interface)
    }

    fn add(&mut self, module: &Module, var: Var) -> Result<(), LayoutError> {
        let (attributes, whole) =
            (&module.variable(var).attributes, Slots::of_variable(module, var, self.stage));
        let block = module.as_struct(module.innermost_element(whole.ty()));
        let members = block.map_or(&[][..], |block| &block.members);
        let first_location =
            attributes.location.or(members.first().and_then(|m| m.attributes.location));
        let Some(mut location) = first_location else { return Ok(()) };
        if whole.count(module) == Err(LayoutError::OpenLength) {
            let own = members.iter().filter_map(|member| member.attributes.location);
            self.open_locations.push(own.fold(location, u32::min));
            return Ok(());
        }
        let start = self.scalars.len();
        if start + module.scalar_count(whole.ty()) as usize > MOST_SCALARS {
            return Err(LayoutError::TooLarge);
        }

        // A block's members may each name a location, and qualifiers of their own.
        let mut pending = vec![(whole, None::<&Attributes>)];
        while let Some((piece, own)) = pending.pop() {
            if own.is_none() && block.is_some() {
                let is_block = module.as_struct(piece.ty()).is_some();
                for index in (0..module.part_count(piece.ty()).unwrap_or(0)).rev() {
                    let own = is_block.then(|| &members[index as usize].attributes);
                    pending.push((piece.part(module, index)?, own));
                }
                continue;
            }
            location = own.and_then(|own| own.location).unwrap_or(location);
            let qualifiers =
                attributes.qualifiers | own.map_or(Qualifiers::empty(), |own| own.qualifiers);
            let is_special = is_special(attributes) || own.is_some_and(is_special);
            self.scalars.extend(piece.scalars(module)?.into_iter().map(|scalar| PortScalar {
                place: (location.saturating_add(scalar.slot() - piece.slot()), scalar.component()),
                ty: scalar.ty(),
                qualifiers,
                is_special,
                port: self.ports.len(),
            }));
            location = location.saturating_add(piece.count(module)?);
        }

        // Outputs have offsets only for transform feedback.
        let pins = [Decoration::OFFSET, Decoration::PASSTHROUGH_NV];
        let is_pinned = pins.into_iter().any(|pin| attributes.annotation(pin).is_some())
            || members.iter().any(|member| member.offset.is_some());
        let per_vertex = module.is_per_vertex(var, self.stage);
        self.ports.push(Port { var, scalars: start..self.scalars.len(), per_vertex, is_pinned });
        Ok(())
    }

    /// Whether a variable of open length may lie at a location.
    pub fn may_reach(&self, location: u32) -> bool {
        self.open_locations.iter().any(|&first| first <= location)
    }

    /// Whether the stage may read each scalar.
    pub fn read_scalars(&self) -> Vec<bool> {
        let mut is_read: Vec<_> =
            self.scalars.iter().map(|s| self.ports[s.port].is_pinned).collect();
        for access in self.accesses.iter().filter(|access| access.reads()) {
            access.touched().for_each(|scalar| is_read[scalar] = true);
        }
        is_read
    }

    /// Checks that these outputs match every one of the next stage's inputs.
    pub fn check_supplies(&self, inputs: &Self) -> Result<(), PassError> {
        let outputs: FxHashMap<_, _> =
            self.scalars.iter().map(|output| (output.place, output)).collect();
        let [producer, consumer] = [self.stage, inputs.stage].map(stage_name);
        let locations: FxHashSet<_> = outputs.keys().map(|&(location, _)| location).collect();
        let is_missing = |&&first: &&u32| !locations.contains(&first) && !self.may_reach(first);
        if let Some(location) = inputs.open_locations.iter().find(is_missing) {
            return Err(error(format!(
                "location {location}: the {consumer} shader reads an array, but the {producer} \
                 shader writes nothing there"
            )));
        }
        for input in &inputs.scalars {
            let written = match outputs.get(&input.place) {
                Some(output) if output.matches(input) => continue,
                Some(output) => output.describe(),
                None if self.may_reach(input.place.0) => continue,
                None => "nothing".into(),
            };
            let ((location, component), read) = (input.place, input.describe());
            return Err(error(format!(
                "location {location}, component {component}: the {consumer} shader reads {read}, \
                 but the {producer} shader writes {written} there"
            )));
        }
        Ok(())
    }
}

fn is_special(attributes: &Attributes) -> bool {
    let remarks = [Decoration::USER_SEMANTIC, Decoration::USER_TYPE_GOOGLE];
    attributes.annotations.iter().any(|found| !remarks.contains(&found.decoration))
}

impl PortScalar {
    fn matches(&self, other: &Self) -> bool {
        let class = |scalar: &Self| {
            (scalar.ty.bits(), scalar.ty.base() == BaseType::Float, scalar.qualifiers & FREQUENCY)
        };
        class(self) == class(other)
    }

    fn describe(&self) -> String {
        let frequency = match self.qualifiers & FREQUENCY {
            Qualifiers::PATCH => " per patch",
            Qualifiers::PER_PRIMITIVE => " per primitive",
            _ => "",
        };
        format!("{:?}{frequency}", self.ty)
    }
}
