#include "io/folder_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "io/file_documents.hpp"
#include "io/file_names.hpp"

namespace rankfold {
namespace {

namespace fs = std::filesystem;

/// Appends the files under root / relative. It follows links, but not back into one of its `ancestors`.
void list_files(const fs::path& root, const std::string& relative, std::vector<fs::path> ancestors,
                std::vector<std::string>& files) {
  const fs::path real = fs::canonical(root / relative);
  if (std::ranges::find(ancestors, real) != ancestors.end()) return;
  ancestors.push_back(real);
  for (const fs::directory_entry& entry : fs::directory_iterator(root / relative)) {
    const std::string& path = entry.path().native();
    std::string name = relative + path.substr(path.rfind('/') + 1);
    if (is_hidden(name)) continue;
    if (entry.is_directory()) {
      list_files(root, name + '/', ancestors, files);
    } else if (entry.is_regular_file() || !entry.exists()) {
      // A broken link is listed, so that reading it gives the error.
      files.push_back(std::move(name));
    }
  }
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
  const auto stored_bytes = [&](Index i) {
    return hold(read_stored_bytes(path_inside(folder, files[i]), Monitor()));
  };
  return documents_from_files(folder, files, stored_bytes, encoding, monitor);
}

}  // namespace rankfold
