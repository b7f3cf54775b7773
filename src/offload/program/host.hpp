// A function in the program's own BLAS, and what Kiln has learnt about it.
#pragma once

#include <atomic>

#include "offload/signature.hpp"

namespace kiln::offload {

class Host {
 public:
  /// False if it is another function already.
  bool becomes(void* function) {
    void* known = nullptr;
    return function_.compare_exchange_strong(known, function) || known == function;
  }

  /// Null while there is none.
  [[nodiscard]] void* function() const { return function_; }

  /// The handle of its library, which stays loaded from then on.
  void* library();

  /// The width of its integers. Empty unless a few tiny calls show that, and show that it returns its value
  /// as Kiln does. They are made once.
  std::optional<Width> width(const Signature& list);

  /// The function again, once small calls may go straight to it.
  std::atomic<void*> shortcut = nullptr;

 private:
  std::atomic<void*> function_ = nullptr;
  std::atomic<void*> library_ = nullptr;
  std::atomic<bool> probed_ = false;
  std::atomic<std::optional<Width>> width_{};
};

/// Marks this thread as busy with a call. One of a BLAS's two interfaces is often built on the other, and a
/// signal handler may call BLAS, so another call can arrive meanwhile. That one is not judged.
class Busy {
 public:
  Busy();
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy();

  [[nodiscard]] bool is_nested() const { return nested_; }

 private:
  bool nested_;
};

}  // namespace kiln::offload
