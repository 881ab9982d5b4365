//! What the pipeline sees: inputs and outputs with their locations, payloads, and bindings.

use rnir_ir::spv::{BuiltIn, ExecutionMode as Mode};
use rnir_ir::{Modes, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, Declarator};
use crate::dialect::stages;
use crate::names::Symbol;
use crate::qualifiers::{Key, LayoutEntry, Marks, Qualifiers, Storage};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{Variable, VariableId};
use crate::types::{Contents, Field, Size, Ty, is_integer};

/// The most vertices that a patch can have, which is the size of a tessellation stage's inputs.
const PATCH_VERTICES: u32 = 32;

/// The locations that a shader can state.
const LOCATIONS: u32 = 4095;

/// What lies in a location.
struct Occupant {
    /// A bit for each component.
    taken: u8,
    /// What all that share the location must agree on: whether they are integers, their bits, and how they are interpolated.
    kind: (bool, u32, Marks),
    first: Span,
}

#[derive(Default)]
pub struct Interface {
    /// By storage, location and index.
    locations: FxHashMap<(Storage, u32, u32), Occupant>,
    /// Where a location that is not stated is looked for, among inputs and among outputs.
    next_locations: [u32; 2],
    pub block_names: FxHashSet<(Storage, Symbol)>,
    /// The modes of which a shader has only one variable, and where it is.
    singles: Vec<(Modes, Span)>,
    first_shared: Option<VariableId>,
    /// The arrays whose size a layout such as `triangles` has yet to say.
    pub waiting: Vec<VariableId>,
    /// The bytes that each buffer of transform feedback has so far.
    pub feedback: [super::feedback::Buffer; 4],
}

impl<'a> Checker<'a, '_> {
    pub(super) fn check_invariant(&self, storage: Storage, span: Span) -> Result {
        let dialect = self.dialect();
        let is_old = !dialect.is_es && dialect.version < 420 && dialect.stage != Stage::VERTEX;
        ensure!(
            storage == Storage::Out || storage == Storage::In && is_old,
            span,
            "only an output can be `invariant`"
        );
        Ok(())
    }

    /// Checks the qualifiers of an input or output, or of a block or member of them, against the stage.
    pub(super) fn check_interface_marks(&self, qualifiers: &Qualifiers, span: Span) -> Result {
        let (marks, is_input) = (qualifiers.marks, qualifiers.storage == Storage::In);
        let needs = [
            (Marks::PATCH, stages::EVALUATION, stages::CONTROL, "`patch`"),
            (Marks::PER_PRIMITIVE, stages::FRAGMENT, stages::MESH, "`perprimitiveEXT`"),
            (Marks::PER_VERTEX, stages::FRAGMENT, 0, "`pervertexEXT`"),
        ];
        for (_, inputs, outputs, word) in needs.into_iter().filter(|row| marks.contains(row.0)) {
            let is_allowed = self.dialect().is_in(if is_input { inputs } else { outputs });
            ensure!(is_allowed, span, "{word} cannot be applied to this in this stage");
        }
        let is_interpolated =
            marks.contains(Marks::PATCH) && marks.intersects(Marks::INTERPOLATION);
        ensure!(!is_interpolated, span, "what belongs to a patch is not interpolated");
        if marks.contains(Marks::INVARIANT) {
            self.check_invariant(qualifiers.storage, span)
        } else {
            Ok(())
        }
    }

    pub(super) fn check_interpolation(&self, it: &Declarator<'a>) -> Result {
        let (ty, span, types) = (it.ty, it.name.span, self.types());
        let is_interpolated = it.qualifiers.storage == Storage::In
            && self.dialect().stage == Stage::FRAGMENT
            && !it.qualifiers.marks.intersects(Marks::FLAT | Marks::PER_VERTEX);
        if is_interpolated && types.has(ty, Contents::INTEGER | Contents::BITS_64) {
            return Err(error!(span, "`{}` cannot be interpolated", self.show(ty))
                .help("declare it `flat`"));
        }
        Ok(())
    }

    /// Checks the type of an input or output, or of a member of a block of them.
    pub(super) fn check_interface_type(&self, it: &Declarator<'a>) -> Result {
        let (ty, span, types) = (it.ty, it.name.span, self.types());
        let is_data = !types.has(
            ty,
            Contents::OPAQUE | Contents::BOOL | Contents::COOPERATIVE | Contents::REFERENCE,
        );
        ensure!(is_data, span, "`{}` cannot be an input or output", self.show(ty));

        let component = it.qualifiers.layout.entry(Key::Component);
        if let Some(LayoutEntry { value, span, .. }) = component {
            let Some(vector) = types.innermost(ty).number().filter(|ty| ty.is_numeric()) else {
                bail!(span, "only a scalar or vector can have a component");
            };
            let words = vector.bits().div_ceil(32);
            ensure!(
                value % words == 0 && value + words * vector.components() <= 4,
                span,
                "it does not fit from this component on"
            );
        }
        Ok(())
    }

    /// Checks an input or output that is no block, and gives it the defaults of its storage.
    pub(super) fn check_interface_variable(&mut self, it: &mut Declarator<'a>) -> Result {
        use Key::*;
        let (span, element, dialect) =
            (it.name.span, self.types().innermost(it.ty), *self.dialect());
        let (marks, keys, what): (Marks, &[Key], _) = match (it.qualifiers.storage, dialect.stage) {
            (Storage::In, Stage::VERTEX) => {
                ensure!(
                    !matches!(element, Ty::Struct(_)),
                    span,
                    "a vertex shader's input cannot be a struct"
                );
                ensure!(
                    !dialect.is_es || element == it.ty,
                    span,
                    "in GLSL ES a vertex shader's input cannot be an array"
                );
                (Marks::NON_UNIFORM, &[Location, Component], "a vertex shader's input")
            }
            (Storage::Out, Stage::FRAGMENT) => {
                let is_color = element.number().is_some_and(|ty| ty.is_numeric() && ty.bits() < 64);
                ensure!(
                    is_color,
                    span,
                    "`{}` cannot be a fragment shader's output",
                    self.show(it.ty)
                );
                (Marks::INVARIANT, &[Location, Component, Index], "a fragment shader's output")
            }
            (Storage::In, _) => {
                (Marks::INTERFACE | Marks::NON_UNIFORM, &[Location, Component], "an input")
            }
            _ => (
                Marks::INTERFACE,
                &[Location, Component, XfbBuffer, XfbOffset, XfbStride, Stream],
                "an output",
            ),
        };
        self.allow_only(
            &it.qualifiers,
            marks | Marks::PRECISE | self.memory_marks(it.ty),
            keys,
            what,
        )?;
        self.check_interface_marks(&it.qualifiers, span)?;
        self.check_interface_type(it)?;
        self.check_interpolation(it)?;
        let layout = it.qualifiers.layout;
        if let (Some(entry), false) =
            (layout.entry(Component).or(layout.entry(Index)), layout.has(Location))
        {
            bail!(entry.span, "`{}` needs a `location`", self.spelling(entry.span));
        }
        it.qualifiers.layout = self.with_defaults(&it.qualifiers);
        self.capture(&it.qualifiers, it.qualifiers.layout.entry(XfbOffset), it.ty).map(drop)
    }

    /// Gives each member of a block its location, if any has one. The block then has none.
    pub(super) fn place_members(
        &self,
        block: &mut Qualifiers<'a>,
        fields: &mut [Field<'a>],
        span: Span,
    ) -> Result {
        let stated =
            fields.iter().filter(|field| field.qualifiers.layout.has(Key::Location)).count();
        if stated == 0 {
            return Ok(());
        }
        let mut next = block.layout.get(Key::Location);
        ensure!(
            next.is_some() || stated == fields.len(),
            span,
            "either the block or each member needs a location"
        );
        for field in fields {
            let value = field.qualifiers.layout.get(Key::Location).or(next).unwrap_or_default();
            let entry = LayoutEntry { key: Key::Location, value, span: field.span };
            field.qualifiers.layout = self.with_entry(field.qualifiers.layout, entry);
            next = Some(value.saturating_add(self.types().summary(field.ty).locations));
        }
        block.layout = self.without_key(block.layout, Key::Location);
        Ok(())
    }

    /// Whether a variable is an array with an element for each vertex or primitive.
    pub(super) fn is_per_vertex(&self, id: VariableId) -> bool {
        let Variable { mode, qualifiers, built_in, ty, .. } = self.program[id];
        let fields = self.types().block(ty).map_or(&[][..], |block| &self.types()[block].fields);
        let is_patch = qualifiers.marks.contains(Marks::PATCH)
            || !fields.is_empty()
                && fields.iter().all(|field| field.qualifiers.marks.contains(Marks::PATCH));
        let arrayed = match mode {
            Modes::INPUT if qualifiers.marks.contains(Marks::PER_VERTEX) => stages::FRAGMENT,
            Modes::INPUT => stages::TESSELLATION | stages::GEOMETRY,
            Modes::OUTPUT => stages::CONTROL | stages::MESH,
            _ => 0,
        };
        let is_single = built_in.is_some() && self.dialect().stage != Stage::MESH_EXT;
        self.dialect().is_in(arrayed) && !is_patch && !is_single
    }

    /// Gives an array for each vertex or primitive its size, or waits for the layout that says it.
    pub(super) fn size_by_layout(&mut self, id: VariableId) -> Result {
        if !self.is_per_vertex(id) {
            return Ok(());
        }
        let Variable { name, ty, mode, qualifiers, built_in, span, used_length, .. } =
            self.program[id];
        let Some(size) = self.types().size(ty) else {
            bail!(span, "`{name}` must be an array, with an element for each vertex or primitive");
        };
        let fields = self.types().block(ty).map_or(&[][..], |block| &self.types()[block].fields);
        let is_per_primitive = qualifiers.marks.contains(Marks::PER_PRIMITIVE)
            || built_in.is_some_and(|built_in| built_in != BuiltIn::POSITION)
            || !fields.is_empty()
                && fields.iter().all(|it| it.qualifiers.marks.contains(Marks::PER_PRIMITIVE));
        let length = match (self.dialect().stage, mode) {
            (Stage::FRAGMENT, _) => {
                Some(if let Size::Known(length @ ..3) = size { length } else { 3 })
            }
            (Stage::GEOMETRY, _) => {
                self.program.setting(Key::Primitive).map(|mode| match Mode(mode) {
                    Mode::INPUT_POINTS => 1,
                    Mode::INPUT_LINES => 2,
                    Mode::TRIANGLES => 3,
                    Mode::INPUT_LINES_ADJACENCY => 4,
                    _ => 6,
                })
            }
            (_, Modes::INPUT) => Some(PATCH_VERTICES),
            (Stage::MESH_EXT, _) if is_per_primitive => self.program.setting(Key::MaxPrimitives),
            (Stage::MESH_EXT, _) => self.program.setting(Key::MaxVertices),
            _ => self.program.setting(Key::Vertices),
        };
        let Some(length) = length.map(|length| length.max(1)) else {
            self.interface.waiting.push(id);
            return Ok(());
        };
        let fits =
            matches!(size, Size::Implicit) && used_length <= length || size == Size::Known(length);
        ensure!(fits, span, "this array has {length} elements in this shader");
        self.program[id].ty = self.program.types.resized(ty, Size::Known(length));
        Ok(())
    }

    /// Checks a new global against the others: its place in the pipeline must be stated, and free.
    pub(super) fn join_interface(&mut self, id: VariableId) -> Result {
        let Variable { mode, qualifiers, span, .. } = self.program[id];
        let layout = qualifiers.layout;
        match mode {
            Modes::INPUT | Modes::OUTPUT => {
                self.size_by_layout(id)?;
                if !self.take_locations(id)? && !self.options.auto_map_locations {
                    return Err(error!(span, "in Vulkan, an input or output needs a location")
                        .help("add `layout(location = 0)`"));
                }
            }
            Modes::UNIFORM | Modes::UBO | Modes::SSBO => {
                let element = self.types().as_array(self.program[id].ty).map(|array| array.element);
                ensure!(
                    !matches!(element, Some(Ty::Array(_))),
                    span,
                    "Vulkan has no arrays of arrays of resources"
                );
                if !layout.has(Key::Binding) && !self.options.auto_bind_uniforms {
                    return Err(error!(span, "in Vulkan, a resource needs a binding")
                        .help("add `layout(binding = 0)`"));
                }
            }
            Modes::PUSH_CONSTANT | Modes::SHADER_RECORD | Modes::TASK_PAYLOAD => {
                if let Some(&(_, first)) =
                    self.interface.singles.iter().find(|single| single.0 == mode)
                {
                    return Err(
                        error!(span, "a shader has only one of these").note_at(first, "the first")
                    );
                }
                self.interface.singles.push((mode, span));
            }
            Modes::SHARED => {
                let is_block =
                    |id: VariableId| self.program.types.block(self.program[id].ty).is_some();
                let first = *self.interface.first_shared.get_or_insert(id);
                if is_block(first) != is_block(id) {
                    let error = error!(span, "shared variables are either all blocks, or none is");
                    return Err(error.note_at(self.program[first].span, "the first"));
                }
            }
            _ if let Some(entry) = layout.entry(Key::Location) => {
                let is_callable =
                    mode.intersects(Modes::CALLABLE_DATA | Modes::INCOMING_CALLABLE_DATA);
                if let Some(first) = self.program.payloads.insert((is_callable, entry.value), id) {
                    let error = error!(entry.span, "the location {} is taken", entry.value);
                    return Err(error.note_at(self.program[first].span, "by this"));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The type that an input or output has for one vertex.
    fn type_per_vertex(&self, id: VariableId) -> Ty {
        let ty = self.program[id].ty;
        self.types()
            .as_array(ty)
            .filter(|_| self.is_per_vertex(id))
            .map_or(ty, |array| array.element)
    }

    /// Marks the locations of an input or output as taken, and tells whether it states any.
    fn take_locations(&mut self, id: VariableId) -> Result<bool> {
        let (ty, Variable { qualifiers, span, .. }) = (self.type_per_vertex(id), self.program[id]);
        if qualifiers.layout.has(Key::Location) {
            return self.take(&qualifiers, ty, span).map(|()| true);
        }
        let fields =
            self.types().block(ty).map_or(Vec::new(), |block| self.types()[block].fields.clone());
        let is_stated =
            fields.first().is_some_and(|field| field.qualifiers.layout.has(Key::Location));
        if is_stated {
            ensure!(
                matches!(ty, Ty::Struct(_)),
                span,
                "the members of an array of blocks cannot have locations"
            );
            fields
                .iter()
                .try_for_each(|field| self.take(&field.qualifiers, field.ty, field.span))?;
        }
        Ok(is_stated)
    }

    fn take(&mut self, qualifiers: &Qualifiers, ty: Ty, span: Span) -> Result {
        let number = |key| qualifiers.layout.get(key).unwrap_or(0);
        let (first, count) = (number(Key::Location), self.types().summary(ty).locations);
        ensure!(
            first.saturating_add(count) <= LOCATIONS,
            span,
            "this needs more than the {LOCATIONS} locations that there are"
        );
        let vector = self.types().innermost(ty).number().filter(|ty| ty.is_numeric());
        let words = vector.map_or(4, |ty| ty.components() * ty.bits().div_ceil(32));
        let scalar = vector.unwrap_or(rnir_ir::Type::F32);
        let interpolation =
            qualifiers.marks & ((Marks::INTERPOLATION - Marks::SMOOTH) | Marks::AUXILIARY);
        let kind = (is_integer(scalar), scalar.bits(), interpolation);
        for offset in 0..count {
            // A vector of more than four words ends in the first components of a second location.
            let words = if words > 4 && offset % 2 == 1 { words - 4 } else { words.min(4) };
            let (location, mask) = (first + offset, ((1 << words) - 1) << number(Key::Component));
            let place = (qualifiers.storage, location, number(Key::Index));
            let occupant = self.interface.locations.entry(place).or_insert(Occupant {
                taken: 0,
                kind,
                first: span,
            });
            if occupant.taken & mask != 0 || occupant.kind != kind {
                return Err(error!(span, "the location {location} is taken")
                    .note_at(occupant.first, "by this"));
            }
            occupant.taken |= mask;
        }
        Ok(())
    }

    /// Gives an input or output that states no location the next free ones.
    pub(super) fn map_location(&mut self, id: VariableId) -> Result {
        let (ty, Variable { mut qualifiers, built_in, span, .. }) =
            (self.type_per_vertex(id), self.program[id]);
        let first = self.types().block(ty).and_then(|block| self.types()[block].fields.first());
        let is_placed =
            |field: &Field| field.built_in.is_some() || field.qualifiers.layout.has(Key::Location);
        if built_in.is_some()
            || qualifiers.layout.has(Key::Location)
            || first.is_some_and(is_placed)
        {
            return Ok(());
        }
        let count = self.types().summary(ty).locations.min(LOCATIONS);
        let next =
            &mut self.interface.next_locations[usize::from(qualifiers.storage == Storage::Out)];
        let is_taken = |&location: &u32| {
            self.interface.locations.contains_key(&(qualifiers.storage, location, 0))
        };
        while let Some(taken) = (*next..*next + count).rfind(is_taken) {
            *next = taken + 1;
        }
        let entry = LayoutEntry { key: Key::Location, value: *next, span };
        qualifiers.layout = self.with_entry(qualifiers.layout, entry);
        self.program[id].qualifiers = qualifiers;
        self.take(&qualifiers, ty, span)
    }
}
