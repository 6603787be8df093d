#include "runtime/verify.hpp"

#include <gmock/gmock.h>

#include "runtime/gpu_module.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace rankfold::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> with_verdict(const std::vector<Check>& checks, Verdict verdict) {
  std::vector<std::string> names;
  for (const Check& check : checks) {
    if (check.verdict == verdict) names.push_back(check.name);
  }
  return names;
}

Dataset three_topics() {
  SmallMatrix x = text_like(50, 3, 0.4, 1) * text_like(70, 3, 0.4, 2).transposed();
  return to_dataset(x += text_like(50, 70, 0.1, 3));
}

using Verify = DeviceTest;

TEST_P(Verify, EveryDeviceAgreesWithTheReference) {
  const Verification result = verify(device(), three_topics(), {{.rank = 3}}, {});
  EXPECT_THAT(with_verdict(result.checks, Verdict::pass),
              ElementsAre("singular_values", "term_subspace", "document_subspace", "residuals",
                          "orthogonality", "nmf_loss", "nmf_reported_loss", "nmf_top_terms"));
}

TEST_P(Verify, DegenerateMatricesRaiseNoFalseAlarm) {
  for (const SmallMatrix& x :
       {SmallMatrix::identity(30), filled(12, 9, 1), SmallMatrix(6, 5), random_matrix(20, 30, 1)}) {
    EXPECT_THAT(with_verdict(verify(device(), to_dataset(x), {{.rank = 3}}, {}).checks, Verdict::fail),
                IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(, Verify, testing::ValuesIn(device_names()), device_name);

class Tampering : public testing::Test {
 protected:
  Model svd(Index rank) { return fit_svd(*device_, data_, {{.rank = rank}, Precision::float64, true}, {}); }
  Model nmf() { return fit_nmf(*device_, data_, {{.rank = 3}, Precision::float64}, {}); }

  std::unique_ptr<Device> device_ = open_test_device("cpu");
  Dataset data_ = three_topics();
};

TEST_F(Tampering, AWrongValueFails) {
  Model model = svd(3);
  model.singular_values[1] *= 1.01;
  EXPECT_THAT(with_verdict(compare_svd(data_.matrix, model, svd(4)), Verdict::fail),
              ElementsAre("singular_values", "residuals"));
}

TEST_F(Tampering, AWrongVectorFails) {
  Model model = svd(3);
  std::get<DenseMatrix<double>>(model.term_topics)(5, 2) += 0.2;
  EXPECT_THAT(with_verdict(compare_svd(data_.matrix, model, svd(4)), Verdict::fail),
              ElementsAre("term_subspace", "residuals", "orthogonality"));
}

TEST_F(Tampering, ScrambledTopicsFail) {
  Model model = nmf();
  auto& terms = std::get<DenseMatrix<double>>(model.term_topics);
  std::reverse(terms.data(), terms.data() + terms.size());
  EXPECT_THAT(with_verdict(compare_nmf(data_.matrix, model, nmf()), Verdict::fail),
              ElementsAre("nmf_loss", "nmf_reported_loss", "nmf_top_terms"));
}

TEST(GpuModule, AMissingFileIsUnavailable) {
  EXPECT_THAT(error_of([] { load_gpu_module("/no/such/module.so"); }, ErrorKind::device_unavailable),
              testing::HasSubstr("missing"));
}

/// gpu-check sets the variable, so that a run without a GPU cannot pass for one with it.
TEST(Gpu, IsPresent) {
  if (std::getenv("RANKFOLD_REQUIRE_GPU") == nullptr) GTEST_SKIP() << "RANKFOLD_REQUIRE_GPU is not set";
  EXPECT_THAT(device_names(), Contains("gpu"));
}

}  // namespace
}  // namespace rankfold::test
