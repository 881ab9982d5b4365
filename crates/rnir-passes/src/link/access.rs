//! Finds which scalars of an interface each instruction touches.

use std::ops::Range;

use rnir_ir::analysis::{AddressUse, DerefPath, DerefStep};
use rnir_ir::{Code, FunctionId, Index, Module, Op, Uses, Value};
use rustc_hash::FxHashMap;

use super::interface::Port;

const ALL_LANES: u32 = u32::MAX;

pub(super) struct PortAccess {
    pub function: FunctionId,
    pub inst: Value,
    /// A load, a store, a side of a copy, or else [`AddressUse::Other`]: the instruction may do
    /// anything with the address, and needs its mode.
    pub kind: AddressUse,
    pub port: usize,
    /// The scalars that it lies within.
    pub scalars: Range<usize>,
    /// Whether it is to all of them and not to a part that only running the shader shows.
    pub is_exact: bool,
    /// The index into a per-vertex variable, unless the access is to all vertices.
    pub vertex: Option<Value>,
    /// For an exact access to a vector, the components that are used or written.
    lanes: u32,
}

impl PortAccess {
    pub fn reads(&self) -> bool {
        !matches!(self.kind, AddressUse::Store | AddressUse::CopyTo)
    }

    pub fn writes(&self) -> bool {
        !matches!(self.kind, AddressUse::Load | AddressUse::CopyFrom)
    }

    pub fn touched(&self) -> impl Iterator<Item = usize> {
        let has = |lane: usize| self.lanes == ALL_LANES || self.lanes >> lane & 1 == 1;
        self.scalars.clone().filter(move |scalar| has(scalar - self.scalars.start))
    }

    /// Narrows it from its whole variable along a chain of derefs.
    fn follow(&mut self, code: Code, address: Value, per_vertex: bool) {
        let path = DerefPath::of(code, address);
        let mut steps = path.derefs().iter().copied();
        if per_vertex && let Some(step) = steps.next() {
            self.vertex = code.args(step).nth(1);
        }
        let size = |ty| code.module().scalar_count(ty) as usize;
        for step in steps {
            let part = size(code.pointee(step));
            let offset =
                match (code.op(step), code.module().as_struct(code.pointee(code.arg(step, 0)))) {
                    (Op::DerefStruct(index), Some(parent)) => Some(
                        parent.members[..index as usize].iter().map(|member| size(member.ty)).sum(),
                    ),
                    (Op::DerefArray, _) => {
                        code.module().as_u32(code.arg(step, 1)).map(|index| index as usize * part)
                    }
                    _ => None,
                };
            let Some(offset) = offset.filter(|offset| offset + part <= self.scalars.len()) else {
                self.is_exact = false;
                return;
            };
            self.scalars = self.scalars.start + offset..self.scalars.start + offset + part;
        }
    }
}

pub(super) fn accesses(module: &Module, ports: &[Port]) -> Vec<PortAccess> {
    let port_at: FxHashMap<_, _> =
        (0..).zip(ports).map(|(index, port)| (Value::from(port.var), index)).collect();
    let mut found = Vec::new();
    for function in module.functions() {
        let Some(code) = module.code(function) else { continue };
        let uses = code.uses();
        for inst in code.definitions() {
            if DerefStep::of(code, inst).is_some() {
                continue;
            }
            for (position, address) in code.args(inst).enumerate() {
                let Some(&port) = port_at.get(&code.deref_root(address)) else { continue };
                let kind = match AddressUse::of(code, inst, position) {
                    AddressUse::Cast | AddressUse::Carried => AddressUse::Other,
                    kind => kind,
                };
                let Port { scalars, per_vertex, .. } = &ports[port];
                let (scalars, is_exact, vertex, lanes) = (scalars.clone(), true, None, ALL_LANES);
                let mut access =
                    PortAccess { function, inst, kind, port, scalars, is_exact, vertex, lanes };
                if kind != AddressUse::Other {
                    access.follow(code, address, *per_vertex);
                }
                if access.is_exact && code.pointee(address).is_vector() {
                    access.lanes = lanes_of(code, &uses, inst, kind);
                }
                found.push(access);
            }
        }
    }
    found
}

fn lanes_of(code: Code, uses: &Uses, inst: Value, kind: AddressUse) -> u32 {
    let read_by = |&user: &Value| match code.op(user) {
        Op::Alu(..) => (code.srcs(user).filter(|src| src.value == inst))
            .fold(0, |lanes, src| lanes | u32::from(src.swizzle.mask())),
        _ => ALL_LANES,
    };
    match (kind, code.index(inst, Index::WriteMask)) {
        (AddressUse::Load, _) => uses.users(&code, inst).iter().map(read_by).fold(0, |a, b| a | b),
        (AddressUse::Store, mask @ 1..) => mask,
        _ => ALL_LANES,
    }
}
