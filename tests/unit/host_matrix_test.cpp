#include <gmock/gmock.h>

#include <cmath>

#include "operators/compact_terms.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace rankfold::test {
namespace {

using testing::HasSubstr;

struct Arrays {
  std::vector<Index> offsets;
  std::vector<ColumnIndex> columns;
  std::vector<double> values;

  [[nodiscard]] HostMatrix matrix() const {
    return HostMatrix(
        CsrView<double>{std::ssize(offsets) - 1, 3, offsets.data(), columns.data(), values.data()});
  }

  [[nodiscard]] std::string error() const {
    return error_of([this] { static_cast<void>(matrix()); }, ErrorKind::invalid_input);
  }
};

TEST(HostMatrix, BorrowsCleanArrays) {
  const Arrays arrays{{0, 2, 2, 3}, {0, 2, 1}, {3, 1, 2}};
  EXPECT_EQ(std::get<CsrView<double>>(arrays.matrix().view()).values, arrays.values.data());
}

TEST(HostMatrix, SortsAndSumsInACopy) {
  const Arrays arrays{{0, 3, 5, 6}, {1, 0, 0, 2, 1, 2}, {1, 1, 2, 0, 2, 4}};
  const HostMatrix matrix = arrays.matrix();
  EXPECT_EQ(relative_difference(to_small(matrix), from_rows({{3, 1, 0}, {0, 2, 0}, {0, 0, 4}})), 0);
  EXPECT_EQ(matrix.scaled_squared_norm(), 30);
  EXPECT_THAT(arrays.columns, testing::ElementsAre(1, 0, 0, 2, 1, 2));
}

TEST(HostMatrix, NamesWhatIsWrongAndWhere) {
  EXPECT_THAT((Arrays{{0, 2, 1, 3}, {0, 1, 2}, {1, 1, 1}}).error(),
              HasSubstr("decrease from 2 to 1 in row 1"));
  EXPECT_THAT((Arrays{{1, 2}, {0, 1}, {1, 1}}).error(), HasSubstr("first row offset"));
  EXPECT_THAT((Arrays{{0, 1, 2}, {0, 3}, {1, 1}}).error(), HasSubstr("row 1, column 3"));
  EXPECT_THAT((Arrays{{0, 1, 2}, {-1, 0}, {1, 1}}).error(), HasSubstr("row 0, column -1"));
  EXPECT_THAT((Arrays{{0, 1, 2}, {0, 2}, {1, NAN}}).error(), HasSubstr("nan in row 1, column 2"));
  EXPECT_THAT((Arrays{{0, 1, 2}, {1, 2}, {INFINITY, 1}}).error(), HasSubstr("inf in row 0, column 1"));
}

TEST(CompactTerms, IsTheSameMatrixWithFewerColumns) {
  const SmallMatrix x = from_rows({{3, 0, 1, 0, -4, 5}, {0, 0, 2, 7, 0, 6}, {0, 0, 0, 0, 0, 8}});
  const Dataset data = to_dataset(x);
  const auto compact = CompactTerms<double>::of(data.matrix, Compaction::merge).value();
  const SmallMatrix y = to_small(HostMatrix(compact.view()));
  EXPECT_EQ(relative_difference(y, from_rows({{5, 1, 5, 0}, {6, 2, 0, 7}, {8, 0, 0, 0}})), 0);

  DenseMatrix<double> identity(4, 4);
  std::copy_n(SmallMatrix::identity(4).data(), 16, identity.data());
  const SmallMatrix expansion = to_small(AnyDenseMatrix(
      compact.expansion()->expand({identity.data(), identity.rows(), identity.cols(), identity.cols()})));
  EXPECT_LT(relative_difference(y * expansion.transposed(), x), 1e-15);
  EXPECT_LT(skewness(expansion), 1e-15);
}

}  // namespace
}  // namespace rankfold::test
