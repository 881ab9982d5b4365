// The options of a run.

#ifndef RNIR_BINDINGS_SPIRV_TOOLS_OPTIONS_H_
#define RNIR_BINDINGS_SPIRV_TOOLS_OPTIONS_H_

#include <spirv-tools/libspirv.h>

#include <cstdint>
#include <optional>

namespace rnir {

struct Options {
  bool run_validator = true;
  bool preserve_bindings = false;
  bool preserve_spec_constants = false;
  std::optional<uint32_t> max_id_bound;
};

// The options behind a handle, or the defaults for a null one. There are none if SPIRV-Tools' own
// spvOptimizerOptionsCreate made it, since that library gives no way to read them.
std::optional<Options> FindOptions(spv_optimizer_options handle);

}  // namespace rnir

#endif  // RNIR_BINDINGS_SPIRV_TOOLS_OPTIONS_H_
