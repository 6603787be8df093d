#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeindex>

namespace rankfold {

/// Things worked out from an object that never changes, and kept beside it. Threads may share it. A copy
/// starts empty, because the copied object may be changed before it is used.
class Cache {
 public:
  Cache() = default;
  ~Cache() = default;
  Cache(const Cache& /*other*/) {}
  Cache& operator=(const Cache& other) {
    if (this != &other) entries_.clear();
    return *this;
  }

  /// What make() returned when this type and key were first asked for.
  template <class Make>
  auto get(const std::string& key, const Make& make) const {
    using Value = decltype(make());
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<void>& entry = entries_[{typeid(Value), key}];
    if (!entry) entry = std::make_shared<Value>(make());
    return std::static_pointer_cast<const Value>(entry);
  }

  template <class Value>
  [[nodiscard]] bool has(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find({typeid(Value), key});
    return found != entries_.end() && found->second;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::type_index, std::string>, std::shared_ptr<void>> entries_;
};

}  // namespace rankfold
