// What the dynamic section of a loaded program or library says.
#pragma once

#include <link.h>

#include <functional>
#include <string>
#include <vector>

namespace kiln::offload {

/// A word that the loader sets to a symbol's address.
struct Reference {
  void** word;
  bool sealed;  // Its page was made read-only after loading.

  /// Does nothing if the word no longer holds `old`, or cannot be written.
  void redirect(void* old, void* target) const;
};

class Module {
 public:
  explicit Module(const dl_phdr_info& loaded);

  /// Empty for the main program.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::vector<std::string>& needed() const { return needed_; }
  [[nodiscard]] bool needs(const Module& other) const;
  [[nodiscard]] bool is(const dl_phdr_info& loaded) const;
  [[nodiscard]] bool holds(const void* address) const;

  /// Only while the module is loaded.
  void for_each_reference(const std::function<void(std::string_view symbol, Reference)>& visit) const;

 private:
  /// The segment of this type that holds the address, or null.
  [[nodiscard]] const ElfW(Phdr) * segment_at(ElfW(Word) type, ElfW(Addr) address) const;
  [[nodiscard]] ElfW(Addr) value_of(ElfW(Sword) tag) const;
  [[nodiscard]] const char* table(ElfW(Sword) tag) const;

  ElfW(Addr) base_;
  std::string path_;
  std::vector<ElfW(Phdr)> segments_;
  std::vector<ElfW(Dyn)> dynamic_;
  std::string soname_;
  std::vector<std::string> needed_;
};

}  // namespace kiln::offload
