//! `strip-nonsemantic`: drops what only tools and debugging layers read.
//!
//! That is every instruction of a `NonSemantic` set, such as `debugPrintfEXT` and debug information, and the decorations
//! by which HLSL compilers describe their source, together with the extensions for both.

use crate::pass::PassInfo;
use rnir_ir::spv::Decoration;
use rnir_ir::{Annotation, Module, Op, Type, Walk};

pub(crate) const PASSES: &[PassInfo] = &[PassInfo::new(
    "strip-nonsemantic",
    "Drops debugPrintfEXT, debug information and HLSL's reflection decorations",
    |module, _| Ok(strip_nonsemantic(module)),
)];

const DECORATIONS: [Decoration; 3] =
    [Decoration::COUNTER_BUFFER, Decoration::USER_SEMANTIC, Decoration::USER_TYPE_GOOGLE];

const EXTENSIONS: [&str; 4] = [
    "SPV_GOOGLE_decorate_string",
    "SPV_GOOGLE_hlsl_functionality1",
    "SPV_GOOGLE_user_type",
    "SPV_KHR_non_semantic_info",
];

/// Drops non-semantic instructions, such as `debugPrintfEXT`, and HLSL's reflection decorations.
pub fn strip_nonsemantic(module: &mut Module) -> bool {
    let mut progress = module.for_each_body(|b| {
        let (mut walk, mut progress) = (Walk::new(b.root()), false);
        while let Some(inst) = walk.next_instruction(b) {
            if let Op::Generic(id) = b.op(inst)
                && let Some(set) = b.module().generic(id).set
                && b.module().text(set).starts_with("NonSemantic.")
                && b.ty(inst) == Type::VOID
            {
                b.remove(inst);
                progress = true;
            }
        }
        progress
    });
    progress |= module.strip_extended_debug_info();
    for var in module.globals().to_vec() {
        progress |= drop_reflection(&mut module.variable_mut(var).attributes.annotations);
    }
    for ty in module.types() {
        let Some(mut definition) = module.as_struct(ty).cloned() else { continue };
        let members =
            definition.members.iter_mut().map(|member| &mut member.attributes.annotations);
        let lists = members.chain([&mut definition.annotations]);
        if lists.fold(false, |changed, list| changed | drop_reflection(list)) {
            module.define_struct(ty, definition);
            progress = true;
        }
    }
    let mut extensions = std::mem::take(&mut module.target.extensions);
    progress |=
        extensions.extract_if(.., |name| EXTENSIONS.contains(&module.text(*name))).count() > 0;
    module.target.extensions = extensions;
    progress
}

fn drop_reflection(annotations: &mut Vec<Annotation>) -> bool {
    annotations.extract_if(.., |found| DECORATIONS.contains(&found.decoration)).count() > 0
}
