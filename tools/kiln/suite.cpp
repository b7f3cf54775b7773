#include "suite.hpp"

#include <fmt/core.h>

#include <cmath>

#include "bench.hpp"
#include "blas/call_text.hpp"
#include "call_options.hpp"

namespace kiln {
namespace {

/// Even in the logarithm, and half the time a power of two.
Index draw_size(Random& random, Index largest) {
  const double exponent = 3 + (std::log2(static_cast<double>(largest)) - 3) *
                                  static_cast<double>(between(random, 0, 1000)) / 1000;
  return static_cast<Index>(std::exp2(between(random, 0, 1) == 0 ? std::round(exponent) : exponent));
}

Arguments draw_call(const Device& device, Random& random) {
  const auto one_of = [&](const auto& list) {
    return list[static_cast<std::size_t>(between(random, 0, std::ssize(list) - 1))];
  };
  const RoutineInfo routine = between(random, 0, 4) == 0 ? info(Routine::gemm) : one_of(routines());
  std::vector<Type> types{Type::f32, Type::f64, Type::c32, Type::c64};
  if (routine.routine == Routine::gemm)
    types.insert(types.end(), {Type::f16, Type::bf16});  // All that peers have.
  std::erase_if(types,
                [&](Type type) { return !routine.takes(type) || (is_double(type) && !device.doubles); });

  Arguments arguments = random_arguments(routine.routine, one_of(types), random);
  for (Transposition* how : {&arguments.trans_a, &arguments.trans_b}) {
    if (*how == Transposition::conjugate) *how = Transposition::none;
  }
  const auto [alpha, beta] = default_scalars(routine.routine);
  arguments.alpha = alpha;
  arguments.beta = beta != 0 ? beta : static_cast<double>(between(random, 0, 1));

  const std::array<Index, 3> largest =
      device.cpu ? std::array<Index, 3>{1 << 23, 4096, 1024} : std::array<Index, 3>{1 << 26, 8192, 4096};
  const Index most = largest.at(static_cast<std::size_t>(routine.level() - 1));
  // The larger of two draws, so that calls which launches decide do not crowd out the rest.
  const Index first = draw_size(random, most);
  const Index common = std::max(first, draw_size(random, most));
  for (Index* size : {&arguments.m, &arguments.n, &arguments.k})
    *size = between(random, 0, 3) == 0 ? draw_size(random, most) : common;
  if (routine.level() == 2) arguments.k = draw_size(random, 256) - 7;
  arguments.kl = draw_size(random, 256) - 7;
  arguments.ku = draw_size(random, 256) - 7;
  return between(random, 0, 2) == 0 ? scattered(arguments, random) : packed_tightly(arguments);
}

void add_sequences(std::vector<Request>& calls, const Device& device) {
  const auto add = [&](const char* sequence, const std::string& line) {
    for (Request request : CallOptions::parse(line)) {
      request.sequence = sequence;
      calls.push_back(request);
    }
  };
  const char real = device.doubles ? 'd' : 's';
  const Index n = device.cpu ? 1536 : 8192;
  const Index block = n / 8;
  // The BLAS calls of right-looking factorisations, without the work on each diagonal block or panel.
  for (Index rest = n - block; rest > 0; rest -= block) {
    const std::string two = fmt::format("--lda {0} --ldb {0}", n);
    add("Cholesky", fmt::format("{}trsm {}x{} --side right --transa t {}", real, rest, block, two));
    add("Cholesky",
        fmt::format("{0}syrk {1}x{2} --alpha -1 --beta 1 --lda {3} --ldc {3}", real, rest, block, n));
    add("LU", fmt::format("{}trsm {}x{} --diag unit {}", real, block, rest, two));
    add("LU",
        fmt::format("{0}gemm {1}x{1}x{2} --alpha -1 --beta 1 {3} --ldc {4}", real, rest, block, two, n));
  }
  add("conjugate gradient",
      fmt::format("{0}symv,{0}dot,{0}axpy,{0}axpy,{0}dot,{0}scal,{0}axpy {1}", real, 2 * n));

  const char* gemm = device.cpu ? "sgemm --layout row" : "hgemm --layout row";
  const Index tokens = device.cpu ? 256 : 2048;
  const Index width = device.cpu ? 768 : 4096;
  const Index head = device.cpu ? 64 : 128;
  const auto layer = [&](Index m, Index cols, Index k, const char* flags, Index batch) {
    add("transformer layer", fmt::format("{} {}x{}x{} {} --batch {}", gemm, m, cols, k, flags, batch));
  };
  layer(tokens, 3 * width, width, "--transb t", 1);
  layer(tokens, tokens, head, "--transb t", width / head);
  layer(tokens, head, tokens, "", width / head);
  layer(tokens, width, width, "--transb t", 1);
  layer(tokens, 4 * width, width, "--transb t", 1);
  layer(tokens, width, 4 * width, "--transb t", 1);
}

}  // namespace

std::vector<Request> suite_calls(const Device& device, std::uint64_t seed, int count) {
  Random random(seed);
  std::vector<Request> calls;
  while (std::ssize(calls) < count) calls.push_back({draw_call(device, random)});
  add_sequences(calls, device);
  return calls;
}

std::vector<std::string_view> draw_interfaces(Random& random) {
  std::vector<std::string_view> order(interface_names.begin(), interface_names.end());
  // Not std::shuffle, which differs between standard libraries.
  for (Index last = std::ssize(order) - 1; last > 0; --last)
    std::iter_swap(order.begin() + last, order.begin() + between(random, 0, last));
  return order;
}

}  // namespace kiln
