#include <zlib.h>

#include <cmath>

#include "tests/datasets/raw_pass.hpp"
#include "vega/files.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

/// Byte `i` of the data is `i * step`.
std::string idx(const std::vector<unsigned>& shape, int step) {
  std::string bytes{0, 0, 8, static_cast<char>(shape.size())};
  unsigned count = 1;
  for (const unsigned extent : shape) {
    for (const unsigned shift : {24, 16, 8, 0}) bytes += static_cast<char>(extent >> shift);
    count *= extent;
  }
  for (unsigned i = 0; i < count; ++i) bytes += static_cast<char>(i * step);
  return bytes;
}

void write_maybe_gzipped(const fs::path& file, const std::string& bytes) {
  write_file(file, bytes);
  if (file.extension() != ".gz") return;
  gzFile out = gzopen(file.c_str(), "wb");
  gzfwrite(bytes.data(), 1, bytes.size(), out);
  gzclose(out);
}

class Readers : public testing::Test {
 protected:
  void write_mnist(const fs::path& place, const std::string& ending) const {
    for (const auto& [prefix, count] : {std::pair("train", 10U), std::pair("t10k", 3U)}) {
      write_maybe_gzipped(folder / place / (prefix + ("-images-idx3-ubyte" + ending)),
                          idx({count, 20, 30}, 7));
      write_maybe_gzipped(folder / place / (prefix + ("-labels-idx1-ubyte" + ending)), idx({count}, 1));
    }
  }

  /// Each record's planes hold its label, twice that, and the number of the pixel.
  void write_cifar(const fs::path& file, const std::vector<int>& labels,
                   const std::string& coarse = "") const {
    std::string bytes;
    for (const int label : labels) {
      bytes += coarse + std::string(1025, static_cast<char>(label)) +
               std::string(1024, static_cast<char>(2 * label));
      for (int pixel = 0; pixel < 1024; ++pixel) bytes += static_cast<char>(pixel);
    }
    write_file(folder / file, bytes);
  }

  void write_cifar10(const fs::path& place = "") const {
    const std::vector<std::vector<int>> batches{{0, 1}, {2}, {}, {3, 4, 5}, {6}};
    for (std::size_t i = 0; i < batches.size(); ++i)
      write_cifar(place / fmt::format("data_batch_{}.bin", i + 1), batches[i]);
    write_cifar(place / "test_batch.bin", {9, 8});
  }

  [[nodiscard]] std::string section(const std::string& type, const std::string& keys = kPlain) const {
    return fmt::format("type: {}\ncommon:\n  data_path: {}\ntrain: {{{}}}", type, folder.path().string(),
                       keys);
  }
  [[nodiscard]] std::string error(const std::string& type) const {
    return input_error([&] { OpenSource{section(type)}; });
  }

  static constexpr const char* kPlain = "train_portion: 1, shuffle: false, transforms: []";
  static constexpr const char* kAtDataPath = "test.yaml:3:";
  TempFolder folder;
};

TEST_F(Readers, IdxFilesAreFoundAndReadInEveryLayout) {
  for (const char* place : {"MNIST/raw", "Mnist/raw", "raw", ""}) {
    for (const char* ending : {"", ".gz"}) {
      fs::remove_all(folder.path());
      write_mnist(place, ending);
      const OpenSource data(section("Mnist"));
      EXPECT_EQ(data.signature().inputs[0].shape, (Shape{1, 20, 30}));
      const Pass pass = read_pass(data, Split::train);
      EXPECT_THAT(pass.targets, ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
      EXPECT_FLOAT_EQ(pass.inputs[9][31] * 255, ((9 * 600) + 31) * 7 % 256);
      EXPECT_THAT(read_pass(data, Split::test).targets, ElementsAre(0, 1, 2));
    }
  }
}

TEST_F(Readers, OneDatasetDoesNotTakeTheOthersFolder) {
  write_mnist("MNIST/raw", "");
  EXPECT_THAT(error("FashionMnist"),
              AllOf(HasSubstr(kAtDataPath), HasSubstr("cannot find train-images-idx3-ubyte")));
}

TEST_F(Readers, AnIdxFileCutAnywhereIsNamed) {
  for (const std::string ending : {".gz", ""}) {
    write_mnist("", ending);
    const fs::path file = folder / ("t10k-images-idx3-ubyte" + ending);
    const std::string whole = read_file(file);
    for (std::size_t cut = 1; cut <= whole.size(); cut += cut < 12 || cut + 40 > whole.size() ? 1 : 29) {
      write_file(file, whole.substr(0, whole.size() - cut));
      EXPECT_THAT(error("Mnist"), HasSubstr(file.string())) << cut;
    }
  }
}

TEST_F(Readers, DamagedIdxFilesAreNamed) {
  write_mnist("", ".gz");
  const fs::path images = folder / "t10k-images-idx3-ubyte.gz";
  std::string flipped = read_file(images);
  flipped[flipped.size() - 6] ^= 1;
  write_file(images, flipped);
  EXPECT_THAT(error("Mnist"), HasSubstr(images.string() + ": the file is damaged"));

  const std::string huge = idx({3, 0, 0}, 1).replace(8, 8, 8, '\xff');
  for (const auto& [bytes, cause] : std::vector<std::pair<std::string, std::string>>{
           {idx({3, 20, 30}, 1) + "x", "holds more"},
           {huge, "holds fewer"},
           {"<html>Not found</html>", "not an IDX file"},
           {idx({4, 20, 30}, 1), "has 4 images, but"},
           {idx({3, 30, 20}, 1), "those for training are 1x20x30"}}) {
    write_maybe_gzipped(images, bytes);
    EXPECT_THAT(error("Mnist"), AllOf(HasSubstr(images.string()), HasSubstr(cause)));
  }
}

TEST_F(Readers, ALabelOutOfRangeIsNamedWithItsFile) {
  write_mnist("", "");
  write_file(folder / "t10k-labels-idx1-ubyte", idx({3}, 5));
  EXPECT_THAT(error("Mnist"), HasSubstr("t10k-labels-idx1-ubyte: record 3 has the label 10, outside 0 to 9"));
  write_cifar10();
  write_cifar("data_batch_4.bin", {1, 200});
  EXPECT_THAT(error("Cifar10"), HasSubstr("data_batch_4.bin: record 2 has the label 200"));
}

TEST_F(Readers, CifarPlanesBecomeChannels) {
  for (const char* place : {"", "cifar-10-batches-bin"}) {
    fs::remove_all(folder.path());
    write_cifar10(place);
    const OpenSource data(section("Cifar10"));
    const Pass pass = read_pass(data, Split::train);
    EXPECT_THAT(pass.targets, ElementsAre(0, 1, 2, 3, 4, 5, 6));
    const auto level = [&](int index) { return std::lround(pass.inputs[5][index] * 255); };
    EXPECT_THAT((std::vector{level(120), level(121), level(122)}), ElementsAre(5, 10, 40));
    EXPECT_THAT(read_pass(data, Split::test).targets, ElementsAre(9, 8));
  }
}

TEST_F(Readers, Cifar100TakesTheFineLabel) {
  write_cifar("cifar-100-binary/train.bin", {99, 42}, "\x07");
  write_cifar("cifar-100-binary/test.bin", {}, "\x07");
  const OpenSource data(section("Cifar100"));
  EXPECT_EQ(data.signature().outputs, 100);
  EXPECT_THAT(read_pass(data, Split::train).targets, ElementsAre(99, 42));
  EXPECT_EQ(read_pass(data, Split::test), Pass());
}

TEST_F(Readers, CifarTakesAnyNumberOfBatches) {
  write_cifar("test_batch.bin", {9});
  std::vector<double> labels;
  for (int batch = 1; batch <= 11; ++batch) {
    write_cifar(fmt::format("data_batch_{}.bin", batch), {batch % 10});
    labels.push_back(batch % 10);
    EXPECT_EQ(read_pass(OpenSource(section("Cifar10")), Split::train).targets, labels);
  }
}

TEST_F(Readers, CifarReadsThePythonEdition) {
  const std::string batch = read_file(source_folder() / "tests/plugins/parsers/samples/protocol_2.cifar");
  for (const char* name :
       {"cifar-10-batches-py/data_batch_1", "cifar-10-batches-py/data_batch_2",
        "cifar-10-batches-py/test_batch", "cifar-100-python/train", "cifar-100-python/test"})
    write_file(folder / name, batch);
  std::string names = "\x80\2}U\13label_names](";
  for (char letter = 'a'; letter <= 'j'; ++letter) names += std::string("U\1") + letter;
  write_file(folder / "cifar-10-batches-py/batches.meta", names + "es.");
  const OpenSource data(section("Cifar10"));
  EXPECT_THAT(read_pass(data, Split::train).targets, ElementsAre(7, 7));
  EXPECT_EQ(data.signature().labels.at(7), "h");
  EXPECT_THAT(read_pass(OpenSource(section("Cifar100")), Split::test).targets, ElementsAre(7));
}

TEST_F(Readers, NewInputIsPreparedAsTheTestSplitWas) {
  write_cifar10("cifar-10-batches-bin");
  write_mnist("raw", ".gz");
  for (const auto& [type, file] : {std::pair("Cifar10", "cifar-10-batches-bin/test_batch.bin"),
                                   std::pair("Mnist", "raw/t10k-images-idx3-ubyte.gz")}) {
    const OpenSource data(
        fmt::format("{{type: {}, common: {{data_path: {}}}}}", type, folder.path().string()));
    for (const fs::path& path : {folder / file, folder.path()})
      EXPECT_EQ(read_raw(data, path), read_pass(data, Split::test).inputs) << path;
  }
  write_file(folder / "other", idx({1, 28, 28}, 1));
  EXPECT_THAT(input_error([&] { read_raw(OpenSource(section("Mnist")), folder / "other"); }),
              HasSubstr("its images are 1x28x28, but the model was trained on 1x20x30"));
}

TEST_F(Readers, CifarFaultsPointAtTheDataPath) {
  write_cifar10();
  fs::resize_file(folder / "test_batch.bin", 5000);
  EXPECT_THAT(error("Cifar10"),
              AllOf(HasSubstr(kAtDataPath), HasSubstr("test_batch.bin: the file is damaged")));
  fs::remove(folder / "data_batch_3.bin");
  EXPECT_THAT(error("Cifar10"), AllOf(HasSubstr(kAtDataPath), HasSubstr("cannot find data_batch_3.bin")));
  fs::remove_all(folder.path());
  EXPECT_THAT(error("Cifar10"), AllOf(HasSubstr(kAtDataPath), HasSubstr("cannot find")));
  EXPECT_THAT(input_error([] { OpenSource("common: {batch_size: 2}"); }),
              HasSubstr("'data_path' is required"));
}

TEST_F(Readers, ClassNamesAreReadAsEditorsSaveThem) {
  write_cifar10();
  const fs::path file = folder / "batches.meta.txt";
  for (const char* text :
       {"café\nb b\nc\nd\ne\nf\ng\nh\ni\nj\n\n", "\ufeffcafé\r\nb b\r\nc\r\nd\r\ne\r\nf\r\ng\r\nh\r\ni\r\nj",
        "\n café \rb b\t\rc\rd\re\r\rf\rg\rh\ri\rj\r"}) {
    write_file(file, text);
    EXPECT_THAT(OpenSource(section("Cifar10")).signature().labels,
                ElementsAre("café", "b b", "c", "d", "e", "f", "g", "h", "i", "j"));
  }
  write_file(file, "a\nb\n");
  EXPECT_THAT(error("Cifar10"),
              HasSubstr("batches.meta.txt: expected 10 class names, one on each line, got 2"));
  write_file(file, "caf\xe9\n");
  EXPECT_THAT(error("Cifar10"), HasSubstr("batches.meta.txt: this is not UTF-8"));
}

TEST_F(Readers, ASplitMayHaveItsOwnFolder) {
  write_cifar10();
  write_cifar("other/test_batch.bin", {7});
  const OpenSource data(section("Cifar10") + "\ntest:\n  data_path: " + (folder / "other").string());
  EXPECT_THAT(read_pass(data, Split::test).targets, ElementsAre(7));
}

TEST_F(Readers, ByDefaultOnlyTrainingIsAugmented) {
  write_mnist("", "");
  write_cifar10();
  for (const char* type : {"Mnist", "FashionMnist", "Cifar10"}) {
    const OpenSource data(section(type, "shuffle: false"));
    for (const Split split : {Split::train, Split::val, Split::test}) {
      const bool varies = read_pass(data, split, {.rng = Rng(1)}) != read_pass(data, split, {.rng = Rng(2)});
      EXPECT_EQ(varies, split == Split::train) << type;
      EXPECT_EQ(data.is_random(split), varies) << type;
    }
    EXPECT_EQ(data.preprocessing().as_list().size(), 2) << type;
  }
}

TEST_F(Readers, TheFingerprintFollowsTheContentAndNotTheFiles) {
  const auto fingerprint = [&] {
    DataSource data(factory(), yaml(section("Mnist")), {});
    data.open(folder / "cache");
    return data.fingerprint();
  };
  write_mnist("raw", ".gz");
  const std::string first = fingerprint();
  write_mnist("", "");
  EXPECT_EQ(fingerprint(), first);
  const fs::path labels = folder / "t10k-labels-idx1-ubyte";
  const auto date = fs::last_write_time(labels);
  write_file(labels, idx({3}, 2));
  fs::last_write_time(labels, date);
  EXPECT_NE(fingerprint(), first);
}

TEST(ShippedSample, HasItsImagesAndNames) {
  const OpenSource data("type: FashionMnist\ncommon:\n  data_path: " +
                        (source_folder() / "data/fashion-mnist").string());
  EXPECT_EQ(data.size(Split::train), 6300);
  EXPECT_EQ(data.size(Split::val), 700);
  const Pass pass = read_pass(data, Split::test);
  ASSERT_EQ(pass.targets.size(), 1500);
  EXPECT_EQ(data.signature().labels.at(static_cast<std::size_t>(pass.targets[0])), "Ankle boot");
}

}  // namespace
}  // namespace vega::test
