// The whole C++ interface.
#pragma once

#include "kiln/buffer.hpp"
#include "kiln/level1.hpp"
#include "kiln/level2.hpp"
#include "kiln/level3.hpp"
