//! From bytes to bytes.

use std::fmt;

use crate::codec::Codec;
use crate::{Error, Form, Limits, Module, Observer, OptimizeOptions, Pipeline, Specialization};

/// Reads, optimizes and writes shaders, and keeps its scratch memory from one to the next.
///
/// This is the fastest way to optimize many shaders. Give each thread its own clone: a clone has
/// the same settings and fresh scratch memory. The output depends only on the input and the
/// settings, never on what came before. After a very large shader, some scratch memory is freed.
///
/// ```
/// use rnir::{Optimizer, Specialization};
///
/// # let shaders = [std::fs::read("../../examples/shaders/lighting.frag.spv")?];
/// let mut optimizer =
///     Optimizer::new().with_strip(true).with_specialization(Specialization::new().set(0, false));
/// for spirv in &shaders {
///     let optimized = optimizer.run(spirv)?;
///     assert!(optimized.len() < spirv.len());
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Optimizer {
    settings: Settings,
    codec: Codec,
}

#[derive(Clone, Debug)]
struct Settings {
    pipeline: Pipeline,
    specialization: Specialization,
    entry_point: Option<String>,
    form: Form,
    strip: bool,
    trim_capabilities: bool,
    canonical_ids: bool,
    limits: Limits,
}

impl Optimizer {
    /// An optimizer that runs the default pipeline and writes SPIR-V.
    pub fn new() -> Self {
        let settings = Settings {
            pipeline: Pipeline::optimize(),
            specialization: Specialization::new(),
            entry_point: None,
            form: Form::Spv,
            strip: false,
            trim_capabilities: false,
            canonical_ids: false,
            limits: Limits::default(),
        };
        Self { settings, codec: Codec::default() }
    }

    /// Runs these passes, with their own options. With an empty pipeline it only converts.
    pub fn with_pipeline(mut self, pipeline: Pipeline) -> Self {
        self.settings.pipeline = pipeline;
        self
    }

    /// Sets what its present pipeline must keep and may assume.
    ///
    /// ```
    /// let mut options = rnir::OptimizeOptions::default();
    /// options.keep_bindings = true;
    /// let mut optimizer = rnir::Optimizer::new().with_options(options);
    /// # let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
    /// let optimized = optimizer.run(&spirv)?;
    /// # assert!(optimized.len() < spirv.len());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn with_options(mut self, options: OptimizeOptions) -> Self {
        self.settings.pipeline = self.settings.pipeline.with_options(options);
        self
    }

    /// Fixes specialization constants before the passes run, so that they remove what dies.
    pub fn with_specialization(mut self, values: Specialization) -> Self {
        self.settings.specialization = values;
        self
    }

    /// [Keeps only this entry point](crate::keep_entry_point) of each shader that it reads.
    pub fn with_entry_point(mut self, name: impl Into<String>) -> Self {
        self.settings.entry_point = Some(name.into());
        self
    }

    /// Sets the form of the output.
    pub fn with_form(mut self, form: Form) -> Self {
        self.settings.form = form;
        self
    }

    /// Sets whether names and source locations are dropped.
    pub fn with_strip(mut self, strip: bool) -> Self {
        self.settings.strip = strip;
        self
    }

    /// Sets whether SPIR-V output leaves out the capabilities that it is seen not to use.
    pub fn with_trim_capabilities(mut self, trim: bool) -> Self {
        self.settings.trim_capabilities = trim;
        self
    }

    /// Sets whether SPIR-V output takes its ids from its content, so that similar shaders compress
    /// well together. The ids then have gaps.
    pub fn with_canonical_ids(mut self, canonical: bool) -> Self {
        self.settings.canonical_ids = canonical;
        self
    }

    /// Sets the limits on inputs and on their growth.
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Bytes that differ wherever the settings do, as part of a key in a [`Cache`](crate::Cache).
    /// A pass of the user's own counts only by its name.
    pub fn cache_key(&self) -> Vec<u8> {
        format!("{:?}", self.settings).into_bytes()
    }

    /// [Reads](Self::read), [transforms](Self::transform) and [writes](Self::write) a shader.
    pub fn run(&mut self, input: &[u8]) -> Result<&[u8], Error> {
        let mut module = self.read(input)?;
        self.transform(&mut module, &mut [])?;
        self.write(&module)
    }

    /// Reads a shader in any form, known by its content.
    pub fn read(&mut self, input: &[u8]) -> Result<Module, Error> {
        self.codec.spirv_reader.skip_source_text(self.settings.strip);
        let mut module = self.codec.read(input, &self.settings.limits)?;
        if let Some(name) = &self.settings.entry_point {
            crate::keep_entry_point(&mut module, name)?;
        }
        Ok(module)
    }

    /// Whether the shader read last had instructions for tools that were left out: those of the
    /// obsolete `DebugInfo` set, or those of an unknown `NonSemantic` set inside a function.
    pub fn dropped_debug_info(&self) -> bool {
        self.codec.dropped_debug_info
    }

    /// Specializes a module, runs the passes [under any observers](Pipeline::run_observed), and
    /// strips it, as far as the settings ask. Returns whether specializing or a pass changed it.
    pub fn transform(
        &mut self,
        module: &mut Module,
        observers: &mut [&mut dyn Observer],
    ) -> Result<bool, Error> {
        let Settings { pipeline, specialization, strip, .. } = &mut self.settings;
        if *strip {
            // The passes need not keep this true. Names stay to the end, for options and messages.
            module.strip_extended_debug_info();
        }
        let mut progress = false;
        if *specialization != Specialization::new() {
            progress = crate::specialize(module, specialization)?;
        }
        progress |= pipeline.run_observed(module, observers)?;
        if *strip {
            module.strip();
        }
        Ok(progress)
    }

    /// As [`transform`](Self::transform), for a variant of a shader that it has transformed before.
    pub(crate) fn variant(
        &mut self,
        variants: &rnir_passes::Variants,
        values: &Specialization,
    ) -> Result<Module, Error> {
        let mut module = variants.make(values, &mut self.settings.pipeline)?;
        if self.settings.strip {
            module.strip();
        }
        Ok(module)
    }

    /// Writes a module in the form of the output.
    pub fn write(&mut self, module: &Module) -> Result<&[u8], Error> {
        self.codec.spirv_writer.trim_capabilities(self.settings.trim_capabilities);
        self.codec.canonicalizes_ids = self.settings.canonical_ids;
        self.codec.write(module, self.settings.form)
    }
}

impl Default for Optimizer {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for Optimizer {
    fn clone(&self) -> Self {
        Self { settings: self.settings.clone(), codec: Codec::default() }
    }
}

/// Shows every setting that the output depends on, and no scratch memory.
impl fmt::Debug for Optimizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Optimizer").field(&self.settings).finish()
    }
}

/// Runs the default pipeline with its default options, and returns whether it changed the module.
///
/// For many shaders, a [`Pipeline`] or an [`Optimizer`] is faster, because it keeps its memory.
pub fn optimize(module: &mut Module) -> Result<bool, Error> {
    Ok(Pipeline::optimize().run(module)?)
}
