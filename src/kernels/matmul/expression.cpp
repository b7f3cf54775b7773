#include "kernels/matmul/expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <numbers>

#include "emit/number.hpp"
#include "kiln/error.hpp"
#include "model/operation.hpp"
#include "model/text.hpp"

namespace kiln {
namespace {

std::string expression_of(const ActivationStep& step, Base base) {
  if (step.activation == Activation::relu) return "x < 0 ? 0 : x";
  if (step.activation == Activation::custom) return fmt::format("(\n{}\n  )", step.expression);
  const Value x("x", base);
  const Value tail = call("erfc", {x * Value::real(-std::numbers::sqrt2 / 2, base)});
  return (Value::real(0.5, base) * x * tail).text();
}

}  // namespace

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

std::string activations_text(const Epilogue& epilogue, Type type) {
  std::string text;
  for (const ActivationStep& step : activations_of(epilogue))
    text.append(expression_of(step, arithmetic_base(type))).append(activation_end);
  return text;
}

}  // namespace kiln
