// The options that describe a call, on the command line or on a line of a file.
#pragma once

#include <map>

#include "request.hpp"

namespace CLI {
class App;
}

namespace kiln {

/// The size of a call that gives none, for levels 1, 2 and 3.
using DefaultSizes = std::array<Index, 3>;
inline constexpr DefaultSizes timing_sizes{Index{1} << 22, 4096, 1024};
inline constexpr DefaultSizes checking_sizes{1000, 100, 100};

class CallOptions {
 public:
  /// `app` keeps pointers into this.
  void add_to(CLI::App& app);

  /// One for each routine and size, then those of --from. Throws if one is no legal call.
  [[nodiscard]] std::vector<Request> requests(const DefaultSizes& defaults) const;

  /// The calls on one line, which may be blank or a comment.
  static std::vector<Request> parse(const std::string& line, const DefaultSizes& defaults = timing_sizes);

 private:
  void add_call_to(CLI::App& app);
  [[nodiscard]] std::vector<Request> own_requests(const DefaultSizes& defaults) const;
  [[nodiscard]] std::vector<Request> parse_line(const std::string& line, const DefaultSizes& defaults) const;

  std::string routines_;
  std::string sizes_;
  std::string file_;
  std::string strategy_;
  std::string math_;
  bool as_gpu_ = false;
  std::map<std::string, std::string> values_;  // The routines' own options, by name.
};

}  // namespace kiln
