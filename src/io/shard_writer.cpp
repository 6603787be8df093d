#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <random>

#include "io/checksum.hpp"
#include "io/file_names.hpp"
#include "io/id_list.hpp"
#include "io/manifest.hpp"
#include "io/shards.hpp"

namespace rankfold {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(ErrorKind kind, const fs::path& name, const std::string& cause) {
  throw Error(kind, fmt::format("cannot write {}: {}", name.string(), cause));
}

bool is_shard_file(const std::string& name) {
  const std::size_t digits = std::min(name.find_first_not_of("0123456789"), name.size());
  const std::string kind = name.substr(digits);
  return name == kShardIndex || (digits == shard_name(0).size() &&
                                 (kind == kShardIds || std::ranges::count(kShardArrays, kind) > 0));
}

void require_replaceable(const fs::path& target, const fs::path& name) {
  std::error_code failure;
  if (!fs::exists(target, failure)) return;
  for (const fs::directory_entry& entry : fs::directory_iterator(target, failure)) {
    if (is_shard_file(entry.path().filename())) continue;
    fail(
        ErrorKind::invalid_argument, name,
        fmt::format("it holds {}, which is not a shard and would be lost", entry.path().filename().string()));
  }
  if (failure) fail(ErrorKind::invalid_argument, name, failure.message());
}

/// Leaves any earlier folder under the temporary name.
void swap_into_place(const fs::path& temporary, const fs::path& target, const fs::path& name) {
  if (std::rename(temporary.c_str(), target.c_str()) == 0) return;
  if (renameat2(AT_FDCWD, temporary.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
  // Network file systems cannot exchange.
  const fs::path aside = temporary.string() + "-earlier";
  if (std::rename(target.c_str(), aside.c_str()) != 0 ||
      std::rename(temporary.c_str(), target.c_str()) != 0 ||
      std::rename(aside.c_str(), temporary.c_str()) != 0)
    fail(ErrorKind::io, name, std::generic_category().message(errno));
}

}  // namespace

std::string shard_name(Index first_row) { return fmt::format("{:010}", first_row); }

bool names_shards(const fs::path& path) {
  return path.native().ends_with('/') || lower_extension(path) == ".shards" || is_shard_folder(path);
}

ShardWriter::ShardWriter(const fs::path& target, const Group& group, const Monitor& monitor)
    : name_(target), group_(group), monitor_(monitor) {
  std::error_code failure;
  target_ = fs::weakly_canonical(fs::absolute(target), failure);
  if (!target_.has_filename()) target_ = target_.parent_path();
  std::string folder = fmt::format(".rankfold-{:08x}.partial", std::random_device()());
  group.share(folder);
  if (group.is_root()) {
    if (!failure) require_replaceable(target_, name_);
    // Private shards stay private.
    if (!failure && fs::exists(target_, failure))
      fs::create_directory(target_.parent_path() / folder, target_, failure);
    if (!failure) fs::create_directory(target_.parent_path() / folder, failure);
    if (failure) fail(ErrorKind::invalid_argument, name_, failure.message());
  }
  temporary_ = target_.parent_path() / folder;
  group.meet();
  if (group.all(fs::is_directory(temporary_, failure))) return;
  if (group.is_root()) fs::remove(temporary_, failure);
  fail(ErrorKind::invalid_argument, name_, "its folder is not on a file system that all the processes share");
}

ShardWriter::~ShardWriter() {
  std::error_code ignored;
  if (group_.is_root()) fs::remove_all(temporary_, ignored);
}

void ShardWriter::add(Index first_row, const MatrixPart& rows, const StringList& ids, Index first_id) {
  const std::string stem = temporary_ / shard_name(first_row);
  const bool is_float32 = std::holds_alternative<CsrView<float>>(rows.view);
  const std::array types{npy_type<Index>(), npy_type<ColumnIndex>(),
                         is_float32 ? npy_type<float>() : npy_type<double>()};
  const Index nonzeros = rows.nonzeros();
  const std::array<std::string_view, 3> arrays = rows.arrays();
  Checksum checksum;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    OutputFile file(stem + kShardArrays.at(i), {".npy"}, monitor_);
    file.write(npy_header(types.at(i), {i == 0 ? rows.rows() + 1 : nonzeros}, Layout::row_major));
    visit_bytes(arrays.at(i), [&](std::string_view some) {
      file.write(some);
      checksum.add(some);
    });
    file.commit();
  }
  if (ids.size() > 0) {
    OutputFile file(stem + kShardIds, {".json"}, monitor_);
    write_ids(ids, {first_id, first_id + rows.rows()}, [&](std::string_view text) {
      file.write(text);
      checksum.add(text);
    });
    file.commit();
  }
  shards_.push_back({first_row, rows.rows(), nonzeros, checksum.value(), ids.size() > 0 ? 1 : 0});
}

ShardWriter::Totals ShardWriter::commit(Index terms, const TermLabels& labels,
                                        std::span<const double> factors) {
  std::vector<Shard> all;
  for (int sender = 0; sender < group_.size(); ++sender) {
    std::vector<Shard> some = shards_;
    group_.share(some, sender);
    all.insert(all.end(), some.begin(), some.end());
  }
  std::ranges::sort(all, {}, &Shard::first_row);
  Totals totals;
  Json list = Json::array();
  for (const Shard& shard : all) {
    totals = {totals.documents + shard.documents, totals.nonzeros + shard.nonzeros};
    list.push_back({{"documents", shard.documents},
                    {"nonzeros", shard.nonzeros},
                    {"xxh3", fmt::format("{:016x}", shard.checksum)}});
  }
  if (!group_.is_root()) return totals;
  OutputFile file(temporary_ / kShardIndex, {".npz"}, monitor_);
  NpzWriter archive(file);
  write_manifest(archive, kShardsFormat,
                 {{"documents", totals.documents},
                  {"terms", terms},
                  {"has_ids", all.front().has_ids != 0},
                  {"shards", list}},
                 labels, {}, factors);
  archive.finish();
  file.commit();
  require_replaceable(target_, name_);
  swap_into_place(temporary_, target_, name_);
  return totals;
}

}  // namespace rankfold
