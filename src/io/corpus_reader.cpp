#include "io/corpus_reader.hpp"

#include <fmt/format.h>

#include "io/archive_reader.hpp"
#include "io/decode.hpp"
#include "io/folder_reader.hpp"
#include "io/input_format.hpp"
#include "io/json_reader.hpp"
#include "io/limits.hpp"
#include "io/lines.hpp"
#include "io/table_reader.hpp"

namespace rankfold {
namespace {

Corpus parse_lines(std::string_view text, const std::string& name, bool format_was_given) {
  for (const auto& [start, kind, format] :
       {std::array{"{\"", "JSON Lines", "jsonl"}, std::array{"[{\"", "JSON", "json"},
        std::array{"%%MatrixMarket", "Matrix Market", "mtx"}}) {
    if (format_was_given || !text.starts_with(start)) continue;
    throw Error(ErrorKind::invalid_input,
                fmt::format("{} begins like {}; say --format {}, or --format txt", name, kind, format));
  }
  Corpus corpus;
  corpus.texts = split_lines(text);
  // Editors leave these, and as documents they would change every term's weight.
  while (!corpus.texts.empty() && trim(corpus.texts.back()).empty()) corpus.texts.pop_back();
  for (Index line = 1; line <= std::ssize(corpus.texts); ++line) {
    if (std::ssize(corpus.texts[line - 1]) > kMaxLineBytes) fail_at_line(name, line, too_long("the line"));
    corpus.ids.push_back(fmt::format_int(line).c_str());
  }
  return corpus;
}

Corpus parse_text(FileBytes& text, InputFormat format, const std::string& name, const ReadOptions& options,
                  const Monitor& monitor) {
  if (format == InputFormat::txt) return parse_lines(text.view(), name, !options.format.empty());
  if (format == InputFormat::jsonl) return parse_json_lines(text, name, options, monitor);
  if (format == InputFormat::json) return parse_json(text, name, options, monitor);
  return parse_table(text, name, format == InputFormat::tsv ? '\t' : ',', options, monitor);
}

void refuse_fields(const ReadOptions& options, const std::string& name) {
  if ((options.text_field + options.id_field).empty()) return;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("--text-field and --id-field are for JSON and tables, which {} is not", name));
}

/// For lines and files, which have no fields to take groups from.
void group_by_folder(Corpus& corpus, const std::string& field, bool has_files) {
  if (field != "folder" || !has_files) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("{} has no fields for --group-field{}", corpus.source,
                            has_files ? "; \"folder\" groups its files by their folders" : ""));
  }
  for (Index i = 0; i < corpus.ids.size(); ++i)
    corpus.groups.push_back(std::filesystem::path(corpus.ids[i]).parent_path().native());
}

Corpus read_file(const std::filesystem::path& path, const ReadOptions& options, const Monitor& monitor) {
  const std::string name = display_name(path);
  const InputFormat format = require_input_format(path, options.format);
  if (is_matrix(format))
    throw Error(ErrorKind::invalid_argument, fmt::format("{} is a matrix, not text", name));
  if (format == InputFormat::txt || format == InputFormat::archive) refuse_fields(options, name);
  if (format == InputFormat::archive) return read_archive(path, options.encoding, monitor);
  FileBytes text = decode_text(read_bytes(path, monitor), options.encoding, name);
  Corpus corpus = parse_text(text, format, name, options, monitor);
  corpus.storage.push_back(text.release());
  return corpus;
}

}  // namespace

Corpus read_corpus(const std::filesystem::path& path, const ReadOptions& options, const Monitor& monitor) {
  require_known_encoding(options.encoding);
  std::error_code failure;
  const bool is_folder = path != "-" && std::filesystem::is_directory(path, failure);
  if (failure)
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot read {}: {}", path.string(), failure.message()));
  if (is_folder && !options.format.empty()) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--format is for files, but {} is a folder", path.string()));
  }
  if (is_folder) refuse_fields(options, path);
  Corpus corpus =
      is_folder ? read_folder(path, options.encoding, monitor) : read_file(path, options, monitor);
  corpus.source = display_name(path);
  if (corpus.texts.empty())
    throw Error(ErrorKind::invalid_input, fmt::format("{} has no documents", corpus.source));
  if (!options.group_field.empty() && corpus.groups.size() == 0)
    group_by_folder(corpus, options.group_field,
                    is_folder || require_input_format(path, options.format) == InputFormat::archive);
  return corpus;
}

}  // namespace rankfold
