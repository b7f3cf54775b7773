// The whole C++ interface.
#pragma once

#include "kiln/buffer.hpp"
#include "kiln/level3.hpp"
