//! Passes in sequence: the syntax that lists them, and the runner.

mod observer;
mod syntax;

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use rnir_ir::{CompilerOptions, Module};

use crate::{OptimizeOptions, Optimizer, RuleSet};
pub use observer::Observer;
pub use syntax::PipelineError;

use crate::PassError;
use crate::opt::optimizer::Resumption;
use crate::pass::{PassContext, PassFn, PassResult, Settings};
use crate::passes::registered;

type UserFn = dyn Fn(&mut Module) -> Result<bool, PassError> + Send + Sync;

#[derive(Clone)]
enum Action {
    Named(PassFn, Settings),
    Optimize,
    /// With the name or the path that it was given by.
    SetTarget(Box<str>, CompilerOptions),
    Rules(RuleSet),
    User(Arc<UserFn>),
}

#[derive(Clone)]
struct Scheduled {
    name: Cow<'static, str>,
    action: Action,
}

/// A sequence of passes, ours and yours, with the scratch memory that they reuse between shaders.
///
/// Give each thread its own clone: a clone has the same passes and fresh scratch memory.
///
/// ```
/// # use rnir_ir::Module;
/// # use rnir_passes::Pipeline;
/// let mut pipeline = Pipeline::new()
///     .then("mark-internal", |module| !std::mem::replace(&mut module.info.internal, true))
///     .then_named("optimize")?;
/// let mut module = Module::new();
/// assert!(pipeline.run(&mut module)?);
/// assert!(!pipeline.run(&mut module)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Pipeline {
    passes: Vec<Scheduled>,
    options: OptimizeOptions,
    validates: bool,
    optimizer: Optimizer,
}

impl Pipeline {
    /// A pipeline without passes.
    pub fn new() -> Self {
        Self {
            passes: Vec::new(),
            options: OptimizeOptions::default(),
            validates: cfg!(debug_assertions),
            optimizer: Optimizer::new(),
        }
    }

    /// The default pipeline, whose name is `optimize`.
    pub fn optimize() -> Self {
        "optimize".parse().expect("a registered pass")
    }

    /// Appends a pass of your own, which returns whether it changed the module, or a `Result` of that.
    pub fn then<R: PassResult>(
        mut self,
        name: impl Into<Cow<'static, str>>,
        pass: impl Fn(&mut Module) -> R + Send + Sync + 'static,
    ) -> Self {
        let action = Action::User(Arc::new(move |module| pass(module).into_result()));
        self.passes.push(Scheduled { name: name.into(), action });
        self
    }

    /// Appends [registered passes](registered), written `name:key=value:flag,name`, with `+` in lists.
    pub fn then_named(mut self, list: &str) -> Result<Self, PipelineError> {
        syntax::parse(list, registered(), &mut self.passes)?;
        Ok(self)
    }

    /// Applies your own rules as a pass named `rules`: before the first `lower-alu`, so that they
    /// come before ours, and again last, but ahead of `divergence` and `from-ssa`.
    pub fn with_rules(mut self, rules: RuleSet) -> Self {
        let first_of = |names: &[&str]| self.names().position(|name| names.contains(&name));
        let last = first_of(&["vectorize", "divergence", "from-ssa"]).unwrap_or(self.passes.len());
        let early = first_of(&["lower-alu"]).filter(|&early| early < last);
        for position in [last].into_iter().chain(early) {
            let action = Action::Rules(rules.clone());
            self.passes.insert(position, Scheduled { name: "rules".into(), action });
        }
        self
    }

    /// Sets what the optimizing passes must keep and may assume.
    pub fn with_options(self, options: OptimizeOptions) -> Self {
        Self { options, ..self }
    }

    /// Sets whether the module is validated after each pass. By default only debug builds do so.
    pub fn with_validation(self, validates: bool) -> Self {
        Self { validates, ..self }
    }

    /// The names of the passes, in order. A named pipeline such as `classic` appears as its passes.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.passes.iter().map(|stage| &*stage.name)
    }

    /// Runs each pass once, and returns whether any changed the module.
    pub fn run(&mut self, module: &mut Module) -> Result<bool, PassError> {
        self.run_observed(module, &mut [])
    }

    /// Like [`run`](Self::run), with observers around each pass. They nest: the first is the first
    /// to see the module before a pass, and the last to see it afterwards.
    pub fn run_observed(
        &mut self,
        module: &mut Module,
        observers: &mut [&mut dyn Observer],
    ) -> Result<bool, PassError> {
        let mut progress = false;
        for Scheduled { name, action } in &self.passes {
            for observer in observers.iter_mut() {
                observer.before(name, module)?;
            }
            let changed = match action {
                Action::User(pass) => pass(module)?,
                Action::Named(pass, settings) => {
                    pass(module, PassContext { options: &self.options, settings })?
                }
                Action::SetTarget(_, target) => {
                    module.options = *target;
                    false
                }
                Action::Rules(rules) => rules.apply(module, &self.options)?,
                Action::Optimize => self.optimizer.run(module, &self.options)?,
            };
            if self.validates
                && let Err(fault) = module.validate()
            {
                return Err(PassError::new(&**name, format!("it left invalid IR: {fault}")));
            }
            for observer in observers.iter_mut().rev() {
                observer.after(name, module, changed)?;
            }
            progress |= changed;
        }
        Ok(progress)
    }

    pub(crate) fn only_optimizes(&self) -> bool {
        matches!(self.passes[..], [Scheduled { action: Action::Optimize, .. }])
    }

    /// As [`run`](Self::run), for a pipeline that only optimizes: see [`Optimizer::resume`].
    pub(crate) fn resume(
        &mut self,
        module: &mut Module,
        resumption: Resumption,
    ) -> Result<(), PassError> {
        self.optimizer.resume(module, &self.options, resumption)?;
        let checked = if self.validates { module.validate() } else { Ok(()) };
        checked.map_err(|fault| PassError::new("optimize", format!("it left invalid IR: {fault}")))
    }
}

impl Default for Pipeline {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Pipeline {
    fn clone(&self) -> Self {
        Self {
            passes: self.passes.clone(),
            options: self.options.clone(),
            validates: self.validates,
            optimizer: Optimizer::new(),
        }
    }
}

impl FromStr for Pipeline {
    type Err = PipelineError;

    fn from_str(list: &str) -> Result<Self, PipelineError> {
        Self::new().then_named(list)
    }
}

/// The passes in the syntax of [`then_named`](Pipeline::then_named), with every value spelt out.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Scheduled { name, action }) in self.passes.iter().enumerate() {
            write!(f, "{}{name}", if index == 0 { "" } else { "," })?;
            match action {
                Action::Named(_, settings) => settings.fmt(f)?,
                Action::SetTarget(source, _) => write!(f, ":target={source}")?,
                _ => {}
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pipeline({self}; {:?}", self.options)?;
        // A cache's key is made of this, so it has what the files held and not only their names.
        for Scheduled { action, .. } in &self.passes {
            match action {
                Action::SetTarget(_, target) => write!(f, "; {target:?}")?,
                Action::Rules(rules) => write!(f, "; {rules:?}")?,
                _ => {}
            }
        }
        f.write_str(")")
    }
}
