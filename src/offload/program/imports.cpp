#include "offload/program/imports.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <mutex>
#include <shared_mutex>

#include "offload/program/module.hpp"

namespace kiln::offload {
namespace {

struct Import {
  const Export* wanted;
  Reference reference;
  std::uint64_t settled_at = 0;  // Counts from 1.
  void* target = nullptr;
};

struct Importer {
  Module module;
  std::vector<Import> imports{};
};

struct Registry {
  std::list<Importer> importers;  // In the order of loading.
  const Module* own = nullptr;
  std::uint64_t changes = 0;  // The loader's count of loads and unloads.
  std::uint64_t settled = 0;
};

/// A child would inherit the loader's lock, so a fork waits until no thread holds it for Kiln.
std::shared_mutex no_fork;
[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { no_fork.lock(); }, [] { no_fork.unlock(); }, [] { std::construct_at(&no_fork); });

/// Calls `visit` with each loaded module until it returns false. Meanwhile no module comes or goes, and no
/// other thread is in here.
template <class Visit>
void for_each_loaded(const Visit& visit) {
  struct Walk {
    const Visit& visit;
    bool out_of_memory = false;
  } walk{visit};
  const auto step = [](dl_phdr_info* loaded, std::size_t, void* state) {
    try {
      return static_cast<Walk*>(state)->visit(*loaded) ? 0 : 1;
    } catch (const std::bad_alloc&) {
      static_cast<Walk*>(state)->out_of_memory = true;
      return 1;
    }
  };
  dl_iterate_phdr(step, &walk);
  if (walk.out_of_memory) throw std::bad_alloc();
}

bool is_this_library(const Module& module) { return module.holds(&no_fork); }

Importer scan(const dl_phdr_info& loaded) {
  Importer importer{Module(loaded)};
  if (is_this_library(importer.module)) return importer;
  importer.module.for_each_reference([&](std::string_view symbol, Reference reference) {
    if (!symbol.ends_with('_') && !symbol.starts_with("cblas_")) return;
    if (const Export* wanted = find_export(symbol)) importer.imports.push_back({wanted, reference});
  });
  return importer;
}

void refresh(Registry& registry) {
  std::list<Importer>& known = registry.importers;
  auto next = known.begin();
  for_each_loaded([&](const dl_phdr_info& loaded) {
    auto same = std::find_if(next, known.end(), [&](const Importer& one) { return one.module.is(loaded); });
    same = same == known.end() ? known.insert(next, scan(loaded)) : known.erase(next, same);
    if (is_this_library(same->module)) registry.own = &same->module;
    next = std::next(same);
    return true;
  });
  known.erase(next, known.end());
}

/// The loader's own lock guards the registry. A second one could deadlock with a program that calls dlopen or
/// BLAS while it holds the first.
void with_registry(const std::function<void(Registry&)>& job) {
  const std::shared_lock lock(no_fork);
  for_each_loaded([&](const dl_phdr_info& first) {
    static Registry& registry = *new Registry;
    if (const std::uint64_t changes = first.dlpi_adds + first.dlpi_subs; changes != registry.changes) {
      refresh(registry);
      registry.changes = changes;
    }
    job(registry);
    return false;
  });
}

/// A dlopen loads its library first, and then whatever that needs that is not loaded yet.
const Module* root_of(const Module* module, const std::list<Importer>& importers) {
  for (auto earlier = importers.begin(); &earlier->module != module; ++earlier) {
    if (earlier->module.needs(*module)) return root_of(&earlier->module, importers);
  }
  return module;
}

void* value_of(const Import& import) { return std::atomic_ref(*import.reference.word).load(); }

}  // namespace

std::vector<Opening> unsettled_references() {
  std::vector<Opening> openings;
  with_registry([&](const Registry& registry) {
    for (const auto& [module, imports] : registry.importers) {
      std::vector<Unsettled> references;
      for (const Import& import : imports) {
        if (import.settled_at == 0 && registry.own->holds(value_of(import)))
          references.push_back({import.wanted, import.reference.word});
      }
      if (references.empty()) continue;
      const Module& root = *root_of(&module, registry.importers);
      openings.push_back({root.path(), root.needed(), std::move(references)});
    }
  });
  return openings;
}

void settle(std::span<const Unsettled> references) {
  with_registry([&](Registry& registry) {
    for (auto& [module, imports] : registry.importers) {
      if (!module.holds(static_cast<const void*>(references.front().word))) continue;
      for (Import& import : imports) {
        const auto found = std::ranges::find(references, import.reference.word, &Unsettled::word);
        if (found == references.end() || found->wanted != import.wanted || import.settled_at != 0) continue;
        import.settled_at = ++registry.settled;
        import.target = found->target;
        // If this fails, calls still come to the exported function, which finds the target by their module.
        if (void* old = value_of(import); import.target != nullptr && registry.own->holds(old))
          import.reference.redirect(old, import.target);
      }
    }
  });
}

Targets targets_of(const Export& wanted, const void* caller) {
  Targets targets;
  with_registry([&](const Registry& registry) {
    std::uint64_t latest = 0;
    for (const auto& [module, imports] : registry.importers) {
      for (const Import& import : imports) {
        if (import.wanted != &wanted || import.settled_at == 0) continue;
        if (module.holds(caller)) targets.callers = import.target;
        if (import.settled_at < latest) continue;
        latest = import.settled_at;
        targets.latest = import.target;
      }
    }
  });
  return targets;
}

}  // namespace kiln::offload
