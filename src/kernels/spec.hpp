// The flat key that stands for a kernel, so that a warm call never touches the generator.
#pragma once

#include <array>
#include <cstring>
#include <string>

#include "emit/kernel.hpp"

namespace kiln {

class Builder;

/// A family describes each kernel by a small struct with no padding, and provides
/// `void generate(Builder&, const Spec&)`. If the kernel includes a caller's text, that is a third argument.
class KernelSpec {
 public:
  template <class Spec>
  explicit KernelSpec(const Spec& spec, std::string_view text = {})
      : generate_(&generate_from<Spec>), text_(text) {
    static_assert(std::has_unique_object_representations_v<Spec>, "padding would make equal specs differ");
    static_assert(sizeof spec <= sizeof bytes_);
    std::memcpy(bytes_.data(), &spec, sizeof spec);
  }

  bool wide_indices = false;

  [[nodiscard]] Kernel kernel() const;
  [[nodiscard]] std::size_t hash() const;
  bool operator==(const KernelSpec&) const = default;

 private:
  template <class Spec>
  static void generate_from(Builder& builder, const KernelSpec& key) {
    Spec spec;
    std::memcpy(static_cast<void*>(&spec), key.bytes_.data(), sizeof spec);
    if constexpr (requires { generate(builder, spec, key.text_); }) {
      generate(builder, spec, key.text_);
    } else {
      generate(builder, spec);
    }
  }

  void (*generate_)(Builder&, const KernelSpec&);
  std::array<char, 88> bytes_{};
  std::string text_;
};

}  // namespace kiln
