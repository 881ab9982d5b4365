//! spirv-opt's flags, on which a stand-in for SPIRV-Tools' optimizer is built.

use std::ffi::{CStr, c_char, c_void};

use rnir::Recipe;
use rnir::passes::LiveInputs;

use crate::{Failure, RnirResult, array, guarded};

/// Runs what spirv-opt does for these flags, such as "-O" and "--switch-descriptorset=0:1".
///
/// # Safety
/// `flags` points to `count` strings. `data` points to `size` bytes, at any alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_spirv_opt(
    flags: *const *const c_char,
    count: usize,
    data: *const c_void,
    size: usize,
) -> *mut RnirResult {
    RnirResult::boxed(guarded(|| {
        // SAFETY: the caller's promise.
        let (recipe, input) = unsafe { (recipe(flags, count)?, array(data.cast(), size)?) };
        let mut optimizer = recipe.optimizer();
        let mut module = recipe.read(&mut optimizer, input)?;
        optimizer.transform(&mut module, &mut [])?;
        Ok(RnirResult::of_bytes(optimizer.write(&module)?))
    }))
}

/// Checks spirv-opt's flags. The output is the text of the passes that they come to.
///
/// # Safety
/// `flags` points to `count` strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_spirv_opt_passes(
    flags: *const *const c_char,
    count: usize,
) -> *mut RnirResult {
    RnirResult::boxed(guarded(|| {
        // SAFETY: the caller's promise.
        let pipeline = unsafe { recipe(flags, count) }?.pipeline();
        Ok(RnirResult::of_bytes(pipeline.to_string().as_bytes()))
    }))
}

/// Finds what a stage reads of the one before it. The output is of `uint32_t`: the number of
/// locations, each location, and then those of the built-ins PointSize, ClipDistance and
/// CullDistance that are read.
///
/// # Safety
/// `data` points to `size` bytes, at any alignment.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rnir_live_inputs(data: *const c_void, size: usize) -> *mut RnirResult {
    RnirResult::boxed(guarded(|| {
        // SAFETY: the caller's promise.
        let live = LiveInputs::of(&rnir::read(unsafe { array(data.cast(), size) }?)?)?;
        let locations = [live.locations.len() as u32].into_iter().chain(live.locations);
        let words = locations.chain(live.built_ins.iter().map(|built_in| built_in.0));
        Ok(RnirResult::of_bytes(&words.flat_map(u32::to_ne_bytes).collect::<Vec<u8>>()))
    }))
}

/// # Safety
/// `flags` points to `count` pointers, each NULL or to a string.
unsafe fn recipe(flags: *const *const c_char, count: usize) -> Result<Recipe, Failure> {
    let mut recipe = Recipe::new();
    // SAFETY: the caller's promise.
    for &flag in unsafe { array(flags, count) }? {
        if flag.is_null() {
            return Err("a flag is NULL".into());
        }
        // SAFETY: the caller's promise.
        recipe.add(unsafe { CStr::from_ptr(flag) }.to_str()?)?;
    }
    Ok(recipe)
}
