//! Many variants of one shader.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rnir_passes::Variants;

use crate::{Error, Limits, Module, Optimizer, SpecKey, SpecValue, Specialization};

/// Holds an optimized shader, and gives its SPIR-V for any values of its specialization constants.
///
/// All that does not depend on the values is done once, and a variant costs about as much as the code that it keeps.
/// Any number of threads may ask at once.
///
/// ```
/// use rnir::{Specialization, Specializer};
///
/// # let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
/// let specializer = Specializer::new(rnir::read(&spirv)?)?;
/// std::thread::scope(|scope| {
///     for fog in [false, true] {
///         let specializer = &specializer;
///         scope.spawn(move || specializer.specialize(&Specialization::new().set("FOG", fog)).unwrap());
///     }
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Specializer {
    variants: Variants,
    settings: Optimizer,
    /// Scratch memory that no thread is using.
    idle: Mutex<Vec<Optimizer>>,
}

impl Specializer {
    /// Optimizes a shader with the default pipeline, and keeps it.
    pub fn new(module: Module) -> Result<Self, Error> {
        Self::with_optimizer(module, Optimizer::new())
    }

    /// As [`new`](Self::new), with an optimizer's passes, options and form of output. The passes
    /// run once now, and again on each variant.
    pub fn with_optimizer(mut module: Module, optimizer: Optimizer) -> Result<Self, Error> {
        // Constants keep their names, so that values can be given by name.
        optimizer.clone().with_strip(false).transform(&mut module, &mut [])?;
        Ok(Self { variants: Variants::new(&module), settings: optimizer, idle: Mutex::default() })
    }

    /// The optimized shader, with its constants open.
    pub fn module(&self) -> &Module {
        self.variants.module()
    }

    /// The shader with these constants fixed, and without the code that dies with them.
    pub fn specialize(&self, values: &Specialization) -> Result<Vec<u8>, Error> {
        let spare = self.idle().pop();
        let mut optimizer = spare.unwrap_or_else(|| self.settings.clone());
        let module = optimizer.variant(&self.variants, values)?;
        let bytes = optimizer.write(&module)?.to_vec();
        self.idle().push(optimizer);
        Ok(bytes)
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Optimizer>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Every way to pick one value for each constant. The last constant changes fastest.
///
/// ```
/// let choices = [(0.into(), vec![false.into(), true.into()]), (3.into(), vec![1.into(), 2.into(), 4.into()])];
/// let all = rnir::combinations(&choices, &rnir::Limits::default())?;
/// assert_eq!(all.len(), 6);
/// assert_eq!(all[4], rnir::Specialization::new().set(0, true).set(3, 2));
/// # Ok::<(), rnir::Error>(())
/// ```
///
/// # Errors
/// If there are more than the [limit](Limits::variants).
pub fn combinations(
    choices: &[(SpecKey, Vec<SpecValue>)],
    limits: &Limits,
) -> Result<Vec<Specialization>, Error> {
    let mut all = vec![Specialization::new()];
    for (key, values) in choices {
        if all.len().saturating_mul(values.len()) > limits.variants as usize {
            let limit = limits.variants;
            return Err(Error::Argument(format!(
                "the combinations pass the limit of {limit} variants"
            )));
        }
        let extended = all.iter().flat_map(|start| {
            values.iter().map(move |&value| start.clone().set(key.clone(), value))
        });
        all = extended.collect();
    }
    Ok(all)
}
