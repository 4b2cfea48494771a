// tests/peers compares the transforms with torchvision's. These are the promises that need no peer.

#include <algorithm>
#include <set>

#include "tests/core/data/passes.hpp"
#include "vega/transform.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

using Bytes = std::vector<std::uint8_t>;

Bytes transformed(const std::string& entry, const ImageFormat& format, const Bytes& image, Rng rng = Rng(0),
                  std::uint8_t before = 0) {
  const auto transform = factory().create<Transform>(ClassSpec::flat(yaml(entry)));
  const ImageFormat output = transform->output(format);
  Bytes result(output.bytes(), before);
  transform->apply({format, reinterpret_cast<const std::byte*>(image.data())},
                   {output, reinterpret_cast<std::byte*>(result.data())}, rng);
  return result;
}

std::string with_transforms(const std::string& list) {
  return "type: Synthetic\ncommon:\n  shape: [3, 8, 8]\n  dtype: uint8\n  train_size: 8\n  val_size: 4\n  "
         "test_size: 4\n  transforms: " +
         list;
}

TEST(Transforms, EachWritesAllOfItsOutputForAnyImage) {
  Rng rng(5);
  for (const char* entry :
       {"{type: Pad, padding: [9, 0, 1, 12], padding_mode: reflect}", "{type: Pad, padding: 2, fill: 9}",
        "{type: CenterCrop, size: [3, 11]}", "{type: RandomCrop, size: 6, padding: 9}",
        "{type: RandomCrop, size: 7, pad_if_needed: true, padding_mode: symmetric}",
        "{type: Resize, size: 3}", "{type: Resize, size: [1, 20], interpolation: bicubic, antialias: false}",
        "{type: RandomResizedCrop, size: 5}", "{type: RandomHorizontalFlip, p: 1}", "RandomVerticalFlip",
        "{type: RandomRotation, degrees: 180}",
        "{type: RandomAffine, degrees: 9, scale: [1.0e-300, 1.0e-300], shear: 89}",
        "{type: RandomAffine, degrees: 90, translate: 1, scale: [0.01, 9], interpolation: bilinear}",
        "{type: Cutout, length: 3}", "{type: ColorJitter, hue: 0.5, contrast: 2}", "ToTensor"}) {
    for (int round = 0; round < 30; ++round) {
      const bool any_channels = std::string_view(entry).find("Color") == std::string_view::npos;
      const ImageFormat format{round % 2 == 0 ? DType::u8 : DType::f32,
                               static_cast<int>(any_channels ? rng.between(1, 6) : 1 + (2 * rng.below(2))),
                               static_cast<int>(rng.between(1, 19)), static_cast<int>(rng.between(1, 19))};
      Bytes image(format.bytes());
      std::ranges::generate(image, [&] { return rng.between(50, 62); });
      EXPECT_EQ(transformed(entry, format, image, rng, 0), transformed(entry, format, image, rng, 255))
          << entry;
    }
  }
}

TEST(Transforms, MovePixelsAsDrawn) {
  const ImageFormat format{DType::u8, 1, 2, 3};
  const Bytes image{1, 2, 3, 4, 5, 6};
  const auto after = [&](const char* entry) { return transformed(entry, format, image); };
  EXPECT_THAT(after("{type: RandomHorizontalFlip, p: 1}"), ElementsAre(3, 2, 1, 6, 5, 4));
  EXPECT_THAT(after("{type: RandomVerticalFlip, p: 1}"), ElementsAre(4, 5, 6, 1, 2, 3));
  EXPECT_THAT(after("{type: RandomRotation, degrees: [180, 180]}"), ElementsAre(6, 5, 4, 3, 2, 1));
  EXPECT_THAT(after("{type: Pad, padding: [2, 0, 0, -1], padding_mode: reflect}"),
              ElementsAre(3, 2, 1, 2, 3));
  EXPECT_THAT(after("{type: CenterCrop, size: [2, 1]}"), ElementsAre(2, 5));
  EXPECT_THAT(after("{type: Resize, size: [1, 3]}"), ElementsAre(3, 4, 5));
  EXPECT_EQ(after("{type: RandomAffine, degrees: 0}"), image);
}

TEST(Transforms, RandomCropReachesEveryPlace) {
  std::set<std::uint8_t> seen;
  for (int seed = 0; seed < 100; ++seed) {
    seen.insert(
        transformed("{type: RandomCrop, size: 1}", {DType::u8, 1, 2, 3}, {1, 2, 3, 4, 5, 6}, Rng(seed))[0]);
  }
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Transforms, CutoutZeroesASquareOfTwiceItsLengthClippedAtTheBorders) {
  std::set<std::int64_t> areas;
  for (int seed = 0; seed < 300; ++seed) {
    const Bytes result =
        transformed("{type: Cutout, length: 2}", {DType::u8, 2, 6, 6}, Bytes(72, 1), Rng(seed));
    areas.insert(std::ranges::count(result, 0) / 2);
  }
  EXPECT_THAT(areas, ElementsAre(4, 6, 8, 9, 12, 16));
}

TEST(Transforms, FusedAndInPlaceStepsGiveThePlainResult) {
  const Pass plain = read_pass(OpenSource(with_transforms("[]")), Split::train);
  const Pass changed = read_pass(
      OpenSource(with_transforms("[{type: Pad, padding: 1}, {type: CenterCrop, size: 8}, ToTensor, "
                                 "{type: Normalize, mean: [2, 3, 4], std: 0.5}, {type: Cutout, length: 1}]")),
      Split::train);
  for (std::size_t sample = 0; sample < plain.inputs.size(); ++sample) {
    EXPECT_THAT(std::ranges::count(changed.inputs[sample], 0.0F), testing::AnyOf(3, 6, 12));
    for (std::size_t i = 0; i < plain.inputs[sample].size(); ++i) {
      if (changed.inputs[sample][i] == 0) continue;
      EXPECT_NEAR(changed.inputs[sample][i], (plain.inputs[sample][i] - static_cast<float>(2 + (i % 3))) * 2,
                  1e-5);
    }
  }
}

TEST(Transforms, RandomOnesGiveWayToStandInsOfTheSameSize) {
  for (const auto& [random, steady] : std::vector<std::pair<std::string, std::string>>{
           {"[{type: RandomCrop, size: 8, padding: 2}, RandomVerticalFlip]", "[]"},
           {"[{type: RandomCrop, size: [4, 11], padding: 2}]", "[{type: CenterCrop, size: [4, 11]}]"},
           {"[{type: RandomResizedCrop, size: 5}]", "[{type: Resize, size: 5}]"}}) {
    EXPECT_EQ(read_pass(OpenSource(with_transforms(random)), Split::test),
              read_pass(OpenSource(with_transforms(steady)), Split::test))
        << random;
  }
}

TEST(Transforms, FaultsNameTheirLineAndCause) {
  for (const auto& [list, cause] : std::vector<std::pair<std::string, std::string>>{
           {"[RandomCorp]", "did you mean 'RandomCrop'"},
           {"[{type: RandomCrop, size: 8, pading: 1}]", "did you mean 'padding'"},
           {"[RandomCrop]", "needs 'size'"},
           {"[{type: RandomCrop, size: 9}]", "a crop of 9x9 does not fit into 8x8"},
           {"[{type: CenterCrop, size: [1, 2, 3]}]", "[height, width]"},
           {"[{type: Pad, padding: -4}]", "would give 3x0x0"},
           {"[{type: Pad, padding: 1, fill: [1, 2]}]", "2 values for 3 channels"},
           {"[{type: Normalize, mean: 0, std: 1}]", "ToTensor must come before"},
           {"[ToTensor, {type: Normalize, mean: [0, 0], std: 1}]", "'mean' has 2 values"},
           {"[ToTensor, {type: Normalize, mean: 0, std: 0}]", "must be above 0"},
           {"[{type: Resize, size: 4, interpolation: bilinar}]", "did you mean 'bilinear'"},
           {"[{type: RandomAffine, degrees: [5, -5]}]", "expected [low, high]"},
           {"[{type: RandomRotation, degrees: 5, expand: true}]", "would differ in size"}}) {
    EXPECT_THAT(input_error([&] { OpenSource{with_transforms(list)}; }),
                AllOf(HasSubstr("test.yaml:8:"), HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace vega::test
