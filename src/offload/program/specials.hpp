// Finds the values that overflow and invalid operations leave, by their bits, so that no flag is raised.
#pragma once

#include <span>

#include "kiln/types.hpp"

namespace kiln::offload {

enum Special : std::uint8_t { has_infinity = 1, has_nan = 2 };
using Specials = unsigned;

Specials specials_in(std::span<const std::byte> elements, Type type);

/// The same, while it copies them, which costs no more than the copy.
Specials copy_finding_specials(std::span<const std::byte> elements, std::byte* copy, Type type);

}  // namespace kiln::offload
