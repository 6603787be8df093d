#include "io/file_bytes.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "base/parallel.hpp"
#include "io/archive.hpp"
#include "io/decompress.hpp"
#include "io/file_names.hpp"

namespace rankfold {
namespace {

/// A huge page, so that no two threads wait for the same one to be cleared.
constexpr Index kReadBlock = Index{2} << 20;

class InputFile {
 public:
  explicit InputFile(const std::string& path)
      : path_(path), descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
  }
  ~InputFile() { close(descriptor_); }
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  /// Zero where the size is not known, and for standard input, which may be part way through its file.
  [[nodiscard]] Index size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail();
    return path_ != "-" && S_ISREG(status.st_mode) ? status.st_size : 0;
  }

  void fill(char* bytes, Range range) const {
    while (range.size() > 0) {
      const Index count = pread(descriptor_, bytes + range.begin, range.size(), range.begin);
      if (count < 0 && errno != EINTR) fail();
      if (count == 0)
        throw Error(ErrorKind::invalid_input, fmt::format("{} shrank while it was read", path_));
      range.begin += std::max<Index>(count, 0);
    }
  }

  [[nodiscard]] FileBytes map() const {
    return FileBytes(map_file(descriptor_, size(), FileBytes::kPadding));
  }

  [[nodiscard]] FileBytes read_stream(FileBytes bytes, const Monitor& monitor) const {
    Index total = 0;
    for (Index count = -1; count != 0; bytes.grow(std::max<Index>(count, 0))) {
      monitor.progress("reading", total += std::max<Index>(count, 0), 0);
      const std::span<char> spare = bytes.spare();
      count = read(descriptor_, spare.data(), spare.size());
      if (count < 0 && errno != EINTR) fail();
    }
    bytes.settle();
    return bytes;
  }

 private:
  [[noreturn]] void fail() const {
    const std::string cause = std::generic_category().message(errno);
    throw Error(ErrorKind::invalid_input, fmt::format("cannot read {}: {}", display_name(path_), cause));
  }

  const std::string& path_;
  int descriptor_;
};

FileBytes read_whole(const InputFile& file, const Monitor& monitor) {
  const Index size = file.size();
  if (size == 0) return file.read_stream(FileBytes(Index{1} << 12), monitor);
  FileBytes bytes(size);
  parallel_for(divide_up(size, kReadBlock), [&](Index block) {
    monitor.progress("reading", block * kReadBlock, size);
    file.fill(bytes.data(), {block * kReadBlock, std::min(size, (block + 1) * kReadBlock)});
  });
  bytes.grow(size);
  return bytes;
}

FileBytes only_member(std::string_view zip, const std::string& name, const Monitor& monitor) {
  std::vector<ArchiveMember> members = unpack(zip, name, ArchiveKind::zip, monitor);
  std::erase_if(members,
                [](const ArchiveMember& member) { return member.is_folder || is_hidden(member.name); });
  if (members.size() != 1) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("{} is named like one zipped file, but holds {}; to read it as a folder, take the "
                    "first extension out of its name",
                    name, members.size()));
  }
  const std::string_view content = members.front().content.view;
  FileBytes bytes(std::ssize(content));
  std::ranges::copy(content, bytes.data());
  bytes.grow(std::ssize(content));
  return bytes;
}

FileBytes unpacked(FileBytes stored, const std::filesystem::path& path, const Monitor& monitor) {
  if (names_zipped_file(path)) return only_member(stored.view(), path, monitor);
  return decompress(stored.view(), display_name(path), monitor).value_or(std::move(stored));
}

}  // namespace

FileBytes FileBytes::spooled() {
  FileBytes bytes(Index{1} << 19);
  bytes.spool_ = std::make_unique<ScratchFile>();
  return bytes;
}

void FileBytes::settle() {
  if (!spool_) return;
  spool_->append(view());
  *this = FileBytes(spool_->map(kPadding));
}

std::span<char> FileBytes::spare() {
  if (spool_ && end_ + kPadding == buffer_.size())
    spool_->append({buffer_.data(), buffer_.data() + std::exchange(end_, 0)});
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

HeldBytes read_stored_bytes(const std::string& path, ByteArena& arena) {
  const InputFile file(path);
  const Index size = file.size();
  if (size > ByteArena::kLargestPiece) return hold(read_whole(file, Monitor()));
  char* bytes = arena.take(size);
  file.fill(bytes, {0, size});
  return {std::string_view(bytes, size)};
}

FileBytes map_stored_bytes(const std::filesystem::path& path, const Monitor& monitor) {
  const InputFile file(path.native());
  return file.size() > 0 ? file.map() : file.read_stream(FileBytes::spooled(), monitor);
}

FileBytes map_bytes(const std::filesystem::path& path, const Monitor& monitor) {
  return unpacked(map_stored_bytes(path, monitor), path, monitor);
}

FileBytes read_bytes(const std::filesystem::path& path, const Monitor& monitor) {
  return unpacked(read_whole(InputFile(path.native()), monitor), path, monitor);
}

}  // namespace rankfold
