// Sends each call to the device or to the program's own BLAS.
#include <fmt/core.h>

#include <limits>

#include "model/view.hpp"
#include "offload/host.hpp"
#include "offload/offloader.hpp"
#include "runtime/log.hpp"

namespace kiln::offload {
namespace {

/// Null if the program has no other BLAS. A search visits every library, so only a new one warrants another.
void* host_of(Entry& entry, Mode mode) {
  if (void* host = entry.host) return host;
  const std::uint64_t loads = load_count();
  if (entry.searched_at == loads) return entry.host;  // Another thread may just have found it.
  void* host = find_hidden(entry.symbol);
  if (host == nullptr && mode == Mode::off) host = find_in_system_blas(entry.symbol);
  entry.host = host;
  if (mode != Mode::all) entry.shortcut = host;
  entry.searched_at = loads;
  return host;
}

/// The host repeats the whole call, so what the device delivered before it failed is set aside meanwhile.
void finish_on_host(const Replay& replay, void* function, const std::vector<Packing>& delivered) {
  Crew crew;
  std::vector<std::vector<std::byte>> kept;
  kept.reserve(delivered.size());
  for (const Packing& part : delivered) part.gather(crew, kept.emplace_back(part.bytes()).data());
  run_on_host(replay, function);
  for (std::size_t part = 0; part < kept.size(); ++part) delivered[part].scatter(crew, kept[part].data());
}

/// Points a dot product at double-precision copies of its vectors, which it returns.
std::array<std::vector<double>, 2> widen(Arguments& arguments) {
  std::array<std::vector<double>, 2> copies;
  for (std::size_t index = 0; index < copies.size(); ++index) {
    const View view = stored_view(arguments, index);
    for (Index row = 0; row < view.rows; ++row)
      copies.at(index).push_back(reinterpret_cast<const float*>(view.buffer)[address(view, row, 0)]);
    arguments.operands.at(index) = {as_buffer(copies.at(index).data())};
  }
  arguments.type = Type::f64;
  return copies;
}

/// Returns the seconds that the device took, or infinity if the host had to take over.
double run_on_device(const Entry& entry, Arguments arguments, const Replay& replay) {
  std::vector<Packing> delivered;
  try {
    const auto copies = entry.in_double ? widen(arguments) : std::array<std::vector<double>, 2>();
    return Offloader::of_this_process().run(to_call(arguments), delivered);
  } catch (const std::exception& error) {
    void* host = entry.host != nullptr ? entry.host.load() : find_in_system_blas(entry.symbol);
    if (host == nullptr) {
      fmt::print(stderr, "kiln: {} failed, and there is no other BLAS to run it: {}\n", entry.symbol,
                 error.what());
      std::abort();
    }
    log_detail(fmt::format("{} goes to the host: {}", entry.symbol, error.what()));
    finish_on_host(replay, host, delivered);
    return std::numeric_limits<double>::infinity();
  }
}

}  // namespace

void serve(Entry& entry, const void* const* addresses, void* result, const Replay& replay) {
  Offloader& offloader = Offloader::of_this_process();
  const RoutineInfo& routine = info(entry.routine);
  void* host = host_of(entry, offloader.mode());
  // Levels 1 and 2 do less work on an element than it takes to move it.
  const bool never = offloader.mode() == Mode::off || (offloader.mode() != Mode::all && routine.level() < 3);
  if (host != nullptr && (never || is_inside_host())) return replay(host);

  const Signature list = signature(routine, entry.type, entry.interface);
  Arguments arguments{.routine = entry.routine, .type = entry.type};
  if (const int illegal = read_arguments(list, entry.interface, addresses, arguments); illegal != 0)
    return host != nullptr ? replay(host) : report_illegal(entry, illegal);
  if (list.returns) arguments.operands.at(routine.operand_count() - 1).buffer = as_buffer(result);
  if (host == nullptr || offloader.mode() == Mode::all) {
    run_on_device(entry, arguments, replay);
  } else if (const Work work(arguments); offloader.pays(work)) {
    offloader.judge().record_device(work, run_on_device(entry, arguments, replay));
  } else {
    offloader.judge().record_host(work, seconds_for([&] { run_on_host(replay, host); }));
  }
}

}  // namespace kiln::offload
