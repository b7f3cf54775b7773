#include <thread>

#include "runtime/disk_cache.hpp"
#include "tools/sandbox.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Cache = Sandbox;

TEST_F(Cache, AnyDamageIsAMiss) {
  const std::string entry = encode_entry("key", std::string("va\0lue", 6));
  EXPECT_EQ(decode_entry("key", entry), std::string("va\0lue", 6));
  EXPECT_FALSE(decode_entry("kez", entry));
  EXPECT_FALSE(decode_entry("key", entry + 'x'));
  for (std::size_t at = 0; at < entry.size(); ++at) {
    std::string flipped = entry;
    flipped[at] ^= 1;
    EXPECT_FALSE(decode_entry("key", flipped)) << at;
    EXPECT_FALSE(decode_entry("key", entry.substr(0, at))) << at;
  }
}

TEST_F(Cache, IsPrivateAndDistrustsWhatOthersCouldWrite) {
  const DiskCache cache(folder / "new/cache", 1 << 20);
  cache.store("key", "value");
  const fs::path entry = cache.entries().at(0).path;
  for (const fs::path& path : {entry, cache.folder()})
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all, fs::perms::none) << path;
  EXPECT_EQ(cache.load("key"), "value");
  fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(cache.load("key"));
}

TEST_F(Cache, DropsTheLeastRecentlyUsedAndNothingOfAnyoneElse) {
  write("notes.txt", std::string(9000, 'n'));
  const DiskCache cache(folder, 2500);
  for (const char* key : {"used", "unused"}) cache.store(key, std::string(1000, 'v'));
  for (const DiskCache::Entry& entry : cache.entries())
    fs::last_write_time(entry.path, entry.used - std::chrono::hours(1));
  EXPECT_TRUE(cache.load("used"));
  cache.store("new", std::string(1000, 'v'));
  EXPECT_TRUE(cache.load("used") && cache.load("new"));
  EXPECT_FALSE(cache.load("unused"));
  EXPECT_RUN("KILN_CACHE_DIR=. kiln cache clear && ls", 0, "0 entries");
  EXPECT_EQ(read("notes.txt").size(), 9000U);
}

TEST_F(Cache, ConcurrentWritersNeverShowAPart) {
  const DiskCache cache(folder, 1 << 20);
  std::vector<std::jthread> threads;
  for (const char letter : {'a', 'b', 'c', 'd'}) {
    threads.emplace_back([&cache, letter] {
      for (int round = 0; round < 50; ++round) {
        cache.store("key", std::string(20000, letter));
        const std::string value = cache.load("key").value_or("missing");
        EXPECT_TRUE(value == std::string(20000, value[0]));
      }
    });
  }
}

TEST_F(Cache, ServesALaterProcessAndSurvivesDamageOrAnUnusableFolder) {
  const std::string call = "KILN_LOG=details kiln bench saxpy 1000 --seconds 1e-6 --peers none";
  EXPECT_RUN("kiln cache warm saxpy 1000", 0, "1 entries");
  EXPECT_RUN(call, 0, "#   loaded ");
  EXPECT_RUN("truncate -s -100 cache/* && " + call, 0, "#   built ");
  EXPECT_RUN("touch file && KILN_CACHE_DIR=file/cache " + call, 0, "#   built ");
}

}  // namespace
}  // namespace kiln::test
