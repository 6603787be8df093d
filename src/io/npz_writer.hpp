#pragma once

#include <exception>
#include <initializer_list>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "io/output_file.hpp"

struct archive;

namespace rankfold {

enum class Layout { row_major, column_major };

/// An uncompressed zip archive of NumPy arrays and other files.
class NpzWriter {
 public:
  NpzWriter(const std::filesystem::path& path, const Monitor& monitor);
  ~NpzWriter();
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;

  /// Adds `name`.npy.
  template <class T>
  requires std::is_signed_v<T>
  void add_array(const std::string& name, const T* values, const std::vector<Index>& shape,
                 Layout layout = Layout::row_major) {
    std::size_t bytes = sizeof(T);
    for (const Index extent : shape) bytes *= extent;
    add_npy(name, (std::is_floating_point_v<T> ? "<f" : "<i") + std::to_string(sizeof(T)), shape, layout,
            {reinterpret_cast<const char*>(values), bytes});
  }

  /// Adds `name`.npy, a scalar of bytes.
  void add_string(const std::string& name, std::string_view value);

  void add_file(const std::string& name, std::initializer_list<std::string_view> parts);

  /// Finishes the archive and renames it into place.
  void commit();

 private:
  void add_npy(const std::string& name, const std::string& type, const std::vector<Index>& shape,
               Layout layout, std::string_view data);
  void check(Index status) const;

  OutputFile file_;
  /// What writing threw inside libarchive, through which it cannot unwind.
  std::exception_ptr failure_;
  bool abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
};

}  // namespace rankfold
