//! What each of spirv-opt's flags means to rnir.

/// What a flag asks for.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// Optimizations, which `optimize` includes. They leave unused bindings, inputs and
    /// specialization constants alone.
    Optimizations(&'static str),
    /// Optimizations that remove those unless a `--preserve` flag is given.
    Pruning(&'static str),
    /// Passes that do something else.
    Transform(&'static str),
    /// Something that reading and writing the shader does anyway.
    Implied,
    /// A relaxation of spirv-val's rules, which rnir's validator does not enforce in the first place.
    Relaxation,
    /// Something that rnir cannot do, which must not pass in silence.
    Unsupported,
}

use Meaning::{Implied, Optimizations, Pruning, Relaxation, Transform, Unsupported};

pub const OPTIMIZE: &str = "optimize";
pub const LEGALIZE: &str = "legalize";

/// The flags that take no more than a look-up. [`Recipe::add`](super::Recipe::add) knows the others.
#[rustfmt::skip]
pub const FLAGS: &[(Meaning, &[&str])] = &[
    (Pruning(OPTIMIZE), &["-O", "-Os"]),
    (Pruning(LEGALIZE), &["--legalize-hlsl"]),
    (Pruning("dce,remove-dead-variables"), &["--eliminate-dead-code-aggressive"]),
    (Optimizations("inline"), &["--inline-entry-points-exhaustive"]),
    (Optimizations("inline-opaque"), &["--inline-entry-points-opaque"]),
    (Optimizations("remove-dead-functions"), &["--eliminate-dead-functions"]),
    (Optimizations("dce"), &["--eliminate-dead-inserts", "--reduce-load-size", "--vector-dce"]),
    (Optimizations("split-vars"), &["--convert-local-access-chains", "--scalar-replacement"]),
    (Optimizations("promote-vars"), &[
        "--eliminate-local-multi-store", "--eliminate-local-single-store", "--private-to-local", "--ssa-rewrite",
    ]),
    (Optimizations("forward-loads"), &["--eliminate-local-single-block"]),
    (Optimizations("opt-arrays,forward-copies"), &["--copy-propagate-arrays"]),
    (Optimizations("constant-fold"), &["--ccp"]),
    (Optimizations("copy-prop"), &["--interpolate-fixup"]),
    (Optimizations("copy-prop,constant-fold,algebraic"), &[
        "--eliminate-insert-extract", "--simplify-instructions", "--strength-reduction",
    ]),
    (Optimizations("cse"), &["--local-redundancy-elimination", "--redundancy-elimination"]),
    (Optimizations("simplify-branches"), &["--cfg-cleanup", "--eliminate-dead-branches"]),
    (Optimizations("peephole-select"), &["--if-conversion"]),
    (Optimizations("unroll:limit=0"), &["--loop-unroll", "--loop-unroll-partial"]),
    (Optimizations("licm"), &[
        "--loop-fission", "--loop-fusion", "--loop-invariant-code-motion", "--loop-peeling",
        "--loop-peeling-threshold", "--loop-unswitch",
    ]),
    (Optimizations("fix-storage-class"), &["--fix-storage-class"]),
    (Transform("specialize"), &["--fold-spec-const-op-composite"]),
    (Transform("specialize:freeze"), &["--freeze-spec-const"]),
    (Transform("strip-nonsemantic"), &["--strip-nonsemantic", "--strip-reflect"]),
    (Transform("amd-to-khr"), &["--amd-ext-to-khr"]),
    (Transform("sink"), &["--code-sink"]),
    (Transform("relaxed-to-half"), &["--convert-relaxed-to-half"]),
    (Transform("split-descriptors"), &["--descriptor-scalar-replacement"]),
    (Transform("split-descriptors:only=arrays"), &["--descriptor-array-scalar-replacement"]),
    (Transform("split-descriptors:only=structs"), &["--descriptor-composite-scalar-replacement"]),
    (Transform("remove-dead-components"), &["--eliminate-dead-input-components"]),
    (Transform("remove-dead-members"), &["--eliminate-dead-members"]),
    (Transform("robust-access"), &["--graphics-robust-access"]),
    (Transform("flatten-descriptor-arrays"), &["--legalize-multidim-array"]),
    (Transform("relax-precision"), &["--relax-float-ops"]),
    (Transform("remove-dont-inline"), &["--remove-dont-inline"]),
    (Transform("direct-descriptors"), &["--replace-desc-array-access-using-var-index"]),
    (Transform("replace-invalid-opcodes"), &["--replace-invalid-opcode"]),
    (Transform("resolve-binding-conflicts"), &["--resolve-binding-conflicts"]),
    (Transform("split-combined-samplers"), &["--split-combined-image-sampler"]),
    (Transform("volatile-built-ins"), &["--spread-volatile-semantics"]),
    (Transform("upgrade-memory-model"), &["--upgrade-memory-model"]),
    (Implied, &[
        "--combine-access-chains", "--compact-ids", "--fix-func-call-param", "--fix-opextinst-opcodes",
        "--flatten-decorations", "--merge-blocks", "--merge-return", "--remove-duplicates", "--unify-const",
        "--wrap-opkill",
    ]),
    (Relaxation, &[
        "--before-hlsl-legalization", "--relax-block-layout", "--relax-logical-pointer", "--relax-struct-store",
        "--scalar-block-layout", "--skip-block-layout", "--workgroup-scalar-block-layout",
    ]),
    (Unsupported, &["--convert-to-untyped", "--workaround-1209"]),
];

/// The flags whose value only tunes how eager a pass is, for which rnir has its own measure.
#[rustfmt::skip]
pub const TUNED: &[&str] = &[
    "--loop-fission", "--loop-fusion", "--loop-peeling-threshold", "--loop-unroll-partial", "--reduce-load-size",
    "--scalar-replacement",
];

/// The flags that [`Recipe::add`](super::Recipe::add) takes only with a value.
#[rustfmt::skip]
pub const NEED_VALUES: &[&str] = &[
    "--convert-to-sampled-image", "--eliminate-dead-output-stores", "--max-id-bound", "--modify-maximal-reconvergence",
    "--passes", "--set-spec-const-default-value", "--struct-packing", "--switch-descriptorset", "--target-env",
];

/// Each `--target-env` for shaders, with the newest SPIR-V that it takes.
#[rustfmt::skip]
pub const ENVIRONMENTS: &[(&str, (u8, u8))] = &[
    ("vulkan1.0", (1, 0)), ("vulkan1.1", (1, 3)), ("vulkan1.1spv1.4", (1, 4)), ("vulkan1.2", (1, 5)),
    ("vulkan1.3", (1, 6)), ("vulkan1.4", (1, 6)),
    ("spv1.0", (1, 0)), ("spv1.1", (1, 1)), ("spv1.2", (1, 2)), ("spv1.3", (1, 3)), ("spv1.4", (1, 4)),
    ("spv1.5", (1, 5)), ("spv1.6", (1, 6)),
    ("opengl4.0", (1, 0)), ("opengl4.1", (1, 0)), ("opengl4.2", (1, 0)), ("opengl4.3", (1, 0)), ("opengl4.5", (1, 0)),
];

const UNLISTED: &str = "\
As in spirv-opt:
  --target-env=ENV  --max-id-bound=N  --skip-validation  --set-spec-const-default-value \"ID:VALUE ...\"
  --preserve-bindings  --preserve-interface  --preserve-spec-constants
  --validate-after-all  --strip-debug  --trim-capabilities  --canonicalize-ids
  --eliminate-dead-const  --eliminate-dead-variables  --remove-unused-interface-variables
  --convert-to-sampled-image \"SET:BINDING ...\"  --switch-descriptorset=FROM:TO
  --struct-packing=NAME:RULE  --modify-maximal-reconvergence=add|remove

For what SPIRV-Tools has only in its library:
  --passes=LIST  --eliminate-dead-output-stores=\"LOCATION ...:BUILT_IN ...\"
";

pub fn help() -> String {
    let mut text = UNLISTED.to_owned();
    for (meaning, names) in FLAGS {
        let heading = match meaning {
            Optimizations(list) | Pruning(list) | Transform(list) => {
                &format!("Run as the passes `{list}`")
            }
            Implied => "Implied by reading and writing",
            Relaxation => "Accepted, since rnir's validator does not have these rules",
            Unsupported => "Refused",
        };
        text += &format!("\n{heading}:\n");
        text.extend(names.chunks(3).map(|line| format!("  {}\n", line.join("  "))));
    }
    text
}
