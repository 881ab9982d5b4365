//! Lines, scopes and the values of source variables.
//!
//! None of it may change the code. So a value is named only if the code has an id for it anyway, and
//! a record in a region that gets no block makes its variable unavailable ahead of the branch.

use rnir_ir::spv::Opcode;
use rnir_ir::{
    Anchor, DebugId, DebugOp, DebugOperand, DebugRecord, DebugValue, FunctionId, LabelKind,
    Location, LocationId, Name, Op, SettledRecords, Src, Type, Value,
};

use super::FunctionWriter;
use super::blocks::Arrival;
use crate::write::debug::Blank;
use crate::write::section::Words;

/// How many records may wait for the glue that extracts their values.
const MAX_WAITING: usize = 16;

/// What is in force in the current block.
#[derive(Default)]
pub(super) struct InForce {
    /// The location when an instruction was last written.
    pub id: LocationId,
    line: Location,
    /// The set that stated the line, unless OpLine did.
    line_set: Option<Name>,
    scope: (Option<DebugId>, Option<DebugId>),
    /// The records whose values have no id yet, and may get one further on.
    waiting: Vec<DebugRecord>,
}

fn number(number: u32) -> Blank {
    Blank::Operand(DebugOperand::Number(number))
}

fn node(id: DebugId) -> Blank {
    Blank::Operand(DebugOperand::Node(id))
}

impl FunctionWriter<'_, '_> {
    /// States the line and the scope, if the next instruction has others than the last.
    #[inline]
    pub(super) fn write_line(&mut self) {
        if self.location != self.in_force.id {
            self.change_location();
        }
    }

    #[inline(never)]
    fn change_location(&mut self) {
        self.in_force.id = self.location;
        let mut line = self.module.location(self.location);
        let scope = line.scope.take();
        let scope = (scope, line.inlined_at.take().filter(|_| scope.is_some()));
        match (std::mem::replace(&mut self.in_force.scope, scope), scope) {
            (old, new) if old == new => {}
            (_, (Some(scope), call)) => {
                self.debug_instruction(
                    scope,
                    DebugOp::SCOPE,
                    [scope].into_iter().chain(call).map(node),
                );
            }
            ((old, _), _) => {
                old.into_iter().for_each(|old| self.debug_instruction(old, DebugOp::NO_SCOPE, []))
            }
        }
        line.spirv_offset = 0;
        let line = if line.file.is_some() { line } else { Location::default() };
        if line != self.in_force.line {
            self.change_line(line);
        }
    }

    fn change_line(&mut self, new: Location) {
        let source = new.file.and_then(|file| self.out.debug.sources.get(&file)).copied();
        let set = source.and_then(|source| self.module.debug_node(source).set);
        let had_line = std::mem::replace(&mut self.in_force.line, new).file.is_some();
        match std::mem::replace(&mut self.in_force.line_set, set) {
            Some(old) if set.is_none() => self.extended(old, DebugOp::NO_LINE, []),
            None if had_line && (new.file.is_none() || set.is_some()) => {
                self.out.sections.code.add(Opcode::NO_LINE, [], &[]);
            }
            _ => {}
        }
        if let Some(source) = source {
            let end = |end, start| if end == 0 { start } else { end };
            let numbers = [
                new.line,
                end(new.end_line, new.line),
                new.column,
                end(new.end_column, new.column),
            ];
            self.debug_instruction(
                source,
                DebugOp::LINE,
                [node(source)].into_iter().chain(numbers.map(number)),
            );
        } else if let Some(file) = new.file {
            let sections = &mut *self.out.sections;
            sections.line_files.push((sections.code.len() as u32 + 1, file));
            sections.code.add(Opcode::LINE, [0, new.line, new.column], &[]);
        }
    }

    /// Writes an instruction of the set that `subject` is of.
    fn debug_instruction(
        &mut self,
        subject: DebugId,
        op: DebugOp,
        operands: impl IntoIterator<Item = Blank>,
    ) {
        if let Some(set) = self.module.debug_node(subject).set {
            self.extended(set, op, operands);
        }
    }

    fn extended(&mut self, set: Name, op: DebugOp, operands: impl IntoIterator<Item = Blank>) {
        let void = Blank::Operand(DebugOperand::Type(Type::VOID));
        let head = [void, Blank::Known(self.out.new_id()), Blank::Set(set), Blank::Known(op.0)];
        let (first, mut words) = (self.out.sections.code.len() + 1, Words::new());
        for blank in head.into_iter().chain(operands) {
            words.push(if let Blank::Known(word) = blank {
                word
            } else {
                self.out.debug.blanks.push((first + words.len(), blank));
                0
            });
        }
        self.out.sections.code.add(Opcode::EXT_INST, [], &words);
    }

    /// Says which source function this is.
    pub(super) fn write_definition(&mut self, function: FunctionId) {
        let Some(&definition) = self.out.debug.definitions.get(&function) else { return };
        let operands = self.module.debug_node(definition).operands.iter().copied();
        self.debug_instruction(
            definition,
            DebugOp::FUNCTION_DEFINITION,
            operands.map(Blank::Operand),
        );
    }

    /// Writes the records at a place, and those that have waited for the code before it.
    #[inline(never)]
    pub(super) fn write_records(&mut self, records: &[DebugRecord]) {
        for record in std::mem::take(&mut self.in_force.waiting) {
            match self.named_by(&record) {
                Some(named) => self.write_record(&record, named),
                None => self.in_force.waiting.push(record),
            }
        }
        for record in records {
            self.in_force.waiting.retain(|earlier| earlier.variable != record.variable);
            let named = self.named_by(record);
            self.write_record(record, named.unwrap_or(Blank::Undefined));
            let may_come = named.is_none() && matches!(record.value, DebugValue::Value(_));
            if may_come && self.in_force.waiting.len() < MAX_WAITING {
                self.in_force.waiting.push(record.clone());
            }
        }
    }

    fn write_record(&mut self, record: &DebugRecord, named: Blank) {
        let Some(set) = self.module.debug_node(record.variable).set else { return };
        if record.location != LocationId::NONE {
            let own = std::mem::replace(&mut self.location, record.location);
            self.write_line();
            self.location = own;
        }
        let is_known = named != Blank::Undefined;
        let is_address = is_known && matches!(record.value, DebugValue::Address(_));
        let expression = record.expression.filter(|_| is_known).map_or(Blank::Identity(set), node);
        let operands = [Blank::Local(record.variable), named, expression];
        let op = if is_address { DebugOp::DECLARE } else { DebugOp::VALUE };
        self.extended(set, op, operands.into_iter().chain(record.part.iter().copied().map(number)));
    }

    /// The id of what a record names, if it has one here.
    fn named_by(&mut self, record: &DebugRecord) -> Option<Blank> {
        let module = self.module;
        match record.value {
            DebugValue::Address(address) => {
                // The older set cannot declare a part.
                let set = module.text(module.debug_node(record.variable).set?);
                (record.part.is_empty() || set != rnir_ir::DebugNode::OPENCL_SET).then_some(())?;
                match self.code.op(address) {
                    Op::Variable(var) => Some(Blank::Known(self.out.use_variable(var))),
                    Op::Param(_) => Some(Blank::Known(self.plan.slot(address).written.id)),
                    _ => None,
                }
            }
            DebugValue::Value(src) => {
                let src = self.plan.resolve(src);
                if src.value.is_instruction() {
                    return self.existing_id(src).map(Blank::Known);
                }
                let own = module.as_constant(src.value).map(|_| module.constant_type(src.value))?;
                let base = module.source_base_type(record.variable, &record.part);
                let stated =
                    base.and_then(|base| Type::try_vector(base, own.bits(), own.components()));
                let ty = stated
                    .filter(|_| own.is_numeric() && !module.is_open(src.value))
                    .unwrap_or(self.out.constant_form(src.value).ty);
                let is_whole = src == self.code.whole(src.value);
                (is_whole && self.out.may_declare_constant(ty))
                    .then_some(Blank::Constant(src.value, ty))
            }
            _ => None,
        }
    }

    fn existing_id(&mut self, src: Src) -> Option<u32> {
        let (written, ty) = (self.plan.slot(src.value).written, self.code.src_type(src));
        let has = written.form.ty;
        // A number that is only stored has been widened, and would read as something else.
        if written.id == 0 || has.bits() != ty.bits() {
            return None;
        }
        if !ty.is_numeric() || src.swizzle.is_identity(has.components()) {
            return Some(written.id);
        }
        let (opcode, sources) = match src.swizzle.len() {
            1 => (Opcode::COMPOSITE_EXTRACT, 1),
            _ => (Opcode::VECTOR_SHUFFLE, 2),
        };
        let operands: Words =
            std::iter::repeat_n(written.id, sources).chain(src.swizzle.iter()).collect();
        let ty = Some(ty.with_base(has.base())).filter(|&ty| self.out.types.is_declared(ty))?;
        let type_id = self.out.type_id(ty);
        let found = self.glue.find(&self.out.sections.code, opcode, type_id, &operands)?;
        self.blocks.dominates_current(found.block).then_some(found.id)
    }

    /// Ahead of an `if` or a switch, makes unavailable what is assigned on a way out of it that may
    /// be written as a mere edge.
    #[inline(never)]
    pub(super) fn invalidate_skipped(&mut self, construct: Value, records: &SettledRecords) {
        let code = self.code;
        let mut skipped: Vec<Anchor> = Vec::new();
        if self.is_closing_break(construct) {
            // All of it is written as one block, whichever way the branch goes.
            skipped.extend(code.regions(construct).iter().flat_map(|&arm| code.anchors(arm)));
            skipped.extend(self.run_of_anchors(construct));
        } else if !matches!(code.op(construct), Op::Loop(_)) {
            let jumps = code.regions(construct).iter().filter_map(|&region| {
                let (label, _) = self.lone_jump(code.first(region))?;
                skipped.extend(code.anchors(region));
                Some(label)
            });
            let labels: Vec<_> = jumps.collect();
            let exit = code.exit(construct);
            // Only beside a jump that leaves does the other go on through what follows.
            let leaves = matches!(code.op(construct), Op::If(_))
                && labels.iter().any(|&label| label != exit);
            for mut label in labels.into_iter().filter(|_| leaves) {
                while let Some(owner) = code.owner(label)
                    && (label == exit || self.blocks.target(label).arrival == Arrival::Inline)
                    && let Some((next, _)) = self.lone_jump(code.next(owner))
                {
                    skipped.extend(self.run_of_anchors(owner));
                    label = next;
                }
                let next = code
                    .label_region(label)
                    .filter(|_| code.label_kind(label) == LabelKind::Continue);
                if let Some(region) =
                    next.filter(|&region| self.lone_jump(code.first(region)).is_some())
                {
                    skipped.extend(code.anchors(region));
                }
            }
        }
        let mut lost: Vec<DebugRecord> = Vec::new();
        for record in skipped.into_iter().flat_map(|anchor| records.at(anchor)) {
            let record = record.of_part([], DebugValue::Unavailable);
            if lost.last() != Some(&record) {
                lost.push(record);
            }
        }
        self.write_records(&lost);
    }

    /// The anchors from just after an instruction to the end of its region.
    fn run_of_anchors(&self, first: Value) -> Vec<Anchor> {
        std::iter::successors(Some(first), |&inst| self.code.next(inst))
            .map(Anchor::After)
            .collect()
    }
}
