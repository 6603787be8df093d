#pragma once

#include <algorithm>
#include <filesystem>
#include <string>

namespace rankfold {

inline std::string lower_extension(const std::filesystem::path& path) {
  std::string extension = path.extension().string();
  std::ranges::transform(extension, extension.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  return extension;
}

/// The extension under that of any compression: ".jsonl" for "Posts.JSONL.gz".
inline std::string content_extension(const std::filesystem::path& path) {
  std::string last = lower_extension(path);
  const bool compressed = last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst";
  return compressed ? lower_extension(path.stem()) : last;
}

}  // namespace rankfold
