// The kiln command: its subcommands and their options.
#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "bench.hpp"
#include "cache.hpp"
#include "call_options.hpp"
#include "ktest/ktest.hpp"
#include "os/os.hpp"
#include "plan_text.hpp"
#include "run.hpp"
#include "runtime/devices.hpp"
#include "runtime/settings.hpp"
#include "tune/tune.hpp"
#include "tune/tuning_file.hpp"

namespace kiln {
namespace {

class Command {
 public:
  Command() {
    app_.require_subcommand(1);
    app_.set_version_flag("--version", KILN_VERSION);
    add_devices();
    add_bench();
    add_kernel();
    add_ktest();
    add_tune();
    add_cache();
    app_.add_subcommand("run", "Run a program with its large BLAS calls on the device");
    app_.add_subcommand("worker")->group("")->callback(serve);
  }

  int run(int count, char** words) {
    std::setvbuf(stdout, nullptr, _IONBF, 0);  // Results appear as they come, even in a pipe.
    if (count > 1 && words[1] == std::string_view("run")) {
#ifdef KILN_HAS_OFFLOAD
      return run_offloaded({words + 2, words + count});
#else
      fmt::print(stderr, "kiln: offload exists only on Linux\n");
      return 2;
#endif
    }
    try {
      // A line from a log may end in a comment.
      app_.parse(static_cast<int>(std::find(words, words + count, std::string_view("#")) - words), words);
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
    return with_device(*app_.add_subcommand(name, purpose));
  }

  CLI::App& with_device(CLI::App& command) {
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
    command
        .add_option("--through", bench_.through,
                    "The interface that Kiln is called through; by default cpp, and the suite draws it")
        ->check(CLI::IsMember(std::vector<std::string>(interface_names.begin(), interface_names.end())));
    command.add_option("--python", bench_.python, "The interpreter that has kilnblas and pyopencl")
        ->capture_default_str();
    CLI::Option* suite =
        command.add_flag("--suite", bench_.suite, "Add random calls and real sequences, and rank them");
    command.add_option("--seed", bench_.seed, "For the suite's calls")->needs(suite)->capture_default_str();
    command.add_option("--count", bench_.count, "How many of them")
        ->needs(suite)
        ->check(CLI::Range(0, 100000))
        ->capture_default_str();
    command.add_flag("--json", bench_.json, "Print JSON");
    command.add_flag("-v,--verbose", bench_.verbose, "Also print the strategies and the first call's time");
    calls_.add_to(command);
    command.callback([this] {
      bench_.device = device_;
      const std::vector<Request> requests = calls_.requests(timing_sizes);
      succeeded_ =
          bench(requests.empty() && !bench_.suite ? CallOptions::parse("sgemm 256,1024") : requests, bench_);
    });
  }

  [[nodiscard]] std::vector<Request> required_requests(const DefaultSizes& defaults) const {
    std::vector<Request> requests = calls_.requests(defaults);
    if (requests.empty()) throw std::runtime_error("name a routine, such as sgemm");
    return requests;
  }

  void add_kernel() {
    CLI::App& command = subcommand("kernel", "Print a call's plan and kernels without running it");
    calls_.add_to(command);
    command.callback([this] {
      const std::vector<Request> requests = required_requests(timing_sizes);
      const Queue queue(device_);
      for (const Request& request : requests) print_kernels(queue, request);
    });
  }

  void add_ktest() {
    CLI::App& command =
        subcommand("ktest", "Write a call's kernels and a standalone program that checks them");
    command
        .add_option("--out", ktest_.folder,
                    "The folder to write to; several calls get numbered folders inside it")
        ->required();
    command
        .add_option_function<std::string>(
            "--data",
            [this](const std::string& name) {
              ktest_.filling.data = find_name<Data>(data_names, name).value_or(Data::random);
            },
            "The inputs; random by default")
        ->check(CLI::IsMember(std::vector<std::string>(data_names.begin(), data_names.end())));
    command.add_option("--seed", ktest_.filling.seed, "For random inputs");
    command.add_flag("--force", ktest_.force, "Replace files that were edited");
    calls_.add_to(command);
    command.callback([this] {
      const std::vector<Request> requests = required_requests(checking_sizes);
      const Queue queue(device_);
      for (std::size_t number = 0; number < requests.size(); ++number) {
        KtestOptions options = ktest_;
        if (requests.size() > 1) options.folder /= std::to_string(number + 1);
        write_reproducer(queue, requests[number], options);
      }
    });
  }

  void add_tune() {
    CLI::App& command = subcommand(
        "tune", "Search for faster strategies: for a routine's classes of shapes, or for given sizes");
    command.add_option("--time", tune_.time, "Seconds for the whole search")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    command.add_option("--file", tune_.file, "The tuning file; by default the one that the library reads");
    command.add_option("--timeout", tune_.timeout, "Seconds after which a candidate is given up")
        ->check(CLI::PositiveNumber)
        ->capture_default_str();
    command.add_option("--jobs", tune_.jobs, "Processes that compile candidates")->check(CLI::Range(1, 64));
    command.add_flag("--for-kind", tune_.for_kind,
                     "Write rows for every device of this kind, ignoring the shipped ones");
    const CLI::Option* check =
        command.add_option("--check", "Only name the bad lines of the tuning file, or of this one")
            ->expected(0, 1);
    calls_.add_to(command);
    command.callback([this, check] {
      tune_.device = device_;
      if (*check && !check->results()[0].empty()) tune_.file = check->results()[0];
      if (tune_.file.empty()) tune_.file = settings().tuning_file;
      if (tune_.file.empty())
        throw std::runtime_error("there is no home folder; set KILN_TUNING_FILE or give --file");
      cl_device_id id = select_device(device_);
      succeeded_ = *check ? check_tuning_file(tune_.file, Queue(id), describe_device(id))
                          : tune(calls_.requests(timing_sizes), tune_);
    });
  }

  void add_cache() {
    CLI::App& command =
        *app_.add_subcommand("cache", "Show, warm or clear the disk cache of compiled kernels");
    command.require_subcommand(0, 1);
    command.add_subcommand("show", "Its folder and size; the default")->callback(show_cache);
    command.add_subcommand("clear", "Remove every entry")->callback(clear_cache);
    CLI::App& warm = with_device(
        *command.add_subcommand("warm", "Compile the kernels of the given calls, or of common ones"));
    calls_.add_to(warm);
    warm.callback([this] { succeeded_ = warm_cache(calls_.requests(timing_sizes), device_); });
    command.callback([&command] {
      if (command.get_subcommands().empty()) show_cache();
    });
  }

  CLI::App app_{"Kiln, a BLAS for OpenCL: benchmarks, generated kernels and tuning", "kiln"};
  std::string device_;
  CallOptions calls_;
  BenchOptions bench_;
  KtestOptions ktest_;
  TuneOptions tune_;
  bool succeeded_ = true;
};

}  // namespace
}  // namespace kiln

int main(int argc, char** argv) {
  std::vector<std::string> words = kiln::os::command_words(argc, argv);
  std::vector<char*> pointers(words.size() + 1);
  std::transform(words.begin(), words.end(), pointers.begin(), [](std::string& word) { return word.data(); });
  return kiln::Command().run(static_cast<int>(words.size()), pointers.data());
}
