// All the command's JSON, kept together because the library is slow to compile.
#pragma once

#include <map>

#include "standings.hpp"

namespace kiln {

/// One line for a Post, a Task or a Measurement, and back.
template <class Message>
std::string to_json(const Message& message);
template <class Message>
Message from_json(const std::string& line);

/// What `kiln bench --json` prints.
std::string to_json(const Device& device, const std::vector<BenchRow>& rows,
                    const std::optional<Summary>& summary);

/// CLBlast's Xgemm parameters for each precision's letter.
std::map<std::string, std::map<std::string, std::size_t>> read_parameters(const std::string& path);

}  // namespace kiln
