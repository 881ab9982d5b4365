//! The parts of instructions beyond their arguments, and the operands that decorations share.

use rnir_ir::spv::Dim;
use rnir_ir::{
    Annotation, CustomId, Generic, GenericId, IndicesId, Location, Operand, Tex, TexId, Type,
};

use super::{Encoder, Numbers, bit};
use crate::binary::Fault;
use crate::binary::codes::{DECORATED, MAX_CUSTOMS, location, operand, tex};

impl Encoder<'_> {
    /// The number of an earlier item plus one, or else zero and its definition.
    #[inline]
    fn shared(
        &mut self,
        table: impl Fn(&mut Self) -> &mut Numbers,
        index: usize,
        definition: impl FnOnce(&mut Self),
    ) {
        let number = table(self).get(index);
        self.optional(number);
        if number.is_none() {
            definition(self);
            table(self).add(index);
        }
    }

    pub(super) fn generic_id(&mut self, id: GenericId) {
        let generic = self.module.generic(id);
        self.shared(|this| &mut this.generics, id.index(), |this| this.generic(generic));
    }

    pub(super) fn tex_id(&mut self, id: TexId) {
        let tex = self.module.tex(id);
        self.shared(|this| &mut this.textures, id.index(), |this| this.tex(tex));
    }

    pub(super) fn custom_id(&mut self, id: CustomId) {
        let custom = self.module.custom_intrinsic(id);
        let definition = |this: &mut Self| {
            this.name(custom.name);
            this.list(&custom.sources, |this, &ty| this.ty(ty));
            this.ty(custom.result);
            this.list(&custom.indices, |this, &name| this.name(name));
            let divergence = match custom.divergence {
                rnir_ir::Divergence::Sources => 1,
                rnir_ir::Divergence::AfterFirst => 2,
                _ => 0,
            };
            let has_access = u8::from(custom.access.is_some());
            this.byte(custom.effects.bits() | divergence << 5 | has_access << 7);
            if let Some(access) = custom.access {
                this.number(access.modes.bits());
                this.byte(access.offset);
            }
        };
        self.shared(|this| &mut this.customs, id.index(), definition);
        if self.customs.count as usize > MAX_CUSTOMS {
            self.fault = Some(Fault::Limit("intrinsics of a user's own"));
        }
    }

    pub(super) fn generic(&mut self, generic: &Generic) {
        let decorated = if generic.annotations.is_empty() { 0 } else { DECORATED };
        self.number(
            decorated | u32::from(generic.opcode.0) << 1 | u32::from(generic.set.is_some()),
        );
        self.present_name(generic.set);
        self.operands(&generic.operands);
        self.present_annotations(&generic.annotations);
    }

    #[inline]
    pub(super) fn present_annotations(&mut self, annotations: &[Annotation]) {
        if !annotations.is_empty() {
            self.list(annotations, |this, annotation| {
                this.number(annotation.decoration.0);
                this.operands(&annotation.operands);
            });
        }
    }

    pub(super) fn operands(&mut self, operands: &[Operand]) {
        self.list(operands, |this, &operand| this.operand(operand));
    }

    fn operand(&mut self, operand: Operand) {
        match operand {
            Operand::Literal(word) => self.number(u64::from(word) << 1),
            Operand::Arg(ty) => {
                self.number(operand::ARG);
                self.ty(ty);
            }
            Operand::Text(text) => {
                self.number(operand::TEXT);
                self.name(text);
            }
            Operand::String(text) => {
                self.number(operand::STRING);
                self.name(text);
            }
            Operand::Type(ty) => {
                self.number(operand::TYPE);
                self.ty(ty);
            }
            Operand::Constant(value, ty) => {
                self.number(operand::CONSTANT);
                self.constant(value, 0);
                self.ty(ty);
            }
            Operand::Variable(var) => {
                self.number(operand::VARIABLE);
                let number = self.variable_number(var);
                self.number(number);
            }
            Operand::Function(function) => {
                self.number(operand::FUNCTION);
                self.function_number(function);
            }
            _ => self.refuse("a kind of operand that the format lacks"),
        }
    }

    /// A bit for each index that is not zero, and then those.
    pub(super) fn indices(&mut self, id: IndicesId) {
        let indices = self.module.indices(id);
        self.byte(indices.iter().rfold(0, |mask, &index| mask << 1 | u8::from(index != 0)));
        indices.iter().filter(|&&index| index != 0).for_each(|&index| self.number(index));
    }

    fn tex(&mut self, tex: &Tex) {
        let has_access = !tex.access.is_empty() || tex.scope != 0;
        let back_end =
            [tex.texture_index, tex.sampler_index, tex.texture_array_size, tex.backend_flags];
        self.number(tex.op.number());
        self.number(tex.source_mask());
        self.number(
            bit(tex::NOT_2D, tex.dim != Dim::D2)
                | bit(tex::ARRAY, tex.is_array)
                | bit(tex::SHADOW, tex.is_shadow)
                | bit(tex::TEXEL, tex.texel != Type::F32)
                | bit(tex::SPARSE, tex.is_sparse)
                | bit(tex::COMPONENT, tex.component != 0)
                | bit(tex::CAN_SPECULATE, tex.can_speculate)
                | bit(tex::GATHER_OFFSETS, tex.gather_offsets.is_some())
                | bit(tex::SIGN_EXTEND, tex.sign_extend == Some(true))
                | bit(tex::ZERO_EXTEND, tex.sign_extend == Some(false))
                | bit(tex::ACCESS, has_access)
                | bit(tex::BACK_END, back_end != [0; 4]),
        );
        self.present((tex.dim != Dim::D2).then_some(tex.dim.0));
        if tex.texel != Type::F32 {
            self.ty(tex.texel);
        }
        if tex.component != 0 {
            self.byte(tex.component);
        }
        if let Some(offsets) = tex.gather_offsets {
            self.bytes.extend(offsets.as_flattened().iter().map(|&offset| offset as u8));
        }
        if has_access {
            self.number(tex.access.bits());
            self.number(tex.scope);
        }
        if back_end != [0; 4] {
            back_end.into_iter().for_each(|number| self.number(number));
        }
    }

    /// The fields in which a location differs from the one before.
    pub(super) fn location(&mut self, now: Location, before: Location) {
        let steps = [
            now.line.wrapping_sub(before.line),
            now.column.wrapping_sub(before.column),
            now.spirv_offset.wrapping_sub(before.spirv_offset),
        ];
        let new_file = now.file.filter(|_| now.file != before.file);
        let has_end = (now.end_line, now.end_column) != (0, 0);
        let new_scope = (now.scope, now.inlined_at) != (before.scope, before.inlined_at);
        self.number(
            bit(location::END, has_end)
                | bit(location::SCOPE, new_scope)
                | bit(location::LINE, steps[0] != 0)
                | bit(location::COLUMN, steps[1] != 0)
                | bit(location::SPIRV_OFFSET, steps[2] != 0)
                | bit(location::FILE, new_file.is_some())
                | bit(location::NO_FILE, now.file.is_none() && before.file.is_some()),
        );
        for step in steps.into_iter().filter(|&step| step != 0) {
            self.number(step << 1 ^ (step as i32 >> 31) as u32);
        }
        self.present_name(new_file);
        if has_end {
            self.number(now.end_line);
            self.number(now.end_column);
        }
        for id in [now.scope, now.inlined_at].into_iter().filter(|_| new_scope) {
            self.optional(id.and_then(|id| self.debug.number(id)));
        }
    }
}
