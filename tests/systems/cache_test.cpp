// The disk cache on each system's files.
#include <thread>

#include "kiln/error.hpp"
#include "runtime/disk_cache.hpp"
#include "support/folder.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Cache = InFolder;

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

TEST_F(Cache, SavingSaysWhyItFailsAndStoringDoesNot) {
  write("file", "");
  const DiskCache in_a_file(folder / "file" / "cache", 1 << 20);
  EXPECT_FALSE(in_a_file.prepare());
  EXPECT_THROW(in_a_file.save("key", "value"), Error);
  EXPECT_NO_THROW(in_a_file.store("key", "value"));
  EXPECT_THROW(DiskCache(folder, 100).save("key", std::string(100, 'v')), Error);
}

}  // namespace
}  // namespace kiln::test
