#include "io/folder_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/parallel.hpp"
#include "io/decode.hpp"
#include "io/file_names.hpp"

namespace rankfold {
namespace {

namespace fs = std::filesystem;

/// Appends the files under root / relative. It follows links, but not back into one of its `ancestors`.
void list_files(const fs::path& root, const fs::path& relative, std::vector<fs::path> ancestors,
                std::vector<std::string>& files) {
  const fs::path real = fs::canonical(root / relative);
  if (std::ranges::find(ancestors, real) != ancestors.end()) return;
  ancestors.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(root / relative)) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with('.')) continue;
    if (entry.is_directory()) {
      list_files(root, relative / name, ancestors, files);
    } else if (entry.is_regular_file() || !entry.exists()) {
      // A broken link is listed, so that reading it gives the error.
      files.push_back(relative / name);
    }
  }
}

/// Nothing for a binary file. A .txt file is never taken for one: it is text in some other encoding.
std::optional<FileBytes> read_document(const fs::path& path, const std::string& encoding) {
  FileBytes text = convert_to_utf8(read_bytes(path, Monitor()), encoding, path);
  if (text.view().find('\0') != std::string_view::npos && content_extension(path) != ".txt")
    return std::nullopt;
  require_utf8_text(text.view(), path);
  return text;
}

}  // namespace

Corpus read_folder(const fs::path& folder, const std::string& encoding, const Monitor& monitor) {
  std::vector<std::string> files;
  try {
    list_files(folder, {}, {}, files);
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
  std::ranges::sort(files);

  std::vector<std::optional<FileBytes>> documents(files.size());
  parallel_for(std::ssize(files), [&](Index i) {
    monitor.progress("reading", i, std::ssize(files));
    documents[i] = read_document(folder / files[i], encoding);
  });

  Corpus corpus;
  std::vector<std::string_view> skipped;
  for (Index i = 0; i < std::ssize(files); ++i) {
    if (std::optional<FileBytes>& document = documents[i]) {
      corpus.texts.push_back(document->view());
      corpus.ids.push_back(files[i]);
      corpus.storage.push_back(document->release());
    } else {
      skipped.emplace_back(files[i]);
    }
  }
  if (!skipped.empty()) {
    monitor.warn(
        fmt::format("skipped {} binary file{} in {}, such as {} (UTF-16 text needs --encoding utf-16)",
                    skipped.size(), skipped.size() == 1 ? "" : "s", folder.string(), skipped.front()));
  }
  return corpus;
}

}  // namespace rankfold
