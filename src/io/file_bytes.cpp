#include "io/file_bytes.hpp"

#include <archive.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace rankfold {
namespace {

constexpr Index kReadBlock = Index{1} << 16;
constexpr Index kBytesPerReport = Index{4} << 20;

}  // namespace

std::span<char> FileBytes::spare() {
  if (end_ + kPadding == buffer_.size()) {
    Buffer<char> larger(2 * buffer_.size());
    std::copy_n(buffer_.data(), end_, larger.data());
    buffer_ = std::move(larger);
  }
  return {buffer_.data() + end_, buffer_.end() - kPadding};
}

std::string display_name(const std::filesystem::path& path) {
  return path == "-" ? "standard input" : path.string();
}

FileBytes read_bytes(const std::filesystem::path& path, const Monitor& monitor) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(), archive_read_free);
  archive* reader = owner.get();
  // Not every filter: some would decode a plain post that quotes a uuencoded file.
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
  archive_read_support_filter_zstd(reader);
  archive_read_support_format_empty(reader);
  archive_read_support_format_raw(reader);

  const auto damaged = [&] {
    const char* cause = archive_error_string(reader);
    return Error(ErrorKind::invalid_input,
                 fmt::format("cannot read {}, which is damaged or cut short: {}", display_name(path),
                             cause != nullptr ? cause : "bad data"));
  };
  if (archive_read_open_filename(reader, path == "-" ? nullptr : path.c_str(), kReadBlock) != ARCHIVE_OK) {
    const int code = archive_errno(reader);
    if (code <= 0 || code == EILSEQ) throw damaged();
    throw Error(ErrorKind::invalid_input,
                fmt::format("cannot read {}: {}", display_name(path), std::generic_category().message(code)));
  }
  archive_entry* entry = nullptr;
  const int header = archive_read_next_header(reader, &entry);
  if (header == ARCHIVE_EOF) return FileBytes(0);
  if (header != ARCHIVE_OK) throw damaged();

  std::error_code no_size;
  const auto size = static_cast<Index>(std::filesystem::file_size(path, no_size));
  const Index stored = no_size ? 0 : size;
  const bool compressed = archive_filter_count(reader) > 1;
  FileBytes bytes(no_size ? kReadBlock : (compressed ? 4 : 1) * stored + 1);
  for (;;) {
    const std::span<char> spare = bytes.spare();
    const Index count = archive_read_data(reader, spare.data(), std::min(std::ssize(spare), kBytesPerReport));
    if (count < 0) throw damaged();
    if (count == 0) return bytes;
    bytes.grow(count);
    monitor.progress("reading", archive_filter_bytes(reader, -1), stored);
  }
}

}  // namespace rankfold
