#include "tests/support/program.hpp"

#include "tests/plugins/images/photos.hpp"
#include "vega/exporter.hpp"

namespace vega::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ImageFolders : public testing::Test {
 protected:
  void SetUp() override {
    write_classes(place / "photos/train", 8, 12);
    write_classes(place / "photos/test", 2, 12);
  }

  Model write_weights(const std::string& description, const std::string& file) const {
    Model model{build_graph(factory(), yaml(description),
                            {.inputs = {{"input", DType::f32, {3, 32, 32}}}, .outputs = 20})};
    model.weights = initial_weights(model.graph, Rng(1));
    factory().create<Exporter>(ClassSpec::flat("Pth"))->write(model, place / file);
    return model;
  }

  Workplace place;
};

TEST_F(ImageFolders, InitGivesAConfigThatLearns) {
  const Outcome advice = place.vega({"init", "photos"});
  ASSERT_TRUE(succeeded(advice));
  ASSERT_TRUE(succeeded(place.run(advice.out, {"--set", "train.trainer.epochs=30"})));
  EXPECT_EQ(parse_json(read_file(place.output("train") / "performance_0.json"))["test_accuracy"], Value(1));
  ASSERT_TRUE(succeeded(place.vega({"predict", place.task(), "photos/test", "-o", "guesses.csv"})));
  const std::vector<CsvRow> rows = read_csv(place / "guesses.csv");
  EXPECT_EQ(rows.size(), 6);
  for (const CsvRow& row : rows) EXPECT_THAT(row.at("file"), HasSubstr("test/" + row.at("prediction") + "/"));
}

TEST_F(ImageFolders, InitFineTunesTheWeightsThatItRecognises) {
  const Model given = write_weights("{type: torchvision_mobilenet_v2, width_mult: 0.35}", "hub/weights.bin");
  place.write("hub/config.json", R"({"pretrained_cfg": {"input_size": [3, 32, 32], "interpolation": "bicubic",
                                     "mean": [0.1, 0.2, 0.3]}})");
  const Outcome advice = place.vega({"init", "photos", "--weights", "hub/weights.bin"});
  ASSERT_TRUE(succeeded(advice));
  EXPECT_THAT(advice.out,
              AllOf(HasSubstr("width_mult: 0.35"), HasSubstr("size: [32, 32], interpolation: bicubic"),
                    HasSubstr("mean: [0.1, 0.2, 0.3]")));
  ASSERT_TRUE(succeeded(place.run(advice.out, {"--set", "train.trainer.epochs=2"})));
  const Weights tuned = read_safetensors(place.output("train") / "model_0.safetensors").tensors;
  EXPECT_EQ(tuned.at("features.0.0.weight"), given.weights.at("features.0.0.weight"));
  EXPECT_NE(tuned.at("features.18.0.weight"), given.weights.at("features.18.0.weight"));
  EXPECT_EQ(tuned.at("classifier.1.bias").shape, Shape{3});
}

TEST_F(ImageFolders, InitChoosesAMetricForARareClass) {
  for (int i = 0; i < 40; ++i) write_photo(place / fmt::format("photos/train/red/more{}.ppm", i), 12, 12);
  const Outcome advice = place.vega({"init", "photos"});
  EXPECT_THAT(advice.out, HasSubstr("metric: [balanced_accuracy"));
  EXPECT_TRUE(succeeded(place.run(advice.out, {"--dry-run"})));
  std::filesystem::remove_all(place / "photos/train/blue");
  EXPECT_THAT(place.vega({"init", "photos/train"}).out, HasSubstr("metric: [auc"));
}

TEST_F(ImageFolders, FaultsEndTheRunBeforeItTrains) {
  write_weights("{type: SimpleCnn}", "other.pth");
  EXPECT_TRUE(ended_with(place.vega({"init", "photos", "--weights", "other.pth"}), 2,
                         {"other.pth", "not the weights of"}));
  const std::string config = place.vega({"init", "photos"}).out;
  EXPECT_TRUE(ended_with(place.run(config, {"--set", "train.model.pretrained_model_file=other.pth"}), 2,
                         {"head.weight is 20x64", "conv2.weight is not in the model"}));
  std::filesystem::resize_file(place / "photos/test/red/test1.ppm", 50);
  EXPECT_TRUE(ended_with(place.run(config), 2, {"test1.ppm", "damaged"}));
  EXPECT_FALSE(std::filesystem::exists(place.task() / "workers"));
}

}  // namespace
}  // namespace vega::test
