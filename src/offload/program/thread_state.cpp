#include "offload/program/thread_state.hpp"

#include <fpu_control.h>
#include <pthread.h>

#include <cerrno>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace kiln::offload {
namespace {

/// C has no way to ask about flushing to zero, and on x86 it asks only the x87 unit about the rest.
bool has_default_vector_unit() {
#if defined(__x86_64__)
  return (_mm_getcsr() & ~unsigned{_MM_EXCEPT_MASK}) == _MM_MASK_MASK;
#elif defined(__aarch64__)
  fpu_control_t control = 0;
  _FPU_GETCW(control);
  return control == _FPU_DEFAULT;
#else
  return true;
#endif
}

bool has_default_arithmetic() {
  return std::fegetround() == FE_TONEAREST && fegetexcept() <= 0 && has_default_vector_unit();
}

}  // namespace

// Saving and restoring the whole environment would slow down the smallest calls that are judged.
Traceless::Traceless() : errno_(errno), flags_(std::fetestexcept(FE_ALL_EXCEPT)) {
  if (!has_default_arithmetic()) std::feholdexcept(&held_.emplace());
}

Traceless::~Traceless() {
  if (held_) {
    std::fesetenv(&*held_);
  } else if (const int raised = std::fetestexcept(FE_ALL_EXCEPT) & ~flags_) {
    std::feclearexcept(raised);
  }
  errno = errno_;
}

Uninterrupted::Uninterrupted() {
  sigset_t deferred;
  sigfillset(&deferred);
  // Some programs fill or track their pages from these handlers, and a fault that is blocked kills.
  sigdelset(&deferred, SIGSEGV);
  sigdelset(&deferred, SIGBUS);
  pthread_sigmask(SIG_BLOCK, &deferred, &mask_);
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
}

Uninterrupted::~Uninterrupted() {
  pthread_setcancelstate(cancellation_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

}  // namespace kiln::offload
