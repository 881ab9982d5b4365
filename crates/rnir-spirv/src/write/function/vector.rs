//! Swizzles and `vec`, as the shortest mix of extracts, shuffles, inserts and constructors.

use rnir_ir::spv::Opcode;
use rnir_ir::{Constant, Op, Src, Swizzle, Type, Value};
use smallvec::SmallVec;

use super::number_types::Want;
use super::{FunctionWriter, Written};
use crate::write::Id;

/// The words of an OpCompositeExtract and an OpCompositeInsert with one index.
const EXTRACT: u32 = 5;
const INSERT: u32 = 6;
/// The words of an OpVectorShuffle and an OpCompositeConstruct, less their lists.
const SHUFFLE: u32 = 5;
const CONSTRUCT: u32 = 3;
const UNDEFINED_LANE: u32 = u32::MAX;

/// Where one component of a new vector comes from.
#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Undefined,
    /// Bits of this size.
    Known(u64, u32),
    Scalar(Src),
    /// A component of a vector.
    Part(Value, u32),
}

/// An operand of a shuffle.
#[derive(Clone, Copy, PartialEq)]
enum ShuffleOperand {
    Vector(Value),
    /// A constant vector of all known lanes.
    Known,
}

impl Lane {
    fn source(self) -> Option<ShuffleOperand> {
        match self {
            Self::Known(..) => Some(ShuffleOperand::Known),
            Self::Part(vector, _) => Some(ShuffleOperand::Vector(vector)),
            _ => None,
        }
    }
}

/// A way to make a vector.
#[derive(Clone, Copy)]
enum Recipe {
    /// Construct it from pieces of these lengths: scalars, and runs of one vector's components.
    Construct([u8; 4]),
    /// Insert into this vector the lanes that it does not have in place.
    Insert(Value),
    /// Shuffle two vectors, which may be one, and insert the lanes that neither has.
    Shuffle(ShuffleOperand, ShuffleOperand),
}

impl FunctionWriter<'_, '_> {
    /// The components of a value as it is written.
    #[inline]
    pub(super) fn width(&self, value: Value) -> u32 {
        let written = self.plan.slot(value).written;
        if written.id != 0 { written.form.ty } else { self.code.ty(value) }.components()
    }

    /// A source that is no known constant, for a use that wants the type `wanted`.
    pub(super) fn swizzled(&mut self, src: Src, wanted: Type) -> Written {
        if src.swizzle.is_identity(self.width(src.value)) {
            return self.written(src.value);
        }
        // One cast of the vector serves all its parts, where no use wants them as they are.
        let slot = self.plan.slot(src.value);
        let is_cast_whole = slot.wanted == Want::exactly(wanted) as u8
            && u32::from(slot.uses) + slot.lanes_read.count_ones() >= 2;
        let ty = if is_cast_whole { wanted } else { self.own_form(src).ty };
        let ty = self.out.features.movable(ty);
        match src.swizzle.len() {
            1 => self.component(src.value, src.swizzle.get(0), ty),
            _ => Written::new(self.swizzled_lanes(src, ty), ty),
        }
    }

    /// One component, taken from the vector in the base type of `ty` unless another way is shorter.
    fn component(&mut self, vector: Value, lane: u32, ty: Type) -> Written {
        let width = self.width(vector);
        if lane >= width {
            return self.plan.codes.get(&vector).copied().unwrap_or_default();
        }
        if self.plan.slot(vector).written.id == 0 && matches!(self.code.op(vector), Op::Extract(_))
        {
            return self.extract(vector, Some(lane));
        }
        let whole = self.vector_in(vector, ty);
        if width == 1 {
            Written::new(whole, ty)
        } else {
            self.glue(Opcode::COMPOSITE_EXTRACT, ty, &[whole, lane])
        }
    }

    /// All of a vector, with the scalar type of `ty`.
    fn vector_in(&mut self, vector: Value, ty: Type) -> Id {
        let width = self.width(vector);
        self.typed(Src::new(vector, Swizzle::identity(width)), ty.with_components(width))
    }

    pub(super) fn swizzled_lanes(&mut self, src: Src, ty: Type) -> Id {
        let (width, count) = (self.width(src.value), src.swizzle.len() as usize);
        if src.value.is_instruction() && count <= 4 && src.swizzle.iter().all(|lane| lane < width) {
            let mut operands = [self.vector_in(src.value, ty); 6];
            if width == 1 {
                return self.glue(Opcode::COMPOSITE_CONSTRUCT, ty, &operands[..count]).id;
            }
            operands[2..]
                .iter_mut()
                .zip(src.swizzle.iter())
                .for_each(|(operand, lane)| *operand = lane);
            return self.glue(Opcode::VECTOR_SHUFFLE, ty, &operands[..2 + count]).id;
        }
        let lanes: SmallVec<[Src; 4]> =
            src.swizzle.iter().map(|lane| Src::component(src.value, lane)).collect();
        self.gather(&lanes, ty)
    }

    /// A vector of this type from one source for each component.
    pub(super) fn gather(&mut self, sources: &[Src], wanted: Type) -> Id {
        if sources.len() > 4 {
            return self.out.type_id(wanted);
        }
        let ty = self.out.features.movable(wanted);
        let mut lanes = [Lane::Undefined; 4];
        lanes.iter_mut().zip(sources).for_each(|(lane, &source)| *lane = self.lane(source));
        let lanes = &lanes[..sources.len()];
        let id = if lanes.iter().all(|lane| matches!(lane, Lane::Undefined | Lane::Known(..))) {
            self.known_lanes(lanes, ty)
        } else if !lanes.iter().any(|lane| matches!(lane, Lane::Part(..))) {
            self.construct_vector(lanes, &[1; 4][..lanes.len()], ty)
        } else {
            match self.cheapest_recipe(lanes) {
                Recipe::Construct(lengths) => self.construct_vector(lanes, &lengths, ty),
                Recipe::Insert(base) => {
                    let id = self.vector_in(base, ty);
                    self.insert_lanes(id, lanes, ty, |position, lane| {
                        lane == Lane::Part(base, position)
                    })
                }
                Recipe::Shuffle(first, second) => {
                    let id = self.shuffle([first, second], lanes, ty);
                    self.insert_lanes(id, lanes, ty, |_, lane| {
                        [Some(first), Some(second)].contains(&lane.source())
                    })
                }
            }
        };
        self.convert(Written::new(id, ty), wanted.into())
    }

    fn lane(&self, source: Src) -> Lane {
        let (value, index) = (source.value, source.swizzle.get(0));
        match self.module.as_constant(value) {
            Some(Constant::Undef) => Lane::Undefined,
            Some(Constant::Bits(bits)) => {
                Lane::Known(bits[index as usize], self.module.constant_type(value).bits())
            }
            Some(Constant::Composite(parts)) if !self.module.is_open(value) => {
                self.lane(Src::component(parts[index as usize], 0))
            }
            _ if (index.max(1)) < self.width(value) => Lane::Part(value, index),
            _ => Lane::Scalar(source),
        }
    }

    /// The words that it takes to have a lane as a scalar.
    fn scalar_cost(&self, lane: Lane) -> u32 {
        match lane {
            Lane::Part(vector, index) => {
                // The plan counts this very use if it is the only one of its vector here.
                let slot = self.plan.slot(vector);
                let is_shared = slot.lanes_read >> index & 1 == 1
                    && u32::from(slot.part_uses) > slot.lanes_read.count_ones();
                if is_shared { 1 } else { EXTRACT }
            }
            _ => 0,
        }
    }

    fn cheapest_recipe(&self, lanes: &[Lane]) -> Recipe {
        let count = lanes.len() as u32;
        // Sets of lanes are bit masks: those that are defined, and those that each source has.
        let (mut costs, mut defined) = ([0; 4], 0u32);
        let mut sources = SmallVec::<[(ShuffleOperand, u32); 4]>::new();
        for (position, &lane) in lanes.iter().enumerate() {
            costs[position] = self.scalar_cost(lane);
            defined |= u32::from(lane != Lane::Undefined) << position;
            let Some(source) = lane.source() else { continue };
            match sources.iter_mut().find(|(known, _)| *known == source) {
                Some((_, mask)) => *mask |= 1 << position,
                None => sources.push((source, 1 << position)),
            }
        }
        let inserts = |present: u32| -> u32 {
            (0..4)
                .map(|position| ((defined & !present) >> position & 1) * (INSERT + costs[position]))
                .sum()
        };

        let mut best = self.construction(lanes, costs);
        let mut consider = |cost, recipe| {
            if cost < best.0 {
                best = (cost, recipe);
            }
        };
        for (position, &(first, first_mask)) in sources.iter().enumerate() {
            if let ShuffleOperand::Vector(base) = first
                && self.width(base) == count
            {
                let in_place = (0..)
                    .zip(lanes)
                    .map(|(at, &lane)| u32::from(lane == Lane::Part(base, at)) << at);
                consider(inserts(in_place.sum()), Recipe::Insert(base));
            }
            for &(second, second_mask) in &sources[position..] {
                let constant = if first == ShuffleOperand::Known || second == ShuffleOperand::Known
                {
                    CONSTRUCT + 2
                } else {
                    0
                };
                consider(
                    SHUFFLE + count + constant + inserts(first_mask | second_mask),
                    Recipe::Shuffle(first, second),
                );
            }
        }
        best.1
    }

    /// The best split of lanes into the operands of a constructor, and its words. `costs` are those of the lanes as scalars.
    fn construction(&self, lanes: &[Lane], costs: [u32; 4]) -> (u32, Recipe) {
        let (mut total, mut lengths, mut start) = (CONSTRUCT, [0; 4], 0);
        for piece in &mut lengths {
            let Some(&first) = lanes.get(start) else { break };
            let (mut length, mut cost) = (1, costs[start]);
            if let Lane::Part(vector, _) = first {
                // A constructor takes at least two operands.
                let rest = lanes[start..].iter().take(lanes.len() - 1);
                let run = rest.take_while(|lane| lane.source() == first.source()).count();
                let (width, shuffled) = (self.width(vector) as usize, SHUFFLE + run as u32);
                if width <= run && is_in_order(&lanes[start..start + width], vector) {
                    (length, cost) = (width, 0);
                } else if 1 + shuffled < costs[start..start + run].iter().map(|cost| 1 + cost).sum()
                {
                    (length, cost) = (run, shuffled);
                }
            }
            (*piece, start, total) = (length as u8, start + length, total + 1 + cost);
        }
        (total, Recipe::Construct(lengths))
    }

    fn construct_vector(&mut self, mut lanes: &[Lane], lengths: &[u8], ty: Type) -> Id {
        let (mut ids, mut count, scalar) = ([0; 4], 0, ty.component());
        for piece in lengths.iter().map_while(|&length| lanes.split_off(..usize::from(length))) {
            let length = piece.len() as u32;
            ids[count] = match *piece {
                [] => break,
                [Lane::Part(vector, _), _, ..]
                    if length == self.width(vector) && is_in_order(piece, vector) =>
                {
                    self.vector_in(vector, ty)
                }
                [Lane::Part(vector, _), _, ..] => self.shuffle(
                    [ShuffleOperand::Vector(vector); 2],
                    piece,
                    ty.with_components(length),
                ),
                [lane, ..] => self.scalar_lane(lane, scalar),
            };
            count += 1;
        }
        self.glue(Opcode::COMPOSITE_CONSTRUCT, ty, &ids[..count]).id
    }

    fn scalar_lane(&mut self, lane: Lane, ty: Type) -> Id {
        match lane {
            Lane::Undefined => self.out.undefined(ty),
            Lane::Known(..) => self.known_lanes(&[lane], ty),
            Lane::Scalar(source) => self.typed(source, ty),
            Lane::Part(vector, index) => self.typed(Src::component(vector, index), ty),
        }
    }

    /// A constant. An undefined lane repeats a known one, which is declared anyway.
    fn known_lanes(&mut self, lanes: &[Lane], ty: Type) -> Id {
        let known = |lane: &Lane| {
            if let Lane::Known(bits, size) = *lane { Some((bits, size)) } else { None }
        };
        let Some((filler, size)) = lanes.iter().find_map(known) else {
            return self.out.undefined(ty);
        };
        let mut bits = [filler; 4];
        bits.iter_mut()
            .zip(lanes)
            .for_each(|(bits, lane)| *bits = known(lane).map_or(filler, |known| known.0));
        self.known_number(ty, size, &mut bits[..lanes.len()])
    }

    /// Shuffles into place the lanes that come from two sources.
    fn shuffle(&mut self, sources: [ShuffleOperand; 2], lanes: &[Lane], ty: Type) -> Id {
        let mut known: SmallVec<[Lane; 4]> =
            lanes.iter().copied().filter(|lane| matches!(lane, Lane::Known(..))).collect();
        known.dedup();
        known.resize(known.len().max(2), Lane::Undefined);
        let [(first, offset), (second, _)] = sources.map(|source| match source {
            ShuffleOperand::Vector(vector) => (self.vector_in(vector, ty), self.width(vector)),
            ShuffleOperand::Known => (
                self.known_lanes(&known, ty.with_components(known.len() as u32)),
                known.len() as u32,
            ),
        });
        let mut operands = [first, second, 0, 0, 0, 0];
        for (operand, &lane) in operands[2..].iter_mut().zip(lanes) {
            let index = match lane {
                Lane::Part(_, index) => index,
                _ => known.iter().position(|&other| other == lane).unwrap_or(0) as u32,
            };
            *operand = match sources.iter().position(|&source| Some(source) == lane.source()) {
                Some(which) => which as u32 * offset + index,
                None => UNDEFINED_LANE,
            };
        }
        self.glue(Opcode::VECTOR_SHUFFLE, ty, &operands[..2 + lanes.len()]).id
    }

    fn insert_lanes(
        &mut self,
        mut vector: Id,
        lanes: &[Lane],
        ty: Type,
        is_there: impl Fn(u32, Lane) -> bool,
    ) -> Id {
        for (position, &lane) in (0..).zip(lanes) {
            if lane != Lane::Undefined && !is_there(position, lane) {
                let scalar = self.scalar_lane(lane, ty.component());
                vector = self.glue(Opcode::COMPOSITE_INSERT, ty, &[scalar, vector, position]).id;
            }
        }
        vector
    }
}

/// Whether the lanes are the first components of a vector, in order.
fn is_in_order(lanes: &[Lane], vector: Value) -> bool {
    (0..).zip(lanes).all(|(index, &lane)| lane == Lane::Part(vector, index))
}
