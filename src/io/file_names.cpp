#include "io/file_names.hpp"

#include "io/input_format.hpp"

namespace rankfold {

bool names_zipped_file(const std::filesystem::path& path) {
  if (lower_extension(path) != ".zip") return false;
  const std::string inner = lower_extension(path.stem());
  return !inner.empty() && find_format({}, inner).has_value();
}

std::filesystem::path without_compression(const std::filesystem::path& path) {
  const std::string last = lower_extension(path);
  const bool compressed =
      last == ".gz" || last == ".bz2" || last == ".xz" || last == ".zst" || names_zipped_file(path);
  return compressed ? std::filesystem::path(path).replace_extension() : path;
}

}  // namespace rankfold
