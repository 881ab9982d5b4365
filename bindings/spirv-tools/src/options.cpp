// The functions spvOptimizerOptions..., which take the place of those in libSPIRV-Tools.

#include "options.h"

#include <mutex>
#include <unordered_set>

namespace {

// The handles that are ours. It is never destroyed, since options may outlive static destructors.
struct Registry {
  std::mutex mutex;
  std::unordered_set<spv_optimizer_options> handles;

  static Registry& Get() {
    static Registry* const registry = new Registry;
    return *registry;
  }
};

rnir::Options& Unwrap(spv_optimizer_options handle) {
  return *reinterpret_cast<rnir::Options*>(handle);
}

}  // namespace

std::optional<rnir::Options> rnir::FindOptions(spv_optimizer_options handle) {
  if (handle == nullptr) return Options();
  const std::lock_guard lock(Registry::Get().mutex);
  if (Registry::Get().handles.count(handle) == 0) return std::nullopt;
  return Unwrap(handle);
}

spv_optimizer_options spvOptimizerOptionsCreate() {
  const auto handle = reinterpret_cast<spv_optimizer_options>(new rnir::Options);
  const std::lock_guard lock(Registry::Get().mutex);
  Registry::Get().handles.insert(handle);
  return handle;
}

void spvOptimizerOptionsDestroy(spv_optimizer_options options) {
  const std::lock_guard lock(Registry::Get().mutex);
  if (Registry::Get().handles.erase(options) != 0) delete &Unwrap(options);
}

void spvOptimizerOptionsSetRunValidator(spv_optimizer_options options, bool val) {
  Unwrap(options).run_validator = val;
}

// These relax rules that rnir's validator does not have.
void spvOptimizerOptionsSetValidatorOptions(spv_optimizer_options, spv_validator_options) {}

void spvOptimizerOptionsSetMaxIdBound(spv_optimizer_options options, uint32_t val) {
  Unwrap(options).max_id_bound = val;
}

void spvOptimizerOptionsSetPreserveBindings(spv_optimizer_options options, bool val) {
  Unwrap(options).preserve_bindings = val;
}

void spvOptimizerOptionsSetPreserveSpecConstants(spv_optimizer_options options, bool val) {
  Unwrap(options).preserve_spec_constants = val;
}
