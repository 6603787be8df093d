#include "io/npz_writer.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

namespace rankfold {

NpzWriter::NpzWriter(OutputFile& file) : file_(file), zip_(archive_write_new(), archive_write_free) {
  // It reports success even after a failure, because libarchive leaks when it cannot close an archive.
  const auto write = [](archive* /*zip*/, void* self, const void* bytes, std::size_t size) {
    auto& writer = *static_cast<NpzWriter*>(self);
    try {
      if (!writer.abandoned_) writer.file_.write({static_cast<const char*>(bytes), size});
    } catch (...) {
      writer.failure_ = std::current_exception();
      writer.abandoned_ = true;
    }
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_set_format_zip(zip_.get()));
  check(archive_write_zip_set_compression_store(zip_.get()));
  check(archive_write_set_bytes_per_block(zip_.get(), 0));
  check(archive_write_open(zip_.get(), this, nullptr, write, nullptr));
}

NpzWriter::~NpzWriter() { abandoned_ = true; }

void NpzWriter::add_file(const std::string& name, std::initializer_list<std::string_view> parts) {
  Index size = 0;
  for (const std::string_view part : parts) size += std::ssize(part);
  add_file(name, size, [&](const Sink& write) {
    for (const std::string_view part : parts) visit_bytes(part, write);
  });
}

void NpzWriter::add_file(const std::string& name, Index size,
                         const std::function<void(const Sink&)>& produce) {
  const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                            archive_entry_free);
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
  archive_entry_set_size(entry.get(), size);
  check(archive_write_header(zip_.get(), entry.get()));
  produce([&](std::string_view bytes) { check(archive_write_data(zip_.get(), bytes.data(), bytes.size())); });
}

void NpzWriter::finish() { check(archive_write_close(zip_.get())); }

void NpzWriter::check(Index status) const {
  if (failure_) std::rethrow_exception(failure_);
  if (status < 0) {
    const char* cause = archive_error_string(zip_.get());
    throw Error(ErrorKind::io,
                fmt::format("cannot write a zip archive: {}", cause != nullptr ? cause : "no reason"));
  }
}

}  // namespace rankfold
