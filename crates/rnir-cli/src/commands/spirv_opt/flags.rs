//! What each of spirv-opt's flags means to rnir.

/// What a flag asks for.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// These passes, which leave unused bindings, inputs and specialization constants alone.
    Passes(&'static str),
    /// These passes, which remove them unless a `--preserve` flag is given.
    PruningPasses(&'static str),
    /// Something that reading and writing the shader does anyway.
    Implied,
    /// A relaxation of spirv-val's rules, which rnir's validator does not enforce in the first place.
    Relaxation,
    /// Something that rnir cannot do, which must not pass in silence.
    Unsupported,
}

use Meaning::{Implied, Passes, PruningPasses, Relaxation, Unsupported};

/// The flags that take no more than a look-up. [`Request`](super::request::Request) knows the others.
#[rustfmt::skip]
pub const FLAGS: &[(Meaning, &[&str])] = &[
    (PruningPasses("optimize"), &["-O", "-Os"]),
    (PruningPasses("inline,optimize,unroll:limit=0,optimize"), &["--legalize-hlsl"]),
    (PruningPasses("dce,remove-dead-variables"), &["--eliminate-dead-code-aggressive"]),
    (Passes("inline"), &["--inline-entry-points-exhaustive"]),
    (Passes("remove-dead-functions"), &["--eliminate-dead-functions"]),
    (Passes("dce"), &["--eliminate-dead-inserts", "--reduce-load-size", "--vector-dce"]),
    (Passes("split-vars"), &["--convert-local-access-chains", "--scalar-replacement"]),
    (Passes("promote-vars"), &[
        "--eliminate-local-multi-store", "--eliminate-local-single-store", "--private-to-local", "--ssa-rewrite",
    ]),
    (Passes("forward-loads"), &["--eliminate-local-single-block"]),
    (Passes("opt-arrays"), &["--copy-propagate-arrays"]),
    (Passes("constant-fold"), &["--ccp"]),
    (Passes("copy-prop,constant-fold,algebraic"), &[
        "--eliminate-insert-extract", "--simplify-instructions", "--strength-reduction",
    ]),
    (Passes("cse"), &["--local-redundancy-elimination", "--redundancy-elimination"]),
    (Passes("simplify-branches"), &["--cfg-cleanup", "--eliminate-dead-branches"]),
    (Passes("peephole-select"), &["--if-conversion"]),
    (Passes("unroll:limit=0"), &["--loop-unroll"]),
    (Passes("licm"), &["--loop-invariant-code-motion"]),
    (Passes("specialize"), &["--fold-spec-const-op-composite"]),
    (Passes("specialize:freeze"), &["--freeze-spec-const"]),
    (Passes("strip-nonsemantic"), &["--strip-nonsemantic", "--strip-reflect"]),
    (Implied, &[
        "--canonicalize-ids", "--combine-access-chains", "--compact-ids", "--fix-func-call-param",
        "--flatten-decorations", "--merge-blocks", "--merge-return", "--remove-duplicates", "--unify-const",
        "--wrap-opkill",
    ]),
    (Relaxation, &[
        "--before-hlsl-legalization", "--relax-block-layout", "--relax-logical-pointer", "--relax-struct-store",
        "--scalar-block-layout", "--skip-block-layout", "--workgroup-scalar-block-layout",
    ]),
    (Unsupported, &[
        "--amd-ext-to-khr", "--convert-relaxed-to-half", "--convert-to-sampled-image",
        "--descriptor-array-scalar-replacement", "--descriptor-composite-scalar-replacement",
        "--descriptor-scalar-replacement", "--eliminate-dead-input-components", "--eliminate-dead-members",
        "--graphics-robust-access", "--legalize-multidim-array", "--loop-fission", "--loop-fusion",
        "--loop-peeling", "--loop-peeling-threshold", "--loop-unroll-partial", "--loop-unswitch",
        "--modify-maximal-reconvergence", "--relax-float-ops", "--replace-desc-array-access-using-var-index",
        "--replace-invalid-opcode", "--resolve-binding-conflicts", "--split-combined-image-sampler",
        "--spread-volatile-semantics", "--struct-packing", "--switch-descriptorset", "--upgrade-memory-model",
        "--workaround-1209",
    ]),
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

const USAGE: &str = "\
rnir, with the command line of spirv-opt.

Usage: spirv-opt [FLAGS] [INPUT] -o OUTPUT

With - or no INPUT it reads standard input, and with -o - it writes standard output.

Examples:
  spirv-opt -O --strip-debug shader.spv -o out.spv
  spirv-opt --set-spec-const-default-value \"0:true 1:4\" --freeze-spec-const -O in.spv -o out.spv

As in spirv-opt:
  -Oconfig=FILE  --target-env=ENV  --max-id-bound=N  --set-spec-const-default-value \"ID:VALUE ...\"
  --preserve-bindings  --preserve-interface  --preserve-spec-constants
  --strip-debug  --trim-capabilities
  --eliminate-dead-const  --eliminate-dead-variables  --remove-unused-interface-variables
  --skip-validation  --validate-after-all  --print-all  --time-report  --help  --version
";

pub fn help() -> String {
    let mut text = USAGE.to_owned();
    for (meaning, names) in FLAGS {
        let heading = match meaning {
            Passes(list) | PruningPasses(list) => &format!("Run as the passes `{list}`"),
            Implied => "Implied by reading and writing",
            Relaxation => "Accepted, since rnir's validator does not have these rules",
            Unsupported => "Refused",
        };
        text += &format!("\n{heading}:\n");
        text.extend(names.chunks(3).map(|line| format!("  {}\n", line.join("  "))));
    }
    text
}
