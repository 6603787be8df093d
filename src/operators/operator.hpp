#pragma once

#include <functional>

#include "api/backend.hpp"

namespace rankfold {

/// The rows of X are documents and its columns are terms. A block lives on one side: it has a row for each.
enum class Side { documents, terms };

constexpr Side opposite(Side side) { return side == Side::documents ? Side::terms : Side::documents; }

struct Shape {
  Index documents = 0;
  Index terms = 0;
  Index nonzeros = 0;

  [[nodiscard]] Index size(Side side) const { return side == Side::documents ? documents : terms; }
  [[nodiscard]] Side short_side() const { return documents <= terms ? Side::documents : Side::terms; }
};

/// One of something for each side.
template <class Item>
struct PerSide {
  Item documents;
  Item terms;

  Item& operator[](Side side) { return side == Side::documents ? documents : terms; }
  const Item& operator[](Side side) const { return side == Side::documents ? documents : terms; }
};

/// The matrix X as solvers see it, wherever it lives.
template <class T>
class Operator {
 public:
  /// Receives some rows of X or Xᵀ and which rows they are.
  using ShardVisitor = std::function<void(const SparseRows<T>& shard, Range rows)>;

  Operator() = default;
  virtual ~Operator() = default;
  Operator(const Operator&) = delete;
  Operator& operator=(const Operator&) = delete;

  [[nodiscard]] virtual Shape shape() const = 0;
  [[nodiscard]] virtual double squared_norm() const = 0;

  /// out = X · in when `to` is the documents' side, and Xᵀ · in when it is the terms'.
  virtual void apply(Side to, BlockView<T> in, BlockView<T> out) const = 0;

  /// out = X · Xᵀ · in on the documents' side, and Xᵀ · X · in on the terms'.
  virtual void apply_normal(Side side, BlockView<T> in, BlockView<T> out) const = 0;

  /// Visits each row of X (documents) or of Xᵀ (terms) once, for the fused kernels.
  virtual void visit_shards(Side side, const ShardVisitor& visit) const = 0;
};

}  // namespace rankfold
