//! `lower-vars-to-explicit-types`: shared, function and private variables get a layout of the
//! back end's choice, which `lower-explicit-io` then keeps.
//!
//! ```text
//! var shared array<f32x3, 8> @v   =>  var shared array<f32x3, 8, stride=16> @v
//! ```
//!
//! Only a variable that is accessed a scalar or a vector at a time can change its type, so run
//! `inline`, `lower-var-copies` and `lower-composites` first. The others keep the natural layout.

use rnir_ir::analysis::AddressUse;
use rnir_ir::spv::Decoration;
use rnir_ir::{
    Annotation, BlockKind, LayoutError, Modes, Module, Op, Operand, Type, TypeKind, Var,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{Job, VariableUses, is_plain_data};
use crate::PassError;
use crate::pass::{PassInfo, PassOption};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "lower-vars-to-explicit-types",
    "Lays out variables with each vector aligned to its size, rounded up to a power of two",
    |module, context| {
        lower_vars_to_explicit_types(module, context.settings.modes("modes"), |ty| {
            let size = ty.components() * if ty.bits() == 1 { 4 } else { ty.bits() / 8 };
            (size, size.next_power_of_two())
        })
    },
)
.with_options(&[PassOption::modes("modes", "The variables to lay out").or("shared")])
.leaving_spirv()];

/// Gives the arrays and structs in the variables of `modes` strides and offsets, from the size and
/// the alignment in bytes that `size_and_align` gives for each scalar and vector. A matrix is taken
/// as one block of its natural size, aligned as its columns are.
///
/// # Errors
/// If the length of an array is not known.
pub fn lower_vars_to_explicit_types(
    module: &mut Module,
    modes: Modes,
    size_and_align: impl Fn(Type) -> (u32, u32),
) -> Result<bool, PassError> {
    Job::all_or_nothing("lower-vars-to-explicit-types", module, |module, job| {
        let whole = used_whole(module);
        let mut packer = Packer { size_and_align, known: FxHashMap::default() };
        let mut changed = FxHashSet::default();
        for var in VariableUses::new(module).order {
            let variable = module.variable(var);
            let (ty, mode) = (variable.ty(), variable.mode());
            let is_block = module.as_struct(ty).is_some_and(|it| it.block != BlockKind::None);
            let is_free = !whole.contains(&var) && variable.initializer.is_none() && !is_block;
            if is_free
                && (modes & (Modes::SHARED | Modes::LOCAL)).contains(mode)
                && is_plain_data(module, ty)
            {
                let (packed, _, align) = job.laid_out(packer.pack(module, ty))?;
                module.retype_variable(var, packed, mode);
                let annotations = &mut module.variable_mut(var).attributes.annotations;
                annotations.retain(|it| it.decoration != Decoration::ALIGNMENT);
                let operands = vec![Operand::Literal(align)];
                annotations.push(Annotation { decoration: Decoration::ALIGNMENT, operands });
                changed.insert(var);
            }
        }
        module.lower_instructions(|b, inst| {
            let part = match b.op(inst) {
                Op::DerefStruct(member) => member,
                Op::DerefArray => 0,
                _ => return None,
            };
            b.deref_root(inst).as_var().filter(|var| changed.contains(var))?;
            let pointee = b.module().part_type(b.pointee(b.arg(inst, 0)), part)?;
            let mut pointer = b.module().as_pointer(b.ty(inst))?;
            pointer.pointee = pointee;
            let ty = b.module_mut().pointer_type(pointer);
            b.set_result_type(inst, ty);
            Some(true)
        });
        Ok(!changed.is_empty())
    })
}

/// The variables of which the address of an array or struct is used for more than reaching a part.
fn used_whole(module: &Module) -> FxHashSet<Var> {
    let mut found = FxHashSet::default();
    for code in module.functions().filter_map(|function| module.code(function)) {
        for user in code.definitions() {
            let is_whole = |&(position, arg): &(usize, _)| {
                code.pointee(arg).index().is_some()
                    && !matches!(AddressUse::of(code, user, position), AddressUse::Step(_))
                    || matches!(code.op(user), Op::DerefWildcard | Op::DerefPtrAsArray)
            };
            let args = code.args(user).enumerate().filter(is_whole);
            found.extend(args.filter_map(|(_, arg)| code.deref_root(arg).as_var()));
        }
    }
    found
}

struct Packer<F> {
    size_and_align: F,
    known: FxHashMap<Type, (Type, u32, u32)>,
}

impl<F: Fn(Type) -> (u32, u32)> Packer<F> {
    /// The type with its layout, its size and its alignment.
    fn pack(&mut self, module: &mut Module, ty: Type) -> Result<(Type, u32, u32), LayoutError> {
        if let Some(&known) = self.known.get(&ty) {
            return Ok(known);
        }
        let fits = |bytes: Option<u32>| bytes.ok_or(LayoutError::TooLarge);
        let packed = match module.kind(ty) {
            TypeKind::Array(array) => {
                let mut array = array.clone();
                let (element, size, align) = self.pack(module, array.element)?;
                let stride = fits(size.checked_next_multiple_of(align))?;
                let size = fits(stride.checked_mul(array.length.known()?))?;
                (array.element, array.stride) = (element, Some(stride));
                (module.array_type(array), size, align)
            }
            TypeKind::Struct(definition) => {
                let (mut definition, mut end, mut widest) = (definition.clone(), 0u32, 1);
                for member in &mut definition.members {
                    let (packed, size, align) = self.pack(module, member.ty)?;
                    let offset = fits(end.checked_next_multiple_of(align))?;
                    (member.ty, member.offset) = (packed, Some(offset));
                    let matrix = Some(module.innermost_element(packed)).filter(|it| it.is_matrix());
                    member.matrix_stride = matrix.map(|it| it.components() * it.bits() / 8);
                    member.row_major = false;
                    (end, widest) = (fits(offset.checked_add(size))?, widest.max(align));
                }
                (module.add_struct(definition), end, widest)
            }
            _ => {
                let (least, scalar) = module.size_and_align(ty, rnir_ir::Packing::Scalar)?;
                let (size, align) = (self.size_and_align)(ty.column());
                (ty, size.max(least), fits(align.max(scalar).checked_next_power_of_two())?)
            }
        };
        self.known.insert(ty, packed);
        Ok(packed)
    }
}
