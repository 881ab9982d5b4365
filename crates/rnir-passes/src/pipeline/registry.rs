//! Every pass that has a name. A new pass is one entry.

use rnir_ir::Module;

use super::pass::Call;
use super::{PassInfo as Pass, PassOption};
use crate::{AttachmentLayer, ColorSpace, PassError, TexLowering, Yuv, YuvLayout};

/// The passes that a [`Pipeline`](crate::Pipeline) can name.
pub fn registered() -> &'static [Pass] {
    PASSES
}

const PASSES: &[Pass] = &[
    // Optimization.
    Pass::new(
        "optimize",
        "The default pipeline: every optimization, until none finds more",
        |module, call| call.optimizer.run(module, call.options),
    ),
    Pass::new("inline", "Replaces calls by their callees' bodies", |module, _| {
        crate::inline(module)
    }),
    Pass::new(
        "split-vars",
        "Splits struct, array and matrix variables into their parts",
        |module, _| Ok(crate::split_vars(module)),
    ),
    Pass::new("promote-vars", "Turns local variables into SSA values", |module, _| {
        Ok(crate::promote_vars(module))
    }),
    Pass::new(
        "opt-arrays",
        "Makes tables of constant arrays, and reads copied arrays from the original",
        |module, _| Ok(crate::opt_arrays(module)),
    ),
    Pass::new(
        "copy-prop",
        "Reads through moves, vectors, composites and trivial phis",
        |module, _| Ok(crate::copy_prop(module)),
    ),
    Pass::new(
        "forward-loads",
        "Replaces loads by known values, and removes or joins stores",
        |module, _| Ok(crate::forward_loads(module)),
    ),
    Pass::new("constant-fold", "Computes what has only constant arguments", |module, _| {
        Ok(crate::constant_fold(module))
    }),
    Pass::new("algebraic", "Applies the rewrite rules", |module, call| {
        Ok(crate::algebraic(module, call.options))
    }),
    Pass::new("unroll", "Unrolls counted loops", |module, call| {
        Ok(crate::unroll(module, call.settings.number("limit").unwrap_or_default()))
    })
    .with_options(&[PassOption::number(
        "limit",
        "The most operations that a loop may become, unless it asks to be unrolled",
    )
    .or("256")]),
    Pass::new("licm", "Moves invariant code out of loops", |module, _| Ok(crate::licm(module))),
    Pass::new("cse", "Replaces instructions by equal, earlier ones", |module, _| {
        Ok(crate::cse(module))
    }),
    Pass::new(
        "simplify-branches",
        "Resolves known branches, and removes control flow that decides nothing",
        |module, _| Ok(crate::simplify_branches(module)),
    ),
    Pass::new("peephole-select", "Turns small ifs into selects", |module, _| {
        Ok(crate::peephole_select(module))
    }),
    Pass::new(
        "dce",
        "Removes dead instructions, constructs, components, members and stores",
        |module, _| Ok(crate::dce(module)),
    ),
    Pass::new(
        "remove-dead-functions",
        "Removes the functions that no entry point reaches",
        |module, _| crate::remove_dead_functions(module),
    ),
    Pass::new(
        "remove-dead-variables",
        "Removes unused globals and specialization constants",
        |module, call| Ok(crate::remove_dead_variables(module, call.options)),
    ),
    Pass::new(
        "specialize",
        "Computes the operations on constants that depend on no open specialization constant",
        |module, call| {
            let mut values = crate::Specialization::new();
            if call.settings.flag("freeze") {
                values = values.freeze_rest();
            }
            crate::specialize(module, &values)
        },
    )
    .with_options(&[PassOption::flag("freeze", "First fix every one at its default")]),
    Pass::new(
        "strip-nonsemantic",
        "Drops debugPrintfEXT and HLSL's reflection decorations",
        |module, _| Ok(crate::strip_nonsemantic(module)),
    ),
    // Lowering.
    Pass::sequence(
        "classic",
        "Lowers everything, to scalar ALU, intrinsics, textures and registers",
        "specialize:freeze,inline,optimize,lower-var-copies,lower-composites,dce,lower-io,\
         lower-vars-to-scratch,\
         lower-explicit-io:modes=ubo+ssbo+push-constant+shared+global+constant+function+private,\
         scalarize,constant-fold,copy-prop,cse,dce,divergence,from-ssa,check-classic",
    ),
    Pass::new(
        "split-var-copies",
        "Splits copies of composites into one per leaf, with wildcards",
        |module, _| crate::split_var_copies(module),
    ),
    Pass::new("lower-var-copies", "Turns copies into loads and stores of vectors", |module, _| {
        crate::lower_var_copies(module)
    }),
    Pass::new(
        "lower-indirect-derefs",
        "Turns dynamic indices into binary searches over constant ones",
        |module, Call { settings, .. }| {
            let max_length = settings.number("max-length").unwrap_or_default();
            crate::lower_indirect_derefs(module, settings.modes("modes"), max_length)
        },
    )
    .with_options(&[
        PassOption::modes("modes", "The variables to lower").or("function+private"),
        PassOption::number("max-length", "The most choices for one access").or("64"),
    ]),
    Pass::new("lower-tex", "Turns forms of sampling into simpler ones", lower_tex).with_options(&[
        PassOption::flag("projector", "Divide by the projector"),
        PassOption::flag("rect", "Make rectangle textures 2D"),
        PassOption::flag("gradient", "Turn gradients into a level"),
        PassOption::choice(
            "yuv",
            &["y-uv", "y-u-v", "yx-xuxv"],
            "Sample these planes, and convert to RGB",
        ),
        PassOption::number("set", "Only textures in this descriptor set hold YUV"),
        PassOption::number("binding", "Only textures at this binding hold YUV"),
        PassOption::choice("space", &["bt601", "bt709", "bt2020"], "The colour space of YUV")
            .or("bt601"),
        PassOption::flag("full-range", "YUV spans 0 to 255"),
    ]),
    Pass::new(
        "lower-input-attachments",
        "Turns subpass loads into fetches from array textures",
        |module, call| {
            let layer = match call.settings.choice("layer") {
                Some("view") => AttachmentLayer::View,
                Some("zero") => AttachmentLayer::Zero,
                _ => AttachmentLayer::Layer,
            };
            Ok(crate::lower_input_attachments(module, layer))
        },
    )
    .with_options(&[PassOption::choice(
        "layer",
        &["layer", "view", "zero"],
        "The layer to read",
    )
    .or("layer")]),
    Pass::new(
        "lower-vars-to-scratch",
        "Moves dynamically indexed variables to scratch memory",
        |module, Call { settings, .. }| {
            let threshold = settings.number("threshold").unwrap_or_default();
            crate::lower_vars_to_scratch(module, settings.modes("modes"), threshold)
        },
    )
    .with_options(&[
        PassOption::modes("modes", "The variables to move").or("function+private"),
        PassOption::number("threshold", "Leave those of at most so many bytes").or("0"),
    ]),
    Pass::new(
        "lower-explicit-io",
        "Turns derefs into addresses, and loads, stores and atomics of each kind of memory",
        |module, call| crate::lower_explicit_io(module, call.settings.modes("modes")),
    )
    .with_options(&[PassOption::modes("modes", "The memory to lower")
        .or("ubo+ssbo+push-constant+shared+global")]),
    Pass::new(
        "lower-composites",
        "Turns matrix, struct and array values into vectors",
        |module, _| crate::lower_composites(module),
    ),
    Pass::new("scalarize", "Turns vector arithmetic and phis into scalar ones", |module, _| {
        Ok(crate::scalarize(module))
    }),
    Pass::new("lower-io", "Turns inputs and outputs into slots and system values", |module, _| {
        crate::lower_io(module)
    }),
    Pass::new("divergence", "Marks the values that may differ within a subgroup", |module, _| {
        Ok(crate::analyze_divergence(module))
    }),
    Pass::new("from-ssa", "Turns phis into registers", |module, _| Ok(crate::from_ssa(module))),
    Pass::new("check-classic", "Fails unless the shader is as `classic` leaves it", |module, _| {
        crate::check_classic(module).map(|()| false)
    }),
];

fn lower_tex(module: &mut Module, Call { settings, .. }: Call) -> Result<bool, PassError> {
    let yuv = settings.choice("yuv").map(|layout| Yuv {
        layout: match layout {
            "y-uv" => YuvLayout::TwoPlanes,
            "y-u-v" => YuvLayout::ThreePlanes,
            _ => YuvLayout::Packed,
        },
        set: settings.number("set"),
        binding: settings.number("binding"),
        space: match settings.choice("space") {
            Some("bt709") => ColorSpace::Bt709,
            Some("bt2020") => ColorSpace::Bt2020,
            _ => ColorSpace::Bt601,
        },
        full_range: settings.flag("full-range"),
    });
    let [projector, rect, gradient] =
        ["projector", "rect", "gradient"].map(|name| settings.flag(name));
    let lowering = TexLowering { projector, rect, gradient, yuv };
    if lowering == TexLowering::default() {
        return Err(PassError::new(
            "lower-tex",
            "name what to lower: projector, rect, gradient or yuv",
        ));
    }
    Ok(crate::lower_tex(module, &lowering))
}
