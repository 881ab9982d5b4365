//! Where the parts of a type lie: among a value's scalars, and in memory.
//!
//! Explicit offsets and strides are obeyed, and whatever has none is packed tightly. Unlike the
//! IR's layout queries this knows the specialization, so every array has a length.

use std::ops::Range;

use rnir_ir::{Length, Member, Type, TypeKind};

use super::Tables;
use crate::Error;
use crate::address::displace;
use crate::memory::scalar_size;

/// The bytes of a pointer or a handle.
pub(crate) const HANDLE_SIZE: u32 = 8;

/// The layout of an interned type. Sizes saturate, and leave out a runtime array.
#[derive(Clone, Debug, Default)]
pub(super) struct Layout {
    scalars: u32,
    bytes: u32,
    length: u32,
    /// The first scalar and the first byte of each member.
    members: Vec<(u32, u32)>,
}

/// How matrices are stored, which the member that holds them says.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Majorness {
    #[default]
    Packed,
    Columns(u32),
    Rows(u32),
}

impl Majorness {
    pub fn of(member: &Member) -> Self {
        let order = if member.row_major { Self::Rows } else { Self::Columns };
        member.matrix_stride.map_or(Self::Packed, order)
    }
}

/// A type as it lies in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stored {
    pub ty: Type,
    pub majorness: Majorness,
}

impl From<Type> for Stored {
    fn from(ty: Type) -> Self {
        Self { ty, majorness: Majorness::Packed }
    }
}

impl Tables<'_> {
    pub(super) fn prepare_type(&mut self, ty: Type) -> Result<(), Error> {
        let Some(index) = ty.index().filter(|&index| self.layouts[index].is_none()) else {
            return Ok(());
        };
        let mut layout = Layout::default();
        match self.module.kind(ty) {
            TypeKind::Array(array) => {
                self.prepare_type(array.element)?;
                layout.length = match array.length {
                    Length::Known(length) => length,
                    Length::Spec(length) => self.number(length)?,
                    Length::Runtime => 0,
                };
                layout.scalars = self.scalars(array.element).saturating_mul(layout.length);
                layout.bytes = self.stride(ty.into()).saturating_mul(layout.length);
            }
            TypeKind::Struct(definition) => {
                for member in &definition.members {
                    self.prepare_type(member.ty)?;
                    let offset = member.offset.unwrap_or(layout.bytes);
                    let bytes =
                        self.bytes(Stored { ty: member.ty, majorness: Majorness::of(member) });
                    layout.members.push((layout.scalars, offset));
                    layout.scalars = layout.scalars.saturating_add(self.scalars(member.ty));
                    layout.bytes = layout.bytes.max(offset.saturating_add(bytes));
                }
            }
            _ => (layout.scalars, layout.bytes) = (1, HANDLE_SIZE),
        }
        self.layouts[index] = Some(layout);
        Ok(())
    }

    fn layout(&self, ty: Type) -> Option<&Layout> {
        self.layouts[ty.index()?].as_ref()
    }

    /// The scalars in a value.
    pub fn scalars(&self, ty: Type) -> u32 {
        self.layout(ty).map_or(ty.components() * ty.columns().max(1), |layout| layout.scalars)
    }

    /// The bytes in memory.
    pub fn bytes(&self, Stored { ty, majorness }: Stored) -> u32 {
        match (self.layout(ty), majorness) {
            (Some(layout), _) => layout.bytes,
            (_, Majorness::Columns(stride)) if ty.is_matrix() => {
                stride.saturating_mul(ty.columns())
            }
            (_, Majorness::Rows(stride)) if ty.is_matrix() => {
                stride.saturating_mul(ty.components())
            }
            _ => self.scalars(ty) * scalar_size(ty),
        }
    }

    /// The number of parts, unless it is a runtime array or has none.
    pub fn length(&self, ty: Type) -> Option<u32> {
        match self.module.as_array(ty).map(|array| array.length) {
            Some(Length::Spec(_)) => self.layout(ty).map(|layout| layout.length),
            _ => self.module.part_count(ty),
        }
    }

    /// The bytes from one element, column or component to the next.
    pub fn stride(&self, Stored { ty, majorness }: Stored) -> u32 {
        match (self.module.as_array(ty), majorness) {
            (Some(array), _) => {
                array.stride.unwrap_or(self.bytes(Stored { ty: array.element, majorness }))
            }
            (_, Majorness::Columns(stride)) if ty.is_matrix() => stride,
            (_, Majorness::Packed) if ty.is_matrix() => self.bytes(ty.column().into()),
            (_, Majorness::Rows(stride)) if !ty.is_matrix() => stride,
            _ => scalar_size(ty),
        }
    }

    /// A part of what is stored, and its offset in bytes.
    pub fn part(&self, whole: Stored, index: i64) -> (Stored, i64) {
        if let (Some(definition), Some(layout)) =
            (self.module.as_struct(whole.ty), self.layout(whole.ty))
        {
            let member = &definition.members[index as usize];
            let stored = Stored { ty: member.ty, majorness: Majorness::of(member) };
            return (stored, layout.members[index as usize].1.into());
        }
        let ty = self.module.part_type(whole.ty, 0).unwrap_or(whole.ty);
        (Stored { ty, ..whole }, index.saturating_mul(self.stride(whole).into()))
    }

    /// The type of a part of a value and the range of its scalars, if there is such a part.
    pub fn part_scalars(&self, whole: Type, index: u32) -> Option<(Type, Range<usize>)> {
        let ty =
            self.module.part_type(whole, index).filter(|_| Some(index) < self.length(whole))?;
        let member = self.layout(whole).and_then(|layout| layout.members.get(index as usize));
        let count = self.scalars(ty) as usize;
        let first = member.map_or(index as usize * count, |&(first, _)| first as usize);
        Some((ty, first..first + count))
    }

    /// Visits the address and the type of each scalar in what is stored at an address, with
    /// `runtime_length` elements in a runtime array. Pointers and handles count as scalars.
    #[inline]
    pub fn visit(
        &self,
        stored: Stored,
        address: u64,
        runtime_length: u32,
        visit: &mut impl FnMut(u64, Type),
    ) {
        if !stored.ty.is_numeric() {
            return self.visit_parts(stored, address, runtime_length, visit);
        }
        let (component, stride) = (stored.ty.component(), i64::from(self.stride(stored)));
        for lane in 0..stored.ty.components() {
            visit(displace(address, i64::from(lane) * stride), component);
        }
    }

    fn visit_parts(
        &self,
        stored: Stored,
        address: u64,
        runtime_length: u32,
        mut visit: &mut dyn FnMut(u64, Type),
    ) {
        let count = match (self.length(stored.ty), self.module.as_array(stored.ty)) {
            (_, Some(array)) if self.scalars(array.element) == 0 => 0,
            (Some(count), _) => count,
            (None, Some(_)) => runtime_length,
            (None, None) if stored.ty.is_void() => 0,
            (None, None) => return visit(address, stored.ty),
        };
        for index in 0..count {
            let (part, offset) = self.part(stored, index.into());
            self.visit(part, displace(address, offset), runtime_length, &mut visit);
        }
    }
}

/// The number that a visited scalar is in memory.
pub(crate) fn as_number(ty: Type) -> Type {
    if ty.is_scalar() { ty } else { Type::U64 }
}
