#pragma once

#include <map>
#include <string>

#include "io/file_bytes.hpp"
#include "io/npy.hpp"

namespace rankfold {

/// The members of a zip archive, in memory and checked against their checksums.
class NpzReader {
 public:
  NpzReader(const std::filesystem::path& path, const Monitor& monitor);

  [[nodiscard]] bool has(const std::string& member) const { return members_.contains(member); }
  [[nodiscard]] std::string_view file(const std::string& member) const;

  /// `name`.npy.
  [[nodiscard]] NpyArray array(const std::string& name) const;

  /// The members' names, for messages.
  [[nodiscard]] std::string listing() const;

  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::string name_;
  std::map<std::string, HeldBytes> members_;
};

}  // namespace rankfold
