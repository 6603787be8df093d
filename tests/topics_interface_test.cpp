// topics.h and topics.hpp, which the sanitizers see only from here.
#include <gmock/gmock.h>

#include <cmath>
#include <rankfold/rankfold.hpp>

namespace rankfold {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Topics : public testing::Test {
 protected:
  static std::vector<std::string> make_texts() {
    std::vector<std::string> made;
    for (int i = 0; i < 90; ++i) {
      made.emplace_back(i % 3 == 0 ? "Cats purr, and cats nap in the café all day long"
                                   : "Rockets launch to orbit");
      if (i % 9 == 2) made.back() = std::string(400, '-') + " 東京 大学 研究 " + std::string(40'000, '.');
    }
    made.emplace_back();
    return made;
  }

  const std::vector<std::string> texts = make_texts();
  const Context context;
  const Corpus corpus = context.corpus(texts);
  const Matrix matrix = context.vectorize(corpus);
  const Model model = context.nmf(matrix, 3);
};

TEST_F(Topics, HaveCoherenceOnlyWithTheirTrainingData) {
  EXPECT_TRUE(std::isnan(topics(context, model).front().coherence));
  for (const Training& training : {Training(matrix), Training({}, corpus)}) {
    const std::vector<rankfold_topic> found = topics(context, model, training);
    EXPECT_THAT(found,
                ElementsAre(Field(&rankfold_topic::documents, 50), Field(&rankfold_topic::documents, 30),
                            Field(&rankfold_topic::documents, 10)));
    EXPECT_NEAR(found[1].coherence, 1, 1e-9);
    EXPECT_NEAR(found[1].share, 1.0 / 3, 1e-5);
  }
}

TEST_F(Topics, SearchLeavesOutTheQueryAndEmptyDocuments) {
  Query query;
  query.document_id = "1";
  query.count = 1000;
  const std::vector<Match> found = similar(context, model, query);
  ASSERT_EQ(found.size(), 89);
  EXPECT_EQ(found.front().name, "4");
  query.term = "purr";
  EXPECT_THAT([&] { (void)similar(context, model, query); }, ThrowsMessage<Error>(HasSubstr("exactly one")));
  query.document_id = nullptr;
  EXPECT_EQ(similar(context, model, query).front().name, "cats");
}

TEST_F(Topics, ReportsQuoteAndGroupDocuments) {
  const Training training(matrix, corpus);
  for (const std::string label : {"1999-12-", "other "}) {
    std::string groups;
    for (std::size_t i = 0; i < texts.size(); ++i) groups += label + std::to_string(10 + i % 20) + '\0';
    ReportOptions options;
    options.training = &training;
    options.groups = groups.data();
    options.group_bytes = groups.size();
    for (const Model& fitted : {context.nmf(matrix, 3), context.svd(matrix, 5)}) {
      const std::string page(report(context, fitted, options).html());
      EXPECT_NE(page.find(R"("","Rockets"," ","launch"," to ","orbit")"), std::string::npos);
      EXPECT_NE(page.find(R"("name":")" + label + "29"), std::string::npos);
    }
  }
}

TEST_F(Topics, TheSweepFindsThemAndCanBeCancelled) {
  ChoiceOptions options;
  options.low = 1;
  options.high = 6;
  EXPECT_EQ(choose_k(context, matrix, options).info().recommended, 3);
  ContextOptions cancelling;
  cancelling.on_progress = [](void* /*user*/, const char* /*phase*/, int64_t done, int64_t /*total*/) {
    return done >= 2 ? 1 : 0;
  };
  EXPECT_THAT([&] { (void)choose_k(Context(cancelling), matrix, options); },
              ThrowsMessage<Error>(HasSubstr("cancelled")));
}

}  // namespace
}  // namespace rankfold
