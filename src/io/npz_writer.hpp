#pragma once

#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include "io/npy.hpp"
#include "io/output_file.hpp"

struct archive;

namespace rankfold {

/// An uncompressed zip archive of NumPy arrays and other files.
class NpzWriter {
 public:
  explicit NpzWriter(OutputFile& file);
  ~NpzWriter();
  NpzWriter(const NpzWriter&) = delete;
  NpzWriter& operator=(const NpzWriter&) = delete;

  /// Adds `name`.npy.
  template <class T>
  void add_array(const std::string& name, const T* values, const std::vector<Index>& shape,
                 Layout layout = Layout::row_major) {
    Index count = 1;
    for (const Index extent : shape) count *= extent;
    add_file(name + ".npy", {npy_header(npy_type<T>(), shape, layout), bytes_of(values, count)});
  }

  void add_file(const std::string& name, std::initializer_list<std::string_view> parts);

  /// For content that is not in one place: `produce` hands over exactly `size` bytes.
  using Sink = std::function<void(std::string_view)>;
  void add_file(const std::string& name, Index size, const std::function<void(const Sink&)>& produce);

  /// Writes the directory that ends the archive.
  void finish();

 private:
  void check(Index status) const;

  OutputFile& file_;
  /// What writing threw inside libarchive, through which it cannot unwind.
  std::exception_ptr failure_;
  bool abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> zip_;
};

}  // namespace rankfold
