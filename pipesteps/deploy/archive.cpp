#include "pipesteps/deploy/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <set>

#include "vega/error.hpp"
#include "vega/files.hpp"

namespace vega::deploy {

namespace fs = std::filesystem;

void write_archive(const fs::path& folder, const fs::path& file) {
  const std::unique_ptr<archive, decltype(&archive_write_free)> tar(archive_write_new(), archive_write_free);
  const auto require = [&](bool succeeded) {
    if (succeeded) return;
    throw std::system_error(archive_errno(tar.get()), std::generic_category(),
                            "cannot write " + file.string());
  };
  require(archive_write_set_format_ustar(tar.get()) == ARCHIVE_OK &&
          archive_write_add_filter_gzip(tar.get()) == ARCHIVE_OK &&
          archive_write_set_options(tar.get(), "gzip:!timestamp") == ARCHIVE_OK &&
          archive_write_open_filename(tar.get(), file.c_str()) == ARCHIVE_OK);
  for (const fs::path& member : std::set<fs::path>(fs::directory_iterator(folder), {})) {
    const MappedFile content(member);
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> header(archive_entry_new(),
                                                                               archive_entry_free);
    archive_entry_set_pathname(header.get(), ("model" / member.filename()).c_str());
    archive_entry_set_size(header.get(), std::ssize(content.text()));
    archive_entry_set_mode(header.get(), AE_IFREG | 0644);
    require(archive_write_header(tar.get(), header.get()) == ARCHIVE_OK);
    for (std::string_view rest = content.text(); !rest.empty();) {
      const la_ssize_t taken = archive_write_data(tar.get(), rest.data(), rest.size());
      require(taken > 0);
      rest.remove_prefix(taken);
    }
  }
  require(archive_write_close(tar.get()) == ARCHIVE_OK);
}

}  // namespace vega::deploy
