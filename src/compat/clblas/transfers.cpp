#include "clblas/transfers.hpp"

#include "runtime/opencl.hpp"

namespace kiln::compat::clblas {
namespace {

using Triple = std::array<std::size_t, 3>;

void require(bool condition) {
  if (!condition) throw Error(Fault::value, "a matrix helper's sizes are out of range", "region");
}

/// a * b + c, which must not wrap.
std::size_t multiply_add(std::size_t a, std::size_t b, std::size_t c = 0) {
  require(b == 0 || a <= (SIZE_MAX - c) / b);
  return a * b + c;
}

/// The count along a stored line, then the count of lines.
std::pair<std::size_t, std::size_t> along_and_across(clblasOrder layout, std::size_t rows, std::size_t cols) {
  require(layout == clblasRowMajor || layout == clblasColumnMajor);
  return layout == clblasColumnMajor ? std::pair(rows, cols) : std::pair(cols, rows);
}

/// A region that is not empty, at one place, in the terms of OpenCL's rectangle commands.
struct Lines {
  Triple origin{};  // Bytes, then lines. Drivers judge overlap by these two, so the first is below the pitch.
  Triple extent{};
  std::size_t pitch = 0;
  std::size_t begin = 0;
  std::size_t end = 0;

  Lines(const Region& region, const Place& place) {
    require(place.row <= place.rows && region.rows <= place.rows - place.row);
    require(place.col <= place.cols && region.cols <= place.cols - place.col);
    const auto [length, count] = along_and_across(region.layout, region.rows, region.cols);
    const auto [position, line] = along_and_across(region.layout, place.row, place.col);
    require(region.element_size > 0 && (count == 1 || place.ld >= length));
    begin = multiply_add(multiply_add(line, place.ld, multiply_add(position, 1, place.offset)),
                         region.element_size);
    extent = {multiply_add(length, region.element_size), count, 1};
    pitch = count == 1 ? extent[0] : multiply_add(place.ld, region.element_size);
    end = multiply_add(count - 1, pitch, multiply_add(extent[0], 1, begin));
    origin = {begin % pitch, begin / pitch, 0};
  }

  [[nodiscard]] bool contiguous() const { return bytes() == extent[0] * extent[1]; }
  [[nodiscard]] std::size_t bytes() const { return end - begin; }

  /// `count` of the lines, from line `first`.
  [[nodiscard]] Lines some(std::size_t first, std::size_t count) const {
    Lines part = *this;
    part.origin[1] += first;
    part.extent[1] = count;
    part.begin += first * pitch;
    part.end = part.begin + (count - 1) * pitch + extent[0];
    return part;
  }
};

/// Bad arguments are the driver's to find here, so its statuses are not worth a message.
void relay(cl_int status) {
  if (status != CL_SUCCESS) throw Error(Fault::queue, "the driver refused a transfer", {}, status);
}

/// One side of a transfer: a buffer, or else host memory.
struct End {
  Lines lines;
  cl_mem buffer = nullptr;
  const void* host = nullptr;

  [[nodiscard]] End some(std::size_t first, std::size_t count) const {
    return {lines.some(first, count), buffer, host};
  }

  [[nodiscard]] std::size_t capacity() const {
    std::size_t size = SIZE_MAX;
    if (host == nullptr) relay(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, nullptr));
    return size;
  }
  /// NVIDIA's driver refuses a rectangle unless the buffer has room for a whole pitch from its last line.
  [[nodiscard]] bool lacks_last_pitch() const {
    return lines.end + (lines.pitch - lines.extent[0]) > capacity();
  }
};

cl_int enqueue_move(const End& from, const End& to, const Submission& how, cl_event* event) {
  const Lines& a = from.lines;
  const Lines& b = to.lines;
  auto* const target = static_cast<char*>(const_cast<void*>(to.host));
  const auto* const source = static_cast<const char*>(from.host);
  const auto enqueue = [&](auto command, auto... arguments) {
    return command(how.queue, arguments..., how.wait_count, how.wait_list, event);
  };
  if (a.contiguous() && b.contiguous()) {
    if (source != nullptr)
      return enqueue(clEnqueueWriteBuffer, to.buffer, CL_FALSE, b.begin, a.bytes(), source + a.begin);
    if (target != nullptr)
      return enqueue(clEnqueueReadBuffer, from.buffer, CL_FALSE, a.begin, a.bytes(), target + b.begin);
    return enqueue(clEnqueueCopyBuffer, from.buffer, to.buffer, a.begin, b.begin, a.bytes());
  }
  const std::size_t* const extent = a.extent.data();
  if (source != nullptr) {
    return enqueue(clEnqueueWriteBufferRect, to.buffer, CL_FALSE, b.origin.data(), a.origin.data(), extent,
                   b.pitch, 0, a.pitch, 0, source);
  }
  if (target != nullptr) {
    return enqueue(clEnqueueReadBufferRect, from.buffer, CL_FALSE, a.origin.data(), b.origin.data(), extent,
                   a.pitch, 0, b.pitch, 0, target);
  }
  return enqueue(clEnqueueCopyBufferRect, from.buffer, to.buffer, a.origin.data(), b.origin.data(), extent,
                 a.pitch, 0, b.pitch, 0);
}

/// `how`, but waiting only for `previous`, which must outlive it.
Submission after(const cl_event& previous, Submission how) {
  how.wait_count = 1;
  how.wait_list = &previous;
  return how;
}

cl_int move(const End& from, const End& to, const Submission& how, cl_event* event) {
  const std::size_t last = from.lines.extent[1] - 1;
  if (last == 0 || !(from.lacks_last_pitch() || to.lacks_last_pitch()))
    return enqueue_move(from, to, how, event);
  // The last line goes first, so that a buffer that is too short is refused before anything has moved.
  cl_event previous = nullptr;
  relay(enqueue_move(from.some(last, 1), to.some(last, 1), how, &previous));
  const Event owner(previous);
  return enqueue_move(from.some(0, last), to.some(0, last), after(previous, how), event);
}

/// `enqueue` takes the place for its last command's event, and returns a status. An empty region only waits.
template <class Enqueue>
clblasStatus transfer(const Region& region, const Submission& how, const Enqueue& enqueue) noexcept {
  return attempt([&] {
    inspect(how.queue);
    cl_event raw = nullptr;
    relay(region.rows == 0 || region.cols == 0
              ? clEnqueueMarkerWithWaitList(how.queue, how.wait_count, how.wait_list, &raw)
              : enqueue(&raw));
    Event event(raw);
    if (how.blocking) event.wait();
    if (how.event != nullptr) *how.event = event.release();
  });
}

bool waits_for_user(const Submission& how) {
  const auto is_unset_user_event = [](cl_event event) {
    cl_command_type type = 0;
    cl_int state = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, nullptr);
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    return type == CL_COMMAND_USER && state > CL_COMPLETE;
  };
  return how.wait_list != nullptr &&
         std::any_of(how.wait_list, how.wait_list + how.wait_count, is_unset_user_event);
}

/// OpenCL has no fill for rectangles, so this fills some lines of a buffer of its own and copies those.
cl_int fill_lines(const Lines& lines, cl_mem buffer, const void* pattern, std::size_t element_size,
                  const Submission& how, cl_event* event) {
  constexpr std::size_t most_bytes = std::size_t{16} << 20;
  const std::size_t length = lines.extent[0];
  const std::size_t count = lines.extent[1];
  const std::size_t at_once = std::clamp<std::size_t>(most_bytes / length, 1, count);
  const MemoryHandle filled = create_buffer(inspect(how.queue).context, index(at_once * length));
  relay(clEnqueueFillBuffer(how.queue, filled, pattern, element_size, 0, at_once * length, how.wait_count,
                            how.wait_list, event));
  for (std::size_t first = 0; first < count; first += at_once) {
    const Event owner(*event);
    cl_event previous = owner;
    const std::size_t some = std::min(at_once, count - first);
    const Lines packed({clblasColumnMajor, length, some, 1}, {0, length, length, some, 0, 0});
    relay(move({packed, filled}, {lines.some(first, some), buffer}, after(previous, how), event));
  }
  return CL_SUCCESS;
}

/// Owns the new buffer until the work after it has succeeded too.
template <class Then>
cl_mem create_matrix(cl_context context, const Region& region, std::size_t ld, std::size_t* bytes,
                     cl_int* status, const Then& then) noexcept {
  cl_mem result = nullptr;
  const clblasStatus outcome = attempt([&] {
    const auto [length, count] = along_and_across(region.layout, region.rows, region.cols);
    require(ld >= length);
    const std::size_t size = multiply_add(multiply_add(ld, count), region.element_size);
    cl_int created = CL_SUCCESS;
    MemoryHandle buffer(
        clCreateBuffer(context, CL_MEM_READ_WRITE, std::max<std::size_t>(size, 1), nullptr, &created));
    relay(created);
    relay(then(buffer.get()));
    if (bytes != nullptr) *bytes = size;
    result = buffer.release();
  });
  if (status != nullptr) *status = outcome;
  return result;
}

}  // namespace

clblasStatus write_region(const Region& region, const void* host, const Place& from, cl_mem buffer,
                          const Place& to, const Submission& how) noexcept {
  return transfer(region, how, [&](cl_event* event) {
    require(host != nullptr);
    return move({{region, from}, nullptr, host}, {{region, to}, buffer}, how, event);
  });
}

clblasStatus read_region(const Region& region, cl_mem buffer, const Place& from, void* host, const Place& to,
                         const Submission& how) noexcept {
  // clBLAS's Async reads block, so programs may use the data without waiting for the event.
  Submission waited = how;
  waited.blocking = how.blocking || !waits_for_user(how);
  return transfer(region, waited, [&](cl_event* event) {
    require(host != nullptr);
    return move({{region, from}, buffer}, {{region, to}, nullptr, host}, how, event);
  });
}

clblasStatus copy_region(const Region& region, cl_mem source, const Place& from, cl_mem destination,
                         const Place& to, const Submission& how) noexcept {
  return transfer(region, how, [&](cl_event* event) {
    return move({{region, from}, source}, {{region, to}, destination}, how, event);
  });
}

clblasStatus fill_region(const Region& region, cl_mem buffer, const Place& to, const void* pattern,
                         const Submission& how) noexcept {
  return transfer(region, how, [&](cl_event* event) {
    const Lines lines(region, to);
    if (lines.contiguous()) {
      return clEnqueueFillBuffer(how.queue, buffer, pattern, region.element_size, lines.begin, lines.bytes(),
                                 how.wait_count, how.wait_list, event);
    }
    // The driver would notice a short buffer only after the first lines were filled.
    require(lines.end <= End{lines, buffer}.capacity());
    return fill_lines(lines, buffer, pattern, region.element_size, how, event);
  });
}

}  // namespace kiln::compat::clblas

using namespace kiln::compat::clblas;

clblasStatus clblasMatrixSizeInfo(clblasOrder layout, size_t rows, size_t cols, size_t element_size,
                                  size_t padding, size_t* ld, size_t* bytes) {
  return attempt([&] {
    const auto [length, count] = along_and_across(layout, rows, cols);
    const size_t padded = multiply_add(length, 1, padding);
    const size_t size = multiply_add(multiply_add(padded, count), element_size);
    if (ld != nullptr) *ld = padded;
    if (bytes != nullptr) *bytes = size;
  });
}

cl_mem clblasCreateMatrix(cl_context context, clblasOrder layout, size_t rows, size_t cols,
                          size_t element_size, size_t padding, size_t* ld, size_t* bytes, cl_int* status) {
  const size_t padded =
      (layout == clblasColumnMajor ? rows : cols) + padding;  // If it wraps, it is too short.
  if (ld != nullptr) *ld = padded;
  return clblasCreateMatrixWithLd(context, layout, rows, cols, element_size, padded, bytes, status);
}

cl_mem clblasCreateMatrixWithLd(cl_context context, clblasOrder layout, size_t rows, size_t cols,
                                size_t element_size, size_t ld, size_t* bytes, cl_int* status) {
  return create_matrix(context, {layout, rows, cols, element_size}, ld, bytes, status,
                       [](cl_mem) { return clblasSuccess; });
}

cl_mem clblasCreateMatrixFromHost(cl_context context, clblasOrder layout, size_t rows, size_t cols,
                                  size_t element_size, size_t ld, void* host, size_t host_offset,
                                  size_t host_ld, cl_command_queue queue, cl_uint wait_count,
                                  const cl_event* wait_list, cl_int* status) {
  return create_matrix(context, {layout, rows, cols, element_size}, ld, nullptr, status, [&](cl_mem buffer) {
    return clblasWriteMatrix(layout, rows, cols, element_size, host, host_offset, host_ld, buffer, 0, ld,
                             queue, wait_count, wait_list);
  });
}
