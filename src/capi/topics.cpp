// A model's topics, and search in their space.
#include <cmath>

#include "capi/training.hpp"
#include "io/decode.hpp"
#include "runtime/fit.hpp"
#include "text/vectorize.hpp"
#include "topics/names.hpp"
#include "topics/profile.hpp"
#include "topics/similar.hpp"
#include "topics/top_terms.hpp"

using namespace rankfold;
using namespace rankfold::capi;

namespace {

constexpr rankfold_query kQueryDefaults{.size = sizeof kQueryDefaults, .count = 10, .among = 5000};

/// Writes `count` pairs, of which those that are missing have the place -1.
template <class Entry>
void write_list(std::vector<Entry> list, Index count, int64_t* places, double* values) {
  list.resize(count, {-1, 0});
  for (const auto& [place, value] : list) {
    *places++ = place;
    *values++ = value;
  }
}

void write_top_rows(TopRows (*find)(const Model&, Pole, Index), const Model& model, const rankfold_pole& pole,
                    Index count, int64_t* places, double* weights) {
  const TopRows topics = find(model, static_cast<Pole>(enumerator(pole, RANKFOLD_NEGATIVE, "pole")),
                              at_least(count, 1, "--top"));
  for (Index j = 0; j < model.rank; ++j)
    write_list(topics[j], count, places + j * count, weights + j * count);
}

std::vector<double> weights_of_text(rankfold_context* context, const Model& model, std::string_view text,
                                    const Monitor& monitor) {
  if (!is_utf8(text)) throw Error(ErrorKind::invalid_input, "the query is not valid UTF-8");
  const HostMatrix row =
      vectorize_like(model.term_labels, {"the query", {text}}, monitor.without_warnings()).matrix;
  if (row.nonzeros() == 0) throw Error(ErrorKind::invalid_input, "the query has none of the model's terms");
  DenseMatrix<double> weights;
  context->devices.solve(row.nonzeros(), model.rank, monitor,
                         [&](Device& device) { weights = transform(device, model, row); });
  return {weights.data(), weights.data() + model.rank};
}

std::vector<Neighbor> search(rankfold_context* context, const Model& model, const rankfold_query& query,
                             const Monitor& monitor) {
  const std::array<const void*, 4> starts{query.text, query.document_id, query.weights, query.term};
  if (std::ranges::count(starts, nullptr) != 3)
    throw Error(ErrorKind::invalid_argument,
                "give exactly one thing to search by: a query, a document or a term");
  const Index count = at_least(query.count, 1, "--top");
  if (query.term != nullptr)
    return terms_near(model, find_term(model, query.term), count, at_least(query.among, 0, "--among"));
  if (query.document_id != nullptr)
    return documents_near(model, find_document(model, query.document_id), count);
  if (query.text != nullptr)
    return documents_near(model, weights_of_text(context, model, query.text, monitor), count);
  const std::span<const double> weights(query.weights, model.rank);
  if (!std::ranges::all_of(weights, [](double weight) { return std::isfinite(weight); }))
    throw Error(ErrorKind::invalid_input, "the query's weights must not be NaN or infinite");
  return documents_near(model, weights, count);
}

}  // namespace

rankfold_status rankfold_model_top_terms(rankfold_context* context, const rankfold_model* model,
                                         rankfold_pole pole, int64_t count, int64_t* columns,
                                         double* weights) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    write_top_rows(top_terms, *require(model, "model"), pole, count, require(columns, "columns"),
                   require(weights, "weights"));
  });
}

rankfold_status rankfold_model_top_documents(rankfold_context* context, const rankfold_model* model,
                                             rankfold_pole pole, int64_t count, int64_t* rows,
                                             double* weights) {
  return guard(context, [&](const Monitor& /*monitor*/) {
    write_top_rows(top_documents, with_documents(model), pole, count, require(rows, "rows"),
                   require(weights, "weights"));
  });
}

const char* rankfold_model_document_id(const rankfold_model* model, int64_t row) {
  return model != nullptr && row >= 0 && row < model->document_ids->size()
             ? (*model->document_ids)[row].data()
             : nullptr;
}

rankfold_status rankfold_model_coherence(rankfold_context* context, const rankfold_model* model,
                                         const rankfold_matrix* matrix, double* coherence) {
  return guard(context, [&](const Monitor& monitor) {
    std::ranges::copy(coherence_over(*require(model, "model"), *require(matrix, "matrix"), monitor),
                      require(coherence, "coherence"));
  });
}

rankfold_status rankfold_model_save_with_coherence(rankfold_context* context, const rankfold_model* model,
                                                   const rankfold_matrix* matrix, const char* path) {
  return guard(context, [&](const Monitor& monitor) {
    save_together(*context->group, model, require(path, "path"),
                  coherence_over(*require(model, "model"), *require(matrix, "matrix"), monitor), monitor);
  });
}

rankfold_status rankfold_model_topics(rankfold_context* context, const rankfold_model* model,
                                      const rankfold_training* training,
                                      void (*visit)(void*, const rankfold_topic*), void* user) {
  return guard(context, [&](const Monitor& monitor) {
    require(visit, "visit");
    const Model& fitted = with_documents(model);
    std::vector<double> coherence = best_coherence(fitted, training_of(fitted, training), monitor);
    coherence.resize(fitted.rank, NAN);
    Index place = 0;
    for (const TopicProfile& found : profile_topics(fitted)) {
      const rankfold_topic topic{sizeof topic,    found.share,   coherence[place++],
                                 found.documents, found.handful, found.duplicate_of};
      visit(user, &topic);
    }
  });
}

void rankfold_query_init(rankfold_query* query, size_t size) { write_struct(kQueryDefaults, query, size); }

rankfold_status rankfold_similar(rankfold_context* context, const rankfold_model* model,
                                 const rankfold_query* query, int64_t* places, double* cosines) {
  return guard(context, [&](const Monitor& monitor) {
    const rankfold_query given = read_struct(require(query, "query"), kQueryDefaults);
    write_list(search(context, with_documents(model), given, monitor), given.count, require(places, "places"),
               require(cosines, "cosines"));
  });
}
