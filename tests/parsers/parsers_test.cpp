// Each parser keeps its promises on good text, and on that text damaged at random.
#include <gtest/gtest.h>

#include <random>

#include "parsers/properties.hpp"

namespace kiln::test {
namespace {

std::string damaged(std::string text, std::mt19937& random) {
  constexpr std::array words{"0",
                             "-1",
                             "4097",
                             "65536",
                             "9223372036854775807",
                             "-9223372036854775808",
                             "1e999",
                             "nan",
                             " ",
                             "\n",
                             "x",
                             "=",
                             "..",
                             ";",
                             ",",
                             "'",
                             "#",
                             "--"};
  for (unsigned edits = random() % 3; edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const std::size_t digit = std::min(text.find_first_of("0123456789", at), text.size());
    switch (random() % 5) {
      case 0: text.erase(at, random() % 12); break;
      case 1: text.replace(at, 1, 1, static_cast<char>(random())); break;
      case 2: text.insert(at, text.substr(random() % (text.size() + 1), 20)); break;
      case 3: text.insert(at, words.at(random() % words.size())); break;
      default: text.replace(digit, 1, words.at(random() % words.size()));
    }
  }
  return text;
}

using Parsers = ::testing::TestWithParam<std::size_t>;
INSTANTIATE_TEST_SUITE_P(All, Parsers, ::testing::Range<std::size_t>(0, parsers().size()),
                         [](const auto& test) { return std::string(parsers()[test.param].name); });

TEST_P(Parsers, RefuseTextOrReadItFaithfully) {
  const Parser& parser = parsers()[GetParam()];
  std::mt19937 random(1);
  int refused = 0;
  for (const std::string& sample : parser.samples) {
    EXPECT_TRUE(parser.check(sample)) << sample;
    for (int round = 0; round < (parser.name == "replay" ? 150 : 3000); ++round) {
      const std::string text = damaged(sample, random);
      EXPECT_NO_THROW(refused += parser.check(text) ? 0 : 1) << text;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace kiln::test
