// The functions Create...Pass, each of which stands for some of spirv-opt's flags.

#include <memory>
#include <string>
#include <unordered_map>
#include <utility>

#include "token.h"

namespace spvtools {

// The installed headers only declare it. Callers define it with these two members.
struct opt::DescriptorSetAndBinding {
  uint32_t descriptor_set;
  uint32_t binding;
};

namespace {

using PassToken = Optimizer::PassToken;
using Kind = PassToken::Impl::Kind;

std::unique_ptr<PassToken::Impl> Make(Kind kind, std::string name) {
  auto token = std::make_unique<PassToken::Impl>();
  token->kind = kind;
  token->name = std::move(name);
  return token;
}

PassToken Flag(const std::string& flag) {
  auto token = Make(Kind::kFlags, flag.substr(2));
  token->flags = {flag};
  return token;
}

// A flag whose value is a list, and which does nothing if that is empty.
PassToken ListFlag(const std::string& flag, const std::string& list) {
  return list.empty() ? CreateNullPass() : Flag(flag + "=" + list);
}

PassToken WithSets(Kind kind, std::string name, std::unordered_set<uint32_t>* locations,
                   std::unordered_set<uint32_t>* built_ins) {
  auto token = Make(kind, std::move(name));
  token->live_locations = locations;
  token->live_built_ins = built_ins;
  return token;
}

}  // namespace

PassToken::PassToken(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

// Such a pass works on SPIRV-Tools' own IR.
PassToken::PassToken(std::unique_ptr<opt::Pass>&&)
    : impl_(Make(Kind::kMissing, "made from a spvtools::opt::Pass")) {}

PassToken::PassToken(PassToken&&) = default;
PassToken& PassToken::operator=(PassToken&&) = default;
PassToken::~PassToken() = default;

// The passes without arguments.

PassToken CreateAmdExtToKhrPass() { return Flag("--amd-ext-to-khr"); }
PassToken CreateBlockMergePass() { return Flag("--merge-blocks"); }
PassToken CreateCCPPass() { return Flag("--ccp"); }
PassToken CreateCFGCleanupPass() { return Flag("--cfg-cleanup"); }
PassToken CreateCanonicalizeIdsPass() { return Flag("--canonicalize-ids"); }
PassToken CreateCodeSinkingPass() { return Flag("--code-sink"); }
PassToken CreateCombineAccessChainsPass() { return Flag("--combine-access-chains"); }
PassToken CreateCompactIdsPass() { return Flag("--compact-ids"); }
PassToken CreateConvertRelaxedToHalfPass() { return Flag("--convert-relaxed-to-half"); }
PassToken CreateCopyPropagateArraysPass() { return Flag("--copy-propagate-arrays"); }
PassToken CreateDeadBranchElimPass() { return Flag("--eliminate-dead-branches"); }
PassToken CreateDeadInsertElimPass() { return Flag("--eliminate-dead-inserts"); }
PassToken CreateDeadVariableEliminationPass() { return Flag("--eliminate-dead-variables"); }
PassToken CreateDescriptorArrayScalarReplacementPass() {
  return Flag("--descriptor-array-scalar-replacement");
}
PassToken CreateDescriptorCompositeScalarReplacementPass() {
  return Flag("--descriptor-composite-scalar-replacement");
}
PassToken CreateDescriptorScalarReplacementPass() {
  return Flag("--descriptor-scalar-replacement");
}
PassToken CreateEliminateDeadConstantPass() { return Flag("--eliminate-dead-const"); }
PassToken CreateEliminateDeadFunctionsPass() { return Flag("--eliminate-dead-functions"); }
PassToken CreateEliminateDeadInputComponentsPass() {
  return Flag("--passes=remove-dead-components:any-stage");
}
PassToken CreateEliminateDeadInputComponentsSafePass() {
  return Flag("--eliminate-dead-input-components");
}
PassToken CreateEliminateDeadMembersPass() { return Flag("--eliminate-dead-members"); }
PassToken CreateEliminateDeadOutputComponentsPass() {
  return Flag("--passes=remove-dead-components:any-stage:modes=output");
}
PassToken CreateFixFuncCallArgumentsPass() { return Flag("--fix-func-call-param"); }
PassToken CreateFixStorageClassPass() { return Flag("--fix-storage-class"); }
PassToken CreateFlattenDecorationPass() { return Flag("--flatten-decorations"); }
PassToken CreateFoldSpecConstantOpAndCompositePass() {
  return Flag("--fold-spec-const-op-composite");
}
PassToken CreateFreezeSpecConstantValuePass() { return Flag("--freeze-spec-const"); }
PassToken CreateGraphicsRobustAccessPass() { return Flag("--graphics-robust-access"); }
PassToken CreateIfConversionPass() { return Flag("--if-conversion"); }
PassToken CreateInlineExhaustivePass() { return Flag("--inline-entry-points-exhaustive"); }
PassToken CreateInlineOpaquePass() { return Flag("--inline-entry-points-opaque"); }
PassToken CreateInsertExtractElimPass() { return Flag("--eliminate-insert-extract"); }
PassToken CreateInterfaceVariableScalarReplacementPass() {
  return Flag("--passes=split-interface");
}
PassToken CreateInterpolateFixupPass() { return Flag("--interpolate-fixup"); }
PassToken CreateInvocationInterlockPlacementPass() { return Flag("--passes=place-interlocks"); }
PassToken CreateLegalizeMultidimArrayPass() { return Flag("--legalize-multidim-array"); }
PassToken CreateLocalAccessChainConvertPass() { return Flag("--convert-local-access-chains"); }
PassToken CreateLocalMultiStoreElimPass() { return Flag("--eliminate-local-multi-store"); }
PassToken CreateLocalRedundancyEliminationPass() { return Flag("--local-redundancy-elimination"); }
PassToken CreateLocalSingleBlockLoadStoreElimPass() {
  return Flag("--eliminate-local-single-block");
}
PassToken CreateLocalSingleStoreElimPass() { return Flag("--eliminate-local-single-store"); }
PassToken CreateLoopInvariantCodeMotionPass() { return Flag("--loop-invariant-code-motion"); }
PassToken CreateLoopPeelingPass() { return Flag("--loop-peeling"); }
PassToken CreateLoopUnswitchPass() { return Flag("--loop-unswitch"); }
PassToken CreateMergeReturnPass() { return Flag("--merge-return"); }
PassToken CreateOpExtInstWithForwardReferenceFixupPass() { return Flag("--fix-opextinst-opcodes"); }
PassToken CreatePrivateToLocalPass() { return Flag("--private-to-local"); }
PassToken CreateRedundancyEliminationPass() { return Flag("--redundancy-elimination"); }
PassToken CreateRelaxFloatOpsPass() { return Flag("--relax-float-ops"); }
PassToken CreateRemoveDontInlinePass() { return Flag("--remove-dont-inline"); }
PassToken CreateRemoveDuplicatesPass() { return Flag("--remove-duplicates"); }
PassToken CreateRemoveUnusedInterfaceVariablesPass() {
  return Flag("--remove-unused-interface-variables");
}
PassToken CreateReplaceDescArrayAccessUsingVarIndexPass() {
  return Flag("--replace-desc-array-access-using-var-index");
}
PassToken CreateReplaceInvalidOpcodePass() { return Flag("--replace-invalid-opcode"); }
PassToken CreateResolveBindingConflictsPass() { return Flag("--resolve-binding-conflicts"); }
PassToken CreateSSARewritePass() { return Flag("--ssa-rewrite"); }
PassToken CreateSimplificationPass() { return Flag("--simplify-instructions"); }
PassToken CreateSplitCombinedImageSamplerPass() { return Flag("--split-combined-image-sampler"); }
PassToken CreateSpreadVolatileSemanticsPass() { return Flag("--spread-volatile-semantics"); }
PassToken CreateStrengthReductionPass() { return Flag("--strength-reduction"); }
PassToken CreateStripDebugInfoPass() { return Flag("--strip-debug"); }
PassToken CreateStripNonSemanticInfoPass() { return Flag("--strip-nonsemantic"); }
PassToken CreateStripReflectInfoPass() { return Flag("--strip-reflect"); }
PassToken CreateTrimCapabilitiesPass() { return Flag("--trim-capabilities"); }
PassToken CreateUnifyConstantPass() { return Flag("--unify-const"); }
PassToken CreateUpgradeMemoryModelPass() { return Flag("--upgrade-memory-model"); }
PassToken CreateVectorDCEPass() { return Flag("--vector-dce"); }
PassToken CreateWrapOpKillPass() { return Flag("--wrap-opkill"); }

// The passes that do nothing in SPIRV-Tools either.

PassToken CreateNullPass() { return Make(Kind::kFlags, "null"); }
PassToken CreatePropagateLineInfoPass() { return CreateNullPass(); }
PassToken CreateRedundantLineInfoElimPass() { return CreateNullPass(); }

// The passes that rnir lacks.

PassToken CreateConvertToUntypedPass() { return Make(Kind::kMissing, "convert-to-untyped"); }
PassToken CreateWorkaround1209Pass() { return Make(Kind::kMissing, "workaround-1209"); }

// The passes whose arguments only say how eager they are, for which rnir has its own measure.

PassToken CreateLoopFissionPass(size_t) { return Flag("--loop-fission"); }
PassToken CreateLoopFusionPass(size_t) { return Flag("--loop-fusion"); }
PassToken CreateLoopUnrollPass(bool, int) { return Flag("--loop-unroll"); }
PassToken CreateReduceLoadSizePass(double) { return Flag("--reduce-load-size"); }
PassToken CreateScalarReplacementPass(uint32_t) { return Flag("--scalar-replacement"); }

// The passes whose arguments count.

PassToken CreateAggressiveDCEPass() { return CreateAggressiveDCEPass(false, false); }

PassToken CreateAggressiveDCEPass(bool preserve_interface) {
  return CreateAggressiveDCEPass(preserve_interface, false);
}

PassToken CreateAggressiveDCEPass(bool preserve_interface, bool remove_outputs) {
  PassToken token = Flag("--eliminate-dead-code-aggressive");
  if (preserve_interface) {
    token.impl_->flags.emplace_back("--preserve-interface");
  } else if (remove_outputs) {
    token.impl_->flags.emplace_back("--passes=remove-unused-outputs");
  }
  return token;
}

PassToken CreateAnalyzeLiveInputPass(std::unordered_set<uint32_t>* live_locs,
                                     std::unordered_set<uint32_t>* live_builtins) {
  return WithSets(Kind::kAnalyzeLiveInput, "analyze-live-input", live_locs, live_builtins);
}

PassToken CreateEliminateDeadOutputStoresPass(std::unordered_set<uint32_t>* live_locs,
                                              std::unordered_set<uint32_t>* live_builtins) {
  return WithSets(Kind::kEliminateDeadOutputStores, "eliminate-dead-output-stores", live_locs,
                  live_builtins);
}

PassToken CreateConvertToSampledImagePass(
    const std::vector<opt::DescriptorSetAndBinding>& descriptor_set_binding_pairs) {
  std::string list;
  for (const opt::DescriptorSetAndBinding& pair : descriptor_set_binding_pairs) {
    list.append(std::to_string(pair.descriptor_set) + ":" + std::to_string(pair.binding))
        .push_back(' ');
  }
  return ListFlag("--convert-to-sampled-image", list);
}

PassToken CreateModifyMaximalReconvergencePass(bool add) {
  return Flag(std::string("--modify-maximal-reconvergence=") + (add ? "add" : "remove"));
}

PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::string>& id_value_map) {
  std::string list;
  for (const auto& [id, value] : id_value_map) {
    list.append(std::to_string(id) + ":" + value).push_back(' ');
  }
  return ListFlag("--set-spec-const-default-value", list);
}

PassToken CreateSetSpecConstantDefaultValuePass(
    const std::unordered_map<uint32_t, std::vector<uint32_t>>& id_value_map) {
  std::unordered_map<uint32_t, std::string> texts;
  for (const auto& [id, words] : id_value_map) {
    if (words.empty()) continue;
    const uint64_t high = words.size() > 1 ? words[1] : 0;
    texts[id] = "bits=" + std::to_string(high << 32 | words[0]);
  }
  return CreateSetSpecConstantDefaultValuePass(texts);
}

PassToken CreateStructPackingPass(const char* structToPack, const char* packingRule) {
  return Flag(std::string("--struct-packing=") + structToPack + ":" + packingRule);
}

PassToken CreateSwitchDescriptorSetPass(uint32_t ds_from, uint32_t ds_to) {
  return Flag("--switch-descriptorset=" + std::to_string(ds_from) + ":" + std::to_string(ds_to));
}

}  // namespace spvtools
