#include "io/npz_reader.hpp"

#include <fmt/format.h>

#include "io/archive.hpp"

namespace rankfold {

NpzReader::NpzReader(const std::filesystem::path& path, const Monitor& monitor) : name_(display_name(path)) {
  const FileBytes bytes = read_bytes(path, monitor);

  for (ArchiveMember& member : unpack(bytes.view(), name_, ArchiveKind::npz, monitor))
    members_.emplace(member.name, std::move(member.content));
}

std::string_view NpzReader::file(const std::string& member) const {
  const auto found = members_.find(member);
  if (found == members_.end()) fail(fmt::format("it has no member {}", member));
  return found->second.view;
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
