#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "kiln/types.hpp"

namespace kiln {

enum class Fault : std::uint8_t {
  value,              // A flag, type, structure or setting that the routine does not take.
  dimension,          // Sizes that are out of range or do not agree.
  leading_dimension,  // A leading dimension shorter than a row or column.
  increment,          // An increment of zero where none is allowed.
  buffer,             // A null or foreign buffer, or one without the needed access.
  buffer_size,        // An operand that does not fit in its buffer.
  overlap,            // Output elements that share memory.
  queue,              // A null or invalid command queue.
  wait_list,          // An invalid event in the wait list.
  unsupported,        // A precision that the device lacks.
  opencl,             // The driver failed; see Error::status.
};

/// What every Kiln function throws. A bad argument throws before anything is enqueued.
class KILN_API Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& message, std::string operand = {}, int status = 0)
      : std::runtime_error(message), fault_(fault), operand_(std::move(operand)), status_(status) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  /// The name of the operand at fault, such as "a" or "x". Empty if the fault is not an operand's.
  [[nodiscard]] const std::string& operand() const { return operand_; }
  /// The OpenCL status behind the fault, or 0.
  [[nodiscard]] int status() const { return status_; }

 private:
  Fault fault_;
  std::string operand_;
  int status_;
};

}  // namespace kiln
