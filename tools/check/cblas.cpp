#include "check/cblas.hpp"

#include <memory>

#include "blas/call_text.hpp"

namespace kiln {
namespace {

/// The call for one item. CBLAS returns real results and indices, and stores complex ones.
class ItemCall {
 public:
  ItemCall(void* function, const Arguments& arguments, std::vector<HostArray>& arrays)
      : returns_(returns(arguments, arrays.back().type)),
        call_(function, returns_),
        result_(arrays.back()),
        result_offset_(arguments.operands.at(arrays.size() - 1).offset),
        index_base_(arguments.n > 0 && arguments.operands[0].step > 0 ? arguments.index_base : 0) {
    const RoutineInfo& routine = info(arguments.routine);
    const auto operand = [&](std::size_t index) {
      const Placement& at = arguments.operands.at(index);
      HostArray& array = arrays.at(index);
      if (returns_ != &ffi_type_void && &array == &result_) return;
      std::byte* first = array.bytes.data() + at.offset * bytes_of(array.type);
      if (routine.operands.at(index).name == "y1") return call_.add_value_at(array.type, first);
      call_.add_pointer(first);
      if (routine.operands.at(index).has_ld() || routine.operands.at(index).has_increment())
        call_.add_int(at.step);
    };
    const auto scalar = [&](Type type, std::complex<double> value) {
      is_complex(type) ? call_.add_pointer_to_value(type, value) : call_.add_value(type, value);
    };
    pass_arguments(arguments, {[&](Parameter flag, int value) { call_.add_int(cblas_flag(flag, value)); },
                               [&](Index size) { call_.add_int(size); }, scalar, operand});
  }

  void operator()() {
    const void* returned = call_();
    if (returns_ == &ffi_type_void) return;
    const bool index = is_integer(result_.type);
    result_.set(result_offset_, decode(index ? Type::u32 : result_.type, returned) +
                                    static_cast<double>(index ? index_base_ : 0));
  }

 private:
  static ffi_type* returns(const Arguments& arguments, Type last) {
    if (!has_result(info(arguments.routine)) || is_complex(last)) return &ffi_type_void;
    return is_integer(last) ? &ffi_type_uint32 : last == Type::f32 ? &ffi_type_float : &ffi_type_double;
  }

  ffi_type* returns_;
  ForeignCall call_;
  HostArray& result_;
  Index result_offset_;
  Index index_base_;
};

}  // namespace

Arguments batch_item(const Arguments& arguments, Index item) {
  Arguments one = arguments;
  const auto at = static_cast<std::size_t>(item);
  for (std::size_t operand = 0; operand < one.operands.size(); ++operand) {
    const std::span<const Index> listed = listed_offsets(one.lists, operand);
    Placement& placement = one.operands.at(operand);
    placement.offset += listed.empty() ? item * placement.batch_stride : listed[at];
  }
  if (!one.lists.alphas.empty()) one.alpha = one.lists.alphas[at];
  if (!one.lists.betas.empty()) one.beta = one.lists.betas[at];
  one.lists = {};
  one.batch = 1;
  return one;
}

bool conjugates_alone(const Arguments& arguments) {
  const RoutineInfo& routine = info(arguments.routine);
  return is_complex(arguments.type) &&
         ((routine.takes(takes_trans_a) && arguments.trans_a == Transposition::conjugate) ||
          (routine.takes(takes_trans_b) && arguments.trans_b == Transposition::conjugate));
}

std::function<void()> status_calls(void* function, const Arguments& arguments, bool whole,
                                   const std::function<void(ForeignCall&, const Arguments&)>& fill) {
  auto calls = std::make_shared<std::deque<ForeignCall>>();
  for (Index item = 0; item < (whole ? 1 : arguments.batch); ++item)
    fill(calls->emplace_back(function, &ffi_type_sint), whole ? arguments : batch_item(arguments, item));
  return [calls] {
    for (ForeignCall& call : *calls) {
      int status = 0;
      std::memcpy(&status, call(), sizeof status);
      if (status != 0) throw Refusal("refused with status " + std::to_string(status));
    }
  };
}

std::function<void()> cblas_call(const Library& library, const Arguments& arguments,
                                 std::vector<HostArray>& arrays) {
  const RoutineInfo& routine = info(arguments.routine);
  const bool stores_result = routine.operation == Operation::dot && is_complex(arguments.type);
  void* function =
      library.find("cblas_" + blas_name(arguments.routine, arguments.type) + (stores_result ? "_sub" : ""));
  if (function == nullptr || is_16_bit(arguments.type) || conjugates_alone(arguments)) return {};
  // There is nothing to do, and reference CBLAS loops for ever on an empty row-major zgemv.
  if (routine.level() > 1 && (arguments.n == 0 || (routine.takes(takes_m) && arguments.m == 0))) return [] {};
  auto items = std::make_shared<std::deque<ItemCall>>();
  for (Index item = 0; item < arguments.batch; ++item)
    items->emplace_back(function, batch_item(arguments, item), arrays);
  return [items] {
    for (ItemCall& item : *items) item();
  };
}

}  // namespace kiln
