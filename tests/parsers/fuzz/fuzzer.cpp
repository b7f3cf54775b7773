// The libFuzzer target for the parser that the program is named after, as in fuzz_strategy. See scripts/fuzz.
#include <filesystem>
#include <fstream>

#include "parsers/properties.hpp"

namespace {

const kiln::test::Parser* chosen = nullptr;

}  // namespace

/// Puts the parser's samples in the corpus, which is the first argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::string_view program = (*arguments)[0];
  for (const kiln::test::Parser& parser : kiln::test::parsers()) {
    if (program.ends_with(parser.name)) chosen = &parser;
  }
  if (chosen == nullptr) throw std::runtime_error("the program is not named after a parser");
  if (*count < 2 || !std::filesystem::is_directory((*arguments)[1])) return 0;
  for (std::size_t number = 0; number < chosen->samples.size(); ++number)
    std::ofstream(std::filesystem::path((*arguments)[1]) / std::to_string(number)) << chosen->samples[number];
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  chosen->check({data, size});
  return 0;
}
