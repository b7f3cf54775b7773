// A caller's OpenCL C expression, which must stay one expression when it is written into a kernel.
#pragma once

#include <string_view>

namespace kiln {

/// Throws unless `text` is short, has balanced brackets, and holds nothing that could end a statement,
/// start a comment or reach the preprocessor. The compiler judges the rest.
void check_expression(std::string_view text);

}  // namespace kiln
