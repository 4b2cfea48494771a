// That PyTorch reads these files is tested in tests/peers.

#include <archive.h>
#include <archive_entry.h>

#include "tests/core/graph/models.hpp"
#include "vega/exporter.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

using Bytes = std::vector<std::byte>;

class Pth : public testing::Test {
 protected:
  /// Also expects that no entry tells when it was written.
  [[nodiscard]] std::map<std::string, Bytes> entries() const {
    constexpr time_t kIn1981 = 360'000'000;
    const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(), archive_read_free);
    archive_read_support_format_zip_seekable(zip.get());
    EXPECT_EQ(archive_read_open_filename(zip.get(), file.c_str(), 4096), ARCHIVE_OK);
    std::map<std::string, Bytes> found;
    for (archive_entry* entry = nullptr; archive_read_next_header(zip.get(), &entry) == ARCHIVE_OK;) {
      Bytes& bytes = found[archive_entry_pathname(entry)] = Bytes(archive_entry_size(entry));
      EXPECT_EQ(archive_read_data(zip.get(), bytes.data(), bytes.size()), std::ssize(bytes));
      EXPECT_LT(archive_entry_mtime(entry), kIn1981);
    }
    return found;
  }

  TempFolder folder;
  std::filesystem::path file = folder / "model.pth";
  std::unique_ptr<Exporter> exporter = factory().create<Exporter>(ClassSpec::flat("Pth"));
  Model model = with_random_weights(
      graph_of("{modules: [a, b], a: {type: BatchNorm2d}, b: {type: Linear}}", images({3})));
};

TEST_F(Pth, HoldsEachTensorInTheGraphsOrderWithBatchCounts) {
  exporter->write(model, file);
  const std::map<std::string, Bytes> found = entries();
  EXPECT_EQ(found.size(), 10);
  EXPECT_EQ(found.at("archive/data/0"), model.weights.at("a.weight").bytes);
  EXPECT_EQ(found.at("archive/data/4"), Bytes(8));
  EXPECT_EQ(found.at("archive/data/6"), model.weights.at("b.bias").bytes);
  EXPECT_EQ(exporter->extension(), ".pth");
}

TEST_F(Pth, IsTheSameUnderAnyName) {
  exporter->write(model, file);
  exporter->write(model, folder / "deeper" / "other.pth");
  EXPECT_EQ(read_file(file), read_file(folder / "deeper" / "other.pth"));
}

TEST_F(Pth, LeavesTheOldFileWhenWeightsAreMissing) {
  write_file(file, "old");
  model.weights.erase("b.bias");
  EXPECT_THAT(input_error([&] { exporter->write(model, file); }), testing::HasSubstr("b.bias"));
  EXPECT_EQ(read_file(file), "old");
}

}  // namespace
}  // namespace vega::test
