// spvtools::Optimizer, which gathers flags and hands them to rnir in one call.

#include <rnir.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <memory>
#include <ostream>
#include <utility>

#include "options.h"
#include "token.h"

namespace spvtools {
namespace {

using Token = Optimizer::PassToken::Impl;
using Result = std::unique_ptr<RnirResult, decltype(&rnir_result_free)>;

Result Own(RnirResult* result) { return {result, rnir_result_free}; }

std::vector<uint32_t> Words(const Result& result) {
  const auto* words = static_cast<const uint32_t*>(rnir_result_data(result.get()));
  return {words, words + rnir_result_size(result.get()) / sizeof(uint32_t)};
}

std::vector<const char*> Pointers(const std::vector<std::string>& flags) {
  std::vector<const char*> pointers(flags.size());
  std::transform(flags.begin(), flags.end(), pointers.begin(),
                 [](const std::string& flag) { return flag.c_str(); });
  return pointers;
}

std::string Join(const std::unordered_set<uint32_t>& numbers) {
  std::string text;
  for (const uint32_t number : numbers) text.append(std::to_string(number)).push_back(' ');
  return text;
}

// The name that --target-env has for an environment. The newest take every version.
const char* EnvironmentName(spv_target_env env) {
  static constexpr std::pair<spv_target_env, const char*> kNames[] = {
      {SPV_ENV_UNIVERSAL_1_0, "spv1.0"}, {SPV_ENV_UNIVERSAL_1_1, "spv1.1"},
      {SPV_ENV_UNIVERSAL_1_2, "spv1.2"}, {SPV_ENV_UNIVERSAL_1_3, "spv1.3"},
      {SPV_ENV_UNIVERSAL_1_4, "spv1.4"}, {SPV_ENV_UNIVERSAL_1_5, "spv1.5"},
      {SPV_ENV_VULKAN_1_0, "vulkan1.0"}, {SPV_ENV_VULKAN_1_1, "vulkan1.1"},
      {SPV_ENV_VULKAN_1_2, "vulkan1.2"}, {SPV_ENV_VULKAN_1_1_SPIRV_1_4, "vulkan1.1spv1.4"},
      {SPV_ENV_OPENGL_4_0, "opengl4.0"}, {SPV_ENV_OPENGL_4_1, "opengl4.1"},
      {SPV_ENV_OPENGL_4_2, "opengl4.2"}, {SPV_ENV_OPENGL_4_3, "opengl4.3"},
      {SPV_ENV_OPENGL_4_5, "opengl4.5"},
  };
  const auto* found = std::find_if(std::begin(kNames), std::end(kNames),
                                   [env](const auto& entry) { return entry.first == env; });
  return found == std::end(kNames) ? "spv1.6" : found->second;
}

}  // namespace

struct Optimizer::Impl {
  spv_target_env env = SPV_ENV_UNIVERSAL_1_0;
  MessageConsumer consumer;
  std::vector<Token> tokens;
  std::ostream* print_all = nullptr;
  std::ostream* time_report = nullptr;
  bool validate_after_all = false;

  // Tells the consumer, and gives what a failed call returns.
  bool Fail(const std::string& message) const {
    if (consumer) consumer(SPV_MSG_ERROR, "", {0, 0, 0}, ("rnir: " + message).c_str());
    return false;
  }

  bool Succeeded(const Result& result) const {
    const char* error = rnir_result_error(result.get());
    return error == nullptr ? true : Fail(error);
  }

  void AddFlag(const std::string& flag, bool preserve_interface) {
    Token token;
    token.name = flag.substr(std::min(flag.find_first_not_of('-'), flag.size()));
    token.flags = {flag};
    if (preserve_interface) token.flags.emplace_back("--preserve-interface");
    tokens.push_back(std::move(token));
  }

  std::vector<std::string> Flags(const rnir::Options& options) const {
    std::vector<std::string> flags = {std::string("--target-env=") + EnvironmentName(env)};
    if (!options.run_validator) flags.emplace_back("--skip-validation");
    if (validate_after_all) flags.emplace_back("--validate-after-all");
    if (options.preserve_bindings) flags.emplace_back("--preserve-bindings");
    if (options.preserve_spec_constants) flags.emplace_back("--preserve-spec-constants");
    if (options.max_id_bound) {
      flags.push_back("--max-id-bound=" + std::to_string(*options.max_id_bound));
    }
    for (const Token& token : tokens) {
      flags.insert(flags.end(), token.flags.begin(), token.flags.end());
      if (token.kind == Token::Kind::kEliminateDeadOutputStores) {
        flags.push_back("--eliminate-dead-output-stores=" + Join(*token.live_locations) + ":" +
                        Join(*token.live_built_ins));
      }
    }
    return flags;
  }

  // Fills the sets of a token, if it asks what a stage reads.
  bool AnalyzeInputs(const Token& token, const std::vector<uint32_t>& binary) const {
    if (token.kind != Token::Kind::kAnalyzeLiveInput) return true;
    const Result result = Own(rnir_live_inputs(binary.data(), binary.size() * sizeof(uint32_t)));
    if (!Succeeded(result)) return false;
    const std::vector<uint32_t> words = Words(result);
    const auto built_ins = words.begin() + 1 + words.front();
    *token.live_locations = std::unordered_set<uint32_t>(words.begin() + 1, built_ins);
    *token.live_built_ins = std::unordered_set<uint32_t>(built_ins, words.end());
    return true;
  }

  // The output may be the input, and is left alone if the run fails.
  bool Run(const uint32_t* binary, size_t size, std::vector<uint32_t>* output,
           const rnir::Options& options) const {
    const auto missing = std::find_if(tokens.begin(), tokens.end(), [](const Token& token) {
      return token.kind == Token::Kind::kMissing;
    });
    if (missing != tokens.end()) return Fail("there is no pass " + missing->name);

    const std::vector<std::string> flags = Flags(options);
    const std::vector<const char*> pointers = Pointers(flags);
    const auto start = std::chrono::steady_clock::now();
    const Result result =
        Own(rnir_spirv_opt(pointers.data(), pointers.size(), binary, size * sizeof(uint32_t)));
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    if (!Succeeded(result)) return false;
    if (time_report != nullptr) *time_report << "rnir: " << time.count() << " ms\n";
    if (print_all != nullptr) {
      const Result passes = Own(rnir_spirv_opt_passes(pointers.data(), pointers.size()));
      *print_all << "rnir: " << static_cast<const char*>(rnir_result_data(passes.get())) << "\n";
    }
    std::vector<uint32_t> words = Words(result);
    const auto analyze = [&](const Token& token) { return AnalyzeInputs(token, words); };
    if (!std::all_of(tokens.begin(), tokens.end(), analyze)) return false;
    *output = std::move(words);
    return true;
  }
};

Optimizer::Optimizer(spv_target_env env) : impl_(std::make_unique<Impl>()) { impl_->env = env; }

Optimizer::~Optimizer() = default;

void Optimizer::SetMessageConsumer(MessageConsumer consumer) {
  impl_->consumer = std::move(consumer);
}

const MessageConsumer& Optimizer::consumer() const { return impl_->consumer; }

void Optimizer::SetTargetEnv(const spv_target_env env) { impl_->env = env; }

Optimizer& Optimizer::RegisterPass(PassToken&& pass) {
  impl_->tokens.push_back(std::move(*pass.impl_));
  return *this;
}

Optimizer& Optimizer::RegisterPerformancePasses() { return RegisterPerformancePasses(false); }

Optimizer& Optimizer::RegisterPerformancePasses(bool preserve_interface) {
  impl_->AddFlag("-O", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterSizePasses() { return RegisterSizePasses(false); }

Optimizer& Optimizer::RegisterSizePasses(bool preserve_interface) {
  impl_->AddFlag("-Os", preserve_interface);
  return *this;
}

Optimizer& Optimizer::RegisterLegalizationPasses() { return RegisterLegalizationPasses(false); }

Optimizer& Optimizer::RegisterLegalizationPasses(bool preserve_interface) {
  impl_->AddFlag("--legalize-hlsl", preserve_interface);
  return *this;
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags) {
  return RegisterPassesFromFlags(flags, false);
}

bool Optimizer::RegisterPassesFromFlags(const std::vector<std::string>& flags,
                                        bool preserve_interface) {
  return std::all_of(flags.begin(), flags.end(), [&](const std::string& flag) {
    return RegisterPassFromFlag(flag, preserve_interface);
  });
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag) {
  return RegisterPassFromFlag(flag, false);
}

bool Optimizer::RegisterPassFromFlag(const std::string& flag, bool preserve_interface) {
  const char* text = flag.c_str();
  if (!FlagHasValidForm(flag) || !impl_->Succeeded(Own(rnir_spirv_opt_passes(&text, 1)))) {
    return false;
  }
  impl_->AddFlag(flag, preserve_interface);
  return true;
}

bool Optimizer::FlagHasValidForm(const std::string& flag) const {
  const bool is_long = flag.size() > 2 && flag.compare(0, 2, "--") == 0;
  return is_long || flag == "-O" || flag == "-Os" ||
         impl_->Fail(flag + " is no flag: write --NAME, --NAME=VALUE, -O or -Os");
}

bool Optimizer::Run(const uint32_t* original_binary, size_t original_binary_size,
                    std::vector<uint32_t>* optimized_binary) const {
  return impl_->Run(original_binary, original_binary_size, optimized_binary, {});
}

bool Optimizer::Run(const uint32_t* original_binary, const size_t original_binary_size,
                    std::vector<uint32_t>* optimized_binary, const ValidatorOptions&,
                    bool skip_validation) const {
  rnir::Options options;
  options.run_validator = !skip_validation;
  return impl_->Run(original_binary, original_binary_size, optimized_binary, options);
}

bool Optimizer::Run(const uint32_t* original_binary, const size_t original_binary_size,
                    std::vector<uint32_t>* optimized_binary,
                    const spv_optimizer_options opt_options) const {
  const std::optional<rnir::Options> options = rnir::FindOptions(opt_options);
  if (!options) {
    return impl_->Fail("cannot read these options: link SPIRV-Tools-opt before SPIRV-Tools");
  }
  return impl_->Run(original_binary, original_binary_size, optimized_binary, *options);
}

std::vector<const char*> Optimizer::GetPassNames() const {
  std::vector<const char*> names(impl_->tokens.size());
  std::transform(impl_->tokens.begin(), impl_->tokens.end(), names.begin(),
                 [](const Token& token) { return token.name.c_str(); });
  return names;
}

Optimizer& Optimizer::SetPrintAll(std::ostream* out) {
  impl_->print_all = out;
  return *this;
}

Optimizer& Optimizer::SetTimeReport(std::ostream* out) {
  impl_->time_report = out;
  return *this;
}

Optimizer& Optimizer::SetValidateAfterAll(bool validate) {
  impl_->validate_after_all = validate;
  return *this;
}

}  // namespace spvtools
