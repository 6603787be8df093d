#include "base/gather.hpp"

#include <fmt/format.h>

#include "base/memory_budget.hpp"
#include "base/string_collector.hpp"

namespace rankfold {
namespace {

/// On the root, the values of each process in turn.
template <class T>
Buffer<T> gather_values(const Group& group, std::span<const T> own) {
  const Index count = group.total(std::ssize(own));
  const Index size = group.is_root() ? count : 0;
  Buffer<T> all = is_large_for_memory(size * kBytes<T>) ? buffer_in_file<T>(size) : Buffer<T>(size);
  char* next = reinterpret_cast<char*>(all.data());
  pass_round(group, bytes_of(own), [&](std::string_view bytes) {
    if (!group.is_root()) return;
    next = std::ranges::copy(bytes, next).out;
    drop_pages({next - bytes.size(), next});
  });
  return all;
}

std::shared_ptr<const StringList> gather_strings(const Group& group, const StringList& own) {
  StringCollector all(is_large_for_memory(2 * group.total(std::ssize(own.bytes()))));
  pass_round(group, own.bytes(), [&](std::string_view bytes) {
    if (group.is_root()) all.append_joined(bytes);
  });
  return std::make_shared<StringList>(all.finish());
}

StringList part_of(const StringList& strings, Range places) {
  StringList part;
  for (Index i = places.begin; i < std::min(places.end, strings.size()); ++i) part.push_back(strings[i]);
  return part;
}

}  // namespace

void pass_round(const Group& group, std::string_view own,
                const std::function<void(std::string_view)>& receive) {
  constexpr Index kPieceBytes = Index{4} << 20;
  const std::vector<Index> sizes = group.each(std::ssize(own));
  std::string piece;
  for (int sender = 0; sender < group.size(); ++sender) {
    for (Index at = 0; at < sizes[sender]; at += kPieceBytes) {
      piece.resize(std::min(kPieceBytes, sizes[sender] - at));
      if (sender == group.rank()) drop_pages(own.substr(at, own.copy(piece.data(), piece.size(), at)));
      group.broadcast(std::as_writable_bytes(std::span(piece)), sender);
      receive(piece);
    }
  }
}

Dataset gather(const Dataset& shared) {
  const HostMatrix& matrix = shared.matrix;
  const Group& group = matrix.group();
  if (group.is_alone()) return shared;
  const Csr<double> own = concatenate<double>(matrix.own_parts(), matrix.cols(), 1);
  std::vector<Index> ends(own.offsets.begin() + (group.is_root() ? 0 : 1), own.offsets.end());
  const Index entries_before = group.place_of(own.values.size()).begin;
  for (Index& end : ends) end += entries_before;
  Csr<double> whole(1, matrix.cols(), 0);
  Buffer<Index> offsets = gather_values<Index>(group, ends);
  whole.columns = gather_values(group, own.columns.span());
  whole.values = gather_values(group, own.values.span());
  std::ranges::fill(whole.offsets, 0);
  if (group.is_root()) whole.offsets = std::move(offsets);
  return {HostMatrix(std::move(whole)), shared.terms, gather_strings(group, *shared.document_ids)};
}

Model gather(const Group& group, const Model& own) {
  Model whole{static_cast<const FitFacts&>(own)};
  whole.term_labels = own.term_labels;
  whole.document_ids = gather_strings(group, *own.document_ids);
  const Index documents = group.total(own.documents);
  whole.documents = group.is_root() ? documents : 0;
  std::visit(
      [&]<class T>(const DenseMatrix<T>& terms) {
        DenseMatrix<T> copy(terms.rows(), terms.cols());
        std::copy_n(terms.data(), terms.size(), copy.data());
        whole.term_topics = std::move(copy);
        const auto& weights = std::get<DenseMatrix<T>>(own.document_topics);
        whole.document_topics = DenseMatrix<T>(
            whole.documents, own.rank, gather_values(group, std::span(weights.data(), weights.size())));
      },
      own.term_topics);
  return whole;
}

Dataset own_share(const Dataset& whole, const std::shared_ptr<const Group>& group) {
  const HostMatrix sparse = whole.matrix.as_sparse();
  const Range rows = std::visit(
      [&](const auto& view) { return row_share(view, group->rank(), group->size()); }, sparse.view());
  // A copy, so that the rest can be freed.
  const MatrixPart own = copy_of(rows_of({sparse.view()}, rows), false);
  return {HostMatrix({own}, sparse.cols(), group), whole.terms,
          std::make_shared<StringList>(part_of(*whole.document_ids, rows))};
}

void keep_own_share(Corpus& whole, const Group& group) {
  const Range own = weighted_share(whole.starts(), Corpus::kDocumentCost, group.rank(), group.size());
  whole.texts = {whole.texts.begin() + own.begin, whole.texts.begin() + own.end};
  whole.ids = part_of(whole.ids, own);
  whole.groups = part_of(whole.groups, own);
}

Dataset join(const Dataset* own, const std::shared_ptr<const Group>& group) {
  const std::vector<Index> widths = group->each(own != nullptr ? own->matrix.cols() : 0);
  const Index cols = std::ranges::max(widths);
  if (std::ranges::count(widths, 0) + std::ranges::count(widths, cols) < group->size()) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("the processes' matrices must have the same columns, but they have {}",
                            fmt::join(widths, ", ")));
  }
  const auto labels = own != nullptr ? own->terms : std::make_shared<TermLabels>();
  std::string terms(labels->vocabulary.bytes());
  group->share(terms, static_cast<int>(std::ranges::max_element(widths) - widths.begin()));
  if (own != nullptr && terms != labels->vocabulary.bytes()) {
    throw Error(ErrorKind::invalid_input,
                "the processes' matrices have different vocabularies; vectorize the text with the group");
  }
  // Ids that only some have, or that each has numbered from 1, would name the wrong documents.
  return {HostMatrix(own != nullptr ? own->matrix.as_sparse().own_parts() : std::vector<MatrixPart>(), cols,
                     group),
          labels};
}

}  // namespace rankfold
