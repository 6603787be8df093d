#include "base/parallel.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>

#include "base/team_size.hpp"

namespace rankfold {

namespace {

/// libgomp's threads do not survive a fork, and the child would wait for them for ever.
[[maybe_unused]] const int kForkHandler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

}  // namespace

int thread_count() { return omp_get_max_threads(); }

ThreadLimit::ThreadLimit(int threads) : previous_(thread_count()) {
  if (threads > 0) omp_set_num_threads(threads);
}

ThreadLimit::~ThreadLimit() { omp_set_num_threads(previous_); }

Index task_count(Index work, Index grain) {
  return std::clamp<Index>(work / std::max<Index>(grain, 1), 1, thread_count());
}

void parallel_for(Index tasks, const std::function<void(Index)>& body) {
  if (tasks == 1) return body(0);
  std::exception_ptr failure;
  std::atomic<Index> failed_task = tasks;
  // A thread's first task is the one with its own number, so that it meets the same rows, still in its cache,
  // from one operation to the next.
  std::atomic<Index> claimed = 0;
  thread_local TeamSize callers_team;
  TeamSize& team = callers_team;
  const bool is_nested = omp_get_level() > 0;
#pragma omp parallel num_threads(is_nested ? thread_count() : team.choose(thread_count()))
  {
    if (!is_nested) team.check_in();
    for (Index task = omp_get_thread_num(); task < failed_task; task = omp_get_num_threads() + claimed++) {
      try {
        body(task);
      } catch (...) {
#pragma omp critical(rankfold_parallel_failure)
        if (task < failed_task) {
          failed_task = task;
          failure = std::current_exception();
        }
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

Range weighted_share(std::span<const Index> offsets, Index item_cost, Index task, Index tasks) {
  const Index items = std::ssize(offsets) - 1;
  const auto cost_before = [&](const Index& offset) {
    return offset - offsets.front() + (&offset - offsets.data()) * item_cost;
  };
  const auto boundary = [&](Index share) -> Index {
    if (share == tasks) return items;
    const Index cost = cost_before(offsets.back()) / tasks * share;
    return std::partition_point(offsets.begin(), offsets.end(),
                                [&](const Index& offset) { return cost_before(offset) < cost; }) -
           offsets.begin();
  };
  return {boundary(task), boundary(task + 1)};
}

void parallel_ranges(Index size, Index grain, const std::function<void(Range)>& body) {
  const Index tasks = task_count(size, grain);
  parallel_for(tasks, [&](Index task) { body(even_share(size, task, tasks)); });
}

}  // namespace rankfold
