// cuBLAS in its default mode, on memory from NVIDIA's driver library.
#include <fmt/core.h>

#include "blas/call_text.hpp"
#include "check/cblas.hpp"
#include "contestant.hpp"

namespace kiln {
namespace {

/// Calls a function of the driver or of cuBLAS that returns a status.
template <class... Parameters>
void invoke(const Library& library, const char* name, Parameters... arguments) {
  if (const int status = library.get<int(Parameters...)>(name)(arguments...); status != 0)
    throw std::runtime_error(fmt::format("{} failed with status {}", name, status));
}

class CudaResidence : public Residence {
 public:
  CudaResidence(const Library& driver, const Trial& trial) : driver_(driver) {
    for (const HostArray& array : trial.arrays()) add(static_cast<std::size_t>(array.size_in_bytes()));
  }

  /// One more array, and its number.
  std::size_t add(std::size_t size) {
    std::byte* pointer = nullptr;
    invoke(driver_, "cuMemAlloc_v2", &pointer, size);
    arrays_.emplace_back(pointer, driver_.get<int(std::byte*)>("cuMemFree_v2"));
    return arrays_.size() - 1;
  }
  [[nodiscard]] std::byte* start(std::size_t array) const { return arrays_[array].get(); }

  void write(std::size_t array, std::span<const std::byte> bytes) override {
    invoke(driver_, "cuMemcpyHtoD_v2", start(array), bytes.data(), bytes.size());
  }
  void repeat(std::size_t array, std::size_t offset, std::size_t size) override {
    invoke(driver_, "cuMemcpyDtoD_v2", start(array) + offset, start(array), size);
  }
  void read(std::size_t array, std::size_t offset, std::span<std::byte> into) override {
    invoke(driver_, "cuMemcpyDtoH_v2", into.data(), start(array) + offset, into.size());
  }
  void finish() override { invoke(driver_, "cuCtxSynchronize"); }

 private:
  Library driver_;
  std::vector<std::unique_ptr<std::byte, int (*)(std::byte*)>> arrays_;
};

template <class Flag>
void flip(Flag& flag) {
  flag = static_cast<Flag>(1 - static_cast<int>(flag));
}

/// Makes a row-major call the column-major one on the same memory. False if that needs a conjugated copy.
bool make_column_major(Arguments& call) {
  const RoutineInfo& routine = info(call.routine);
  if (call.layout == Layout::column_major || !routine.takes(takes_layout)) return true;
  const bool hermitian = !routine.takes(real_type(call.type)) && call.routine != Routine::geru;
  if (routine.level() == 2 && is_complex(call.type) && (hermitian || conjugates(call.trans_a))) return false;
  call.layout = Layout::column_major;
  flip(call.triangle);
  flip(call.side);
  std::swap(call.kl, call.ku);
  if (routine.takes(takes_m)) std::swap(call.m, call.n);
  if (call.routine == Routine::gemm || (routine.operation == Operation::rank1 && routine.takes(takes_m))) {
    std::swap(call.operands[0], call.operands[1]);
    std::swap(call.trans_a, call.trans_b);
  } else if (routine.level() == 2 || routine.takes(takes_k)) {
    const Transposition on = hermitian ? Transposition::conjugate_transpose : Transposition::transpose;
    call.trans_a = transposes(call.trans_a) ? Transposition::none : on;
    if (call.routine == Routine::her2k) call.alpha = std::conj(call.alpha.value);
  }
  return true;
}

/// One of the ways in which cuBLAS's signatures depart from BLAS's.
enum class Variant : std::uint8_t { plain, strided, mixed, listed, geam };

Variant variant_of(const Arguments& call) {
  if (call.routine == Routine::gemm && is_16_bit(call.type)) return Variant::mixed;
  if (call.routine == Routine::omatcopy) return Variant::geam;
  if (call.batch <= 1) return Variant::plain;
  if (call.routine == Routine::trsm) return Variant::listed;
  return call.routine == Routine::gemm || call.routine == Routine::gemv ? Variant::strided : Variant::plain;
}

std::string symbol(const Arguments& call) {
  const std::string name = "cublas" + capitalised(blas_name(call.routine, call.type));
  switch (variant_of(call)) {
    case Variant::mixed: return call.batch > 1 ? "cublasGemmStridedBatchedEx" : "cublasGemmEx";
    case Variant::geam: return name.substr(0, name.find("omatcopy")) + "geam";
    case Variant::listed: return name + "Batched";
    case Variant::strided: return name + "StridedBatched";
    case Variant::plain: break;
  }
  return name + "_v2";
}

/// Lists the address of each item of an operand in device memory.
const void* list_items(CudaResidence& memory, const std::byte* first, Index stride, Index count) {
  std::vector<const std::byte*> items;
  items.reserve(static_cast<std::size_t>(count));
  for (Index item = 0; item < count; ++item) items.push_back(first + item * stride);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(items));
  const std::size_t list = memory.add(bytes.size());
  memory.write(list, bytes);
  return memory.start(list);
}

/// `arguments` holds device addresses in place of buffers.
void fill(ForeignCall& call, const Arguments& arguments, Variant variant, CudaResidence& memory) {
  const bool strided = arguments.batch > 1 && variant != Variant::listed;
  const auto scalar = [&](Type type, std::complex<double> value) {
    call.add_pointer_to_value(arithmetic_type(type), value);
  };
  const auto operand = [&](std::size_t index) {
    const OperandInfo& kind = info(arguments.routine).operands.at(index);
    const Placement& at = arguments.operands.at(index);
    const Type type = stored_view(arguments, index).type;
    const std::byte* first = reinterpret_cast<const std::byte*>(at.buffer) + at.offset * bytes_of(type);
    call.add_pointer(variant == Variant::listed
                         ? list_items(memory, first, at.batch_stride * bytes_of(type), arguments.batch)
                         : first);
    if (variant == Variant::mixed) call.add_int(type == Type::f16 ? 2 : type == Type::bf16 ? 14 : 0);
    if (kind.has_ld() || kind.has_increment()) call.add_int(at.step);
    if (strided) call.add_size(at.batch_stride);
  };
  if (variant == Variant::geam) {  // b = alpha op(a) + 0 b
    const View b = stored_view(arguments, 1);
    for (const Index value : {static_cast<Index>(arguments.trans_a), Index{0}, b.rows, b.cols})
      call.add_int(value);
    scalar(arguments.type, arguments.alpha.value);
    operand(0);
    scalar(arguments.type, 0);
    operand(1);
    return operand(1);
  }
  const auto flag = [&](Parameter which, int value) {
    if (which != takes_layout) call.add_int(value);
  };
  pass_arguments(arguments, {flag, [&](Index size) { call.add_int(size); }, scalar, operand});
  if (arguments.routine == Routine::trmm) operand(1);
  if (arguments.batch > 1) call.add_int(arguments.batch);
  if (variant != Variant::mixed) return;
  call.add_int(68);  // CUBLAS_COMPUTE_32F
  call.add_int(-1);  // CUBLAS_GEMM_DEFAULT
}

void use_device(const Library& driver, const std::string& name) {
  int count = 0;
  invoke(driver, "cuInit", 0U);
  invoke(driver, "cuDeviceGetCount", &count);
  for (int device = 0; device < count; ++device) {
    std::array<char, 256> found{};
    invoke(driver, "cuDeviceGetName", found.data(), static_cast<int>(found.size()), device);
    if (name != found.data()) continue;
    void* context = nullptr;
    invoke(driver, "cuDevicePrimaryCtxRetain", &context, device);
    return invoke(driver, "cuCtxSetCurrent", context);
  }
  throw std::runtime_error(fmt::format("CUDA has no device called {}", name));
}

}  // namespace

Contestant cublas_contestant(const Peer& peer, const std::string& device_name) {
  const Library driver({"libcuda.so.1", "nvcuda.dll"});
  const Library library(
      library_names(peer, {"libcublas.so.13", "libcublas.so.12", "/usr/local/cuda/lib64/libcublas.so",
                           "cublas64_13.dll", "cublas64_12.dll"}));
  use_device(driver, device_name);
  void* handle = nullptr;
  invoke(library, "cublasCreate_v2", &handle);
  return [=](const Request&, const Trial& trial) -> Entry {
    Arguments arguments = trial.arguments();
    void* function = library.find(symbol(arguments));
    if (function == nullptr || conjugates_alone(arguments) || arguments.result_type == Type::i64) return {};
    auto memory = std::make_unique<CudaResidence>(driver, trial);
    for (std::size_t array = 0; array < trial.arrays().size(); ++array)
      arguments.operands.at(array).buffer = reinterpret_cast<Memory>(memory->start(array));
    if (!make_column_major(arguments)) return {};
    // Results and rotations stay on the device, as Kiln's do.
    const RoutineInfo& routine = info(arguments.routine);
    invoke(library, "cublasSetPointerMode_v2", handle,
           routine.level() == 1 && !routine.takes(takes_alpha) ? 1 : 0);
    const Variant variant = variant_of(arguments);
    std::function<void()> call =
        status_calls(function, arguments, variant != Variant::plain && variant != Variant::geam,
                     [&](ForeignCall& one, const Arguments& its_arguments) {
                       one.add_pointer(handle);
                       fill(one, its_arguments, variant, *memory);
                     });
    return {std::move(memory), std::move(call), 1};
  };
}

}  // namespace kiln
