#include "tests/plugins/deploy/sessions.hpp"
#include "vega/files.hpp"
#include "vega/importer.hpp"

namespace vega::test {
namespace {

class Import : public testing::Test {
 protected:
  void export_model(const Model& model) const {
    factory().create<Exporter>({"Onnx", {}})->write(model, file());
  }
  [[nodiscard]] Model read(const Shape& sample = {}) const {
    return factory().create<Importer>({"Onnx", {}})->read(file(), sample);
  }
  [[nodiscard]] std::filesystem::path file() const { return folder_ / "model.onnx"; }

 private:
  TempFolder folder_;
};

TEST_F(Import, ReadsBackWhatWasExported) {
  int compared = 0;
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Model model = with_random_weights(random_graph(seed), seed);
    if (count_of<op::GroupNorm>(model.graph) + count_of<op::Zero>(model.graph) > 0) continue;
    export_model(model);
    EXPECT_LT(difference(model, read()), 1e-5) << "seed " << seed;
    ++compared;
  }
  EXPECT_GT(compared, 20);
}

TEST_F(Import, AnImageTakesTheSizeOfTheData) {
  const std::string network = "{type: ResNet, depth: 20, stages: 3, base_channel: 2}";
  export_model(with_random_weights(graph_of(network, images({3, 8, 8}))));
  EXPECT_LT(difference(with_random_weights(graph_of(network, images({3, 13, 5}))), read({3, 13, 5})), 1e-5);
}

TEST_F(Import, NamesEveryUnsupportedOperator) {
  export_model(with_random_weights(odd_graph()));
  EXPECT_EQ(input_error([&] { static_cast<void>(read()); }),
            file().string() + ": these operators are not supported: ConstantOfShape, InstanceNormalization");
}

TEST_F(Import, DamageIsAnInputErrorOrHarmless) {
  export_model(
      with_random_weights(graph_of("{type: SimpleCnn, blocks: 1, channels: 1}", images({1, 4, 4}, 2))));
  const std::string sound = read_file(file());
  // The operators come first in the file.
  constexpr std::int64_t kStructure = 1500;
  Rng rng(1);
  int refused = 0;
  for (int attempt = 0; attempt < 400; ++attempt) {
    std::string damaged = sound;
    damaged[rng.below(kStructure)] = static_cast<char>(rng.below(rng.chance(0.5) ? 8 : 256));
    write_file(file(), attempt % 20 == 0 ? damaged.substr(0, rng.below(std::ssize(sound))) : damaged);
    refused += input_error([&] { static_cast<void>(read()); }).starts_with(file().string()) ? 1 : 0;
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace vega::test
