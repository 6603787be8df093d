// C++20 over topics.h. Include <rankfold/rankfold.hpp>.
#pragma once

#include <algorithm>
#include <rankfold/rankfold.hpp>

namespace rankfold {
inline namespace api {

using Query = Options<rankfold_query, rankfold_query_init>;
using ReportOptions = Options<rankfold_report_options, rankfold_report_options_init>;
using ChoiceOptions = Options<rankfold_choice_options, rankfold_choice_options_init>;

/// Borrows what a model was fitted on. Either may be empty.
struct Training : rankfold_training {
  explicit Training(const Matrix& fitted = {}, const Corpus& texts = {})
      : rankfold_training{sizeof(rankfold_training), fitted.get(), texts.get()} {}
};

/// A document with its row and id, or a term with its column and text.
struct Match {
  std::int64_t place;
  std::string name;
  /// A cosine, or a weight in a topic.
  double score;
};

inline std::string document_id(const Model& model, std::int64_t row) {
  const char* id = rankfold_model_document_id(model.get(), row);
  return id != nullptr ? id : std::to_string(row + 1);
}

[[nodiscard]] inline std::vector<rankfold_topic> topics(const Context& context, const Model& model,
                                                        const Training& training = Training()) {
  std::vector<rankfold_topic> all;
  all.reserve(model.info().k);
  const auto add = [](void* user, const rankfold_topic* topic) {
    static_cast<std::vector<rankfold_topic>*>(user)->push_back(*topic);
  };
  check(rankfold_model_topics(context.get(), model.get(), &training, add, &all));
  return all;
}

/// For each topic, its strongest documents of that sign.
[[nodiscard]] inline std::vector<std::vector<Match>> top_documents(const Context& context, const Model& model,
                                                                   std::int64_t count = 10,
                                                                   rankfold_pole pole = RANKFOLD_POSITIVE) {
  const rankfold_model_info info = model.info();
  count = std::min(count, std::max<std::int64_t>(info.documents, 1));
  std::vector<std::int64_t> rows(count > 0 ? info.k * count : 1);
  std::vector<double> weights(rows.size());
  check(rankfold_model_top_documents(context.get(), model.get(), pole, count, rows.data(), weights.data()));
  std::vector<std::vector<Match>> found(info.k);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (rows[at] >= 0) found[at / count].push_back({rows[at], document_id(model, rows[at]), weights[at]});
  }
  return found;
}

[[nodiscard]] inline std::vector<Match> similar(const Context& context, const Model& model, Query query) {
  query.count = std::min(query.count, std::max(model.info().documents, model.info().terms));
  std::vector<std::int64_t> places(std::max<std::int64_t>(query.count, 1));
  std::vector<double> cosines(places.size());
  check(rankfold_similar(context.get(), model.get(), &query, places.data(), cosines.data()));
  std::vector<Match> found;
  for (std::size_t at = 0; at < places.size() && places[at] >= 0; ++at) {
    found.push_back({places[at],
                     query.term != nullptr ? model.term(places[at]) : document_id(model, places[at]),
                     cosines[at]});
  }
  return found;
}

class Page : public Owner<rankfold_page, rankfold_page_free> {
 public:
  using Owner::Owner;

  [[nodiscard]] std::string_view html() const { return rankfold_page_html(get()); }
  void save(const Context& context, const std::filesystem::path& path) const {
    check(rankfold_page_save(context.get(), get(), path.c_str()));
  }
};

[[nodiscard]] inline Page report(const Context& context, const Model& model,
                                 const ReportOptions& options = {}) {
  return Page(rankfold_report, context.get(), model.get(), &options);
}

class Choice : public Owner<rankfold_choice, rankfold_choice_free> {
 public:
  using Owner::Owner;

  [[nodiscard]] rankfold_choice_info info() const {
    rankfold_choice_info result{};
    result.size = sizeof result;
    check(rankfold_choice_get_info(get(), &result));
    return result;
  }

  [[nodiscard]] Page plot(const Context& context) const {
    return Page(rankfold_choice_plot, context.get(), get());
  }
};

[[nodiscard]] inline Choice choose_k(const Context& context, const Matrix& matrix,
                                     const ChoiceOptions& options = {}) {
  return Choice(rankfold_choose_k, context.get(), matrix.get(), &options);
}

}  // namespace api
}  // namespace rankfold
