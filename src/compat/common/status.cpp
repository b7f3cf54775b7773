#include "common/status.hpp"

#include <cstdio>

#include "clBLAS.h"
#include "runtime/log.hpp"

namespace kiln::compat {
namespace {

/// No status can say which environment variable is at fault, so that alone is printed unasked.
void explain(const Error& error) {
  try {
    log_detail(error.what());
  } catch (const Error& bad_variable) {
    std::fprintf(stderr, "kiln: %s\n", bad_variable.what());
  }
}

}  // namespace

OperandStatuses statuses_of(std::string_view operand) {
  if (operand == "a") return {clblasInvalidMatA, clblasInvalidLeadDimA, clblasInsufficientMemMatA};
  if (operand == "b") return {clblasInvalidMatB, clblasInvalidLeadDimB, clblasInsufficientMemMatB};
  if (operand == "c") return {clblasInvalidMatC, clblasInvalidLeadDimC, clblasInsufficientMemMatC};
  if (operand == "x") return {clblasInvalidVecX, clblasInvalidIncX, clblasInsufficientMemVecX};
  if (operand == "y") return {clblasInvalidVecY, clblasInvalidIncY, clblasInsufficientMemVecY};
  return {};
}

int status_of(const Error& error, const OperandStatuses& operand, int no_doubles) {
  explain(error);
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
