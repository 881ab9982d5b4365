//! The passes that take variables out of memory.
//!
//! They work on a function's locals. In an entry point that calls nothing, Private variables are as
//! good as locals, since no other code runs in that invocation.

mod arrays;
mod phi_budget;
mod places;
mod precision;
mod promote;
mod reaching;
mod records;
mod split;

use crate::pass::PassInfo;
use places::Places;
use promote::Promoter;
use rnir_ir::{Builder, Modes, Module, Var};
use split::Split;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "split-vars",
        "Splits struct, array and matrix variables into their parts",
        |module, _| Ok(split_vars(module)),
    ),
    PassInfo::new("promote-vars", "Turns local variables into SSA values", |module, _| {
        Ok(promote_vars(module))
    }),
    PassInfo::new(
        "opt-arrays",
        "Makes tables of constant arrays, and reads copied arrays from the original",
        |module, _| Ok(opt_arrays(module)),
    ),
];

/// Splits struct, array and matrix variables into one variable for each part that is used by itself.
pub fn split_vars(module: &mut Module) -> bool {
    let mut places = Places::default();
    module.for_each_body(|b| places.scan(b) | split::split(b, &places, Split::Everything))
}

/// Turns the variables that only loads and stores at constant indices touch into SSA values.
pub fn promote_vars(module: &mut Module) -> bool {
    let (mut places, mut promoter) = (Places::default(), Promoter::default());
    module.for_each_body(|b| places.scan(b) | promoter.run(b, &mut places))
}

/// Turns arrays that only ever hold constants into tables, and reads copies of uniform arrays from
/// the original.
pub fn opt_arrays(module: &mut Module) -> bool {
    let mut places = Places::default();
    module.for_each_body(|b| places.scan(b) | arrays::simplify(b, &places))
}

/// All three passes, on one scan of the function.
#[derive(Debug, Default)]
pub(super) struct VariablePasses {
    places: Places,
    promoter: Promoter,
    has_run: bool,
}

impl VariablePasses {
    /// Gets ready for the functions of a module.
    pub fn prepare(&mut self) {
        self.places.qualifiers.clear();
        self.has_run = false;
    }

    pub fn run(&mut self, b: &mut Builder) -> bool {
        self.has_run = true;
        let mut progress = self.places.scan(b);
        if split::split(b, &self.places, Split::AroundPinned) {
            self.places.scan(b);
            progress = true;
        }
        progress | self.promoter.run(b, &mut self.places) | arrays::simplify(b, &self.places)
    }

    /// Whether a variable may still be in memory, so that a run may find more.
    pub fn left_some(&self, b: &Builder) -> bool {
        if !self.has_run {
            let is_private = |&var: &Var| {
                b.module().variable(var).mode().intersects(Modes::LOCAL | Modes::CONSTANT)
            };
            return !b.locals().is_empty() || b.module().globals().iter().any(is_private);
        }
        self.places.roots().any(|root| !self.places[root].is_promotable())
    }
}
