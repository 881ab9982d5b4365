// The functions spvOptimizer..., over spvtools::Optimizer.

#include <algorithm>
#include <spirv-tools/optimizer.hpp>
#include <string>
#include <vector>

namespace {

spvtools::Optimizer& Unwrap(spv_optimizer_t* handle) {
  return *reinterpret_cast<spvtools::Optimizer*>(handle);
}

}  // namespace

spv_optimizer_t* spvOptimizerCreate(spv_target_env env) {
  return reinterpret_cast<spv_optimizer_t*>(new spvtools::Optimizer(env));
}

void spvOptimizerDestroy(spv_optimizer_t* optimizer) {
  delete reinterpret_cast<spvtools::Optimizer*>(optimizer);
}

void spvOptimizerSetMessageConsumer(spv_optimizer_t* optimizer, spv_message_consumer consumer) {
  Unwrap(optimizer).SetMessageConsumer([consumer](spv_message_level_t level, const char* source,
                                                  const spv_position_t& position,
                                                  const char* text) {
    if (consumer != nullptr) consumer(level, source, &position, text);
  });
}

void spvOptimizerRegisterLegalizationPasses(spv_optimizer_t* optimizer) {
  Unwrap(optimizer).RegisterLegalizationPasses();
}

void spvOptimizerRegisterPerformancePasses(spv_optimizer_t* optimizer) {
  Unwrap(optimizer).RegisterPerformancePasses();
}

void spvOptimizerRegisterSizePasses(spv_optimizer_t* optimizer) {
  Unwrap(optimizer).RegisterSizePasses();
}

bool spvOptimizerRegisterPassFromFlag(spv_optimizer_t* optimizer, const char* flag) {
  return Unwrap(optimizer).RegisterPassFromFlag(flag);
}

bool spvOptimizerRegisterPassesFromFlags(spv_optimizer_t* optimizer, const char** flags,
                                         const size_t flag_count) {
  const std::vector<std::string> list(flags, flags + flag_count);
  return Unwrap(optimizer).RegisterPassesFromFlags(list);
}

bool spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(spv_optimizer_t* optimizer,
                                                                    const char** flags,
                                                                    const size_t flag_count) {
  const std::vector<std::string> list(flags, flags + flag_count);
  return Unwrap(optimizer).RegisterPassesFromFlags(list, true);
}

spv_result_t spvOptimizerRun(spv_optimizer_t* optimizer, const uint32_t* binary,
                             const size_t word_count, spv_binary* optimized_binary,
                             const spv_optimizer_options options) {
  std::vector<uint32_t> words;
  *optimized_binary = nullptr;
  if (!Unwrap(optimizer).Run(binary, word_count, &words, options)) return SPV_ERROR_INTERNAL;
  // SPIRV-Tools' spvBinaryDestroy frees both with `delete`.
  *optimized_binary = new spv_binary_t{new uint32_t[words.size()], words.size()};
  std::copy(words.begin(), words.end(), (*optimized_binary)->code);
  return SPV_SUCCESS;
}
