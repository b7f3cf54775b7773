#include "offload/program/module.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace kiln::offload {
namespace {

using Address = ElfW(Addr);

template <class T>
T* at(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

Address page_bytes() { return static_cast<Address>(getpagesize()); }
Address page_of(Address address) { return address - address % page_bytes(); }

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::size_t symbol_number(const ElfW(Rel) & relocation) {
  return sizeof(Address) == 8 ? ELF64_R_SYM(std::uint64_t{relocation.r_info})
                              : ELF32_R_SYM(relocation.r_info);
}

}  // namespace

void Reference::redirect(void* old, void* target) const {
  void* page = at<void>(page_of(reinterpret_cast<Address>(word)));
  if (sealed && mprotect(page, page_bytes(), PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*word).compare_exchange_strong(old, target);
  if (sealed) mprotect(page, page_bytes(), PROT_READ);
}

Module::Module(const dl_phdr_info& loaded)
    : base_(loaded.dlpi_addr),
      path_(loaded.dlpi_name),
      segments_(loaded.dlpi_phdr, loaded.dlpi_phdr + loaded.dlpi_phnum) {
  const auto dynamic = std::ranges::find(segments_, ElfW(Word){PT_DYNAMIC}, &ElfW(Phdr)::p_type);
  if (dynamic == segments_.end()) return;
  for (const auto* item = at<ElfW(Dyn)>(base_ + dynamic->p_vaddr); item->d_tag != DT_NULL; ++item)
    dynamic_.push_back(*item);
  for (const ElfW(Dyn) & item : dynamic_) {
    if (item.d_tag == DT_SONAME) soname_ = table(DT_STRTAB) + item.d_un.d_val;
    if (item.d_tag == DT_NEEDED) needed_.emplace_back(table(DT_STRTAB) + item.d_un.d_val);
  }
}

bool Module::needs(const Module& other) const {
  return std::ranges::any_of(needed_, [&](const std::string& name) {
    return name == other.soname_ || file_name(name) == file_name(other.path_);
  });
}

bool Module::is(const dl_phdr_info& loaded) const {
  return base_ == loaded.dlpi_addr && path_ == loaded.dlpi_name;
}

bool Module::holds(const void* address) const {
  return segment_at(PT_LOAD, reinterpret_cast<Address>(address)) != nullptr;
}

const ElfW(Phdr) * Module::segment_at(ElfW(Word) type, Address address) const {
  const auto found = std::ranges::find_if(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == type && address - (base_ + segment.p_vaddr) < segment.p_memsz;
  });
  return found == segments_.end() ? nullptr : &*found;
}

Address Module::value_of(ElfW(Sword) tag) const {
  const auto found = std::ranges::find(dynamic_, tag, &ElfW(Dyn)::d_tag);
  return found == dynamic_.end() ? 0 : found->d_un.d_val;
}

const char* Module::table(ElfW(Sword) tag) const {
  // The loader adds the base itself where the section is writable.
  const Address address = value_of(tag);
  return at<char>(segment_at(PT_LOAD, address) != nullptr ? address : base_ + address);
}

void Module::for_each_reference(const std::function<void(std::string_view, Reference)>& visit) const {
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(table(DT_SYMTAB));
  const char* names = table(DT_STRTAB);
  const auto visit_table = [&](ElfW(Sword) start, ElfW(Sword) size, Address format) {
    const std::size_t step = format == DT_RELA ? sizeof(ElfW(Rela)) : sizeof(ElfW(Rel));
    const std::string_view bytes(table(start), value_of(size));
    for (std::size_t offset = 0; offset < bytes.size(); offset += step) {
      const auto& relocation = reinterpret_cast<const ElfW(Rel) &>(bytes[offset]);
      if (symbol_number(relocation) == 0) continue;
      const Address word = base_ + relocation.r_offset;
      const ElfW(Phdr)* segment = segment_at(PT_LOAD, word);
      if (segment == nullptr || (segment->p_flags & PF_W) == 0 || word % alignof(void*) != 0) continue;
      // The loader seals only the pages that end within that segment.
      const bool sealed = segment_at(PT_GNU_RELRO, page_of(word) + page_bytes() - 1) != nullptr;
      visit(names + symbols[symbol_number(relocation)].st_name, {at<void*>(word), sealed});
    }
  };
  visit_table(DT_RELA, DT_RELASZ, DT_RELA);
  visit_table(DT_REL, DT_RELSZ, DT_REL);
  visit_table(DT_JMPREL, DT_PLTRELSZ, value_of(DT_PLTREL));
}

}  // namespace kiln::offload
