//! Copying code within one module.

use smallvec::SmallVec;

use rustc_hash::FxHashMap;

use super::Body;
use crate::{Anchor, Cursor, DebugRecord, Label, LocationId, Op, Region, Step, Value, Var, Walk};

/// Copies regions within a body, or into another of the same module, and remembers what each value,
/// variable and label became. Whatever it was not told about stands for itself.
#[derive(Clone, Debug, Default)]
pub struct Copier {
    values: Vec<Value>,
    labels: Vec<Label>,
    /// By variable, with the number of the [`reset`](Self::reset) that the entry belongs to, since
    /// a module has far more variables than one body.
    variables: Vec<(u32, Var)>,
    round: u32,
    locations: FxHashMap<LocationId, LocationId>,
}

impl Copier {
    /// Forgets all copies, and gets ready to copy from `source`.
    pub fn reset(&mut self, source: &Body) {
        self.values.clear();
        self.values.extend((0..source.bound() as u32).map(Value));
        self.labels.clear();
        self.labels.extend((0..source.label_bound() as u32).map(Label));
        self.round += 1;
        self.locations.clear();
    }

    /// Says what an instruction, phi or parameter of the source becomes.
    #[inline]
    pub fn bind(&mut self, from: Value, to: Value) {
        self.values[from.0 as usize] = to;
    }

    /// Says what a variable becomes.
    pub fn bind_variable(&mut self, from: Var, to: Var) {
        if self.variables.len() <= from.index() {
            self.variables.resize(from.index() + 1, (0, from));
        }
        self.variables[from.index()] = (self.round, to);
    }

    /// Says where jumps to a label of the source go.
    #[inline]
    pub fn bind_label(&mut self, from: Label, to: Label) {
        self.labels[from.index()] = to;
    }

    /// Says what a source location becomes.
    pub fn bind_location(&mut self, from: LocationId, to: LocationId) {
        self.locations.insert(from, to);
    }

    #[inline]
    fn location(&self, from: LocationId) -> LocationId {
        if self.locations.is_empty() { from } else { *self.locations.get(&from).unwrap_or(&from) }
    }

    /// What a value of the source became.
    #[inline]
    pub fn value(&self, from: Value) -> Value {
        if let Some(&to) = self.values.get(from.0 as usize) {
            return to;
        }
        match from.as_var().and_then(|var| self.variables.get(var.index())) {
            Some(&(round, to)) if round == self.round => to.into(),
            _ => from,
        }
    }

    /// Copies all of a region but its own phis to a cursor in `target`, and calls `copied` with
    /// each new instruction. Returns the copy of the terminator.
    pub fn copy_region(
        &mut self,
        source: &Body,
        region: Region,
        target: &mut Body,
        at: Cursor,
        copied: impl FnMut(&mut Body, Value),
    ) -> Value {
        self.copy(&mut Bodies { source: Some(source), target }, region, at, copied)
    }

    /// As [`copy_region`](Self::copy_region), to a cursor outside the region in the same body.
    pub fn repeat_region(&mut self, body: &mut Body, region: Region, at: Cursor) -> Value {
        self.copy(&mut Bodies { source: None, target: body }, region, at, |_, _| {})
    }

    #[inline(always)]
    fn copy(
        &mut self,
        bodies: &mut Bodies,
        region: Region,
        at: Cursor,
        mut copied: impl FnMut(&mut Body, Value),
    ) -> Value {
        let (mut walk, mut cursor, mut last) = (Walk::new(region), at, Value::NONE);
        let mut args = SmallVec::<[Value; 16]>::new();
        while let Some(step) = walk.step(bodies.source()) {
            match step {
                Step::Enter(inner) if inner != region => cursor = Cursor::Start(self.region(inner)),
                Step::Exit(construct) => cursor = Cursor::After(self.value(construct)),
                Step::Instruction(inst) => {
                    args.clear();
                    args.extend(bodies.source().args(inst).map(|arg| self.value(arg)));
                    last = self.copy_instruction(bodies, inst, &args);
                    bodies.target.insert(last, cursor);
                    cursor = Cursor::After(last);
                    copied(bodies.target, last);
                }
                Step::Enter(_) | Step::Leave(_) => {}
            }
        }
        if bodies.source().has_records() {
            self.copy_records(bodies, region);
        }
        last
    }

    #[cold]
    fn copy_records(&self, bodies: &mut Bodies, region: Region) {
        for anchor in bodies.source().anchors(region).collect::<Vec<_>>() {
            let source = bodies.source();
            let copies: Vec<_> =
                source.records_at(anchor).map(|it| self.copy_record(source, it)).collect();
            // The start of the region is no region's start in the target, so go by what follows.
            let next = match anchor {
                Anchor::Start(region) => source.first(region),
                Anchor::After(inst) => source.next(inst),
            };
            if let Some(next) = next {
                let anchor = bodies.target.anchor_before(self.value(next));
                bodies.target.add_records(anchor, copies);
            }
        }
    }

    pub(super) fn copy_record(&self, source: &Body, record: &DebugRecord) -> DebugRecord {
        let mut copy = record.clone();
        let value = record.named().map(|value| source.resolve(value));
        let value = value.filter(|&value| !value.is_instruction() || source.is_in_use(value));
        copy.rename(value.and_then(|value| self.value(value).some()));
        copy.location = self.location(record.location);
        copy
    }

    /// Starts a copy of a whole body, with its parameters and locals. No instruction has a copy yet.
    pub(super) fn start_body(&mut self, source: &Body, capacity: usize) -> Body {
        self.reset(source);
        self.values.fill(Value::NONE);
        let params = source.params().map(|param| source.result_type(param));
        let mut copy = Body::with_capacity(params, capacity + source.params().len());
        for param in source.params() {
            copy.set_flags(param, source.flags(param));
            self.record(&mut Bodies { source: Some(source), target: &mut copy }, param, param);
        }
        copy.locals = source.locals.clone();
        copy
    }

    /// What a region of the source became.
    pub(super) fn region(&self, from: Region) -> Region {
        Region(self.labels[from.index()].0)
    }

    /// Copies one instruction to the end of a region that has no terminator yet.
    #[inline(always)]
    pub(super) fn append_copy(
        &mut self,
        source: &Body,
        inst: Value,
        args: &[Value],
        target: &mut Body,
        region: Region,
    ) {
        let (op, mut bodies) = (source.op(inst), Bodies { source: Some(source), target });
        if op.exit().is_some() || op.is_terminator() {
            let copy = self.copy_instruction(&mut bodies, inst, args);
            bodies.target.insert(copy, Cursor::End(region));
        } else {
            let copy = bodies.target.append(
                region,
                op,
                source.result_type(inst),
                source.flags(inst),
                args,
            );
            self.record(&mut bodies, inst, copy);
        }
    }

    #[inline(always)]
    fn copy_instruction(&mut self, bodies: &mut Bodies, inst: Value, args: &[Value]) -> Value {
        let source = bodies.source();
        let (ty, flags) = (source.result_type(inst), source.flags(inst));
        let op = match source.op(inst) {
            Op::Jump(label) => Op::Jump(self.labels[label.index()]),
            op => op,
        };
        let copy = match op.exit() {
            Some(_) => self.copy_construct(bodies, inst, args),
            None => bodies.target.create(op, ty, flags, args),
        };
        self.record(bodies, inst, copy);
        copy
    }

    fn copy_construct(&mut self, bodies: &mut Bodies, construct: Value, args: &[Value]) -> Value {
        let source = bodies.source();
        let (op, flags, exit) =
            (source.op(construct), source.flags(construct), source.exit(construct));
        let regions = SmallVec::<[Region; 4]>::from_slice(source.regions(construct));
        let words = SmallVec::<[u32; 4]>::from_slice(source.control_words(construct));
        let copy = match op {
            Op::If(_) => bodies.target.create_if(args[0]),
            Op::Loop(_) => bodies.target.create_loop(),
            _ => {
                let switch = bodies.target.create_switch(args[0]);
                for &case in &regions {
                    let literals =
                        SmallVec::<[u64; 4]>::from_slice(bodies.source().case_literals(case));
                    let is_default = bodies.source().is_default_case(case);
                    bodies.target.add_case(switch, &literals, is_default);
                }
                switch
            }
        };
        bodies.target.set_flags(copy, flags);
        bodies.target.set_control_words(copy, &words);
        for (position, region) in regions.iter().enumerate() {
            self.copy_label(bodies, region.label(), bodies.target.regions(copy)[position].label());
        }
        self.copy_label(bodies, exit, bodies.target.exit(copy));
        copy
    }

    fn copy_label(&mut self, bodies: &mut Bodies, from: Label, to: Label) {
        self.bind_label(from, to);
        for position in 0..bodies.source().phis(from).len() {
            let source = bodies.source();
            let phi = source.phis(from)[position];
            let (ty, flags) = (source.result_type(phi), source.flags(phi));
            let on_entry = source.args(phi).next().map(|arg| self.value(arg));
            let copy = bodies.target.push_phi(to, ty, on_entry);
            bodies.target.set_flags(copy, flags);
            self.record(bodies, phi, copy);
        }
    }

    #[inline(always)]
    fn record(&mut self, bodies: &mut Bodies, from: Value, to: Value) {
        self.bind(from, to);
        let (location, name) =
            (bodies.source().location_id(from), bodies.source().value_name(from));
        bodies.target.set_location_id(to, self.location(location));
        if name.is_some() {
            bodies.target.set_value_name(to, name);
        }
    }
}

/// The two ends of a copy. Without a source, the target is both.
struct Bodies<'a> {
    source: Option<&'a Body>,
    target: &'a mut Body,
}

impl Bodies<'_> {
    #[inline]
    fn source(&self) -> &Body {
        self.source.unwrap_or(self.target)
    }
}

impl Body {
    /// Frees the room of removed instructions, and renumbers the rest in tree order. Every id of an
    /// instruction, region or label from before is void.
    pub fn compact(&mut self) {
        *self = self.compacted();
    }

    /// A copy in which every id below the bound is in use, and nothing is replaced.
    pub(crate) fn dense_copy(&self) -> Self {
        let mut values = (0..self.bound() as u32).map(Value);
        if values.all(|value| self.resolve(value) == value && self.is_in_use(value)) {
            return self.clone();
        }
        self.compacted()
    }

    fn compacted(&self) -> Self {
        let (mut copier, root) = (Copier::default(), self.root());
        let mut compact = copier.start_body(self, self.definitions().count());
        copier.copy_region(self, root, &mut compact, Cursor::Start(root), |_, _| {});
        compact
    }
}
