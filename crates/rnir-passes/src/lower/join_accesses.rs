//! `join-accesses`: neighbouring loads become one, and so do neighbouring stores.
//!
//! ```text
//! f32 %0 = load_ubo %b, 16        =>  f32x3 %0 = load_ubo %b, 16
//! f32x2 %1 = load_ubo %b, 20
//! ```
//!
//! Neighbours differ only by a constant in their offsets, and have no control flow between them. A
//! joined load stands where the first was, and a joined store where the last was. So loads are not
//! joined across a write that may reach their memory, nor stores across any other access to it, nor
//! either across a barrier. It reads and writes no byte that was not before. Run `cse` first, so
//! that equal offsets are one value.

use std::collections::BTreeMap;

use rnir_ir::analysis::{AccessKind, Alignment, MemoryAccess};
use rnir_ir::{
    Access, Builder, Cursor, Effects, Flags, Index, Modes, Module, Op, Src, Type, Value,
};
use rustc_hash::FxHashMap;

use super::support::{gather, moved, split_constant};
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "join-accesses",
    "Joins neighbouring loads and stores, up to the target's `access-width`",
    |module, _| {
        let width = u32::from(module.options.access_width);
        let fits =
            |_: &MemoryAccess, ty: Type, _| ty.components() * ty.bits().max(32) <= 32 * width;
        Ok(join_accesses(module, fits))
    },
)];

/// Joins the accesses that `lower-explicit-io` leaves, and users' own. `allows` is given the first
/// of some neighbours, and the type and the alignment that they would have as one.
pub fn join_accesses(
    module: &mut Module,
    allows: impl Fn(&MemoryAccess, Type, Alignment) -> bool,
) -> bool {
    module.for_each_body(|b| {
        let mut progress = false;
        for mut group in find_groups(b) {
            group.sort_by_key(|member| member.start);
            let mut rest = &group[..];
            while let [first, ..] = rest {
                let (mut count, mut end) = (1, first.end());
                while let Some(next) = rest.get(count).filter(|next| next.start <= end)
                    && let Some(ty) = first.type_up_to(end.max(next.end()))
                    && allows(&first.access, ty, first.access.alignment(b.code()))
                {
                    (count, end) = (count + 1, end.max(next.end()));
                }
                if let Some(ty) = first.type_up_to(end).filter(|_| count > 1) {
                    join(b, &rest[..count], ty);
                    progress = true;
                }
                rest = &rest[count..];
            }
        }
        progress
    })
}

#[derive(Clone, Copy)]
struct Member {
    access: MemoryAccess,
    /// The constant in its offset.
    start: i64,
    /// Its place among the instructions.
    order: usize,
}

impl Member {
    fn size(&self) -> i64 {
        (self.access.ty.bits() / 8).into()
    }

    fn end(&self) -> i64 {
        self.start + self.size() * i64::from(self.access.ty.components())
    }

    fn type_up_to(&self, end: i64) -> Option<Type> {
        self.access.ty.try_with_components(((end - self.start) / self.size()).try_into().ok()?)
    }
}

/// All that neighbours have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    /// The intrinsic's number, or the name of a user's.
    operation: Result<u32, rnir_ir::Name>,
    indices: Vec<u32>,
    resources: Vec<Value>,
    dynamic_offset: Option<Src>,
    bits: u32,
    /// The offset within a component.
    phase: i64,
    flags: Flags,
}

fn member_of(b: &Builder, access: MemoryAccess, order: usize) -> Option<(Key, Member)> {
    let code = b.code();
    let offset = Some(access.offset(code)).filter(|&offset| b.ty(offset).is_scalar())?;
    let is_plain = !access.access(code).contains(Access::VOLATILE)
        && access.index(code, Index::WriteMask) == 0
        && access.kind != AccessKind::Atomic;
    let (dynamic_offset, constant) = split_constant(code, offset.x());
    let constant = if b.ty(offset).bits() == 32 {
        constant as i32
    } else {
        (constant as i64).try_into().ok()?
    };
    let member = Member { access, start: constant.into(), order };
    let key = Key {
        operation: match b.op(access.inst) {
            Op::Custom(id, _) => Err(b.module().custom_intrinsic(id).name),
            op => Ok(op.intrinsic()?.number()),
        },
        indices: access.indices_with(code, &[(Index::Align, 0), (Index::AlignOffset, 0)]),
        resources: access.resources(code),
        dynamic_offset,
        bits: access.ty.bits(),
        phase: member.start.rem_euclid(member.size()),
        flags: b.flags(access.inst) & Flags::NON_UNIFORM,
    };
    is_plain.then_some((key, member))
}

/// The accesses to one memory that may still gain neighbours.
#[derive(Default)]
struct Open {
    loads: FxHashMap<Key, Vec<Member>>,
    /// By their starts. They are all apart, so their order does not matter.
    stores: Option<(Key, BTreeMap<i64, Member>)>,
}

impl Open {
    fn close_loads(&mut self, groups: &mut Vec<Vec<Member>>) {
        groups.extend(std::mem::take(&mut self.loads).into_values());
    }

    fn close_stores(&mut self, groups: &mut Vec<Vec<Member>>) {
        groups.extend(self.stores.take().map(|(_, stores)| stores.into_values().collect()));
    }

    fn add_store(&mut self, key: Key, store: Member, groups: &mut Vec<Vec<Member>>) {
        let is_apart = self.stores.as_ref().is_some_and(|(open, stores)| {
            let below = stores.range(..store.end()).next_back();
            *open == key && below.is_none_or(|(_, other)| other.end() <= store.start)
        });
        if !is_apart {
            self.close_stores(groups);
        }
        self.stores.get_or_insert((key, BTreeMap::new())).1.insert(store.start, store);
    }
}

/// Sets of memory that do not overlap. Buffers and global addresses may name the same bytes.
const MEMORIES: [Modes; 3] =
    [Modes::SHARED, Modes::LOCAL, Modes::SHARED.union(Modes::LOCAL).complement()];

/// The sets of accesses that differ only by constant offsets, and have nothing between them that
/// keeps them apart.
fn find_groups(b: &Builder) -> Vec<Vec<Member>> {
    let (mut groups, mut constant) = (Vec::new(), Open::default());
    let mut memories: [Open; 3] = Default::default();
    for (order, inst) in b.walk(b.root()).enumerate() {
        let (access, effects) = (MemoryAccess::of(b.code(), inst), b.effects(inst));
        let (reads, writes) = (effects.contains(Effects::READS), !effects.is_removable());
        let mut member = access.and_then(|access| member_of(b, access, order));
        if writes && access.is_none() {
            constant.close_loads(&mut groups);
        }
        if let Some((key, load)) = member.take_if(|_| !reads && !writes) {
            constant.loads.entry(key).or_default().push(load);
        }
        let modes = access.map_or(Modes::all(), |access| access.modes);
        member = member.filter(|_| MEMORIES.iter().any(|&memory| modes.must_be(memory)));
        let touched = memories.iter_mut().zip(MEMORIES).filter(|it| modes.may_be(it.1));
        for (open, _) in touched.filter(|_| reads || writes) {
            if writes {
                open.close_loads(&mut groups);
            }
            match member.take() {
                Some((key, store)) if store.access.kind == AccessKind::Store => {
                    open.add_store(key, store, &mut groups)
                }
                other => {
                    open.close_stores(&mut groups);
                    if let Some((key, load)) = other {
                        open.loads.entry(key).or_default().push(load);
                    }
                }
            }
        }
    }
    groups.retain(|group| group.len() > 1);
    groups.sort_by_key(|group| group[0].order);
    groups
}

/// `members` are in the order of their offsets.
fn join(b: &mut Builder, members: &[Member], ty: Type) {
    let first = members[0];
    let is_store = first.access.kind == AccessKind::Store;
    let by_order = |member: &&Member| member.order;
    let anchor = if is_store {
        members.iter().max_by_key(by_order)
    } else {
        members.iter().min_by_key(by_order)
    };
    let anchor = anchor.unwrap_or(&first);
    let alignments = members
        .iter()
        .map(|member| member.access.alignment(b.code()).plus((first.start - member.start) as u32));
    let alignment = alignments.max_by_key(|it| it.multiple).expect("a group has members");
    b.cursor = Cursor::Before(anchor.access.inst);
    let offset = moved(b, anchor.access.offset(b.code()), first.start - anchor.start);
    let value = is_store.then(|| {
        let mut parts = Vec::new();
        for Member { access, .. } in members {
            let stored = b.arg(access.inst, 0);
            parts.extend((0..access.ty.components()).map(|lane| b.channel(stored, lane)));
        }
        gather(b, &parts)
    });
    let is_mixed = members.iter().any(|member| member.access.ty.base() != ty.base());
    let ty = if is_mixed { ty.shape() } else { ty };
    let joined = anchor.access.rebuild(b, ty, value, offset, alignment);
    let flags = members.iter().map(|member| b.flags(member.access.inst)).reduce(Flags::merge);
    b.set_flags(joined, flags.unwrap_or_default());
    for member in members {
        if !is_store {
            let lane = ((member.start - first.start) / first.size()) as u32;
            let part = b.channels(joined, lane..lane + member.access.ty.components());
            b.replace(member.access.inst, part);
        }
        b.remove(member.access.inst);
    }
}
