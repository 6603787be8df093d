#include "base/memory_budget.hpp"

#include <gtest/gtest.h>

#include <fstream>

namespace rankfold::test {
namespace {

class SpareMemory : public testing::Test {
 protected:
  void SetUp() override {
    write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 5000 kB\nSwapFree: 1000 kB\n");
  }
  void TearDown() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& content) {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << content;
  }

  std::filesystem::path root_ = testing::TempDir() + "rankfold-root-" + std::to_string(getpid());
};

TEST_F(SpareMemory, IsTheMachinesWithoutACgroup) { EXPECT_EQ(spare_memory(root_), 6000 * 1024); }

TEST_F(SpareMemory, IsTheLeastThatAnyParentCgroupHasLeftBesidesItsPageCache) {
  write("proc/self/cgroup", "0::/jobs/ours\n");
  write("sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  write("sys/fs/cgroup/jobs/memory.max", "900000\n");
  write("sys/fs/cgroup/jobs/memory.current", "800000\n");
  write("sys/fs/cgroup/jobs/memory.stat", "anon 500000\ninactive_file 200000\nactive_file 100000\n");
  EXPECT_EQ(spare_memory(root_), 400000);
}

TEST_F(SpareMemory, ReadsTheOlderCgroupsToo) {
  write("proc/self/cgroup", "5:cpu:/other\n4:memory:/container\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "700000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "100000\n");
  EXPECT_EQ(spare_memory(root_), 600000);
}

}  // namespace
}  // namespace rankfold::test
