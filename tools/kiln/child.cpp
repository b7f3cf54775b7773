#include "child.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <system_error>

namespace kiln {

void send_line_to_parent(const std::string& text) {
  const std::string line = text + '\n';
  os::send_to_parent(std::as_bytes(std::span(line)));
}

Child::Child(const std::vector<std::string>& words) try : process_(words) {
} catch (const std::system_error& error) {
  throw std::system_error(error.code(), "starting " + words.at(0));
}

void Child::send_line(const std::string& text) const {
  const std::string line = text + '\n';
  send(std::as_bytes(std::span(line)));
}

std::string Child::receive_line(double timeout_seconds) {
  while (received_.find('\n') == std::string::npos) receive_more(timeout_seconds);
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

void Child::receive(std::span<std::byte> into, double timeout_seconds) {
  while (received_.size() < into.size()) receive_more(timeout_seconds);
  std::memcpy(into.data(), received_.data(), into.size());
  received_.erase(0, into.size());
}

void Child::receive_more(double timeout_seconds) {
  std::array<char, 4096> part{};
  const std::optional<std::size_t> size =
      process_.receive(part, static_cast<int>(1000 * std::clamp(timeout_seconds, 0.0, 1e6)));
  if (!size) throw std::runtime_error(fmt::format("no answer in {:.3g} s", timeout_seconds));
  if (*size == 0) throw std::runtime_error(fmt::format("crashed ({})", process_.stop()));
  received_.append(part.data(), *size);
}

}  // namespace kiln
