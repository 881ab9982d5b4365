//! `pack-struct`: the members of one struct move to the lowest offsets that a packing allows.
//!
//! It closes the gaps that `remove-dead-members` leaves. What is inside a member keeps its layout.

use rnir_ir::{Layout, LayoutError, Member, Module, Type, TypeKind};

use crate::PassError;
use crate::lower::support::Job;
use crate::pass::{PassContext, PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    NAME,
    "Moves the members of a struct to the lowest offsets that a packing allows",
    |module, PassContext { settings, .. }| {
        let packing = match settings.choice("rule") {
            Some("std430") => StructPacking::Std430,
            Some("hlsl-cbuffer") => StructPacking::HlslCbuffer,
            Some("scalar") => StructPacking::Scalar,
            _ => StructPacking::Std140,
        };
        pack_struct(module, settings.text("name").unwrap_or_default(), packing)
    },
)
.with_options(&[
    PassOption::text("name", "The name of the struct"),
    PassOption::choice("rule", &["std140", "std430", "hlsl-cbuffer", "scalar"], "The packing")
        .or("std140"),
])];

const NAME: &str = "pack-struct";

/// The rules by which [`pack_struct`] places members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StructPacking {
    /// Those of GLSL's uniform buffers.
    Std140,
    /// Those of GLSL's storage buffers.
    Std430,
    /// As `Std140`, but a member may use the padding after an array's last element or a matrix's
    /// last column.
    HlslCbuffer,
    /// Each member is aligned to its widest scalar.
    Scalar,
}

/// Gives the members of the structs with this name new offsets, in their order. The application
/// must fill the buffer to match.
///
/// # Errors
/// If no struct with offsets has that name, or a member would have to move to a higher offset.
pub fn pack_struct(
    module: &mut Module,
    name: &str,
    rule: StructPacking,
) -> Result<bool, PassError> {
    let is_named = |&ty: &Type| {
        module.as_struct(ty).is_some_and(|it| {
            it.name.is_some_and(|own| module.text(own) == name)
                && it.members.iter().all(|member| member.offset.is_some())
        })
    };
    let job = Job::new(NAME, module);
    let ty = module.types().find(is_named);
    let ty = ty.ok_or_else(|| job.error(format!("no struct with offsets is named `{name}`")))?;
    if module.scalar_count(ty) > module.limits.type_size {
        return job.laid_out(Err(LayoutError::TooLarge));
    }
    let mut definition = module.as_struct(ty).cloned().unwrap_or_default();
    let (mut end, last) = (0u64, definition.members.len().saturating_sub(1));
    for (position, member) in definition.members.iter_mut().enumerate() {
        let offset =
            end.next_multiple_of(rule.alignment(module, member.ty, member.row_major).into());
        member.offset = u32::try_from(offset).ok().filter(|&new| Some(new) <= member.offset);
        if member.offset.is_none() {
            return Err(
                job.error(format!("member {position} of `{name}` lies too low for that rule"))
            );
        }
        if position < last {
            let layout = Layout::of(ty).part(module, position as u32);
            end =
                offset + job.laid_out(layout.and_then(|(_, it)| rule.room(module, it, member)))?;
        }
    }
    let progress = module.as_struct(ty) != Some(&definition);
    module.define_struct(ty, definition);
    Ok(progress)
}

impl StructPacking {
    fn alignment(self, module: &Module, ty: Type, is_row_major: bool) -> u32 {
        let least = if matches!(self, Self::Std140 | Self::HlslCbuffer) { 16 } else { 1 };
        let vector = |components: u32| {
            let scalars = if self == Self::Scalar { 1 } else { components.next_power_of_two() };
            (scalars * ty.bits() / 8).max(1)
        };
        match module.kind(ty) {
            TypeKind::Numeric => vector(ty.components()),
            TypeKind::Matrix => {
                vector(if is_row_major { ty.columns() } else { ty.components() }).max(least)
            }
            TypeKind::Array(array) => {
                self.alignment(module, array.element, is_row_major).max(least)
            }
            TypeKind::Struct(it) => {
                let members = it.members.iter();
                members.map(|it| self.alignment(module, it.ty, it.row_major)).fold(least, u32::max)
            }
            _ => 8,
        }
    }

    /// The bytes that a member takes by its own strides, with the padding that no other may use.
    fn room(self, module: &Module, layout: Layout, member: &Member) -> Result<u64, LayoutError> {
        let size = u64::from(layout.size(module)?);
        let has_structs = module.as_struct(module.innermost_element(member.ty)).is_some();
        let is_padded = has_structs || !member.ty.is_numeric() && self != Self::HlslCbuffer;
        let alignment = self.alignment(module, member.ty, member.row_major);
        Ok(size.next_multiple_of(if is_padded { alignment.into() } else { 1 }))
    }
}
