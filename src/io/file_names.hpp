#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>

namespace rankfold {

inline std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; });
  return lower;
}

inline std::string lower_extension(const std::filesystem::path& path) {
  return ascii_lower(path.extension().native());
}

/// Whether a file or folder on this relative path is hidden, or is what macOS adds to a zip archive.
inline bool is_hidden(std::string_view path) {
  return path.starts_with('.') || path.find("/.") != std::string_view::npos || path.starts_with("__MACOSX");
}

/// Whether the name is like "posts.csv.zip": one file, with zip as its compression.
bool names_zipped_file(const std::filesystem::path& path);

/// "Posts.JSONL" for "Posts.JSONL.gz".
std::filesystem::path without_compression(const std::filesystem::path& path);

/// The extension under that of any compression: ".jsonl" for "Posts.JSONL.gz".
inline std::string content_extension(const std::filesystem::path& path) {
  return lower_extension(without_compression(path));
}

}  // namespace rankfold
