//! The binary form, `.nirb`. `docs/binary-format.md` specifies it.
//!
//! The encoder and the decoder mirror each other file by file. They share the numbers of the
//! format, in `codes`, and its guess at each instruction's type, in `predict`.

mod codes;
mod decode;
mod encode;
mod error;
mod predict;

pub use error::BinaryError;
use error::Fault;
use rnir_ir::{FunctionId, Importer, Intrinsic, Limits, Module, Op};

const MAGIC: &[u8; 4] = b"NIRB";
/// The latest version. It adds debug information, and a file without any is of the first.
const VERSION: u8 = 2;
/// The magic number, the version and a CRC-32 of all that follows.
const HEADER_SIZE: usize = 9;

type Result<T, E = BinaryError> = std::result::Result<T, E>;

/// Whether the bytes start as a `.nirb` file does.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// A valid module as `.nirb`. Equal shaders give equal bytes, whatever their history.
///
/// ```
/// use rnir_ir::{Limits, Module};
///
/// let mut module = Module::new();
/// module.info.scratch_size = 64;
/// let bytes = rnir_format::encode(&module)?;
/// assert_eq!(rnir_format::decode(&bytes, &Limits::default())?.info.scratch_size, 64);
/// # Ok::<(), rnir_format::BinaryError>(())
/// ```
///
/// # Errors
/// If its types and constants nest deeper than its [`limits`](Module::limits) let a reader follow.
pub fn encode(module: &Module) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    bytes.extend_from_slice(MAGIC);
    bytes.extend_from_slice(&[1, 0, 0, 0, 0]);
    let mut bytes = encode::append(bytes, module)?;
    let (header, contents) = bytes.split_at_mut(HEADER_SIZE);
    header[HEADER_SIZE - 4..].copy_from_slice(&crc32fast::hash(contents).to_le_bytes());
    Ok(bytes)
}

/// The module in a `.nirb` file, which is valid and within the limits. It has those limits, and
/// default [`options`](Module::options).
///
/// # Errors
/// If the bytes are anything else: damaged, cut short, of a later version, or no valid shader.
pub fn decode(bytes: &[u8], limits: &Limits) -> Result<Module> {
    let fail = |offset, fault| Err(BinaryError::at(offset, fault));
    if !is_binary(bytes) {
        return fail(0, Fault::Foreign);
    }
    if bytes.len() > limits.file_size {
        return fail(limits.file_size, Fault::Limit("file size"));
    }
    let Some((&[.., version, a, b, c, d], contents)) = bytes.split_first_chunk::<HEADER_SIZE>()
    else {
        return fail(bytes.len(), Fault::Truncated);
    };
    if !(1..=VERSION).contains(&version) {
        return fail(MAGIC.len(), Fault::Version(version));
    }
    if crc32fast::hash(contents) != u32::from_le_bytes([a, b, c, d]) {
        return fail(HEADER_SIZE - 4, Fault::Checksum);
    }
    decode::module(bytes, HEADER_SIZE, limits)
}

/// One function with all that it refers to, as a `.nirb` module that has no entry point and in
/// which it comes first. It fails as writing a whole module does.
pub fn encode_function(module: &Module, function: FunctionId) -> Result<Vec<u8>> {
    let mut alone = Module::new();
    alone.limits = module.limits;
    alone.target = module.target.clone();
    alone.target.extensions.clear();
    alone.widen_target(module);
    Importer::new(module, &mut alone).function(function);
    let uses = |wanted: &[Intrinsic]| {
        let bodies = alone.functions().filter_map(|id| alone.function(id).body.as_ref());
        let mut ops = bodies.flat_map(|body| body.walk(body.root()).map(|inst| body.op(inst)));
        ops.any(|op| matches!(op, Op::Intrinsic(found, _) if wanted.contains(&found)))
    };
    let uses_scratch = uses(&[Intrinsic::LoadScratch, Intrinsic::StoreScratch]);
    if uses(&[Intrinsic::LoadConstant]) {
        alone.info.constant_data = module.info.constant_data.clone();
    }
    if uses_scratch {
        alone.info.scratch_size = module.info.scratch_size;
    }
    encode(&alone)
}

/// What [`encode_function`] stored: a module, and the function in it. It fails as reading any
/// `.nirb` does, and on a whole shader.
pub fn decode_function(bytes: &[u8], limits: &Limits) -> Result<(Module, FunctionId)> {
    let module = decode(bytes, limits)?;
    let is_shader = !module.entry_points.is_empty() || !module.graph_entry_points.is_empty();
    let function = module.functions().next().filter(|_| !is_shader);
    Ok((module, function.ok_or_else(|| BinaryError::new(Fault::NoFunction))?))
}

/// Replaces a valid module by what its bytes decode to. Its options and limits stay, and its ids change.
/// If writing or reading fails, it stays as it was.
pub fn round_trip(module: &mut Module) -> Result<()> {
    let options = module.options;
    *module = decode(&encode(module)?, &module.limits)?;
    module.options = options;
    Ok(())
}
