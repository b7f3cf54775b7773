// The images that a program registers with clblasAddScratchImage.
#pragma once

#include "kiln/queue.hpp"

namespace kiln::compat::clblas {

/// Makes an image for the scratch pool of the context's first device that has images, so that no two devices
/// write it. The id is its handle, or 0 if no device of the context has images.
cl_ulong add_image(cl_context context, std::size_t width, std::size_t height);
/// Work in flight keeps the image for as long as it needs. An id of 0 is ignored.
void remove_image(cl_ulong id);
void forget_images();

/// submit(), with the panels of an image-backed product cut to fit the registered images.
Event submit_with_images(cl_command_queue queue, const Call& call, const Options& options);

}  // namespace kiln::compat::clblas
