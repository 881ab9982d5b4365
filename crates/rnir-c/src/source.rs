//! Compiling source code.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr;

use rnir::glsl::{Include, Source};
use rnir::{Compiled, FrontEnd, SourceFiles, SourceOptions};

use crate::{Failure, RnirOptimizer, RnirResult, array, run};

/// A flag for sources: a resource without a binding gets the lowest free one of its set.
pub const RNIR_SOURCE_AUTO_BIND_UNIFORMS: u32 = 1;
/// A flag for sources: an input or output without a location gets the next free one.
pub const RNIR_SOURCE_AUTO_MAP_LOCATIONS: u32 = 2;
/// A flag for sources: compile GLSL with the glslang program.
pub const RNIR_SOURCE_GLSLANG: u32 = 4;
/// A flag for sources: run no pass.
pub const RNIR_SOURCE_UNOPTIMIZED: u32 = 8;
const ALL_SOURCE_FLAGS: u32 = 2 * RNIR_SOURCE_UNOPTIMIZED - 1;

/// A file of source code in memory.
#[repr(C)]
pub struct RnirSource {
    /// What messages call it, in UTF-8. One name means one text.
    pub name: *const c_char,
    /// The text, which need not end in a zero byte.
    pub data: *const c_void,
    /// Its size in bytes.
    pub size: usize,
}

/// Finds the file that an `#include` in the source named `from` asks for, and returns 0 if there
/// is none. `is_relative` is 1 if `path` is in quotes, and 0 if it is in angle brackets. What it puts
/// in `found` is copied before it is called again.
pub type RnirInclude = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        path: *const c_char,
        from: *const c_char,
        is_relative: u32,
        found: *mut RnirSource,
    ) -> u32,
>;

/// How to compile a source. All zeros are the defaults.
#[repr(C)]
pub struct RnirSourceOptions {
    /// Any of `RNIR_SOURCE_*`, joined with `|`.
    pub flags: u32,
    /// The stage, such as "frag", or NULL if `#pragma shader_stage` or the source's name says it.
    pub stage: *const c_char,
    /// The name of the entry point, or NULL for "main".
    pub entry: *const c_char,
    /// The version of Vulkan, from "vulkan1.0" to "vulkan1.4", or NULL for "vulkan1.3".
    pub target_env: *const c_char,
    /// Macros, each "NAME" or "NAME=VALUE".
    pub defines: *const *const c_char,
    /// How many of them there are.
    pub define_count: usize,
    /// Folders to search for included files.
    pub include_folders: *const *const c_char,
    /// How many of them there are.
    pub include_folder_count: usize,
    /// Where GLSL gets its included files. If it is NULL they are read from the disk: from beside
    /// the source's name, and from those folders.
    pub include: RnirInclude,
    /// What `include` is given as its first argument.
    pub user: *mut c_void,
}

/// Compiles and optimizes GLSL. A source whose name ends in ".hlsl", and GLSL with an extension
/// that rnir's own front end lacks, need the glslang program.
///
/// # Safety
/// `optimizer` is NULL, for the defaults, or alive. `source`, and `options` unless it is NULL, are
/// valid with all that they point to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_compile(
    optimizer: *const RnirOptimizer,
    source: *const RnirSource,
    options: *const RnirSourceOptions,
) -> *mut RnirResult {
    // SAFETY: the caller's promise.
    let (optimizer, source, options) =
        unsafe { (optimizer.as_ref(), source.as_ref(), options.as_ref()) };
    let mut warnings = String::new();
    let result = run(optimizer, |optimizer, strip| {
        // SAFETY: the caller's promise.
        let compiled = unsafe { compile(source.ok_or("the source is NULL")?, options) }?;
        let mut module = optimizer.read(&compiled.spirv)?;
        warnings = compiled.warnings;
        if options.is_none_or(|options| options.flags & RNIR_SOURCE_UNOPTIMIZED == 0) {
            optimizer.transform(&mut module, &mut [])?;
        } else if strip {
            module.strip();
        }
        Ok(optimizer.write(&module)?)
    });
    // SAFETY: the result has just been made, and nothing else has it yet.
    unsafe { &mut *result }.set_warnings(&warnings);
    result
}

/// # Safety
/// The pointers in `source` and `options` are NULL or valid.
unsafe fn compile(
    source: &RnirSource,
    options: Option<&RnirSourceOptions>,
) -> Result<Compiled, Failure> {
    // SAFETY: the caller's promise.
    let source = unsafe { source.copy() }?;
    // SAFETY: the caller's promise.
    let own = options.map(|options| unsafe { options.copy() }).transpose()?.unwrap_or_default();
    let Some(&RnirSourceOptions { include: Some(callback), user, .. }) = options else {
        return Ok(SourceFiles::new().compile(&source, &own)?);
    };
    let includer = |include: Include| {
        let terminated = |text: &str| CString::new(text).map_err(|_| "its name has a zero byte");
        let (path, from) =
            (terminated(include.path)?, terminated(&include.from.to_string_lossy())?);
        let mut found = RnirSource { name: ptr::null(), data: ptr::null(), size: 0 };
        // SAFETY: the caller's promise, which covers what the callback gives.
        match unsafe {
            callback(user, path.as_ptr(), from.as_ptr(), include.is_relative.into(), &mut found)
        } {
            0 => Err("there is no such file".to_owned()),
            _ => unsafe { found.copy() }.map_err(|error| error.to_string()),
        }
    };
    Ok(rnir::compile_source(&source, &own, &includer)?)
}

impl RnirSource {
    /// # Safety
    /// The pointers are NULL or valid.
    unsafe fn copy(&self) -> Result<Source, Failure> {
        // SAFETY: the caller's promise.
        let (name, bytes) =
            unsafe { (text(self.name)?, array::<u8>(self.data.cast(), self.size)?) };
        Ok(Source::new(name.ok_or("a source's name is NULL")?, bytes))
    }
}

impl RnirSourceOptions {
    /// # Safety
    /// The pointers are NULL or valid.
    unsafe fn copy(&self) -> Result<SourceOptions, Failure> {
        if self.flags & !ALL_SOURCE_FLAGS != 0 {
            return Err(format!("unknown flags {:#x}", self.flags & !ALL_SOURCE_FLAGS).into());
        }
        let (mut options, has) = (SourceOptions::default(), |flag| self.flags & flag != 0);
        options.auto_bind_uniforms = has(RNIR_SOURCE_AUTO_BIND_UNIFORMS);
        options.auto_map_locations = has(RNIR_SOURCE_AUTO_MAP_LOCATIONS);
        options.front_end =
            if has(RNIR_SOURCE_GLSLANG) { FrontEnd::Glslang } else { FrontEnd::Rnir };
        // SAFETY: the caller's promise.
        unsafe {
            (options.stage, options.entry) = (text(self.stage)?, text(self.entry)?);
            options.target_env =
                text(self.target_env)?.map(|name| name.parse()).transpose()?.unwrap_or_default();
            options.defines = texts(self.defines, self.define_count)?;
            let folders = texts(self.include_folders, self.include_folder_count)?;
            options.include_folders = folders.into_iter().map(Into::into).collect();
        }
        Ok(options)
    }
}

/// # Safety
/// `start` is NULL, or a string that ends in a zero byte.
unsafe fn text(start: *const c_char) -> Result<Option<String>, Failure> {
    // SAFETY: the caller's promise.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) });
    Ok(text.map(CStr::to_str).transpose()?.map(str::to_owned))
}

/// # Safety
/// `start` is NULL, or points to `count` strings that end in zero bytes.
unsafe fn texts(start: *const *const c_char, count: usize) -> Result<Vec<String>, Failure> {
    // SAFETY: the caller's promise.
    let all = unsafe { array(start, count) }?.iter().map(|&start| unsafe { text(start) });
    all.map(|text| Ok(text?.ok_or("a string in a list is NULL")?)).collect()
}
