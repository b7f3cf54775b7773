#include <fmt/core.h>

#include "blas/routines.hpp"
#include "kiln/error.hpp"

namespace kiln {
namespace {

using enum Extent;
using enum Structure;
using Op = Operation;
using R = Routine;

constexpr unsigned bit(Type type) { return 1U << static_cast<unsigned>(type); }
constexpr unsigned sd = bit(Type::f32) | bit(Type::f64);
constexpr unsigned cz = bit(Type::c32) | bit(Type::c64);
constexpr unsigned real = sd | bit(Type::f16) | bit(Type::bf16);
constexpr unsigned any = real | cz;

constexpr Access in = Access::read;
constexpr Access out = Access::write;
constexpr Access both = Access::update;

constexpr OperandInfo element(std::string_view name, Access access, Content content = Content::values) {
  return {name, access, Storage::fixed, {one, one}, {one, one}, general, content};
}
constexpr OperandInfo param(Access access) {
  return {"param", access, Storage::fixed, {five, one}, {five, one}};
}
constexpr OperandInfo vector(std::string_view name, Access access, Extent size = n,
                             Extent if_transposed = n) {
  return {name, access, Storage::vector, {size, one}, {if_transposed, one}};
}
constexpr OperandInfo matrix(std::string_view name, Access access, Storage storage = Storage::dense) {
  return {name, access, storage, {m, n}, {m, n}};
}
/// A matrix that has this size once the routine's transposition is applied.
constexpr OperandInfo factor(std::string_view name, Extent rows, Extent cols, Access access = in) {
  return {name, access, Storage::dense, {rows, cols}, {cols, rows}};
}
constexpr OperandInfo square(std::string_view name, Access access, Storage storage, Structure structure,
                             Extent order = n) {
  return {name, access, storage, {order, order}, {order, order}, structure};
}

constexpr unsigned alpha_beta = takes_alpha | takes_beta;
constexpr unsigned m_by_n = takes_layout | takes_m | takes_n;
constexpr unsigned one_triangle = takes_layout | takes_triangle | takes_n;
constexpr unsigned both_trans = takes_trans_a | takes_trans_b;
constexpr unsigned band_of(Storage storage) { return storage == Storage::banded ? unsigned{takes_k} : 0; }

constexpr RoutineInfo dot(R routine, std::string_view name, unsigned types) {
  return {routine, name, Op::dot, types, takes_n, {vector("x", in), vector("y", in), element("result", out)}};
}
constexpr RoutineInfo reduction(R routine, std::string_view name, Op operation, Content result) {
  const unsigned parameters = takes_n | (routine == R::nrm2 ? 0 : unsigned{forward_only});
  return {routine, name, operation, any, parameters, {vector("x", in), element("result", out, result)}};
}
constexpr RoutineInfo mirrored_mv(R routine, std::string_view name, Storage storage, Structure structure) {
  return {routine,
          name,
          Op::gemv,
          structure == hermitian ? cz : real,
          one_triangle | band_of(storage) | alpha_beta,
          {square("a", in, storage, structure), vector("x", in), vector("y", both)}};
}
constexpr RoutineInfo triangular_mv(R routine, std::string_view name, Op operation, Storage storage) {
  return {routine,
          name,
          operation,
          any,
          one_triangle | band_of(storage) | takes_trans_a | takes_diagonal,
          {square("a", in, storage, triangular), vector("x", both)}};
}
constexpr RoutineInfo ger(R routine, std::string_view name, unsigned types) {
  return {routine,
          name,
          Op::rank1,
          types,
          m_by_n | takes_alpha,
          {vector("x", in, m, m), vector("y", in), matrix("a", both)}};
}
constexpr RoutineInfo rank1(R routine, std::string_view name, Storage storage, Structure structure) {
  return {routine,
          name,
          Op::rank1,
          structure == hermitian ? cz : real,
          one_triangle | takes_alpha | real_alpha,
          {vector("x", in), square("a", both, storage, structure)}};
}
constexpr RoutineInfo rank2(R routine, std::string_view name, Storage storage, Structure structure) {
  return {routine,
          name,
          Op::rank2,
          structure == hermitian ? cz : real,
          one_triangle | takes_alpha,
          {vector("x", in), vector("y", in), square("a", both, storage, structure)}};
}
constexpr RoutineInfo mirrored_mm(R routine, std::string_view name, Structure structure) {
  return {routine,
          name,
          Op::gemm,
          structure == hermitian ? cz : any,
          m_by_n | takes_side | takes_triangle | alpha_beta,
          {square("a", in, Storage::dense, structure, side), matrix("b", in), matrix("c", both)}};
}
constexpr RoutineInfo triangular_mm(R routine, std::string_view name, Op operation, unsigned types) {
  return {routine,
          name,
          operation,
          types,
          m_by_n | takes_side | takes_triangle | takes_trans_a | takes_diagonal | takes_alpha,
          {square("a", in, Storage::dense, triangular, side), matrix("b", both)}};
}

constexpr Storage dense = Storage::dense;
constexpr Storage banded = Storage::banded;
constexpr Storage packed = Storage::packed;
constexpr unsigned rank_k = one_triangle | takes_trans_a | takes_k | alpha_beta;

// clang-format off
constexpr auto table = std::to_array<RoutineInfo>({
    {R::rotg, "rotg", Op::rotg, any, 0,
     {element("a", both), element("b", both), element("c", out, Content::reals), element("s", out)}},
    {R::rotmg, "rotmg", Op::rotmg, real, 0,
     {element("d1", both), element("d2", both), element("x1", both), element("y1", in), param(out)}},
    {R::rot, "rot", Op::rot, any, takes_n | alpha_beta | real_alpha | real_beta,
     {vector("x", both), vector("y", both)}},
    {R::rotm, "rotm", Op::rotm, real, takes_n, {vector("x", both), vector("y", both), param(in)}},
    {R::swap, "swap", Op::swap, any, takes_n, {vector("x", both), vector("y", both)}},
    {R::scal, "scal", Op::scal, any, takes_n | takes_alpha | forward_only, {vector("x", both)}},
    {R::rscal, "rscal", Op::scal, cz, takes_n | takes_alpha | real_alpha | forward_only, {vector("x", both)}},
    {R::copy, "copy", Op::copy, any, takes_n, {vector("x", in), vector("y", out)}},
    {R::axpy, "axpy", Op::axpby, any, takes_n | takes_alpha, {vector("x", in), vector("y", both)}},
    {R::axpby, "axpby", Op::axpby, any, takes_n | alpha_beta, {vector("x", in), vector("y", both)}},
    {R::had, "had", Op::had, any, takes_n | alpha_beta, {vector("x", in), vector("y", in), vector("z", both)}},
    dot(R::dot, "dot", real),
    dot(R::dotu, "dotu", cz),
    dot(R::dotc, "dotc", cz),
    reduction(R::nrm2, "nrm2", Op::nrm2, Content::reals),
    reduction(R::asum, "asum", Op::asum, Content::reals),
    reduction(R::sum, "sum", Op::sum, Content::values),
    reduction(R::amax, "amax", Op::amax, Content::index),
    reduction(R::amin, "amin", Op::amin, Content::index),
    reduction(R::max, "max", Op::max, Content::index),
    reduction(R::min, "min", Op::min, Content::index),

    {R::gemv, "gemv", Op::gemv, any, m_by_n | takes_trans_a | alpha_beta,
     {matrix("a", in), vector("x", in, n, m), vector("y", both, m, n)}},
    {R::gbmv, "gbmv", Op::gemv, any, m_by_n | takes_trans_a | takes_kl_ku | alpha_beta,
     {matrix("a", in, banded), vector("x", in, n, m), vector("y", both, m, n)}},
    mirrored_mv(R::symv, "symv", dense, symmetric),
    mirrored_mv(R::sbmv, "sbmv", banded, symmetric),
    mirrored_mv(R::spmv, "spmv", packed, symmetric),
    mirrored_mv(R::hemv, "hemv", dense, hermitian),
    mirrored_mv(R::hbmv, "hbmv", banded, hermitian),
    mirrored_mv(R::hpmv, "hpmv", packed, hermitian),
    triangular_mv(R::trmv, "trmv", Op::trmv, dense),
    triangular_mv(R::tbmv, "tbmv", Op::trmv, banded),
    triangular_mv(R::tpmv, "tpmv", Op::trmv, packed),
    triangular_mv(R::trsv, "trsv", Op::trsv, dense),
    triangular_mv(R::tbsv, "tbsv", Op::trsv, banded),
    triangular_mv(R::tpsv, "tpsv", Op::trsv, packed),
    ger(R::ger, "ger", real),
    ger(R::geru, "geru", cz),
    ger(R::gerc, "gerc", cz),
    rank1(R::syr, "syr", dense, symmetric),
    rank1(R::spr, "spr", packed, symmetric),
    rank1(R::her, "her", dense, hermitian),
    rank1(R::hpr, "hpr", packed, hermitian),
    rank2(R::syr2, "syr2", dense, symmetric),
    rank2(R::spr2, "spr2", packed, symmetric),
    rank2(R::her2, "her2", dense, hermitian),
    rank2(R::hpr2, "hpr2", packed, hermitian),

    {R::gemm, "gemm", Op::gemm, any, m_by_n | takes_k | both_trans | alpha_beta,
     {factor("a", m, k), factor("b", k, n), {"c", both, dense, {m, n}, {m, n}, general, Content::product}}},
    {R::gemmt, "gemmt", Op::gemm, any, rank_k | takes_trans_b,
     {factor("a", n, k), factor("b", k, n), square("c", both, dense, triangular)}},
    mirrored_mm(R::symm, "symm", symmetric),
    mirrored_mm(R::hemm, "hemm", hermitian),
    {R::syrk, "syrk", Op::gemm, any, rank_k, {factor("a", n, k), square("c", both, dense, symmetric)}},
    {R::herk, "herk", Op::gemm, cz, rank_k | real_alpha | real_beta,
     {factor("a", n, k), square("c", both, dense, hermitian)}},
    {R::syr2k, "syr2k", Op::rank2k, any, rank_k,
     {factor("a", n, k), factor("b", n, k), square("c", both, dense, symmetric)}},
    {R::her2k, "her2k", Op::rank2k, cz, rank_k | real_beta,
     {factor("a", n, k), factor("b", n, k), square("c", both, dense, hermitian)}},
    triangular_mm(R::trmm, "trmm", Op::trmm, any),
    triangular_mm(R::trsm, "trsm", Op::trsm, sd | cz),
    {R::omatcopy, "omatcopy", Op::matcopy, any, m_by_n | takes_trans_a | takes_alpha,
     {matrix("a", in), factor("b", m, n, out)}},
});
// clang-format on

static_assert([] {
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (table.at(row).routine != static_cast<R>(row)) return false;
  }
  return table.back().routine == R::omatcopy;
}());

}  // namespace

std::span<const RoutineInfo> routines() { return table; }

const RoutineInfo& info(Routine routine) {
  const auto row = static_cast<std::size_t>(routine);
  if (row >= table.size()) throw Error(Fault::value, fmt::format("{} is not a routine", row));
  return table[row];
}

bool RoutineInfo::takes(Transposition how, Type type) const {
  if (how > Transposition::conjugate) return false;
  if (how == Transposition::none || !is_complex(type)) return true;
  if (routine == R::syrk || routine == R::syr2k) return how == Transposition::transpose;
  if (routine == R::herk || routine == R::her2k) return how == Transposition::conjugate_transpose;
  return true;
}

}  // namespace kiln
