// Each named BLAS routine, described once. Whatever speaks in BLAS terms fills in Arguments and calls
// to_call.
#pragma once

#include <optional>

#include "model/operation.hpp"

namespace kiln {

// clang-format off
enum class Routine : std::uint8_t {
  rotg, rotmg, rot, rotm, swap, scal, rscal, copy, axpy, axpby, had,  // rscal is csscal and zdscal.
  dot, dotu, dotc, nrm2, asum, sum, amax, amin, max, min,
  gemv, gbmv, symv, sbmv, spmv, hemv, hbmv, hpmv, trmv, tbmv, tpmv, trsv, tbsv, tpsv,
  ger, geru, gerc, syr, spr, her, hpr, syr2, spr2, her2, hpr2,
  gemm, gemmt, symm, hemm, syrk, herk, syr2k, her2k, trmm, trsm, omatcopy,
};
// clang-format on

enum class Transposition : std::uint8_t { none, transpose, conjugate_transpose, conjugate };

constexpr bool transposes(Transposition how) {
  return how == Transposition::transpose || how == Transposition::conjugate_transpose;
}
constexpr bool conjugates(Transposition how) { return how >= Transposition::conjugate_transpose; }

/// Where an operand lies, in elements of its own type.
struct Placement {
  Memory buffer = nullptr;
  Index offset = 0;
  Index step = 1;  // The leading dimension or increment. Packed matrices and single elements have neither.
  Index batch_stride = 0;
};

/// A call in BLAS terms. Fields that the routine does not take are ignored.
struct Arguments {
  Routine routine = Routine::gemm;
  Type type = Type::f32;
  Layout layout = Layout::column_major;
  Side side = Side::left;
  Triangle triangle = Triangle::lower;
  Transposition trans_a = Transposition::none;  // Also the only transposition of routines that have one.
  Transposition trans_b = Transposition::none;
  Diagonal diagonal = Diagonal::stored;
  Index m = 0;
  Index n = 0;  // Also the length of level-1 vectors and the order of square matrices.
  Index k = 0;  // Also the off-diagonals of a symmetric, Hermitian or triangular band.
  Index kl = 0;
  Index ku = 0;
  Scalar alpha = 1;  // rot's c.
  Scalar beta = 0;   // rot's s.
  /// In the order of the BLAS signature, with a reduction's result last.
  std::array<Placement, 5> operands{};
  Index batch = 1;
  BatchLists lists{};  // Offsets are in the order of `operands`, and take the place of batch strides.
  /// f32 for the c of a 16-bit gemm, or i64 for an index. By default c has `type`, and an index is u32.
  std::optional<Type> result_type{};
  Index index_base = 0;
};

/// The fields of Arguments that a routine takes.
enum Parameter : std::uint16_t {
  takes_layout = 1U << 0,
  takes_side = 1U << 1,
  takes_triangle = 1U << 2,
  takes_trans_a = 1U << 3,
  takes_trans_b = 1U << 4,
  takes_diagonal = 1U << 5,
  takes_m = 1U << 6,
  takes_n = 1U << 7,
  takes_k = 1U << 8,
  takes_kl_ku = 1U << 9,
  takes_alpha = 1U << 10,
  takes_beta = 1U << 11,
  real_alpha = 1U << 12,  // Its imaginary part is ignored.
  real_beta = 1U << 13,
  forward_only = 1U << 14,  // As in reference BLAS, an increment below 1 makes the vector empty.
};

enum class Storage : std::uint8_t { fixed, vector, dense, banded, packed };
enum class Structure : std::uint8_t { general, symmetric, hermitian, triangular };
enum class Content : std::uint8_t { values, reals, index, product };
/// `side` is m on the left and n on the right.
enum class Extent : std::uint8_t { one, five, m, n, k, side };

struct OperandInfo {
  std::string_view name;
  Access access = Access::read;
  Storage storage = Storage::fixed;
  std::array<Extent, 2> size{};             // Rows and columns as stored.
  std::array<Extent, 2> transposed_size{};  // The same if the routine's transposition is on.
  Structure structure = Structure::general;
  Content content = Content::values;

  [[nodiscard]] constexpr bool has_increment() const { return storage == Storage::vector; }
  [[nodiscard]] constexpr bool has_ld() const {
    return storage == Storage::dense || storage == Storage::banded;
  }
};

struct RoutineInfo {
  Routine routine;
  std::string_view name;  // Without a precision's letter.
  Operation operation;
  unsigned types;       // One bit for each Type.
  unsigned parameters;  // Parameter bits.
  std::array<OperandInfo, 5> operands;

  [[nodiscard]] constexpr bool takes(Type type) const {
    return type <= Type::i64 && (types >> static_cast<unsigned>(type) & 1U) != 0;
  }
  [[nodiscard]] constexpr bool takes(Parameter parameter) const { return (parameters & parameter) != 0; }
  /// Whether `how` may be the transposition of a call in `type`.
  [[nodiscard]] bool takes(Transposition how, Type type) const;
  /// omatcopy counts as level 3.
  [[nodiscard]] constexpr int level() const {
    return routine < Routine::gemv ? 1 : routine < Routine::gemm ? 2 : 3;
  }
  [[nodiscard]] constexpr std::size_t operand_count() const {
    return static_cast<std::size_t>(std::count_if(operands.begin(), operands.end(),
                                                  [](const OperandInfo& one) { return !one.name.empty(); }));
  }
};

/// In the order of Routine.
std::span<const RoutineInfo> routines();

/// Throws if `routine` is no Routine.
const RoutineInfo& info(Routine routine);

/// The least leading dimension of operand `index`, or 1 if it is no dense or banded matrix.
Index least_step(const Arguments& arguments, std::size_t index);

/// Operand `index` as it is stored, with its structure and batch but before any transposition.
View stored_view(const Arguments& arguments, std::size_t index);

/// Allocates nothing. Errors, here and from submit, name the BLAS operand, flag or size ("a", "trans_a",
/// "k"). As in reference BLAS, a negative n is an empty vector at level 1, and level 2 refuses an increment
/// of zero.
Call to_call(const Arguments& arguments);
/// The same, unseen by KILN_LOG.
Call build_call(const Arguments& arguments);

/// Which of the routine's own operands operand `index` of such a call is.
std::size_t blas_position(const RoutineInfo& routine, const Call& call, std::size_t index);

}  // namespace kiln
