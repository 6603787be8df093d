#include "io/npz_reader.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>

namespace rankfold {

NpzReader::NpzReader(const std::filesystem::path& path, const Monitor& monitor) : name_(display_name(path)) {
  const FileBytes bytes = read_bytes(path, monitor);
  const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
  const auto check = [&](Index status) {
    const char* cause = archive_error_string(reader.get());
    if (status < 0)
      fail(fmt::format("it is not a whole .npz archive ({})", cause != nullptr ? cause : "bad data"));
    return status;
  };
  // Through the directory at the end, so that a file cut short between two members is noticed.
  archive_read_support_format_zip_seekable(reader.get());
  check(archive_read_open_memory(reader.get(), bytes.view().data(), bytes.view().size()));
  for (archive_entry* entry = nullptr;
       check(archive_read_next_header(reader.get(), &entry)) != ARCHIVE_EOF;) {
    // The declared size is believed only as far as the file's own size makes it plausible.
    FileBytes content(std::clamp<Index>(archive_entry_size(entry), 0, 8 * std::ssize(bytes.view())) + 1);
    for (Index count = 1; count > 0; content.grow(count)) {
      monitor.progress("reading", archive_filter_bytes(reader.get(), -1), std::ssize(bytes.view()));
      const std::span<char> spare = content.spare();
      count =
          check(archive_read_data(reader.get(), spare.data(), std::min<std::size_t>(spare.size(), 4 << 20)));
    }
    if (const char* member = archive_entry_pathname(entry)) members_.emplace(member, std::move(content));
  }
}

std::string_view NpzReader::file(const std::string& member) const {
  const auto found = members_.find(member);
  if (found == members_.end()) fail(fmt::format("it has no member {}", member));
  return found->second.view();
}

NpyArray NpzReader::array(const std::string& name) const {
  return {file(name + ".npy"), fmt::format("{} in {}", name, name_)};
}

std::string NpzReader::listing() const {
  std::vector<std::string_view> names;
  for (const auto& member : members_) names.emplace_back(member.first);
  return fmt::format("{:.300}", fmt::format("{}", fmt::join(names, ", ")));
}

void NpzReader::fail(const std::string& cause) const {
  throw Error(ErrorKind::invalid_input, fmt::format("cannot read {}: {}", name_, cause));
}

}  // namespace rankfold
