// `kiln cache`: shows, warms and clears the disk cache.
#pragma once

#include "request.hpp"

namespace kiln {

void show_cache();
void clear_cache();

/// Runs each request once and keeps its kernels. With none, takes the common routines. False if one fails.
bool warm_cache(std::vector<Request> requests, const std::string& wanted_device);

}  // namespace kiln
