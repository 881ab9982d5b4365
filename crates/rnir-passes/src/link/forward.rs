//! Moves constant and duplicate outputs into the stage that reads them.

use std::cmp::Reverse;

use rnir_ir::analysis::AddressUse;
use rnir_ir::{
    AluOp, BaseType, Builder, Code, Constant, Module, Op, Qualifiers, Stage, Type, Value,
    float_from_bits,
};
use rustc_hash::FxHashMap;

use super::LinkReport;
use super::access::PortAccess;
use super::interface::{Interface, InterfaceLocation};

/// What an output scalar holds, if it has been written at all when the stage ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum KnownOutput {
    Constant(u64),
    /// A scalar of a value, stored once and outside any construct. Two equal ones are written
    /// together or not at all, as the same `returns` come before both.
    Computed {
        value: Value,
        scalar: usize,
        returns: usize,
        is_relaxed: bool,
    },
    Varying,
}

pub(super) fn known_values(
    module: &Module,
    outputs: &Interface,
) -> FxHashMap<InterfaceLocation, KnownOutput> {
    let entry = module.entry_points[0].function;
    // Other stages make many vertices, each with values of its own.
    let has_one_vertex = matches!(outputs.stage, Stage::VERTEX | Stage::TESSELLATION_EVALUATION);
    let returns_before = module.code(entry).map(returns_before).unwrap_or_default();

    let mut known = FxHashMap::default();
    let mut note = |index: usize, stored: KnownOutput| {
        let so_far = known.entry(outputs.scalars[index].place).or_insert(stored);
        if *so_far != stored {
            *so_far = KnownOutput::Varying;
        }
    };
    for port in outputs.ports.iter().filter(|port| module.variable(port.var).initializer.is_some())
    {
        port.scalars.clone().for_each(|index| note(index, KnownOutput::Varying));
    }
    for access in outputs.accesses.iter().filter(|access| access.writes()) {
        let code = module.code(access.function).expect("it has an instruction");
        let is_plain = access.kind == AddressUse::Store
            && access.is_exact
            && (access.vertex.is_some() || !outputs.ports[access.port].per_vertex);
        let returns =
            returns_before.get(&access.inst).filter(|_| has_one_vertex && access.function == entry);
        for index in access.touched() {
            let output = &outputs.scalars[index];
            let source = is_plain
                .then(|| trace(code, code.arg(access.inst, 1), index - access.scalars.start));
            let bits = source.and_then(|(value, scalar)| Some(module.as_bits(value)?[scalar]));
            note(
                index,
                match (bits, source, returns) {
                    (Some(bits), ..) if survives_interpolation(output.ty, bits) => {
                        KnownOutput::Constant(bits)
                    }
                    (None, Some((value, scalar)), Some(&returns)) if output.ty.is_numeric() => {
                        let is_relaxed = output.qualifiers.contains(Qualifiers::RELAXED_PRECISION);
                        KnownOutput::Computed { value, scalar, returns, is_relaxed }
                    }
                    _ => KnownOutput::Varying,
                },
            );
        }
    }
    known
}

/// For each instruction outside any construct, the number of returns that come before it.
fn returns_before(code: Code) -> FxHashMap<Value, usize> {
    let mut returns = 0;
    let counted = code.walk(code.root()).filter_map(|inst| {
        returns += usize::from(code.op(inst) == Op::Return);
        (code.region_of(inst) == Some(code.root())).then_some((inst, returns))
    });
    counted.collect()
}

/// Interpolating an infinity may give NaN.
fn survives_interpolation(ty: Type, bits: u64) -> bool {
    ty.base() != BaseType::Float || float_from_bits(bits, ty.bits()).is_finite()
}

/// Where one scalar of a value comes from, past all that only rearranges scalars.
fn trace(code: Code, mut value: Value, mut scalar: usize) -> (Value, usize) {
    let size = |value| code.module().scalar_count(code.ty(value)) as usize;
    let within = |parts: &mut dyn Iterator<Item = Value>, mut scalar: usize| {
        for part in parts {
            match scalar.checked_sub(size(part)) {
                Some(rest) => scalar = rest,
                None => return Some((part, scalar)),
            }
        }
        None
    };
    loop {
        let lane = |position, lane: usize| {
            let src = code.src(value, position);
            Some((src.value, src.swizzle.get(lane as u32) as usize))
        };
        let source = match (code.op(value), code.module().as_constant(value)) {
            (Op::Alu(AluOp::Mov, _), _) => lane(0, scalar),
            (Op::Alu(AluOp::Vec, _), _) => lane(scalar, 0),
            (Op::Construct, _) => within(&mut code.args(value), scalar),
            (_, Some(Constant::Composite(parts))) => within(&mut parts.iter().copied(), scalar),
            _ => None,
        };
        match source {
            Some(source) => (value, scalar) = source,
            None => return (value, scalar),
        }
    }
}

/// What a stage uses in place of an input scalar.
#[derive(Clone, Copy)]
enum Substitute {
    Constant(u64),
    /// Another scalar of its inputs.
    Input(usize),
}

/// Rewrites the loads of inputs whose values are known, and tells whether there were any.
pub(super) fn substitute(
    module: &mut Module,
    inputs: &Interface,
    known: &FxHashMap<InterfaceLocation, KnownOutput>,
    report: &mut LinkReport,
) -> bool {
    let substitutes = choose(inputs, known);
    let rewriter = Rewriter { inputs, substitutes: &substitutes };
    for access in &inputs.accesses {
        if access.touched().any(|index| substitutes[index].is_some()) {
            let mut b = module.build(access.function);
            b.wrap(access.inst, |b, loaded| rewriter.load(b, access, loaded));
        }
    }
    for substitute in substitutes.iter().flatten() {
        match substitute {
            Substitute::Constant(_) => report.constant_components += 1,
            Substitute::Input(_) => report.duplicate_components += 1,
        }
    }
    substitutes.iter().any(Option::is_some)
}

fn choose(
    inputs: &Interface,
    known: &FxHashMap<InterfaceLocation, KnownOutput>,
) -> Vec<Option<Substitute>> {
    let is_read = inputs.read_scalars();
    let mut is_movable: Vec<_> = inputs.ports.iter().map(|port| !port.is_pinned).collect();
    for access in &inputs.accesses {
        is_movable[access.port] &= access.kind == AddressUse::Load && access.is_exact;
    }
    // Equal outputs are equal inputs only if they are interpolated alike.
    let identity = |index: usize| {
        let input = &inputs.scalars[index];
        let known = known.get(&input.place).filter(|_| !input.is_special);
        (known.copied().unwrap_or(KnownOutput::Varying), input.ty, input.qualifiers)
    };

    // A large variable is more likely to hold all of a small one than the other way round.
    let mut ports: Vec<_> = inputs.ports.iter().zip(is_movable).collect();
    ports.sort_by_key(|(port, _)| Reverse(port.scalars.len()));
    let mut staying = FxHashMap::default();
    let mut substitutes = vec![None; inputs.scalars.len()];
    for (port, is_movable) in ports {
        let offer = |index: usize| match identity(index) {
            _ if !is_movable => None,
            (KnownOutput::Constant(bits), ..) => Some(Substitute::Constant(bits)),
            (KnownOutput::Varying, ..) => None,
            computed => staying.get(&computed).copied().map(Substitute::Input),
        };
        let read = || port.scalars.clone().filter(|&index| is_read[index]);
        // Reading a duplicate elsewhere pays only if the whole variable can then go.
        let goes = read().all(|index| offer(index).is_some());
        for index in read() {
            substitutes[index] =
                offer(index).filter(|offer| goes || matches!(offer, Substitute::Constant(_)));
        }
        if !goes {
            staying.extend(port.scalars.clone().map(|index| (identity(index), index)));
        }
    }
    substitutes
}

struct Rewriter<'a> {
    inputs: &'a Interface,
    substitutes: &'a [Option<Substitute>],
}

impl Rewriter<'_> {
    fn load(&self, b: &mut Builder, access: &PortAccess, loaded: Value) -> Value {
        let (ty, first) = (b.ty(loaded), access.scalars.start);
        if access.vertex.is_some() || !self.inputs.ports[access.port].per_vertex {
            return self.value(b, loaded, first, access.vertex);
        }
        let Some(vertices) = b.module().part_count(ty) else { return loaded };
        let shares: Vec<_> = (0..vertices)
            .map(|vertex| {
                let (share, index) = (b.extract(loaded, vertex), b.module_mut().const_u32(vertex));
                self.value(b, share, first, Some(index))
            })
            .collect();
        b.construct(ty, &shares)
    }

    /// A loaded value, whose scalars begin at `first`, with their substitutes in their places.
    fn value(&self, b: &mut Builder, loaded: Value, first: usize, vertex: Option<Value>) -> Value {
        let ty = b.ty(loaded);
        let Some(count) = b.module().part_count(ty) else {
            return match self.substitutes[first] {
                None => loaded,
                Some(Substitute::Constant(bits)) => b.module_mut().const_splat(ty, bits),
                Some(Substitute::Input(other)) => self.scalar(b, other, vertex),
            };
        };
        let (mut parts, mut next) = (Vec::new(), first);
        for index in 0..count {
            let part = b.extract(loaded, index);
            parts.push(self.value(b, part, next, vertex));
            next += b.module().scalar_count(b.ty(part)) as usize;
        }
        b.construct(ty, &parts)
    }

    /// Loads one scalar of the inputs. Its vector is loaded whole, so that the loads can merge.
    fn scalar(&self, b: &mut Builder, index: usize, vertex: Option<Value>) -> Value {
        let port = &self.inputs.ports[self.inputs.scalars[index].port];
        let mut address = vertex.map_or(port.var.into(), |vertex| b.deref_array(port.var, vertex));
        let mut offset = (index - port.scalars.start) as u32;
        while !b.pointee(address).is_numeric() {
            let (module, ty) = (b.module(), b.pointee(address));
            let size =
                |part| module.part_type(ty, part).map_or(1, |part| module.scalar_count(part));
            let mut part = 0;
            while let Some(rest) = offset.checked_sub(size(part)) {
                (offset, part) = (rest, part + 1);
            }
            address = b.deref_part(address, part);
        }
        let vector = b.load(address);
        b.channel(vector, offset)
    }
}
