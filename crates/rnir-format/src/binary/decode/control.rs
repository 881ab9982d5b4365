//! Constructs, phis and terminators.

use rnir_ir::{Cursor, Label, LabelKind, Op, Region, Type, Value};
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
    /// The innermost of each kind: this one, or one around it.
    in_loop: Option<Value>,
    in_switch: Option<Value>,
}

impl BodyDecoder<'_, '_> {
    pub(super) fn phi(&mut self) -> Result<()> {
        let (label, visible) = self.label;
        let is_at_label = self.values.len() == visible + self.body.phis(label).len();
        self.input.require(is_at_label, "phis ahead of other values")?;
        let ty = self.input.ty()?;
        let on_entry = match self.body.label_kind(label) {
            LabelKind::Body | LabelKind::Case => Some(self.value()?.value),
            _ => None,
        };
        let is_from_outside = on_entry.is_none_or(|value| self.body.op(value) != Op::Phi(label));
        self.input
            .require(is_from_outside && !ty.is_void(), "a value from outside the construct")?;
        let phi = self.body.push_phi(label, ty, on_entry);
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
        let construct = match code {
            op::LOOP => *in_loop.insert(self.body.create_loop()),
            op::IF => self.value().map(|condition| self.body.create_if(condition.value))?,
            _ => *in_switch.insert(self.switch()?),
        };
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
        // The validator checks all control flow anyway.
        self.append(op, Type::VOID, &args, true)?;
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
