//! Where the lowered variables lie in their memory.

use rnir_ir::spv::{BuiltIn, Decoration};
use rnir_ir::{
    Access, BlockKind, Builder, Cursor, Index, Intrinsic, Layout, LayoutError, Modes, Module,
    Operand, Packing, Qualifiers, Type, Value, Var,
};

use super::BUFFERS;
use crate::PassError;
use crate::lower::support::{Job, VariableUses};

/// The size of a word, which variables in shared memory and scratch are padded to.
const WORD: u32 = 4;

/// Which derefs are lowered, and where their variables start.
pub struct Placement {
    /// By variable. Those that are not lowered have none.
    offsets: Vec<Option<u32>>,
    /// The modes whose pointers are lowered wherever they come from.
    carried: Modes,
    /// What an access must assume where its variable is not known.
    pub untraced_access: Access,
    /// The bytes of shared memory that start as zeros, if any do.
    zeroed: Option<std::ops::Range<u32>>,
}

impl Placement {
    /// Places the variables after whatever their memory holds already, in this order.
    pub fn new(
        module: &mut Module,
        vars: &[Var],
        carried: Modes,
        job: &Job,
    ) -> Result<Self, PassError> {
        let (mut offsets, mut untraced_access) =
            (vec![None; module.variable_bound()], Access::empty());
        let (shared_start, mut is_zeroed) = (module.info.shared_size, false);
        for &var in vars {
            offsets[var.index()] = Some(job.laid_out(place(module, var, shared_start))?);
            let variable = module.variable(var);
            let members = module
                .as_struct(module.innermost_element(variable.ty()))
                .map_or(&[][..], |block| &block.members);
            for attributes in
                members.iter().map(|member| &member.attributes).chain([&variable.attributes])
            {
                untraced_access |=
                    access_of(attributes.qualifiers) & (Access::COHERENT | Access::VOLATILE);
            }
            is_zeroed |= variable.mode() == Modes::SHARED && variable.initializer.is_some();
        }
        let zeroed = is_zeroed.then_some(shared_start..module.info.shared_size);
        Ok(Self { offsets, carried, untraced_access, zeroed })
    }

    pub fn offset(&self, var: Var) -> Option<u32> {
        self.offsets.get(var.index()).copied().flatten()
    }

    /// Whether a value is a pointer that is lowered.
    pub fn covers(&self, b: &Builder, pointer: Value) -> bool {
        match b.deref_root(pointer).as_var() {
            Some(var) => self.offset(var).is_some(),
            None => b.modes(pointer).must_be(self.carried),
        }
    }

    /// Those of the variables that are lowered, have this mode, and start with a value.
    pub fn initialized(&self, module: &Module, vars: &[Var], mode: Modes) -> Vec<Var> {
        let is_wanted = |&var: &Var| {
            let variable = module.variable(var);
            self.offset(var).is_some() && variable.mode() == mode && variable.initializer.is_some()
        };
        vars.iter().copied().filter(is_wanted).collect()
    }

    /// Has the first invocation zero shared memory, which is all that an initializer there may ask.
    pub fn clear_shared(&self, b: &mut Builder) {
        let Some(bytes) = &self.zeroed else { return };
        b.cursor = Cursor::Start(b.root());
        let invocation = b.load_system_value(BuiltIn::LOCAL_INVOCATION_INDEX, 0, Type::U32);
        let is_first = b.ieq(invocation, 0);
        b.if_then(is_first, |b| {
            b.for_range(bytes.start / WORD, bytes.end / WORD, |b, word| {
                let sources = [b.imm(0), b.imul(word, WORD)];
                b.intrinsic(Intrinsic::StoreShared, Type::VOID, &sources, &[(Index::Align, WORD)]);
            });
        });
        b.barrier();
    }

    /// Removes the variables whose bytes have moved. Those of buffers stay, since they declare bindings.
    pub fn retire_variables(
        &self,
        module: &mut Module,
        vars: &[Var],
        job: &Job,
    ) -> Result<bool, PassError> {
        let (uses, mut is_gone) = (VariableUses::new(module), vec![false; module.variable_bound()]);
        let mut progress = false;
        for &var in vars {
            let variable = module.variable_mut(var);
            if variable.mode().may_be(BUFFERS | Modes::PUSH_CONSTANT) {
                continue;
            }
            if uses.of(var).is_none() {
                (is_gone[var.index()], progress) = (true, true);
            } else if variable.mode().may_be(Modes::LOCAL) {
                return Err(
                    job.error("the address of a local is kept in memory: run `optimize` first")
                );
            } else if variable.mode() == Modes::SHARED {
                progress |= variable.driver_location.is_none();
                (variable.driver_location, variable.initializer) = (self.offset(var), None);
            }
        }
        module.retain_globals(|var, _| !is_gone[var.index()]);
        module.for_each_body(|b| {
            b.locals_mut().retain(|var| !is_gone[var.index()]);
            false
        });
        Ok(progress)
    }
}

/// What the qualifiers of a variable or member say of the accesses to it.
pub fn access_of(qualifiers: Qualifiers) -> Access {
    let pairs = [
        (Qualifiers::COHERENT, Access::COHERENT),
        (Qualifiers::VOLATILE, Access::VOLATILE),
        (Qualifiers::RESTRICT, Access::RESTRICT),
        (Qualifiers::NON_WRITABLE, Access::NON_WRITABLE),
        (Qualifiers::NON_READABLE, Access::NON_READABLE),
    ];
    pairs
        .into_iter()
        .filter(|&(qualifier, _)| qualifiers.contains(qualifier))
        .map(|(_, access)| access)
        .collect()
}

/// Gives a variable room in its memory, and tells where.
fn place(module: &mut Module, var: Var, shared_start: u32) -> Result<u32, LayoutError> {
    let variable = module.variable(var);
    let (ty, mode, initializer) = (variable.ty(), variable.mode(), variable.initializer);
    match (mode, variable.driver_location) {
        (Modes::SHARED, Some(offset)) => return Ok(offset),
        (Modes::PUSH_CONSTANT, _) => {
            let size = Layout::of(ty).size(module).unwrap_or(0);
            module.info.uniform_size = module.info.uniform_size.max(size);
            return Ok(0);
        }
        _ if mode.may_be(BUFFERS) => return Ok(0),
        _ => {}
    }
    let (size, align) = module.size_and_align(ty, Packing::Scalar)?;
    let align = match module.variable(var).attributes.annotation(Decoration::ALIGNMENT) {
        Some(&[Operand::Literal(asked)]) => align.max(asked),
        _ => align,
    };
    let after = |start: u32| {
        let offset = start.checked_next_multiple_of(align.max(WORD))?;
        Some((offset, offset.checked_add(size)?.checked_next_multiple_of(WORD)?))
    };
    // Blocks of shared memory are views of the same bytes.
    let is_block =
        module.as_struct(ty).is_some_and(|definition| definition.block != BlockKind::None);
    let start = match mode {
        Modes::SHARED if is_block => shared_start,
        Modes::SHARED => module.info.shared_size,
        Modes::CONSTANT => module.info.constant_data.len() as u32,
        _ => module.info.scratch_size,
    };
    let (offset, end) = after(start).ok_or(LayoutError::TooLarge)?;
    match mode {
        Modes::SHARED => module.info.shared_size = module.info.shared_size.max(end),
        Modes::CONSTANT if end as usize > module.limits.file_size => {
            return Err(LayoutError::TooLarge);
        }
        Modes::CONSTANT => {
            module.info.constant_data.resize(end as usize, 0);
            let layout = Layout::of(module.laid_out(ty, Packing::Scalar)?);
            initializer.map_or(Ok(()), |value| write_constant(module, value, layout, offset))?;
        }
        _ => module.info.scratch_size = end,
    }
    Ok(offset)
}

fn write_constant(
    module: &mut Module,
    value: Value,
    layout: Layout,
    offset: u32,
) -> Result<(), LayoutError> {
    if !value.is_constant() || module.is_open(value) {
        return Err(if value.is_constant() {
            LayoutError::OpenLength
        } else {
            LayoutError::Opaque
        });
    }
    if let Some(bits) = module.as_u64(value) {
        let size = layout.size(module)? as usize;
        let bytes = module.info.constant_data.get_mut(offset as usize..offset as usize + size);
        bytes.ok_or(LayoutError::TooLarge)?.copy_from_slice(&bits.to_le_bytes()[..size]);
    }
    for index in 0..module.part_count(layout.ty()).unwrap_or(0) {
        let (part_offset, part_layout) = layout.part(module, index)?;
        let part = module.constant_part(value, index).ok_or(LayoutError::Opaque)?;
        write_constant(module, part, part_layout, offset.saturating_add(part_offset))?;
    }
    Ok(())
}
