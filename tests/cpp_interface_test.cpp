// rankfold.hpp, and the library as a guest in someone else's process.
#include <gmock/gmock.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <future>
#include <random>
#include <rankfold/rankfold.hpp>

namespace {

using rankfold::Context;
using rankfold::Matrix;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class T, std::size_t kSize>
std::span<const T> all(const std::array<T, kSize>& values) {
  return values;
}

/// [[3, 0], [4, 5], [0, 0]] in every form.
template <class Integer, class T>
void expect_the_same_matrix() {
  const Context context;
  const std::array<Integer, 4> row_offsets{0, 1, 3, 3};
  const std::array<Integer, 3> columns{0, 0, 1};
  const std::array<Integer, 3> column_offsets{0, 2, 3};
  const std::array<Integer, 3> rows{0, 1, 1};
  const std::array<T, 3> values{3, 4, 5};
  const std::array<T, 6> by_rows{3, 0, 4, 5, 0, 0};
  const std::array<T, 6> by_columns{3, 4, 0, 0, 5, 0};
  const std::array matrices{context.sparse(3, 2, all(row_offsets), all(columns), all(values)),
                            context.dense(3, 2, all(by_rows)),
                            context.sparse(3, 2, all(column_offsets), all(rows), all(values), RANKFOLD_CSC),
                            context.dense(3, 2, all(by_columns), RANKFOLD_COLUMN_MAJOR)};
  EXPECT_EQ(matrices[0].template values<T>().data(), values.data());
  EXPECT_EQ(matrices[1].template values<T>().data(), by_rows.data());
  for (const Matrix& matrix : matrices) {
    const rankfold::Model model = context.svd(matrix, 1);
    const auto weights = model.document_topics<double>();
    EXPECT_THAT(std::vector(weights.begin(), weights.end()),
                ElementsAre(DoubleNear(3 / std::sqrt(2), 1e-9), DoubleNear(9 / std::sqrt(2), 1e-9), 0));
  }
}

TEST(CppInterface, TakesEveryLayoutAndWidthAndBorrowsWhatItCan) {
  expect_the_same_matrix<std::int32_t, float>();
  expect_the_same_matrix<std::int64_t, double>();
}

TEST(CppInterface, RefusesBadArrays) {
  const Context context;
  const std::array<std::int32_t, 2> offsets{0, 1};
  const std::array<std::int64_t, 1> huge{std::int64_t{1} << 32};
  const std::array<std::int64_t, 1> beyond{7};
  const std::array<float, 1> values{1};
  EXPECT_THAT([&] { return context.sparse(1, 2, all(offsets), all(huge), all(values)); },
              ThrowsMessage<rankfold::Error>(HasSubstr("indices[0] is 4294967296")));
  EXPECT_THAT([&] { return context.sparse(2, 1, all(offsets), all(beyond), all(values), RANKFOLD_CSC); },
              ThrowsMessage<rankfold::Error>(HasSubstr("column 7")));
  EXPECT_THAT([&] { return context.dense(2, 2, all(values)); },
              ThrowsMessage<rankfold::Error>(HasSubstr("there are 1 values")));
}

TEST(CppInterface, TransformsNewText) {
  const Context context;
  const std::vector<std::string> texts{"cats purr", "cats purr", "rockets fly", ""};
  const rankfold::Model model = context.nmf(context.vectorize(context.corpus(texts)), 2);
  EXPECT_THAT(context.top_terms(model, 1)[0][0].text, testing::AnyOf("cats", "purr"));
  const std::array fresh{"fly, rockets"};
  const Matrix weights = context.transform(model, context.corpus(fresh));
  EXPECT_THAT(std::vector(weights.values().begin(), weights.values().end()),
              ElementsAre(DoubleNear(0, 1e-6), DoubleNear(1, 1e-6)));
}

/// Large enough for every phase to use several threads.
class Guest : public testing::Test {
 protected:
  Guest() {
    std::mt19937 random(1);
    for (std::string& text : texts_) {
      for (int i = 0; i < 40; ++i) text += " w" + std::to_string(random() % (1 + random() % 3000));
    }
    options_.threads = 2;
  }

  [[nodiscard]] double solve() const {
    const Context context(options_);
    return context.svd(context.vectorize(context.corpus(texts_)), 3).singular_values()[2];
  }

  std::vector<std::string> texts_{3000};
  rankfold::ContextOptions options_;
};

TEST_F(Guest, SeparateContextsWorkFromSeparateThreads) {
  std::array<std::future<double>, 3> results;
  for (auto& result : results) result = std::async(std::launch::async, [this] { return solve(); });
  for (auto& result : results) EXPECT_EQ(result.get(), solve());
}

TEST_F(Guest, SurvivesFork) {
  const double before = solve();
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(solve() == before ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(solve(), before);
}

TEST_F(Guest, FollowsAndRestoresTheCallersThreadLimit) {
  const int callers = omp_get_max_threads();
  int seen = 0;
  options_.user = &seen;
  options_.on_progress = [](void* user, const char* /*phase*/, int64_t /*done*/, int64_t /*total*/) {
    *static_cast<int*>(user) = omp_get_max_threads();
    return 0;
  };
  omp_set_num_threads(3);
  for (const auto& [asked, expected] : {std::pair{0, 3}, std::pair{1, 1}}) {
    options_.threads = asked;
    EXPECT_GT(solve(), 0);
    EXPECT_EQ(seen, expected);
    EXPECT_EQ(omp_get_max_threads(), 3);
  }
  omp_set_num_threads(callers);
}

}  // namespace
