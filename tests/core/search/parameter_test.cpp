#include <map>

#include "tests/support/support.hpp"
#include "vega/search_space.hpp"

namespace vega {
namespace {

using test::yaml;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

ParameterSpace space_of(const std::string& fields, const std::string& beside = "") {
  return ParameterSpace(yaml("hyperparameters:\n  - {key: a.x, " + fields + "}\n" + beside));
}

/// The share of draws for each result of `view`.
template <class View>
auto shares(const ParameterSpace& space, View view) {
  constexpr int kDraws = 4000;
  std::map<decltype(view(Value())), double> counts;
  Rng rng(1);
  for (int i = 0; i < kDraws; ++i) counts[view(space.sample(rng)["a.x"])] += 1.0 / kDraws;
  return counts;
}

std::string text(const Value& value) { return to_json(value); }
int ones(const Value& bits) { return static_cast<int>(std::ranges::count(bits.as_list(), Value(1))); }

Value walked(const ParameterSpace& space) {
  Value values;
  const auto collect = [&](const Point& point) {
    return values.push_back(space.decode(point)["a.x"]).is_list();
  };
  space.walk(collect, true);
  return values;
}

TEST(Parameter, EndsAreDrawnAsOftenAsTheMiddle) {
  for (const char* fields :
       {"type: INT, range: [3, 6]", "type: int, range: [3]", "type: CATEGORY, range: [8, 2, 4, 1]",
        "type: category, range: [a, [1, 2], {b: 1}, null, a]"}) {
    const auto drawn = shares(space_of(fields), text);
    EXPECT_EQ(drawn.size(), 4) << fields;
    for (const auto& [value, share] : drawn) EXPECT_NEAR(share, 0.25, 0.025) << fields << value;
  }
}

TEST(Parameter, ExpTypesAreUniformInTheLogarithm) {
  const auto decade = [](const Value& value) { return std::floor(std::log10(value.as_double())); };
  for (const char* fields : {"type: FLOAT_EXP, range: [1e-5, 1e-2]", "type: INT_EXP, range: [1, 999]"}) {
    const auto drawn = shares(space_of(fields), decade);
    EXPECT_EQ(drawn.size(), 3);
    for (const auto& [power, share] : drawn) EXPECT_NEAR(share, 1.0 / 3, 0.025);
  }
  EXPECT_EQ(shares(space_of("type: INT_EXP, range: [1, 3]"), text).size(), 3);
}

TEST(Parameter, BitsHaveTheirCounts) {
  EXPECT_NEAR(shares(space_of("type: BINARY_CODE, range: [9, 4]"), ones).at(4), 1, 1e-9);
  EXPECT_NEAR(shares(space_of("type: BINARY_CODE, range: [1]"), ones).at(1), 0.875, 0.02);
  EXPECT_NEAR(shares(space_of("type: HALF, range: [64]"), ones).at(32), 0.2, 0.02);
  for (const auto& [length, kept] : {std::pair{32, 32}, {48, 32}, {80, 32}, {128, 64}}) {
    const ParameterSpace space = space_of(fmt::format("type: HALF, range: [{}]", length), "prune_ratio: 1");
    Rng rng(0);
    EXPECT_EQ(ones(space.sample(rng)["a.x"]), kept);
  }
}

TEST(Parameter, GeneratorsAndSlicesListTheirValues) {
  const std::pair<const char*, const char*> cases[] = {
      {"type: BOOL", "[true, false]"},
      {"type: ADJACENCY_LIST, range: [a, b, c]", "[[a, b], [a, c], [b, c]]"},
      {"type: CATEGORY, range: [a, b], generator: AdjacencyList", "[[a, b]]"},
      {"type: CATEGORY, range: [2], generator: BinaryList", "[[0, 0], [0, 1], [1, 0], [1, 1]]"},
      {"type: CATEGORY, range: [1], generator: BinaryList, sample_num: 2", "[[[0], [1]], [[1], [0]]]"},
      {"type: CATEGORY, range: [1, 2, 3], sample_num: 2", "[[1, 2], [1, 3], [2, 1], [2, 3], [3, 1], [3, 2]]"},
      {"type: BINARY_CODE, range: [3, 1]", "[[0, 0, 1], [0, 1, 0], [1, 0, 0]]"},
      {"type: FLOAT, range: [0, 1], slice: 4", "[0, 0.33333, 0.66667, 1]"},
      {"type: FLOAT_EXP, range: [1e-8, 1e-5], slice: 3", "[1e-8, 3.16e-7, 1e-5]"},
      {"type: INT, range: [1, 3], slice: 9", "[1, 2, 3]"},
      {"type: INT_EXP, range: [1, 100], slice: 3", "[1, 10, 100]"}};
  for (const auto& [fields, values] : cases) EXPECT_EQ(walked(space_of(fields)), yaml(values)) << fields;
}

TEST(Parameter, NumericChoicesAreOrderedBySize) {
  const ParameterSpace space = space_of("type: CATEGORY, range: [64, 16, 32]");
  const Parameter& parameter = space.parameters().front();
  EXPECT_THAT((std::vector{parameter.from_unit(0), parameter.from_unit(0.5), parameter.from_unit(1)}),
              ElementsAre(1, 2, 0));
  EXPECT_DOUBLE_EQ(parameter.to_unit(2), 0.5);
}

TEST(Parameter, ErrorsNameTheLineAndTheKey) {
  const std::pair<const char*, const char*> cases[] = {
      {"type: FLAOT, range: [0, 1]", "did you mean 'FLOAT'"},
      {"type: FLOAT, rnage: [0, 1]", "did you mean 'range'"},
      {"type: FLOAT", "at least one value"},
      {"range: [1]", "needs 'type'"},
      {"type: CATEGORY, range: []", "at least one value"},
      {"type: CATEGORY, range: 3", "expected a list"},
      {"type: FLOAT, range: [2, 1]", "above the high end"},
      {"type: FLOAT, range: [0, .inf]", "must lie between"},
      {"type: FLOAT, range: [0, .nan]", "must lie between"},
      {"type: FLOAT, range: [1, 2, 3]", "[low, high]"},
      {"type: FLOAT_EXP, range: [0, 1]", "above 0"},
      {"type: INT, range: [0.5, 2]", "whole number"},
      {"type: INT, range: [0, 2], sample_num: 2", "only for a CATEGORY"},
      {"type: BOOL, range: [a]", "true or false"},
      {"type: BINARY_CODE, range: [4, 5]", "from 0 to 4"},
      {"type: HALF, range: [1000000000]", "from 1 to 65536"},
      {"type: CATEGORY, range: [1, 2], sample_num: 3", "from 1 to the 2 choices"},
      {"type: CATEGORY, range: [64], generator: BinaryList, sample_num: 2", "100000 choices"},
      {"type: ADJACENCY_LIST, range: [a, b, c, d, e, f, g], sample_num: 9", "100000 choices"}};
  for (const auto& [fields, message] : cases) {
    EXPECT_THAT(test::input_error([&] { space_of(fields); }),
                AllOf(HasSubstr("test.yaml:2"), HasSubstr("a.x"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace vega
