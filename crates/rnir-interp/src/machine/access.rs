//! Addresses, and the loads and stores through them.

use rnir_ir::analysis::DerefPath;
use rnir_ir::{AluOp, Modes, Op, Type, TypeKind, Value, Var};

use super::Machine;
use crate::address::{Object, displace};
use crate::error::Consequence;
use crate::memory::Memory;
use crate::program::{Allocation, HANDLE_SIZE, Stored, as_number};
use crate::scalar::{Data, Scalar, all_after};
use crate::{Binding, Cause, Error};

/// An address moved by some bytes.
#[inline]
pub(super) fn moved(address: Scalar, bytes: i64) -> Scalar {
    Scalar { bits: displace(address.bits, bytes), ..address }
}

impl Machine<'_, '_> {
    pub(super) fn deref(&mut self, op: Op) -> Result<Scalar, Error> {
        let (parent, stored) = (self.scalar_arg(0), self.this.plan.pointee(self.arg(0)));
        match op {
            Op::DerefStruct(member) => {
                self.part_address(parent, stored, Scalar::new(member.into()), Type::U64)
            }
            Op::DerefArray => {
                self.part_address(parent, stored, self.scalar_arg(1), self.arg_type(1))
            }
            Op::DerefPtrAsArray => Ok(self.neighbour(self.arg(0), stored, self.arg(1))),
            Op::DerefCast => Ok(self.as_address(self.arg(0))),
            Op::DerefTexel => self.texel_address(),
            // A copy steps on from the first element.
            _ => Ok(parent),
        }
    }

    /// The address that a pointer, an integer or a pair of integers spells.
    pub(super) fn as_address(&mut self, value: Value) -> Scalar {
        match (self.this.plan.code.ty(value), self.value(value).to_vec()) {
            (ty, halves) if ty.is_vector() => {
                self.alu(AluOp::Bitcast, Type::U64, &[(ty, &halves)])[0]
            }
            (_, whole) => whole[0],
        }
    }

    /// The address of a member, element, column or component. A stray index still moves the
    /// address, as it would on a GPU, but leaves it undefined.
    pub(super) fn part_address(
        &mut self,
        parent: Scalar,
        whole: Stored,
        index: Scalar,
        ty: Type,
    ) -> Result<Scalar, Error> {
        let (tables, position) = (&self.program.tables, index.signed(ty));
        let is_stray =
            position < 0 || tables.length(whole.ty).is_some_and(|length| position >= length.into());
        let stray = index.undefined.or_else(|| is_stray.then(|| self.origin(Cause::StrayIndex)));
        let address = match self.descriptor(parent.bits) {
            Some((var, binding)) if tables.module.variable(var).mode() != Modes::UNIFORM => {
                let is_array = tables.module.as_array(whole.ty).is_some();
                let element = if is_array { position.try_into().unwrap_or(u32::MAX) } else { 0 };
                Scalar { bits: self.buffer(binding.element(element))?.address(), ..parent }
            }
            _ => moved(parent, tables.part(whole, position).1),
        };
        Ok(address.after(stray))
    }

    /// The address so many strides from a pointer.
    pub(super) fn neighbour(&self, pointer: Value, pointee: Stored, index: Value) -> Scalar {
        let (plan, tables) = (self.this.plan, &self.program.tables);
        let declared =
            tables.module.as_pointer(plan.code.ty(pointer)).and_then(|pointer| pointer.stride);
        let stride = declared.unwrap_or_else(|| match plan.code.op(pointer) {
            Op::DerefArray => tables.stride(plan.pointee(plan.code.arg(pointer, 0))),
            _ => tables.bytes(pointee),
        });
        let steps = self.value(index)[0];
        let bytes = steps.signed(plan.code.ty(index)).saturating_mul(stride.into());
        moved(self.value(pointer)[0], bytes).after(steps.undefined)
    }

    /// The variable and the descriptor at an address in a handle or in an array of descriptors.
    pub(super) fn descriptor(&self, address: u64) -> Option<(Var, Binding)> {
        let (Object::Descriptors(number), offset) = Object::split(address) else { return None };
        let var = *self.program.storage.descriptors.get(number)?;
        Some((var, Binding::of(self.program.module.variable(var)).element(offset / HANDLE_SIZE)))
    }

    /// A buffer. An element past those that were given is empty.
    pub(super) fn buffer(&self, binding: Binding) -> Result<Object, Error> {
        let storage = &self.program.storage;
        let past_the_end = || storage.buffer(binding.element(0)).map(|_| Object::NOWHERE);
        (storage.buffer(binding).or_else(past_the_end))
            .ok_or_else(|| Error::Inputs(format!("no buffer was given for {binding}")))
    }

    #[inline]
    pub(super) fn memory(&mut self, object: Object) -> Option<&mut Memory> {
        match object {
            Object::Common(number) => self.memories.get_mut(number),
            Object::Private(number) => self.this.memories.get_mut(number),
            _ => None,
        }
    }

    /// The bytes from an address to the end of its memory.
    pub(super) fn bytes_after(&mut self, address: u64) -> u64 {
        let (object, offset) = Object::split(address);
        self.memory(object)
            .map_or(0, |memory| memory.bytes().len() as u64)
            .saturating_sub(offset.into())
    }

    pub(super) fn load(&mut self, address: Scalar, stored: Stored) -> Result<Data, Error> {
        self.check_bound(address.bits, stored.ty)?;
        let tables = &self.program.tables;
        let mut scalars = Data::with_capacity(tables.scalars(stored.ty) as usize);
        tables.visit(stored, address.bits, 0, &mut |address, ty| {
            self.note_access(address, false);
            let scalar = self.read(address, as_number(ty));
            let scalar =
                scalar.unwrap_or_else(|| Scalar::undefined(self.origin(Cause::OutOfBounds)));
            scalars.push(self.located(scalar));
        });
        self.outputs.has_stray_load |= address.undefined.is_some();
        Ok(all_after(scalars, address.undefined))
    }

    /// Stores the components in `mask`, or all if that is 0.
    pub(super) fn store(
        &mut self,
        address: Scalar,
        stored: Stored,
        scalars: &[Scalar],
        mask: u32,
    ) -> Result<(), Error> {
        self.check_bound(address.bits, stored.ty)?;
        if self.this.is_helper && self.outlives_the_run(address.bits) {
            return Ok(());
        }
        let address = self.decisive(address, Consequence::Address);
        self.outputs.steps += scalars.len() as u64 / 16;
        let mut scalars = (0..).zip(scalars);
        self.program.tables.visit(stored, address, 0, &mut |address, ty| {
            let next =
                scalars.next().filter(|&(lane, _)| mask == 0 || mask.unbounded_shr(lane) & 1 == 1);
            if let Some((_, &scalar)) = next {
                let scalar = self.located(scalar);
                if self.settings.watches_races
                    && self.read(address, as_number(ty)).is_some_and(|old| old != scalar)
                {
                    self.note_access(address, true);
                }
                if self.write(address, as_number(ty), scalar).is_none() {
                    self.report(Cause::OutOfBounds, Consequence::LostWrite);
                }
            }
        });
        Ok(())
    }

    /// Refuses an access to descriptors that is for anything but handles.
    fn check_bound(&self, address: u64, ty: Type) -> Result<(), Error> {
        let Some((_, binding)) = self.descriptor(address) else { return Ok(()) };
        let module = self.program.module;
        match module.kind(module.innermost_element(ty)) {
            TypeKind::Numeric | TypeKind::Matrix | TypeKind::Struct(_) => {
                self.buffer(binding)?;
                Err(self.unsupported("a uniform outside a block"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn outlives_the_run(&mut self, address: u64) -> bool {
        match Object::split(address).0 {
            Object::Image(_) => true,
            object => self.memory(object).is_some_and(|memory| memory.outlives_the_run()),
        }
    }

    pub(super) fn read(&mut self, address: u64, ty: Type) -> Option<Scalar> {
        match Object::split(address) {
            (Object::Interface(number), offset) => {
                let variable = self.program.storage.interface.variables.get(number)?;
                let mut scalar =
                    [self.read_port(variable.terminals.get(&offset)?.port, variable.is_output)];
                crate::scalar::truncate(&mut scalar, ty);
                Some(scalar[0])
            }
            (Object::Descriptors(_), _) => {
                Some(Scalar::new(self.handle(self.descriptor(address)?.1)))
            }
            (Object::Image(number), index) => {
                Some(self.images.get(number)?.1.texels.get(index as usize)?[0])
            }
            (object, offset) => self.memory(object)?.read(offset, ty),
        }
    }

    fn write(&mut self, address: u64, ty: Type, scalar: Scalar) -> Option<()> {
        match Object::split(address) {
            (Object::Interface(number), offset) => {
                let variable = self.program.storage.interface.variables.get(number)?;
                self.write_port(variable.terminals.get(&offset)?.port, ty, scalar);
            }
            (Object::Image(number), index) => self.texel_mut(number, index as usize)?[0] = scalar,
            (object, offset) => self.memory(object)?.write(offset, ty, scalar)?,
        }
        Some(())
    }

    pub(super) fn copy(&mut self, to: Value, from: Value) -> Result<(), Error> {
        let (mut target, mut source) = (self.this.plan.pointee(to), self.this.plan.pointee(from));
        if source.ty.is_void() {
            source = target;
        } else if target.ty.is_void() {
            target = source;
        }
        let count = self
            .wildcards(from)
            .iter()
            .fold(1u64, |count, &(length, _)| count.saturating_mul(length.into()));
        if count.saturating_mul(self.program.tables.scalars(source.ty).max(1).into()) > 1 << 24 {
            return Err(Error::TooLarge("a copy"));
        }
        self.outputs.steps += count / 4;
        let elements: Vec<_> = (0..count)
            .map(|n| self.load(self.element(from, n), source))
            .collect::<Result<_, _>>()?;
        (0..)
            .zip(elements)
            .try_for_each(|(n, scalars)| self.store(self.element(to, n), target, &scalars, 0))
    }

    /// The length and stride of each wildcard in a chain of derefs, from the innermost.
    fn wildcards(&self, address: Value) -> Vec<(u32, u32)> {
        let (plan, tables) = (self.this.plan, &self.program.tables);
        let path = DerefPath::of(plan.code, address);
        let wholes = path.wildcards(plan.code).rev().map(|whole| plan.pointee(whole));
        wholes.map(|whole| (tables.length(whole.ty).unwrap_or(0), tables.stride(whole))).collect()
    }

    /// One of the addresses that a deref with wildcards stands for.
    fn element(&self, deref: Value, mut number: u64) -> Scalar {
        self.wildcards(deref).into_iter().fold(self.value(deref)[0], |address, (length, stride)| {
            let index = number % u64::from(length.max(1));
            number /= u64::from(length.max(1));
            moved(address, (index * u64::from(stride)) as i64)
        })
    }

    /// Makes variables uninitialized, and then runs their initializers.
    pub(super) fn reset(&mut self, allocations: &[Allocation]) -> Result<(), Error> {
        for &Allocation { object, bytes, .. } in allocations {
            self.outputs.steps += u64::from(bytes) / 1024;
            self.memory(object).expect("an allocation is memory").reset(bytes);
        }
        allocations
            .iter()
            .filter_map(|allocation| allocation.var)
            .try_for_each(|var| self.initialize(var))
    }

    pub(super) fn initialize(&mut self, var: Var) -> Result<(), Error> {
        let variable = self.program.module.variable(var);
        let Some(initializer) = variable.initializer else { return Ok(()) };
        let scalars = self.value(initializer).to_vec();
        self.store(*self.program.storage.address(var), variable.ty().into(), &scalars, 0)?;
        // It precedes every invocation, and so races with none.
        if !variable.mode().intersects(Modes::LOCAL | Modes::OUTPUT) {
            self.accesses.forget_shared();
        }
        Ok(())
    }
}
