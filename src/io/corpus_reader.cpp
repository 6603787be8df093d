#include "io/corpus_reader.hpp"

#include <fmt/format.h>

#include "io/decode.hpp"
#include "io/file_names.hpp"
#include "io/folder_reader.hpp"
#include "io/jsonl_reader.hpp"
#include "io/lines.hpp"

namespace rankfold {
namespace {

std::string format_of(const std::filesystem::path& path, const ReadOptions& options) {
  if (!options.format.empty()) {
    if (options.format == "txt" || options.format == "jsonl") return options.format;
    throw Error(ErrorKind::invalid_argument,
                fmt::format("--format must be txt, jsonl, npy or npz, not {}", options.format));
  }
  const std::string extension = content_extension(path);
  if (path == "-" || extension == ".txt") return "txt";
  if (extension == ".jsonl" || extension == ".ndjson") return "jsonl";
  throw Error(ErrorKind::invalid_input,
              fmt::format("cannot tell the format of {} from its name: give a folder or a .txt, .jsonl, .npy "
                          "or .npz file, or use --format",
                          path.string()));
}

Corpus read_file(const std::filesystem::path& path, const ReadOptions& options, const Monitor& monitor) {
  const std::string format = format_of(path, options);
  FileBytes text = read_text(path, options.encoding, monitor);
  Corpus corpus;
  if (format == "jsonl") {
    corpus = parse_json_lines(text, split_lines(text.view()), display_name(path), options);
  } else {
    if (options.format.empty() && text.view().starts_with("{\"")) {
      throw Error(
          ErrorKind::invalid_input,
          fmt::format("{} begins like JSON Lines; say --format jsonl, or --format txt", display_name(path)));
    }
    corpus.texts = split_lines(text.view());
    // Editors leave these, and as documents they would change every term's weight.
    while (!corpus.texts.empty() && corpus.texts.back().find_first_not_of(" \t") == std::string_view::npos)
      corpus.texts.pop_back();
    for (Index line = 1; line <= std::ssize(corpus.texts); ++line)
      corpus.ids.push_back(fmt::format_int(line).c_str());
  }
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
  if (!(options.text_field + options.id_field).empty() &&
      (is_folder || format_of(path, options) != "jsonl")) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("--text-field and --id-field are for JSON Lines, which {} is not", display_name(path)));
  }
  Corpus corpus =
      is_folder ? read_folder(path, options.encoding, monitor) : read_file(path, options, monitor);
  corpus.source = display_name(path);
  if (corpus.texts.empty())
    throw Error(ErrorKind::invalid_input, fmt::format("{} has no documents", corpus.source));
  return corpus;
}

}  // namespace rankfold
