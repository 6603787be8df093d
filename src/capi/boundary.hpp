// What every function of the C interface shares: the handles, and the way in and out.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>

#include "base/corpus.hpp"
#include "base/model.hpp"
#include "rankfold/rankfold.h"
#include "runtime/devices.hpp"

struct rankfold_context {
  rankfold_context_options options;
  std::string scratch;
  /// A CallbackGroup, unless it is alone.
  std::shared_ptr<const rankfold::Group> group;
  rankfold::DeviceChoice devices;
};

struct rankfold_corpus : rankfold::Corpus {};
struct rankfold_matrix : rankfold::Dataset {};
struct rankfold_model : rankfold::Model {};

struct rankfold_vocabulary {
  std::shared_ptr<const rankfold::TermLabels> labels;
};

namespace rankfold::capi {

/// Turns whatever `body` throws into a status and this thread's message.
rankfold_status run_guarded(const std::function<void()>& body) noexcept;

/// The same, under the context's limits, with its callbacks, and together with its group.
rankfold_status run_guarded(rankfold_context* context,
                            const std::function<void(const Monitor&)>& body) noexcept;

/// Both by reference, because a copy of the body could fail to allocate before anything catches that.
rankfold_status guard(const auto& body) noexcept { return run_guarded(std::cref(body)); }
rankfold_status guard(rankfold_context* context, const auto& body) noexcept {
  return run_guarded(context, std::cref(body));
}

template <class T>
T* require(T* pointer, const char* name) {
  if (pointer == nullptr) throw Error(ErrorKind::invalid_argument, fmt::format("`{}` is NULL", name));
  return pointer;
}

inline std::string or_empty(const char* text) { return text != nullptr ? text : ""; }

/// Where a new handle goes. It holds NULL if the call fails.
template <class Handle>
Handle*& output(Handle** handle, const char* name) {
  return *require(handle, name) = nullptr;
}

/// `guard` for a call that makes a handle. The caller gets it only if the whole group has succeeded.
template <class Handle, class Make>
rankfold_status create(rankfold_context* context, Handle** handle, const char* name,
                       const Make& make) noexcept {
  std::unique_ptr<Handle> made;
  const rankfold_status status = guard(context, [&](const Monitor& monitor) {
    output(handle, name);
    made.reset(new Handle{make(monitor)});
  });
  if (handle != nullptr) *handle = status == RANKFOLD_OK ? made.release() : nullptr;
  return status;
}

inline Index at_least(Index value, Index lowest, const char* name) {
  if (value >= lowest) return value;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("{} is {}, but it must be at least {}", name, value, lowest));
}

/// The position of a C enumerator, which the caller may have set to any integer.
template <class Enum>
int enumerator(const Enum& field, Enum last, const char* name) {
  int value = 0;
  std::memcpy(&value, &field, sizeof value);
  if (value >= 0 && value <= static_cast<int>(last)) return value;
  throw Error(ErrorKind::invalid_argument, fmt::format("`{}` has the unknown value {}", name, value));
}

/// The caller's struct over the defaults, which serve for any fields that its header did not have yet.
template <class Struct>
Struct read_struct(const Struct* given, Struct defaults) {
  if (given == nullptr) return defaults;
  if (given->size <= sizeof given->size || given->size > sizeof(Struct)) {
    throw Error(
        ErrorKind::invalid_argument,
        fmt::format("a struct has the size {} where this library's has {}: it was not initialised, or is "
                    "from a newer rankfold",
                    given->size, sizeof(Struct)));
  }
  std::memcpy(&defaults, given, given->size);
  return defaults;
}

/// Fills as much of the caller's struct as its header knows.
template <class Struct>
void write_struct(Struct value, Struct* target, std::size_t size) {
  if (target == nullptr || size < sizeof size) return;
  value.size = size;
  std::memcpy(target, &value, std::min(size, sizeof value));
}

/// The same for a struct whose size the caller has set.
template <class Struct>
void fill_struct(const Struct& value, Struct* target, const char* name) {
  if (require(target, name)->size <= sizeof target->size) {
    throw Error(ErrorKind::invalid_argument,
                fmt::format("set `{}->size` to the size of the struct first", name));
  }
  write_struct(value, target, target->size);
}

/// Strings that are each followed by a NUL.
inline StringList read_strings(std::string_view joined, const char* name) {
  if (!joined.ends_with('\0'))
    throw Error(ErrorKind::invalid_argument, fmt::format("{} that each end with a NUL are needed", name));
  StringList strings;
  for (; !joined.empty(); joined.remove_prefix(joined.find('\0') + 1)) strings.push_back(joined.data());
  return strings;
}

/// The same, where there must be one for each of `count` things.
inline StringList read_strings(const char* joined, std::size_t bytes, Index count, const char* name,
                               const char* things) {
  StringList strings = bytes > 0 ? read_strings({joined, bytes}, name) : StringList();
  if (strings.size() == count) return strings;
  throw Error(ErrorKind::invalid_argument,
              fmt::format("there are {} {} for {} {}", strings.size(), name, count, things));
}

inline const char* terms_of(const TermLabels* labels, std::size_t* bytes) {
  const std::string_view all = labels != nullptr ? labels->vocabulary.bytes() : "";
  if (bytes != nullptr) *bytes = all.size();
  return all.data();
}

inline const char* term_of(const TermLabels& labels, Index column) {
  return column >= 0 && column < labels.vocabulary.size() ? labels.vocabulary[column].data() : nullptr;
}

}  // namespace rankfold::capi
