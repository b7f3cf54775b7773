// What `kiln bench` prints for each call as it goes.
#pragma once

#include "bench.hpp"

namespace kiln {

class Table {
 public:
  Table(const std::vector<Request>& requests, const BenchOptions& options);

  void print_head(const Device& device, const std::vector<std::string>& peers) const;
  void print(const BenchRow& row) const;

 private:
  void print_start(std::string_view call, std::string_view through, std::string_view time,
                   std::string_view speed) const;

  const BenchOptions& options_;
  std::size_t width_ = 4;
};

}  // namespace kiln
