#include "kernels/matmul/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "kiln/error.hpp"
#include "model/text.hpp"

namespace kiln {

void check_expression(std::string_view text) {
  constexpr std::size_t longest = 4096;
  const auto refusal = [&](std::string_view reason) {
    return Error(Fault::value, fmt::format("gemm: the expression '{:.80}' {}", text, reason), "expression");
  };
  if (text.size() > longest) throw refusal(fmt::format("is longer than {} characters", longest));
  if (text.find_first_not_of(blanks) == std::string_view::npos) throw refusal("is empty");
  // Besides comments: C's two- and three-character spellings of braces and #, and ways to give directives.
  for (const std::string_view token : {"//", "/*", "<%", "%>", "%:", "<:", ":>", "??", "_Pragma", "asm"}) {
    if (text.find(token) != std::string_view::npos) throw refusal(fmt::format("may not contain '{}'", token));
  }
  int depth = 0;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) == 0 &&
        std::string_view(" \t\r\n_.,()+-*/%<>=!&|^~?:").find(letter) == std::string_view::npos) {
      throw refusal(fmt::format("may not contain '{}'", letter));
    }
    depth += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
    if (depth < 0) break;
  }
  if (depth != 0) throw refusal("has unbalanced parentheses");
}

}  // namespace kiln
