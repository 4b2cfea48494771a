// PyTorch's file format: a zip archive, not compressed, of a pickle and a file for each tensor.

#include <archive.h>
#include <archive_entry.h>

#include <bit>
#include <memory>

#include "plugins/pth_exporter/state_dict_pickle.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"
#include "vega/plugin.hpp"

namespace vega::pth {
namespace {

/// Builds an archive in memory. Entries carry no time, so equal content gives equal bytes.
class Zip {
 public:
  Zip() {
    check(archive_write_set_format_zip(archive_.get()));
    check(archive_write_zip_set_compression_store(archive_.get()));
    check(archive_write_set_bytes_per_block(archive_.get(), 0));
    check(archive_write_open(archive_.get(), &bytes_, nullptr, append, nullptr));
  }

  void add(const std::string& name, std::span<const std::byte> content) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), ("archive/" + name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(content));
    check(archive_write_header(archive_.get(), entry.get()));
    while (!content.empty()) {
      const la_ssize_t written = archive_write_data(archive_.get(), content.data(), content.size());
      check(written > 0 ? ARCHIVE_OK : ARCHIVE_FATAL);
      content = content.subspan(written);
    }
  }
  void add(const std::string& name, std::string_view text) { add(name, std::as_bytes(std::span(text))); }

  std::string_view finish() {
    check(archive_write_close(archive_.get()));
    return bytes_;
  }

 private:
  static la_ssize_t append(archive* /*archive*/, void* bytes, const void* data, std::size_t size) {
    static_cast<std::string*>(bytes)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  }

  void check(int status) {
    if (status == ARCHIVE_OK) return;
    const char* reason = archive_error_string(archive_.get());
    throw std::runtime_error(
        fmt::format("cannot make a .pth archive: {}", reason != nullptr ? reason : "no reason"));
  }

  std::string bytes_;
  std::unique_ptr<archive, decltype(&archive_write_free)> archive_{archive_write_new(), archive_write_free};
};

class PthExporter final : public Exporter {
 public:
  [[nodiscard]] std::string extension() const override { return ".pth"; }

  void write(const Model& model, const std::filesystem::path& file) const override {
    const Tensor no_batches(DType::i64, {});
    StateDict tensors;
    for (NodeId id = 0; id < std::ssize(model.graph.nodes()); ++id) {
      const Node& node = model.graph.node(id);
      for (std::size_t i = 0; i < node.weights.size(); ++i) {
        tensors.emplace_back(node.weights[i].name, &model.weight(id, i));
      }
      if (std::holds_alternative<op::BatchNorm>(node.op)) {
        tensors.emplace_back(join_name(node.name, "num_batches_tracked"), &no_batches);
      }
    }

    Zip zip;
    zip.add("data.pkl", pickle(tensors));
    zip.add("byteorder", std::endian::native == std::endian::little ? "little" : "big");
    for (std::size_t i = 0; i < tensors.size(); ++i)
      zip.add(fmt::format("data/{}", i), tensors[i].second->bytes);
    zip.add("version", "3\n");
    write_file(file, zip.finish());
  }
};

}  // namespace
}  // namespace vega::pth

VEGA_PLUGIN(registry) {
  registry.add<vega::Exporter, vega::pth::PthExporter>("Pth", "A state dict that Python's torch.load reads.");
}
