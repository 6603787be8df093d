// How a solver's state outlives its process.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/small_matrix.hpp"

namespace rankfold {

/// Writes or reads, so that one function of a solver lists its state for both.
class StateArchive {
 public:
  StateArchive() = default;
  virtual ~StateArchive() = default;
  StateArchive(const StateArchive&) = delete;
  StateArchive& operator=(const StateArchive&) = delete;

  [[nodiscard]] virtual bool is_reading() const = 0;
  virtual void exchange_bytes(std::span<std::byte> bytes) = 0;

  template <class... Items>
  void operator()(Items&... items) {
    (exchange(items), ...);
  }

 private:
  template <class Number>
  requires std::is_arithmetic_v<Number>
  void exchange(Number& number) { exchange_bytes(std::as_writable_bytes(std::span(&number, 1))); }

  void exchange(std::vector<double>& values) {
    std::size_t size = values.size();
    exchange(size);
    values.resize(size);
    exchange_bytes(std::as_writable_bytes(std::span(values)));
  }

  /// It must have its shape already.
  void exchange(SmallMatrix& matrix) { exchange_bytes(std::as_writable_bytes(matrix.values())); }
};

using StateExchange = std::function<void(StateArchive&)>;

/// A solve is a series of stages, each a long loop. A resumed one runs the same code again: a stage takes up
/// its last state, and so one that had ended returns at once. This base class keeps nothing.
class Checkpoints {
 public:
  Checkpoints() = default;
  virtual ~Checkpoints() = default;
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;

  /// States serve only a solve of the same `form`, which names the precision and the order of the terms.
  virtual void begin_solve(const std::string& /*form*/) {}

  /// Reads the next stage's state, if there is one whose blocks have these sizes. Returns whether it did.
  virtual bool begin_stage(const std::vector<Index>& /*sizes*/, const StateExchange& /*state*/) {
    return false;
  }

  /// Between iterations, and after the last.
  virtual void save_if_due(const StateExchange& /*state*/) {}
  virtual void save(const StateExchange& /*state*/) {}

  static Checkpoints* none() {
    static Checkpoints nothing;
    return &nothing;
  }
};

}  // namespace rankfold
