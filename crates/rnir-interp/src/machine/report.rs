//! Keeps track of where undefined values come from, and of those that matter.

use rnir_ir::{FunctionId, Module, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Machine;
use crate::error::{Callers, Consequence};
use crate::scalar::{Origin, Scalar};
use crate::{Cause, Outputs, Site, Undefined};

type Source = (Cause, FunctionId, Value);

#[derive(Default)]
pub(super) struct Reports {
    /// By origin, with the calls that first led there.
    sources: Vec<(Source, Callers)>,
    origins: FxHashMap<Source, Origin>,
    reported: Vec<(Origin, Consequence)>,
    known: FxHashSet<(Origin, Consequence)>,
}

impl Reports {
    pub fn origin(
        &mut self,
        cause: Cause,
        function: FunctionId,
        instruction: Value,
        callers: impl FnOnce() -> Callers,
    ) -> Origin {
        let source = (cause, function, instruction);
        *self.origins.entry(source).or_insert_with(|| {
            self.sources.push((source, callers()));
            Origin::new(self.sources.len() - 1)
        })
    }

    fn add(&mut self, origin: Origin, consequence: Consequence) {
        if self.known.insert((origin, consequence)) {
            self.reported.push((origin, consequence));
        }
    }

    /// All that was reported, and then the undefined values that the run leaves behind.
    pub fn finish(mut self, module: &Module, outputs: &Outputs) -> Vec<Undefined> {
        let bytes = outputs
            .buffers
            .values()
            .chain(&outputs.device_memory)
            .flat_map(|memory| memory.undefined());
        let texels = outputs.images.values().flat_map(|image| image.texels.as_flattened());
        let ports = (outputs.stage_outputs.iter())
            .flat_map(|item| item.strips.iter().flatten().chain([&item.values]))
            .flat_map(|values| values.scalars.iter().map(|(.., scalar)| scalar));
        for origin in bytes.chain(texels.chain(ports).filter_map(|scalar| scalar.undefined)) {
            self.add(origin, Consequence::Output);
        }
        let describe = |&(origin, consequence): &(Origin, Consequence)| {
            let &((cause, function, instruction), ref callers) =
                self.sources.get(origin.index())?;
            Some(Undefined {
                cause,
                site: Site::new(module, function, instruction, callers),
                consequence,
            })
        };
        self.reported.iter().filter_map(describe).collect()
    }
}

impl Machine<'_, '_> {
    /// Reports undefined behaviour of this very instruction.
    pub(super) fn report(&mut self, cause: Cause, consequence: Consequence) {
        let origin = self.origin(cause);
        self.reports.add(origin, consequence);
    }

    /// The bits of a scalar that decides something, which is reported if it is undefined.
    #[inline]
    pub(super) fn decisive(&mut self, scalar: Scalar, consequence: Consequence) -> u64 {
        if let Some(origin) = scalar.undefined.and_then(|_| self.located(scalar).undefined) {
            self.reports.add(origin, consequence);
        }
        scalar.bits
    }

    /// Compares a value just defined with what it was for the rest of the subgroup at this point.
    #[inline]
    pub(super) fn watch(&mut self, value: Value) {
        if self.settings.watches_divergence && !self.value(value).is_empty() {
            self.compare_with_subgroup(value);
        }
    }

    fn compare_with_subgroup(&mut self, value: Value) {
        let subgroup = self.this.seat.lane / self.inputs.subgroup_size;
        let position = self.this.position(value).chain([subgroup]).collect();
        let ours = self.value(value).to_vec();
        let first = self.seen.entry(position).or_insert_with(|| ours.clone());
        let differs =
            |(a, b): (&Scalar, &Scalar)| a.defined().zip(b.defined()).is_some_and(|(a, b)| a != b);
        if first.iter().zip(&ours).any(differs) {
            self.outputs.divergent.insert((self.this.plan.id, value));
        }
    }
}
