#include "base/team_size.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

namespace rankfold {
namespace {

using namespace std::chrono_literals;

constexpr auto kWindow = 12ms;
constexpr int kTolerableWait = 30;
constexpr TeamSize::Clock::duration kShortestPause = 25ms;
constexpr TeamSize::Clock::duration kLongestPause = 800ms;

/// How long this thread has been ready but without a core, or zero if the kernel does not say.
std::chrono::nanoseconds time_spent_waiting() {
  long long running = 0;
  long long waiting = 0;
  if (std::FILE* file = std::fopen("/proc/thread-self/schedstat", "re")) {
    if (std::fscanf(file, "%lld %lld", &running, &waiting) != 2) waiting = 0;
    std::fclose(file);
  }
  return std::chrono::nanoseconds(waiting);
}

}  // namespace

int TeamSize::choose(int most) {
  const Clock::time_point now = Clock::now();
  if (is_sampling_) judge(now);
  is_sampling_ = now - window_start_ >= kWindow;
  if (is_sampling_) window_start_ = now;
  while (halvings_ > 0 && most >> halvings_ == 0) --halvings_;
  return most >> halvings_;
}

void TeamSize::judge(Clock::time_point now) {
  if (worst_wait_.exchange(0) > kTolerableWait) {
    ++halvings_;
    pause_ = std::clamp(2 * pause_, kShortestPause, kLongestPause);
    next_trial_ = now + pause_;
  } else if (halvings_ == 0) {
    pause_ = pause_ * 7 / 8;
  }
  if (halvings_ > 0 && now >= next_trial_) {
    --halvings_;
    next_trial_ = now + pause_;
  }
}

void TeamSize::check_in() {
  if (!is_sampling_) return;
  thread_local Clock::time_point last_time;
  thread_local std::chrono::nanoseconds last_waiting;
  const Clock::time_point now = Clock::now();
  const std::chrono::nanoseconds waiting = time_spent_waiting();
  const Clock::duration elapsed = std::max<Clock::duration>(now - std::exchange(last_time, now), kWindow);
  const auto share = static_cast<int>(100 * (waiting - std::exchange(last_waiting, waiting)) / elapsed);
  for (int worst = worst_wait_; share > worst && !worst_wait_.compare_exchange_weak(worst, share);) {
  }
}

}  // namespace rankfold
