// Gives a test an empty folder, whose name no single Windows code page can spell.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>

#include "runtime/files.hpp"

namespace kiln::test {

class InFolder : public ::testing::Test {
 protected:
  InFolder() {
    do {
      folder =
          std::filesystem::temp_directory_path() / ("kiln-печь-窯-" + std::to_string(std::random_device()()));
    } while (!std::filesystem::create_directory(folder));
  }
  ~InFolder() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] std::string read(const std::filesystem::path& name) const {
    return read_file(folder / name, 1 << 24);
  }
  void write(const std::filesystem::path& name, std::string_view text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
  }

  std::filesystem::path folder;
};

}  // namespace kiln::test
