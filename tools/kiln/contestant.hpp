// Kiln and the libraries that it is raced against, behind one interface.
#pragma once

#include <memory>

#include "check/trial.hpp"
#include "request.hpp"

namespace kiln {

/// A trial's arrays in the memory where a library works. Offsets and sizes count bytes.
class Residence {
 public:
  virtual ~Residence() = default;
  virtual void write(std::size_t array, std::span<const std::byte> start) = 0;
  /// Copies the array's first `size` bytes to `offset`.
  virtual void repeat(std::size_t array, std::size_t offset, std::size_t size) = 0;
  virtual void read(std::size_t array, std::size_t offset, std::span<std::byte> into) = 0;
  virtual void finish() = 0;
};

class DeviceResidence : public Residence {
 public:
  DeviceResidence(cl_command_queue queue, const Trial& trial);

  /// The trial's arguments with their buffers.
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  void write(std::size_t array, std::span<const std::byte> start) override;
  void repeat(std::size_t array, std::size_t offset, std::size_t size) override;
  void read(std::size_t array, std::size_t offset, std::span<std::byte> into) override;
  void finish() override;

 private:
  cl_command_queue queue_;
  std::vector<MemoryHandle> buffers_;
  Arguments arguments_;
};

/// One call, ready to be made many times.
struct Entry {
  std::unique_ptr<Residence> memory{};
  std::function<void()> call{};  // Empty if the library lacks the routine. Throws if it refuses the call.
  Index index_base = 0;
};

using Contestant = std::function<Entry(const Request&, const Trial&)>;

/// A library to race, and where to load it from.
struct Peer {
  std::string name;          // One of peer_names, "kiln" or "python".
  std::string path{};        // Empty for its usual name.
  std::string parameters{};  // CLBlast's, in a JSON file.
};

inline constexpr std::array<std::string_view, 4> peer_names{"cublas", "openblas", "clblast", "clblas"};

/// These throw if the library does not load. The queue must outlive them.
Contestant kiln_contestant(cl_command_queue queue);
Contestant cublas_contestant(const Peer& peer, const std::string& device_name);
Contestant openblas_contestant(const Peer& peer);
Contestant clblast_contestant(const Peer& peer, cl_command_queue queue);
Contestant clblas_contestant(const Peer& peer, cl_command_queue queue);
/// The peer's path is that of the interpreter.
Contestant python_contestant(const Peer& peer, std::size_t device, const std::string& device_name);

/// The peer's path if it has one, or else `usual`.
std::vector<std::string> library_names(const Peer& peer, std::vector<std::string> usual);

/// "Sgemm" for "sgemm".
std::string capitalised(std::string name, std::size_t letter = 0);

}  // namespace kiln
