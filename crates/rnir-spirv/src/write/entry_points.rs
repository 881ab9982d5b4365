//! Entry points, with their interfaces and execution modes.

use std::ops::Range;

use rnir_ir::spv::{AddressingModel, BuiltIn, Capability, ExecutionMode, Opcode, StorageClass};
use rnir_ir::{EntryPoint, FunctionId, Module, Operand, Stage, Type};

use super::decorations::{Subject, is_id};
use super::section::{Words, add_string};
use super::{Id, ModuleWriter};

#[derive(Clone, Default)]
struct FunctionUse {
    id: Id,
    globals: Range<usize>,
    callees: Range<usize>,
    /// The number, from 1, of the last entry point that was found to run it.
    reached_by: usize,
    has_modes: bool,
}

/// What each function refers to, and so what each entry point must list.
#[derive(Default)]
pub(super) struct Usage {
    functions: Vec<FunctionUse>,
    globals: Vec<Id>,
    callees: Vec<FunctionId>,
    /// By id, where in `globals` the variable was last put, from 1.
    last_use: Vec<u32>,
    /// Where the current function's globals start.
    start: usize,
    pending: Vec<FunctionId>,
    interface: Vec<Id>,
    /// The bit sizes, ORed, at which some instruction cares for signed zeros, infinities or NaNs.
    /// Once the functions are written, only those that no entry point has a mode for.
    pub preserved_sizes: u32,
}

impl Usage {
    pub fn reset(&mut self, module: &Module) {
        self.functions.clear();
        self.functions.resize(module.function_bound(), FunctionUse::default());
        self.globals.clear();
        self.callees.clear();
        self.last_use.clear();
        (self.start, self.preserved_sizes) = (0, 0);
    }

    pub fn begin(&mut self, function: FunctionId) {
        self.start = self.globals.len();
        let used = &mut self.functions[function.index()];
        (used.globals.start, used.callees.start) = (self.start, self.callees.len());
    }

    pub fn end(&mut self, function: FunctionId) {
        let used = &mut self.functions[function.index()];
        (used.globals.end, used.callees.end) = (self.globals.len(), self.callees.len());
    }
}

impl ModuleWriter<'_> {
    pub(super) fn function_id(&mut self, function: FunctionId) -> Id {
        if self.usage.functions[function.index()].id == 0 {
            self.usage.functions[function.index()].id = self.new_id();
        }
        self.usage.functions[function.index()].id
    }

    /// The id of a function that the current one may run.
    pub(super) fn use_function(&mut self, function: FunctionId) -> Id {
        self.usage.callees.push(function);
        self.function_id(function)
    }

    /// Notes that the current function uses a variable, if interfaces list those of its class.
    #[inline]
    pub(super) fn use_global(&mut self, id: Id, class: StorageClass) {
        let is_listed = match class {
            StorageClass::INPUT | StorageClass::OUTPUT => true,
            class => class != StorageClass::FUNCTION && self.minor_version >= 4,
        };
        let Usage { globals, last_use, start, .. } = self.usage;
        if is_listed && last_use.get(id as usize).is_none_or(|&at| at as usize <= *start) {
            if last_use.len() <= id as usize {
                last_use.resize(id as usize + 16, 0);
            }
            globals.push(id);
            last_use[id as usize] = globals.len() as u32;
        }
    }

    pub(super) fn write_entry_points(&mut self) {
        let module = self.module;
        let mut addressing = module.target.addressing_model;
        if self.features.uses_addresses {
            addressing = AddressingModel::PHYSICAL_STORAGE_BUFFER64;
        }
        self.require_for(module.target.memory_model.info());
        let models = [addressing.0, module.target.memory_model.0];
        self.sections.entry_points.add(Opcode::MEMORY_MODEL, models, &[]);
        if let Some(bits) = module.target.handle_bits {
            let opcode = Opcode::SAMPLER_IMAGE_ADDRESSING_MODE_NV;
            self.require_for(opcode.info());
            self.sections.entry_points.add(opcode, [bits], &[]);
        }
        if module.entry_points.is_empty() && module.graph_entry_points.is_empty() {
            self.require(Capability::LINKAGE);
        }
        for bits in [16, 32, 64] {
            if self.usage.preserved_sizes != 0 && self.preserves_special_floats(bits) {
                // Each size needs a property of the device. A module that was read with one has had
                // its say, and its restrictions reach other sizes only through conversions.
                self.usage.preserved_sizes &= if self.features.is_built { !bits } else { 0 };
            }
        }
        for (position, entry) in module.entry_points.iter().enumerate() {
            self.require_for(entry.stage.info());
            self.gather_interface(entry, position + 1);
            let function = self.function_id(entry.function);
            let mut words = Words::new();
            add_string(&mut words, module.text(entry.name));
            words.extend_from_slice(&self.usage.interface);
            self.sections.entry_points.add(Opcode::ENTRY_POINT, [entry.stage.0, function], &words);
            // Modes belong to the function, which several entry points may share.
            if !std::mem::replace(&mut self.usage.functions[entry.function.index()].has_modes, true)
            {
                self.write_modes(entry, function);
            }
        }
        self.write_workgroup_size();
    }

    /// Leaves the ids of an entry point's interface in `usage.interface`, in order.
    fn gather_interface(&mut self, entry: &EntryPoint, number: usize) {
        self.usage.start = self.usage.globals.len();
        for &var in &entry.interface {
            self.use_variable(var);
        }
        let Usage { functions, globals, callees, pending, interface, start, .. } = self.usage;
        interface.clear();
        interface.extend_from_slice(&globals[*start..]);
        pending.push(entry.function);
        while let Some(function) = pending.pop() {
            let used = &mut functions[function.index()];
            if std::mem::replace(&mut used.reached_by, number) != number {
                interface.extend_from_slice(&globals[used.globals.clone()]);
                pending.extend_from_slice(&callees[used.callees.clone()]);
            }
        }
        interface.sort_unstable();
        interface.dedup();
    }

    fn write_modes(&mut self, entry: &EntryPoint, function: Id) {
        use ExecutionMode as M;
        for mode in &entry.modes {
            self.write_mode(function, mode.mode, &mode.operands);
        }
        let lacks = |modes: &[M]| modes.iter().all(|&mode| entry.mode(mode).is_none());
        match entry.stage {
            Stage::FRAGMENT => {
                if lacks(&[M::ORIGIN_UPPER_LEFT, M::ORIGIN_LOWER_LEFT]) {
                    self.write_mode(function, M::ORIGIN_UPPER_LEFT, &[]);
                }
                if self.features.is_built
                    && lacks(&[M::DEPTH_REPLACING])
                    && self.lists(BuiltIn::FRAG_DEPTH)
                {
                    self.write_mode(function, M::DEPTH_REPLACING, &[]);
                }
            }
            Stage::GL_COMPUTE | Stage::TASK_EXT | Stage::MESH_EXT
                if self.module.workgroup_size.is_none()
                    && lacks(&[M::LOCAL_SIZE, M::LOCAL_SIZE_ID]) =>
            {
                self.write_mode(function, M::LOCAL_SIZE, &[Operand::Literal(1); 3]);
            }
            _ => {}
        }
        for bits in [16, 32, 64] {
            if self.usage.preserved_sizes & bits != 0 {
                self.write_mode(
                    function,
                    M::SIGNED_ZERO_INF_NAN_PRESERVE,
                    &[Operand::Literal(bits)],
                );
            }
        }
    }

    /// Whether some entry point of the module has SignedZeroInfNanPreserve for a bit size.
    pub(super) fn preserves_special_floats(&self, bits: u32) -> bool {
        self.module.entry_points.iter().flat_map(|entry| &entry.modes).any(|mode| {
            mode.mode == ExecutionMode::SIGNED_ZERO_INF_NAN_PRESERVE
                && mode.operands == [Operand::Literal(bits)]
        })
    }

    /// Whether the interface that was gathered last has a built-in.
    fn lists(&self, built_in: BuiltIn) -> bool {
        self.module.globals().iter().any(|&var| {
            self.module.variable(var).attributes.built_in == Some(built_in)
                && self.usage.interface.contains(&self.variables.get(var).id)
        })
    }

    fn write_mode(&mut self, function: Id, mode: ExecutionMode, operands: &[Operand]) {
        if mode.info().is_none() {
            self.fail(format_args!("execution mode {mode} is unknown"));
        }
        self.require_for(mode.info());
        let opcode = if operands.iter().any(is_id) {
            Opcode::EXECUTION_MODE_ID
        } else {
            Opcode::EXECUTION_MODE
        };
        let words = self.operands(operands);
        self.sections.modes.add(opcode, [function, mode.0], &words);
    }

    /// Declares the WorkgroupSize constant, unless it only repeats what every entry point says.
    fn write_workgroup_size(&mut self) {
        let Some(size) = self.module.workgroup_size else { return };
        let repeats = self.module.as_bits(size).is_some_and(|lanes| {
            let literals = lanes.iter().map(|&lane| Operand::Literal(lane as u32));
            self.module.entry_points.iter().all(|entry| {
                entry
                    .mode(ExecutionMode::LOCAL_SIZE)
                    .is_some_and(|own| literals.clone().eq(own.iter().copied()))
            })
        });
        if !repeats {
            let ty = match self.module.is_open(size) {
                true => self.constant_form(size).ty,
                false => Type::U32.with_components(3),
            };
            let id = self.constant(size, ty.into());
            self.decorate_built_in(Subject::Id(id), BuiltIn::WORKGROUP_SIZE);
        }
    }
}
