//! Transform feedback: where outputs lie in its buffers.

use std::collections::BTreeMap;

use super::Checker;
use crate::qualifiers::{Key, LayoutEntry, Qualifiers};
use crate::report::Result;
use crate::types::{Contents, Field, Ty};

#[derive(Default)]
pub struct Buffer {
    /// The end of each output, by its start.
    captured: BTreeMap<u32, u32>,
    align: u32,
    stride: Option<LayoutEntry>,
    is_used: bool,
}

impl<'a> Checker<'a, '_> {
    /// The alignment of a type, which is that of its widest scalar.
    fn feedback_align(&self, ty: Ty) -> u32 {
        let sizes = [(Contents::BITS_64, 8), (Contents::BITS_32, 4), (Contents::BITS_16, 2)];
        sizes
            .into_iter()
            .find(|&(contents, _)| self.types().has(ty, contents))
            .map_or(1, |(_, bytes)| bytes)
    }

    fn feedback_size(&mut self, ty: Ty) -> Result<u32> {
        let memory =
            crate::types::Memory { packing: rnir_ir::Packing::Scalar, is_row_major: false };
        let room = self.program.types.room(ty, memory)?;
        Ok(room.size.next_multiple_of(room.align).min(1 << 20) as u32)
    }

    /// Notes a declaration's buffer and stride, and what it puts at an offset. Gives where that ends.
    pub(super) fn capture(
        &mut self,
        qualifiers: &Qualifiers,
        offset: Option<LayoutEntry>,
        ty: Ty,
    ) -> Result<Option<u32>> {
        let layout = qualifiers.layout;
        let number = layout.get(Key::XfbBuffer).unwrap_or(0) as usize;
        let is_used = offset.is_some() || layout.has(Key::XfbBuffer) || layout.has(Key::XfbStride);
        self.interface.feedback[number].is_used |= is_used;
        if let Some(stride) = layout.entry(Key::XfbStride) {
            let first = *self.interface.feedback[number].stride.get_or_insert(stride);
            if first.value != stride.value {
                return Err(error!(stride.span, "this buffer has another stride")
                    .note_at(first.span, "stated here"));
            }
        }
        let Some(LayoutEntry { value: start, span, .. }) = offset else { return Ok(None) };
        let (align, end) = (self.feedback_align(ty), start.saturating_add(self.feedback_size(ty)?));
        ensure!(
            !self.types().has(ty, Contents::UNSIZED),
            span,
            "an array in transform feedback needs a size"
        );
        ensure!(start % align == 0, span, "this must lie at a multiple of {align} bytes");
        ensure!(end <= 1 << 20, span, "this is too large for transform feedback");
        let buffer = &mut self.interface.feedback[number];
        let is_free =
            buffer.captured.range(..end).next_back().is_none_or(|(_, &before)| before <= start);
        ensure!(is_free, span, "this overlaps another output in its buffer");
        buffer.captured.insert(start, end);
        buffer.align = buffer.align.max(align);
        Ok(Some(end))
    }

    /// Gives each member of a block its offset, if the block has one, which it then has no more.
    pub(super) fn place_feedback(
        &mut self,
        block: &mut Qualifiers<'a>,
        fields: &mut [Field<'a>],
    ) -> Result {
        self.capture(block, None, Ty::Void)?;
        let mut next = block.layout.get(Key::XfbOffset);
        for field in fields {
            let own = field.qualifiers.layout;
            for key in [Key::XfbBuffer, Key::Stream] {
                if let Some(entry) = own.entry(key) {
                    ensure!(
                        entry.value == block.layout.get(key).unwrap_or(0),
                        entry.span,
                        "this contradicts the block"
                    );
                }
            }
            let value = next.map(|next| next.next_multiple_of(self.feedback_align(field.ty)));
            let offset = own.entry(Key::XfbOffset).or(value.map(|value| LayoutEntry {
                key: Key::XfbOffset,
                value,
                span: field.span,
            }));
            let layout = self.inheriting(own, block.layout, &[Key::XfbBuffer]);
            let end = self.capture(&Qualifiers { layout, ..field.qualifiers }, offset, field.ty)?;
            next = next.and(end);
            field.qualifiers.layout = offset.map_or(own, |offset| self.with_entry(own, offset));
        }
        if block.layout.has(Key::XfbOffset) {
            block.layout = self.without_key(block.layout, Key::XfbOffset);
        }
        Ok(())
    }

    /// Gives each buffer its stride, if the shader uses transform feedback at all.
    pub(super) fn settle_feedback(&mut self) -> Result {
        if !self.interface.feedback.iter().any(|buffer| buffer.is_used) {
            return Ok(());
        }
        for (buffer, settled) in
            self.interface.feedback.iter().zip(&mut self.program.feedback_strides)
        {
            let (align, end) =
                (buffer.align.max(1), buffer.captured.values().last().copied().unwrap_or(0));
            if let Some(LayoutEntry { value, span, .. }) = buffer.stride {
                ensure!(
                    value >= end && value % align == 0,
                    span,
                    "the stride must be a multiple of {align}, and at least {end}"
                );
            }
            *settled =
                Some(buffer.stride.map_or(end.next_multiple_of(align), |stride| stride.value));
        }
        Ok(())
    }
}
