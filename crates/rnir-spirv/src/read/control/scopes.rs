//! From dominance to lexical scope.
//!
//! SPIR-V may use a value wherever its definition dominates, but in the IR a value leaves its
//! region only as a jump's argument. So a use outside the region gets a phi at each exit between
//! the two, when it is first needed. Addresses and handles, which phis would hide from the passes,
//! are computed again at the use.

use rnir_ir::spv::Opcode;
use rnir_ir::{Cursor, Flags, Intrinsic, Label, LabelKind, Modes, Op, Region, Type, Value};
use rustc_hash::FxHashMap;

use crate::read::error::{beyond, error};
use crate::read::generic::Values;
use crate::read::ids::{Definition, Typed};
use crate::read::{Context, Result};

/// The longest chain of derefs that is computed again. The rest of a longer one gets phis.
const REBUILT_DEPTH: u32 = 300;

/// A region of any function, or the module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::read) struct Scope(u32);

impl Scope {
    pub const MODULE: Self = Self(0);
}

/// The size of the body when a region was entered and when it was left. Regions nest as these do.
#[derive(Clone, Copy)]
struct RegionSpan {
    start: u32,
    end: u32,
}

const OPEN: u32 = u32::MAX;

#[derive(Default)]
pub(in crate::read) struct Scopes {
    /// The module's, and then those of each function by the index of the region.
    spans: Vec<RegionSpan>,
    /// Where the current function's start.
    base: u32,
    depth: u32,
    /// The phi that carries a value to a label.
    carried: FxHashMap<(Value, Label), Value>,
}

impl Scopes {
    pub fn reset(&mut self) {
        self.spans.clear();
        self.spans.push(RegionSpan { start: 0, end: OPEN });
    }

    #[inline(always)]
    fn of(&self, region: Region) -> Scope {
        Scope(self.base + region.index() as u32)
    }

    #[inline(always)]
    fn is_open(&self, scope: Scope) -> bool {
        self.spans[scope.0 as usize].end == OPEN
    }

    fn encloses(&self, outer: Region, inner: Region) -> bool {
        let [outer, inner] = [outer, inner].map(|region| self.spans[self.of(region).0 as usize]);
        (outer.start..outer.end).contains(&inner.start)
    }
}

/// A place where a value is needed.
#[derive(Clone, Copy)]
struct UseSite {
    region: Region,
    cursor: Cursor,
    /// The index of the first instruction that comes too late for it.
    bound: usize,
}

impl Context<'_> {
    pub(in crate::read) fn open_function(&mut self) {
        let scopes = &mut self.scratch.scopes;
        (scopes.base, scopes.depth) = (scopes.spans.len() as u32, 0);
        scopes.spans.push(RegionSpan { start: 0, end: OPEN });
        if !scopes.carried.is_empty() {
            scopes.carried = FxHashMap::default();
        }
        self.region = self.body.root();
    }

    pub(in crate::read) fn close_function(&mut self) {
        let scopes = &mut self.scratch.scopes;
        scopes.spans[scopes.base as usize].end = 0;
    }

    /// Makes a nested region the current one, and returns that which was.
    pub(super) fn enter(&mut self, region: Region) -> Result<Region> {
        let (scopes, limit) = (&mut self.scratch.scopes, self.module.limits.nesting);
        scopes.depth += 1;
        if scopes.depth > limit {
            return Err(beyond("nesting", limit as usize));
        }
        let index = scopes.of(region).0 as usize;
        if index >= scopes.spans.len() {
            scopes.spans.resize(index + 1, RegionSpan { start: 0, end: 0 });
        }
        scopes.spans[index] = RegionSpan { start: self.body.bound() as u32, end: OPEN };
        Ok(std::mem::replace(&mut self.region, region))
    }

    pub(super) fn leave(&mut self, outer: Region) {
        let scopes = &mut self.scratch.scopes;
        let index = scopes.of(self.region).0 as usize;
        scopes.spans[index].end = self.body.bound() as u32;
        scopes.depth -= 1;
        self.region = outer;
    }

    /// Defines an id as a value that the current region sees.
    #[inline(always)]
    pub(in crate::read) fn define_local(&mut self, id: u32, ty: Type, value: Value) -> Result {
        let scope = self.scratch.scopes.of(self.region);
        self.define(id, Definition::Value(Typed { value, ty }, scope))
    }

    /// The value of an id at the end of the current region.
    #[inline(always)]
    pub(in crate::read) fn typed(&mut self, id: u32) -> Result<Typed> {
        match self.scratch.ids.get(id).definition {
            Definition::Value(typed, scope) if self.scratch.scopes.is_open(scope) => Ok(typed),
            _ => self.typed_from_afar(id),
        }
    }

    /// As [`typed`](Self::typed), without the type.
    #[inline(always)]
    pub(in crate::read) fn value(&mut self, id: u32) -> Result<Value> {
        Ok(self.typed(id)?.value)
    }

    /// The value of an id, if it can be used here as it is.
    pub(in crate::read) fn visible_value(&self, id: u32) -> Option<Value> {
        match self.definition(id) {
            Definition::Value(typed, scope) if self.scratch.scopes.is_open(scope) => {
                Some(typed.value)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn typed_from_afar(&mut self, id: u32) -> Result<Typed> {
        let region = self.region;
        self.typed_at(id, UseSite { region, cursor: Cursor::End(region), bound: usize::MAX })
    }

    /// The value of an id just before a jump or a switch that was made earlier.
    pub(super) fn value_before(&mut self, id: u32, inst: Value) -> Result<Value> {
        Ok(self.typed_at(id, self.place_before(inst))?.value)
    }

    fn place_before(&self, inst: Value) -> UseSite {
        let region = self.body.region_of(inst).unwrap_or(self.region);
        UseSite { region, cursor: Cursor::Before(inst), bound: inst.index().unwrap_or_default() }
    }

    fn typed_at(&mut self, id: u32, place: UseSite) -> Result<Typed> {
        match self.definition(id) {
            Definition::Value(typed, Scope::MODULE) => Ok(typed),
            Definition::Value(Typed { value, ty }, scope)
                if scope.0 >= self.scratch.scopes.base =>
            {
                let value = self.bring(value, place, REBUILT_DEPTH)?;
                let value = value.ok_or_else(|| error!(Invalid, "%{id} does not dominate its use"));
                Ok(Typed { value: value?, ty })
            }
            _ => Err(self.not_a("a value of this function", id)),
        }
    }

    /// What stands for a value at a place, unless no path leads from it to there. At most `depth`
    /// instructions of its chain are made again.
    fn bring(&mut self, value: Value, place: UseSite, depth: u32) -> Result<Option<Value>> {
        let Some(index) = value.index() else { return Ok(Some(value)) };
        if index >= place.bound {
            return Ok(None);
        }
        let mut inner = self.home(value);
        if self.scratch.scopes.encloses(inner, place.region) {
            return Ok(Some(value));
        }
        if depth > 0 && self.can_be_rebuilt(value) {
            return self.rebuild(value, place, depth - 1);
        }
        let construct = loop {
            self.spend(1)?;
            let Some(construct) = self.body.owner(inner.label()) else { return Ok(None) };
            match self.body.region_of(construct) {
                Some(outer) if !self.scratch.scopes.encloses(outer, place.region) => inner = outer,
                _ => break construct,
            }
        };
        let label = match (self.body.label_kind(inner.label()), self.body.regions(construct)) {
            (LabelKind::Body, &[_, continuing]) if self.has_entered(continuing, place) => {
                if self.body.op(value) == Op::Phi(inner.label()) {
                    return Ok(Some(value));
                }
                continuing.label()
            }
            _ if self.is_inside(construct, place) => return Ok(None),
            _ => self.body.exit(construct),
        };
        self.carry(value, label).map(Some)
    }

    /// The region that sees a value first.
    fn home(&self, value: Value) -> Region {
        let region = match self.body.op(value) {
            Op::Phi(label) => (self.body.label_region(label))
                .or_else(|| self.body.region_of(self.body.owner(label)?)),
            _ => self.body.region_of(value),
        };
        region.unwrap_or(self.body.root())
    }

    fn has_entered(&self, region: Region, place: UseSite) -> bool {
        let scopes = &self.scratch.scopes;
        (scopes.of(region).0 as usize) < scopes.spans.len() && scopes.encloses(region, place.region)
    }

    /// Whether a place is in one of a construct's regions, given that the construct's own region
    /// encloses it and that it comes after something in the construct.
    fn is_inside(&self, construct: Value, place: UseSite) -> bool {
        let scopes = &self.scratch.scopes;
        let span = |region| scopes.spans.get(scopes.of(region).0 as usize).copied();
        let (regions, start) = (self.body.regions(construct), span(place.region).map(|s| s.start));
        let first = regions.first().and_then(|&first| span(first)).map(|span| span.start);
        // A last region that has not been entered yet leaves the construct open.
        let last = regions.last().and_then(|&last| span(last)).filter(|span| span.end != 0);
        start >= first && start < Some(last.map_or(OPEN, |span| span.end))
    }

    /// The phi that carries a value to a label, all of whose jumps have been made.
    fn carry(&mut self, value: Value, label: Label) -> Result<Value> {
        if let Some(&phi) = self.scratch.scopes.carried.get(&(value, label)) {
            return Ok(phi);
        }
        let (ty, jumps) = (self.body.result_type(value), Values::from(self.body.jumps(label)));
        self.spend(jumps.len())?;
        for jump in jumps {
            let arg = self.bring(value, self.place_before(jump), 0)?;
            let arg = arg.unwrap_or_else(|| self.module.undef(ty));
            self.body.push_arg(jump, arg);
        }
        let phi = self.body.push_phi(label, ty, None);
        self.body.set_flags(phi, self.body.flags(value) & Flags::RELAXED_PRECISION);
        self.scratch.scopes.carried.insert((value, label), phi);
        Ok(phi)
    }

    fn can_be_rebuilt(&self, value: Value) -> bool {
        match self.body.op(value) {
            Op::Intrinsic(Intrinsic::SampledImage | Intrinsic::ImageOf, _) => true,
            Op::LOAD => {
                let is_handle = self.body.result_type(value).index().is_some();
                is_handle && self.modes(self.body.arg(value, 0)) == Modes::UNIFORM
            }
            Op::Generic(generic) => matches!(
                self.module.generic(generic).opcode,
                Opcode::ACCESS_CHAIN
                    | Opcode::IN_BOUNDS_ACCESS_CHAIN
                    | Opcode::UNTYPED_ACCESS_CHAIN_KHR
                    | Opcode::UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR
                    | Opcode::UNTYPED_IMAGE_TEXEL_POINTER_EXT
                    | Opcode::BUFFER_POINTER_EXT
                    | Opcode::CONVERT_U_TO_ACCELERATION_STRUCTURE_KHR
            ),
            op => op.is_deref(),
        }
    }

    fn rebuild(&mut self, value: Value, place: UseSite, depth: u32) -> Result<Option<Value>> {
        let mut args = Values::from(self.body.stored_args(value));
        self.spend(1 + args.len())?;
        for arg in &mut args {
            let Some(brought) = self.bring(*arg, place, depth)? else { return Ok(None) };
            *arg = brought;
        }
        let body = &mut self.body;
        let copy = body.create(body.op(value), body.result_type(value), body.flags(value), &args);
        body.insert(copy, place.cursor);
        body.set_location_id(copy, body.location_id(value));
        Ok(Some(copy))
    }
}
