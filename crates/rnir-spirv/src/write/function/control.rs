//! The tree of regions as structured control flow, in as few blocks as SPIR-V allows.

use rnir_ir::spv::Opcode;
use rnir_ir::{AluOp, Label, LabelKind, Op, Region, Type, Value};
use smallvec::SmallVec;

use super::FunctionWriter;
use super::blocks::{Arrival, Carried, PhiSources};
use super::plan::is_handle_glue;
use crate::write::Id;
use crate::write::constants::literal;
use crate::write::section::Words;

/// A label, and what gives its phis their values.
type Exit = (Label, PhiSources);

impl FunctionWriter<'_, '_> {
    pub(super) fn enter(&mut self, region: Region) {
        let (label, kind) = (region.label(), self.code.label_kind(region.label()));
        self.blocks.enter_region(region);
        let Some(construct) = self.code.owner(label) else { return };
        self.blocks.continue_depth += u32::from(kind == LabelKind::Continue);
        let target = *self.blocks.target(label);
        if target.arrival == Arrival::Resumed {
            self.resume(label);
        } else if self.blocks.has_edges(label) {
            self.start_label(label);
            let is_inline =
                self.blocks.target(self.code.exit(construct)).arrival == Arrival::Inline;
            let parent = self.code.parent(region).filter(|_| is_inline);
            let is_loop_level = kind == LabelKind::Body
                || parent.is_some_and(|parent| self.blocks.target(parent.label()).is_loop_level);
            self.blocks.target(label).is_loop_level = is_loop_level;
            self.blocks.may_become_continue = is_loop_level;
            self.blocks.past_header =
                parent.map_or(Id::MAX, |parent| self.blocks.target(parent.label()).past_header);
            self.blocks.target(label).past_header = self.blocks.past_header;
            self.blocks.header_of = (kind == LabelKind::Body).then_some(construct);
        } else if target.arrival == Arrival::Named && target.id == 0 {
            // A loop needs its back edge even if nothing gets there.
            self.start_label(label);
            self.branch((self.code.regions(construct)[0].label(), PhiSources::Undefined));
        }
    }

    pub(super) fn exit(&mut self, construct: Value) {
        let label = self.code.exit(construct);
        self.blocks.continue_depth -= u32::from(matches!(self.code.op(construct), Op::Loop(_)));
        match self.blocks.target(label).arrival {
            Arrival::Resumed => self.resume(label),
            Arrival::Named => {
                self.start_label(label);
                if !self.blocks.has_edges(label) && self.blocks.continue_depth == 0 {
                    self.end_function_path(Opcode::UNREACHABLE, &[]);
                }
            }
            Arrival::Edges | Arrival::Inline => {}
        }
    }

    /// Writes a construct's header or a terminator.
    pub(super) fn control(&mut self, inst: Value, op: Op) {
        match op {
            Op::If(exit) => self.branch_on(inst, exit),
            Op::Switch(exit) => self.switch(inst, exit),
            Op::Loop(exit) => {
                let [body, next] = self.code.region_pair(inst);
                self.blocks.target(exit).arrival = Arrival::Named;
                self.blocks.target(next.label()).arrival = Arrival::Named;
                self.branch((body.label(), PhiSources::Entry));
            }
            Op::Jump(label) => self.jump((label, PhiSources::Jump(inst))),
            Op::Return if self.code.arg_count(inst) == 0 => {
                self.end_function_path(Opcode::RETURN, &[])
            }
            Op::Return => {
                self.check_passed_on(self.function.result.into());
                let result = self.typed(self.arg(inst, 0), self.function.result);
                self.end_function_path(Opcode::RETURN_VALUE, &[result]);
            }
            Op::Kill => self.end_function_path(Opcode::KILL, &[]),
            Op::Terminate => {
                self.out.require_extension_before(6, "SPV_KHR_terminate_invocation");
                self.end_function_path(Opcode::TERMINATE_INVOCATION, &[]);
            }
            Op::Unreachable => {
                let region = self.code.region_of(inst).filter(|_| self.blocks.continue_depth > 0);
                match region.and_then(|region| self.code.natural_successor(region)) {
                    Some(label) => self.jump((label, PhiSources::Undefined)),
                    None => self.end_function_path(Opcode::UNREACHABLE, &[]),
                }
            }
            Op::GenericTerminator(id) => {
                let (opcode, words) = self.generic_operands(inst, id);
                self.end_function_path(opcode, &words);
            }
            _ => _ = self.out.fail(format_args!("{op:?} is no instruction")),
        }
    }

    fn end_function_path(&mut self, opcode: Opcode, operands: &[u32]) {
        self.leave_header();
        self.statement(opcode, operands);
        self.blocks.is_open = false;
    }

    /// Writes the OpLoopMerge of a loop header, which must come right before its branch.
    fn finish_header(&mut self) {
        self.write_line();
        if let Some(construct) = self.blocks.header_of.take() {
            self.blocks.target(self.code.regions(construct)[0].label()).past_header =
                self.out.bound;
            let labels = [self.code.exit(construct), self.code.regions(construct)[1].label()];
            let head = [self.refer(labels[0], 0), self.refer(labels[1], 1)];
            self.out.sections.code.add(
                Opcode::LOOP_MERGE,
                head,
                control_words(self.code.body(), construct),
            );
        }
    }

    /// Moves on from a loop header to a new block, since a header can end only in a plain branch.
    fn leave_header(&mut self) {
        if self.blocks.header_of.is_some() {
            self.finish_header();
            self.out.sections.code.add(Opcode::BRANCH, [self.out.bound], &[]);
            self.start_block(Some(self.blocks.current));
        }
    }

    fn write_selection_merge(&mut self, construct: Value, exit: Label) {
        self.write_line();
        self.blocks.target(exit).arrival = Arrival::Named;
        let merge = self.refer(exit, 0);
        self.out.sections.code.add(
            Opcode::SELECTION_MERGE,
            [merge],
            control_words(self.code.body(), construct),
        );
    }

    fn jump(&mut self, (label, sources): Exit) {
        if self.blocks.target(label).arrival == Arrival::Inline
            || self.become_continue(label, false)
        {
            self.blocks.target(label).arrival = Arrival::Resumed;
            self.blocks.is_open = false;
        } else if let PhiSources::Jump(jump) = sources
            && let Some(header) = self.header_after(jump, label)
        {
            // A loop that never repeats still needs a back edge.
            let always = self.out.scalar(Type::BOOL, 1);
            self.branch_either(always, [(label, sources), (header, PhiSources::Undefined)], None);
        } else {
            self.branch((label, sources));
        }
    }

    /// The loop's header, if a jump is the break that ends a continue region.
    fn header_after(&self, jump: Value, label: Label) -> Option<Label> {
        let [body, next] = self.code.regions(self.code.owner(label)?).try_into().ok()?;
        (self.code.label_kind(label) == LabelKind::LoopExit
            && self.code.region_of(jump) == Some(next))
        .then_some(body.label())
    }

    /// Makes the current block a loop's continue target, if that is where its only jump comes from.
    /// With `only_bare`, the continue region must add nothing to it.
    fn become_continue(&mut self, label: Label, only_bare: bool) -> bool {
        let code = self.code;
        let Some(region) = code.label_region(label) else { return false };
        let fits = code.label_kind(label) == LabelKind::Continue
            && self.blocks.may_become_continue
            && code.jumps(label).len() == 1
            && !self.plan.has_stray_edge[label.index()]
            && match only_bare {
                true => self
                    .lone_jump(code.first(region))
                    .is_some_and(|(next, _)| code.label_kind(next) == LabelKind::Body),
                // A header that is its own continue target must be the loop's only block.
                false => {
                    self.blocks.header_of.is_none()
                        || code.instructions(region).all(|inst| {
                            code.op(inst).exit().is_none() || self.is_closing_break(inst)
                        })
                }
            };
        if fits {
            self.settle(label, self.blocks.current_id);
            self.blocks.may_become_continue = false;
        }
        fits
    }

    fn branch(&mut self, (label, sources): Exit) {
        let carried = self.carry(label, sources);
        self.add_edge(label, carried);
        self.finish_header();
        let target = self.refer(label, 0);
        self.out.sections.code.add(Opcode::BRANCH, [target], &[]);
        self.blocks.is_open = false;
    }

    /// Branches to two different labels, as the header of `selection` if there is one.
    fn branch_either(
        &mut self,
        condition: Id,
        exits: [Exit; 2],
        selection: Option<(Value, Label)>,
    ) {
        let edges = exits.map(|(label, sources)| (label, self.carry(label, sources)));
        self.branch_along(condition, edges, selection);
    }

    fn branch_along(
        &mut self,
        condition: Id,
        edges: [(Label, Carried); 2],
        selection: Option<(Value, Label)>,
    ) {
        match selection {
            Some((construct, exit)) => {
                self.leave_header();
                self.write_selection_merge(construct, exit);
            }
            None => self.finish_header(),
        }
        edges.into_iter().for_each(|(label, carried)| self.add_edge(label, carried));
        let operands = [condition, self.refer(edges[0].0, 1), self.refer(edges[1].0, 2)];
        self.out.sections.code.add(Opcode::BRANCH_CONDITIONAL, operands, &[]);
        self.blocks.is_open = false;
    }

    /// The jump that ends a region, if nothing from `first` up to it is written where it stands.
    pub(super) fn lone_jump(&self, first: Option<Value>) -> Option<Exit> {
        let mut inst = first?;
        loop {
            let slot = self.plan.slot(inst);
            match self.code.op(inst) {
                Op::Jump(label) => return Some((label, PhiSources::Jump(inst))),
                Op::Alu(AluOp::Mov | AluOp::Vec, _) if self.plan.is_view(inst) => {}
                Op::Extract(_) if slot.uses == 0 && slot.part_uses <= 1 => {}
                _ if is_handle_glue(self.code, inst) => {}
                _ => return None,
            }
            inst = self.code.next(inst)?;
        }
    }

    fn branch_on(&mut self, inst: Value, exit: Label) {
        if self.is_closing_break(inst) {
            return self.close_loop(inst, exit);
        }
        let code = self.code;
        let condition = self.integer(self.arg(inst, 0));
        let arms = code.region_pair(inst);
        let into = arms.map(|arm| (arm.label(), PhiSources::Entry));
        let jumps = arms.map(|arm| self.lone_jump(code.first(arm)));
        let mut exits = [jumps[0].unwrap_or(into[0]), jumps[1].unwrap_or(into[1])];
        // A branch that leaves a loop straight from its body needs no merge. SPIR-V allows that anywhere,
        // but front ends write it only there, and in a switch naga takes it for a fall-through.
        let leaving = jumps.iter().position(|jump| jump.is_some_and(|(label, _)| label != exit));
        let is_loop_level = code
            .region_of(inst)
            .is_some_and(|region| self.blocks.target(region.label()).is_loop_level);
        let leaving = leaving.filter(|_| is_loop_level && code.control_words(inst).is_empty());
        if let Some(leaving) = leaving {
            self.blocks.target(exit).arrival = Arrival::Inline;
            let other = 1 - leaving;
            exits[other] = jumps[other]
                .and_then(|jump| self.follow(jump, exits[leaving].0))
                .unwrap_or(into[other]);
        } else if exits[0].0 == exits[1].0 {
            // Two edges from one block could not give a phi two values.
            exits[1] = into[1];
        }
        self.branch_either(condition, exits, leaving.is_none().then_some((inst, exit)));
    }

    /// Where a jump leads with nothing more to write, if a branch whose other side is `beside` may go there.
    fn follow(&mut self, mut exit: Exit, beside: Label) -> Option<Exit> {
        let code = self.code;
        while self.blocks.target(exit.0).arrival == Arrival::Inline {
            exit = self.lone_jump(code.next(code.owner(exit.0)?))?;
        }
        let (label, kind) = (exit.0, code.label_kind(exit.0));
        if label == beside || matches!(kind, LabelKind::Case | LabelKind::Body) {
            return None;
        }
        if let PhiSources::Jump(jump) = exit.1
            && self.header_after(jump, label).is_some()
        {
            return None;
        }
        if code.label_kind(beside) == LabelKind::LoopExit && self.become_continue(label, true) {
            return self.lone_jump(code.first(code.label_region(label)?));
        }
        Some(exit)
    }

    /// Whether an instruction is the conditional break of a continue region.
    pub(super) fn is_closing_break(&self, inst: Value) -> bool {
        let code = self.code;
        let breaks = |&arm: &Region| matches!(code.op(code.terminator(arm)), Op::Jump(label) if code.label_kind(label) == LabelKind::LoopExit);
        matches!(code.op(inst), Op::If(_))
            && code
                .region_of(inst)
                .is_some_and(|region| code.label_kind(region.label()) == LabelKind::Continue)
            && code.regions(inst).iter().any(breaks)
    }

    /// Writes a conditional break and the rest of its continue region as one block, since only the
    /// back edge's block may leave. Nothing there has an effect, so all of it may run.
    fn close_loop(&mut self, inst: Value, exit: Label) {
        let code = self.code;
        let (Some(region), condition) = (code.region_of(inst), self.integer(self.arg(inst, 0)))
        else {
            return;
        };
        let Some(construct) = code.owner(region.label()) else { return };
        let (header, merge) = (code.regions(construct)[0].label(), code.exit(construct));
        let edges = code.region_pair(inst).map(|arm| {
            let mut end = self.straight_line(code.first(arm));
            if end.is_some_and(|(label, _)| label == exit) {
                end = self.straight_line(code.next(inst));
            }
            end.unwrap_or((header, PhiSources::Undefined))
        });
        let edges = edges.map(|(label, sources)| (label, self.carry(label, sources)));
        if edges[0].0 != edges[1].0 {
            return self.branch_along(condition, edges, None);
        }
        let leaving = self.carry_either(merge, condition, edges.map(|(_, carried)| carried));
        let (always, back) =
            (self.out.scalar(Type::BOOL, 1), self.carry(header, PhiSources::Undefined));
        self.branch_along(always, [(merge, leaving), (header, back)], None);
    }

    /// Writes the instructions from `first` to their region's terminator, which is returned if it is a jump.
    fn straight_line(&mut self, first: Option<Value>) -> Option<Exit> {
        let mut inst = first?;
        loop {
            match self.code.op(inst) {
                Op::Jump(label) => return Some((label, PhiSources::Jump(inst))),
                Op::Unreachable => return None,
                _ if self.out.has_failed() => return None,
                op if op.is_terminator() || op.exit().is_some() => {
                    self.out
                        .fail("control flow follows the conditional break of a continue region");
                    return None;
                }
                _ => self.instruction(inst),
            }
            inst = self.code.next(inst)?;
        }
    }

    fn switch(&mut self, inst: Value, exit: Label) {
        let (code, selector) = (self.code.body(), self.arg(inst, 0));
        let own = self.own_form(selector).ty;
        // Only the literals of a narrow selector depend on its sign.
        let (ty, selector) = match own.bits() {
            32 | 64 => (own.shape(), self.integer(selector)),
            _ if self.out.features.is_storage_only(own.shape()) => {
                let narrow = self.typed(selector, own.shape());
                (Type::U32, self.glue(Opcode::U_CONVERT, Type::U32, &[narrow]).id)
            }
            _ if own.base() == rnir_ir::BaseType::Int => (own, self.typed(selector, own)),
            _ => (own.shape(), self.typed(selector, own.shape())),
        };

        // The cases that only break can be the header's own edge to the exit, if they carry the same values.
        let cases = code.regions(inst);
        let breaks = |case: Region| {
            let jump = self.lone_jump(code.first(case)).filter(|&(label, _)| label == exit)?;
            code.jumps(case.label()).is_empty().then_some((jump, code.terminator(case)))
        };
        let default = cases.iter().copied().find(|&case| code.is_default_case(case));
        let direct =
            default.and_then(breaks).or_else(|| cases.iter().rev().find_map(|&case| breaks(case)));
        let is_direct = |case: Region| {
            direct.zip(breaks(case)).is_some_and(|((_, first), (_, jump))| {
                (0..code.arg_count(jump))
                    .all(|position| self.arg(first, position) == self.arg(jump, position))
            })
        };
        let target = |case: Region| if is_direct(case) { exit } else { case.label() };
        let default_target = default.map_or(exit, target);
        let mut choices = SmallVec::<[(u64, Label); 16]>::new();
        let mut edges = SmallVec::<[Exit; 16]>::new();
        for &case in cases {
            let label = target(case);
            edges.extend((label != exit).then_some((label, PhiSources::Entry)));
            if label != default_target {
                choices.extend(code.case_literals(case).iter().map(|&number| (number, label)));
            }
        }
        edges.extend(direct.map(|(jump, _)| jump));
        // The breaks come first, since naga lets the last case of the list fall through to the default.
        choices.sort_by_key(|&(number, label)| (label != exit, (label == exit).then_some(number)));

        let edges: SmallVec<[_; 16]> =
            edges.into_iter().map(|(label, sources)| (label, self.carry(label, sources))).collect();
        self.leave_header();
        self.write_selection_merge(inst, exit);
        edges.into_iter().for_each(|(label, carried)| self.add_edge(label, carried));
        let mut words = Words::from_slice(&[selector, self.refer(default_target, 1)]);
        for (number, label) in choices {
            words.extend(literal(ty, number));
            words.push(self.refer(label, words.len()));
        }
        self.out.sections.code.add(Opcode::SWITCH, [], &words);
        self.blocks.is_open = false;
    }
}

fn control_words(body: &rnir_ir::Body, construct: Value) -> &[u32] {
    Some(body.control_words(construct)).filter(|words| !words.is_empty()).unwrap_or(&[0])
}
