//! Taking loads, stores and copies of composites apart.

use rnir_ir::analysis::DerefPath;
use rnir_ir::{
    Builder, Cursor, Flags, Index, Intrinsic, Module, Op, PointerType, Rewrite, Type, Value, Var,
};

use super::{Job, composite_parts, part_of};
use crate::PassError;

/// How one side of an instruction accesses memory, for the accesses of its parts to do the same.
#[derive(Clone, Copy, Default)]
struct AccessMode {
    access: u32,
    align: u32,
    scope: u32,
    flags: Flags,
}

const PLAIN: [Index; 3] = [Index::Access, Index::Align, Index::Scope];
const SOURCE: [Index; 3] = [Index::SrcAccess, Index::SrcAlign, Index::SrcScope];

impl AccessMode {
    fn of(b: &Builder, inst: Value, names: [Index; 3]) -> Self {
        let [access, align, scope] = names.map(|name| b.index(inst, name));
        Self { access, align, scope, flags: b.flags(inst) }
    }

    /// Whatever the layout, a part is aligned to its scalars as far as the whole is.
    fn indices(self, names: [Index; 3], part: Type) -> [(Index, u32); 3] {
        let align = self.align.min(if part.bits() > 1 { part.bits() / 8 } else { 4 });
        [(names[0], self.access), (names[1], align), (names[2], self.scope)]
    }

    fn load(self, b: &mut Builder, address: Value) -> Value {
        let ty = b.pointee(address);
        let Some(count) = composite_parts(b.module(), ty) else {
            let op = b.module_mut().intrinsic_op(Intrinsic::LoadDeref, &self.indices(PLAIN, ty));
            return b.emit(op, ty, self.flags, &[address]);
        };
        let load_part = |index| {
            let part = b.deref_part(address, index);
            self.load(b, part)
        };
        let parts: Vec<Value> = (0..count).map(load_part).collect();
        b.construct(ty, &parts)
    }

    fn store(self, b: &mut Builder, address: Value, value: Value) {
        let ty = b.pointee(address);
        let Some(count) = composite_parts(b.module(), ty) else {
            let op = b.module_mut().intrinsic_op(Intrinsic::StoreDeref, &self.indices(PLAIN, ty));
            b.emit(op, Type::VOID, self.flags, &[address, value]);
            return;
        };
        for index in 0..count {
            let (address, value) = (b.deref_part(address, index), part_of(b, value, index));
            self.store(b, address, value);
        }
    }
}

/// A `copy_deref` that is being taken apart.
#[derive(Clone, Copy)]
pub struct Copying {
    to: AccessMode,
    from: AccessMode,
}

impl Copying {
    /// The instruction as a copy, if it is one between typed pointers.
    pub fn of(b: &Builder, inst: Value) -> Option<Self> {
        let is_copy = b.op(inst).intrinsic() == Some(Intrinsic::CopyDeref)
            && b.args(inst).all(|address| !b.pointee(address).is_void());
        is_copy.then(|| Self {
            to: AccessMode::of(b, inst, PLAIN),
            from: AccessMode::of(b, inst, SOURCE),
        })
    }

    /// Copies a part with a `copy_deref`.
    pub fn copy(self, b: &mut Builder, to: Value, from: Value) {
        let ty = b.pointee(to);
        let indices = [self.to.indices(PLAIN, ty), self.from.indices(SOURCE, ty)];
        let op = b.module_mut().intrinsic_op(Intrinsic::CopyDeref, indices.as_flattened());
        b.emit(op, Type::VOID, self.to.flags, &[to, from]);
    }

    /// Copies a part with a load and a store per vector. An array of unknown length is copied whole.
    fn transfer(self, b: &mut Builder, to: Value, from: Value) {
        let ty = b.pointee(to);
        if let Some(count) = composite_parts(b.module(), ty) {
            for index in 0..count {
                let (to, from) = (b.deref_part(to, index), b.deref_part(from, index));
                self.transfer(b, to, from);
            }
        } else if b.module().as_array(ty).is_some() {
            self.copy(b, to, from);
        } else {
            let value = self.from.load(b, from);
            self.to.store(b, to, value);
        }
    }

    /// Follows each side to its next wildcard, and goes on for each element there.
    fn expand(self, b: &mut Builder, to: Remainder, from: Remainder) {
        let (to, from) = (to.advance(b), from.advance(b));
        let (Some((_, to_rest)), Some((_, from_rest))) =
            (to.rest.split_first(), from.rest.split_first())
        else {
            return self.transfer(b, to.at, from.at);
        };
        for index in 0..b.module().part_count(b.pointee(to.at)).unwrap_or(0) {
            let to = Remainder { at: b.deref_array(to.at, index), rest: to_rest };
            let from = Remainder { at: b.deref_array(from.at, index), rest: from_rest };
            self.expand(b, to, from);
        }
    }
}

/// An address, and the steps of an old chain that are still to be taken from it.
#[derive(Clone, Copy)]
struct Remainder<'a> {
    at: Value,
    rest: &'a [Value],
}

impl Remainder<'_> {
    fn advance(mut self, b: &mut Builder) -> Self {
        while let Some((&step, rest)) = self.rest.split_first()
            && b.op(step) != Op::DerefWildcard
        {
            let at = match b.op(step) {
                _ if b.arg(step, 0) == self.at => step,
                Op::DerefStruct(member) => b.deref_struct(self.at, member),
                _ => b.deref_array(self.at, b.arg(step, 1)),
            };
            self = Self { at, rest };
        }
        self
    }
}

/// Turns a copy, or a load or store of a composite, into loads and stores of its vectors.
pub fn split_access(b: &mut Builder, inst: Value, job: &mut Job) -> Result<Rewrite, PassError> {
    if let Some(copying) = Copying::of(b, inst) {
        return split_copy(b, inst, copying, job);
    }
    let stored = match b.op(inst).intrinsic() {
        Some(Intrinsic::LoadDeref) => None,
        Some(Intrinsic::StoreDeref) => Some(b.arg(inst, 1)),
        _ => return Ok(Rewrite::Keep),
    };
    let (ty, mut address) = (b.ty(stored.unwrap_or(inst)), b.arg(inst, 0));
    if composite_parts(b.module(), ty).is_none() {
        return Ok(Rewrite::Keep);
    }
    job.grow(cost(b.module(), ty))?;
    if b.pointee(address).is_void() {
        address = b.deref_cast(address, PointerType::new(ty, b.modes(address)));
    }
    let manner = AccessMode::of(b, inst, PLAIN);
    let Some(value) = stored else { return Ok(manner.load(b, address).into()) };
    manner.store(b, address, value);
    Ok(Rewrite::Remove)
}

fn split_copy(
    b: &mut Builder,
    inst: Value,
    copying: Copying,
    job: &mut Job,
) -> Result<Rewrite, PassError> {
    let [to, from] = [0, 1].map(|side| DerefPath::of(b.code(), b.arg(inst, side)));
    let ty = b.pointee(b.arg(inst, 0));
    let length = |whole| b.module().part_count(b.pointee(whole));
    let size =
        to.wildcards(b.code()).map(length).try_fold(2 * cost(b.module(), ty), |size, length| {
            Some(size.saturating_mul(length?.into()))
        });
    let is_endless = b.module().as_array(ty).is_some_and(|array| array.length.known().is_err());
    let Some(size) = size.filter(|_| !is_endless) else { return Ok(Rewrite::Keep) };
    job.grow(size)?;
    let [to, from] = [&to, &from].map(|path| Remainder { at: path.root(), rest: path.derefs() });
    copying.expand(b, to, from);
    Ok(Rewrite::Remove)
}

/// About as many instructions as an access by parts takes.
fn cost(module: &Module, ty: Type) -> u64 {
    2 * u64::from(module.scalar_count(ty))
}

/// Stores what variables start with at the start of a function, which must be where their lives begin.
pub fn store_initializers(
    b: &mut Builder,
    vars: impl IntoIterator<Item = Var>,
    job: &mut Job,
) -> Result<(), PassError> {
    b.cursor = Cursor::Start(b.root());
    for var in vars {
        if let Some(value) = b.module().variable(var).initializer {
            job.grow(cost(b.module(), b.pointee(var.into())))?;
            AccessMode::default().store(b, var.into(), value);
        }
    }
    Ok(())
}
