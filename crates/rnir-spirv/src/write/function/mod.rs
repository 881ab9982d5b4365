//! Writes functions.
//!
//! A first walk makes a [plan](plan) for each value, and a second writes the code. Swizzles, casts,
//! access chains, extracts and handle loads are *glue*: the IR has no place for them, or its place
//! does not matter. Glue is written where it is first needed, and shared with every use that it dominates.

mod address;
mod alu;
mod blocks;
mod composite;
mod control;
mod debug;
mod image;
mod intrinsic;
mod legality;
mod marks;
mod memory;
mod number_types;
mod operand;
mod plan;
mod precision;
mod vector;
mod word_memory;

use rnir_ir::spv::{Capability, Opcode, function_control};
use rnir_ir::{
    Anchor, Code, Function, FunctionId, GenericId, Inlining, LocationId, Module, Op, Operand, Step,
    Value,
};

use super::decorations::Subject;
use super::proofread::opcode_has_rules;
use super::section::{Index, Words};
use super::types::SpirvType;
use super::{Id, ModuleWriter};
use blocks::Blocks;
use plan::Plan;
pub(super) use precision::Relaxed;

/// A value as SPIR-V has it. Its type may differ from the IR's: a storage-only number may have been
/// widened, and a texel may have more components than are used.
#[derive(Clone, Copy, Default)]
struct Written {
    id: Id,
    form: SpirvType,
}

impl Written {
    #[inline]
    fn new(id: Id, form: impl Into<SpirvType>) -> Self {
        Self { id, form: form.into() }
    }
}

/// The memory that writing one function leaves to the next.
#[derive(Default)]
pub(super) struct FunctionScratch {
    plan: Plan,
    blocks: Blocks,
    glue: Index,
}

/// The state of writing one function.
struct FunctionWriter<'a, 'm> {
    out: &'a mut ModuleWriter<'m>,
    module: &'m Module,
    function: &'m Function,
    code: Code<'m>,
    plan: &'a mut Plan,
    blocks: &'a mut Blocks,
    glue: &'a mut Index,
    /// Where the instruction being written came from.
    location: LocationId,
    in_force: debug::InForce,
    last_result: Id,
    /// Whether float instructions can have modes of their own.
    has_fast_math_modes: bool,
}

impl ModuleWriter<'_> {
    pub(super) fn write_functions(&mut self, scratch: &mut FunctionScratch) {
        let module = self.module;
        scratch.blocks.reset();
        scratch.glue.reset();
        // SPIR-V wants the functions without a body first.
        for has_body in [false, true] {
            for id in module.functions() {
                let Function { body, graph_type, .. } = module.function(id);
                if body.is_some() == has_body && graph_type.is_none() && !self.has_failed() {
                    self.write_function(id, scratch);
                }
            }
        }
    }

    fn write_function(&mut self, id: FunctionId, scratch: &mut FunctionScratch) {
        let (module, function) = (self.module, self.module.function(id));
        if function.preamble.is_some() {
            self.fail("a preamble is a lowered form");
        }
        self.usage.begin(id);
        let params = self.write_signature(id, function);
        let mut location = LocationId::NONE;
        if let Some(code) = module.code(id) {
            let FunctionScratch { plan, blocks, glue } = scratch;
            plan.make(code, function);
            let mut writer = FunctionWriter {
                has_fast_math_modes: module
                    .target
                    .capabilities
                    .contains(&Capability::FLOAT_CONTROLS2),
                out: self,
                module,
                function,
                code,
                plan,
                blocks,
                glue,
                location,
                last_result: 0,
                in_force: Default::default(),
            };
            writer.write_body(id, &params);
            location = writer.location;
        }
        self.sections.code.add(Opcode::FUNCTION_END, [], &[]);
        self.usage.end(id);
        if let Some(error) = &mut self.error {
            error.locate(module, id, module.location(location));
        }
    }

    /// Writes OpFunction and the parameters, and returns their ids.
    fn write_signature(&mut self, id: FunctionId, function: &Function) -> Words {
        let mut types = Words::new();
        types.push(self.type_id(function.result));
        types.extend(function.params.iter().map(|param| self.type_id(param.ty)));
        let signature = self.declare(Opcode::TYPE_FUNCTION, 0, &types);
        let control = match function.inlining {
            Inlining::Default => 0,
            Inlining::Always => function_control::INLINE,
            Inlining::Never => function_control::DONT_INLINE,
        };
        let id = self.function_id(id);
        self.name(id, function.name);
        self.annotate(Subject::Id(id), &function.annotations);
        self.sections.code.add(Opcode::FUNCTION, [types[0], id, control, signature], &[]);
        let mut params = Words::new();
        for (param, &type_id) in function.params.iter().zip(&types[1..]) {
            let id = self.new_id();
            self.attribute(Subject::Id(id), &param.attributes);
            self.sections.code.add(Opcode::FUNCTION_PARAMETER, [type_id, id], &[]);
            params.push(id);
        }
        params
    }
}

impl FunctionWriter<'_, '_> {
    fn write_body(&mut self, id: FunctionId, params: &[Id]) {
        let code = self.code;
        for ((value, param), &id) in code.params().zip(&self.function.params).zip(params) {
            self.plan.slot_mut(value).written = Written::new(id, param.ty);
            self.out.name(id, code.value_name(value));
        }
        self.start_function();
        code.locals().iter().for_each(|&var| self.out.declare_local(var));
        let records = code.settled_records();
        if self.module.has_debug_info() {
            self.write_definition(id);
        }
        let has_records = !records.is_empty();
        for step in code.steps(code.root()) {
            match step {
                Step::Instruction(inst) if self.blocks.is_open => {
                    if has_records && code.op(inst).exit().is_some() {
                        self.invalidate_skipped(inst, &records);
                    }
                    self.instruction(inst);
                    if self.out.has_failed() {
                        return self.blame(inst);
                    }
                }
                Step::Enter(region) => self.enter(region),
                Step::Leave(region) => self.blocks.leave_region(region, code.parent(region)),
                Step::Exit(construct) => self.exit(construct),
                _ => {}
            }
            if has_records
                && self.blocks.is_open
                && let Some(anchor) = Anchor::after(&code, step)
            {
                self.write_records(records.at(anchor));
            }
        }
    }

    /// Names the instruction at fault, if writing has failed.
    fn blame(&mut self, inst: Value) {
        if let Some(error) = &mut self.out.error {
            error.blame(self.code, inst);
        }
    }

    fn instruction(&mut self, inst: Value) {
        self.location = self.code.location_id(inst);
        match self.code.op(inst) {
            Op::Alu(op, swizzles) => self.alu(inst, op, swizzles),
            Op::Intrinsic(intrinsic, _) => self.intrinsic(inst, intrinsic),
            Op::DerefStruct(_) | Op::DerefArray | Op::DerefPtrAsArray | Op::Extract(_) => {
                self.path(inst)
            }
            Op::DerefWildcard => {}
            Op::DerefCast => self.cast_pointer(inst),
            Op::DerefTexel => self.texel_pointer(inst),
            Op::Construct => self.construct(inst),
            Op::Insert(_) => self.insert(inst),
            Op::Select => self.select(inst),
            Op::CopyLogical => self.copy_logical(inst),
            Op::Tex(id) => self.texture(inst, self.module.tex(id)),
            Op::Call(callee) => self.call(inst, callee),
            Op::Generic(id) => self.generic(inst, id),
            Op::Custom(id, _) => {
                let name = self.module.text(self.module.custom_intrinsic(id).name);
                self.out.fail(format_args!("`{name}` is an intrinsic of the user's own"));
            }
            op => self.control(inst, op),
        }
    }

    /// Writes an instruction without a result.
    #[inline]
    fn statement(&mut self, opcode: Opcode, operands: &[u32]) {
        self.write_line();
        self.out.sections.code.add(opcode, [], operands);
    }

    /// Writes an instruction with a result.
    #[inline(always)]
    fn emit(&mut self, opcode: Opcode, form: impl Into<SpirvType>, operands: &[u32]) -> Written {
        let form = form.into();
        let type_id = self.out.type_id(form);
        Written::new(self.emit_as(opcode, type_id, operands), form)
    }

    /// As [`emit`](Self::emit), for a type that the IR may not have.
    #[inline(never)]
    fn emit_as(&mut self, opcode: Opcode, type_id: Id, operands: &[u32]) -> Id {
        self.write_line();
        let id = self.out.new_id();
        self.out.sections.code.add(opcode, [type_id, id], operands);
        self.last_result = id;
        id
    }

    /// Writes the instruction that is the IR's `inst`.
    #[inline]
    fn define(
        &mut self,
        inst: Value,
        opcode: Opcode,
        form: impl Into<SpirvType>,
        operands: &[u32],
    ) -> Id {
        let written = self.emit(opcode, form, operands);
        self.plan.slot_mut(inst).written = written;
        self.mark(inst, written.id);
        written.id
    }

    /// Writes a pure instruction, unless an equal one dominates this place.
    #[inline]
    fn glue(&mut self, opcode: Opcode, form: impl Into<SpirvType>, operands: &[u32]) -> Written {
        let form = form.into();
        let type_id = self.out.type_id(form);
        let id = self.glue_as(opcode, type_id, operands, GlueScope::Dominated);
        if !self.out.relaxed.is_empty()
            && form.ty.bits() == 32
            && self.out.relaxed.covers_move(opcode, operands)
        {
            self.out.relax(id);
        }
        Written::new(id, form)
    }

    fn glue_as(&mut self, opcode: Opcode, type_id: Id, operands: &[u32], reach: GlueScope) -> Id {
        self.write_line();
        let code = &mut self.out.sections.code;
        let entry = self.glue.entry(code, opcode, type_id, operands);
        let relaxed = &self.out.relaxed;
        let is_visible = entry.id != 0
            && (!relaxed.contains(entry.id) || relaxed.covers_move(opcode, operands))
            && match reach {
                GlueScope::Block => entry.block == self.blocks.current,
                GlueScope::Dominated => self.blocks.dominates_current(entry.block),
                GlueScope::Region => {
                    self.blocks.dominates_current(entry.block)
                        && self.blocks.is_inside(entry.region)
                }
            };
        if !is_visible {
            entry.write(code, self.out.bound, operands);
            (entry.block, entry.region) = (self.blocks.current, self.blocks.region);
            self.last_result = entry.id;
            self.out.bound += 1;
        }
        entry.id
    }

    fn call(&mut self, inst: Value, callee: FunctionId) {
        let function = self.module.function(callee);
        let mut words = Words::new();
        words.push(self.out.use_function(callee));
        for (position, param) in function.params.iter().enumerate() {
            let arg = self.arg(inst, position);
            self.check_argument(arg.value);
            words.push(self.typed(arg, param.ty));
        }
        self.blocks.may_become_continue = false;
        self.define(inst, Opcode::FUNCTION_CALL, function.result, &words);
    }

    fn generic(&mut self, inst: Value, id: GenericId) {
        let (opcode, words) = self.generic_operands(inst, id);
        let ty = self.code.result_type(inst);
        if opcode.info().is_some_and(|info| info.has_result_type()) {
            let result = self.define(inst, opcode, ty, &words);
            self.out.annotate(Subject::Id(result), &self.module.generic(id).annotations);
        } else {
            self.statement(opcode, &words);
        }
    }

    fn generic_operands(&mut self, inst: Value, id: GenericId) -> (Opcode, Words) {
        let generic = self.module.generic(id);
        self.out.require_for_generic(generic);
        self.check_constant_offsets(inst, generic);
        self.out.needs_proofreading |= opcode_has_rules(generic.opcode);
        let (mut words, mut position) = (Words::new(), 0);
        words.extend(generic.set.map(|set| self.out.import(set)));
        for &operand in &generic.operands {
            if let Operand::Arg(ty) = operand {
                let arg = self.arg(inst, position);
                words.push(self.generic_argument(inst, arg, ty));
                position += 1;
            } else {
                self.out.add_operand(&mut words, operand);
            }
        }
        (generic.opcode, words)
    }
}

/// Where glue may be shared.
#[derive(Clone, Copy)]
enum GlueScope {
    /// In its own block: SPIR-V's rule for images and samplers.
    Block,
    /// Where it dominates inside its region: naga cannot carry an address out of a construct.
    Region,
    /// Wherever it dominates.
    Dominated,
}
