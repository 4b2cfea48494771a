#include <numeric>

#include "tests/plugins/deploy/sessions.hpp"
#include "vega/csv.hpp"
#include "vega/files.hpp"
#include "vega/folding.hpp"
#include "vega/job.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

TEST(Folding, ChangesNoOutput) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const Model model = with_random_weights(random_graph(seed), seed);
    const Model folded = fold_for_inference(model);
    EXPECT_LT(difference(model, folded), 1e-5) << "seed " << seed;
    EXPECT_EQ(count_of<op::Dropout>(folded.graph), 0);
  }
}

TEST(Folding, LeavesNoBatchNormInAResNet) {
  const Model model =
      with_random_weights(graph_of("{type: ResNet, depth: 18, base_channel: 4}", images({3, 8, 8})));
  ASSERT_GT(count_of<op::BatchNorm>(model.graph), 0);
  EXPECT_EQ(count_of<op::BatchNorm>(fold_for_inference(model).graph), 0);
}

TEST(Onnx, RandomGraphsMatchTheNativeEngineAtEveryOpset) {
  for (std::uint64_t seed = 0; seed < 88; ++seed) {
    const ClassSpec exporter{"Onnx", Value::Map{{"opset", 13 + (seed % 11)}}};
    EXPECT_LT(exported_error(with_random_weights(random_graph(seed), seed), exporter, "OnnxRuntime"), 1e-4)
        << "seed " << seed;
  }
}

TEST(Onnx, OddLayersAndOutputsMatch) {
  EXPECT_LT(exported_error(with_random_weights(odd_graph()), {"Onnx", {}}, "OnnxRuntime"), 1e-5);
}

TEST(Onnx, ADamagedFileIsNamed) {
  const TempFolder folder;
  write_file(folder / "bad.onnx", "not a model");
  const auto load = [&] {
    static_cast<void>(
        factory().create<Backend>({"OnnxRuntime", {}})->load(folder / "bad.onnx", odd_graph(), {}));
  };
  EXPECT_THAT(input_error(load), HasSubstr("cannot load " + (folder / "bad.onnx").string()));
}

/// The parameters that make every layer int8, with ranges that hold `noise`.
Value all_in_int8(const Model& folded) {
  Graph opened = folded.graph;
  std::vector<NodeId> layers(opened.nodes().size() - 1);
  std::iota(layers.begin(), layers.end(), 1);
  opened.set_outputs(layers);
  const auto session = make_session(*factory().create<Engine>({"Native", {}}), opened, folded.weights, {5});
  Value ranges = Value::Map{{opened.node(0).name, Value::List{-4, 4}}};
  Value names;
  for (const NodeId id : layers) {
    std::vector<float> values;
    for (const int size : {1, 5})
      std::ranges::copy(session->infer(noise(opened, size))[id - 1], std::back_inserter(values));
    ranges.set(opened.node(id).name, Value::List{std::ranges::min(values), std::ranges::max(values)});
    if (opened.node(id).multiply_accumulates > 0) names.push_back(opened.node(id).name);
  }
  return Value::Map{{"ranges", ranges}, {"int8_layers", names}};
}

TEST(Onnx, RandomGraphsInInt8StayClose) {
  std::vector<double> errors;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Model model = fold_for_inference(with_random_weights(random_graph(seed), seed));
    errors.push_back(exported_error(model, {"Onnx", all_in_int8(model)}, "OnnxRuntime"));
  }
  std::ranges::sort(errors);
  EXPECT_GT(errors[30], 1e-3);
  EXPECT_LT(errors[30], 0.02);
  EXPECT_LT(errors.back(), 0.25);
}

TEST(TimeExported, ReportsTheFileThatItTimed) {
  const TempFolder folder;
  const Graph graph = graph_of("{type: SimpleCnn}");
  const Value input = Value::Map{{"description", describe(graph)}, {"file", (folder / "m.onnx").string()}};
  const Value result = factory().create<Job>({"TimeExported", {}})->run(input, {factory()});
  EXPECT_GT(result["milliseconds"].as_double(), 0);
  EXPECT_EQ(result["bytes"].as_int(), std::filesystem::file_size(folder / "m.onnx"));
  EXPECT_NEAR(result["bytes"].as_double() / graph.parameter_count(), 4, 0.1);
}

TEST(CsvCell, KeepsTextFromBecomingAFormula) {
  const std::map<std::string, std::string> cells = {{"", ""},
                                                    {"  ", "  "},
                                                    {"a-b", "a-b"},
                                                    {"-1", "-1"},
                                                    {"+.5e3", "+.5e3"},
                                                    {"=1+1", "'=1+1"},
                                                    {"-1+1", "'-1+1"},
                                                    {" @x", "' @x"},
                                                    {"-inf", "'-inf"},
                                                    {"-", "'-"},
                                                    {"a,b", "\"a,b\""},
                                                    {"a;=b", "\"a;=b\""},
                                                    {"\t=x", "\"'\t=x\""},
                                                    {"=\"a\"", "\"'=\"\"a\"\"\""}};
  for (const auto& [text, cell] : cells) EXPECT_EQ(csv_cell(text), cell);
}

}  // namespace
}  // namespace vega::test
