// The containers of `torch.save`: since PyTorch 1.6 a zip archive, and before that a row of pickles.

#include "plugins/pth_importer/pth_file.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "plugins/pth_importer/state_dict.hpp"
#include "vega/error.hpp"

namespace vega::pth {
namespace {

using pickle::Pickle;

bool is_zip(std::string_view content) { return content.starts_with("PK\3\4"); }

bool is_tar(std::string_view content) {
  constexpr std::size_t kMagicStart = 257;
  return content.size() > kMagicStart && content.substr(kMagicStart).starts_with("ustar");
}

/// Tied weights and compression make tensors larger than their file, but not by this much.
std::size_t most_bytes(std::string_view content) { return (16 * content.size()) + (std::size_t{1} << 20U); }

/// The files of an archive, by their paths below its one folder.
std::map<std::string, std::string> unzip(std::string_view content) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(), archive_read_free);
  const auto check = [&](bool holds) {
    if (holds) return;
    const char* cause = archive_error_string(zip.get());
    throw InputError(Origin{}, "the archive is cut short or damaged: {}",
                     cause != nullptr ? cause : "no data");
  };
  archive_read_support_format_zip_seekable(zip.get());
  check(archive_read_open_memory(zip.get(), content.data(), content.size()) == ARCHIVE_OK);

  std::map<std::string, std::string> files;
  std::size_t room = most_bytes(content);
  archive_entry* entry = nullptr;
  for (int status = 0; (status = archive_read_next_header(zip.get(), &entry)) != ARCHIVE_EOF;) {
    check(status >= ARCHIVE_WARN && archive_entry_pathname(entry) != nullptr);
    const std::string path = archive_entry_pathname(entry);
    const auto size = static_cast<std::size_t>(archive_entry_size(entry));
    if (size > room) throw InputError("the archive expands to far more than its size");
    room -= size;
    std::string& bytes = files[path.substr(path.find('/') + 1)];
    // Asking for one byte more reaches the end, where the checksum is compared.
    bytes.resize(size + 1);
    check(archive_read_data(zip.get(), bytes.data(), bytes.size()) == static_cast<la_ssize_t>(size));
    bytes.pop_back();
  }
  return files;
}

Weights read_zipped(std::string_view content) {
  constexpr std::string_view kStorageFolder = "data/";
  const auto files = unzip(content);
  if (files.contains("constants.pkl"))
    throw InputError("this is a TorchScript program; save its state_dict()");
  if (!files.contains("data.pkl"))
    throw InputError("this archive is not from torch.save: it has no data.pkl");
  if (files.contains("byteorder") && files.at("byteorder") != "little")
    throw InputError("its numbers are big-endian");
  Storages storages;
  for (const auto& [path, bytes] : files) {
    if (path.starts_with(kStorageFolder))
      storages[std::string_view(path).substr(kStorageFolder.size())] = bytes;
  }
  std::string_view pickled = files.at("data.pkl");
  return state_dict_of(Pickle(pickled, describes_tensors).root(), storages, most_bytes(content));
}

/// A magic number, a version, the machine, the content, the storages' keys, and then each storage.
Weights read_pickles(std::string_view content) {
  constexpr std::string_view kMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
  std::string_view rest = content;
  const auto next = [&] { return Pickle(rest, describes_tensors); };
  if (next().root().text != kMagic) throw InputError("this pickle is not from torch.save");
  next();
  next();
  const Pickle saved = next();
  const Pickle keys = next();

  // A storage's length counts numbers, whose width only the references to it tell.
  std::map<std::string_view, std::size_t> widths;
  for (const pickle::Object& object : saved.objects()) {
    if (object.kind != pickle::Object::Kind::persistent) continue;
    const Storage storage(object);
    widths[storage.key] = size_of(storage.type);
  }
  Storages storages;
  for (const pickle::Object* key : keys.root().as_sequence()) {
    const std::uint64_t count = std::min<std::uint64_t>(pickle::take_number(rest, 8), content.size());
    storages[key->as_text()] = pickle::take(rest, count * widths[key->as_text()]);
  }
  return state_dict_of(saved.root(), storages, most_bytes(content));
}

}  // namespace

bool is_pth(std::string_view content) {
  return is_zip(content) || pickle::starts_pickle(content) || is_tar(content);
}

Weights read_pth(std::string_view content) {
  if (is_zip(content)) return read_zipped(content);
  if (pickle::starts_pickle(content)) return read_pickles(content);
  throw InputError("this is a tar archive, as the first releases of PyTorch wrote; load and save it again");
}

}  // namespace vega::pth
