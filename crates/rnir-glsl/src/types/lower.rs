//! GLSL's types and qualifiers as the IR's.

use rnir_ir::spv::{Decoration, ImageFormat, Opcode};
use rnir_ir::{
    Annotation, ArrayType, Attributes, BaseType, BlockKind, Generic, Length, Member, Modes, Module,
    Operand, Qualifiers as Ir, StructType, Type,
};
use rustc_hash::FxHashMap;

use super::{Dimension, Field, ImageKind, Memory, Size, StructId, Ty, Types};
use crate::qualifiers::{Key, Marks, Qualifiers, Storage};
use crate::report::Result;

#[derive(Default)]
pub struct Lowered {
    structs: FxHashMap<(StructId, Option<Memory>), Type>,
    /// What the references to each block point to.
    referents: FxHashMap<StructId, Type>,
    /// Those of them that have no members yet, because a block may refer to itself.
    undefined: Vec<StructId>,
}

impl Types<'_> {
    /// The type of a value, which has no layout.
    #[inline]
    pub fn lower(&mut self, module: &mut Module, ty: Ty) -> Result<Type> {
        match ty {
            Ty::Number(ty) => Ok(ty),
            _ => self.lower_in(module, ty, None, ImageFormat::UNKNOWN),
        }
    }

    /// The type of something that lies in a block's memory, or whose images have a format.
    pub fn lower_in(
        &mut self,
        module: &mut Module,
        ty: Ty,
        memory: Option<Memory>,
        format: ImageFormat,
    ) -> Result<Type> {
        Ok(match ty {
            Ty::Void | Ty::String => Type::VOID,
            // A bool has no size, so in memory it is a whole word.
            Ty::Number(ty) if memory.is_some() && ty.base() == BaseType::Bool => {
                Type::U32.with_components(ty.components())
            }
            Ty::Number(ty) => ty,
            Ty::Array(id) => {
                let array = self.arrays[id.0 as usize].0;
                let length = match array.size {
                    Size::Known(length) => Length::Known(length),
                    Size::Open(length, _) => Length::Spec(length),
                    Size::Implicit | Size::Runtime => Length::Runtime,
                };
                let element = self.lower_in(module, array.element, memory, format)?;
                let mut lowered = ArrayType::new(element, length);
                if let Some(memory) = memory {
                    lowered.stride = Some(self.room(ty, memory)?.stride as u32);
                }
                module.array_type(lowered)
            }
            Ty::Struct(id) => {
                let memory = self[id].memory.or(memory);
                if let Some(&known) = self.lowered.structs.get(&(id, memory)) {
                    return Ok(known);
                }
                let definition = self.definition(module, id, memory)?;
                let lowered = module.add_struct(definition);
                self.lowered.structs.insert((id, memory), lowered);
                lowered
            }
            Ty::Reference(id) => {
                let Lowered { referents, undefined, .. } = &mut self.lowered;
                let referent = *referents.entry(id).or_insert_with(|| {
                    undefined.push(id);
                    module.add_struct(StructType::default())
                });
                module.pointer_to(referent, Modes::GLOBAL)
            }
            Ty::Image(image) => {
                let lowered = module.image_type(image.lowered(format));
                // From SPIR-V 1.6 on, no buffer goes with a sampler.
                let is_alone = image.dimension == Dimension::Buffer && self.spirv >= 6;
                let is_combined = image.kind == ImageKind::Combined && !is_alone;
                if is_combined { module.sampled_image_type(lowered) } else { lowered }
            }
            Ty::Sampler { .. } => module.sampler_type(),
            Ty::AccelerationStructure => {
                module.generic_type(Generic::new(Opcode::TYPE_ACCELERATION_STRUCTURE_KHR, []))
            }
            Ty::RayQuery => module.generic_type(Generic::new(Opcode::TYPE_RAY_QUERY_KHR, [])),
            Ty::Cooperative(id) => {
                let matrix = self.cooperatives[id.0 as usize];
                let parameters = matrix
                    .parameters
                    .map(|value| Operand::Constant(value, module.constant_type(value)));
                let operands = [Operand::Type(matrix.component)].into_iter().chain(parameters);
                module.generic_type(Generic::new(Opcode::TYPE_COOPERATIVE_MATRIX_KHR, operands))
            }
        })
    }

    /// Gives their members to the blocks that references point to, and tells which those are. It is
    /// for after the checker, when every block has been read.
    pub fn define_referents(&mut self, module: &mut Module) -> Result<Vec<StructId>> {
        let mut defined = Vec::new();
        while let Some(id) = self.lowered.undefined.pop() {
            let mut definition = self.definition(module, id, self[id].memory)?;
            definition.block = BlockKind::Interface;
            module.define_struct(self.lowered.referents[&id], definition);
            defined.push(id);
        }
        Ok(defined)
    }

    fn definition(
        &mut self,
        module: &mut Module,
        id: StructId,
        memory: Option<Memory>,
    ) -> Result<StructType> {
        let mut definition = StructType::default();
        definition.name = Some(module.intern_name(self[id].name));
        definition.block = match self[id].block.map(|block| (block.storage, block.layout)) {
            None => BlockKind::None,
            Some((Storage::Buffer, layout))
                if !self.uses_storage_buffer_class && !layout.has(Key::ShaderRecord) =>
            {
                BlockKind::Buffer
            }
            Some(_) => BlockKind::Interface,
        };
        let layout = memory.map(|memory| self.struct_layout(id, memory)).transpose()?;
        definition.members.reserve_exact(self[id].fields.len());
        for position in 0..self[id].fields.len() {
            let field = self[id].fields[position];
            let mut member = self.member(module, &field, memory.map(|it| it.of_field(&field)))?;
            member.offset = member.offset.or(layout.as_ref().map(|it| it.offsets[position]));
            definition.members.push(member);
        }
        Ok(definition)
    }

    fn member(
        &mut self,
        module: &mut Module,
        field: &Field,
        memory: Option<Memory>,
    ) -> Result<Member> {
        let mut member =
            Member::new(self.lower_in(module, field.ty, memory, ImageFormat::UNKNOWN)?);
        member.name = Some(module.intern_name(field.name));
        member.attributes = self.attributes(&field.qualifiers, field.ty);
        member.attributes.built_in = field.built_in;
        member.offset = field.qualifiers.layout.get(Key::XfbOffset);
        if let (Some(memory), Ty::Number(matrix)) = (memory, self.innermost(field.ty))
            && matrix.is_matrix()
        {
            member.matrix_stride = Some(memory.matrix_stride(matrix));
            member.row_major = memory.is_row_major;
        }
        Ok(member)
    }

    /// Whether precision qualifiers mean anything for a type.
    pub fn takes_precision(&self, ty: Ty) -> bool {
        match self.innermost(ty) {
            Ty::Number(ty) => ty.bits() == 32,
            other => matches!(other, Ty::Image(_) | Ty::Sampler { .. }),
        }
    }

    /// The decorations that variables, members and parameters have in common.
    pub fn attributes(&self, qualifiers: &Qualifiers, ty: Ty) -> Attributes {
        const PAIRS: [(Marks, Ir); 11] = [
            (Marks::FLAT, Ir::FLAT),
            (Marks::NO_PERSPECTIVE, Ir::NO_PERSPECTIVE),
            (Marks::CENTROID, Ir::CENTROID),
            (Marks::SAMPLE, Ir::SAMPLE),
            (Marks::PATCH, Ir::PATCH),
            (Marks::INVARIANT, Ir::INVARIANT),
            (Marks::PER_PRIMITIVE, Ir::PER_PRIMITIVE),
            (Marks::PER_VERTEX, Ir::PER_VERTEX),
            (Marks::RESTRICT, Ir::RESTRICT),
            (Marks::READ_ONLY, Ir::NON_WRITABLE),
            (Marks::WRITE_ONLY, Ir::NON_READABLE),
        ];
        let (mut attributes, mut marks) = (Attributes::default(), qualifiers.marks);
        // The memory qualifiers of a reference outside a buffer speak of what it points to.
        if qualifiers.storage != Storage::Buffer && matches!(self.innermost(ty), Ty::Reference(_)) {
            marks -= Marks::MEMORY;
        }
        if !marks.is_empty() {
            attributes.qualifiers =
                PAIRS.iter().filter(|it| marks.contains(it.0)).map(|it| it.1).collect();
            if !self.uses_vulkan_memory_model {
                let is_coherent = marks.intersects(Marks::COHERENCE | Marks::VOLATILE);
                attributes.qualifiers.set(Ir::COHERENT, is_coherent);
                attributes.qualifiers.set(Ir::VOLATILE, marks.contains(Marks::VOLATILE));
            }
        }
        if qualifiers.precision.is_relaxed() && self.takes_precision(ty) {
            attributes.qualifiers |= Ir::RELAXED_PRECISION;
        }
        for entry in qualifiers.layout.0 {
            let decoration = match entry.key {
                Key::Index => Decoration::INDEX,
                Key::InputAttachmentIndex => Decoration::INPUT_ATTACHMENT_INDEX,
                _ => continue,
            };
            let operands = vec![Operand::Literal(entry.value)];
            attributes.annotations.push(Annotation { decoration, operands });
        }
        attributes.location = qualifiers.layout.get(Key::Location);
        attributes.component = qualifiers.layout.get(Key::Component);
        attributes
    }
}
