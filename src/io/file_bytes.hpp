#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/mapped_memory.hpp"
#include "base/monitor.hpp"
#include "io/byte_arena.hpp"

namespace rankfold {

/// A file's content, followed by kPadding readable bytes.
class FileBytes {
 public:
  /// What simdjson may read past the end.
  static constexpr Index kPadding = 64;

  explicit FileBytes(Index capacity) : buffer_(capacity + kPadding) {}
  explicit FileBytes(OwnedBytes padded) : buffer_(std::move(padded)), end_(buffer_.size() - kPadding) {}

  /// For content that goes to a scratch file as it grows. Call `settle` before viewing it.
  static FileBytes spooled();
  void settle();

  /// For what is made from `source`: spooled if that is in a file, and otherwise in memory.
  static FileBytes made_from(std::string_view source, Index expected_size) {
    return is_mapped(source.data()) ? spooled() : FileBytes(expected_size);
  }

  [[nodiscard]] std::string_view view() const { return {buffer_.data() + begin_, buffer_.data() + end_}; }
  [[nodiscard]] char* data() { return buffer_.data() + begin_; }

  /// The start of `part`, which is a part of view().
  [[nodiscard]] char* writable(std::string_view part) { return data() + (part.data() - data()); }

  /// The unused space after the content, which it enlarges if there is none. `grow` claims what was filled.
  std::span<char> spare();
  void grow(Index bytes) { end_ += bytes; }
  void remove_prefix(Index bytes) { begin_ += bytes; }

  /// Views of the content stay valid.
  Buffer<char> release() { return std::move(buffer_); }

 private:
  Buffer<char> buffer_;
  Index begin_ = 0;
  Index end_ = 0;
  std::unique_ptr<ScratchFile> spool_;
};

/// Bytes that lie in `storage` or, if that is empty, in something that outlives them.
struct HeldBytes {
  std::string_view view;
  Buffer<char> storage;
};

inline HeldBytes hold(FileBytes bytes) { return {bytes.view(), bytes.release()}; }

/// How messages name a path, where "-" is standard input.
std::string display_name(const std::filesystem::path& path);

/// A file's bytes as they are stored. Those of a small one lie in the arena.
HeldBytes read_stored_bytes(const std::string& path, ByteArena& arena);

/// A file's bytes as they are stored, mapped and not read. What is not a file goes through a scratch file.
FileBytes map_stored_bytes(const std::filesystem::path& path, const Monitor& monitor);

/// As read_bytes, but the result is in a file, except for a zip archive.
FileBytes map_bytes(const std::filesystem::path& path, const Monitor& monitor);

/// Reads a file, or standard input for "-", and undoes gzip, bzip2, xz or zstd compression, or the zip of a
/// name like "posts.csv.zip".
FileBytes read_bytes(const std::filesystem::path& path, const Monitor& monitor);

}  // namespace rankfold
