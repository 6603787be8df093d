#pragma once

#include <string>
#include <vector>

#include "io/file_bytes.hpp"

namespace rankfold {

struct ArchiveMember {
  /// Without "./", or a slash at either end.
  std::string name;
  bool is_folder = false;
  /// The name that a hard or symbolic link stands for, or empty.
  std::string link;
  FileBytes content{0};
};

/// The files, folders and links of a tar or zip archive, in its order. `kind` is what messages say that the
/// file should have been.
std::vector<ArchiveMember> unpack(std::string_view bytes, const std::string& name, const char* kind,
                                  const Monitor& monitor);

}  // namespace rankfold
