//! What can be checked and settled only when the whole shader has been read.

use rnir_ir::{Modes, Stage};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checker, precise};
use crate::dialect::{Need, ext};
use crate::preprocess::Effect;
use crate::qualifiers::{Key, LayoutEntry, Marks};
use crate::report::Result;
use crate::token::Span;
use crate::tree::{FunctionId, Program, Variable, VariableId};
use crate::types::{Size, Ty};

impl<'a> Checker<'a, '_> {
    /// An error unless the version of GLSL or an extension has the stage. `span` is the first token.
    fn check_stage(&self, span: Span) -> Result {
        let (need, since) = match self.dialect().stage {
            Stage::VERTEX | Stage::FRAGMENT => (Need::NOTHING, 0),
            Stage::GEOMETRY => (Need::version(150, 320).or(ext::EXT_geometry_shader), 0),
            Stage::TESSELLATION_CONTROL | Stage::TESSELLATION_EVALUATION => {
                (Need::version(400, 320).or(ext::EXT_tessellation_shader), 0)
            }
            Stage::GL_COMPUTE => (Need::version(430, 310).or(ext::ARB_compute_shader), 0),
            Stage::MESH_EXT | Stage::TASK_EXT => (Need::MESH, 4),
            _ => (Need::version(460, crate::dialect::NEVER), 4),
        };
        ensure!(self.dialect().spirv >= since, span, "this stage needs SPIR-V 1.{since}");
        self.dialect().require(need, span, "this stage")
    }

    /// `end` is the end of the source.
    pub fn finish(mut self, end: Span) -> Option<Program<'a>> {
        if !self.reports.has_errors() {
            let settled = self.settle(end);
            self.reports.absorb(settled);
        }
        (!self.reports.has_errors()).then_some(self.program)
    }

    fn settle(&mut self, end: Span) -> Result {
        // What was enabled anywhere may have been used.
        for directive in
            self.unit.directives.iter().filter(|it| matches!(it.effect, Effect::Enable(_)))
        {
            self.obey(directive);
        }
        self.check_stage(Span::default())?;
        let Some(main) = self.program.main.filter(|&main| self.program[main].body.is_some()) else {
            return Err(error!(end, "the shader has no `main`").help("add `void main() { ... }`"));
        };
        self.program.initializers = std::mem::take(&mut self.statements);
        self.program[main].calls.append(&mut self.initializer_calls);
        let reached = self.check_calls(main)?;
        self.settle_settings(self.program[main].span)?;
        self.settle_sizes()?;
        self.settle_feedback()?;
        self.settle_interface(&reached)?;
        if self.has_precise {
            precise::spread(&self.program);
        }
        Ok(())
    }

    /// Looks for recursion anywhere, and for calls from `main` of functions that have no body. Tells of
    /// each function whether `main` reaches it.
    fn check_calls(&self, main: FunctionId) -> Result<Vec<bool>> {
        #[derive(Clone, Copy, PartialEq)]
        enum State {
            Unvisited,
            Running,
            Done,
        }
        let mut states = vec![State::Unvisited; self.program.functions.len()];
        let (mut stack, mut reached) = (Vec::new(), vec![false; states.len()]);
        for root in [main].into_iter().chain((0..states.len() as u32).map(FunctionId)) {
            if states[root.0 as usize] == State::Unvisited {
                states[root.0 as usize] = State::Running;
                stack.push((root, self.program[root].calls.iter()));
            }
            while let Some((caller, calls)) = stack.last_mut() {
                let Some(&(id, span)) = calls.next() else {
                    (states[caller.0 as usize], reached[caller.0 as usize]) =
                        (State::Done, root == main);
                    stack.pop();
                    continue;
                };
                let (callee, state) = (&self.program[id], &mut states[id.0 as usize]);
                ensure!(
                    *state != State::Running,
                    span,
                    "`{}` calls itself, and GLSL has no recursion",
                    callee.name
                );
                if root == main && callee.body.is_none() {
                    let error = error!(span, "`{}` is called, but never defined", callee.name);
                    return Err(error.note_at(callee.span, "it is declared here"));
                }
                if *state == State::Unvisited {
                    *state = State::Running;
                    stack.push((id, callee.calls.iter()));
                }
            }
        }
        Ok(reached)
    }

    /// Makes each array without a size as long as its highest index asks.
    fn settle_sizes(&mut self) -> Result {
        let Program { types, variables, .. } = &mut self.program;
        for variable in variables {
            if types.size(variable.ty) == Some(Size::Implicit) {
                variable.ty = types.resized(variable.ty, Size::Known(variable.used_length.max(1)));
            }
        }
        for id in types.struct_ids() {
            let is_implicit = |ty: Ty| types.size(ty) == Some(Size::Implicit);
            if types[id].fields.iter().any(|field| is_implicit(field.ty)) {
                let mut fields = std::mem::take(&mut types[id].fields);
                for field in &mut fields {
                    if types.size(field.ty) == Some(Size::Implicit) {
                        field.ty = types.resized(field.ty, Size::Known(field.used_length.max(1)));
                    }
                }
                types.set_fields(id, fields);
                types.forget_layouts();
            }
        }
        let mut private =
            self.program.variables.iter().filter(|variable| variable.mode == Modes::PRIVATE);
        private.try_for_each(|variable| self.fits_a_value(variable.ty, variable.span))
    }

    fn settle_interface(&mut self, reached: &[bool]) -> Result {
        let mut resources = Vec::new();
        for id in (0..self.program.variables.len() as u32).map(VariableId) {
            let Variable { mode, ty, .. } = self.program[id];
            if mode == Modes::OUTPUT && self.is_all_invariant {
                match self.types().block(ty) {
                    Some(block) => {
                        let fields = &mut self.program.types[block].fields;
                        fields
                            .iter_mut()
                            .for_each(|field| field.qualifiers.marks |= Marks::INVARIANT);
                    }
                    None => self.program[id].qualifiers.marks |= Marks::INVARIANT,
                }
            }
            match mode {
                Modes::INPUT | Modes::OUTPUT if self.options.auto_map_locations => {
                    self.map_location(id)?
                }
                Modes::UNIFORM | Modes::UBO | Modes::SSBO if self.options.auto_bind_uniforms => {
                    resources.push(id)
                }
                _ => {}
            }
        }
        self.bind_resources(resources, reached);
        Ok(())
    }

    /// Gives each resource without a binding the lowest free one of its set. As in glslang, those that
    /// state their set come first, and one that `main` never comes to takes none and is bound at 0.
    fn bind_resources(&mut self, mut resources: Vec<VariableId>, reached: &[bool]) {
        let uses = self
            .resource_uses
            .iter()
            .filter(|(user, _)| user.is_none_or(|user| reached[user.0 as usize]));
        let live: FxHashSet<VariableId> = uses.map(|&(_, id)| id).collect();
        resources.sort_by_key(|&id| {
            [Key::Binding, Key::Set].map(|key| !self.program[id].qualifiers.layout.has(key))
        });
        let (mut taken, mut next) = (FxHashSet::default(), FxHashMap::<u32, u32>::default());
        for id in resources {
            let Variable { qualifiers, span, .. } = self.program[id];
            let (layout, set) = (qualifiers.layout, qualifiers.layout.get(Key::Set).unwrap_or(0));
            if let Some(stated) = layout.get(Key::Binding) {
                taken.insert((set, stated));
                continue;
            }
            let (next, mut value) = (next.entry(set).or_default(), 0);
            if live.contains(&id) {
                value = (*next..).find(|&free| !taken.contains(&(set, free))).unwrap_or_default();
                *next = value + 1;
            }
            self.program[id].qualifiers.layout =
                self.with_entry(layout, LayoutEntry { key: Key::Binding, value, span });
        }
    }
}
