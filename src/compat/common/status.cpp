#include "common/status.hpp"

#include <cstdio>

#include "clBLAS.h"

namespace kiln::compat {

OperandStatuses statuses_of(std::string_view operand) {
  if (operand == "a") return {clblasInvalidMatA, clblasInvalidLeadDimA, clblasInsufficientMemMatA};
  if (operand == "b") return {clblasInvalidMatB, clblasInvalidLeadDimB, clblasInsufficientMemMatB};
  if (operand == "c") return {clblasInvalidMatC, clblasInvalidLeadDimC, clblasInsufficientMemMatC};
  if (operand == "x") return {clblasInvalidVecX, clblasInvalidIncX, clblasInsufficientMemVecX};
  if (operand == "y") return {clblasInvalidVecY, clblasInvalidIncY, clblasInsufficientMemVecY};
  return {};
}

int status_of(const Error& error, const OperandStatuses& operand, int no_doubles) {
  if (error.fault() == Fault::opencl || (error.fault() == Fault::value && error.operand().empty())) {
    std::fprintf(stderr, "kiln: %s\n", error.what());
  }
  switch (error.fault()) {
    case Fault::value: break;
    case Fault::dimension:
    case Fault::overlap: return clblasInvalidDim;
    case Fault::leading_dimension:
    case Fault::increment: return operand.step;
    case Fault::buffer: return operand.buffer;
    case Fault::buffer_size: return operand.buffer_size;
    case Fault::unsupported: return no_doubles;
    case Fault::queue:
    case Fault::wait_list:
    case Fault::opencl: return error.status() != 0 ? error.status() : CL_INVALID_OPERATION;
  }
  return CL_INVALID_VALUE;
}

}  // namespace kiln::compat
