//! Stage inputs and outputs, and the built-ins that say which invocation this is.

use rnir_ir::spv::BuiltIn;
use rnir_ir::{Index, Stage, Type, float_from_bits, float_to_bits};

use super::Machine;
use crate::address::Object;
use crate::error::Consequence;
use crate::scalar::{Data, Origin, Scalar, all_after, first_undefined};
use crate::seed::scramble;
use crate::{Cause, Port, StageOutputs};

/// Whether the interpreter works out a built-in, so that seeded inputs leave it alone.
pub(crate) fn is_computed(built_in: BuiltIn) -> bool {
    COMPUTED.iter().any(|&(known, _)| known == built_in)
}

type Rule = fn(&Machine, usize) -> u32;

/// How to work out one component of a built-in.
const COMPUTED: &[(BuiltIn, Rule)] = &[
    (BuiltIn::GLOBAL_INVOCATION_ID, |m, axis| {
        (m.workgroup_id(axis).wrapping_mul(m.program.group_size[axis % 3]))
            .wrapping_add(m.local_id(axis))
    }),
    (BuiltIn::LOCAL_INVOCATION_ID, |m, axis| m.local_id(axis)),
    (BuiltIn::LOCAL_INVOCATION_INDEX, |m, _| m.this.seat.local),
    (BuiltIn::WORKGROUP_ID, |m, axis| m.workgroup_id(axis)),
    (BuiltIn::WORKGROUP_SIZE, |m, axis| m.program.group_size[axis % 3]),
    (BuiltIn::NUM_WORKGROUPS, |m, axis| m.inputs.workgroups[axis % 3]),
    (BuiltIn::INVOCATION_ID, |m, _| m.this.seat.local),
    (BuiltIn::VERTEX_INDEX, |m, _| m.this.seat.item as u32),
    (BuiltIn::VERTEX_ID, |m, _| m.this.seat.item as u32),
    (BuiltIn::FRAG_COORD, |m, axis| {
        let [x, y] = m.this.seat.pixel.map(|at| at as f32 + 0.5);
        [x, y, 0.5, 1.0][axis % 4].to_bits()
    }),
    (BuiltIn::HELPER_INVOCATION, |m, _| m.this.is_helper.into()),
    (BuiltIn::FRONT_FACING, |_, _| 1),
    (BuiltIn::SAMPLE_MASK, |_, word| (word == 0).into()),
    (BuiltIn::SAMPLE_POSITION, |_, _| 0.5f32.to_bits()),
    (BuiltIn::SAMPLE_ID, |_, _| 0),
    (BuiltIn::LAYER, |_, _| 0),
    (BuiltIn::VIEW_INDEX, |_, _| 0),
    (BuiltIn::BASE_VERTEX, |_, _| 0),
    (BuiltIn::SUBGROUP_SIZE, |m, _| m.inputs.subgroup_size),
    (BuiltIn::NUM_SUBGROUPS, |m, _| {
        m.program.group_size.iter().product::<u32>().div_ceil(m.inputs.subgroup_size)
    }),
    (BuiltIn::SUBGROUP_ID, |m, _| m.this.seat.lane / m.inputs.subgroup_size),
    (BuiltIn::SUBGROUP_LOCAL_INVOCATION_ID, |m, _| m.this.seat.lane % m.inputs.subgroup_size),
    (BuiltIn::SUBGROUP_EQ_MASK, |m, word| m.lane_mask(word, u32::eq)),
    (BuiltIn::SUBGROUP_GE_MASK, |m, word| m.lane_mask(word, u32::ge)),
    (BuiltIn::SUBGROUP_GT_MASK, |m, word| m.lane_mask(word, u32::gt)),
    (BuiltIn::SUBGROUP_LE_MASK, |m, word| m.lane_mask(word, u32::le)),
    (BuiltIn::SUBGROUP_LT_MASK, |m, word| m.lane_mask(word, u32::lt)),
];

/// One coordinate of the cell with this number in a box.
fn coordinate(number: u32, size: [u32; 3], axis: usize) -> u32 {
    size[..axis % 3].iter().fold(number, |number, size| number / size.max(&1))
        % size[axis % 3].max(1)
}

impl Machine<'_, '_> {
    fn workgroup_id(&self, axis: usize) -> u32 {
        coordinate(self.this.seat.item as u32, self.inputs.workgroups, axis)
    }

    fn local_id(&self, axis: usize) -> u32 {
        coordinate(self.this.seat.local, self.program.group_size, axis)
    }

    fn lane_mask(&self, word: usize, relation: fn(&u32, &u32) -> bool) -> u32 {
        let size = self.inputs.subgroup_size;
        let lanes = (0..size).filter(|lane| {
            lane / 32 == word as u32 && relation(lane, &(self.this.seat.lane % size))
        });
        lanes.fold(0, |mask, lane| mask | 1 << (lane % 32))
    }

    pub(super) fn stage_outputs(&mut self) -> &mut StageOutputs {
        &mut self.outputs.stage_outputs[self.this.seat.item]
    }

    pub(super) fn read_port(&mut self, port: Port, is_output: bool) -> Scalar {
        let written = (is_output || port.is_data())
            .then(|| self.stage_outputs().values.scalar(port))
            .flatten();
        written.unwrap_or_else(|| {
            if is_output { Scalar::UNINITIALIZED } else { self.input(self.this.seat.item, port) }
        })
    }

    fn input(&mut self, item: usize, port: Port) -> Scalar {
        let all = &self.inputs.stage_inputs;
        let given = all.get(item).or(all.last()).and_then(|values| values.scalar(port));
        let computed = || {
            let (built_in, component) = port.as_built_in()?;
            let rule = COMPUTED.iter().find(|&&(known, _)| known == built_in);
            Some(rule.map_or(0, |(_, rule)| rule(self, component as usize).into()))
        };
        // Lowered code may read inputs that no variable describes.
        let seeded = || Some(scramble(&[self.inputs.seed?, item as u64, port.key()]) % 8);
        let bits = given.map_or_else(|| computed().or_else(seeded), Scalar::defined);
        bits.map_or_else(|| Scalar::undefined(self.origin(Cause::MissingInput)), Scalar::new)
    }

    pub(super) fn write_port(&mut self, port: Port, ty: Type, scalar: Scalar) {
        let scalar = self.located(scalar);
        if !self.this.seat.is_filler {
            self.stage_outputs().values.set_scalar(port, ty, scalar);
        }
    }

    /// An input at an offset from the pixel's centre, going by how it changes across the quad.
    fn interpolate(&mut self, port: Port, ty: Type, offset: [f64; 2]) -> Scalar {
        let centre = self.read_port(port, false);
        if offset == [0.0; 2] || self.program.entry.stage != Stage::FRAGMENT {
            return centre;
        }
        let ([width, height], [x, y]) = (self.inputs.extent, self.this.seat.pixel);
        let mut at = |x: u32, y: u32| {
            let item = y.min(height - 1) * width + x.min(width - 1);
            float_from_bits(self.input(item as usize, port).bits, ty.bits())
        };
        let change =
            (at(x | 1, y) - at(x & !1, y)) * offset[0] + (at(x, y | 1) - at(x, y & !1)) * offset[1];
        Scalar { bits: float_to_bits(at(x, y) + change, ty.bits()), ..centre }
    }

    /// An argument that is an offset from the pixel's centre, as a barycentric is here too.
    fn offset_arg(&self, position: usize) -> ([f64; 2], Option<Origin>) {
        let (scalars, bits) = (self.value(self.arg(position)), self.arg_type(position).bits());
        let axis = |axis| {
            scalars.get(axis).map_or(0.0, |scalar: &Scalar| float_from_bits(scalar.bits, bits))
        };
        ([axis(0), axis(1)], first_undefined(scalars))
    }

    pub(super) fn barycentric_at_offset(&self) -> Data {
        let (offset, undefined) = self.offset_arg(0);
        offset.map(|axis| Scalar { bits: float_to_bits(axis, 32), undefined }).into()
    }

    pub(super) fn interpolate_deref(&mut self) -> Data {
        let (address, (offset, undefined)) = (self.scalar_arg(0), self.offset_arg(1));
        let (program, mut scalars) = (self.program, Data::new());
        program.tables.visit(
            self.this.plan.pointee(self.arg(0)),
            address.bits,
            0,
            &mut |address, ty| {
                let terminal = match Object::split(address) {
                    (Object::Interface(number), at) => program
                        .storage
                        .interface
                        .variables
                        .get(number)
                        .and_then(|variable| variable.terminals.get(&at)),
                    _ => None,
                };
                scalars.push(match terminal {
                    Some(terminal) if terminal.is_flat => self.read_port(terminal.port, false),
                    Some(terminal) => self.interpolate(terminal.port, ty, offset),
                    None => Scalar::undefined(self.origin(Cause::OutOfBounds)),
                });
            },
        );
        all_after(scalars, address.undefined.or(undefined))
    }

    pub(super) fn load_system_value(&mut self) -> Data {
        let (ty, port) = (self.result_type(), Port::built_in(BuiltIn(self.index(Index::BuiltIn))));
        let first = port.component(self.index(Index::Base).saturating_mul(ty.components()));
        let mut lanes: Data =
            (0..ty.components()).map(|lane| self.read_port(first.lane(lane, 32), false)).collect();
        crate::scalar::truncate(&mut lanes, ty);
        lanes
    }

    /// The ports of a lowered access, whose last argument is its offset, and whether that is defined.
    fn lowered_ports(
        &mut self,
        ty: Type,
        vertex: Option<usize>,
        is_output: bool,
    ) -> (Vec<Option<Port>>, Option<Origin>) {
        let offset = self.scalar_arg(self.this.plan.code.arg_count(self.this.at) - 1);
        let vertex = vertex.map_or(Scalar::new(0), |position| self.scalar_arg(position));
        let range = self.index(Index::Range);
        let stray =
            (range != 0 && offset.bits >= range.into()).then(|| self.origin(Cause::StrayIndex));
        let slot = Port::location(self.index(Index::Base).saturating_add(offset.bits as u32));
        let first = slot.vertex(vertex.bits as u32).component(self.index(Index::Component));
        let interface = &self.program.storage.interface;
        let ports = (0..ty.components())
            .map(|lane| interface.unlower(first.lane(lane, ty.bits()), is_output));
        (ports.collect(), offset.undefined.or(vertex.undefined).or(stray))
    }

    /// Reads lowered I/O. `vertex` and `barycentric` are the positions of those arguments.
    pub(super) fn load_lowered(
        &mut self,
        vertex: Option<usize>,
        barycentric: Option<usize>,
        is_output: bool,
    ) -> Data {
        let ty = self.result_type();
        let (ports, undefined) = self.lowered_ports(ty, vertex, is_output);
        let point = barycentric.map(|position| self.offset_arg(position));
        let read = |port: Option<Port>| match (port, point) {
            (None, _) => Scalar::undefined(self.origin(Cause::OutOfBounds)),
            (Some(port), Some((offset, undefined))) => {
                self.interpolate(port, ty, offset).after(undefined)
            }
            (Some(port), None) => self.read_port(port, is_output),
        };
        let mut lanes = all_after(ports.into_iter().map(read).collect(), undefined);
        crate::scalar::truncate(&mut lanes, ty);
        lanes
    }

    pub(super) fn store_lowered(&mut self, vertex: Option<usize>) {
        let (ty, mask) = (self.arg_type(0), self.index(Index::WriteMask));
        let (ports, undefined) = self.lowered_ports(ty, vertex, true);
        self.decisive(Scalar { bits: 0, undefined }, Consequence::Address);
        for (lane, (port, scalar)) in ports.into_iter().zip(self.arg_data(0)).enumerate() {
            match port {
                _ if mask != 0 && mask >> lane & 1 == 0 => {}
                Some(port) => self.write_port(port, ty.component(), scalar),
                None => self.report(Cause::OutOfBounds, Consequence::LostWrite),
            }
        }
    }

    pub(super) fn discard(&mut self) {
        self.this.is_helper = true;
        if !self.this.seat.is_filler {
            self.stage_outputs().discarded = true;
        }
    }

    pub(super) fn emit_vertex(&mut self) {
        self.outputs.steps += 64;
        let outputs = self.stage_outputs();
        let vertex = std::mem::take(&mut outputs.values);
        match outputs.strips.last_mut() {
            Some(strip) => strip.push(vertex),
            None => outputs.strips.push(vec![vertex]),
        }
    }

    pub(super) fn end_primitive(&mut self) {
        let strips = &mut self.stage_outputs().strips;
        if strips.last().is_some_and(|strip| !strip.is_empty()) {
            strips.push(Vec::new());
        }
    }
}
