//! Reads and writes a module in any form.

use crate::{Error, Form, Limits, Module};

/// The readers and writers of all forms, with their scratch memory.
#[derive(Default)]
pub(crate) struct Codec {
    pub spirv_reader: rnir_spirv::Reader,
    pub spirv_writer: rnir_spirv::Writer,
    pub canonicalizes_ids: bool,
    words: Vec<u32>,
    bytes: Vec<u8>,
    /// Whether the last input had debug information that the IR does not hold.
    pub dropped_debug_info: bool,
}

impl Codec {
    pub fn read(&mut self, bytes: &[u8], limits: &Limits) -> Result<Module, Error> {
        self.dropped_debug_info = false;
        if bytes.len() > limits.file_size {
            return Err(Error::TooLarge(limits.file_size));
        }
        match Form::detect(bytes).map_err(Error::Foreign)? {
            Form::Spv => {
                self.spirv_reader.set_limits(*limits);
                let module = self.spirv_reader.read(bytes)?;
                self.dropped_debug_info = self.spirv_reader.dropped_debug_info();
                Ok(module)
            }
            Form::Nir => Ok(rnir_format::parse(bytes, limits)?),
            Form::Nirb => Ok(rnir_format::decode(bytes, limits)?),
        }
    }

    pub fn write(&mut self, module: &Module, form: Form) -> Result<&[u8], Error> {
        let output: &[u8] = match form {
            Form::Spv => {
                self.words = self.spirv_writer.write(module)?;
                if self.canonicalizes_ids {
                    rnir_spirv::canonicalize_ids(&mut self.words);
                }
                self.words.iter_mut().for_each(|word| *word = word.to_le());
                bytemuck::cast_slice(&self.words)
            }
            Form::Nir => {
                self.bytes = module.to_string().into_bytes();
                &self.bytes
            }
            Form::Nirb => {
                self.bytes = rnir_format::encode(module)?;
                &self.bytes
            }
        };
        if output.len() > module.limits.file_size {
            return Err(Error::OutputTooLarge(module.limits.file_size));
        }
        Ok(output)
    }
}

/// Reads a shader in any [`Form`], known by its content. What it returns is valid IR.
///
/// ```
/// use rnir::Form;
///
/// let module = rnir::read(b"entry Vertex @main\nfn @main() {}")?;
/// let spirv = rnir::write(&module, Form::Spv)?;
/// assert_eq!(rnir::read(&spirv)?.entry_points[0].stage, rnir::Stage::VERTEX);
/// assert!(rnir::read(&spirv[..24]).is_err());
/// # Ok::<(), rnir::Error>(())
/// ```
pub fn read(bytes: &[u8]) -> Result<Module, Error> {
    read_with_limits(bytes, &Limits::default())
}

/// As [`read`], within other limits. The module keeps them for the passes.
pub fn read_with_limits(bytes: &[u8], limits: &Limits) -> Result<Module, Error> {
    Codec::default().read(bytes, limits)
}

/// Writes a module in a [`Form`].
pub fn write(module: &Module, form: Form) -> Result<Vec<u8>, Error> {
    Ok(Codec::default().write(module, form)?.to_vec())
}
