#include <gmock/gmock.h>

#include <cmath>

#include "runtime/fit.hpp"
#include "support/devices.hpp"
#include "support/hard_matrices.hpp"

namespace rankfold::test {
namespace {

using testing::HasSubstr;

class Nmf : public DeviceTest {
 protected:
  Model solve(const Dataset& data, const NmfOptions& options, Precision precision = Precision::automatic) {
    return fit_nmf(device(), data, {options, precision},
                   Monitor(nullptr, [&](const std::string& text) { warnings_ += text; }));
  }

  std::string warnings_;
};

/// W H - X, over `scale`.
SmallMatrix misfit(const Dataset& data, const Model& model, double scale = 1) {
  SmallMatrix difference =
      (to_small(model.document_topics) *= 1 / scale) * to_small(model.term_topics).transposed();
  return difference += to_small(data.matrix) *= -1 / scale;
}

double norm(const SmallMatrix& matrix) { return std::sqrt(inner_product(matrix, matrix)); }

/// The gradient's norm, without the parts that only the bound at zero holds back.
double free_gradient(SmallMatrix gradient, const SmallMatrix& factor) {
  for (Index i = 0; i < gradient.size(); ++i) {
    EXPECT_GE(factor.data()[i], 0);
    if (factor.data()[i] == 0) gradient.data()[i] = std::min(gradient.data()[i], 0.0);
  }
  return norm(gradient);
}

TEST_P(Nmf, ReachesAStationaryPointAndReportsItsError) {
  const Dataset data = to_dataset(text_like(60, 90, 0.15, 1));
  const SmallMatrix x = to_small(data.matrix);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    const Model model = solve(data, {.rank = 4}, precision);
    const SmallMatrix w = to_small(model.document_topics);
    const SmallMatrix h = to_small(model.term_topics);
    const SmallMatrix difference = misfit(data, model);
    EXPECT_TRUE(model.converged);
    EXPECT_NEAR(model.error, norm(difference), 1e-5 * model.error);
    EXPECT_NEAR(model.energy, 1 - std::pow(norm(difference) / norm(x), 2), 1e-5);
    EXPECT_LT(free_gradient(difference * h, w), 1e-4 * norm(x * h));
    EXPECT_LT(free_gradient(difference.transposed() * w, h), 1e-2 * norm(x.transposed() * w));
    for (Index j = 0; j < 4; ++j) {
      EXPECT_NEAR(h.squared_column_norm(j), 1, 1e-5);
      EXPECT_TRUE(j == 0 || w.squared_column_norm(j) <= w.squared_column_norm(j - 1));
    }
  }
}

TEST_P(Nmf, FitsExactlyAtEveryScale) {
  for (const double scale : {1e-30, 1.0, 10.0, 1e4, 1e30, 1e200}) {
    for (const Index size : {1, is_slow() ? 2 : 40}) {
      const Dataset data = to_dataset(shuffled(three_blocks(scale, size), 1));
      const Model model = solve(data, {.rank = 3});
      EXPECT_TRUE(model.converged);
      EXPECT_LT(model.error / scale, 1e-5 * static_cast<double>(size));
      EXPECT_LT(norm(misfit(data, model, scale)), 1e-5 * static_cast<double>(size));
    }
  }
}

TEST_P(Nmf, RecoversPlantedFactors) {
  const SmallMatrix x = text_like(50, 4, 0.4, 1) * text_like(70, 4, 0.4, 2).transposed();
  const Model model = solve(to_dataset(x), {.rank = 4});
  EXPECT_TRUE(model.converged);
  EXPECT_LT(model.error, 1e-6 * norm(x));
}

TEST_P(Nmf, OneEntry) {
  const Model model = solve(to_dataset(Entries{5, 4, {{2, 1, 3}}}), {.rank = 2});
  EXPECT_LT(model.error, 1e-6);
  EXPECT_EQ(model.dead_topics, 1);
}

TEST_P(Nmf, ReportsDeadTopics) {
  const Model ones = solve(to_dataset(filled(6, 5, 1)), {.rank = 3});
  EXPECT_LT(ones.error, 1e-6);
  EXPECT_EQ(ones.dead_topics, 2);
  EXPECT_THAT(warnings_, HasSubstr("2 of the 3 topics are empty"));
  const Model zeros = solve(to_dataset(SmallMatrix(6, 5)), {.rank = 2});
  EXPECT_EQ(zeros.error, 0);
  EXPECT_EQ(zeros.dead_topics, 2);
}

TEST_P(Nmf, SaysWhenItRunsOutOfIterations) {
  const Dataset data = to_dataset(patterned());
  const Model model = solve(data, {.rank = 8, .max_iterations = 2});
  EXPECT_FALSE(model.converged);
  EXPECT_EQ(model.iterations, 2);
  EXPECT_NEAR(model.error, norm(misfit(data, model)), 1e-5 * model.error);
}

TEST_P(Nmf, NamesANegativeEntry) {
  EXPECT_THAT(error_of(
                  [&] {
                    solve(to_dataset(from_rows({{1, 2, 0}, {3, 0, -4}})), {.rank = 1});
                  },
                  ErrorKind::invalid_input),
              HasSubstr("-4 in row 1, column 2"));
}

INSTANTIATE_TEST_SUITE_P(, Nmf, testing::ValuesIn(device_names()), device_name);

}  // namespace
}  // namespace rankfold::test
