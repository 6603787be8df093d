// Matrices that the caller has on a GPU, and results that stay there.
#include <gmock/gmock.h>

#include "runtime/devices.hpp"
#include "runtime/fit.hpp"
#include "support/matrices.hpp"
#include "support/on_gpu.hpp"
#include "topics/variance.hpp"

namespace rankfold::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

class GpuArrays : public DeviceTest {
 protected:
  template <class Integer, class T>
  void expect_every_form_to_give(const SmallMatrix& expected) {
    GivenArrays by_columns = caller_.sparse<Integer, T>(3, 2, {0, 2, 3}, {1, 0, 1}, {4, 3, 5});
    GivenArrays dense_by_columns = caller_.dense<T>(3, 2, {3, 4, 0, 0, 5, 0});
    by_columns.by_columns = dense_by_columns.by_columns = true;
    for (const GivenArrays& given :
         {caller_.sparse<Integer, T>(3, 2, {0, 1, 3, 3}, {0, 0, 1}, {3, 4, 5}),
          caller_.sparse<Integer, T>(3, 2, {0, 1, 3, 3}, {0, 0, 1}, {3, 4, 5}, 1),
          caller_.sparse<Integer, T>(3, 2, {0, 2, 5, 5}, {0, 0, 1, 0, 1}, {1, 2, 6, 4, -1}), by_columns,
          caller_.dense<T>(3, 2, {3, 0, 4, 5, 0, 0}), dense_by_columns}) {
      const HostMatrix matrix = caller_.matrix(given);
      EXPECT_FALSE(matrix.has_negative());
      EXPECT_THAT(fit_svd(device(), {matrix}, {{.rank = 2}}, {}).singular_values,
                  Pointwise(DoubleNear(1e-9), {std::sqrt(45.0), std::sqrt(5.0)}));
      EXPECT_EQ(relative_difference(to_small(matrix), expected), 0);
    }
  }

  std::string fault_of(const GivenArrays& given) {
    return error_of([&] { caller_.matrix(given).require_non_negative("NMF"); }, ErrorKind::invalid_input);
  }

  GpuCaller caller_{device(), gpu_module_of(GetParam())};
};

TEST_P(GpuArrays, EveryFormGivesTheSameMatrix) {
  const SmallMatrix expected = from_rows({{3, 0}, {4, 5}, {0, 0}});
  expect_every_form_to_give<std::int32_t, float>(expected);
  expect_every_form_to_give<std::int64_t, double>(expected);
  EXPECT_EQ(relative_difference(to_small(caller_.matrix(caller_.sparse<int, float>(2, 2, {0, 0, 0}, {}, {}))),
                                filled(2, 2, 0)),
            0);
}

TEST_P(GpuArrays, ArraysInTheRightFormAreBorrowed) {
  const GivenArrays given = caller_.sparse<int, float>(3, 2, {0, 1, 3, 3}, {1, 0, 1}, {3, 4, 5});
  const HostMatrix matrix = caller_.matrix(given);
  const GivenArrays& held = matrix.remote()->arrays();
  EXPECT_EQ(std::tie(held.offsets, held.indices, held.values),
            std::tie(given.offsets, given.indices, given.values));
}

TEST_P(GpuArrays, FaultsAreNamedWithTheirPlace) {
  EXPECT_THAT(fault_of(caller_.sparse<int, float>(2, 2, {0, 1, 2}, {0, 2}, {1, 1})),
              HasSubstr("row 1, column 2"));
  EXPECT_THAT(fault_of(caller_.sparse<Index, float>(2, 2, {0, 1, 2}, {0, Index{1} << 32}, {1, 1})),
              HasSubstr("indices[1]"));
  EXPECT_THAT(fault_of(caller_.sparse<int, float>(3, 2, {0, 2, 1, 2}, {0, 1}, {1, 1})),
              HasSubstr("decrease"));
  EXPECT_THAT(fault_of(caller_.sparse<int, float>(2, 2, {0, 1, 9}, {0, 1}, {1, 1})),
              HasSubstr("last offset is 9"));
  EXPECT_THAT(fault_of(caller_.dense<double>(2, 2, {1, 1, NAN, 1})), HasSubstr("row 1, column 0"));
  EXPECT_THAT(fault_of(caller_.dense<float>(2, 2, {1, -1, 1, 1})), HasSubstr("row 0, column 1"));

  const std::vector<float> on_the_host(4);
  GivenArrays given = caller_.dense(2, 2, on_the_host);
  given.values = on_the_host.data();
  EXPECT_THAT(error_of([&] { std::ignore = caller_.matrix(given); }, ErrorKind::invalid_argument),
              HasSubstr("not in a GPU's memory"));
}

TEST_P(GpuArrays, ResultsAreTheHostsAndStayOnTheGpu) {
  SmallMatrix entries = text_like(60, 45, 0.3, 1);
  entries *= 0x1p20;
  const auto cpu = open_device("cpu");
  for (const Dataset& host : {to_dataset(entries), to_dense_dataset(entries)}) {
    const Dataset remote{caller_.matrix(caller_.copy_of(host.matrix))};
    const auto expect_the_same = [&](const auto& fit) {
      const Model model = fit(device(), remote);
      const Model expected = fit(*cpu, remote);
      EXPECT_EQ(expected.on_gpu[0].values, nullptr);
      EXPECT_NEAR(model.energy, expected.energy, 1e-3);
      const std::array factors{&model.term_topics, &model.document_topics, &model.left_vectors};
      for (int i = 0; i < (model.kind == ModelKind::svd ? 3 : 2); ++i) {
        EXPECT_EQ(relative_difference(caller_.fetch(model.on_gpu.at(i)), to_small(*factors.at(i))), 0);
      }
      EXPECT_THAT(topic_variance(model, remote.matrix).shares,
                  Pointwise(DoubleNear(1e-6), topic_variance(model, host.matrix).shares));
      RemoteResult weights;
      const SmallMatrix on_host =
          to_small(AnyDenseMatrix(transform(device(), model, remote.matrix, &weights)));
      EXPECT_EQ(relative_difference(caller_.fetch(weights), on_host), 0);
      EXPECT_LT(relative_difference(on_host, to_small(AnyDenseMatrix(transform(*cpu, model, host.matrix)))),
                1e-5);
    };
    expect_the_same([](Device& on, const Dataset& data) {
      return fit_svd(on, data, {.options = {.rank = 3}, .keep_left_vectors = true, .center = true}, {});
    });
    expect_the_same([](Device& on, const Dataset& data) {
      return fit_nmf(on, data, {{.rank = 2, .max_iterations = 30}}, {});
    });
  }
}

std::vector<std::string> gpu_names() {
  std::vector<std::string> names = device_names();
  std::erase_if(names, [](const std::string& name) { return name == "cpu" || name == "reference"; });
  return names;
}

INSTANTIATE_TEST_SUITE_P(, GpuArrays, testing::ValuesIn(gpu_names()), device_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(GpuArrays);

}  // namespace
}  // namespace rankfold::test
