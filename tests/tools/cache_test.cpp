#include "runtime/disk_cache.hpp"
#include "tools/sandbox.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Cache = Sandbox;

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

TEST_F(Cache, ClearingRemovesNothingOfAnyoneElse) {
  write("notes.txt", "notes");
  DiskCache(folder, 1 << 20).store("key", "value");
  EXPECT_RUN("KILN_CACHE_DIR=. kiln cache", 0, " 1 entries");
  EXPECT_RUN("KILN_CACHE_DIR=. kiln cache clear", 0, " 0 entries");
  EXPECT_EQ(read("notes.txt"), "notes");
}

TEST_F(Cache, ServesALaterProcessAndSurvivesDamageOrAnUnusableFolder) {
  const std::string call = "KILN_LOG=details kiln bench saxpy 1000 --seconds 1e-6 --peers none";
  EXPECT_RUN("kiln cache warm saxpy 1000", 0, "1 entries");
  EXPECT_RUN(call, 0, "#   loaded ");
  EXPECT_RUN("truncate -s -100 cache/* && " + call, 0, "#   built ");
  EXPECT_RUN("touch file && KILN_CACHE_DIR=file/cache " + call, 0, "#   built ");
}

TEST_F(Cache, WarmingFailsOnAFullDiskAndLeavesNoPart) {
  const std::string on_a_full_disk =
      "mkdir -p cache && unshare --map-root-user --mount sh -ec "
      "'mount -t tmpfs -o size=4k full cache; head -c 4096 /dev/zero >cache/filler; ";
  if (run(on_a_full_disk + "'").status != 0) GTEST_SKIP() << "this user cannot mount a disk to fill";
  const Ran ran = run(on_a_full_disk + "kiln cache warm saxpy 1000'");
  EXPECT_EQ(ran.status, 1);
  EXPECT_TRUE(ran.says("No space left") && ran.says(" 0 entries") && !ran.says("ready")) << ran.output;
}

}  // namespace
}  // namespace kiln::test
