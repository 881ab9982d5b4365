//! Making, changing and replacing instructions. Nothing here checks shapes.

use super::{Body, INLINE_ARGS, Link, NO_REGION, POOLED, Record};
use crate::storage::retain;
use crate::{Cursor, Flags, LocationId, Op, Region, Type, Value};

impl Body {
    /// Makes an instruction that is in no region yet: see [`insert`](Self::insert).
    ///
    /// A jump is listed with its label at once. Constructs and phis have makers of their own.
    #[inline]
    pub fn create(&mut self, op: Op, ty: Type, flags: Flags, args: &[Value]) -> Value {
        self.push(op, ty, flags, args, (NO_REGION, Value::NONE))
    }

    /// Makes an instruction whose own link names a region and the instruction before it there.
    #[inline(always)]
    fn push(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        args: &[Value],
        (region, previous): (Region, Value),
    ) -> Value {
        let inst = Value(self.records.len() as u32);
        let mut record = Record { op, ty, flags, count: 0, args: [Value::NONE; INLINE_ARGS] };
        self.store_args(&mut record, args);
        self.records.push(record);
        let (next, location) = (Value::NONE, LocationId::NONE);
        self.links.push(Link { previous, next, region, slot: 0, location });
        if let Op::Jump(label) = op {
            self.list_jump(label, inst);
        }
        inst
    }

    /// Makes an instruction at the very end of a region that has no terminator yet.
    #[inline(always)]
    pub fn append(
        &mut self,
        region: Region,
        op: Op,
        ty: Type,
        flags: Flags,
        args: &[Value],
    ) -> Value {
        let (inst, list) = (Value(self.records.len() as u32), &mut self.labels[region.index()]);
        let previous = std::mem::replace(&mut list.last, inst);
        match self.links.get_mut(previous.0 as usize) {
            Some(link) => link.next = inst,
            None => list.first = inst,
        }
        self.push(op, ty, flags, args, (region, previous))
    }

    /// Makes every use of `old` a use of `new`, which has the same shape. `old` itself stays.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if old.0 as usize >= self.forwards.len() {
            self.extend_forwards();
        }
        self.forwards[old.0 as usize] = new;
        self.touch();
    }

    #[cold]
    fn extend_forwards(&mut self) {
        let covered = self.forwards.len();
        self.forwards.reserve(self.records.capacity() - covered);
        self.forwards.extend((covered as u32..self.bound() as u32).map(Value));
    }

    /// [Replaces](Self::replace) an instruction and [removes](Self::remove) it.
    #[inline]
    pub fn replace_and_remove(&mut self, old: Value, new: Value) {
        self.replace(old, new);
        self.remove(old);
    }

    /// Gives an instruction another operation and arguments, where it stands. It must not be or
    /// become a construct or a phi.
    #[inline]
    pub fn rewrite(&mut self, inst: Value, op: Op, args: &[Value]) {
        if let Op::Jump(label) = self.op(inst) {
            self.unlist_jump(label, inst);
        }
        self.record_mut(inst).op = op;
        self.set_args(inst, args);
        if let Op::Jump(label) = op {
            self.list_jump(label, inst);
        }
    }

    /// Changes only the operation, to one that names the same labels.
    #[inline]
    pub(crate) fn set_op(&mut self, inst: Value, op: Op) {
        self.record_mut(inst).op = op;
    }

    /// Changes the type of an instruction, phi or parameter.
    #[inline]
    pub fn set_result_type(&mut self, inst: Value, ty: Type) {
        self.record_mut(inst).ty = ty;
    }

    /// Changes the marks of an instruction, phi or parameter.
    #[inline]
    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        self.record_mut(inst).flags = flags;
    }

    /// Changes one argument. An ALU source keeps its swizzle.
    #[inline]
    pub fn set_arg(&mut self, inst: Value, position: usize, arg: Value) {
        self.stored_args_mut(inst)[position] = arg;
        self.touch();
    }

    /// Changes all arguments.
    #[inline]
    pub fn set_args(&mut self, inst: Value, args: &[Value]) {
        let mut record = *self.record_mut(inst);
        self.store_args(&mut record, args);
        *self.record_mut(inst) = record;
    }

    /// Adds an argument after the others.
    pub fn push_arg(&mut self, inst: Value, arg: Value) {
        self.touch();
        let record = &mut self.records[inst.0 as usize];
        if let Some(slot) = record.args.get_mut(record.count as usize) {
            *slot = arg;
            record.count += 1;
        } else {
            let mut list =
                if record.count == POOLED { record.list() } else { self.values.add(&record.args) };
            self.values.push(&mut list, arg);
            record.set_list(list);
        }
    }

    /// Stores what each argument [resolves](Self::resolve) to, which makes later reads cheaper, and
    /// tells whether any had been replaced.
    #[inline(always)]
    pub fn resolve_args(&mut self, inst: Value) -> bool {
        let is_replaced =
            |arg: &Value| self.forwards.get(arg.0 as usize).is_some_and(|forward| forward != arg);
        let has_replaced = self.stored_args(inst).iter().any(is_replaced);
        if has_replaced {
            self.follow_replacements(inst);
        }
        has_replaced
    }

    fn follow_replacements(&mut self, inst: Value) {
        for position in 0..self.arg_count(inst) {
            let (mut step, end) = (self.stored_args(inst)[position], self.arg(inst, position));
            self.stored_args_mut(inst)[position] = end;
            while step != end {
                step = std::mem::replace(&mut self.forwards[step.0 as usize], end);
            }
        }
    }

    /// Moves an instruction or phi to a new id in the same place. The old id is left for
    /// [`replace`](Self::replace), so that its uses and those of the new one can part.
    pub(crate) fn reissue(&mut self, old: Value) -> Value {
        let new = self.create(Op::Unreachable, Type::VOID, Flags::empty(), &[]);
        *self.record_mut(new) = *self.record_mut(old);
        self.set_location_id(new, self.location_id(old));
        if let Some(name) = self.names.remove(&old) {
            self.names.insert(new, name);
        }
        if let Op::Phi(label) = self.op(old) {
            let slot = self.link(old).slot;
            self.link_mut(new).slot = slot;
            self.values.get_mut(self.labels[label.index()].phis)[slot as usize] = new;
        } else {
            self.insert(new, Cursor::Before(old));
            self.remove(old);
        }
        new
    }

    pub(super) fn retain_args(&mut self, inst: Value, keep: impl FnMut(usize, Value) -> bool) {
        let kept = retain(self.stored_args_mut(inst), keep);
        let record = self.record_mut(inst);
        if record.count == POOLED {
            record.args[1].0 = kept as u32;
        } else {
            record.count = kept as u16;
        }
    }

    #[inline]
    pub(crate) fn stored_args_mut(&mut self, inst: Value) -> &mut [Value] {
        let record = &mut self.records[inst.0 as usize];
        if record.count == POOLED {
            self.values.get_mut(record.list())
        } else {
            &mut record.args[..record.count as usize]
        }
    }

    #[inline(always)]
    fn store_args(&mut self, record: &mut Record, args: &[Value]) {
        self.touch();
        if args.len() <= INLINE_ARGS {
            record.args =
                std::array::from_fn(|position| args.get(position).copied().unwrap_or(Value::NONE));
            record.count = args.len() as u16;
        } else {
            record.set_list(self.values.add(args));
        }
    }
}
