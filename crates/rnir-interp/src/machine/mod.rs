//! The state of a run, and what every instruction needs of it.

mod access;
mod control;
mod filter;
mod generic;
mod intrinsic;
mod launch;
mod ports;
mod quick;
mod race;
mod relaxed;
mod report;
mod subgroup;
mod texture;
mod trace;
mod value;

use std::collections::BTreeMap;

use rnir_ir::{Lanes, Op, Type, Value};
use rustc_hash::FxHashMap;

use crate::error::Callers;
use crate::memory::Memory;
use crate::program::{Plan, Program, Source};
use crate::scalar::{Data, Origin, Scalar};
use crate::{Binding, Cause, Error, Image, Inputs, Interpreter, Outputs, Site};
use launch::Seat;
pub(crate) use ports::is_computed;
use report::Reports;

/// One invocation, under way.
struct Invocation<'a> {
    seat: Seat,
    /// Whether it is a helper now: from the start, or demoted.
    is_helper: bool,
    registers: Data,
    /// By [`Object::Private`](crate::address::Object).
    memories: Vec<Memory>,
    plan: &'a Plan<'a>,
    /// The instruction that it runs, or waits at.
    at: Value,
    /// Each call that it is in, with the length of the path outside.
    calls: Vec<(&'a Plan<'a>, Value, usize)>,
    /// The tree order of each call and loop that it is in, a loop's followed by its iteration.
    /// With the order of `at` this names one dynamic instruction, and earlier ones sort first.
    path: Vec<u32>,
    /// The effects that a seeded run has stood in for.
    effect_count: u64,
}

impl<'a> Invocation<'a> {
    fn new(program: &'a Program<'a>) -> Self {
        let plan = program.plan(program.entry.function);
        Self {
            seat: Seat::default(),
            is_helper: false,
            registers: vec![Scalar::default(); program.register_count],
            memories: vec![Memory::default(); program.storage.private_count],
            plan,
            at: plan.code.terminator(plan.code.root()),
            calls: Vec::new(),
            path: Vec::new(),
            effect_count: 0,
        }
    }

    /// The calls that it is in, from the innermost out.
    fn callers(&self) -> Callers {
        self.calls.iter().rev().map(|&(plan, call, _)| (plan.id, call)).collect()
    }

    fn position(&self, value: Value) -> impl Iterator<Item = u32> {
        self.path.iter().copied().chain([self.plan.slot(value).order])
    }
}

/// A run.
pub(crate) struct Machine<'a, 'h> {
    program: &'a Program<'a>,
    inputs: &'a Inputs,
    settings: &'a mut Interpreter<'h>,
    /// The invocation that runs now.
    this: Box<Invocation<'a>>,
    /// By [`Object::Common`](crate::address::Object).
    memories: Vec<Memory>,
    /// By [`Object::Image`](crate::address::Object), sorted.
    images: Vec<(Binding, Image)>,
    preamble: BTreeMap<u32, Data>,
    /// The first value seen in each subgroup at each position, when divergence is watched.
    seen: FxHashMap<Vec<u32>, Data>,
    accesses: race::Accesses,
    reports: Reports,
    tracer: trace::Tracer,
    /// Room for the sources of an ALU instruction.
    operands: Vec<Lanes>,
    /// Room for the arguments of a jump.
    carried: Data,
    outputs: Outputs,
}

impl<'a, 'h> Machine<'a, 'h> {
    pub fn new(
        program: &'a Program<'a>,
        inputs: &'a Inputs,
        settings: &'a mut Interpreter<'h>,
    ) -> Self {
        let given = inputs.device_memory.iter().chain(inputs.buffers.values());
        let given = given.chain([&inputs.push_constants, &program.module.info.constant_data]);
        let mut memories = vec![Memory::default()];
        memories.extend(given.map(|bytes| Memory::given(bytes)));
        memories.resize(program.storage.common_count, Memory::default());
        Self {
            program,
            inputs,
            settings,
            this: Box::new(Invocation::new(program)),
            memories,
            images: inputs.images.clone().into_iter().collect(),
            preamble: BTreeMap::new(),
            seen: FxHashMap::default(),
            accesses: race::Accesses::default(),
            reports: Reports::default(),
            tracer: trace::Tracer::default(),
            operands: Vec::new(),
            carried: Data::new(),
            outputs: Outputs::default(),
        }
    }

    pub fn run(mut self) -> Result<Outputs, Error> {
        let launched = self.launch();
        self.end_line();
        launched?;
        let mut memories = self.memories.into_iter().skip(1);
        let mut outputs = self.outputs;
        outputs.device_memory = memories.by_ref().take(self.inputs.device_memory.len()).collect();
        outputs.buffers = self.inputs.buffers.keys().copied().zip(memories).collect();
        outputs.images = self.images.into_iter().collect();
        outputs.undefined = self.reports.finish(self.program.module, &outputs);
        Ok(outputs)
    }

    /// The scalars of any value that is visible to this invocation.
    fn value(&self, value: Value) -> &[Scalar] {
        if value.is_instruction() {
            return &self.this.registers[self.this.plan.slot(value).registers.clone()];
        }
        self.program.fixed_value(value)
    }

    #[inline]
    fn fetch(&self, source: Source) -> Scalar {
        let registers = &self.this.registers;
        registers
            .get(source)
            .copied()
            .unwrap_or_else(|| self.program.fixed[source - registers.len()])
    }

    /// Gives an instruction, phi or parameter its value.
    fn define(&mut self, value: Value, scalars: &[Scalar]) {
        self.this.registers[self.this.plan.slot(value).registers.clone()].copy_from_slice(scalars);
        self.outputs.steps += scalars.len() as u64 / 16;
    }

    /// Does what the settings ask for to a value that has just been defined.
    #[inline]
    fn finish_value(&mut self, value: Value) {
        if self.is_relaxed(value) {
            self.narrow(value);
        }
        self.watch(value);
    }

    fn op(&self) -> Op {
        self.this.plan.code.op(self.this.at)
    }

    fn result_type(&self) -> Type {
        self.this.plan.code.result_type(self.this.at)
    }

    fn arg(&self, position: usize) -> Value {
        self.this.plan.code.arg(self.this.at, position)
    }

    fn arg_type(&self, position: usize) -> Type {
        self.this.plan.code.ty(self.arg(position))
    }

    fn arg_data(&self, position: usize) -> Data {
        self.value(self.arg(position)).to_vec()
    }

    fn scalar_arg(&self, position: usize) -> Scalar {
        self.value(self.arg(position))[0]
    }

    fn args(&self) -> Vec<Data> {
        self.this.plan.code.args(self.this.at).map(|arg| self.value(arg).to_vec()).collect()
    }

    /// The scalars of all arguments in a row.
    fn joined_args(&self) -> Data {
        let mut joined = Data::new();
        self.this
            .plan
            .code
            .args(self.this.at)
            .for_each(|arg| joined.extend_from_slice(self.value(arg)));
        joined
    }

    fn index(&self, index: rnir_ir::Index) -> u32 {
        self.this.plan.code.index(self.this.at, index)
    }

    /// The mark for what this instruction leaves undefined.
    fn origin(&mut self, cause: Cause) -> Origin {
        self.reports.origin(cause, self.this.plan.id, self.this.at, || self.this.callers())
    }

    /// A whole result that is undefined.
    fn undefined_result(&mut self, cause: Cause) -> Data {
        let count = self.program.tables.scalars(self.result_type());
        vec![Scalar::undefined(self.origin(cause)); count as usize]
    }

    /// Blames this instruction for an uninitialized scalar that none was blamed for yet.
    fn located(&mut self, scalar: Scalar) -> Scalar {
        let is_fresh = scalar.undefined == Some(Origin::UNINITIALIZED);
        scalar.after(is_fresh.then(|| self.origin(Cause::Uninitialized)))
    }

    fn site(&self) -> Site {
        Site::new(self.program.module, self.this.plan.id, self.this.at, &self.this.callers())
    }

    fn unsupported(&self, what: impl std::fmt::Display) -> Error {
        Error::Unsupported(format!("{what} ({})", self.site()))
    }
}
