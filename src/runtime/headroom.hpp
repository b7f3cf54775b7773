// Drivers abort or hang when the host's memory runs out inside them, so Kiln looks before it calls them.
#pragma once

#include <cstddef>
#include <string_view>

namespace kiln {

/// About twice what PoCL's compiler takes for a large kernel.
inline constexpr std::size_t compiler_headroom_bytes = std::size_t{256} << 20;
/// What a driver that holds LLVM maps as it loads.
inline constexpr std::size_t driver_headroom_bytes = std::size_t{320} << 20;

/// Throws CL_OUT_OF_HOST_MEMORY unless the process can allocate `bytes` more. `purpose` ends the message.
void require_headroom(std::size_t bytes, std::string_view purpose);

}  // namespace kiln
