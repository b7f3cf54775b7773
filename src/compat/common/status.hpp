// Errors as the status codes that clBLAS and CLBlast have in common.
#pragma once

#include "kiln/queue.hpp"

namespace kiln::compat {

/// What a library returns for each fault of one operand.
struct OperandStatuses {
  int buffer = CL_INVALID_MEM_OBJECT;
  int step = CL_INVALID_VALUE;  // The leading dimension or increment.
  int buffer_size = CL_INVALID_VALUE;
};

/// For the matrices "a", "b" and "c" and the vectors "x" and "y". Other names get OpenCL's own codes.
OperandStatuses statuses_of(std::string_view operand);

/// Also logs the message under KILN_LOG=details, and prints that of a bad variable in any case.
int status_of(const Error& error, const OperandStatuses& operand, int no_doubles);

/// Runs `work`, and turns whatever it throws into a status. `translate` does so for an Error.
template <class Work, class Translate>
int guarded(const Work& work, const Translate& translate, int unexpected) noexcept {
  try {
    work();
    return CL_SUCCESS;
  } catch (const Error& error) {
    return translate(error);
  } catch (const std::bad_alloc&) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return unexpected;
  }
}

}  // namespace kiln::compat
