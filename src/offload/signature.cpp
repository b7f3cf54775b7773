#include "offload/signature.hpp"

namespace kiln::offload {
namespace {

/// How each interface spells a flag's values, in the order of Kiln's enumerators.
struct Spelling {
  std::string_view letters;
  std::array<int, 3> numbers;
};

constexpr std::array<Spelling, 6> spellings{{{"CR", {102, 101}},
                                             {"LR", {141, 142}},
                                             {"LU", {122, 121}},
                                             {"NTC", {111, 112, 113}},
                                             {"NTC", {111, 112, 113}},
                                             {"NU", {131, 132}}}};

Index read_integer(Interface interface, Width width, const void* address) {
  if (width == Width::bits_64) return *static_cast<const Word*>(address);
  return interface == Interface::fortran ? *static_cast<const int*>(address)
                                         : static_cast<int>(*static_cast<const Word*>(address));
}

template <class Flag>
bool read_flag(Meaning meaning, Interface interface, const void* address, Flag& flag) {
  const Spelling& spelling = spellings.at(static_cast<std::size_t>(meaning));
  for (std::size_t value = 0; value < spelling.letters.size(); ++value) {
    constexpr int upper_case = ~0x20;
    const bool matches = interface == Interface::fortran
                             ? (*static_cast<const char*>(address) & upper_case) == spelling.letters[value]
                             : read_integer(interface, Width::bits_32, address) == spelling.numbers.at(value);
    if (!matches) continue;
    flag = static_cast<Flag>(value);
    return true;
  }
  return false;
}

/// False if the argument is illegal, given those before it.
bool read_argument(const Slot& slot, Interface interface, Width width, const void* address,
                   Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  const auto flag = [&](auto& field) { return read_flag(slot.meaning, interface, address, field); };
  const auto transposition = [&](Transposition& how) {
    return flag(how) && routine.takes(how, arguments.type);
  };
  const auto size = [&](Index& field) {
    field = read_integer(interface, width, address);
    return field >= 0 || routine.level() == 1;
  };
  Placement& placement = arguments.operands.at(slot.operand);
  switch (slot.meaning) {
    case Meaning::layout: return flag(arguments.layout);
    case Meaning::side: return flag(arguments.side);
    case Meaning::triangle: return flag(arguments.triangle);
    case Meaning::trans_a: return transposition(arguments.trans_a);
    case Meaning::trans_b: return transposition(arguments.trans_b);
    case Meaning::diagonal: return flag(arguments.diagonal);
    case Meaning::m: return size(arguments.m);
    case Meaning::n: return size(arguments.n);
    case Meaning::k: return size(arguments.k);
    case Meaning::kl: return size(arguments.kl);
    case Meaning::ku: return size(arguments.ku);
    case Meaning::alpha: arguments.alpha = decode(slot.type, address); return true;
    case Meaning::beta: arguments.beta = decode(slot.type, address); return true;
    case Meaning::operand: placement.buffer = as_buffer(address); return true;
    case Meaning::step: break;
  }
  placement.step = read_integer(interface, width, address);
  if (routine.operands.at(slot.operand).has_ld())
    return placement.step >= least_step(arguments, slot.operand);
  return placement.step != 0 || routine.level() == 1;
}

std::optional<Type> returned_type(const Function& function) {
  const auto [which, type, interface, sum] = function;
  const RoutineInfo& routine = info(which);
  if (sum == Sum::in_double) return Type::f64;
  const OperandInfo& last = routine.operands.at(routine.operand_count() - 1);
  if (last.name != "result") return std::nullopt;
  if (last.content == Content::index) return Type::i64;
  if (last.content == Content::reals) return real_type(type);
  return is_complex(type) && interface == Interface::cblas ? std::nullopt : std::optional(type);
}

}  // namespace

Signature signature(const Function& function) {
  const RoutineInfo& routine = info(function.routine);
  const Type type = function.type;
  Signature list{function, {}, returned_type(function)};
  list.slots.reserve(14);
  const bool cblas = function.interface == Interface::cblas;
  const auto add = [&](Meaning meaning, Passing in_cblas, Type of, std::size_t operand) {
    list.slots.push_back({meaning, cblas ? in_cblas : Passing::pointer, of, operand});
  };
  const auto scalar = [&](Meaning meaning, Parameter taken, Parameter real) {
    const Type of = routine.takes(real) ? real_type(type) : type;
    if (routine.takes(taken)) add(meaning, is_complex(of) ? Passing::pointer : Passing::real, of, 0);
  };

  // In the order of Meaning.
  constexpr std::array integers{takes_layout,  takes_side,     takes_triangle, takes_trans_a,
                                takes_trans_b, takes_diagonal, takes_m,        takes_n,
                                takes_k,       takes_kl_ku,    takes_kl_ku};
  for (std::size_t meaning = cblas ? 0 : 1; meaning < integers.size(); ++meaning) {
    if (routine.takes(integers.at(meaning))) add(static_cast<Meaning>(meaning), Passing::word, type, 0);
  }
  if (function.sum == Sum::in_double_from_alpha) add(Meaning::alpha, Passing::real, type, 0);
  const std::size_t count = routine.operand_count() - (list.returns ? 1 : 0);
  const bool scalars_last = routine.routine == Routine::rot;
  for (std::size_t index = 0; index <= count; ++index) {
    if (index == (scalars_last ? count : 0)) scalar(Meaning::alpha, takes_alpha, real_alpha);
    if (index == (scalars_last ? count : count - 1)) scalar(Meaning::beta, takes_beta, real_beta);
    if (index == count) break;
    const OperandInfo& operand = routine.operands.at(index);
    add(Meaning::operand, operand.name == "y1" ? Passing::real : Passing::pointer, type, index);
    if (operand.has_ld() || operand.has_increment()) add(Meaning::step, Passing::word, type, index);
  }
  return list;
}

std::expected<Arguments, int> read_arguments(const Signature& signature, Width width,
                                             const void* const* addresses) {
  const Function& function = signature.function;
  Arguments arguments{.routine = function.routine,
                      .type = function.type,
                      .index_base = function.interface == Interface::fortran ? 1 : 0};
  if (signature.returns == Type::i64) arguments.result_type = Type::i64;
  int position = 0;
  for (const Slot& slot : signature.slots) {
    if (!read_argument(slot, function.interface, width, addresses[position++], arguments))
      return std::unexpected(position);
  }
  return arguments;
}

}  // namespace kiln::offload
