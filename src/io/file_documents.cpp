#include "io/file_documents.hpp"

#include <fmt/core.h>

#include <optional>

#include "base/parallel.hpp"
#include "io/decode.hpp"
#include "io/decompress.hpp"
#include "io/file_names.hpp"

namespace rankfold {
namespace {

constexpr Index kFilesPerTask = 32;

/// Nothing for a binary file. A .txt file is never taken for one: it is text in some other encoding.
std::optional<FileBytes> to_document(FileBytes stored, const std::string& name, const std::string& encoding) {
  FileBytes bytes = decompress(std::move(stored), name, Monitor());
  const bool is_binary = has_nul_character(bytes.view(), encoding) || bytes.view().starts_with("%PDF-");
  if (is_binary && content_extension(name) != ".txt") return std::nullopt;
  return decode_text(std::move(bytes), encoding, name);
}

}  // namespace

std::string path_inside(const std::string& container, const std::string& file) {
  return container + (container.ends_with('/') ? "" : "/") + file;
}

Corpus documents_from_files(const std::string& container, const std::vector<std::string>& files,
                            const std::function<FileBytes(Index)>& stored_bytes, const std::string& encoding,
                            const Monitor& monitor) {
  const Index count = std::ssize(files);
  std::vector<std::optional<FileBytes>> documents(count);
  const Index tasks = std::max<Index>(task_count(count, 1), count / kFilesPerTask);
  parallel_for(tasks, [&](Index task) {
    const Range share = even_share(count, task, tasks);
    monitor.progress("reading", share.begin, count);
    for (Index i = share.begin; i < share.end; ++i)
      documents[i] = to_document(stored_bytes(i), path_inside(container, files[i]), encoding);
  });

  Corpus corpus;
  std::vector<std::string_view> skipped;
  for (Index i = 0; i < count; ++i) {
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
                    skipped.size(), skipped.size() == 1 ? "" : "s", container, skipped.front()));
  }
  return corpus;
}

}  // namespace rankfold
