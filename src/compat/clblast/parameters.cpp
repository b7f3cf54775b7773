#include "clblast/parameters.hpp"

#include <map>
#include <mutex>

#include "runtime/opencl.hpp"

namespace kiln::compat::blast {
namespace {

/// Each kernel's parameters, with small values that would be legal in CLBlast.
std::map<std::string, Parameters> nominal_parameters() {
  // clang-format off
  const Parameters direct{{"KWID", 1}, {"MDIMAD", 8}, {"MDIMCD", 8}, {"NDIMBD", 8}, {"NDIMCD", 8},
                          {"PADA", 1}, {"PADB", 1}, {"VWMD", 1}, {"VWND", 1}, {"WGD", 8}};
  return {
      {"Xaxpy", {{"VW", 1}, {"WGS", 64}, {"WPT", 1}}},
      {"Xdot", {{"WGS1", 64}, {"WGS2", 64}}},
      {"Xgemv", {{"WGS1", 64}, {"WPT1", 1}}},
      {"XgemvFast", {{"VW2", 1}, {"WGS2", 64}, {"WPT2", 1}}},
      {"XgemvFastRot", {{"VW3", 1}, {"WGS3", 32}, {"WPT3", 1}}},
      {"Xger", {{"WGS1", 8}, {"WGS2", 8}, {"WPT", 1}}},
      {"Copy", {{"COPY_DIMX", 8}, {"COPY_DIMY", 8}, {"COPY_VW", 1}, {"COPY_WPT", 1}}},
      {"Pad", {{"PAD_DIMX", 8}, {"PAD_DIMY", 8}, {"PAD_WPTX", 1}, {"PAD_WPTY", 1}}},
      {"Transpose", {{"TRA_DIM", 8}, {"TRA_PAD", 0}, {"TRA_SHUFFLE", 0}, {"TRA_WPT", 1}}},
      {"Padtranspose", {{"PADTRA_PAD", 0}, {"PADTRA_TILE", 8}, {"PADTRA_WPT", 1}}},
      {"Invert", {{"INTERNAL_BLOCK_SIZE", 16}, {"LOCALPAD", 0}, {"TMMWGSX", 4}, {"TMMWGSY", 4}}},
      {"TrsvRoutine", {{"TRSV_BLOCK_SIZE", 32}}},
      {"GemmRoutine", {{"XGEMM_MIN_INDIRECT_SIZE", 512}}},
      {"Xgemm", {{"GEMMK", 0}, {"KREG", 1}, {"KWG", 8}, {"KWI", 1}, {"MDIMA", 8}, {"MDIMC", 8}, {"MWG", 8},
                 {"NDIMB", 8}, {"NDIMC", 8}, {"NWG", 8}, {"SA", 0}, {"SB", 0}, {"STRM", 0}, {"STRN", 0},
                 {"VWM", 1}, {"VWN", 1}}},
      {"XgemmDirect", direct},
      {"Xconvgemm", direct},
  };
  // clang-format on
}

struct Registry {
  const std::map<std::string, Parameters> nominal = nominal_parameters();
  std::mutex mutex;
  std::map<std::tuple<cl_device_id, clblast::Precision, std::string>, Parameters> current;
};

Registry& registry() {
  // Never destroyed: a program may call from its exit handlers.
  static Registry& instance = *new Registry;
  return instance;
}

/// As `attempt`, for work that returns a status of its own.
template <class Work>
int outcome_of(const Work& work) noexcept {
  int status = CLBlastSuccess;
  const int failure = attempt([&] { status = static_cast<int>(work()); });
  return failure != CLBlastSuccess ? failure : status;
}

/// Calls `use` with the kernel's current parameters, and returns its status.
template <class Use>
clblast::StatusCode with_parameters(cl_device_id device, const std::string& kernel,
                                    clblast::Precision precision, const Use& use) noexcept {
  return static_cast<clblast::StatusCode>(outcome_of([&] {
    query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE);
    const auto nominal = registry().nominal.find(kernel);
    if (nominal == registry().nominal.end()) return CLBlastDatabaseError;
    const std::lock_guard lock(registry().mutex);
    return use(registry().current.try_emplace({device, precision, kernel}, nominal->second).first->second);
  }));
}

}  // namespace

int tune(const cl_command_queue* queue, const char* kernel, clblast::Precision precision,
         Parameters& parameters) noexcept {
  return outcome_of([&] {
    cl_device_id device = inspect(queue_at(queue)).device;
    // CLBlast tunes its three gemv kernels in one call.
    if (std::string_view(kernel) == "Xgemv") {
      for (const char* relative : {"XgemvFast", "XgemvFastRot"})
        clblast::RetrieveParameters(device, relative, precision, parameters);
    }
    return clblast::RetrieveParameters(device, kernel, precision, parameters);
  });
}

}  // namespace kiln::compat::blast

using namespace kiln::compat::blast;

clblast::StatusCode clblast::RetrieveParameters(cl_device_id device, const std::string& kernel_name,
                                                Precision precision, Parameters& parameters) {
  return with_parameters(device, kernel_name, precision, [&](const Parameters& current) {
    for (const auto& [name, value] : current) parameters[name] = value;
    return CLBlastSuccess;
  });
}

clblast::StatusCode clblast::OverrideParameters(cl_device_id device, const std::string& kernel_name,
                                                Precision precision, const Parameters& parameters) {
  return with_parameters(device, kernel_name, precision, [&](Parameters& current) {
    const auto given = [&](const auto& entry) { return parameters.contains(entry.first); };
    if (!std::all_of(current.begin(), current.end(), given)) return CLBlastMissingOverrideParameter;
    for (auto& [name, value] : current) value = parameters.at(name);
    return CLBlastSuccess;
  });
}

CLBlastStatusCode CLBlastOverrideParameters(cl_device_id device, const char* kernel_name,
                                            CLBlastPrecision precision, size_t count, const char** names,
                                            const size_t* values) {
  if (kernel_name == nullptr || (count > 0 && (names == nullptr || values == nullptr)) ||
      std::find(names, names + count, nullptr) != names + count) {
    return CLBlastInvalidValue;
  }
  return static_cast<CLBlastStatusCode>(outcome_of([&] {
    Parameters parameters;
    for (size_t entry = 0; entry < count; ++entry) parameters[names[entry]] = values[entry];
    return clblast::OverrideParameters(device, kernel_name, static_cast<clblast::Precision>(precision),
                                       parameters);
  }));
}
