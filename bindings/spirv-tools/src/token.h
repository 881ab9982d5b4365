// What a pass token holds.

#ifndef RNIR_BINDINGS_SPIRV_TOOLS_TOKEN_H_
#define RNIR_BINDINGS_SPIRV_TOOLS_TOKEN_H_

#include <cstdint>
#include <spirv-tools/optimizer.hpp>
#include <string>
#include <unordered_set>
#include <vector>

namespace spvtools {

// A pass is some of spirv-opt's flags. Nothing runs until all are known, so that rnir can do the
// work of many in one sweep.
struct Optimizer::PassToken::Impl {
  enum class Kind {
    kFlags,
    // A pass that rnir lacks, and that fails the run.
    kMissing,
    // These two fill and read the caller's sets, at the time of the run.
    kAnalyzeLiveInput,
    kEliminateDeadOutputStores,
  };

  Kind kind = Kind::kFlags;
  std::string name;
  std::vector<std::string> flags;
  std::unordered_set<uint32_t>* live_locations = nullptr;
  std::unordered_set<uint32_t>* live_built_ins = nullptr;
};

}  // namespace spvtools

#endif  // RNIR_BINDINGS_SPIRV_TOOLS_TOKEN_H_
