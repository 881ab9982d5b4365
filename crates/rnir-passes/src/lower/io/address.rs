//! One access to the slots of an input or output.

use rnir_ir::analysis::DerefPath;
use rnir_ir::{
    BaseType, Builder, Flags, Index, Intrinsic, LayoutError, Modes, Op, Qualifiers, Rewrite, Slots,
    Stage, Type, Value, Var,
};
use smallvec::SmallVec;

use crate::lower::support::pointer_bits;

/// Where a scalar or vector of an input or output lies.
pub struct IoAddress {
    var: Var,
    vertex: Option<Value>,
    /// The slots that dynamic indices add to those of `slots`.
    dynamic: Option<Value>,
    slots: Slots,
    /// Those of the variable and of the members on the way.
    qualifiers: Qualifiers,
}

impl IoAddress {
    pub fn of(
        b: &mut Builder,
        address: Value,
        var: Var,
        stage: Stage,
    ) -> Result<Self, LayoutError> {
        let path = DerefPath::of(b.code(), address);
        let (slots, qualifiers) =
            (Slots::of_variable(b.module(), var, stage), path.qualifiers(b.code()));
        let mut place = Self { var, vertex: None, dynamic: None, slots, qualifiers };
        let mut is_vertex = b.module().is_per_vertex(var, stage);
        for &step in path.derefs() {
            if let Op::DerefStruct(member) = b.op(step) {
                place.slots = place.slots.part(b.module(), member)?;
                continue;
            }
            let known = b.module().as_u64(b.arg(step, 1));
            let index = b.convert(b.arg(step, 1), BaseType::Int, BaseType::Uint, 32);
            if std::mem::take(&mut is_vertex) {
                place.vertex = Some(index);
                continue;
            }
            place.slots = place.slots.part(b.module(), known.unwrap_or(0) as u32)?;
            if known.is_none() {
                let stride = place.slots.count(b.module())?;
                let slots = if stride == 1 { index } else { b.imul(index, stride) };
                place.dynamic = Some(place.dynamic.map_or(slots, |earlier| b.iadd(earlier, slots)));
            }
        }
        // Only an untyped pointer, or all of an open number of vertices, is something else.
        if b.pointee(address) != place.slots.ty() {
            return Err(if is_vertex { LayoutError::OpenLength } else { LayoutError::Opaque });
        }
        Ok(place)
    }

    /// One instruction for each slot that the access touches.
    pub fn access(
        &self,
        b: &mut Builder,
        inst: Value,
        intrinsic: Intrinsic,
        stage: Stage,
    ) -> Result<Rewrite, LayoutError> {
        let held = self.slots.ty();
        let is_pointer =
            b.module().as_pointer(held).is_some_and(|pointer| pointer.modes == Modes::GLOBAL);
        let ty = if is_pointer { Type::U64 } else { held };
        if !ty.is_numeric() {
            return Err(LayoutError::Opaque);
        }
        let stored = (intrinsic == Intrinsic::StoreDeref)
            .then(|| if is_pointer { pointer_bits(b, b.arg(inst, 1)) } else { b.arg(inst, 1) });
        let (lowered, first) = self.form(b, inst, intrinsic, stage);
        let range = Slots::of_variable(b.module(), self.var, stage).count(b.module())?;
        let base = b.module().variable(self.var).driver_location.unwrap_or(0);
        let (mut loaded, mut lane) = (SmallVec::<[Value; 2]>::new(), 0);
        for scalars in
            self.slots.scalars(b.module())?.chunk_by(|one, next| one.slot() == next.slot())
        {
            let (start, width) = (scalars[0], scalars.len() as u32);
            let lanes = lane..lane + width;
            lane = lanes.end;
            let offset = match self.dynamic {
                Some(dynamic) if start.slot() == 0 => dynamic,
                Some(dynamic) => b.iadd(dynamic, start.slot()),
                None => b.imm(start.slot()),
            };
            let mut indices = vec![
                (Index::Base, base),
                (Index::Component, start.component()),
                (Index::Range, range),
            ];
            let mut sources: SmallVec<[Value; 3]> = first.into_iter().chain([offset]).collect();
            if let Some(value) = stored {
                let (mask, all) = (b.index(inst, Index::WriteMask), (1 << width) - 1);
                let mask = if mask == 0 { all } else { mask >> lanes.start & all };
                indices.push((Index::WriteMask, if mask == all { 0 } else { mask }));
                sources.insert(0, b.channels(value, lanes));
                _ = (mask != 0).then(|| b.intrinsic(lowered, Type::VOID, &sources, &indices));
            } else {
                loaded.push(b.intrinsic(lowered, ty.with_components(width), &sources, &indices));
            }
        }
        if stored.is_some() {
            return Ok(Rewrite::Remove);
        }
        let value = if let [only] = loaded[..] { only } else { b.vec(loaded) };
        Ok(if is_pointer { b.emit(Op::DerefCast, held, Flags::empty(), &[value]) } else { value }
            .into())
    }

    /// The lowered intrinsic, and the source that it has ahead of its offset.
    fn form(
        &self,
        b: &mut Builder,
        inst: Value,
        intrinsic: Intrinsic,
        stage: Stage,
    ) -> (Intrinsic, Option<Value>) {
        use Intrinsic::*;
        let is_output = b.modes(self.var.into()) == Modes::OUTPUT;
        let is_interpolated = stage == Stage::FRAGMENT
            && self.slots.ty().base() == BaseType::Float
            && !self.qualifiers.intersects(Qualifiers::FLAT | Qualifiers::PER_PRIMITIVE);
        let lowered = match (is_output, intrinsic == StoreDeref, self.vertex.is_some()) {
            (true, true, true) => StorePerVertexOutput,
            (true, true, false) => StoreOutput,
            (true, false, true) => LoadPerVertexOutput,
            (true, false, false) => LoadOutput,
            (false, _, true) => LoadPerVertexInput,
            (false, _, false) if !is_interpolated => LoadInput,
            (false, _, false) => {
                return (LoadInterpolatedInput, Some(self.barycentric(b, inst, intrinsic)));
            }
        };
        (lowered, self.vertex)
    }

    fn barycentric(&self, b: &mut Builder, inst: Value, intrinsic: Intrinsic) -> Value {
        use Intrinsic::*;
        let (lowered, at) = match intrinsic {
            InterpDerefAtCentroid => (LoadBarycentric, Qualifiers::CENTROID),
            InterpDerefAtSample => (LoadBarycentricAtSample, Qualifiers::empty()),
            InterpDerefAtOffset => (LoadBarycentricAtOffset, Qualifiers::empty()),
            _ => (LoadBarycentric, self.qualifiers & (Qualifiers::CENTROID | Qualifiers::SAMPLE)),
        };
        let (sources, qualifiers): (Vec<Value>, _) =
            (b.args(inst).skip(1).collect(), at | self.qualifiers & Qualifiers::NO_PERSPECTIVE);
        b.intrinsic(lowered, Type::VEC2, &sources, &[(Index::Interpolation, qualifiers.bits())])
    }
}
