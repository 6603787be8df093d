#pragma once

#include <algorithm>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "base/sizes.hpp"

namespace rankfold {

/// The processes that share a job. Each must make the same calls in the same order, and a call throws on all
/// of them once one has failed. This base class is a process that works alone.
class Group {
 public:
  Group() = default;
  virtual ~Group() = default;
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  /// Among the processes on this machine.
  [[nodiscard]] virtual int local_rank() const { return 0; }

  /// Waits for all.
  virtual void meet() const {}

  /// Replaces the values by their sums over the processes.
  virtual void sum(std::span<double> /*values*/) const {}
  virtual void sum(std::span<float> /*values*/) const {}
  virtual void broadcast(std::span<std::byte> /*bytes*/, int /*root*/) const {}

  [[nodiscard]] bool is_alone() const { return size() == 1; }
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// Each process's value. Counts are exact up to 2^53.
  template <class Number>
  [[nodiscard]] std::vector<Number> each(Number own) const {
    std::vector<double> values(size());
    values[rank()] = static_cast<double>(own);
    sum(values);
    return {values.begin(), values.end()};
  }

  template <class Number>
  [[nodiscard]] Number total(Number own) const {
    auto value = static_cast<double>(own);
    sum({&value, 1});
    return static_cast<Number>(value);
  }

  [[nodiscard]] bool any(bool own) const { return total(own ? 1 : 0) > 0; }
  [[nodiscard]] bool all(bool own) const { return !any(!own); }

  /// The places of this process's `count` things, when those of all follow one another.
  [[nodiscard]] Range place_of(Index count) const {
    const std::vector<Index> counts = each(count);
    const Index first = std::accumulate(counts.begin(), counts.begin() + rank(), Index{0});
    return {first, first + count};
  }

  /// Gives every process the root's string or vector.
  template <class Sequence>
  void share(Sequence& sequence, int root = 0) const {
    sequence.resize(total(rank() == root ? sequence.size() : 0));
    broadcast(std::as_writable_bytes(std::span(sequence)), root);
  }
};

inline const std::shared_ptr<const Group>& alone() {
  static const auto kAlone = std::make_shared<const Group>();
  return kAlone;
}

}  // namespace rankfold
