//! The plan: a first walk through a function, which finds how each value will be written.
//!
//! # How it works
//!
//! The IR and SPIR-V disagree about what is an instruction. A swizzle is free in the IR, and is an
//! OpVectorShuffle or an OpCompositeExtract in SPIR-V. A chain of derefs is several instructions in
//! the IR, and one OpAccessChain in SPIR-V. Writing one instruction for each would bloat the output,
//! so the writer first asks of each value:
//!
//! - Is it a *view*, which only shows another value? A `mov` and a phi with one source are. A view
//!   gets no instruction: its users read through it.
//! - Do its users need an id for all of it, or do they only reach through it to a part? In the second
//!   case it is left out, and each user writes the whole chain.
//! - Which types do its users want? That settles the few values whose own type leaves a choice.
//!
//! ```text
//! %a = deref_struct @lights, 1      reached through only: nothing
//! %b = deref_array %a, %i           %b = OpAccessChain %lights 1 %i
//! %c = load_deref %b                %c = OpLoad %b
//! %d = mov %c.zw                    a view: nothing
//! %e = fneg %d.x                    %z = OpCompositeExtract %c 2, and %e = OpFNegate %z
//! ```
//!
//! What the second walk adds to join the two, such as `%z`, is called *glue*. It is written at its
//! first use, and shared by the later ones that it dominates.

use rnir_ir::{
    AluOp, BaseType, Code, Flags, Function, Index, Intrinsic, Label, LabelKind, Modes, Module, Op,
    Region, Src, Step, Swizzle, Swizzles, Tex, TexOp, TexSrc, Type, TypeKind, Value,
};
use smallvec::SmallVec;

use super::Written;

use super::number_types::{Want, integer_base, result_base};

/// What is known of one value.
#[derive(Clone, Copy, Default)]
pub(super) struct ValuePlan {
    /// Its id is 0 until it is written, and always for glue that is left to its uses.
    pub written: Written,
    /// If it only passes on another value: the position, from 1, of that value in [`Plan::views`].
    view: u32,
    /// The base type that it will have. An integer that may have either sign has none until it is written.
    pub base: Option<BaseType>,
    /// The [`Want`]s of its uses, ORed.
    pub wanted: u8,
    /// A bit for each component that is read alone.
    pub lanes_read: u16,
    /// The uses that need an id for it, saturating.
    pub uses: u8,
    /// The uses that can reach through it to a part, saturating.
    pub part_uses: u8,
    /// Whether it is an address that may pick another resource in each invocation.
    pub is_non_uniform: bool,
    /// Whether it is an address that stands for many, which only a copy can expand.
    pub is_below_wildcard: bool,
}

impl ValuePlan {
    #[inline]
    pub fn is_used(&self) -> bool {
        (self.uses, self.part_uses) != (0, 0)
    }
}

/// The plan for one function.
#[derive(Default)]
pub(super) struct Plan {
    slots: Vec<ValuePlan>,
    views: Vec<Src>,
    /// By label: whether an `unreachable` in a continue region will be written as a jump there,
    /// since every path must get through such a region.
    pub has_stray_edge: Vec<bool>,
    /// The residency code of each sparse texel.
    pub codes: rustc_hash::FxHashMap<Value, Written>,
}

const RESOURCES: Modes = Modes::UNIFORM.union(Modes::UBO).union(Modes::SSBO);

const NOTHING: ValuePlan = ValuePlan {
    written: Written {
        id: 0,
        form: crate::write::types::SpirvType { ty: Type::VOID, twin: false },
    },
    view: 0,
    base: None,
    wanted: 0,
    lanes_read: 0,
    uses: 0,
    part_uses: 0,
    is_non_uniform: false,
    is_below_wildcard: false,
};

impl Plan {
    /// The slot of any value. Those of constants and variables are empty.
    #[inline]
    pub fn slot(&self, value: Value) -> &ValuePlan {
        value.index().and_then(|index| self.slots.get(index)).unwrap_or(&NOTHING)
    }

    #[inline]
    pub fn slot_mut(&mut self, inst: Value) -> &mut ValuePlan {
        &mut self.slots[inst.index().expect("only instructions are planned")]
    }

    /// Whether a value is a `mov`, or a phi with one source, and so needs no instruction.
    #[inline]
    pub fn is_view(&self, value: Value) -> bool {
        self.slot(value).view != 0
    }

    /// A source with any view replaced by what it shows.
    #[inline(always)]
    pub fn resolve(&self, src: Src) -> Src {
        match self.slot(src.value).view {
            0 => src,
            view => self.through(view, src.swizzle),
        }
    }

    #[inline(never)]
    fn through(&self, view: u32, swizzle: Swizzle) -> Src {
        self.views[view as usize - 1].then(swizzle)
    }

    /// The value that a view shows, or else the value itself.
    #[inline]
    pub fn value(&self, value: Value) -> Value {
        match self.slot(value).view {
            0 => value,
            view => self.views[view as usize - 1].value,
        }
    }

    /// All of a value, [resolved](Self::resolve).
    #[inline]
    pub fn whole(&self, code: Code, value: Value) -> Src {
        match self.slot(value).view {
            0 => code.whole(value),
            view => self.views[view as usize - 1],
        }
    }

    /// The whole, the index and the new part, if a value is another with one part changed.
    pub fn change(&self, code: Code, value: Value) -> Option<(Value, u32, Src)> {
        let arg = |position| self.whole(code, code.arg(value, position));
        match code.op(value) {
            Op::Insert(index) => Some((arg(0).value, index, arg(1))),
            Op::Alu(AluOp::Vec, _) => {
                let lanes = code.srcs(value).map(|lane| self.resolve(lane));
                lanes.clone().take(2).find_map(|Src { value: whole, .. }| {
                    let mut changed = (0..)
                        .zip(lanes.clone())
                        .filter(|&(index, lane)| lane != Src::component(whole, index));
                    let (index, part) = changed.next()?;
                    let fits = changed.next().is_none()
                        && code.ty(whole).same_shape(code.result_type(value));
                    fits.then_some((whole, index, part))
                })
            }
            _ => None,
        }
    }

    /// The extract that `changed` was made from, if `user` inserts it where that extract came from.
    #[inline]
    pub fn part_put_back(&self, code: Code, changed: Value, user: Value) -> Option<Value> {
        let Op::Insert(place) = code.op(user) else { return None };
        let (part, ..) = self.change(code, changed).filter(|_| code.arg(user, 1) == changed)?;
        let whole = |value| self.whole(code, code.arg(value, 0));
        (code.op(part) == Op::Extract(place) && whole(part) == whole(user)).then_some(part)
    }

    pub fn make(&mut self, code: Code, function: &Function) {
        self.slots.clear();
        self.slots.resize(code.bound(), NOTHING);
        self.views.clear();
        self.has_stray_edge.clear();
        self.has_stray_edge.resize(code.label_bound(), false);
        self.codes.clear();
        for (value, param) in code.params().zip(&function.params) {
            self.slot_mut(value).base = Some(param.ty.base());
        }
        Planner { plan: self, code, result: function.result, continue_depth: 0 }.walk();
    }
}

#[inline]
pub(super) fn is_handle(module: &Module, ty: Type) -> bool {
    ty.index().is_some()
        && matches!(
            module.kind(ty),
            TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_)
        )
}

/// Whether a value is an image or sampler that SPIR-V wants made anew in the block of each use.
pub(super) fn is_handle_glue(code: Code, value: Value) -> bool {
    match code.op(value) {
        Op::Intrinsic(Intrinsic::SampledImage | Intrinsic::ImageOf, _) => true,
        Op::LOAD => {
            is_handle(code.module(), code.result_type(value))
                && code.modes(code.arg(value, 0)) == Modes::UNIFORM
        }
        _ => false,
    }
}

struct Planner<'a> {
    plan: &'a mut Plan,
    code: Code<'a>,
    result: Type,
    continue_depth: u32,
}

impl Planner<'_> {
    fn walk(&mut self) {
        let code = self.code;
        let is_continue = |region: Region| code.label_kind(region.label()) == LabelKind::Continue;
        for step in code.steps(code.root()) {
            match step {
                Step::Instruction(inst) => self.instruction(inst),
                Step::Enter(region) => {
                    self.continue_depth += u32::from(is_continue(region));
                    self.phis(region.label());
                }
                Step::Leave(region) => self.continue_depth -= u32::from(is_continue(region)),
                Step::Exit(construct) => self.phis(code.exit(construct)),
            }
        }
    }

    #[inline]
    fn arg(&self, inst: Value, position: usize) -> Src {
        self.plan.whole(self.code, self.code.arg(inst, position))
    }

    fn show(&mut self, value: Value, shown: Src) {
        self.plan.views.push(shown);
        self.plan.slot_mut(value).view = self.plan.views.len() as u32;
    }

    /// Counts a use of a resolved source.
    #[inline(always)]
    fn count(&mut self, src: Src) {
        let Some(index) = src.value.index() else { return };
        let slot = &mut self.plan.slots[index];
        if src.swizzle.len() == 1 && self.code.result_type(src.value).is_vector() {
            slot.lanes_read |= 1 << src.swizzle.get(0);
            slot.part_uses = slot.part_uses.saturating_add(1);
        } else {
            slot.uses = slot.uses.saturating_add(1);
        }
    }

    #[inline(always)]
    fn read(&mut self, src: Src, want: Want) {
        self.count(src);
        if let Some(index) = src.value.index() {
            self.plan.slots[index].wanted |= want as u8;
        }
    }

    /// Plans a phi or a vector, whose sources must have its own type.
    fn carry(&mut self, inst: Value, sources: &[Src]) {
        let base = self.code.result_type(inst).base();
        self.plan.slot_mut(inst).base = Some(base);
        sources.iter().for_each(|&source| self.read(source, Want::base(base)));
    }

    #[inline]
    fn read_arg(&mut self, inst: Value, position: usize, want: Want) {
        let value = self.code.arg(inst, position);
        if self.plan.is_view(value) {
            self.read(self.plan.whole(self.code, value), want);
        } else if value.is_instruction() {
            self.read(Src::new(value, Swizzle::NONE), want);
        }
    }

    /// Counts a use of the first argument for one of its parts, and returns that argument.
    #[inline]
    fn reach_through(&mut self, inst: Value) -> Value {
        let parent = self.plan.value(self.code.arg(inst, 0));
        if parent.is_instruction() {
            let slot = self.plan.slot_mut(parent);
            slot.part_uses = slot.part_uses.saturating_add(1);
        }
        parent
    }

    fn deref(&mut self, inst: Value, op: Op) {
        let code = self.code;
        let parent = self.reach_through(inst);
        if op == Op::DerefArray {
            self.read_arg(inst, 1, Want::Integer);
        }
        // NonUniform must get from the step that picks a resource to the last address of its chain.
        let is_marked = |value| code.flags(value).contains(Flags::NON_UNIFORM);
        let is_non_uniform = match code.op(parent) {
            Op::Variable(_) if op == Op::DerefArray => {
                // The mark of a load is that of its address, and not of the number that it gives.
                let index = code.arg(inst, 1);
                (is_marked(inst) || is_marked(index) && code.op(index).alu().is_some())
                    && RESOURCES.contains(code.modes(parent))
            }
            Op::Variable(_) | Op::DerefStruct(_) | Op::DerefArray => false,
            _ => is_marked(inst),
        };
        let above = *self.plan.slot(parent);
        let slot = self.plan.slot_mut(inst);
        slot.is_non_uniform = is_non_uniform || above.is_non_uniform;
        slot.is_below_wildcard = op == Op::DerefWildcard || above.is_below_wildcard;
    }

    fn phis(&mut self, label: Label) {
        let code = self.code;
        for &phi in code.phis(label) {
            // The value that a loop carries back is not planned yet: its jump will see to it.
            let is_header = code.label_kind(label) == LabelKind::Body;
            let entry = code.args(phi).next();
            let sources: SmallVec<[Src; 8]> = code
                .phi_sources(phi)
                .filter(|&source| !is_header || Some(source) == entry)
                .map(|source| self.plan.whole(code, source))
                .collect();
            let is_constant = match is_header {
                true => code.phi_sources(phi).all(|source| source == phi || Some(source) == entry),
                false => {
                    !self.plan.has_stray_edge[label.index()]
                        && sources.windows(2).all(|pair| pair[0] == pair[1])
                }
            };
            match sources.first() {
                Some(&only) if is_constant => self.show(phi, only),
                _ => self.carry(phi, &sources),
            }
        }
    }

    fn instruction(&mut self, inst: Value) {
        let (code, module) = (self.code, self.code.module());
        let mut result = code.result_type(inst);
        match code.op(inst) {
            Op::Alu(op, swizzles) => return self.alu(inst, op, swizzles),
            Op::Tex(id) => return self.texture(inst, module.tex(id)),
            op @ (Op::DerefStruct(_) | Op::DerefArray | Op::DerefWildcard) => {
                return self.deref(inst, op);
            }
            Op::Extract(index) => {
                self.reach_through(inst);
                result = module.part_type(code.ty(code.arg(inst, 0)), index).unwrap_or(result);
            }
            Op::Intrinsic(Intrinsic::ArrayLength, _) => {
                let array = self.arg(inst, 0).value;
                if let Op::DerefStruct(_) = code.op(array) {
                    self.read_arg(array, 0, Want::Any);
                }
                result = Type::U32;
            }
            // Left uncounted, so that any count for a rounded conversion is of a use that SPIR-V forbids.
            Op::Intrinsic(Intrinsic::StoreDeref, _) if self.stores_rounded(inst) => {
                self.read_arg(inst, 0, Want::Any);
            }
            Op::Intrinsic(intrinsic, _) => result = self.intrinsic(inst, intrinsic),
            Op::Construct => {
                self.read_as(inst, (0..).map_while(|index| module.part_type(result, index)));
            }
            Op::Insert(index) => {
                self.read_as(inst, [result].into_iter().chain(module.part_type(result, index)));
                self.forget_part_put_back(inst);
            }
            Op::Call(callee) => {
                let callee = module.function(callee);
                self.read_as(inst, callee.params.iter().map(|param| param.ty));
                result = callee.result;
            }
            Op::Generic(id) | Op::GenericTerminator(id) => {
                self.read_as(inst, module.generic(id).arg_types())
            }
            Op::Return => self.read_as(inst, [self.result].into_iter()),
            Op::Jump(label) if code.label_kind(label) == LabelKind::Body => {
                for (position, &phi) in code.phis(label).iter().enumerate() {
                    if !self.plan.is_view(phi) {
                        self.read_arg(inst, position, Want::exactly(code.result_type(phi)));
                    }
                }
            }
            Op::Jump(_) => {}
            Op::Unreachable if self.continue_depth > 0 => {
                if let Some(label) =
                    code.region_of(inst).and_then(|region| code.natural_successor(region))
                {
                    self.plan.has_stray_edge[label.index()] = true;
                }
            }
            _ => (0..code.arg_count(inst))
                .for_each(|position| self.read_arg(inst, position, Want::Integer)),
        }
        self.plan.slot_mut(inst).base = Some(result.base());
    }

    /// Whether a store is the one use that SPIR-V allows of a conversion with a rounding mode.
    #[inline]
    fn stores_rounded(&self, store: Value) -> bool {
        const MODES: Modes =
            Modes::SSBO.union(Modes::GLOBAL).union(Modes::UBO).union(Modes::OUTPUT);
        let (code, stored) = (self.code, self.arg(store, 1));
        matches!(code.op(stored.value).alu(), Some(AluOp::F2fRtne | AluOp::F2fRtz))
            && stored == code.whole(stored.value)
            && code.index(store, Index::WriteMask) == 0
            && MODES.contains(code.modes(code.arg(store, 0)))
            && [Type::F16.with_components(stored.swizzle.len()), Type::VOID]
                .contains(&code.pointee(code.arg(store, 0)))
    }

    /// One insert with a longer path will do for two, and needs no extract between them.
    fn forget_part_put_back(&mut self, insert: Value) {
        let changed = self.code.previous(insert);
        let Some(part) =
            changed.and_then(|changed| self.plan.part_put_back(self.code, changed, insert))
        else {
            return;
        };
        let (whole, slot) = (self.arg(part, 0).value, self.plan.slot_mut(part));
        slot.uses = slot.uses.saturating_sub(1);
        if (slot.uses, slot.part_uses) == (0, 0) && whole.is_instruction() {
            let slot = self.plan.slot_mut(whole);
            slot.part_uses = slot.part_uses.saturating_sub(1);
        }
    }

    fn read_as(&mut self, inst: Value, types: impl Iterator<Item = Type>) {
        for (position, ty) in (0..self.code.arg_count(inst)).zip(types) {
            self.read_arg(inst, position, Want::exactly(ty));
        }
    }

    /// Returns the type of the result.
    fn intrinsic(&mut self, inst: Value, intrinsic: Intrinsic) -> Type {
        use rnir_ir::ValueKind::{Float, Int, Pointee, Words};
        let code = self.code;
        let pointee = || Some(code.pointee(code.arg(inst, 0))).filter(|ty| !ty.is_void());
        for (position, &slot) in intrinsic.sources().iter().enumerate() {
            let want = match slot {
                Pointee => pointee().map_or(Want::Any, Want::exactly),
                Float => Want::Float,
                Int | Words(_) => Want::Unsigned,
                _ => Want::Any,
            };
            self.read_arg(inst, position, want);
        }
        let hint = code.result_type(inst);
        match intrinsic.result() {
            Pointee => pointee().unwrap_or(hint),
            Int | Words(_) => Type::U32,
            _ if hint.bits() > 1 && intrinsic.sources().first() == Some(&Float) => Type::F32,
            _ => hint,
        }
    }

    fn alu(&mut self, inst: Value, op: AluOp, swizzles: Swizzles) {
        let code = self.code;
        let src = |plan: &Plan, position| {
            plan.resolve(Src::new(
                code.arg(inst, position),
                code.module().swizzle(swizzles, position),
            ))
        };
        let count = code.arg_count(inst);
        match op {
            AluOp::Mov => return self.show(inst, src(self.plan, 0)),
            AluOp::Vec => {
                let lanes: SmallVec<[_; 4]> = (0..count).map(|lane| src(self.plan, lane)).collect();
                return self.vector(inst, &lanes);
            }
            _ => {}
        }
        let base = result_base(code, inst, op);
        self.plan.slot_mut(inst).base = base;
        for position in (0..count).filter(|&position| code.arg(inst, position).is_instruction()) {
            let want = Want::of_operand(op, position, base.unwrap_or(BaseType::Int));
            self.read(src(self.plan, position), want);
        }
    }

    fn vector(&mut self, inst: Value, lanes: &[Src]) {
        let first = lanes[0].value;
        if lanes.iter().all(|lane| lane.value == first) {
            let swizzle: Swizzle = lanes.iter().map(|lane| lane.swizzle.get(0)).collect();
            return self.show(inst, Src::new(first, swizzle));
        }
        // Several components of one vector are one use of it, since a shuffle can take them.
        let mut sources = SmallVec::<[Src; 4]>::new();
        for lane in lanes {
            match sources.iter_mut().find(|source| source.value == lane.value) {
                Some(source) => *source = self.code.whole(lane.value),
                None => sources.push(*lane),
            }
        }
        self.carry(inst, &sources);
    }

    fn texture(&mut self, inst: Value, tex: &Tex) {
        for (position, source) in tex.sources().enumerate() {
            let want = match source {
                TexSrc::Texel => Want::exactly(tex.texel),
                TexSrc::Offset => Want::Signed,
                _ if tex.takes_float(source) => Want::Float,
                _ => Want::Integer,
            };
            self.read_arg(inst, position, want);
        }
        self.plan.slot_mut(inst).base = match tex.op {
            TexOp::Txs | TexOp::QueryLevels | TexOp::TextureSamples => {
                integer_base(self.code.result_type(inst).base())
            }
            TexOp::Lod => Some(BaseType::Float),
            _ => Some(tex.texel.base()),
        };
    }
}
