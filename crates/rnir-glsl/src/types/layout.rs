//! Offsets and strides in blocks.
//!
//! The IR's own packer knows nothing of `row_major`, `offset` and `align`, so the rules are here.

use std::rc::Rc;

use rnir_ir::{Packing, Type};

use super::{Field, Size, StructId, Ty, Types};
use crate::qualifiers::Key;
use crate::report::Result;

/// The rules that hold for one part of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub packing: Packing,
    pub is_row_major: bool,
}

impl Memory {
    /// The rules inside a member.
    pub fn of_field(self, field: &Field) -> Self {
        let stated = field.qualifiers.layout.get(Key::RowMajor);
        Self { is_row_major: stated.map_or(self.is_row_major, |value| value != 0), ..self }
    }

    /// The alignment of an array, matrix or struct whose parts have this one.
    fn padded(self, align: u64) -> u64 {
        if self.packing == Packing::Std140 { align.max(16) } else { align }
    }

    /// The room of so many parts in a row.
    fn repeat(self, part: Room, count: u32) -> Room {
        let align = self.padded(part.align);
        let stride = part.size.next_multiple_of(align);
        let last = if self.packing == Packing::Scalar { part.size } else { stride };
        // A size is cut off at a point that is an error anyway, so that nothing overflows.
        let size = stride.saturating_mul(u64::from(count) - 1).saturating_add(last).min(1 << 40);
        Room { size, align, stride, padding: last - part.size + part.padding }
    }

    fn number(self, ty: Type) -> Room {
        if ty.is_matrix() {
            let (rows, columns) = (ty.components(), ty.columns());
            let (length, count) = if self.is_row_major { (columns, rows) } else { (rows, columns) };
            return self.repeat(self.number(ty.with_components(length)), count);
        }
        let (scalar, length) = (if ty.bits() == 1 { 4 } else { ty.bits() / 8 }, ty.components());
        let lanes = if self.packing == Packing::Scalar { 1 } else { length.next_power_of_two() };
        Room {
            size: (scalar * length).into(),
            align: (scalar * lanes).into(),
            stride: scalar.into(),
            padding: 0,
        }
    }

    pub fn matrix_stride(self, matrix: Type) -> u32 {
        self.number(matrix).stride as u32
    }
}

/// The bytes that a type takes.
#[derive(Clone, Copy)]
pub struct Room {
    pub size: u64,
    pub align: u64,
    /// The bytes at the end of `size` that hold nothing.
    padding: u64,
    /// From one element, column or row to the next.
    pub stride: u64,
}

#[derive(Clone)]
pub struct StructLayout {
    pub offsets: Rc<[u32]>,
    /// Where the last member ends, before any padding.
    pub end: u64,
    room: Room,
}

impl Types<'_> {
    pub fn room(&mut self, ty: Ty, memory: Memory) -> Result<Room> {
        if let Some(array) = self.as_array(ty) {
            let count = match array.size {
                Size::Known(length) | Size::Open(_, length) => length,
                Size::Implicit | Size::Runtime => 1,
            };
            return Ok(memory.repeat(self.room(array.element, memory)?, count));
        }
        Ok(match ty {
            Ty::Number(ty) => memory.number(ty),
            Ty::Struct(id) => self.struct_layout(id, memory)?.room,
            _ => memory.number(Type::U64),
        })
    }

    /// Where the members of a struct or block lie, or what is wrong with their stated offsets.
    pub fn struct_layout(&mut self, id: StructId, memory: Memory) -> Result<StructLayout> {
        if let Some(known) = self.layouts.get(&(id, memory)) {
            return Ok(known.clone());
        }
        let (mut offsets, mut end, mut align) = (Vec::new(), 0u64, memory.padded(1));
        let mut extents = smallvec::SmallVec::<[_; 16]>::new();
        for position in 0..self[id].fields.len() {
            let field = self[id].fields[position];
            let (room, layout) =
                (self.room(field.ty, memory.of_field(&field))?, field.qualifiers.layout);
            if let Some(stated) = layout.entry(Key::Offset) {
                let (name, needed) = (field.name, room.align);
                end = stated.value.into();
                ensure!(
                    end % needed == 0,
                    stated.span,
                    "`{name}` must lie at a multiple of {needed}"
                );
            }
            let offset =
                end.next_multiple_of(room.align.max(layout.get(Key::Align).unwrap_or(1).into()));
            (end, align) = (offset + room.size, align.max(room.align));
            ensure!(end < 1 << 32, field.span, "`{}` ends beyond 4 GiB", field.name);
            offsets.push(offset as u32);
            extents.push((offset, offset + room.size.saturating_sub(room.padding), position));
        }
        extents.sort_unstable();
        if let Some([(_, _, first), (_, _, second)]) =
            extents.array_windows().find(|[a, b]| a.1 > b.0)
        {
            let (first, second) = (&self[id].fields[*first], &self[id].fields[*second]);
            bail!(second.span, "`{}` overlaps `{}`", second.name, first.name);
        }
        let size =
            if memory.packing == Packing::Scalar { end } else { end.next_multiple_of(align) };
        let layout = StructLayout {
            offsets: offsets.into(),
            end,
            room: Room { size, align, stride: 0, padding: size - end },
        };
        self.layouts.insert((id, memory), layout.clone());
        Ok(layout)
    }

    /// Forgets the layouts that were worked out before implicit sizes were settled.
    pub fn forget_layouts(&mut self) {
        self.layouts.clear();
    }
}
