#include <fmt/core.h>

#include "base/memory_budget.hpp"
#include "base/string_collector.hpp"
#include "io/checksum.hpp"
#include "io/id_list.hpp"
#include "io/manifest.hpp"
#include "io/shards.hpp"

namespace rankfold {
namespace {

namespace fs = std::filesystem;

/// What a document costs a solve by itself, in entries.
constexpr Index kRowCost = 16;

struct ListedShard {
  Index first_row = 0;
  Index documents = 0;
  Index nonzeros = 0;
  std::string checksum;

  [[nodiscard]] Index cost() const { return nonzeros + kRowCost * documents; }
};

std::vector<ListedShard> listed_shards(const NpzReader& index, const Json& manifest) {
  std::vector<ListedShard> shards;
  Index rows = 0;
  for (const Json& entry : manifest.at("shards")) {
    const ListedShard& shard =
        shards.emplace_back(ListedShard{rows, entry.at("documents"), entry.at("nonzeros"), entry.at("xxh3")});
    if (shard.documents < 0 || shard.documents > kMaxDimension - rows || shard.nonzeros < 0 ||
        shard.nonzeros > Index{1} << 40)
      index.fail("a shard has an impossible size");
    rows += shard.documents;
  }
  if (rows != manifest.at("documents")) index.fail("its shards do not add up to its documents");
  return shards;
}

class OpenShard {
 public:
  OpenShard(const fs::path& folder, const ListedShard& listed, bool has_ids, const Monitor& monitor)
      : stem_(folder / shard_name(listed.first_row)) {
    for (const char* suffix : kShardArrays) {
      const FileBytes& file = files_->emplace_back(map_stored_bytes(stem_ + suffix, monitor));
      arrays_.emplace_back(file.view(), stem_ + suffix);
    }
    Checksum checksum;
    for (const NpyArray& array : arrays_) checksum.add(array.bytes());
    if (has_ids) checksum.add(ids_.emplace(map_stored_bytes(stem_ + kShardIds, monitor)).view());
    if (fmt::format("{:016x}", checksum.value()) != listed.checksum) fail("its checksum is wrong");
  }

  [[nodiscard]] MatrixPart rows(const ListedShard& listed, Index cols) const {
    const Index* offsets = arrays_[0].in_place<Index>(listed.documents + 1);
    const auto* columns = arrays_[1].in_place<ColumnIndex>(listed.nonzeros);
    if (offsets[0] != 0 || offsets[listed.documents] != listed.nonzeros ||
        !std::is_sorted(offsets, offsets + listed.documents + 1))
      arrays_[0].fail("it does not rise from 0 to the number of entries");
    drop_pages(arrays_[0].bytes());
    const auto view = [&]<class T>(T /*type*/) {
      return AnyMatrixView(
          CsrView<T>{listed.documents, cols, offsets, columns, arrays_[2].in_place<T>(listed.nonzeros)});
    };
    return {arrays_[2].is_float32() ? view(float()) : view(double()), files_};
  }

  void collect_ids(Index count, Range wanted, StringCollector& ids) const try {
    if (!ids_) return;
    Index place = 0;
    read_ids(ids_->view(), [&](std::string_view id) {
      if (place >= wanted.begin && place < wanted.end) ids.push_back(id);
      if (++place % kElementGrain == 0) drop_pages(ids_->view());
    });
    if (place != count) fail(fmt::format("it has {} ids for {} documents", place, count));
  } catch (const Json::exception& error) {
    fail(std::string("its ids are damaged: ") + error.what());
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Error(ErrorKind::invalid_input, fmt::format("cannot read the shard {}.*: {}", stem_, cause));
  }

  std::string stem_;
  std::shared_ptr<std::vector<FileBytes>> files_ = std::make_shared<std::vector<FileBytes>>();
  std::vector<NpyArray> arrays_;
  std::optional<FileBytes> ids_;
};

/// The first row before which at least this much of the shard's cost lies.
Index row_at(const MatrixPart& shard, Index cost) {
  const auto* offsets = reinterpret_cast<const Index*>(shard.arrays().front().data());
  return std::partition_point(
             offsets, offsets + shard.rows(),
             [&](const Index& offset) { return offset + kRowCost * (&offset - offsets) < cost; }) -
         offsets;
}

}  // namespace

bool is_shard_folder(const fs::path& path) {
  std::error_code ignored;
  // Shards that have lost their index must not pass for a folder of documents.
  return !path.empty() && (fs::exists(path / kShardIndex, ignored) ||
                           fs::exists(path / (shard_name(0) + kShardArrays[0]), ignored));
}

Dataset read_shards(const fs::path& folder, const std::shared_ptr<const Group>& group,
                    const Monitor& monitor) {
  const NpzReader index(folder / kShardIndex, monitor);
  const Json details = require_format(index, kShardsFormat);
  const auto [shards, terms, has_ids] = with_json_errors(index, [&] {
    return std::tuple(listed_shards(index, details), details.at("terms").get<Index>(),
                      details.at("has_ids").get<bool>());
  });
  Index total = 0;
  for (const ListedShard& shard : shards) total += shard.cost();
  const auto boundary = [&](int rank) {
    return total / group->size() * rank + total % group->size() * rank / group->size();
  };
  Range own{boundary(group->rank()), boundary(group->rank() + 1)};
  const bool stays_in_files = is_large_for_memory(own.size() * (kBytes<ColumnIndex> + kBytes<double>));

  std::vector<MatrixPart> parts;
  StringCollector ids(stays_in_files);
  for (const ListedShard& listed : shards) {
    if (own.begin < listed.cost() && own.end > 0) {
      monitor.progress("reading", listed.first_row, shards.back().first_row + shards.back().documents);
      const OpenShard shard(folder, listed, has_ids, monitor);
      const MatrixPart whole = shard.rows(listed, terms);
      const Range rows{row_at(whole, own.begin), row_at(whole, own.end)};
      parts.push_back(rows_of(whole, rows));
      shard.collect_ids(listed.documents, rows, ids);
      whole.drop_pages();
    }
    own = {own.begin - listed.cost(), own.end - listed.cost()};
  }
  const auto labels = read_manifest(index, kShardsFormat, 0, terms).terms;
  try {
    check_dimensions(shards.empty() ? 0 : shards.back().first_row + shards.back().documents, terms);
    if (!stays_in_files && !parts.empty()) parts = {concatenate(parts, terms)};
    const bool is_ordinary = !stays_in_files && group->is_alone();
    return {is_ordinary ? HostMatrix(parts.front().view, parts.front().owner)
                        : HostMatrix(std::move(parts), terms, group),
            labels, std::make_shared<StringList>(ids.finish())};
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", folder.string(), error.what()));
  }
}

}  // namespace rankfold
