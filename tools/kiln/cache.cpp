#include "cache.hpp"

#include <fmt/core.h>

#include "call_options.hpp"
#include "runtime/disk_cache.hpp"
#include "worker.hpp"

namespace kiln {
namespace {

constexpr double timeout_seconds = 300;

std::vector<Request> common_calls(const Device& device) {
  std::vector<Request> calls;
  for (const char* line :
       {"sgemm,dgemm 128,1024", "sgemm,dgemm 1024 --transa t", "sgemm,dgemm 1024 --transb t",
        "strsm,dtrsm,ssyrk,dsyrk 1024", "sgemv,dgemv 1024", "sgemv,dgemv 1024 --transa t",
        "saxpy,daxpy,sscal,dscal,scopy,dcopy,sdot,ddot,snrm2,dnrm2 1048576"}) {
    for (const Request& request : CallOptions::parse(line)) {
      if (device.doubles || !is_double(request.arguments.type)) calls.push_back(request);
    }
  }
  return calls;
}

double mebibytes(Index bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

void show_cache() {
  const DiskCache cache = DiskCache::of_user();
  const std::vector<DiskCache::Entry> entries = cache.entries();
  Index bytes = 0;
  for (const DiskCache::Entry& entry : entries) bytes += entry.bytes;
  fmt::print("{}: {} entries, {:.1f} MiB of at most {:.0f}\n",
             cache.folder().empty() ? "no folder" : cache.folder().string(), entries.size(), mebibytes(bytes),
             mebibytes(cache.cap()));
}

void clear_cache() {
  for (const DiskCache::Entry& entry : DiskCache::of_user().entries()) std::filesystem::remove(entry.path);
  show_cache();
}

bool warm_cache(std::vector<Request> requests, const std::string& wanted_device) {
  const DiskCache cache = DiskCache::of_user();
  if (!cache.prepare())
    throw std::runtime_error(
        fmt::format("the cache in '{}' is off or cannot be written to", cache.folder().string()));
  const auto [post, device] = select_post(wanted_device);
  if (requests.empty()) requests = common_calls(device);
  Worker worker(post);
  build_ahead(post, requests, usual_jobs(device), timeout_seconds);
  bool succeeded = true;
  for (const Request& request : requests) {
    const Measurement result = worker.run({.call = to_string(request), .duty = Duty::keep}, timeout_seconds);
    succeeded = succeeded && result.outcome == Outcome::ok;
    fmt::print("{}: {}\n", to_string(request), result.outcome == Outcome::ok ? "ready" : result.message);
  }
  show_cache();
  return succeeded;
}

}  // namespace kiln
