//! Replacing phis by phis of other types.

use rnir_ir::{Builder, Cursor, Label, LabelKind, Op, Region, Step, Type, Value, ValueMap};

/// How values of some types cross jumps as values of others.
pub trait Splitting {
    /// The types of the pieces, if a phi of this type is to be split.
    fn piece_types(&self, b: &Builder, ty: Type) -> Option<Vec<Type>>;

    /// Adds the pieces of a value to a list.
    fn split(&self, b: &mut Builder, value: Value, pieces: &mut Vec<Value>);

    /// Makes a value again from the next of these pieces.
    fn join(&self, b: &mut Builder, ty: Type, pieces: &mut &[Value]) -> Value;
}

/// Gives each piece of a phi a phi of its own. The jumps split their values, and the pieces are
/// joined where they arrive.
pub fn split_phis(b: &mut Builder, how: &impl Splitting) -> bool {
    let labels = b.steps(b.root()).filter_map(|step| match step {
        Step::Enter(region) => Some(region.label()),
        Step::Exit(construct) => Some(b.exit(construct)),
        _ => None,
    });
    let labels: Vec<Label> = labels.filter(|&label| !b.phis(label).is_empty()).collect();
    let mut pieces = ValueMap::<Option<Vec<Value>>>::new();
    let mut split: Vec<(Label, Vec<Value>)> = Vec::new();
    for label in labels {
        let mut old = b.phis(label).to_vec();
        old.retain(|&phi| {
            pieces[phi] =
                how.piece_types(b, b.ty(phi)).map(|types| add_pieces(b, label, phi, &types, how));
            pieces[phi].is_some()
        });
        if b.retain_phis(label, |_, phi| pieces[phi].is_none()) {
            split.push((label, old));
        }
    }
    let join = |b: &mut Builder, phi: Value| {
        how.join(b, b.ty(phi), &mut pieces[phi].as_deref().unwrap_or(&[]))
    };
    let mut in_continue = ValueMap::new();
    for (label, old) in &split {
        // A continue region sees its loop's phis, but not what the body makes of them.
        if let (LabelKind::Body, Some(repeat)) = (b.label_kind(*label), b.owner(*label)) {
            let region = b.region_pair(repeat)[1];
            b.cursor = Cursor::Start(region);
            old.iter().for_each(|&phi| in_continue[phi] = Some(join(b, phi)));
            redirect_uses(b, region, &in_continue);
            old.iter().for_each(|&phi| in_continue[phi] = None);
        }
        b.cursor = Cursor::After(old[0]);
        for &phi in old {
            let joined = join(b, phi);
            b.replace(phi, joined);
        }
    }
    !split.is_empty()
}

fn add_pieces(
    b: &mut Builder,
    label: Label,
    phi: Value,
    types: &[Type],
    how: &impl Splitting,
) -> Vec<Value> {
    let (position, mut pieces) = (b.phi_position(phi), Vec::new());
    for jump in b.jumps(label).to_vec() {
        b.cursor = Cursor::Before(jump);
        how.split(b, b.arg(jump, position), &mut pieces);
        pieces.drain(..).for_each(|piece| b.push_arg(jump, piece));
    }
    if let (1, Some(construct)) = (b.arg_count(phi), b.owner(label)) {
        b.cursor = Cursor::Before(construct);
        how.split(b, b.arg(phi, 0), &mut pieces);
    }
    let (flags, location) = (b.flags(phi), b.location_id(phi));
    let add = |(piece, &ty): (usize, &Type)| {
        let new = b.push_phi(label, ty, pieces.get(piece).copied());
        b.set_flags(new, flags);
        b.set_location_id(new, location);
        new
    };
    types.iter().enumerate().map(add).collect()
}

/// Changes the uses of some values inside one region.
pub fn redirect_uses(b: &mut Builder, region: Region, new: &ValueMap<Option<Value>>) {
    let mut users: Vec<Value> = b.walk(region).collect();
    let entered = users.iter().filter(|&&inst| matches!(b.op(inst), Op::Loop(_) | Op::Switch(_)));
    let inner = entered.flat_map(|&construct| b.regions(construct));
    let phis: Vec<Value> = inner.flat_map(|inner| b.phis(inner.label())).copied().collect();
    users.extend(phis);
    for user in users {
        for position in 0..b.arg_count(user) {
            if let Some(arg) = new[b.arg(user, position)].filter(|&arg| arg != user) {
                b.set_arg(user, position, arg);
            }
        }
    }
}
