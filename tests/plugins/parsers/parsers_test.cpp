#include "tests/plugins/parsers/parsers.hpp"

#include "datasets/cifar_file.hpp"
#include "tests/support/support.hpp"
#include "vega/exporter.hpp"
#include "vega/weights_file.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

fs::path samples() { return source_folder() / "tests/plugins/parsers/samples"; }

std::string refusal_of(const std::string& content) {
  const TempFolder folder;
  write_file(folder / "a.pth", content);
  return input_error([&] { read_weights(factory(), folder / "a.pth"); });
}

std::string replaced(std::string text, const std::string& old_part, const std::string& new_part) {
  return text.replace(text.find(old_part), old_part.size(), new_part);
}

Graph resnet(int depth) {
  return build_graph(factory(), yaml(fmt::format("{{type: ResNet, depth: {}, base_channel: 2}}", depth)),
                     {.inputs = {{"input", DType::f32, {3, 8, 8}}}, .outputs = 3});
}

TEST(WeightFiles, HoldWhatPyTorchWrote) {
  for (const char* name : {"zipped.pth", "legacy.pth", "mixed.safetensors"}) {
    const Weights weights = read_weights(factory(), samples() / name);
    EXPECT_THAT(weights.at("transposed").shape, ElementsAre(3, 2));
    EXPECT_THAT(weights.at("transposed").as<float>(), ElementsAre(0, 3, 1, 4, 2, 5));
    EXPECT_THAT(weights.at("row").as<float>(), ElementsAre(3, 4, 5));
    EXPECT_THAT(weights.at("half").as<float>(), ElementsAre(-1.5, 0x1p-24, 65504));
    EXPECT_THAT(weights.at("brain").as<float>(), ElementsAre(-1.5, 0x1p100));
    EXPECT_THAT(weights.at("double").as<float>(), ElementsAre(0.25));
    EXPECT_THAT(weights.at("count").as<std::int64_t>(), ElementsAre(-7));
  }
}

TEST(WeightFiles, OurOwnComeBack) {
  const TempFolder folder;
  const Model model{resnet(18), initial_weights(resnet(18), Rng(1))};
  factory().create<Exporter>(ClassSpec::flat("Pth"))->write(model, folder / "a.pth");
  EXPECT_EQ(fit_weights(factory(), model.graph, read_weights(factory(), folder / "a.pth"), "a"),
            model.weights);
}

TEST(WeightFiles, CallablesAreRefusedByName) {
  EXPECT_THAT(refusal_of("\x80\2cbuiltins\nprint\n)R."),
              AllOf(HasSubstr("a.pth"), HasSubstr("builtins.print")));
  EXPECT_THAT(refusal_of("\x80\4\x8c\4math\x8c\4sqrt\x93."), HasSubstr("math.sqrt"));
  EXPECT_THAT(refusal_of("\x80\2(imath\nsqrt\n."), HasSubstr("holds more than data"));
  EXPECT_THAT(refusal_of("\x80\2ctorchvision.models.resnet\nResNet\n."),
              HasSubstr("save model.state_dict()"));
}

TEST(WeightFiles, FaultsHaveTheirCause) {
  const std::string zipped = read_file(samples() / "zipped.pth");
  const std::string legacy = read_file(samples() / "legacy.pth");
  EXPECT_THAT(refusal_of(""), HasSubstr("neither a safetensors file"));
  EXPECT_THAT(refusal_of("version https://git-lfs.github.com/spec/v1\n"), HasSubstr("Git LFS pointer"));
  EXPECT_THAT(refusal_of(zipped.substr(0, zipped.size() / 2)), HasSubstr("cut short or damaged"));
  EXPECT_THAT(refusal_of(replaced(zipped, "\0\0\xa0\x40"s, "\0\0\xa1\x40"s)), HasSubstr("CRC"));
  EXPECT_THAT(refusal_of(legacy.substr(0, legacy.size() - 1)), HasSubstr("cut short"));
  // The first tensor has the shape (3, 2) and the strides (1, 3).
  const std::string shape = "K\3K\2\x86";
  EXPECT_THAT(refusal_of(replaced(legacy, shape, "K\4K\2\x86")),
              HasSubstr("\"transposed\": its shape does not fit"));
  const std::string repeated = replaced(legacy, "K\1K\3\x86", "K\0K\0\x86"s);
  EXPECT_THAT(refusal_of(replaced(repeated, shape, "M\xff\xffM\xff\xff\x86")),
              HasSubstr("far larger than the file"));
  EXPECT_THAT(refusal_of("\x80\2" + std::string(pickle::Pickle::kMostObjects + 1, '(')),
              HasSubstr("more than 4194304"));
}

TEST(WeightFiles, EveryMismatchIsListed) {
  Weights deeper = initial_weights(resnet(20), Rng(1));
  deeper.erase("head.bias");
  EXPECT_THAT(input_error([&] { fit_weights(factory(), resnet(18), deeper, "a"); }),
              AllOf(HasSubstr("head.bias is missing"),
                    HasSubstr("BasicBlock2.block.0.conv.weight is 2x2x3x3, but the model needs 4x2x3x3"),
                    HasSubstr("BasicBlock10.block.0.conv.weight is not in the model")));

  Weights own = initial_weights(resnet(18), Rng(1));
  EXPECT_THAT(input_error([&] { fit_weights(factory(), resnet(18), own, "a", {"fc"}); }),
              HasSubstr("no weight's name starts with 'fc'; the model's last layer is 'head'"));
  own["head.bias"].as<float>()[0] = std::numeric_limits<float>::quiet_NaN();
  EXPECT_THAT(input_error([&] { fit_weights(factory(), resnet(18), own, "a"); }),
              HasSubstr("head.bias holds numbers"));
  EXPECT_EQ(fit_weights(factory(), resnet(18), own, "a", {"head"}).size(), own.size() - 2);
  own["extra.weight"] = Tensor(DType::f32, {1});
  EXPECT_THAT(input_error([&] { fit_weights(factory(), resnet(18), own, "a"); }),
              HasSubstr("extra.weight is not in"));
}

TEST(CifarPickles, HoldWhatNumPyWrote) {
  const TempFolder folder;
  // As Python 2 wrote the published files: its strings are bytes.
  std::string pixels;
  for (int i = 0; i < 3072; ++i) pixels += static_cast<char>(i % 251);
  write_file(folder / "old",
             "\x80\2}q\1(U\4data"
             "cnumpy.core.multiarray\n_reconstruct\nq\2cnumpy\nndarray\nK\0\x85U\1b\x87R"
             "(K\1K\1M\0\x0c\x86"
             "cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\0tb"
             "\x89T\0\x0c\0\0"s +
                 pixels + "tbU\6labels](K\7eu.");
  for (const fs::path& file : {folder / "old", samples() / "protocol_2.cifar", samples() / "protocol_4.cifar",
                               samples() / "protocol_5.cifar"}) {
    const datasets::CifarFile batch(file, false);
    ASSERT_EQ(batch.size(), 1) << file;
    EXPECT_EQ(batch.label(0), 7);
    std::vector<std::uint8_t> image(pixels.size());
    batch.read(0, image);
    EXPECT_THAT(std::span(image).subspan(3 * 200, 3), ElementsAre(200, 1224 % 251, 2248 % 251));
  }
}

TEST(Parsers, TakeOrRefuseWhatTheFuzzerFoundAndChangedSamples) {
  for (const fs::path& file : fs::directory_iterator(samples())) {
    const std::string content = read_file(file);
    EXPECT_EQ(parse_in_every_way(content) == 0, file.filename().string().starts_with("found_")) << file;
    Rng rng = Rng(1).derive(file.filename().string());
    for (int round = 0; round < 100; ++round) {
      std::string changed = content;
      changed[rng.below(std::min<std::int64_t>(std::ssize(content), 900))] = static_cast<char>(rng.next());
      if (rng.chance(0.1)) changed.resize(rng.below(std::ssize(content)));
      EXPECT_NO_THROW(parse_in_every_way(changed)) << file << ", round " << round;
    }
  }
}

}  // namespace
}  // namespace vega::test
