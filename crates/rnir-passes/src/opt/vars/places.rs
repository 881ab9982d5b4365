//! How a function uses its variables: a tree of the parts that it addresses, and every access.

use std::ops::Index;

use rnir_ir::analysis::{
    AccessQualifiers, AddressUse, DerefPath, DerefStep, holds_address, runs_other_code,
};
use rnir_ir::{
    Access as AccessFlags, Builder, Cursor, Flags, Index as ConstIndex, Intrinsic, Label, Modes,
    Module, Op, Qualifiers, Region, Type, Value, ValueMap, Var,
};

use crate::opt::tree;

/// Larger arrays stay in memory: each store to a whole one costs a step per element.
const MAX_SPLIT_SCALARS: u32 = 1024;
const MAX_PLACES: usize = 1 << 22;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct PlaceId(u32);

impl PlaceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A variable, or a part of one at constant indices. A vector has no parts here.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub ty: Type,
    pub var: Var,
    pub root: PlaceId,
    /// The place that it is a part of, and which part.
    pub parent: Option<(PlaceId, u32)>,
    first_part: u32,
    /// All its parts once one is addressed, and else 0.
    part_count: u32,
    /// Its parts, and theirs.
    descendants: u32,
    /// Whether it must stay in memory: it is indexed dynamically, or its address escapes.
    pub is_pinned: bool,
    /// Whether one of its parts, at any depth, is pinned.
    pub holds_pinned: bool,
    /// Of a root: whether something besides plain loads and stores is given an address in it.
    pub escapes: bool,
}

impl Place {
    pub fn parts(&self) -> impl ExactSizeIterator<Item = PlaceId> + use<> {
        (self.first_part..self.first_part + self.part_count).map(PlaceId)
    }

    pub fn has_parts(&self) -> bool {
        self.part_count > 0
    }

    pub fn is_promotable(&self) -> bool {
        !self.is_pinned && !self.holds_pinned
    }
}

/// What an address is of a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Reach {
    /// No variable of ours.
    #[default]
    Elsewhere,
    Whole,
    /// One component of it, a vector.
    Component,
    /// Something in it, which is pinned.
    Within,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PlaceAddress {
    pub place: PlaceId,
    pub reach: Reach,
}

/// A load or a store.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlaceAccess {
    pub inst: Value,
    pub address: PlaceAddress,
    pub is_store: bool,
    /// Where it stands in tree order.
    pub position: u32,
    /// The jumps of the constructs around it.
    jumps_around: u32,
}

/// The positions that a region, or for an exit its whole construct, covers.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Positions {
    pub start: u32,
    pub end: u32,
}

/// How far a scan has come.
#[derive(Default)]
struct Scan {
    position: u32,
    /// The jumps of the constructs around this place.
    jumps_around: u32,
    split_copies: bool,
}

impl Scan {
    fn advance(&mut self) -> u32 {
        // A label's phis are placed at the odd position before its end.
        self.position += 2;
        self.position
    }
}

#[derive(Debug, Default)]
pub(super) struct Places {
    places: Vec<Place>,
    roots: Vec<PlaceId>,
    /// By variable. An entry counts only if its place names that variable, so it needs no clearing.
    root_of: Vec<PlaceId>,
    addresses: ValueMap<PlaceAddress>,
    spans: Vec<Positions>,
    modes: Modes,
    pub qualifiers: AccessQualifiers,
    /// In tree order.
    pub accesses: Vec<PlaceAccess>,
    /// In tree order.
    pub derefs: Vec<(Value, PlaceAddress)>,
}

impl Places {
    /// Looks at a function. Copies of its variables become loads and stores: tells whether there were any.
    pub fn scan(&mut self, b: &mut Builder) -> bool {
        self.places.clear();
        self.roots.clear();
        self.accesses.clear();
        self.derefs.clear();
        self.modes =
            if owns_privates(b) { Modes::LOCAL | Modes::CONSTANT } else { Modes::FUNCTION };
        if b.locals().is_empty() && self.modes == Modes::FUNCTION {
            return false;
        }
        self.root_of.resize(self.root_of.len().max(b.module().variable_bound()), PlaceId(0));
        self.addresses.reset(b);
        self.spans.clear();
        self.spans.resize(b.label_bound(), Positions::default());

        let mut scan = Scan::default();
        self.scan_region(b, b.root(), &mut scan);
        self.obey_limit(b);
        scan.split_copies
    }

    fn scan_region(&mut self, b: &mut Builder, region: Region, scan: &mut Scan) {
        self.spans[region.index()].start = scan.advance();
        let mut next = b.first(region);
        while let Some(construct) = self.scan_straight(b, next, scan) {
            let exit = b.exit(construct);
            self.spans[exit.index()].start = scan.advance();
            let jumps: usize = tree::labels(b, construct).map(|label| b.jumps(label).len()).sum();
            scan.jumps_around += jumps as u32;
            for position in 0..b.regions(construct).len() {
                self.scan_region(b, b.regions(construct)[position], scan);
            }
            self.spans[exit.index()].end = scan.advance();
            scan.jumps_around -= jumps as u32;
            for label in tree::labels(b, construct) {
                self.escape_phi_sources(b, label);
            }
            next = b.next(construct);
        }
        self.spans[region.index()].end = scan.advance();
    }

    /// Looks at instructions up to the next construct, and returns that. It is apart from
    /// [`scan_region`](Self::scan_region) to keep the frames of the recursion small.
    #[inline(never)]
    fn scan_straight(
        &mut self,
        b: &mut Builder,
        mut next: Option<Value>,
        scan: &mut Scan,
    ) -> Option<Value> {
        loop {
            let inst = next?;
            next = b.next(inst);
            match b.op(inst) {
                // An address can hide in nothing that is ALU. A jump's arguments count at their phis.
                Op::Alu(..) | Op::Jump(_) => {}
                Op::If(_) | Op::Loop(_) | Op::Switch(_) => return Some(inst),
                Op::Intrinsic(Intrinsic::CopyDeref, _) if self.is_copy_of_ours(b, inst) => {
                    next = Some(copy_whole(b, inst));
                    scan.split_copies = true;
                }
                op => self.visit(b, inst, op, scan),
            }
        }
    }

    /// Leaves every variable in memory if promotion could grow the code past the module's limit: an
    /// access may become an instruction per part.
    fn obey_limit(&mut self, b: &Builder) {
        let parts: u64 = self
            .accesses
            .iter()
            .map(|access| u64::from(self[access.address.place].descendants))
            .sum();
        if parts > u64::from(b.module().limits.instructions) {
            for position in 0..self.roots.len() {
                self.escape(self.roots[position]);
            }
        }
    }

    /// The most arguments that promotion could give to phis: a place that is stored to may
    /// travel on every jump of each construct around the store.
    pub fn most_phi_arguments(&self) -> u64 {
        let stores = self.accesses.iter().filter(|access| access.is_store);
        let places = |store: &PlaceAccess| 1 + u64::from(self[store.address.place].descendants);
        stores.map(|store| places(store) * u64::from(store.jumps_around)).sum()
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// The variables that the function uses, in order of first use.
    pub fn roots(&self) -> impl Iterator<Item = PlaceId> {
        self.roots.iter().copied()
    }

    /// The place of a variable, if the function uses it.
    pub fn root(&self, var: Var) -> Option<PlaceId> {
        let root = *self.root_of.get(var.index())?;
        self.places
            .get(root.index())
            .filter(|place| place.var == var && place.parent.is_none())
            .map(|_| root)
    }

    /// What an address is of a place, if it is in one of ours.
    pub fn place_of(&self, address: Value) -> Option<PlaceAddress> {
        match address.as_var() {
            Some(var) => Some(PlaceAddress { place: self.root(var)?, reach: Reach::Whole }),
            None => Some(self.addresses[address]).filter(|found| found.reach != Reach::Elsewhere),
        }
    }

    pub fn span(&self, label: Label) -> Positions {
        self.spans[label.index()]
    }

    #[inline(always)]
    fn visit(&mut self, b: &Builder, inst: Value, op: Op, scan: &mut Scan) {
        let position = scan.advance();
        let is_volatile =
            || b.module().index_of(op, ConstIndex::Access) & AccessFlags::VOLATILE.bits() != 0;
        for (position_in_args, arg) in b.args(inst).enumerate() {
            let address = self.address(b.module(), arg);
            if address.reach == Reach::Elsewhere {
                continue;
            }
            match AddressUse::of(b.code(), inst, position_in_args) {
                AddressUse::Step(step) if step != DerefStep::Wildcard => {
                    self.derive(b, inst, address, step.known_index(b.code()));
                }
                AddressUse::Cast => self.escape(self[address.place].root),
                kind @ (AddressUse::Load | AddressUse::Store) if !is_volatile() => {
                    let (is_store, jumps_around) = (kind == AddressUse::Store, scan.jumps_around);
                    self.accesses.push(PlaceAccess {
                        inst,
                        address,
                        is_store,
                        position,
                        jumps_around,
                    });
                }
                _ => self.escape(address.place),
            }
        }
    }

    #[inline(always)]
    fn address(&mut self, module: &Module, value: Value) -> PlaceAddress {
        let Some(var) = value.as_var() else { return self.addresses[value] };
        if !self.modes.contains(module.variable(var).mode()) {
            return PlaceAddress::default();
        }
        PlaceAddress {
            place: self.root(var).unwrap_or_else(|| self.add_root(module, var)),
            reach: Reach::Whole,
        }
    }

    fn add_root(&mut self, module: &Module, var: Var) -> PlaceId {
        let (variable, root) = (module.variable(var), PlaceId(self.places.len() as u32));
        self.push(variable.ty(), var, root, None);
        self.roots.push(root);
        self.root_of[var.index()] = root;
        let is_volatile = self.qualifiers.of_variable(module, var).contains(Qualifiers::VOLATILE);
        if is_volatile || variable.is_untyped() {
            self.escape(root);
        }
        root
    }

    fn push(&mut self, ty: Type, var: Var, root: PlaceId, parent: Option<(PlaceId, u32)>) {
        self.places.push(Place {
            ty,
            var,
            root,
            parent,
            first_part: 0,
            part_count: 0,
            descendants: 0,
            is_pinned: false,
            holds_pinned: false,
            escapes: false,
        });
    }

    fn derive(&mut self, b: &Builder, deref: Value, parent: PlaceAddress, index: Option<u32>) {
        let place = parent.place;
        let address = match parent.reach {
            Reach::Whole
                if self[place].ty.is_numeric()
                    && index.is_none_or(|lane| lane < self[place].ty.components()) =>
            {
                PlaceAddress { place, reach: Reach::Component }
            }
            Reach::Whole
                if let Some(part) = index.and_then(|index| self.part(b.module(), place, index)) =>
            {
                PlaceAddress { place: part, reach: Reach::Whole }
            }
            _ => {
                self.pin(place);
                PlaceAddress { place, reach: Reach::Within }
            }
        };
        self.addresses[deref] = address;
        self.derefs.push((deref, address));
    }

    fn part(&mut self, module: &Module, whole: PlaceId, index: u32) -> Option<PlaceId> {
        let Place { ty, var, root, .. } = self[whole];
        if !self[whole].has_parts() {
            let is_small =
                module.as_array(ty).is_none() || module.scalar_count(ty) <= MAX_SPLIT_SCALARS;
            let count = module
                .part_count(ty)
                .filter(|_| is_small && !ty.is_numeric() && self.places.len() < MAX_PLACES)?;
            let first = self.places.len() as u32;
            for index in 0..count {
                self.push(module.part_type(ty, index)?, var, root, Some((whole, index)));
            }
            let place = &mut self.places[whole.index()];
            (place.first_part, place.part_count) = (first, count);
            let mut next = Some(whole);
            while let Some(place) = next.map(|id| &mut self.places[id.index()]) {
                place.descendants += count;
                next = place.parent.map(|(parent, _)| parent);
            }
        }
        self[whole].parts().nth(index as usize)
    }

    /// Keeps a place in memory, and all passes away from its variable.
    pub fn escape(&mut self, place: PlaceId) {
        let root = self[place].root;
        self.places[root.index()].escapes = true;
        self.pin(place);
    }

    fn pin(&mut self, mut place: PlaceId) {
        self.places[place.index()].is_pinned = true;
        while let Some((parent, _)) = self[place].parent {
            self.places[parent.index()].holds_pinned = true;
            place = parent;
        }
    }

    #[inline]
    fn escape_phi_sources(&mut self, b: &Builder, label: Label) {
        for &phi in b.phis(label).iter().filter(|&&phi| !b.result_type(phi).is_numeric()) {
            for source in b.phi_sources(phi) {
                let address = self.address(b.module(), source);
                if address.reach != Reach::Elsewhere {
                    self.escape(address.place);
                }
            }
        }
    }

    #[inline]
    fn is_copy_of_ours(&self, b: &Builder, inst: Value) -> bool {
        let is_plain =
            |address| DerefPath::of(b.code(), address).wildcards(b.code()).next().is_none();
        b.args(inst).any(|address| self.modes.contains(b.modes(address)))
            && b.args(inst).all(|address| is_plain(address) && !b.pointee(address).is_void())
    }
}

impl Index<PlaceId> for Places {
    type Output = Place;

    #[inline]
    fn index(&self, place: PlaceId) -> &Place {
        &self.places[place.index()]
    }
}

/// Whether there are Private variables, and only this function can reach them while it runs.
fn owns_privates(b: &Builder) -> bool {
    let module = b.module();
    let is_private =
        |&var: &Var| module.variable(var).mode().intersects(Modes::PRIVATE | Modes::CONSTANT);
    module.is_entry(b.function())
        && module.globals().iter().any(is_private)
        && !module.globals().iter().chain(b.locals()).any(|&var| holds_address(module, var))
        && (module.functions().nth(1).is_none()
            || !b.walk(b.root()).any(|inst| runs_other_code(module, b.op(inst))))
}

/// Turns a copy without wildcards into one load and one store, and returns the load.
fn copy_whole(b: &mut Builder, copy: Value) -> Value {
    use ConstIndex::{Access, Align, Scope, SrcAccess, SrcAlign, SrcScope};
    let mut side = |intrinsic, [access, align, scope]: [ConstIndex; 3]| {
        let indices = [(Access, access), (Align, align), (Scope, scope)]
            .map(|(own, of_copy)| (own, b.index(copy, of_copy)));
        b.module_mut().intrinsic_op(intrinsic, &indices)
    };
    let read = side(Intrinsic::LoadDeref, [SrcAccess, SrcAlign, SrcScope]);
    let write = side(Intrinsic::StoreDeref, [Access, Align, Scope]);
    let (to, from, flags) = (b.arg(copy, 0), b.arg(copy, 1), b.flags(copy));
    b.cursor = Cursor::Before(copy);
    let (load, wanted) = (b.emit(read, b.pointee(from), flags, &[from]), b.pointee(to));
    let value = if b.ty(load).same_shape(wanted) {
        load
    } else {
        b.emit(Op::CopyLogical, wanted, Flags::empty(), &[load])
    };
    b.emit(write, Type::VOID, flags, &[to, value]);
    b.remove(copy);
    load
}
