//! Loads become what is known to be in memory, and stores that nothing reads go or are joined.
//!
//! ```text
//! store_deref @out, %colour             %joined = vec %colour.x, %colour.y, %colour.z, %alpha
//! store_deref @out[3], %alpha     =>    store_deref @out, %joined
//! %r = load_deref @out[0]               %r = mov %colour.x
//! ```

use rnir_ir::{AluOp, Builder, Cursor, Flags, Index, Modes, Op, Src, Swizzle, Type, Value};

use super::alias_analysis::{AliasClass, KnownValue, LANES};
use super::alu::{Srcs, become_move, become_src};
use super::{Simplifications, Simplified, Sweep, merge_flags, part_of};

/// An access as some lanes of what one [`KnownValue`] describes.
#[derive(Clone, Copy)]
struct MemoryLoc {
    address: Value,
    ty: Type,
    /// The number of lanes that the known value has.
    width: usize,
    /// The one that the access is to, if its own address is that of a component.
    component: Option<usize>,
}

impl MemoryLoc {
    /// Each lane of the access, with the component of the loaded or stored value that it is.
    fn lanes(self) -> impl Iterator<Item = (usize, u32)> {
        self.component.map_or(0..self.width, |lane| lane..lane + 1).zip(0..)
    }

    #[inline(always)]
    fn source(self, b: &Builder, value: Value, component: u32) -> Src {
        if self.width == 1 { b.whole(value) } else { Src::component(value, component) }
    }
}

impl Sweep {
    /// Visits a load or a store.
    pub(super) fn access(&mut self, b: &mut Builder, inst: Value) -> Simplified {
        let address = b.arg(inst, 0);
        let outcome = if b.arg_count(inst) == 1 { self.load(b, inst) } else { self.store(b, inst) };
        if !matches!(outcome, Simplified::Stays) && b.modes(address).intersects(Modes::LOCAL) {
            self.worklist.wants_promotion = true;
        }
        outcome
    }

    #[inline]
    fn load(&mut self, b: &mut Builder, inst: Value) -> Simplified {
        let Some((loc, class)) = self.track(b, inst) else { return Simplified::Stays };
        let entry = self.memory.recall(b, &self.scope, loc.address, class);
        if let Some(entry) = &entry {
            if loc.lanes().all(|(lane, _)| entry.lanes[lane].is_some()) {
                let srcs: Srcs = loc.lanes().filter_map(|(lane, _)| entry.lanes[lane]).collect();
                return become_known(b, inst, &srcs);
            }
            if class == AliasClass::ReadOnly {
                self.widen(b, entry.last_access, loc);
                return Simplified::Changed;
            }
        }
        if self.memory.knows_aggregates
            && let Some(part) = self.part_of_known(b, loc.address, class)
        {
            share_precision(b, part, inst);
            return become_src(
                b,
                inst,
                loc.component.map_or(b.whole(part), |lane| Src::component(part, lane as u32)),
            );
        }
        let mut entry = entry.unwrap_or(KnownValue::new(loc.address, inst));
        (entry.last_access, entry.unread) = (inst, [None; LANES]);
        for (lane, component) in loc.lanes() {
            entry.lanes[lane] = Some(loc.source(b, inst, component));
        }
        if class != AliasClass::ReadOnly {
            self.memory.log_read(class);
        }
        self.memory.remember(&self.scope, entry);
        Simplified::Stays
    }

    fn store(&mut self, b: &mut Builder, inst: Value) -> Simplified {
        let Some((loc, class)) = self.track(b, inst) else { return Simplified::Stays };
        let (value, mask) = (b.arg(inst, 1), b.index(inst, Index::WriteMask));
        let written =
            || loc.lanes().filter(|&(_, component)| mask == 0 || mask >> component & 1 == 1);
        let mut entry = self
            .memory
            .recall(b, &self.scope, loc.address, class)
            .unwrap_or(KnownValue::new(loc.address, inst));
        if b.module().is_undef(value)
            || written()
                .all(|(lane, component)| entry.lanes[lane] == Some(loc.source(b, value, component)))
        {
            b.remove(inst);
            return Simplified::Changed;
        }

        let earlier = entry.unread;
        for (lane, component) in written() {
            (entry.lanes[lane], entry.unread[lane]) =
                (Some(loc.source(b, value, component)), Some(inst));
        }
        let unread = &entry.unread[..loc.width];
        let completes_vector =
            unread.iter().all(Option::is_some) && unread.iter().any(|&store| store != Some(inst));
        let joins = completes_vector && b.index(inst, Index::Align) == 0;
        for store in
            earlier.into_iter().flatten().filter(|&store| joins || !unread.contains(&Some(store)))
        {
            self.declarations.hide_between(b, store, inst);
            b.remove(store);
            self.note_restructuring();
            self.worklist.note_change(b, inst);
        }
        if joins {
            let srcs: Srcs = entry.lanes.iter().flatten().copied().collect();
            let whole = b.alu_with(AluOp::Vec, loc.ty, Flags::empty(), &srcs);
            b.rewrite(inst, Op::STORE, &[loc.address, whole]);
            self.memory.remember(&self.scope, KnownValue::new(loc.address, inst));
            return Simplified::Changed;
        }
        self.memory.log_write(b, b.arg(inst, 0), class);
        entry.last_access = inst;
        self.memory.remember(&self.scope, entry);
        Simplified::Stays
    }

    /// Where a load or store goes, if known values can be kept about it. If not, it is logged as an effect.
    #[inline(always)]
    fn track(&mut self, b: &Builder, inst: Value) -> Option<(MemoryLoc, AliasClass)> {
        let address = b.arg(inst, 0);
        let is_plain =
            self.enabled.contains(Simplifications::LOADS) && b.index(inst, Index::Access) == 0;
        let class = if is_plain { self.memory.class(b, address) } else { AliasClass::Untracked };
        let loc = self.locate(b, address);
        let is_wide_and_masked =
            loc.width == 1 && loc.ty.is_vector() && b.index(inst, Index::WriteMask) != 0;
        // SPIR-V lets nothing but a store use a conversion with a rounding mode.
        let is_rounded = b.arg_count(inst) > 1
            && matches!(b.op(b.arg(inst, 1)).alu(), Some(AluOp::F2fRtne | AluOp::F2fRtz));
        if class == AliasClass::Untracked || is_wide_and_masked || is_rounded {
            self.scope.run += 1;
            self.memory.apply_effects(b, inst);
            return None;
        }
        Some((loc, class))
    }

    #[inline(always)]
    fn locate(&self, b: &Builder, address: Value) -> MemoryLoc {
        let has_lanes = |ty: Type| {
            ty.is_vector() && ty.components() as usize <= LANES && self.features.can_compute(ty)
        };
        let ty = b.pointee(address);
        if ty.is_scalar()
            && b.op(address) == Op::DerefArray
            && let (parent, Some(lane)) = (b.arg(address, 0), b.module().as_u32(b.arg(address, 1)))
            && let vector = b.pointee(parent)
            && has_lanes(vector)
            && lane < vector.components()
        {
            return MemoryLoc {
                address: parent,
                ty: vector,
                width: vector.components() as usize,
                component: Some(lane as usize),
            };
        }
        MemoryLoc {
            address,
            ty,
            width: if has_lanes(ty) { ty.components() as usize } else { 1 },
            component: None,
        }
    }

    /// Turns an earlier load of one component into a load of its vector, which serves both.
    fn widen(&mut self, b: &mut Builder, earlier: Value, loc: MemoryLoc) {
        let lane = self.locate(b, b.arg(earlier, 0)).component.unwrap_or(0);
        b.cursor = Cursor::Before(earlier);
        let whole = b.emit(Op::LOAD, loc.ty, b.flags(earlier), &[loc.address]);
        become_move(b, earlier, AluOp::Mov, &[Src::component(whole, lane as u32)]);
        self.worklist.add(earlier);
        let mut entry = KnownValue::new(loc.address, whole);
        (0..loc.width)
            .for_each(|lane| entry.lanes[lane] = Some(Src::component(whole, lane as u32)));
        self.memory.remember(&self.scope, entry);
    }

    /// What is at an address, as a part of a known matrix, array or struct around it.
    #[inline]
    fn part_of_known(
        &mut self,
        b: &mut Builder,
        address: Value,
        class: AliasClass,
    ) -> Option<Value> {
        let index = match b.op(address) {
            Op::DerefStruct(member) => member,
            Op::DerefArray => b.module().as_u32(b.arg(address, 1))?,
            _ => return None,
        };
        let parent = b.arg(address, 0);
        let ty = b.pointee(parent);
        if ty.is_numeric() || b.module().part_count(ty).is_none_or(|count| index >= count) {
            return None;
        }
        let known =
            self.memory.recall(b, &self.scope, parent, class).and_then(|entry| entry.lanes[0]);
        let whole = known
            .map(|src| b.resolve(src.value))
            .or_else(|| self.part_of_known(b, parent, class))?;
        Some(part_of(b, whole, index))
    }
}

/// Replaces a load by its known lanes.
fn become_known(b: &mut Builder, inst: Value, srcs: &[Src]) -> Simplified {
    let first = srcs[0].value;
    srcs.iter().for_each(|src| share_precision(b, src.value, inst));
    if srcs.iter().any(|src| src.value != first) {
        return become_move(b, inst, AluOp::Vec, srcs);
    }
    if b.op(first) == b.op(inst) && b.arg(first, 0) == b.arg(inst, 0) {
        merge_flags(b, first, inst);
    }
    let swizzle: Swizzle = srcs.iter().flat_map(|src| src.swizzle.iter()).collect();
    become_src(b, inst, Src::new(b.resolve(first), swizzle))
}

/// Takes RelaxedPrecision from an earlier load of the same variable that is to serve a load without it.
#[inline]
fn share_precision(b: &mut Builder, mut earlier: Value, load: Value) {
    while let Op::Extract(_) = b.op(earlier) {
        earlier = b.arg(earlier, 0);
    }
    if (b.flags(earlier) - b.flags(load)).contains(Flags::RELAXED_PRECISION)
        && b.op(earlier) == Op::LOAD
        && b.deref_root(b.arg(earlier, 0)) == b.deref_root(b.arg(load, 0))
    {
        let flags = b.flags(earlier) - Flags::RELAXED_PRECISION;
        b.set_flags(earlier, flags);
    }
}
