//! Follows one invocation through the source, as a debugger would.

use rnir_ir::analysis::{AddressUse, DerefPath, DerefStep};
use rnir_ir::{
    BaseType, DebugId, DebugOp, DebugRecord, DebugValue, Effects, FunctionId, LabelKind, Lanes,
    Location, Modes, Op, Src, Type, Value, float_from_bits,
};
use rustc_hash::FxHashMap;

use super::Machine;
use crate::program::{Stored, as_number};
use crate::scalar::Scalar;
use crate::{Change, TraceLine};

/// How many numbers of a composite are shown.
const MAX_SHOWN: usize = 16;
const OPTIMIZED_OUT: &str = "<optimized out>";

/// A source variable, and the inlined call that it belongs to.
type Instance = (DebugId, Option<DebugId>);

/// What the debugger knows so far.
#[derive(Default)]
pub(super) struct Tracer {
    /// The source variable, or the part of one, that lives at an address.
    declared: FxHashMap<(FunctionId, Value), (DebugId, Vec<u32>)>,
    /// The parts that were shown last. No two overlap.
    shown: FxHashMap<Instance, Vec<(Vec<u32>, String)>>,
    /// The address that the last instruction wrote to.
    written: Option<Value>,
    line: Option<TraceLine>,
}

impl Tracer {
    fn note(&mut self, change: Change) {
        if let Some(line) = &mut self.line {
            // A variable has no value between its declaration and its initializer.
            line.changes.pop_if(|last| last.name == change.name && last.value == OPTIMIZED_OUT);
            line.changes.push(change);
        }
    }
}

impl Machine<'_, '_> {
    /// Notes what the last instruction did, and the line of the one that is about to run.
    #[cold]
    pub(super) fn trace_step(&mut self) {
        let (seat, request) = (self.this.seat, self.settings.trace.as_ref());
        let is_traced =
            request.is_some_and(|it| (it.item, it.invocation) == (seat.item, seat.local));
        if !is_traced || seat.is_filler {
            return;
        }
        let (plan, code, at) = (self.this.plan, self.this.plan.code, self.this.at);
        if let Some(change) = self.tracer.written.take().and_then(|to| self.stored_change(to)) {
            self.tracer.note(change);
        }
        plan.records.at(code.anchor_before(at)).iter().for_each(|record| self.trace_record(record));
        match code.op(at) {
            // A loop on one line runs that line again.
            Op::Jump(label) if code.label_kind(label) == LabelKind::Body => self.end_line(),
            Op::Jump(_) => {}
            _ => self.start_line(code.module().location(code.location_id(at))),
        }
        let writes = |address: &Value| match AddressUse::of(code, at, 0) {
            AddressUse::Store | AddressUse::CopyTo => true,
            AddressUse::Other => {
                code.effects(at).contains(Effects::WRITES) && !code.modes(*address).is_empty()
            }
            _ => false,
        };
        self.tracer.written = code.args(at).next().filter(writes);
    }

    pub(super) fn end_line(&mut self) {
        if let Some((line, request)) = self.tracer.line.take().zip(self.settings.trace.as_mut()) {
            (request.listener)(line);
        }
    }

    fn start_line(&mut self, location: Location) {
        let module = self.program.module;
        let calls = self.this.calls.iter().map(|(plan, call, _)| plan.code.location_id(*call));
        let callers = calls.map(|id| 1 + module.inlined_calls(module.location(id)).count());
        let depth = callers.sum::<usize>() + module.inlined_calls(location).count();
        let key = |at: Location| (at.file, at.line, at.inlined_at);
        let goes_on = |line: &TraceLine| key(line.location) == key(location) && line.depth == depth;
        if location.line != 0 && !self.tracer.line.as_ref().is_some_and(goes_on) {
            self.end_line();
            self.tracer.line = Some(TraceLine { location, depth, changes: Vec::new() });
        }
    }

    fn trace_record(&mut self, record: &DebugRecord) {
        let module = self.program.module;
        let (location, part) = (module.location(record.location), &record.part);
        let value = match record.value {
            DebugValue::Address(address) if record.expression.is_none() => {
                let key = (self.this.plan.id, address);
                self.tracer.declared.insert(key, (record.variable, part.clone()));
                let is_param = matches!(self.this.plan.code.op(address), Op::Param(_));
                if let Some(change) = is_param.then(|| self.stored_change(address)).flatten() {
                    self.start_line(location);
                    self.tracer.note(change);
                }
                return;
            }
            DebugValue::Value(src) if record.expression.is_none() => {
                self.show_value(src, module.source_base_type(record.variable, part))
            }
            _ => OPTIMIZED_OUT.into(),
        };
        let shown = self.tracer.shown.entry((record.variable, location.inlined_at)).or_default();
        let is_news = !shown.iter().any(|old| (&old.0, &old.1) == (part, &value));
        if is_news {
            shown.retain(|(old, _)| !old.starts_with(part) && !part.starts_with(old));
            shown.push((part.clone(), value.clone()));
            self.start_line(location);
            let change = Change { name: module.source_name(record.variable, part), value };
            self.tracer.note(change);
        }
    }

    /// A constant has no kind of number of its own, so it takes that of the source.
    fn show_value(&self, src: Src, base: Option<BaseType>) -> String {
        let (whole, mut types) = (self.value(src.value), Vec::new());
        let stored = Stored::from(self.this.plan.code.ty(src.value));
        self.program.tables.visit(stored, 0, 0, &mut |_, ty| types.push(as_number(ty)));
        let base = base.filter(|_| stored.ty.is_numeric());
        let typed = |at: usize| Some((*types.get(at)?, *whole.get(at)?));
        let scalars: Vec<_> = match src.swizzle.is_empty() {
            true => (0..whole.len()).map_while(typed).collect(),
            false => src.swizzle.iter().map_while(|at| typed(at as usize)).collect(),
        };
        show(&scalars, base)
    }

    /// The name and the content of what was just written, unless it is a compiler's temporary.
    fn stored_change(&mut self, address: Value) -> Option<Change> {
        let (plan, module) = (self.this.plan, self.program.module);
        let code = plan.code;
        let address = DerefPath::of(code, address).wildcards(code).next().unwrap_or(address);
        let name = self.address_name(address)?;
        let (start, mut scalars) = (self.value(address)[0].bits, Vec::new());
        let program = self.program;
        program.tables.visit(plan.pointee(address), start, 0, &mut |at, ty| {
            if scalars.len() <= MAX_SHOWN {
                let ty = as_number(ty);
                scalars.push((ty, self.read(at, ty).unwrap_or(Scalar::UNINITIALIZED)));
            }
        });
        let is_numeric = module.part_count(code.pointee(address)).is_some() || scalars.len() == 1;
        is_numeric.then(|| Change { name, value: show(&scalars, None) })
    }

    fn address_name(&self, address: Value) -> Option<String> {
        let (code, module) = (self.this.plan.code, self.program.module);
        let path = DerefPath::of(code, address);
        let index = |step| match step {
            DerefStep::Element(index) => self.value(index)[0].bits as u32,
            _ => step.known_index(code).unwrap_or_default(),
        };
        let indices = path.steps(code).map(index);
        if let Some((variable, part)) = self.tracer.declared.get(&(self.this.plan.id, path.root()))
        {
            let part: Vec<_> = part.iter().copied().chain(indices).collect();
            return Some(module.source_name(*variable, &part));
        }
        let is_local = code.modes(address).intersects(Modes::FUNCTION);
        if is_local && module.debug_nodes_of(DebugOp::LOCAL_VARIABLE).next().is_some() {
            return None;
        }
        let name = match path.variable() {
            Some(var) => module.variable(var).name,
            None => code.value_name(path.root()),
        };
        let mut text = name.map_or("", |name| module.text(name)).to_owned();
        let mut ty = code.pointee(path.root());
        for index in indices {
            let member = module.as_struct(ty).and_then(|it| it.members.get(index as usize)?.name);
            // The members of a block without a name stand alone.
            let dot = if text.is_empty() { "" } else { "." };
            text += &member.map_or(format!("[{index}]"), |it| format!("{dot}{}", module.text(it)));
            ty = module.part_type(ty, index).or(module.part_type(ty, 0))?;
        }
        Some(text).filter(|text| !text.is_empty() && !text.starts_with('['))
    }
}

fn show(scalars: &[(Type, Scalar)], base: Option<BaseType>) -> String {
    let number =
        |&(ty, scalar): &(Type, Scalar)| match (scalar.defined(), base.unwrap_or(ty.base())) {
            (None, _) => "undefined".into(),
            (Some(bits), BaseType::Bool) => (bits != 0).to_string(),
            (Some(bits), BaseType::Int) => Lanes::splat(ty, bits).signed(0).to_string(),
            (Some(bits), BaseType::Float) if ty.bits() == 64 => {
                format!("{:?}", f64::from_bits(bits))
            }
            (Some(bits), BaseType::Float) if ty.bits() >= 16 => {
                format!("{:?}", float_from_bits(bits, ty.bits()) as f32)
            }
            (Some(bits), _) => bits.to_string(),
        };
    let numbers: Vec<String> = scalars.iter().take(MAX_SHOWN).map(number).collect();
    match numbers.as_slice() {
        [only] => only.clone(),
        _ if scalars.len() > MAX_SHOWN => format!("({}, ...)", numbers.join(", ")),
        _ => format!("({})", numbers.join(", ")),
    }
}
