//! Constructs, phis and terminators.

use rnir_ir::{Code, Cursor, Label, LabelKind, Op, Region, Type, Value};
use smallvec::SmallVec;

use super::code::BodyDecoder;
use super::{Fault, Result};
use crate::binary::codes::{JUMP_TARGETS, op};

/// A construct that the decoder is in.
#[derive(Clone, Copy)]
pub(super) struct Open {
    construct: Value,
    /// Which of its regions.
    position: usize,
    /// How many values are visible outside it.
    visible: usize,
    /// The innermost of each kind: this one, or one around it. A loop hides a switch.
    in_loop: Option<Value>,
    in_switch: Option<Value>,
}

impl BodyDecoder<'_> {
    pub(super) fn phi(&mut self) -> Result<()> {
        let (label, visible) = self.label;
        let is_at_label = self.values.len() == visible + self.body.phis(label).len();
        self.input.require(is_at_label, "phis ahead of other values")?;
        let ty = self.input.ty()?;
        let kind = self.body.label_kind(label);
        let on_entry = match kind {
            LabelKind::Body | LabelKind::Case => Some(self.value()?),
            _ => None,
        };
        let is_from_outside =
            on_entry.is_none_or(|from| self.body.op(from.value) != Op::Phi(label));
        self.input
            .require(is_from_outside && !ty.is_void(), "a value from outside the construct")?;
        self.input.known.deferred.check_structure_unless(
            !matches!(kind, LabelKind::Root | LabelKind::Arm)
                && on_entry.is_none_or(|from| ty.same_shape(from.ty)),
        );
        let phi = self.body.push_phi(label, ty, on_entry.map(|from| from.value));
        if ty.index().is_some() {
            self.doubt(phi);
        }
        self.made(phi, ty);
        Ok(())
    }

    pub(super) fn construct(&mut self, code: u8) -> Result<()> {
        let region = self.region()?;
        if self.open.len() >= self.input.module.limits.nesting as usize {
            return Err(self.input.error(Fault::Limit("nesting")));
        }
        let (mut in_loop, mut in_switch) =
            self.open.last().map_or((None, None), |outer| (outer.in_loop, outer.in_switch));
        // A continue region has rules of its own for what is nested in it.
        self.input
            .known
            .deferred
            .check_structure_unless(self.body.label_kind(region.label()) != LabelKind::Continue);
        let (construct, is_proven) = match code {
            op::LOOP => {
                in_switch = None;
                (*in_loop.insert(self.body.create_loop()), true)
            }
            op::IF => {
                let condition = self.value()?;
                (self.body.create_if(condition.value), condition.ty == Type::BOOL)
            }
            _ => (*in_switch.insert(self.switch()?), false),
        };
        if !is_proven {
            self.doubt(construct);
        }
        self.body.insert(construct, Cursor::End(region));
        self.made(construct, Type::VOID);
        self.open.push(Open {
            construct,
            position: 0,
            visible: self.values.len(),
            in_loop,
            in_switch,
        });
        let first = self.input.found(self.body.regions(construct).first().copied(), "a case")?;
        self.pass(first.label(), Some(first));
        Ok(())
    }

    fn switch(&mut self) -> Result<Value> {
        let selector = self.value()?;
        let switch = self.body.create_switch(selector.value);
        let mut literals = SmallVec::<[u64; 4]>::new();
        for _ in 0..self.input.count()? {
            let head = self.input.number()?;
            literals.clear();
            for _ in 0..self.input.admit(head >> 1)? {
                literals.push(self.input.wide_number()?);
            }
            self.body.add_case(switch, &literals, head & 1 == 1);
        }
        Ok(switch)
    }

    pub(super) fn terminator(&mut self, code: u8) -> Result<()> {
        let (op, count) = match code {
            ..op::JUMP_WITH_ARGS => (self.jump(code - op::JUMP)?, 0),
            op::JUMP_WITH_ARGS..op::RETURN => {
                (self.jump(code - op::JUMP_WITH_ARGS)?, self.input.count()?)
            }
            op::RETURN => (Op::Return, 0),
            op::RETURN_VALUE => (Op::Return, 1),
            op::KILL => (Op::Kill, 0),
            op::TERMINATE => (Op::Terminate, 0),
            op::UNREACHABLE => (Op::Unreachable, 0),
            _ => (Op::GenericTerminator(self.input.generic_id()?), self.input.count()?),
        };
        let mut args = SmallVec::new();
        self.args(count, &mut args)?;
        let region = self.region()?;
        let is_plain = self.is_plain_end(region, op, &args);
        self.input.known.deferred.check_structure_unless(is_plain);
        self.append(op, Type::VOID, &args, code != op::GENERIC_TERMINATOR)?;
        if code < op::RETURN {
            self.input.known.jumps.push(self.body.terminator(region));
        }
        let Some(open) = self.open.last_mut() else {
            self.region = None;
            return Ok(());
        };
        open.position += 1;
        let Open { construct, position, visible, .. } = *open;
        let regions = self.body.regions(construct);
        let Some(&region) = regions.get(position) else {
            self.open.pop();
            self.values.truncate(visible);
            self.pass(self.body.exit(construct), self.body.region_of(construct));
            return Ok(());
        };
        let is_loop = matches!(self.body.op(construct), Op::Loop(_));
        let kept = if is_loop { self.body.phis(regions[0].label()).len() } else { 0 };
        self.values.truncate(visible + kept);
        self.pass(region.label(), Some(region));
        Ok(())
    }

    /// Whether a terminator may end a region, given that no continue region holds a construct.
    #[inline]
    fn is_plain_end(&self, region: Region, op: Op, args: &[Value]) -> bool {
        let in_continue = self.body.label_kind(region.label()) == LabelKind::Continue;
        match op {
            Op::Jump(label) => match self.body.label_kind(label) {
                LabelKind::LoopExit => true,
                kind => in_continue == (kind == LabelKind::Body),
            },
            Op::Return => {
                let code = Code::new(self.input.module, self.body);
                let returned = args.first().map_or(Type::VOID, |&arg| code.ty(arg));
                !in_continue && self.result.same_shape(returned)
            }
            _ => !in_continue,
        }
    }

    /// Compares the arguments of each jump with the phis that take them, once all are there.
    pub(super) fn match_jumps_with_phis(&mut self) {
        let (code, known) = (Code::new(self.input.module, self.body), &mut *self.input.known);
        let all_match = known.jumps.drain(..).all(|jump| {
            let Op::Jump(label) = code.op(jump) else { return false };
            let (phis, args) = (code.phis(label), code.stored_args(jump));
            let fits = |(&phi, &arg)| code.result_type(phi).same_shape(code.ty(arg));
            phis.len() == args.len() && phis.iter().zip(args).all(fits)
        });
        known.deferred.check_structure_unless(all_match);
    }

    fn jump(&self, target: u8) -> Result<Op> {
        let (body, kind) = (&self.body, JUMP_TARGETS[usize::from(target)]);
        let start =
            |construct, position: usize| Some(body.regions(construct).get(position)?.label());
        let label = self.open.last().and_then(|open| match kind {
            LabelKind::Body => start(open.in_loop?, 0),
            LabelKind::Continue => start(open.in_loop?, 1),
            LabelKind::LoopExit => Some(body.exit(open.in_loop?)),
            LabelKind::SwitchExit => Some(body.exit(open.in_switch?)),
            LabelKind::Case => start(open.construct, open.position + 1),
            _ => Some(body.exit(open.construct)),
        });
        let label = label.filter(|&label| body.label_kind(label) == kind);
        self.input.found(label.map(Op::Jump), "a jump to a construct around it")
    }

    fn pass(&mut self, label: Label, region: Option<Region>) {
        (self.label, self.region) = ((label, self.values.len()), region);
    }
}
