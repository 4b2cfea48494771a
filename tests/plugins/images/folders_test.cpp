#include "tests/datasets/raw_pass.hpp"
#include "tests/plugins/images/photos.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSmall = "transforms: [{type: Resize, size: 12}, {type: RandomCrop, size: 10}]";

class Folders : public testing::Test {
 protected:
  [[nodiscard]] std::string section(const std::string& more = kSmall,
                                    const char* type = "ClassificationDataset") const {
    return fmt::format("{{type: {}, common: {{data_path: {}, batch_size: 4, {}}}}}", type, root.string(),
                       more);
  }
  [[nodiscard]] std::string error(const std::string& more = kSmall) const {
    return input_error([&] { OpenSource(section(more)); });
  }
  static std::vector<std::int64_t> sizes(const DataSource& data) {
    return {data.size(Split::train), data.size(Split::val), data.size(Split::test)};
  }

  TempFolder folder;
  fs::path root = folder / "photos";
};

TEST_F(Folders, OneLabelMapServesAllSplits) {
  write_classes(root / "Train", 3);
  write_classes(root / "valid", 1);
  write_classes(root / "test", 2);
  fs::remove_all(root / "test/blue");
  const OpenSource data(section());
  EXPECT_THAT(data.signature().labels, ElementsAre("blue", "green", "red"));
  EXPECT_THAT(sizes(data), ElementsAre(9, 3, 4));
  const Pass pass = read_pass(data, Split::test);
  EXPECT_THAT(pass.targets, ElementsAre(1, 1, 2, 2));
  EXPECT_GT(pass.inputs[0][1], 0.5);
  EXPECT_LT(pass.inputs[0][0], 0.5);
}

TEST_F(Folders, TheTestSplitNeverValidates) {
  write_classes(root / "train", 10);
  write_classes(root / "test", 2);
  EXPECT_THAT(sizes(OpenSource(section())), ElementsAre(27, 3, 6));
  fs::rename(root / "test", root / "val");
  EXPECT_THAT(sizes(OpenSource(section(kSmall, "Imagenet"))), ElementsAre(27, 3, 6));
  EXPECT_THAT(
      input_error([&] {
        OpenSource(fmt::format(
            "{{type: ClassificationDataset, common: {{data_path: {0}}}, test: {{data_path: {0}/val}}}}",
            root.string()));
      }),
      HasSubstr("two splits would have the images of"));
}

TEST_F(Folders, ClutterChangesNothing) {
  write_classes(root, 4);
  const OpenSource clean(section());
  for (const char* file : {".DS_Store", "red/._0.jpg", "red/Thumbs.db", "red/notes.txt", "__MACOSX/red/a.jpg",
                           ".ipynb_checkpoints/a.png", "README.md"})
    write_file(root / file, "clutter");
  fs::create_directory(root / "empty");
  fs::rename(root / "red/photos3.ppm", root / "red/photos3.JPG");
  const OpenSource cluttered(section());
  EXPECT_EQ(cluttered.fingerprint(), clean.fingerprint());
  EXPECT_EQ(read_pass(cluttered, Split::train), read_pass(clean, Split::train));
}

TEST_F(Folders, AClassMayBeCalledTrain) {
  write_classes(root, 4);
  fs::rename(root / "red", root / "train");
  EXPECT_THAT(OpenSource(section()).signature().labels, ElementsAre("blue", "green", "train"));
}

TEST_F(Folders, VegasDefaultsTakeAnySize) {
  write_classes(root / "train", 1, 100);
  write_classes(root / "val", 1, 300);
  for (const char* type : {"ClassificationDataset", "Imagenet"}) {
    const OpenSource data(section("", type));
    EXPECT_THAT(data.signature().inputs[0].shape, ElementsAre(3, 224, 224));
    EXPECT_TRUE(data.is_random(Split::train));
    EXPECT_FALSE(data.is_random(Split::val));
    EXPECT_EQ(std::ssize(read_pass(data, Split::val).inputs), data.size(Split::val));
  }
}

TEST_F(Folders, BatchesDoNotDependOnWhatIsCachedOrOnThreads) {
  write_classes(root, 6, 60);
  for (const char* list :
       {"[{type: Resize, size: 64}, {type: RandomCrop, size: 56}, RandomHorizontalFlip]",
        "[{type: RandomResizedCrop, size: 56, scale: [0.9, 1], ratio: [1, 1]}, {type: Cutout, length: 3}]"}) {
    const std::string transforms = fmt::format("transforms: {}, ", list);
    const OpenSource cached(section(transforms));
    for (const char* room : {"cached: false", "cache_gb: 1e-4"}) {
      const OpenSource streamed(section(transforms + room));
      EXPECT_EQ(streamed.fingerprint(), cached.fingerprint());
      for (const Split split : {Split::train, Split::val})
        EXPECT_EQ(read_pass(streamed, split, {.threads = 2}), read_pass(cached, split));
    }
    EXPECT_NE(read_pass(cached, Split::train, {.rng = Rng(1)}), read_pass(cached, Split::train));
  }
}

TEST_F(Folders, TheCacheHoldsShrunkImagesAndFollowsTheFiles) {
  write_classes(root, 4, 200);
  const auto open = [&] {
    auto data = std::make_unique<DataSource>(factory(), yaml(section()), DataOptions{});
    data->open(folder / "cache", 2);
    return data;
  };
  const auto first = open();
  std::uintmax_t bytes = 0;
  for (const fs::path& file : fs::directory_iterator(folder / "cache")) bytes += fs::file_size(file);
  EXPECT_LT(bytes, 10'000);

  const Pass before = read_pass(*first, Split::train);
  write_photo(root / "red/photos1.ppm", 30, 30);
  EXPECT_NE(open()->fingerprint(), first->fingerprint());
  fs::remove_all(root);
  EXPECT_EQ(read_pass(*first, Split::train), before);
}

TEST_F(Folders, PixelsThatNeverReachedTheDiskAreDecodedAgain) {
  write_classes(root, 4);
  const auto read = [&] {
    DataSource data(factory(), yaml(section()), {});
    data.open(folder / "cache");
    return read_pass(data, Split::train);
  };
  const Pass whole = read();
  for (const fs::path& file : fs::directory_iterator(folder / "cache")) {
    const std::uintmax_t size = fs::file_size(file);
    if (size < 4000) continue;
    fs::resize_file(file, size - 2000);
    fs::resize_file(file, size);
  }
  EXPECT_EQ(read(), whole);
}

TEST_F(Folders, NewImagesArePreparedAsTheTestSplitWas) {
  write_classes(root / "train", 4);
  write_classes(root / "test", 3, 40);
  // The first image needs no resizing, and the others still do.
  for (const char* transforms : {kSmall, "transforms: [{type: RandomResizedCrop, size: 20}]"}) {
    const OpenSource data(section(transforms));
    const auto inputs = read_pass(data, Split::test).inputs;
    EXPECT_EQ(read_raw(data, root / "test"), inputs);
    EXPECT_THAT(read_raw(data, root / "test/blue/test1.ppm"), ElementsAre(inputs[1]));
  }
}

TEST_F(Folders, AModelOfIdxFilesTakesImageFiles) {
  const OpenSource data(fmt::format("{{type: FashionMnist, common: {{data_path: {}, transforms: ToTensor}}}}",
                                    (source_folder() / "data/fashion-mnist").string()));
  const std::vector<float> expected = read_pass(data, Split::test).inputs[0];
  std::string content = "P5\n28 28\n255\n";
  for (const float level : expected) content += static_cast<char>(std::lround(level * 255));
  write_file(root / "a.pgm", content);
  write_photo(root / "b.ppm", 50, 40);
  EXPECT_THAT(read_raw(data, root), ElementsAre(expected, testing::SizeIs(28 * 28)));
}

TEST_F(Folders, EveryDamagedImageIsNamed) {
  write_classes(root / "train", 4);
  write_classes(root / "val", 1);
  fs::resize_file(root / "train/red/train1.ppm", 100);
  write_file(root / "train/red/page.jpg", "<html>");
  write_file(root / "train/green/empty.png", "");
  write_file(root / "train/green/vast.ppm", "P6\n90000 90000\n255\n");
  EXPECT_THAT(error(),
              AllOf(HasSubstr("4 images cannot be used"), HasSubstr("train1.ppm: the image is damaged"),
                    HasSubstr("page.jpg: this is not a JPEG"), HasSubstr("empty.png: the file is empty"),
                    HasSubstr("vast.ppm: it has 90000x90000 pixels")));
}

TEST_F(Folders, FaultsOfLayoutAndSizeHaveTheirCause) {
  write_photo(root / "a.ppm", 20, 20);
  EXPECT_THAT(error(), AllOf(HasSubstr("data_path"), HasSubstr("a folder of images for each class")));
  write_classes(root, 4);
  EXPECT_THAT(error("transforms: ToTensor"),
              HasSubstr("photos1.ppm: the transforms make it 27x25 pixels, but others 20x20"));
  write_photo(root / "red/tiny.ppm", 5, 5);
  EXPECT_THAT(error("transforms: {type: RandomCrop, size: 9}, train_portion: 1"),
              HasSubstr("tiny.ppm: the transforms cannot take its 5x5 pixels"));
  fs::create_directory_symlink(root / "red", root / "red/again");
  EXPECT_THAT(error(), HasSubstr("again: this link leads to a folder that it lies in"));
}

}  // namespace
}  // namespace vega::test
