// Memory that is backed by a file, so that only the part in use needs to be resident.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/buffer.hpp"

namespace rankfold {

/// Sets where the calling thread's scratch files go, until the end of the scope. Empty stands for TMPDIR, or
/// else /var/tmp, since /tmp is often memory.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& path);
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

 private:
  const std::string* previous_;
};

/// Throws an error that names the size if the scratch folder has not that much room.
void require_scratch_space(Index bytes, std::string_view purpose);

/// A file without a name, which goes away with its last user, even after a kill.
class ScratchFile {
 public:
  ScratchFile();
  ~ScratchFile();
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  [[nodiscard]] Index size() const { return size_; }
  void append(std::string_view bytes);
  void write_at(Index offset, std::string_view bytes);
  void read_at(Index offset, std::span<std::byte> bytes);

  /// As map_file does.
  OwnedBytes map(Index padding = 0);

  /// Sets aside the disk space for that many bytes, and maps them so that changes are kept.
  OwnedBytes map_for_writing(Index bytes);

 private:
  void flush();
  [[noreturn]] void fail(int code) const;

  std::string folder_;
  int descriptor_;
  Index size_ = 0;
  /// The last bytes, which are not in the file yet.
  std::string pending_;
};

/// The first `bytes` of a file and then `padding` zeros. Changes last only until their pages are dropped.
OwnedBytes map_file(int descriptor, Index bytes, Index padding = 0);

template <class T>
Buffer<T> buffer_in_file(Index size) {
  return Buffer<T>(ScratchFile().map_for_writing(checked_product(size, kBytes<T>)));
}

bool is_mapped(const void* address);

/// Lets the pages of these bytes, and some around them, leave the process's memory. They come back when they
/// are used. Both do nothing to ordinary memory.
void drop_pages(std::string_view bytes);
void prefetch_pages(std::string_view bytes);

/// Drops the pages that a reader has passed.
class PageTrail {
 public:
  explicit PageTrail(const char* start) : start_(start) {}

  void reach(const char* place) {
    if (place - start_ >= Index{1} << 21) drop_pages({std::exchange(start_, place), place});
  }

 private:
  const char* start_;
};

/// Calls visit(some of the bytes) for all of them in order, and drops their pages afterwards.
template <class Visit>
void visit_bytes(std::string_view bytes, const Visit& visit) {
  constexpr std::size_t kStep = std::size_t{2} << 20;
  for (std::size_t at = 0; at < bytes.size(); at += kStep) {
    visit(bytes.substr(at, kStep));
    drop_pages(bytes.substr(at, kStep));
  }
}

}  // namespace rankfold
