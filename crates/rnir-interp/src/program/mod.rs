//! All that is known before a run starts: layouts, constants, addresses and registers.

mod constant;
mod decode;
mod interface;
mod layout;
mod storage;

use std::ops::Range;

pub(crate) use constant::Tables;
pub(crate) use decode::{Decoded, Source, Transfer};
pub(crate) use interface::Terminal;
pub(crate) use layout::{HANDLE_SIZE, Majorness, Stored, as_number};
use rnir_ir::analysis::CallGraph;
use rnir_ir::spv::ExecutionMode;
use rnir_ir::{
    Code, DebugRecord, EntryPoint, FunctionId, Module, Op, Operand, SettledRecords, Stage, Value,
};
pub(crate) use storage::{Allocation, Storage};

use crate::scalar::{Data, Scalar};
use crate::{Error, Inputs};

/// A bound on the scalars of the constants, and of the invocations that are under way together.
/// They take half a gigabyte.
pub(crate) const MAX_SCALARS: usize = 1 << 25;

/// What is known of one instruction, phi or parameter.
#[derive(Clone, Debug, Default)]
pub(crate) struct ValueInfo {
    /// Its scalars in an invocation's registers. No function calls itself, so they never move.
    pub registers: Range<usize>,
    /// Its place in tree order.
    pub order: u32,
    /// For an address, how the matrices behind it are stored.
    pub majorness: Majorness,
    pub decoded: Decoded,
    /// The instruction after it in its region.
    pub next: Option<Value>,
}

/// A function that the entry point may call.
pub(crate) struct Plan<'m> {
    pub id: FunctionId,
    pub code: Code<'m>,
    slots: Vec<ValueInfo>,
    pub locals: Vec<Allocation>,
    pub records: SettledRecords,
}

impl Plan<'_> {
    #[inline]
    pub fn slot(&self, value: Value) -> &ValueInfo {
        &self.slots[value.index().expect("constants and variables have no slots")]
    }

    /// What an address points to.
    pub fn pointee(&self, address: Value) -> Stored {
        let majorness =
            address.index().map(|index| self.slots[index].majorness).unwrap_or_default();
        Stored { ty: self.code.pointee(address), majorness }
    }
}

/// An entry point, made ready for one set of inputs.
pub(crate) struct Program<'m> {
    pub module: &'m Module,
    pub entry: &'m EntryPoint,
    pub tables: Tables<'m>,
    pub storage: Storage,
    /// The invocations of one workgroup, patch or primitive, along each axis.
    pub group_size: [u32; 3],
    pub register_count: usize,
    /// The scalars that are [sources](Source) and in no register.
    pub fixed: Data,
    plans: Vec<Option<Plan<'m>>>,
}

impl<'m> Program<'m> {
    pub fn new(module: &'m Module, inputs: &'m Inputs) -> Result<Self, Error> {
        if !(inputs.subgroup_size.is_power_of_two() && (4..=128).contains(&inputs.subgroup_size)) {
            return Err(Error::Inputs(
                "the subgroup size must be a power of two from 4 to 128".into(),
            ));
        }
        let entry = inputs.entry_point(module)?;
        let mut tables = Tables::new(module, &inputs.specialization)?;
        let storage = Storage::new(&tables, entry, inputs)?;
        let group_size = group_size(&mut tables, entry)?;
        let plans = (0..module.function_bound()).map(|_| None).collect();
        let mut program = Self {
            module,
            entry,
            tables,
            storage,
            group_size,
            register_count: 0,
            fixed: Data::new(),
            plans,
        };
        for id in CallGraph::new(module).post_order([entry.function]).into_iter().rev() {
            program.plans[id.index()] = Some(program.make_plan(id)?);
        }
        program.prepare_initializers(module.globals())?;
        if program.storage.common_bytes > MAX_SCALARS || program.invocation_size() > MAX_SCALARS {
            return Err(Error::TooLarge("its values and variables"));
        }
        program.decode();
        Ok(program)
    }

    /// The scalars of a constant, or of a variable's address.
    pub fn fixed_value(&self, value: Value) -> &[Scalar] {
        match value.as_var() {
            Some(var) => std::slice::from_ref(self.storage.address(var)),
            None => self.tables.constant(value),
        }
    }

    fn decode(&mut self) {
        let mut plans = std::mem::take(&mut self.plans);
        let mut decoder = decode::Decoder::new(self);
        for plan in plans.iter_mut().flatten() {
            let body = plan.code.body();
            for (inst, index) in
                body.walk(body.root()).filter_map(|inst| Some((inst, inst.index()?)))
            {
                plan.slots[index].decoded = decoder.decode(plan, inst);
            }
        }
        (self.fixed, self.plans) = (decoder.fixed, plans);
    }

    pub fn plan(&self, id: FunctionId) -> &Plan<'m> {
        self.plans[id.index()].as_ref().expect("every callee was planned")
    }

    /// The memory of one invocation, in scalars.
    pub fn invocation_size(&self) -> usize {
        self.register_count + self.storage.private_bytes / 3
    }

    /// Whether the stage is dispatched in workgroups.
    pub fn has_workgroups(&self) -> bool {
        has_workgroups(self.entry.stage)
    }

    fn make_plan(&mut self, id: FunctionId) -> Result<Plan<'m>, Error> {
        let code =
            self.module.code(id).ok_or(Error::Unsupported("a function without a body".into()))?;
        self.prepare_initializers(code.locals())?;
        let locals = code
            .locals()
            .iter()
            .map(|&var| self.storage.place_private(&self.tables, var))
            .collect();
        let (slots, records) = (vec![ValueInfo::default(); code.bound()], code.settled_records());
        for value in records.iter().filter_map(DebugRecord::named) {
            self.tables.prepare_constant(value)?;
        }
        let mut plan = Plan { id, code, slots, locals, records };
        for (order, value) in (0..).zip(code.params().chain(code.definitions())) {
            code.args(value).try_for_each(|arg| self.tables.prepare_constant(arg))?;
            let op = code.op(value);
            let parent = || plan.pointee(code.arg(value, 0));
            let majorness = match op {
                Op::DerefStruct(member) => self.tables.part(parent(), member.into()).0.majorness,
                _ if op.is_deref() => parent().majorness,
                _ => Majorness::Packed,
            };
            let first = self.register_count;
            self.register_count += self.tables.scalars(code.result_type(value)) as usize;
            let index = value.index().expect("a definition is an instruction");
            plan.slots[index] = ValueInfo {
                registers: first..self.register_count,
                order,
                majorness,
                next: code.next(value),
                decoded: Decoded::Other,
            };
        }
        Ok(plan)
    }

    fn prepare_initializers(&mut self, variables: &[rnir_ir::Var]) -> Result<(), Error> {
        let mut initializers =
            variables.iter().filter_map(|&var| self.module.variable(var).initializer);
        initializers.try_for_each(|initializer| self.tables.prepare_constant(initializer))
    }
}

fn has_workgroups(stage: Stage) -> bool {
    matches!(
        stage,
        Stage::GL_COMPUTE | Stage::TASK_EXT | Stage::MESH_EXT | Stage::TASK_NV | Stage::MESH_NV
    )
}

fn group_size(tables: &mut Tables, entry: &EntryPoint) -> Result<[u32; 3], Error> {
    let operands = match entry.stage {
        Stage::TESSELLATION_CONTROL => entry.mode(ExecutionMode::OUTPUT_VERTICES),
        Stage::GEOMETRY => entry.mode(ExecutionMode::INVOCATIONS),
        _ => entry.mode(ExecutionMode::LOCAL_SIZE).or(entry.mode(ExecutionMode::LOCAL_SIZE_ID)),
    };
    let mut size = [1; 3];
    for (axis, operand) in size.iter_mut().zip(operands.unwrap_or_default()) {
        match *operand {
            Operand::Literal(number) => *axis = number,
            Operand::Constant(value, _) => *axis = tables.number(value)?,
            _ => {}
        }
    }
    if let Some(value) = tables.module.workgroup_size.filter(|_| has_workgroups(entry.stage)) {
        tables.prepare_constant(value)?;
        size.iter_mut()
            .zip(tables.constant(value))
            .for_each(|(axis, scalar)| *axis = scalar.bits as u32);
    }
    match size.iter().try_fold(1u32, |product, &axis| product.checked_mul(axis)) {
        Some(0) => Err(Error::Inputs("the workgroup size is 0".into())),
        Some(..=0x1_0000) => Ok(size),
        _ => Err(Error::TooLarge("a workgroup of more than 65,536 invocations")),
    }
}
