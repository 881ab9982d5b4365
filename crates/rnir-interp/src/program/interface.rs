//! Which port each scalar of an input or output variable is.

use std::collections::BTreeMap;

use rnir_ir::spv::Decoration;
use rnir_ir::{Attributes, Modes, Operand, Qualifiers, Slots, Stage, Type, Var};
use rustc_hash::FxHashMap;

use super::{MAX_SCALARS, Stored, Tables, as_number};
use crate::{Error, Port};

/// The modes of data that a shader is handed whole, and may hand back.
pub(super) const DATA_MODES: Modes = Modes::INCOMING_RAY_PAYLOAD
    .union(Modes::HIT_ATTRIBUTE)
    .union(Modes::INCOMING_CALLABLE_DATA)
    .union(Modes::SHADER_RECORD)
    .union(Modes::TASK_PAYLOAD);

/// One scalar of an interface variable.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Terminal {
    pub port: Port,
    pub ty: Type,
    pub is_flat: bool,
}

/// An input or output variable.
pub(crate) struct InterfaceVariable {
    pub var: Var,
    pub is_output: bool,
    /// Its scalars, by their offsets in bytes.
    pub terminals: FxHashMap<u32, Terminal>,
}

/// The inputs and outputs of an entry point.
#[derive(Default)]
pub(crate) struct Interface {
    pub variables: Vec<InterfaceVariable>,
    /// The port behind each of `lower-io`'s, where a location is a driver's. Inputs come first.
    lowered: [BTreeMap<Port, Port>; 2],
    scalars: usize,
}

impl Interface {
    /// The port that lowered code means. A driver location that no variable has is a location.
    pub fn unlower(&self, port: Port, is_output: bool) -> Option<Port> {
        let lowered = &self.lowered[usize::from(is_output)];
        if lowered.is_empty() { Some(port) } else { lowered.get(&port).copied() }
    }

    pub(super) fn add(&mut self, tables: &Tables, stage: Stage, var: Var) -> Result<(), Error> {
        let variable = tables.module.variable(var);
        let (stored, is_output) = (Stored::from(variable.ty()), variable.mode() == Modes::OUTPUT);
        self.scalars += tables.scalars(stored.ty) as usize;
        if self.scalars > MAX_SCALARS / 16 {
            return Err(Error::TooLarge("its inputs and outputs"));
        }
        let is_per_vertex = tables.module.is_per_vertex(var, stage);
        let vertices =
            if is_per_vertex { tables.length(stored.ty).unwrap_or(0).min(1 << 16) } else { 1 };
        let blend_source = match variable.attributes.annotation(Decoration::INDEX) {
            Some(&[Operand::Literal(index)]) => index,
            _ => 0,
        };
        let slots = variable.driver_location.and_then(|base| {
            Some((base, Slots::of_variable(tables.module, var, stage).scalars(tables.module).ok()?))
        });
        let mut terminals = FxHashMap::default();
        for vertex in 0..vertices {
            let (share, offset) =
                if is_per_vertex { tables.part(stored, vertex.into()) } else { (stored, 0) };
            let mut walk = LocationAssigner {
                tables,
                found: Vec::new(),
                vertex: vertex.max(blend_source),
                location: 0,
            };
            if DATA_MODES.contains(variable.mode()) {
                walk.whole(share, offset, Port::data(variable.mode()));
            } else {
                walk.decorated(share, offset, &variable.attributes, false);
            }
            if let Some((base, slots)) = &slots {
                for (place, (_, terminal)) in slots.iter().zip(&walk.found) {
                    let slot = Port::location(base.saturating_add(place.slot())).vertex(vertex);
                    self.lowered[usize::from(is_output)]
                        .insert(slot.component(place.component()), terminal.port);
                }
            }
            terminals.extend(walk.found);
        }
        self.variables.push(InterfaceVariable { var, is_output, terminals });
        Ok(())
    }
}

/// Hands out locations to the parts of one variable.
struct LocationAssigner<'a> {
    tables: &'a Tables<'a>,
    /// The scalars in order, with their offsets.
    found: Vec<(u32, Terminal)>,
    vertex: u32,
    location: u32,
}

impl LocationAssigner<'_> {
    fn decorated(&mut self, stored: Stored, offset: i64, attributes: &Attributes, is_flat: bool) {
        let is_flat = is_flat || attributes.qualifiers.contains(Qualifiers::FLAT);
        self.location = attributes.location.unwrap_or(self.location);
        match attributes.built_in {
            Some(built_in) => self.whole(stored, offset, Port::built_in(built_in)),
            None => self.located(stored, offset, attributes.component.unwrap_or(0) % 4, is_flat),
        }
    }

    fn located(&mut self, stored: Stored, offset: i64, component: u32, is_flat: bool) {
        let (tables, ty) = (self.tables, stored.ty);
        let ty = if tables.length(ty).is_none() { as_number(ty) } else { ty };
        if !ty.is_numeric() {
            let members = tables.module.as_struct(ty).map(|definition| &definition.members);
            for index in 0..tables.length(ty).filter(|_| tables.scalars(ty) > 0).unwrap_or(0) {
                let (part, within) = tables.part(stored, index.into());
                match members {
                    Some(members) => self.decorated(
                        part,
                        offset + within,
                        &members[index as usize].attributes,
                        is_flat,
                    ),
                    None => self.located(part, offset + within, component, is_flat),
                }
            }
            return;
        }
        let first = Port::location(self.location).vertex(self.vertex).component(component);
        for lane in 0..ty.components() {
            let terminal =
                Terminal { port: first.lane(lane, ty.bits()), ty: ty.component(), is_flat };
            let offset = offset + tables.part(stored, lane.into()).1;
            self.found.push((offset as u32, terminal));
        }
        let slots = (ty.components() * ty.bits().div_ceil(32)).div_ceil(4);
        self.location = self.location.saturating_add(slots);
    }

    /// A built-in or a payload, whose scalars are simply numbered.
    fn whole(&mut self, stored: Stored, offset: i64, port: Port) {
        let mut count = 0;
        self.tables.visit(stored, offset as u64, 0, &mut |offset, ty| {
            let terminal =
                Terminal { port: port.vertex(self.vertex).component(count), ty, is_flat: false };
            self.found.push((offset as u32, terminal));
            count += 1;
        });
    }
}
