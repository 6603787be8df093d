#pragma once

#include <atomic>
#include <chrono>

namespace rankfold {

/// How many threads one caller's parallel loops should use. OpenMP's threads spin while they wait, so when
/// other programs want the same cores, a loop can cost a whole time slice. The team is then halved for a
/// while. That changes no result, since the tasks stay the same.
class TeamSize {
 public:
  using Clock = std::chrono::steady_clock;

  /// Before each loop, on the caller's thread.
  int choose(int most);

  /// On each thread of the team, at the start of the loop.
  void check_in();

 private:
  void judge(Clock::time_point now);

  Clock::time_point window_start_;
  bool is_sampling_ = false;
  /// The largest share of the last window that a thread spent waiting for a core, in percent.
  std::atomic<int> worst_wait_ = 0;
  int halvings_ = 0;
  Clock::time_point next_trial_;
  Clock::duration pause_{};
};

}  // namespace rankfold
