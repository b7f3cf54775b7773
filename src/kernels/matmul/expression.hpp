// The activations of a fused output stage as OpenCL C. A caller's text must stay one expression in a kernel.
#pragma once

#include <string>
#include <string_view>

#include "kiln/call.hpp"

namespace kiln {

/// Throws unless `text` is short, has balanced brackets, and holds nothing that could end a statement,
/// start a comment or reach the preprocessor. The compiler judges the rest.
void check_expression(std::string_view text);

/// No expression contains this.
inline constexpr std::string_view activation_end = ";";

/// An expression in `x` for each activation in order, each followed by `activation_end`.
std::string activations_text(const Epilogue& epilogue, Type type);

}  // namespace kiln
