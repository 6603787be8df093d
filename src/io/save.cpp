#include "io/save.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <optional>

#include "base/parallel.hpp"
#include "io/file_names.hpp"
#include "io/npz_writer.hpp"

namespace rankfold {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormatVersion = 1;

void require_extension(const std::filesystem::path& path, bool allow_mtx) {
  const std::string extension = lower_extension(path);
  if (extension == ".npz" || (allow_mtx && extension == ".mtx")) return;
  throw Error(ErrorKind::invalid_argument, fmt::format("cannot write {}: the name must end in {}",
                                                       path.string(), allow_mtx ? ".npz or .mtx" : ".npz"));
}

/// An id may be a file's name, which need not be UTF-8.
std::string to_text(const Json& value) {
  return value.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_lines(const StringList& terms) {
  std::string lines;
  for (Index i = 0; i < terms.size(); ++i) lines.append(terms[i]).push_back('\n');
  return lines;
}

/// What matrices and models share: the labels, and a manifest that gains the text settings.
void finish_archive(NpzWriter& archive, const char* content, const Json& details, const TextLabels* labels) {
  Json manifest{
      {"format", content}, {"format_version", kFormatVersion}, {"written_by", "rankfold " RANKFOLD_VERSION}};
  manifest.update(details);
  if (labels != nullptr) {
    manifest["text"] = {
        {"tokenizer", "words"}, {"weight", labels->weighting}, {"stop_words", labels->stop_words}};
    if (!labels->idf.empty()) archive.add_array("idf", labels->idf.data(), {std::ssize(labels->idf)});
    archive.add_file("vocabulary.txt", {as_lines(labels->vocabulary)});
    Json ids = Json::array();
    for (Index i = 0; i < labels->document_ids.size(); ++i) ids.emplace_back(labels->document_ids[i]);
    archive.add_file("document_ids.json", {to_text(ids)});
  }
  archive.add_file("manifest.json", {to_text(manifest)});
  archive.commit();
}

template <class T>
void save_npz(const CsrView<T>& matrix, const TextLabels* labels, const std::filesystem::path& path,
              const Monitor& monitor) {
  NpzWriter archive(path, monitor);
  const std::array shape{matrix.rows, matrix.cols};
  archive.add_string("format", "csr");
  archive.add_array("shape", shape.data(), {2});
  archive.add_array("indptr", matrix.offsets, {matrix.rows + 1});
  archive.add_array("indices", matrix.columns, {matrix.nonzeros()});
  archive.add_array("data", matrix.values, {matrix.nonzeros()});
  finish_archive(archive, "rankfold-matrix", Json::object(), labels);
}

template <class T>
void save_matrix_market(const CsrView<T>& matrix, const TextLabels* labels, const std::filesystem::path& path,
                        const Monitor& monitor) {
  OutputFile file(path, monitor);
  file.write(fmt::format("%%MatrixMarket matrix coordinate real general\n{} {} {}\n", matrix.rows,
                         matrix.cols, matrix.nonzeros()));
  const Index pieces = divide_up(matrix.nonzeros() + 1, 2 * kElementGrain);
  std::vector<std::string> texts(thread_count());
  for (Index first = 0; first < pieces; first += std::ssize(texts)) {
    const Index count = std::min(std::ssize(texts), pieces - first);
    parallel_for(count, [&](Index task) {
      fmt::memory_buffer text;
      const Range rows = weighted_share(matrix.row_offsets(), 1, first + task, pieces);
      for (Index row = rows.begin; row < rows.end; ++row) {
        for (Index at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at) {
          fmt::format_to(fmt::appender(text), FMT_COMPILE("{} {} {}\n"), row + 1, matrix.columns[at] + 1,
                         matrix.values[at]);
        }
      }
      texts[task].assign(text.data(), text.size());
    });
    for (Index task = 0; task < count; ++task) file.write(texts[task]);
  }
  if (labels != nullptr) {
    OutputFile vocabulary(path.string() + ".vocabulary.txt", monitor);
    vocabulary.write(as_lines(labels->vocabulary));
    vocabulary.commit();
  }
  file.commit();
}

}  // namespace

void check_matrix_path(const std::filesystem::path& path) {
  require_extension(path, true);
  const Monitor silent;
  const OutputFile trial(path, silent);
}

void check_model_path(const std::filesystem::path& path) {
  require_extension(path, false);
  check_matrix_path(path);
}

void save_matrix(const Dataset& dataset, const std::filesystem::path& path, const Monitor& monitor) {
  require_extension(path, true);
  std::visit(
      [&]<class T>(const CsrView<T>& matrix) {
        const auto save = lower_extension(path) == ".mtx" ? save_matrix_market<T> : save_npz<T>;
        save(matrix, dataset.labels.get(), path, monitor);
      },
      dataset.matrix.view());
}

void save_model(const Model& model, const std::filesystem::path& path, const Monitor& monitor) {
  require_extension(path, false);
  NpzWriter archive(path, monitor);
  std::visit(
      [&](const auto& terms) {
        archive.add_array("components", terms.data(), {model.rank, model.terms}, Layout::column_major);
      },
      model.term_topics);
  std::visit(
      [&](const auto& documents) {
        archive.add_array("document_topics", documents.data(), {model.documents, model.rank});
      },
      model.document_topics);
  Json details{{"kind", model.kind == ModelKind::svd ? "svd" : "nmf"},
               {"k", model.rank},
               {"documents", model.documents},
               {"terms", model.terms},
               {"device", model.device},
               {"solver", model.solver},
               {"precision", model.is_float32() ? "f32" : "f64"},
               {"seed", model.seed},
               {"tol", model.tolerance},
               {"iterations", model.iterations},
               {"converged", model.converged},
               {"energy", model.energy},
               {"dead_topics", model.dead_topics}};
  if (model.kind == ModelKind::svd) {
    archive.add_array("singular_values", model.singular_values.data(), {model.rank});
    archive.add_array("residuals", model.residuals.data(), {model.rank});
  } else {
    details["error"] = model.error;
  }
  finish_archive(archive, "rankfold-model", details, model.labels.get());
}

}  // namespace rankfold
