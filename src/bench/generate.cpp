#include "bench/generate.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "api/gaussian.hpp"
#include "base/memory_budget.hpp"
#include "text/ranks.hpp"

namespace rankfold {
namespace {

/// Of the logarithm of a document's length.
constexpr double kLengthDeviation = 1.05;
/// Topic t is the main one of a share of documents that goes like (t + 1) to this power.
constexpr double kTopicDecay = -0.5;
/// The shares of a document's words that come from its main topic, and from that or its second.
constexpr double kMainShare = 0.3;
constexpr double kTopicalShare = 0.35;
constexpr double kZipfExponent = 2;
constexpr Index kWordsPerTopic = 1024;

/// SplitMix64 (Steele, Lea and Flood, 2014), started by Philox so that each document has its own stream.
class Draws {
 public:
  Draws(RandomStream stream, Index item) {
    const philox4x32_ctr_t counter = {{static_cast<std::uint32_t>(item), stream.draw, 0, 0}};
    const philox4x32_key_t key = {
        {static_cast<std::uint32_t>(stream.seed), static_cast<std::uint32_t>(stream.seed >> 32)}};
    const philox4x32_ctr_t bits = philox4x32(counter, key);
    state_ = std::uint64_t{bits.v[0]} << 32 | bits.v[1];
  }

  std::uint64_t bits() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }

  double uniform() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

 private:
  std::uint64_t state_;
};

/// Zipf and Mandelbrot's law: rank r of `count` has a probability that goes like (r + offset)^-kZipfExponent.
class Zipf {
 public:
  Zipf(Index count, double offset)
      : count_(count),
        offset_(offset),
        span_(1 - std::pow(1 + static_cast<double>(count) / offset, 1 - kZipfExponent)) {}

  [[nodiscard]] Index quantile(double share) const {
    return std::min(count_ - 1,
                    static_cast<Index>(offset_ * (std::pow(1 - share * span_, 1 / (1 - kZipfExponent)) - 1)));
  }

 private:
  Index count_;
  double offset_;
  double span_;
};

/// Log-normal lengths of at least 1 and at most `longest`, with exactly this sum. Returns them from place 1.
Buffer<Index> draw_lengths(const CorpusShape& shape, Index longest) {
  std::vector<double> sizes(shape.documents);
  parallel_ranges(shape.documents, 1024, [&](Range rows) {
    for (Index row = rows.begin; row < rows.end; ++row) {
      write_gaussian_group(RandomStream{shape.seed, 0}, row, 0, 1, &sizes[row]);
      sizes[row] = std::exp(kLengthDeviation * sizes[row]);
    }
  });
  Buffer<Index> lengths(shape.documents + 1);
  std::ranges::fill(lengths, 1);
  // What the cap cuts off is shared out again among the others.
  for (Index missing = shape.nonzeros - shape.documents; missing > 0;) {
    const double scale = static_cast<double>(missing) / std::accumulate(sizes.begin(), sizes.end(), 0.0);
    double owed = 0.5;
    for (Index row = 0; row < shape.documents; ++row) {
      const auto share = static_cast<Index>(owed += scale * sizes[row]);
      const Index taken = std::min({share, longest - lengths[row + 1], missing});
      owed -= static_cast<double>(share);
      missing -= taken;
      if ((lengths[row + 1] += taken) == longest) sizes[row] = 0;
    }
  }
  return lengths;
}

/// The distributions that words are drawn from, as tables of equally likely columns.
class Language {
 public:
  Language(const CorpusShape& shape, Index topics) : topics_(topics), topic_words_(topics * kWordsPerTopic) {
    std::vector<ColumnIndex> columns(shape.terms);
    std::iota(columns.begin(), columns.end(), 0);
    Draws draws({shape.seed, 1}, 0);
    for (Index i = 1; i < shape.terms; ++i) std::swap(columns[i], columns[draws.bits() % (i + 1)]);

    const auto terms = static_cast<double>(shape.terms);
    const Zipf common(shape.terms, terms / 230);
    const Zipf topical(shape.terms, terms / 40);
    // Each term has one place of its own, as real vocabularies end in words that occur once or twice.
    background_ = Buffer<ColumnIndex>(std::min<Index>(16 * shape.terms, kMaxDimension));
    parallel_ranges(background_.size(), 1024, [&](Range share) {
      for (Index i = share.begin; i < share.end; ++i) {
        background_[i] =
            columns[i < shape.terms ? i
                                    : common.quantile(static_cast<double>(i - shape.terms) /
                                                      static_cast<double>(background_.size() - shape.terms))];
      }
    });
    std::vector<ColumnIndex> words(std::clamp<Index>(shape.terms / 16, 1, 300));
    const Zipf within_topic(std::ssize(words), 25);
    for (Index topic = 0; topic < topics; ++topic) {
      for (ColumnIndex& word : words) word = columns[topical.quantile(draws.uniform())];
      for (Index i = 0; i < kWordsPerTopic; ++i) {
        topic_words_[topic * kWordsPerTopic + i] =
            words[within_topic.quantile(static_cast<double>(i) / kWordsPerTopic)];
      }
    }
  }

  [[nodiscard]] const ColumnIndex* draw_topic(Draws& draws) const {
    const double place = std::pow(draws.uniform(), 1 / (1 + kTopicDecay));
    return topic_words_.data() + static_cast<Index>(place * static_cast<double>(topics_)) * kWordsPerTopic;
  }

  [[nodiscard]] ColumnIndex draw_word(Draws& draws, const ColumnIndex* main,
                                      const ColumnIndex* second) const {
    const std::uint64_t bits = draws.bits();
    const double source = static_cast<std::uint32_t>(bits) * 0x1p-32;
    const ColumnIndex* topic = source < kMainShare ? main : second;
    const ColumnIndex* table = source < kTopicalShare ? topic : background_.data();
    return table[(bits >> 32) * (source < kTopicalShare ? kWordsPerTopic : background_.size()) >> 32];
  }

 private:
  Index topics_;
  Buffer<ColumnIndex> topic_words_;
  Buffer<ColumnIndex> background_;
};

void write_documents(const Language& language, const CorpusShape& shape, Index first_row, Range rows,
                     Csr<float>& matrix) {
  Ranker ranker;
  std::vector<std::int32_t> counts(shape.terms);
  for (Index row = rows.begin; row < rows.end; ++row) {
    Draws draws({shape.seed, 2}, first_row + row);
    const ColumnIndex* main = language.draw_topic(draws);
    const ColumnIndex* second = language.draw_topic(draws);
    const Range places = matrix.view().row(row);
    const std::span<ColumnIndex> words = ranker.keys(places.size());
    for (Index distinct = 0; distinct < places.size();) {
      words[distinct] = language.draw_word(draws, main, second);
      distinct += counts[words[distinct]]++ == 0 ? 1 : 0;
    }
    const std::span<const ColumnIndex> ranks = ranker.ranks();
    for (Index i = 0; i < places.size(); ++i) {
      matrix.columns[places.begin + ranks[i]] = words[i];
      matrix.values[places.begin + ranks[i]] = static_cast<float>(std::exchange(counts[words[i]], 0));
    }
  }
}

/// `offsets` are those of all the documents.
Csr<float> generate_rows(const Language& language, const CorpusShape& shape, std::span<const Index> offsets,
                         Range rows, const Monitor& monitor) {
  const Index first = offsets[rows.begin];
  const Index nonzeros = offsets[rows.end] - first;
  Csr<float> matrix(rows.size(), shape.terms, nonzeros);
  for (Index i = 0; i <= rows.size(); ++i) matrix.offsets[i] = offsets[rows.begin + i] - first;
  const Index tasks =
      std::max(task_count(nonzeros, kElementGrain), nonzeros / std::max(shape.terms, Index{1} << 22));
  parallel_for(tasks, [&](Index task) {
    monitor.progress("generating", first + nonzeros / tasks * task, shape.nonzeros);
    write_documents(language, shape, rows.begin, row_share(matrix.view(), task, tasks), matrix);
  });
  return matrix;
}

}  // namespace

HostMatrix generate_counts(const CorpusShape& shape, const Monitor& monitor) {
  check_dimensions(shape.documents, shape.terms);
  // Zipf's law would take ever longer to find the terms that a longer document lacks.
  const Index longest = shape.terms / 4;
  const auto refuse_if = [](bool is_wrong, const std::string& cause) {
    if (is_wrong) throw Error(ErrorKind::invalid_argument, cause);
  };
  refuse_if(longest == 0, "a generated corpus needs at least 4 terms");
  refuse_if(shape.nonzeros < shape.documents || shape.nonzeros > shape.documents * longest,
            fmt::format("{} documents of {} terms can have {} to {} nonzeros", shape.documents, shape.terms,
                        shape.documents, shape.documents * longest));
  refuse_if(shape.topics > shape.documents, "--topics may be at most the number of documents");
  require_memory(8 * static_cast<double>(2 * shape.documents + 9 * shape.terms), "the generated matrix");
  const Index bytes = checked_product(shape.nonzeros, kBytes<ColumnIndex> + kBytes<float>);
  const bool in_files = is_large_for_memory(bytes);
  if (in_files) require_scratch_space(bytes, "the generated matrix");
  const Language language(shape,
                          shape.topics > 0 ? shape.topics : std::clamp<Index>(shape.documents / 50, 1, 300));
  Buffer<Index> offsets = draw_lengths(shape, longest);
  offsets[0] = 0;
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  if (!in_files)
    return HostMatrix(generate_rows(language, shape, offsets.span(), {0, shape.documents}, monitor));
  std::vector<MatrixPart> parts(divide_up(bytes, 4 * piece_bytes()));
  for (Index part = 0; part < std::ssize(parts); ++part) {
    const Range rows = weighted_share(offsets.span(), 1, part, std::ssize(parts));
    parts[part] = copy_of({generate_rows(language, shape, offsets.span(), rows, monitor).view()}, true);
  }
  return {std::move(parts), shape.terms, alone()};
}

}  // namespace rankfold
