//! The address that each deref stands for.

use rnir_ir::{
    Access, BaseType, Builder, Cursor, Flags, Index, Intrinsic, Layout, LayoutError, Modes, Op,
    Packing, Type, Value, Var,
};
use rustc_hash::FxHashMap;

use super::BUFFERS;
use super::placement::{Placement, access_of};
use crate::PassError;
use crate::lower::support::{Job, pointer_bits, pointer_bits_type};

/// Where the mode of a generic pointer stands in its bits.
pub const TAG_SHIFT: u32 = 62;

/// The top two bits of a generic pointer into these modes. Any others mean global memory.
pub const TAGS: [(Modes, u64); 2] = [(Modes::SHARED, 1), (Modes::LOCAL, 2)];

/// A place in memory, and what lies there.
#[derive(Clone, Copy)]
pub struct Address {
    pub modes: Modes,
    buffer: Buffer,
    /// The offset is the sum of these two, so that constants gather without instructions.
    dynamic: Option<Value>,
    constant: u64,
    pub layout: Layout,
    pub access: Access,
}

#[derive(Clone, Copy)]
enum Buffer {
    None,
    /// Some buffers of an array. The offset counts them so far.
    Among(Var),
    Index(Value),
}

impl Address {
    fn offset_type(&self) -> Type {
        pointer_bits_type(self.modes).component()
    }

    /// This address, `bytes` further on.
    pub fn plus(self, bytes: u64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), ..self }
    }

    /// The offset in its memory, or all 64 bits of a global or generic address.
    pub fn offset(&self, b: &mut Builder) -> Value {
        // It wraps around, as the arithmetic of addresses does.
        let constant = b.module_mut().const_splat(self.offset_type(), self.constant);
        match self.dynamic {
            Some(dynamic) if self.constant == 0 => dynamic,
            Some(dynamic) => b.iadd(dynamic, constant),
            None => constant,
        }
    }

    pub fn buffer(&self) -> Option<Value> {
        if let Buffer::Index(index) = self.buffer { Some(index) } else { None }
    }

    /// The bits that stand for it as a value.
    pub fn bits(&self, b: &mut Builder) -> Value {
        let offset = self.offset(b);
        if self.offset_type() == Type::U64 {
            return offset;
        }
        let buffer = self.buffer().unwrap_or_else(|| b.imm(0));
        b.vec([offset, buffer])
    }

    /// The bits of a generic pointer to it, if those reach its memory.
    fn generic_bits(&self, b: &mut Builder) -> Option<Value> {
        if self.offset_type() == Type::U64 {
            return Some(self.offset(b));
        }
        let (tag, offset) = (tag_of(self.modes)?, self.offset(b));
        let wide = b.u2u(offset, 64);
        Some(b.ior(wide, tag << TAG_SHIFT))
    }

    /// This address, a signed number of strides further on.
    fn indexed(mut self, b: &mut Builder, index: Value, stride: u32) -> Self {
        if let Some(known) = b.module().as_lanes(index) {
            return self.plus((known.signed(0) as u64).wrapping_mul(stride.into()));
        }
        let index = b.convert(index, BaseType::Int, BaseType::Uint, self.offset_type().bits());
        let bytes = if stride == 1 { index } else { b.imul(index, stride) };
        self.dynamic = Some(self.dynamic.map_or(bytes, |dynamic| b.iadd(dynamic, bytes)));
        self
    }
}

fn tag_of(modes: Modes) -> Option<u64> {
    TAGS.into_iter().find(|&(tagged, _)| modes.must_be(tagged)).map(|(_, tag)| tag)
}

/// The addresses of one body's derefs. Each is computed beside its deref, when it is first needed.
pub struct Addresses<'a> {
    pub placement: &'a Placement,
    pub job: &'a Job,
    /// A pointer that a generic instruction made has no address, unless it is global.
    known: FxHashMap<Value, Option<Address>>,
}

impl<'a> Addresses<'a> {
    pub fn new(placement: &'a Placement, job: &'a Job) -> Self {
        Self { placement, job, known: FxHashMap::default() }
    }

    /// The address of a value, if it is a pointer that is lowered.
    pub fn of(&mut self, b: &mut Builder, pointer: Value) -> Result<Option<Address>, PassError> {
        if !self.placement.covers(b, pointer) {
            return Ok(None);
        }
        let parent = |&step: &Value| {
            b.args(step)
                .next()
                .filter(|&parent| b.op(step).is_deref() && !b.modes(parent).is_empty())
        };
        let unknown = std::iter::successors(Some(pointer), parent)
            .take_while(|step| !self.known.contains_key(step));
        let (steps, cursor): (Vec<Value>, _) = (unknown.collect(), b.cursor);
        for &step in steps.iter().rev() {
            b.cursor = Cursor::After(step);
            let address = self.compute(b, step)?.map(|address| choose_buffer(b, step, address));
            self.known.insert(step, address);
        }
        b.cursor = cursor;
        match self.known[&pointer] {
            Some(Address { buffer: Buffer::Among(_), .. }) => {
                Err(self.job.error("an array of buffers is used as a whole"))
            }
            address => Ok(address),
        }
    }

    fn compute(&self, b: &mut Builder, step: Value) -> Result<Option<Address>, PassError> {
        let (op, modes) = (b.op(step), b.modes(step));
        let parent = b
            .args(step)
            .next()
            .filter(|_| op.is_deref())
            .and_then(|parent| self.known.get(&parent));
        let address = match (op, parent) {
            (_, Some(None)) => return Ok(None),
            (Op::DerefCast, Some(&Some(parent))) if parent.modes == modes => {
                self.layout(b, step).map(|layout| Address { layout, ..parent })
            }
            (Op::DerefCast, Some(Some(parent))) => {
                let reason = "only a local, shared or global pointer can be cast to another mode";
                let bits = parent.generic_bits(b).ok_or_else(|| self.job.error(reason))?;
                self.at_bits(b, step, bits)
            }
            (Op::DerefCast, None) => self.at_bits(b, step, b.arg(step, 0)),
            (_, Some(&Some(parent))) => descend(b, step, parent),
            (Op::Variable(var), _) => self.at_variable(b, var),
            (Op::Constant, _) => {
                let null = b.module_mut().const_null(pointer_bits_type(modes));
                self.at_bits(b, step, null)
            }
            _ if modes == Modes::GLOBAL => {
                let bits = pointer_bits(b, step);
                self.at_bits(b, step, bits)
            }
            (Op::Generic(_) | Op::Custom(..), _) => return Ok(None),
            _ => {
                return Err(self.job.error(
                    "a pointer is kept in a variable or a composite: run `optimize` first",
                ));
            }
        };
        self.job.laid_out(address).map(Some)
    }

    fn at_variable(&self, b: &mut Builder, var: Var) -> Result<Address, LayoutError> {
        let variable = b.module().variable(var);
        let (modes, access) = (variable.mode(), access_of(variable.attributes.qualifiers));
        let buffer = if modes.may_be(BUFFERS) { Buffer::Among(var) } else { Buffer::None };
        let constant = self.placement.offset(var).unwrap_or(0).into();
        Ok(Address {
            modes,
            buffer,
            dynamic: None,
            constant,
            layout: self.layout(b, var.into())?,
            access,
        })
    }

    fn at_bits(
        &self,
        b: &mut Builder,
        pointer: Value,
        mut bits: Value,
    ) -> Result<Address, LayoutError> {
        let modes = b.modes(pointer);
        let shape = pointer_bits_type(modes);
        if !b.ty(bits).same_shape(shape) {
            bits = b.bitcast(bits, shape.bits());
        }
        let buffer =
            if modes.may_be(BUFFERS) { Buffer::Index(b.channel(bits, 1)) } else { Buffer::None };
        let (dynamic, access) = (Some(b.channel(bits, 0)), self.placement.untraced_access);
        Ok(Address {
            modes,
            buffer,
            dynamic,
            constant: 0,
            layout: self.layout(b, pointer)?,
            access,
        })
    }

    fn layout(&self, b: &mut Builder, pointer: Value) -> Result<Layout, LayoutError> {
        let ty = b.pointee(pointer);
        let is_explicit = b.modes(pointer).must_be(BUFFERS | Modes::PUSH_CONSTANT | Modes::GLOBAL);
        Ok(Layout::of(if is_explicit || ty.is_void() {
            ty
        } else {
            b.module_mut().laid_out(ty, Packing::Scalar)?
        }))
    }
}

/// The address of a member, an element or a neighbour.
fn descend(b: &mut Builder, step: Value, parent: Address) -> Result<Address, LayoutError> {
    let (module, whole) = (b.module(), parent.layout);
    match (b.op(step), parent.buffer) {
        (Op::DerefStruct(member), _) => {
            let (offset, layout) = whole.part(module, member)?;
            let qualifiers = module
                .as_struct(whole.ty())
                .map(|found| found.members[member as usize].attributes.qualifiers);
            let access = parent.access | access_of(qualifiers.unwrap_or_default());
            Ok(Address { layout, access, ..parent.plus(offset.into()) })
        }
        (Op::DerefArray, Buffer::Among(_)) => {
            let (element, mut buffers) = (b.pointee(step), 1u32);
            let inner = std::iter::successors(module.as_array(element), |array| {
                module.as_array(array.element)
            });
            for array in inner {
                buffers = buffers.wrapping_mul(array.length.known()?);
            }
            Ok(Address {
                layout: Layout::of(element),
                ..parent.indexed(b, b.arg(step, 1), buffers)
            })
        }
        (Op::DerefArray, _) => {
            let (stride, (_, layout)) = (whole.stride(module)?, whole.part(module, 0)?);
            Ok(Address { layout, ..parent.indexed(b, b.arg(step, 1), stride) })
        }
        (Op::DerefPtrAsArray, _) => {
            let stride = pointer_stride(b, b.arg(step, 0))?;
            Ok(parent.indexed(b, b.arg(step, 1), stride))
        }
        _ => Err(LayoutError::Opaque),
    }
}

/// The bytes between what a pointer points to and its neighbours.
pub fn pointer_stride(b: &mut Builder, pointer: Value) -> Result<u32, LayoutError> {
    let (pointee, stated) =
        (b.pointee(pointer), b.module().as_pointer(b.ty(pointer)).and_then(|found| found.stride));
    stated.map_or_else(|| Ok(b.module_mut().size_and_align(pointee, Packing::Scalar)?.0), Ok)
}

/// Makes the index of a buffer, once a chain has come down to a single one.
fn choose_buffer(b: &mut Builder, step: Value, address: Address) -> Address {
    let Buffer::Among(var) = address.buffer else { return address };
    if b.module().as_array(b.pointee(step)).is_some() {
        return address;
    }
    let (element, variable) = (address.offset(b), b.module().variable(var));
    let place =
        [(Index::Set, variable.set.unwrap_or(0)), (Index::Binding, variable.binding.unwrap_or(0))];
    let index = b.intrinsic(Intrinsic::ResourceIndex, Type::U32, &[element], &place);
    let flags = (b.flags(step) | b.flags(element)) & Flags::NON_UNIFORM;
    b.set_flags(index, flags);
    Address { buffer: Buffer::Index(index), dynamic: None, constant: 0, ..address }
}
