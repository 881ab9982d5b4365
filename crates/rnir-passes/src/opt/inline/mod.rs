//! `inline`: calls become the bodies of their callees.
//!
//! ```text
//! %y = call @twice(%x)    =>    %y = iadd %x, %x
//! ```
//!
//! It works top-down, so each instruction of the result is copied once. A callee's locals become
//! the caller's, and their initializers become stores that run at every call. Functions that no
//! entry point reaches any more are removed.
//!
//! A call stays if its callee has no body, if it would nest deeper than the module's limit, or if
//! it is in a continue region and the callee kills, which SPIR-V allows only through a call.

pub(super) mod arguments;
mod dead_functions;
pub(super) mod kept;
mod locations;
mod one_call;
mod returns;
mod summary;

pub use dead_functions::remove_dead_functions;
pub use one_call::inline_call;
pub(crate) use returns::merge_returns;
use rnir_ir::analysis::{AccessQualifiers, CallGraph};
use rnir_ir::{
    Builder, Copier, Cursor, Flags, Function, FunctionId, Inlining, LabelKind, Modes, Module, Op,
    Region, Type, TypeKind, Value,
};
use summary::Summaries;

use super::control::portable;
use crate::PassError;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new("inline", "Replaces calls by their callees' bodies", |module, _| inline(module)),
    PassInfo::new(
        "remove-dead-functions",
        "Removes the functions that no entry point reaches",
        |module, _| remove_dead_functions(module),
    ),
];

/// Inlines every call that can be inlined, and removes the functions that are left unused.
///
/// # Errors
/// If a function calls itself, or the result would pass the limit on instructions.
pub fn inline(module: &mut Module) -> Result<bool, PassError> {
    inline_with(module, Policy::Everything)
}

/// As [`inline`], but for the functions that are marked [`Inlining::Never`].
pub(crate) fn inline_as_hinted(module: &mut Module) -> Result<bool, PassError> {
    inline_with(module, Policy::ObeyHints)
}

fn inline_with(module: &mut Module, policy: Policy) -> Result<bool, PassError> {
    let progress = Inliner::default().run(module, policy)?;
    if progress {
        module.for_each_body(portable::reshape);
    }
    Ok(progress)
}

/// Which calls to inline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Policy {
    Everything,
    /// Not those of functions marked [`Inlining::Never`].
    ObeyHints,
    /// Nor those of functions that [choose a handle](chooses_handle).
    KeepChoices,
}

/// Whether a function returns an image or sampler from several places. Inlining it makes a phi of
/// those, which SPIR-V has no form for.
pub(super) fn chooses_handle(module: &Module, function: FunctionId) -> bool {
    is_handle(module, module.function(function).result)
        && module.code(function).is_some_and(|code| {
            code.walk(code.root()).filter(|&inst| code.op(inst) == Op::Return).nth(1).is_some()
        })
}

/// Whether some function has a phi of images or samplers.
pub(super) fn has_phi_of_handles(module: &Module) -> bool {
    module.functions().filter_map(|id| module.code(id)).any(|code| {
        code.definitions()
            .any(|value| matches!(code.op(value), Op::Phi(_)) && is_handle(module, code.ty(value)))
    })
}

fn is_handle(module: &Module, ty: Type) -> bool {
    matches!(module.kind(ty), TypeKind::Image(_) | TypeKind::Sampler | TypeKind::SampledImage(_))
}

impl Policy {
    fn inlines(self, callee: &Function) -> bool {
        callee.body.is_some() && (self == Self::Everything || callee.inlining != Inlining::Never)
    }
}

/// A call, with the depth of its region and whether that is in a continue region.
#[derive(Clone, Copy, Debug)]
struct CallSite {
    call: Value,
    depth: u32,
    in_continue: bool,
}

#[derive(Debug, Default)]
pub(super) struct Inliner {
    summaries: Summaries,
    copier: Copier,
    sites: Vec<CallSite>,
    found: Vec<Value>,
    /// Whether an argument was a cast, which may hide the mode of an address.
    passed_a_cast: bool,
}

impl Inliner {
    pub fn run(&mut self, module: &mut Module, policy: Policy) -> Result<bool, PassError> {
        if module.function_bound() == 1 && !module.entry_points.is_empty() {
            return Ok(false);
        }
        self.summaries.build(module, policy)?;
        let mut progress = false;
        let mut budget = u64::from(module.limits.instructions);
        let mut pending = CallGraph::roots(module);
        let mut is_kept = vec![false; module.function_bound()];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_kept[id.index()], true) {
                continue;
            }
            pending.extend(self.summaries.graph.references(id));
            if self.summaries.graph.calls(id).is_empty() {
                continue;
            }
            budget = budget.checked_sub(self.summaries[id].inlined_size).ok_or_else(|| {
                let limit = module.limits.instructions;
                PassError::new(
                    "inline",
                    format!("the result would pass the limit of {limit} instructions"),
                )
            })?;
            progress |= self.inline_into(&mut module.build(id), policy, &mut pending);
        }
        let unused: Vec<_> = module.functions().filter(|id| !is_kept[id.index()]).collect();
        for &id in &unused {
            module.remove_function(id);
        }
        if std::mem::take(&mut self.passed_a_cast) {
            crate::legalize::storage_classes::remove_mismatches(module)?;
        }
        Ok(progress || !unused.is_empty())
    }

    /// Inlines the calls of one function, and adds the callees of those that stay to `kept`.
    fn inline_into(&mut self, b: &mut Builder, policy: Policy, kept: &mut Vec<FunctionId>) -> bool {
        let mut progress = false;
        let size = self.summaries[b.function()].inlined_size as usize;
        let more = (size + size / 4).saturating_sub(b.bound());
        b.reserve(more);
        self.found.extend(b.walk(b.root()).filter(|&inst| matches!(b.op(inst), Op::Call(_))));
        self.queue_found(b, b.root(), 0, false);
        while let Some(site) = self.sites.pop() {
            let Op::Call(callee) = b.op(site.call) else { continue };
            if !self.may_inline(b.module(), site, callee, policy) {
                kept.push(callee);
                continue;
            }
            if std::mem::take(&mut self.summaries[callee].returns_early) {
                returns::merge_returns(&mut b.module_mut().build(callee));
            }
            kept.extend(self.summaries.graph.references(callee));
            let region = b.region_of(site.call).expect("a queued call is in a region");
            self.expand(b, site.call, callee);
            self.queue_found(b, region, site.depth, site.in_continue);
            progress = true;
        }
        if progress && !b.module().is_entry(b.function()) {
            // Kept callers are inlined as they are now, so their own returns and depth have changed.
            self.summaries.refresh(b.code(), b.function());
        }
        progress
    }

    fn may_inline(
        &self,
        module: &Module,
        site: CallSite,
        callee: FunctionId,
        policy: Policy,
    ) -> bool {
        let summary = &self.summaries[callee];
        policy.inlines(module.function(callee))
            && !(policy == Policy::KeepChoices && chooses_handle(module, callee))
            && !(site.in_continue && summary.kills)
            && site.depth + summary.depth + 2 <= module.limits.nesting
    }

    /// Queues the calls just found in or below `base`, so that they are inlined in tree order.
    fn queue_found(&mut self, b: &Builder, base: Region, depth: u32, in_continue: bool) {
        for call in self.found.drain(..).rev() {
            let mut site = CallSite { call, depth, in_continue };
            let own = b.region_of(call).into_iter().flat_map(|region| b.ancestors(region));
            for region in own.take_while(|&region| region != base) {
                site.depth += 1;
                site.in_continue |= b.label_kind(region.label()) == LabelKind::Continue;
            }
            self.sites.push(site);
        }
    }

    /// Replaces a call by a copy of its callee, which returns only at its end.
    fn expand(&mut self, b: &mut Builder, call: Value, callee: FunctionId) {
        let source =
            b.module_mut().function_mut(callee).body.take().expect("the callee has a body");
        self.copier.reset(&source);
        for (param, arg) in source.params().zip(b.args(call)) {
            self.copier.bind(param, arg);
            self.passed_a_cast |= b.op(arg) == Op::DerefCast;
        }
        pass_on_qualifiers(b, call, callee);
        if b.module().has_debug_info() {
            let site = b.location_id(call);
            locations::bind_locations(b.module_mut(), &mut self.copier, &source, site);
        }
        b.cursor = Cursor::Before(call);
        for &local in source.locals() {
            let mut variable = b.module().variable(local).clone();
            let initializer = variable.initializer.take();
            let copy = b.declare(variable);
            self.copier.bind_variable(local, copy);
            if let Some(initializer) = initializer {
                // Not `store`, which wants a typed address.
                b.emit(Op::STORE, Type::VOID, Flags::empty(), &[copy.into(), initializer]);
            }
        }
        let found = &mut self.found;
        let end = self.copier.copy_region(
            &source,
            source.root(),
            b,
            Cursor::Before(call),
            |body, inst| {
                if matches!(body.op(inst), Op::Call(_)) {
                    found.push(inst);
                }
            },
        );
        b.module_mut().function_mut(callee).body = Some(source);
        let returned = b.args(end).next();
        if let Some(result) = returned {
            b.replace(call, result);
        }
        b.remove(end);
        b.remove(call);
    }
}

/// A parameter that is volatile or coherent goes with its function, so what the call passes for it
/// takes those qualifiers over. An argument of unknown origin may be any global of its kind.
fn pass_on_qualifiers(b: &mut Builder, call: Value, callee: FunctionId) {
    for position in 0..b.arg_count(call) {
        let param = &b.module().function(callee).params[position];
        let qualifiers = param.attributes.qualifiers & AccessQualifiers::ALL;
        if qualifiers.is_empty() {
            continue;
        }
        let mut address = b.arg(call, position);
        if b.op(address) == Op::LOAD && b.modes(b.arg(address, 0)) == Modes::UNIFORM {
            address = b.arg(address, 0);
        }
        let (root, modes) = (b.deref_root(address), b.modes(address) - Modes::LOCAL);
        let module = b.module_mut();
        let origins = root.as_var().map_or_else(|| module.globals().to_vec(), |var| vec![var]);
        for var in origins {
            if modes.contains(module.variable(var).mode()) {
                module.variable_mut(var).attributes.qualifiers |= qualifiers;
            }
        }
    }
}
