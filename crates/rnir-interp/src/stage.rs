//! The values that pass between stages.

use std::fmt;

use rnir_ir::spv::BuiltIn;
use rnir_ir::{Lanes, Modes, Type};

use crate::scalar::Scalar;

/// What an input or output is known by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PortKey {
    Location(u32),
    BuiltIn(BuiltIn),
    /// A payload or the like, by the bits of its mode.
    Data(u32),
}

/// One scalar of a stage's inputs or outputs. It is the same whichever variable holds it, and
/// after `lower-io`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Port {
    place: PortKey,
    vertex: u32,
    component: u32,
}

impl Port {
    /// The first component of a location.
    pub const fn location(location: u32) -> Self {
        Self { place: PortKey::Location(location), vertex: 0, component: 0 }
    }

    /// The first scalar of a built-in.
    pub const fn built_in(built_in: BuiltIn) -> Self {
        Self { place: PortKey::BuiltIn(built_in), vertex: 0, component: 0 }
    }

    /// The first scalar of an incoming payload, the hit attributes or the shader record.
    pub const fn data(mode: Modes) -> Self {
        Self { place: PortKey::Data(mode.bits()), vertex: 0, component: 0 }
    }

    /// The same port of another vertex or primitive, or of a colour's second blend source.
    pub const fn vertex(self, vertex: u32) -> Self {
        Self { vertex, ..self }
    }

    /// Another 32-bit component of the location, or another scalar of anything else.
    pub const fn component(self, component: u32) -> Self {
        Self { component, ..self }
    }

    /// The port that is `lane` scalars of so many bits further on. It may be in a later location.
    pub fn lane(self, lane: u32, bits: u32) -> Self {
        let PortKey::Location(location) = self.place else {
            return self.component(self.component.saturating_add(lane));
        };
        let component =
            self.component.saturating_add(if bits == 64 { lane.saturating_mul(2) } else { lane });
        let place = PortKey::Location(location.saturating_add(component / 4));
        Self { place, component: component % 4, ..self }
    }

    pub(crate) fn as_built_in(self) -> Option<(BuiltIn, u32)> {
        if let PortKey::BuiltIn(built_in) = self.place {
            Some((built_in, self.component))
        } else {
            None
        }
    }

    pub(crate) fn is_data(self) -> bool {
        matches!(self.place, PortKey::Data(_))
    }

    /// A number that tells it from other ports, to seed its value with.
    pub(crate) fn key(self) -> u64 {
        let (kind, number) = match self.place {
            PortKey::Location(location) => (0, location),
            PortKey::BuiltIn(built_in) => (1, built_in.0),
            PortKey::Data(bits) => (2, bits),
        };
        crate::seed::scramble(&[kind, number, self.vertex, self.component].map(u64::from))
    }
}

/// Writes `location 2[1] component 3`, for vertex 1. The alternate form drops the first word.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.place {
            PortKey::Location(location) if f.alternate() => write!(f, "{location}")?,
            PortKey::Location(location) => write!(f, "location {location}")?,
            PortKey::BuiltIn(built_in) => write!(f, "{built_in}")?,
            PortKey::Data(bits) => {
                bitflags::parser::to_writer(&Modes::from_bits_retain(bits), &mut *f)?
            }
        }
        if self.vertex != 0 {
            write!(f, "[{}]", self.vertex)?;
        }
        if self.component == 0 { Ok(()) } else { write!(f, " component {}", self.component) }
    }
}

/// The inputs or the outputs of one vertex, pixel, patch or primitive. One stage's outputs can be
/// given to the next as they are.
#[derive(Clone, Debug, Default)]
pub struct StageValues {
    /// Sorted by port. There is one of these for each pixel, so it is kept small.
    pub(crate) scalars: Vec<(Port, Type, Scalar)>,
}

impl StageValues {
    /// Sets a scalar or vector that starts at a port.
    pub fn set(&mut self, port: Port, value: Lanes) {
        for (lane, &bits) in (0..).zip(value.as_slice()) {
            let ty = value.ty().component();
            self.set_scalar(port.lane(lane, ty.bits()), ty, Scalar::new(bits));
        }
    }

    /// These values and one more.
    pub fn with(mut self, port: Port, value: Lanes) -> Self {
        self.set(port, value);
        self
    }

    /// The scalar or vector of this type that starts at a port, if all of it is there and defined.
    pub fn get(&self, port: Port, ty: Type) -> Option<Lanes> {
        let lane = |lane| self.scalar(port.lane(lane, ty.bits()))?.defined();
        Some(Lanes::new(ty, (0..ty.components()).map(lane).collect::<Option<Vec<_>>>()?))
    }

    /// Every scalar that is there and defined.
    pub fn iter(&self) -> impl Iterator<Item = (Port, Lanes)> {
        let scalars = self.scalars.iter();
        scalars.filter_map(|&(port, ty, scalar)| Some((port, Lanes::splat(ty, scalar.defined()?))))
    }

    pub(crate) fn scalar(&self, port: Port) -> Option<Scalar> {
        self.position(port).ok().map(|position| self.scalars[position].2)
    }

    pub(crate) fn set_scalar(&mut self, port: Port, ty: Type, scalar: Scalar) {
        match self.position(port) {
            Ok(position) => self.scalars[position] = (port, ty, scalar),
            Err(position) => self.scalars.insert(position, (port, ty, scalar)),
        }
    }

    fn position(&self, port: Port) -> Result<usize, usize> {
        self.scalars.binary_search_by_key(&port, |&(port, ..)| port)
    }
}
