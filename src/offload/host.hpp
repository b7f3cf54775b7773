// The program's own BLAS, and its error handlers.
#pragma once

#include "offload/entry.hpp"

namespace kiln::offload {

/// The definition of `symbol` that this library hides, even in a library that was opened privately, as
/// Python's modules are. Null if there is none. Its library is kept loaded from then on.
void* find_hidden(const char* symbol);

/// How many libraries this process has ever loaded. While that stands still, what was not found stays so.
std::uint64_t load_count();

/// For a program that has no BLAS but this library: the system's, or null.
void* find_in_system_blas(const char* symbol);

/// One of a BLAS's two interfaces is often built on the other, so this call may come back to Kiln.
void run_on_host(const Replay& replay, void* function);
/// Whether this thread is in such a call, which has been judged already.
bool is_inside_host();

/// Whether anyone in this process has started OpenCL.
bool is_driver_loaded();

/// Tells xerbla_ or cblas_xerbla that the argument at `position` is illegal.
void report_illegal(const Entry& entry, int position);

}  // namespace kiln::offload
