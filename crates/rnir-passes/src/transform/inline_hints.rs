//! `inline-opaque` and `remove-dont-inline`: which calls stay.

use rnir_ir::{Function, Inlining, Module, Type};

use crate::PassError;
use crate::legalize::resources::{find_leaf, is_handle};
use crate::opt::inline::inline_as_hinted;
use crate::pass::PassInfo;

pub(crate) const PASSES: &[PassInfo] = &[
    PassInfo::new(
        "inline-opaque",
        "Inlines the functions that take or return images or samplers",
        |module, _| inline_opaque(module),
    ),
    PassInfo::new("remove-dont-inline", "Lets `optimize` inline every function", |module, _| {
        Ok(remove_dont_inline(module))
    }),
];

/// Takes the mark DontInline from every function.
pub fn remove_dont_inline(module: &mut Module) -> bool {
    let is_marked = |&id: &_| module.function(id).inlining == Inlining::Never;
    let marked: Vec<_> = module.functions().filter(is_marked).collect();
    marked.iter().for_each(|&id| module.function_mut(id).inlining = Inlining::Default);
    !marked.is_empty()
}

/// Inlines the functions with an image or sampler in a parameter or the result, and no others.
///
/// # Errors
/// As [`inline`](crate::passes::inline).
pub fn inline_opaque(module: &mut Module) -> Result<bool, PassError> {
    let hints: Vec<_> = module.functions().map(|id| (id, module.function(id).inlining)).collect();
    for &(id, _) in &hints {
        let is_opaque = has_handle(module, module.function(id));
        module.function_mut(id).inlining =
            if is_opaque { Inlining::Always } else { Inlining::Never };
    }
    let outcome = inline_as_hinted(module);
    for (id, hint) in hints {
        if module.has_function(id) {
            module.function_mut(id).inlining = hint;
        }
    }
    outcome
}

fn has_handle(module: &Module, function: &Function) -> bool {
    let held = |ty: Type| module.as_pointer(ty).map_or(ty, |pointer| pointer.pointee);
    let mut types = function.params.iter().map(|param| param.ty).chain([function.result]);
    types.any(|ty| find_leaf(module, held(ty), &|leaf| is_handle(module, leaf)).is_some())
}
