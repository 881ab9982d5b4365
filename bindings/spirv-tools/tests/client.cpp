// Uses the static library as compilers do, and aborts at the first thing that is wrong.
// Its arguments are a vertex shader and the fragment shader after it.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <spirv-tools/optimizer.hpp>
#include <sstream>

#define CHECK(condition) Check(condition, #condition)

namespace {

using namespace spvtools;
using Words = std::vector<uint32_t>;

constexpr spv_target_env kEnv = SPV_ENV_VULKAN_1_3;
std::string messages;

void Check(bool holds, const char* text) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n%s\n", text, messages.c_str());
  std::abort();
}

Words Read(const char* path) {
  std::ifstream file(path, std::ios::binary);
  Words words;
  for (uint32_t word; file.read(reinterpret_cast<char*>(&word), sizeof word);)
    words.push_back(word);
  return words;
}

// Whether a module's assembly has some text. The module must be valid.
bool Has(const Words& words, const char* text) {
  const SpirvTools tools(kEnv);
  std::string assembly;
  CHECK(tools.Validate(words) && tools.Disassemble(words, &assembly));
  return assembly.find(text) != std::string::npos;
}

struct Listening : Optimizer {
  Listening() : Optimizer(kEnv) {
    SetMessageConsumer([](auto, const char*, const auto&, const char* text) { messages = text; });
  }

  bool Change(Words& words, spv_optimizer_options options = nullptr) const {
    return Run(words.data(), words.size(), &words, options);
  }
};

void ListedPassesAreOneOptimization(const Words& shader) {
  Listening listed, whole;
  std::ostringstream passes;
  listed.SetPrintAll(&passes).SetValidateAfterAll(true);
  for (int round = 0; round < 3; ++round) {
    listed.RegisterPass(CreateMergeReturnPass())
        .RegisterPass(CreateScalarReplacementPass(100))
        .RegisterPass(CreateLocalSingleStoreElimPass())
        .RegisterPass(CreateAggressiveDCEPass())
        .RegisterPass(CreateCFGCleanupPass());
  }
  whole.RegisterPerformancePasses();
  Words first = shader, second = shader;
  CHECK(listed.Change(first) && whole.Change(second) && first == second);
  CHECK(passes.str() == "rnir: optimize\n" && listed.GetPassNames().size() == 15);
}

void OptionsAndArgumentsCount(const Words& shader) {
  Listening optimizer;
  const std::unordered_map<uint32_t, Words> gain = {{7, {0x40200000}}};
  optimizer.RegisterPass(CreateSetSpecConstantDefaultValuePass(gain))
      .RegisterSizePasses()
      .RegisterPass(CreateSwitchDescriptorSetPass(0, 5));
  OptimizerOptions options;
  options.set_preserve_bindings(true);
  Words pruned = shader, kept = shader;
  CHECK(optimizer.Change(pruned) && !Has(pruned, "Binding 9") && Has(pruned, "%float 2.5"));
  CHECK(optimizer.Change(kept, options) && Has(kept, "Binding 9") && Has(kept, "DescriptorSet 5"));
}

void FailuresReachTheConsumer(const Words& shader) {
  Listening optimizer;
  Words words = shader, damaged(shader.begin(), shader.begin() + 40);
  CHECK(!optimizer.RegisterPassFromFlag("--tidy") && messages.find("--tidy") != std::string::npos);
  messages.clear();
  CHECK(!optimizer.Change(damaged) && !messages.empty() && damaged.size() == 40);
  optimizer.RegisterPass(CreateWorkaround1209Pass());
  CHECK(!optimizer.Change(words) && messages == "rnir: there is no pass workaround-1209");
  CHECK(words == shader);
}

void UnreadOutputsGo(Words vertex, Words fragment) {
  std::unordered_set<uint32_t> locations, built_ins;
  Listening analysis, removal;
  analysis.RegisterPass(CreateAnalyzeLiveInputPass(&locations, &built_ins));
  removal.RegisterPass(CreateEliminateDeadOutputStoresPass(&locations, &built_ins))
      .RegisterPass(CreateAggressiveDCEPass(false, true))
      .RegisterPass(CreateEliminateDeadOutputComponentsPass());
  CHECK(analysis.Change(fragment) && locations == std::unordered_set<uint32_t>({0, 3}));
  CHECK(Has(vertex, "%unread") && Has(vertex, "CullDistance") && removal.Change(vertex));
  CHECK(!Has(vertex, "%unread") && !Has(vertex, "CullDistance") && Has(vertex, "%pair"));
}

void TheCFunctionsWork(const Words& shader) {
  spv_optimizer_t* optimizer = spvOptimizerCreate(kEnv);
  spvOptimizerSetMessageConsumer(optimizer, [](auto, const char*, const spv_position_t*,
                                               const char* text) { messages = text; });
  const char* flags[] = {"-O", "--strip-debug"};
  CHECK(spvOptimizerRegisterPassesFromFlags(optimizer, flags, 2));
  spv_optimizer_options options = spvOptimizerOptionsCreate();
  spv_binary output = nullptr;
  CHECK(spvOptimizerRun(optimizer, shader.data(), shader.size(), &output, options) == SPV_SUCCESS);
  CHECK(!Has(Words(output->code, output->code + output->wordCount), "OpName"));
  spvBinaryDestroy(output);
  spvOptimizerOptionsSetMaxIdBound(options, 5);
  CHECK(spvOptimizerRun(optimizer, shader.data(), shader.size(), &output, options) != SPV_SUCCESS);
  CHECK(messages.find("bound") != std::string::npos);
  spvOptimizerOptionsDestroy(options);
  spvOptimizerDestroy(optimizer);
}

}  // namespace

int main(int count, char** arguments) {
  CHECK(count == 3);
  const Words vertex = Read(arguments[1]), fragment = Read(arguments[2]);
  ListedPassesAreOneOptimization(fragment);
  OptionsAndArgumentsCount(fragment);
  FailuresReachTheConsumer(fragment);
  UnreadOutputsGo(vertex, fragment);
  TheCFunctionsWork(fragment);
}
