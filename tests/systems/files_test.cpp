// Files, variables and the user's folders, in which the systems differ.
#include <future>

#include "kiln/error.hpp"
#include "os/os.hpp"
#include "support/folder.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Files = InFolder;

TEST_F(Files, KeepEveryByte) {
  const std::string bytes("\r\n\n\x1a\0\xff", 6);
  for (const Privacy privacy : {Privacy::usual, Privacy::owner_only}) {
    replace_file(folder / "größe", bytes, privacy);
    EXPECT_EQ(read("größe"), bytes);
  }
  EXPECT_EQ(read_own_file(folder / "größe", 6), bytes);
  EXPECT_EQ(fs::directory_iterator(folder)->path().filename().u16string(), u"größe");
}

TEST_F(Files, AreReplacedWhileAReaderHasThemOpen) {
  write("file", "old");
  os::File reader = os::open_to_read(folder / "file");
  std::future<void> replaced =
      std::async(std::launch::async, [&] { replace_file(folder / "file", "new", Privacy::usual); });
  // Windows waits for the reader, and the other systems do not.
  replaced.wait_for(std::chrono::milliseconds(100));
  EXPECT_EQ(read_text(reader.get(), "file", 100), "old");
  reader.reset();
  replaced.get();
  EXPECT_EQ(read("file"), "new");
}

TEST_F(Files, AFailureNamesTheFileAndLeavesNoPart) {
  fs::create_directories(folder / "taken" / "inner");
  try {
    replace_file(folder / "taken", "text", Privacy::usual);
    ADD_FAILURE() << "a folder was replaced";
  } catch (const Error& error) {
    EXPECT_TRUE(std::string_view(error.what()).starts_with((folder / "taken").string())) << error.what();
  }
  EXPECT_EQ(std::ranges::distance(fs::directory_iterator(folder)), 1);
}

TEST_F(Files, OnlyOneAppenderHasAFile) {
  os::File first = os::open_to_append_alone(folder / "journal");
  EXPECT_NE(first, nullptr);
  EXPECT_EQ(os::open_to_append_alone(folder / "journal"), nullptr);
  first.reset();
  EXPECT_NE(os::open_to_append_alone(folder / "journal"), nullptr);
}

TEST_F(Files, TheUsersFoldersComeFromTheSystemsVariables) {
  const auto with = [&](const char* name, fs::path (*home)()) {
    const std::string before(os::variable(name));
    os::set_variable(name, folder.string());
    fs::path found = home();
    os::set_variable(name, before);
    return found;
  };
#ifdef __APPLE__
  EXPECT_EQ(with("HOME", os::cache_home), folder / "Library/Caches");
  EXPECT_EQ(with("HOME", os::settings_home), folder / "Library/Application Support");
#else
  EXPECT_EQ(with(os::is_windows ? "LOCALAPPDATA" : "XDG_CACHE_HOME", os::cache_home), folder);
  EXPECT_EQ(with(os::is_windows ? "APPDATA" : "XDG_CONFIG_HOME", os::settings_home), folder);
#endif
}

}  // namespace
}  // namespace kiln::test
