// The libFuzzer targets. RANKFOLD_FUZZ_TARGET names one: "model", "shards", or a value of --format.
#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "io/corpus_reader.hpp"
#include "io/decode.hpp"
#include "io/matrix_reader.hpp"
#include "io/model_file.hpp"
#include "io/shards.hpp"

namespace rankfold {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

/// The input is members, each a line with its name and then its content. A mutated zip archive would hardly
/// ever get past its checksums.
void write_zip(int file, std::string_view input) {
  constexpr std::string_view kSeparator = "\n--member--\n";
  archive* writer = archive_write_new();
  archive_write_set_format_zip(writer);
  archive_write_zip_set_compression_store(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  expect(archive_write_open_fd(writer, file) == ARCHIVE_OK);
  while (!input.empty()) {
    const std::string_view member = input.substr(0, input.find(kSeparator));
    input.remove_prefix(std::min(member.size() + kSeparator.size(), input.size()));
    const std::size_t name_end = member.find('\n');
    if (name_end > 40 || name_end == 0 || member[0] == '\0') continue;
    const std::string_view content = member.substr(name_end + 1);
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, std::string(member.substr(0, name_end)).c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(content));
    if (archive_write_header(writer, entry) == ARCHIVE_OK)
      archive_write_data(writer, content.data(), content.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
}

/// The input is the index of a copy of the version 1 shards. fuzz.py makes that and runs the target in it.
void read_as_shard_index(const std::string& path) {
  std::filesystem::remove(kShardIndex);
  std::filesystem::create_symlink(path, kShardIndex);
  read_shards(".", alone(), Monitor());
}

void read_as(const std::string& target, const std::string& path, bool transpose) {
  if (target == "model") {
    load_model(path, Monitor());
  } else if (target == "shards") {
    read_as_shard_index(path);
  } else if (names_matrix(path, target)) {
    read_matrix(path, {target, "", transpose}, Monitor());
  } else {
    const Corpus corpus = read_corpus(path, {target}, Monitor());
    expect(corpus.ids.size() == std::ssize(corpus.texts));
    for (const std::string_view text : corpus.texts) expect(is_utf8(text));
  }
}

void fuzz(std::string_view input) {
  static const char* const chosen = std::getenv("RANKFOLD_FUZZ_TARGET");
  expect(chosen != nullptr);
  const std::string target = chosen;
  static const int file = memfd_create("input", 0);
  expect(ftruncate(file, 0) == 0 && lseek(file, 0, SEEK_SET) == 0);
  if (target == "model" || target == "npz" || target == "shards") {
    write_zip(file, input);
  } else {
    expect(write(file, input.data(), input.size()) == std::ssize(input));
  }
  try {
    read_as(target, "/proc/self/fd/" + std::to_string(file), input.size() % 2 == 1);
  } catch (const Error& error) {
    expect(error.kind() == ErrorKind::invalid_input || error.kind() == ErrorKind::out_of_memory);
  }
}

}  // namespace
}  // namespace rankfold

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  rankfold::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
