// The kiln command: its subcommands and their options.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "bench.hpp"
#include "call_options.hpp"
#include "plan_text.hpp"
#include "run.hpp"
#include "runtime/devices.hpp"

namespace kiln {
namespace {

class Command {
 public:
  Command() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", KILN_VERSION);
    add_devices();
    add_bench();
    app_.add_subcommand("run", "Run a program with its large BLAS calls on the device");
    app_.add_subcommand("worker")->group("")->callback(serve);
  }

  int run(int count, char** words) {
    if (count > 1 && words[1] == std::string_view("run")) return run_offloaded({words + 2, words + count});
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    } catch (const std::exception& error) {
      fmt::print(stderr, "kiln: {}\n", error.what());
      return 2;
    }
    return succeeded_ ? 0 : 1;
  }

 private:
  CLI::App& subcommand(const std::string& name, const std::string& purpose) {
    CLI::App& command = *app_.add_subcommand(name, purpose);
    command.add_option("--device", device_, "gpu, cpu, a number from `kiln devices`, or part of a name");
    return command;
  }

  void add_devices() {
    subcommand("devices", "List the OpenCL devices; * marks the one that Kiln selects").callback([this] {
      cl_device_id selected = select_device(device_);
      int number = 0;
      for (cl_device_id id : all_devices())
        fmt::print("{} {}: {}\n", id == selected ? '*' : ' ', number++, describe(describe_device(id)));
    });
  }

  void add_bench() {
    CLI::App& command = subcommand("bench", "Time and check calls, beside other libraries");
    command
        .add_option("--peers", bench_.peers,
                    "cublas, openblas, clblast or clblas, each with an optional =PATH; all; or none")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--clblast-parameters", bench_.clblast_parameters, "A JSON file of Xgemm parameters")
        ->check(CLI::ExistingFile);
    command.add_option("--seconds", bench_.seconds, "How long each library repeats each call")
        ->check(CLI::PositiveNumber);
    command.add_option("--timeout", bench_.timeout, "Seconds after which a measurement fails")
        ->check(CLI::PositiveNumber);
    command
        .add_option("--jobs", bench_.jobs,
                    "Processes that compile kernels beforehand; 1 compiles in the first call")
        ->check(CLI::Range(1, 64));
    command.add_flag("--json", bench_.json, "Print JSON");
    command.add_flag("-v,--verbose", bench_.verbose, "Also print the strategies and the first call's time");
    calls_.add_to(command);
    command.callback([this] {
      bench_.device = device_;
      const std::vector<Request> requests = calls_.requests(timing_sizes);
      succeeded_ = bench(requests.empty() ? CallOptions::parse("sgemm 256,1024") : requests, bench_);
    });
  }

  CLI::App app_{"Kiln, a BLAS for OpenCL: benchmarks, generated kernels and tuning", "kiln"};
  std::string device_;
  CallOptions calls_;
  BenchOptions bench_;
  bool succeeded_ = true;
};

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) { return kiln::Command().run(argc, argv); }
