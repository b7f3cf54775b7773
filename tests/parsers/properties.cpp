#include "parsers/properties.hpp"

#include "kiln/call_options.hpp"
#include "plan/tuning.hpp"
#include "runtime/disk_cache.hpp"

namespace kiln::test {
namespace {

void require(bool promise, const char* what) {
  if (!promise) throw std::logic_error(what);
}

bool check_strategies(const std::string& text) {
  std::vector<Strategy> strategies;
  try {
    strategies = parse_strategies(text);
  } catch (const Error&) {
    return false;
  }
  for (const Strategy& strategy : strategies)
    require(parse_strategy(to_string(strategy)) == strategy, "a strategy does not round-trip");
  return true;
}

bool check_tuning(const std::string& text) {
  const TuningFile file = parse_tuning(text);
  require(file.known_format || file.rows.empty(), "rows were read from a file of another format");
  for (const TuningRow& row : file.rows) {
    const TuningFile again = parse_tuning(std::string(tuning_header) + "\ndevice " + row.device + '\n' +
                                          to_string(row.shapes) + ' ' + to_string(row.strategy));
    require(again.rows.size() == 1 && again.rows[0].shapes == row.shapes &&
                again.rows[0].strategy == row.strategy && again.rows[0].device == row.device,
            "a row does not round-trip");
  }
  return file.faults.empty();
}

bool check_cache_entry(const std::string& text) {
  require(decode_entry(text, encode_entry(text, text)) == text, "an entry does not round-trip");
  require(!decode_entry("key", encode_entry(text, "value")) || text == "key", "an entry serves another key");
  const std::optional<std::string> value = decode_entry("key", text);
  require(!value || encode_entry("key", *value) == text, "a damaged entry was accepted");
  return value.has_value();
}

bool check_replay_line(const std::string& text) {
  std::vector<Request> requests;
  try {
    requests = CallOptions::parse(text);
  } catch (const std::runtime_error&) {
    return false;
  }
  if (requests.empty()) return true;
  const std::string line = to_string(requests.back());
  const std::vector<Request> again = CallOptions::parse(line);
  require(again.size() == 1 && to_string(again[0]) == line, "a call does not round-trip");
  return true;
}

}  // namespace

std::span<const Parser> parsers() {
  static const std::array all{
      Parser{"strategy",
             check_strategies,
             {"matmul:hopper tile=128x128x32 item=128x64 stages=4 split=2 multiply=tensor bf16x3",
              "image; trisolve:panels tile=16x4x8 item=2x4 vector=2"}},
      Parser{"tuning",
             check_tuning,
             {"kiln-tuning 1\r\n# Note\ndevice any sm_90 GPU\n"
              "f32 m=512..2047 n=64 k=2048.. batch=1 matmul:staged tile=64x64x16 item=4x4 vector=4\n"
              "c64 m=1.. n=1.. k=1 batch=2..9 matvec:direct tile=8x8x1 item=1x1\n"}},
      Parser{
          "cache", check_cache_entry, {encode_entry("key", "a program's binary"), encode_entry("key", "")}},
      Parser{"replay",
             check_replay_line,
             {"zgemm --m 4 --n 5 --k 6 --transa c --lda 8 --alpha 1.5,-2 --batch 3 --stridec 40 --strategy "
              "'direct'",
              "sgbmv,dgbmv 9x8x2x1 --layout row --incx -2 --offy 3 --batch 2 --math plain # Note",
              "ctbsv --n 7 --k 2 --lda 4 --uplo upper --diag unit --batch 2 --as-gpu",
              "isamax 100 --result i64"}}};
  return all;
}

}  // namespace kiln::test
