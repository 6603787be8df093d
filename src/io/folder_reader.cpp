#include "io/folder_reader.hpp"

#include <dirent.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "base/parallel.hpp"
#include "io/file_documents.hpp"
#include "io/file_names.hpp"

namespace rankfold {
namespace {

namespace fs = std::filesystem;

struct Folder {
  /// Its path from the root, as a prefix.
  std::string relative;
  /// The real paths of the folders that led here.
  std::vector<fs::path> ancestors;
};

struct FolderContent {
  std::vector<std::string> files;
  std::vector<Folder> folders;
};

/// Of what a link leads to. A broken link counts as a file, so that reading it gives the error.
fs::file_type type_of(const dirent& entry, const fs::path& folder) {
  if (entry.d_type == DT_REG) return fs::file_type::regular;
  const fs::file_status status = fs::status(folder / entry.d_name);
  return fs::exists(status) ? status.type() : fs::file_type::regular;
}

/// Nothing if a link has led back into one of the folder's ancestors. It uses readdir because
/// fs::directory_iterator parses each entry's whole path, which costs as much as reading a short file.
FolderContent list_folder(const fs::path& root, Folder folder) {
  const fs::path path = root / folder.relative;
  const fs::path real = fs::canonical(path);
  if (std::ranges::find(folder.ancestors, real) != folder.ancestors.end()) return {};
  folder.ancestors.push_back(real);
  const auto close = [](DIR* open) { closedir(open); };
  const std::unique_ptr<DIR, decltype(close)> entries(opendir(path.c_str()), close);
  FolderContent content;
  while (entries) {
    errno = 0;
    const dirent* entry = readdir(entries.get());
    if (entry == nullptr) break;
    std::string name = folder.relative + entry->d_name;
    if (is_hidden(name)) continue;
    const fs::file_type type = type_of(*entry, path);
    if (type == fs::file_type::directory) content.folders.push_back({name + '/', folder.ancestors});
    if (type == fs::file_type::regular) content.files.push_back(std::move(name));
  }
  if (const int code = errno; code != 0)
    throw fs::filesystem_error("", path, {code, std::generic_category()});
  return content;
}

/// The folders of each depth are listed in parallel.
std::vector<std::string> list_files(const fs::path& root) {
  std::vector<std::string> files;
  for (std::vector<Folder> level(1); !level.empty();) {
    std::vector<FolderContent> contents(level.size());
    parallel_for(std::ssize(level), [&](Index i) { contents[i] = list_folder(root, std::move(level[i])); });
    level.clear();
    for (FolderContent& content : contents) {
      std::ranges::move(content.files, std::back_inserter(files));
      std::ranges::move(content.folders, std::back_inserter(level));
    }
  }
  std::ranges::sort(files);
  return files;
}

/// About the bytes of its text. Reading it will give any error.
Index cost_of(const fs::path& file) {
  std::error_code failure;
  const auto size = static_cast<Index>(fs::file_size(file, failure));
  return Corpus::kDocumentCost + (failure ? 0 : size * (without_compression(file) != file ? 4 : 1));
}

}  // namespace

void read_folder(const fs::path& folder, const std::string& encoding, const Batches& batches,
                 const Monitor& monitor) {
  std::vector<std::string> files;
  try {
    files = list_files(folder);
  } catch (const fs::filesystem_error& error) {
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot read {}: {}", error.path1().string(), error.code().message()));
  }
  for (auto next = files.begin(); next != files.end();) {
    const auto first = std::exchange(next, batches.bytes == Batches::kWhole ? files.end() : next);
    for (Index bytes = 0; next != files.end() && bytes < batches.bytes; ++next)
      bytes += cost_of(folder / *next);
    const std::vector<std::string> names(std::make_move_iterator(first), std::make_move_iterator(next));
    ByteArena arena;
    const auto stored_bytes = [&](Index i) {
      return read_stored_bytes(path_inside(folder.native(), names[i]), arena);
    };
    Corpus corpus = documents_from_files(folder, names, stored_bytes, encoding, monitor);
    std::ranges::move(arena.release(), std::back_inserter(corpus.storage));
    batches.take(corpus);
  }
}

}  // namespace rankfold
