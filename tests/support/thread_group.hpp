// A group whose processes are threads. Only one runs at a time, since the GPU harness is not thread-safe.
#pragma once

#include <barrier>
#include <functional>
#include <mutex>
#include <thread>

#include "base/group.hpp"
#include "base/parallel.hpp"

namespace rankfold::test {

class ThreadGroup final : public Group {
 public:
  /// Calls body(group) as each rank. It must not throw on only some.
  static void run(int ranks, const std::function<void(const std::shared_ptr<const Group>&)>& body) {
    Meeting meeting(ranks);
    std::vector<std::jthread> threads;
    threads.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      threads.emplace_back([&, rank] {
        const std::scoped_lock turn(meeting.baton);
        const ThreadLimit one(1);
        body(std::make_shared<ThreadGroup>(meeting, rank));
      });
    }
  }

  struct Meeting {
    explicit Meeting(int ranks) : arrivals(ranks), offers(ranks) {}

    std::mutex baton;
    std::barrier<> arrivals;
    std::vector<const void*> offers;
  };

  ThreadGroup(Meeting& meeting, int rank) : meeting_(meeting), rank_(rank) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(meeting_.offers.size()); }

  void meet() const override {
    meeting_.baton.unlock();
    meeting_.arrivals.arrive_and_wait();
    meeting_.baton.lock();
  }

  void sum(std::span<double> values) const override { add(values); }
  void sum(std::span<float> values) const override { add(values); }

  void broadcast(std::span<std::byte> bytes, int root) const override {
    meeting_.offers[rank_] = bytes.data();
    meet();
    if (rank_ != root)
      std::copy_n(static_cast<const std::byte*>(meeting_.offers[root]), bytes.size(), bytes.begin());
    meet();
  }

 private:
  template <class T>
  void add(std::span<T> values) const {
    const std::vector<T> own(values.begin(), values.end());
    meeting_.offers[rank_] = own.data();
    meet();
    std::ranges::fill(values, 0);
    for (const void* offer : meeting_.offers)
      std::transform(values.begin(), values.end(), static_cast<const T*>(offer), values.begin(),
                     std::plus<>());
    meet();
  }

  Meeting& meeting_;
  int rank_;
};

}  // namespace rankfold::test
