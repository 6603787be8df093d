#pragma once

#include <functional>

#include "base/group.hpp"
#include "rankfold/rankfold.h"

namespace rankfold::capi {

/// A group over the caller's callbacks. Before each exchange the processes meet, in one small sum that says
/// whether any has failed and whether all are about to do the same. One that fails comes to the next meeting
/// too, so no other waits for it in vain.
class CallbackGroup final : public Group {
 public:
  explicit CallbackGroup(const rankfold_group& table);

  [[nodiscard]] int rank() const override { return table_.rank; }
  [[nodiscard]] int size() const override { return table_.ranks; }
  [[nodiscard]] int local_rank() const override { return table_.local_rank; }
  void meet() const override { meet(0, nullptr); }
  void sum(std::span<double> values) const override { add(values, RANKFOLD_FLOAT64); }
  void sum(std::span<float> values) const override { add(values, RANKFOLD_FLOAT32); }
  void broadcast(std::span<std::byte> bytes, int root) const override;

  /// Runs the body. If it throws on any process, this throws the lowest one's error on all.
  void run_together(const std::function<void()>& body) const;

 private:
  /// `purpose` must be the same on all, unless one has a `failure`.
  void meet(std::size_t purpose, const Error* failure) const;
  [[noreturn]] void throw_first_failure(const Error* own) const;
  void check(int status) const;

  template <class T>
  void add(std::span<T> values, rankfold_precision precision) const;

  rankfold_group table_;
  /// Whether what is being thrown is being thrown on all.
  mutable bool all_know_ = false;
};

}  // namespace rankfold::capi
