// Every check on a call's arguments. Interfaces translate the errors and add no checks of their own.
#pragma once

#include "blas/aliasing.hpp"
#include "model/device.hpp"
#include "runtime/opencl.hpp"

namespace kiln {

/// Checks all that needs no device: sizes, types, structure and overlap. Returns the call as plans take it.
Call check_shapes(Call call);

/// Checks the buffers and the options against the queue, and notes each buffer's alignment and the inputs
/// that are overwritten. With `axes`, the overlaps are those of the call repeated along them.
void check_resources(Call& call, const Options& options, const QueueInfo& queue,
                     std::span<const BatchAxis> axes = {});
void check_precision(const Call& call, const Device& device);

/// Refuses an output whose own elements overlap.
void check_overlap(const Call& call, std::size_t index, std::span<const BatchAxis> axes = {});

/// What errors call the routine, and operand `index`.
std::string_view routine_name(const Call& call);
std::string_view operand_name(const Call& call, std::size_t index);

/// Throws an Error about operand `index`, with its values in the message.
[[noreturn]] void refuse(const Call& call, std::size_t index, Fault fault, std::string_view reason);

/// Operand `index` must have this size, and this type.
void require_size(const Call& call, std::size_t index, Index rows, Index cols);
void require_type(const Call& call, std::size_t index, Type type);
/// The first operand must be a triangular matrix of this order.
void require_triangular(const Call& call, Index order);

void check_level12(const Call& call);
void check_level3(Call& call);

/// The elements of one image, the pixels of its output, and the elements of one patch.
struct PatchSizes {
  Index image;
  Index pixels;
  Index depth;
};
/// Checks the call's geometry. A size that is out of range comes out as max_extent + 1.
PatchSizes patch_sizes(const Call& call);

}  // namespace kiln
