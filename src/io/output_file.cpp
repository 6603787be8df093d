#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>

#include "io/file_names.hpp"

namespace rankfold {

OutputFile::OutputFile(const std::filesystem::path& target,
                       std::initializer_list<std::string_view> extensions, const Monitor& monitor)
    : name_(target), monitor_(monitor) {
  if (std::ranges::find(extensions, lower_extension(target)) == extensions.end()) {
    throw Error(ErrorKind::invalid_argument, fmt::format("cannot write {}: the name must end in {}",
                                                         name_.string(), fmt::join(extensions, " or ")));
  }
  // Through any link, which renaming would otherwise replace.
  std::error_code failure;
  target_ = std::filesystem::weakly_canonical(target, failure);
  if (failure) fail(ErrorKind::invalid_argument, failure.value());
  struct stat earlier {};
  const bool replaces = stat(target_.c_str(), &earlier) == 0;
  if (replaces && !S_ISREG(earlier.st_mode)) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("cannot write {}: it is not a regular file", name_.string()));
  }
  if (replaces && access(target_.c_str(), W_OK) != 0) fail(ErrorKind::invalid_argument, errno);

  temporary_ = target_.parent_path() / fmt::format(".rankfold-{:08x}.partial", std::random_device()());
  // A private file stays private.
  descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, replaces ? 0600 : 0666);
  if (descriptor_ < 0) fail(ErrorKind::invalid_argument, errno);
  if (replaces) fchmod(descriptor_, earlier.st_mode & 0777);
}

OutputFile::~OutputFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  constexpr std::size_t kBytesPerReport = std::size_t{4} << 20;
  while (!bytes.empty()) {
    monitor_.progress("writing", written_, 0);
    const Index count = ::write(descriptor_, bytes.data(), std::min(bytes.size(), kBytesPerReport));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(ErrorKind::io, errno);
    bytes.remove_prefix(count);
    written_ += count;
  }
}

void OutputFile::commit() {
  // Without the sync, a crash could leave the new name on a file whose data never reached the disk.
  if (fsync(descriptor_) != 0 || rename(temporary_.c_str(), target_.c_str()) != 0) fail(ErrorKind::io, errno);
  temporary_.clear();
}

void OutputFile::fail(ErrorKind kind, int code) const {
  throw Error(kind,
              fmt::format("cannot write {}: {}", name_.string(), std::generic_category().message(code)));
}

}  // namespace rankfold
