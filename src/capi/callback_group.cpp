#include "capi/callback_group.hpp"

#include <fmt/core.h>

#include <array>

namespace rankfold::capi {
namespace {

/// MPI counts in an int.
constexpr std::size_t kMostPerCall = std::size_t{1} << 28;

/// Fixed, so that it travels in one broadcast.
struct Failure {
  ErrorKind kind;
  std::array<char, 2000> message;
};

}  // namespace

CallbackGroup::CallbackGroup(const rankfold_group& table) : table_(table) {
  if (table.rank < 0 || table.rank >= table.ranks || table.local_rank < 0 || table.sum == nullptr ||
      table.broadcast == nullptr) {
    throw Error(ErrorKind::invalid_argument,
                "a group needs both callbacks, and a rank from 0 to below `ranks`");
  }
}

void CallbackGroup::check(int status) const {
  if (status == 0) return;
  // There is no way left to tell the others.
  all_know_ = true;
  throw Error(ErrorKind::io, fmt::format("a callback of the group failed with the status {}", status));
}

void CallbackGroup::meet(std::size_t purpose, const Error* failure) const {
  // The tags are all equal if they have no variance. They are small, so that these sums are exact.
  const auto tag = static_cast<double>(purpose % 1021);
  std::array<double, 3> sums{failure != nullptr ? 1.0 : 0.0, tag, tag * tag};
  check(table_.sum(table_.user, sums.data(), sums.size(), RANKFOLD_FLOAT64));
  all_know_ = sums[0] > 0 || sums[1] * sums[1] != size() * sums[2];
  if (sums[0] > 0) throw_first_failure(failure);
  if (all_know_) {
    throw Error(
        ErrorKind::invalid_argument,
        "the processes are out of step: each must make the same calls, with the same options and input");
  }
}

void CallbackGroup::throw_first_failure(const Error* own) const {
  std::vector<double> failed(size());
  failed[rank()] = own != nullptr ? 1 : 0;
  check(table_.sum(table_.user, failed.data(), size(), RANKFOLD_FLOAT64));
  const auto first = static_cast<int>(std::ranges::find(failed, 1.0) - failed.begin());
  Failure failure{};
  if (own != nullptr) {
    failure.kind = own->kind();
    std::snprintf(failure.message.data(), failure.message.size(), "%s", own->what());
  }
  check(table_.broadcast(table_.user, &failure, sizeof failure, first));
  const bool names_rank = first > 0;
  throw Error(failure.kind, (names_rank ? fmt::format("rank {}: ", first) : "") + failure.message.data());
}

template <class T>
void CallbackGroup::add(std::span<T> values, rankfold_precision precision) const {
  meet(3 * values.size() + precision, nullptr);
  for (std::size_t at = 0; at < values.size(); at += kMostPerCall) {
    check(table_.sum(table_.user, values.data() + at,
                     static_cast<Index>(std::min(kMostPerCall, values.size() - at)), precision));
  }
}

template void CallbackGroup::add(std::span<float>, rankfold_precision) const;
template void CallbackGroup::add(std::span<double>, rankfold_precision) const;

void CallbackGroup::broadcast(std::span<std::byte> bytes, int root) const {
  meet(3 * (bytes.size() + root + 1), nullptr);
  for (std::size_t at = 0; at < bytes.size(); at += kMostPerCall) {
    check(table_.broadcast(table_.user, bytes.data() + at,
                           static_cast<Index>(std::min(kMostPerCall, bytes.size() - at)), root));
  }
}

void CallbackGroup::run_together(const std::function<void()>& body) const {
  constexpr std::size_t kEndOfCall = 1020;
  const auto tell_others = [&](const Error& error) {
    if (!all_know_) meet(kEndOfCall, &error);
  };
  all_know_ = false;
  try {
    body();
  } catch (const Error& error) {
    tell_others(error);
    throw;
  } catch (const std::bad_alloc&) {
    tell_others({ErrorKind::out_of_memory, "out of memory"});
    throw;
  } catch (const std::exception& error) {
    tell_others({ErrorKind::internal, error.what()});
    throw;
  }
  meet(kEndOfCall, nullptr);
}

}  // namespace rankfold::capi
