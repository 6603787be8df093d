#include "io/archive_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "io/archive.hpp"
#include "io/file_documents.hpp"
#include "io/file_names.hpp"
#include "io/input_format.hpp"

namespace rankfold {
namespace {

/// As on Linux.
constexpr int kMaxLinkDepth = 40;

/// Links to folders can multiply a few members without end.
constexpr Index kMaxLinkedFiles = Index{1} << 20;

std::string as_prefix(const std::string& folder) {
  return folder.empty() || folder == "." ? "" : folder + '/';
}

/// The folder that was packed, as a prefix: the member that holds all the others, or else their one top
/// folder.
std::string packed_folder(const std::vector<ArchiveMember>& members) {
  std::optional<std::string> common;
  for (const ArchiveMember& member : members) {
    const std::string path = member.is_folder ? as_prefix(member.name) : member.name;
    const std::size_t base = path.rfind('/') + 1;
    // macOS puts its own files beside the folder.
    if (path.starts_with("__MACOSX") || path.compare(base, 2, "._") == 0) continue;
    if (!common) common = path;
    common->erase(std::ranges::mismatch(*common, path).in1, common->end());
    common->erase(common->rfind('/') + 1);
  }
  const std::string deepest = common.value_or("");
  const bool is_member = std::ranges::any_of(members, [&](const ArchiveMember& member) {
    return member.is_folder && as_prefix(member.name) == deepest;
  });
  return is_member ? deepest : deepest.substr(0, deepest.find('/') + 1);
}

/// The files that unpacking the archive and walking through the result would find.
class Listing {
 public:
  struct File {
    std::string id;
    std::string_view content;
  };

  Listing(const std::vector<ArchiveMember>& members, const std::string& name) : name_(name) {
    // Of two with one name, the later is the one that unpacking leaves.
    for (const ArchiveMember& member : members) {
      if (!member.is_folder) by_name_.insert_or_assign(member.name, &member);
    }
    for (const ArchiveMember& member : members) {
      if (member.is_folder) by_name_.emplace(member.name, nullptr);
    }
    const std::string root = packed_folder(members);
    add_folder(root, "", {});
    std::ranges::sort(files_, {}, &File::id);
  }

  [[nodiscard]] const std::vector<File>& files() const { return files_; }

 private:
  /// `through` holds the links to folders that led here.
  void add_folder(const std::string& prefix, const std::string& id_prefix,
                  std::vector<std::string_view> through) {
    for (auto at = by_name_.lower_bound(prefix); at != by_name_.end() && at->first.starts_with(prefix);
         ++at) {
      std::string id = id_prefix + std::string(at->first.substr(prefix.size()));
      if (at->second == nullptr || is_hidden(id)) continue;
      const bool is_linked = !through.empty() || !at->second->link.empty();
      if (is_linked && (++linked_files_ > kMaxLinkedFiles || std::ssize(through) > kMaxLinkDepth))
        fail(id, "is reached through too many links");
      if (at->second->link.empty()) {
        files_.push_back({std::move(id), at->second->content.view});
        continue;
      }
      const std::string& target = follow_links(*at->second, id);
      if (const auto found = by_name_.find(target); found != by_name_.end() && found->second != nullptr) {
        files_.push_back({std::move(id), found->second->content.view});
      } else {
        through.push_back(at->first);
        add_linked_folder(target, id, through);
        through.pop_back();
      }
    }
  }

  void add_linked_folder(const std::string& folder, const std::string& id,
                         const std::vector<std::string_view>& through) {
    const std::string prefix = as_prefix(folder);
    const bool leads_back =
        std::ranges::any_of(through, [&](std::string_view link) { return link.starts_with(prefix); });
    if (leads_back) return;
    const auto first = by_name_.lower_bound(prefix);
    if (!by_name_.contains(folder) && (first == by_name_.end() || !first->first.starts_with(prefix)))
      fail(id, fmt::format("is a link to {}, which is not in the archive", folder));
    add_folder(prefix, id + '/', through);
  }

  /// The name at the end of the links that begin at `start`.
  [[nodiscard]] const std::string& follow_links(const ArchiveMember& start, const std::string& id) const {
    const ArchiveMember* member = &start;
    for (int depth = 0; !member->link.empty(); ++depth) {
      if (depth == kMaxLinkDepth) fail(id, "is a link that leads in a circle");
      const auto found = by_name_.find(member->link);
      if (found == by_name_.end() || found->second == nullptr) return member->link;
      member = found->second;
    }
    return member->name;
  }

  [[noreturn]] void fail(const std::string& id, const std::string& cause) const {
    throw Error(ErrorKind::invalid_input, fmt::format("{} {}", path_inside(name_, id), cause));
  }

  const std::string& name_;
  /// Null for a folder.
  std::map<std::string_view, const ArchiveMember*> by_name_;
  std::vector<File> files_;
  Index linked_files_ = 0;
};

}  // namespace

Corpus read_archive(const std::filesystem::path& path, const std::string& encoding, const Monitor& monitor) {
  const std::string name = display_name(path);
  FileBytes bytes = read_bytes(path, monitor);
  std::vector<ArchiveMember> members = unpack(bytes.view(), name, ArchiveKind::tar_or_zip, monitor);
  const Listing listing(members, name);
  const std::vector<Listing::File>& files = listing.files();
  if (files.size() == 1 && find_format(files[0].id, "").value_or(InputFormat::txt) != InputFormat::txt) {
    throw Error(
        ErrorKind::invalid_input,
        fmt::format("{} holds only {}, which would be one document; unpack it first", name, files[0].id));
  }
  std::vector<std::string> ids;
  ids.reserve(files.size());
  for (const Listing::File& file : files) ids.push_back(file.id);
  Corpus corpus = documents_from_files(
      name, ids, [&](Index i) { return HeldBytes{files[i].content}; }, encoding, monitor);
  corpus.storage.push_back(bytes.release());
  for (ArchiveMember& member : members) corpus.storage.push_back(std::move(member.content.storage));
  return corpus;
}

}  // namespace rankfold
