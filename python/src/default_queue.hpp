// The queue for calls on NumPy arrays alone. These are called with the GIL, and release it.
#pragma once

#include "kiln/queue.hpp"

namespace kiln::python {

Queue default_queue();
/// Takes what Queue's constructor does.
void set_default_device(std::string_view device, Profiling profiling);

}  // namespace kiln::python
