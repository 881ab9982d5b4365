//! A stable hash of a shader.

use std::fmt;

use crate::{Error, Module};

/// What [`hash`] gives. It prints as 64 hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ShaderHash([u8; 32]);

impl ShaderHash {
    /// The bytes, to store or to make a longer key from.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl fmt::Display for ShaderHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blake3::Hash::from_bytes(self.0).fmt(f)
    }
}

impl fmt::Debug for ShaderHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ShaderHash({self})")
    }
}

/// The BLAKE3 hash of a module's [stripped](Module::strip) `.nirb`.
///
/// Names, source locations, ids and the module's history play no part, and nor does the host.
///
/// ```
/// let spirv = std::fs::read("../../examples/shaders/lighting.frag.spv")?;
/// let module = rnir::read(&spirv)?;
/// let mut renamed = module.clone();
/// renamed.info.label = Some(renamed.intern_name("lighting, second pass"));
/// assert_eq!(rnir::hash(&module)?, rnir::hash(&renamed)?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn hash(module: &Module) -> Result<ShaderHash, Error> {
    let mut stripped = module.clone();
    stripped.strip();
    Ok(ShaderHash(blake3::hash(&rnir_format::encode(&stripped)?).into()))
}
