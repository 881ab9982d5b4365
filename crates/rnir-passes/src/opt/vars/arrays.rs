//! `opt-arrays`: what can be done for a variable that a dynamic index keeps in memory.
//!
//! ```text
//! store_deref @t, [1, 2, 4]       =>    var @t = [1, 2, 4]
//! store_deref @c, load_deref @u   =>    loads from @c read @u
//! ```
//!
//! A load before the stores is undefined, so it may as well give what they store.

use rnir_ir::analysis::{AccessQualifiers, DerefPath, DerefStep, is_constant_memory};
use rnir_ir::{Builder, Cursor, Index, Modes, Op, Type, Value, Var};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::places::{PlaceAccess, Places};
use super::precision::is_relaxed;

/// The indices from a variable to an address. A member's is a constant too.
type Indices = SmallVec<[Value; 4]>;

pub(super) fn simplify(b: &mut Builder, places: &Places) -> bool {
    let root_of = |access: &PlaceAccess| places[access.address.place].root;
    let stays = |access: &&PlaceAccess| {
        !places[root_of(access)].is_promotable() && !places[root_of(access)].escapes
    };
    let mut accesses: Vec<PlaceAccess> = places.accesses.iter().filter(stays).copied().collect();
    accesses.sort_by_key(|access| (root_of(access), access.is_store));
    let (mut tables, mut progress) = (FxHashMap::default(), false);
    for group in accesses.chunk_by(|a, b| root_of(a) == root_of(b)) {
        let var = places[root_of(&group[0])].var;
        let (loads, stores) = group.split_at(group.partition_point(|access| !access.is_store));
        let initializer = b.module().variable(var).initializer;
        // Tables of unlike precision stay apart, so that neither is read with the other's.
        let is_relaxed = is_relaxed(b.module(), places, root_of(&group[0]));
        if let (Some(table), []) = (initializer, stores) {
            progress |=
                read_table(b, var, *tables.entry((table, is_relaxed)).or_insert(var), table, loads);
        } else if initializer.is_some()
            || stores.iter().any(|store| b.index(store.inst, Index::WriteMask) != 0)
        {
            continue;
        } else if let Some(table) = constant_contents(b, var, stores) {
            b.module_mut().variable_mut(var).initializer = Some(table);
            stores.iter().for_each(|store| b.remove(store.inst));
            read_table(b, var, *tables.entry((table, is_relaxed)).or_insert(var), table, loads);
            progress = true;
        } else if let [store] = stores {
            progress |= read_original(b, var, store, loads);
        }
    }
    progress
}

/// What a variable holds, if each store is of a constant, and no two disagree.
fn constant_contents(b: &mut Builder, var: Var, stores: &[PlaceAccess]) -> Option<Value> {
    let stored = |b: &Builder, store: &PlaceAccess| {
        // An open constant has a type of its own, which need not be that of the element.
        Some(b.arg(store.inst, 1))
            .filter(|&value| value.is_constant() && !b.module().is_open(value))
    };
    let first = stored(b, stores.first()?)?;
    if stores
        .iter()
        .all(|store| b.arg(store.inst, 0) == var.into() && stored(b, store) == Some(first))
    {
        return Some(first).filter(|&table| !b.module().is_undef(table));
    }
    let ty = b.module().variable(var).ty();
    let count = b.module().part_count(ty).filter(|&count| count as usize <= 2 * stores.len())?;
    let mut parts = vec![None; count as usize];
    for store in stores {
        let [index] = path(b, b.arg(store.inst, 0))[..] else { return None };
        let value = stored(b, store)?;
        if *parts.get_mut(b.module().as_u32(index)? as usize)?.get_or_insert(value) != value {
            return None;
        }
    }
    let module = b.module_mut();
    let filled = parts.iter().zip(0..).map(|(part, index)| {
        part.or_else(|| Some(module.const_null(module.part_type(ty, index)?)))
    });
    let parts: Vec<Value> = filled.collect::<Option<_>>()?;
    Some(module.const_composite(ty, &parts))
}

/// Folds the loads at constant indices of a table that nothing writes, and sends the others to the
/// first variable with the same contents.
fn read_table(b: &mut Builder, var: Var, first: Var, table: Value, loads: &[PlaceAccess]) -> bool {
    let mut progress = false;
    for load in loads.iter().filter(|_| table.is_constant()) {
        let path = path(b, b.arg(load.inst, 0));
        let module = b.module_mut();
        let part = |whole, &index| {
            let index = module
                .as_u32(index)
                .filter(|&index| Some(index) < module.part_count(module.constant_type(whole)))?;
            module.constant_part(whole, index)
        };
        if let Some(constant) = path.iter().try_fold(table, part) {
            b.replace_and_remove(load.inst, constant);
        } else if first != var && b.module().variable(first).ty() == b.module().variable(var).ty() {
            redirect(b, load.inst, first, &path);
        } else {
            continue;
        }
        progress = true;
    }
    progress
}

/// Sends the loads of a copy of a uniform or input to the original.
fn read_original(b: &mut Builder, var: Var, store: &PlaceAccess, loads: &[PlaceAccess]) -> bool {
    let is_plain = |ty: Type| ty.is_numeric() || ty.is_matrix();
    if b.arg(store.inst, 0) != var.into()
        || loads.is_empty()
        || !loads.iter().all(|load| is_plain(b.ty(load.inst)))
    {
        return false;
    }
    let Some((original, prefix)) = loaded_from(b, b.arg(store.inst, 1)) else { return false };
    // A buffer that the copy was not made from on this path may be unbound.
    let follows_copy = |load: &PlaceAccess| {
        let mut around = b.region_of(load.inst).into_iter().flat_map(|own| b.ancestors(own));
        load.position > store.position && around.any(|own| Some(own) == b.region_of(store.inst))
    };
    if b.modes(original.into()) == Modes::UBO && !loads.iter().all(follows_copy) {
        return false;
    }
    for load in loads {
        let path: Indices = prefix.iter().copied().chain(path(b, b.arg(load.inst, 0))).collect();
        redirect(b, load.inst, original, &path);
    }
    true
}

/// The variable and constant path that a value was read from, if any invocation may index there.
/// Push constants and arrays of descriptors need uniform indices.
fn loaded_from(b: &mut Builder, mut value: Value) -> Option<(Var, Indices)> {
    let mut suffix = Indices::new();
    while b.op(value) != Op::LOAD {
        match b.op(value) {
            Op::Extract(index) => suffix.push(b.module_mut().const_u32(index)),
            Op::CopyLogical => {}
            _ => return None,
        }
        value = b.arg(value, 0);
    }
    let address = b.arg(value, 0);
    let original = b.deref_root(address).as_var()?;
    let mut prefix = path(b, address);
    prefix.extend(suffix.into_iter().rev());
    let variable = b.module().variable(original);
    let may_index = match variable.mode() {
        Modes::UBO => b.module().as_array(variable.ty()).is_none() || !prefix.is_empty(),
        mode => mode == Modes::INPUT && variable.attributes.built_in.is_none(),
    };
    let is_constant = may_index
        && is_constant_memory(b.module(), original)
        && AccessQualifiers::default().of_variable(b.module(), original).is_empty();
    (is_constant && prefix.iter().all(|index| index.is_constant())).then_some((original, prefix))
}

fn path(b: &mut Builder, address: Value) -> Indices {
    let steps: SmallVec<[_; 4]> = DerefPath::of(b.code(), address).steps(b.code()).collect();
    let index = |step| match step {
        DerefStep::Member(member) => Some(b.module_mut().const_u32(member)),
        DerefStep::Element(index) => Some(index),
        DerefStep::Wildcard => None,
    };
    steps.into_iter().filter_map(index).collect()
}

fn redirect(b: &mut Builder, load: Value, var: Var, path: &[Value]) {
    b.cursor = Cursor::Before(load);
    let address =
        path.iter().fold(var.into(), |parent: Value, &index| match b.module().as_u32(index) {
            Some(number) => b.deref_part(parent, number),
            None => b.deref_array(parent, index),
        });
    b.set_arg(load, 0, address);
}
