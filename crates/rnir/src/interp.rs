//! The interpreter: it runs any stage without a GPU, and checks that passes keep what a shader does.
//!
//! ```
//! use rnir::interp::{Binding, Inputs, Interpreter};
//! use rnir::spv::BuiltIn;
//! use rnir::{Module, Stage, Type};
//!
//! let module = Module::build_shader(Stage::GL_COMPUTE, "squares", |b| {
//!     b.set_workgroup_size([4, 1, 1]);
//!     let words = b.runtime_array_of(Type::U32);
//!     let buffer = b.storage_buffer("results", 0, 0, &[("squares", words)]);
//!     let index = b.load_built_in(BuiltIn::LOCAL_INVOCATION_INDEX);
//!     let (squares, square) = (b.deref_struct(buffer, 0), b.imul(index, index));
//!     let element = b.deref_array(squares, index);
//!     b.store(element, square);
//! });
//!
//! let mut inputs = Inputs::default();
//! inputs.buffers.insert(Binding::new(0, 0), vec![0; 16]);
//! let outputs = Interpreter::new().run(&module, &inputs)?;
//! let expected = [0u32, 1, 4, 9].map(u32::to_le_bytes);
//! assert_eq!(outputs.buffer(Binding::new(0, 0)), Some(expected.as_flattened()));
//! assert!(outputs.undefined().is_empty());
//! # Ok::<(), rnir::interp::Error>(())
//! ```

pub use rnir_interp::{
    Baseline, Binding, Cause, Change, CustomCall, Difference, Error, Filter, Image, Inputs,
    Interpreter, Outputs, Port, Sampler, Site, StageOutputs, StageValues, TraceLine, Undefined,
    Wrap, compare,
};

use crate::{Module, Observer, PassError};

/// An observer that ends a [`Pipeline`](crate::Pipeline) at the first pass that changes what the
/// shader does on seeded inputs, or leaves it invalid. Use a new one for each module.
#[derive(Debug, Default)]
pub struct CheckEachPass<'h> {
    interpreter: Interpreter<'h>,
    baseline: Option<Baseline<'h>>,
}

impl<'h> CheckEachPass<'h> {
    /// A check that runs the shader with the handlers of `interpreter`.
    pub fn new(interpreter: Interpreter<'h>) -> Self {
        Self { interpreter, baseline: None }
    }

    /// What the shader did before the first pass, which says why seeds were skipped.
    pub fn baseline(&self) -> Option<&Baseline<'h>> {
        self.baseline.as_ref()
    }
}

impl Observer for CheckEachPass<'_> {
    fn before(&mut self, pass: &str, module: &Module) -> Result<(), PassError> {
        if self.baseline.is_none() {
            module
                .validate()
                .map_err(|error| PassError::new(pass, format!("its input is invalid: {error}")))?;
            self.baseline =
                Some(Baseline::new(std::mem::take(&mut self.interpreter), module, 0..4));
        }
        Ok(())
    }

    // A pass that is wrong may also be wrong about having changed nothing.
    fn after(&mut self, pass: &str, module: &mut Module, _changed: bool) -> Result<(), PassError> {
        module
            .validate()
            .map_err(|error| PassError::new(pass, format!("it leaves invalid IR: {error}")))?;
        match self.baseline.as_mut().map(|baseline| baseline.check(module)) {
            Some(Err(difference)) => {
                Err(PassError::new(pass, format!("it changes a result: {difference}")))
            }
            _ => Ok(()),
        }
    }
}
