#include "vega/yaml.hpp"

#include <cmath>

#include "tests/support/support.hpp"
#include "vega/rng.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

std::string refusal(const std::string& text) {
  return input_error([&] { yaml(text); });
}

Value random_value(Rng& rng, int depth) {
  static const std::vector<std::string> texts = {"",     "1e-3", "007",   "yes",  "null", "~",
                                                 "a: b", "# c",  " pad",  "0x1F", "<<",   "l\nf",
                                                 "é\"'", ".inf", "1_000", "- x"};
  switch (rng.below(depth > 0 ? 7 : 5)) {
    case 0:
      return {};
    case 1:
      return rng.chance(0.5);
    case 2:
      return static_cast<std::int64_t>(rng.next()) >> rng.below(64);
    case 3:
      return rng.chance(0.2) ? 2.0 : std::ldexp(rng.normal(), static_cast<int>(rng.between(-80, 80)));
    case 4:
      return texts[rng.below(std::ssize(texts))];
    default:
      break;
  }
  const bool map = rng.chance(0.5);
  Value nested = map ? Value(Value::Map{}) : Value(Value::List{});
  for (std::int64_t left = rng.below(4); left > 0; --left) {
    const Value item = random_value(rng, depth - 1);
    map ? nested.set(texts[rng.below(std::ssize(texts))], item) : nested.push_back(item);
  }
  return nested;
}

TEST(Yaml, WhatIsWrittenReadsBackWithItsTypes) {
  Rng rng(1);
  for (int round = 0; round < 500; ++round) {
    const Value value = Value::Map{{"root", random_value(rng, 3)}};
    ASSERT_EQ(to_json(yaml(to_yaml(value))), to_json(value)) << to_yaml(value);
    ASSERT_EQ(to_json(parse_json(to_json(value))), to_json(value));
  }
}

TEST(Yaml, ScalarsHavePythonsTypesAndExponentsAreNumbers) {
  EXPECT_EQ(to_json(yaml("[yes, Off, ~, 0x1F, 1_000, 017, 1e-3, 2., '3', True, n, 1.2.3]")),
            R"([true,false,null,31,1000,15,0.001,2.0,"3",true,"n","1.2.3"])");
}

TEST(Yaml, MergeKeysYieldToOwnKeysAndToEarlierMaps) {
  const Value merged = yaml("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 3, <<: [*a, *b]}")["c"];
  EXPECT_EQ(merged, yaml("{x: 3, y: 1, z: 2}"));
  EXPECT_EQ(merged["z"].origin().line, 2);
}

TEST(Yaml, AByteOrderMarkAndWindowsLineEndsChangeNothing) {
  EXPECT_EQ(yaml("\xEF\xBB\xBFx:\r\n  y: 1\r\n\r\n  z: [a]\r\n"), yaml("x: {y: 1, z: [a]}"));
}

TEST(Yaml, ACarriageReturnAloneEndsALine) {
  EXPECT_EQ(yaml("# note\rx:\r  y: 1\r\r  z: [a]\r"), yaml("x: {y: 1, z: [a]}"));
  EXPECT_THAT(refusal("a: 1\rb: 2\r\na: 3"), HasSubstr("test.yaml:3:1"));
}

TEST(Yaml, FaultsNameTheirLine) {
  EXPECT_THAT(refusal("a: 1\nb: 2\na: 3"),
              HasSubstr("test.yaml:3:1: a: this key is repeated; it is also on line 1"));
  EXPECT_THAT(refusal("a: 1\nb: [2"), HasSubstr("not valid YAML"));
  EXPECT_THAT(refusal("a:\n  b: 1\n\tc: 2"), HasSubstr("not tabs"));
  EXPECT_THAT(refusal("a:\n  b:\u00a01\n  c: 2"), HasSubstr("no-break space"));
  EXPECT_THAT(refusal("a: 1\n---\nb: 2"), HasSubstr("test.yaml:3:1: a second document"));
  EXPECT_THAT(refusal("a: !!python/name:os.system x"), HasSubstr("tag"));
}

TEST(Yaml, DepthAndAliasesAreBounded) {
  EXPECT_THAT(refusal(std::string(100, '[') + std::string(100, ']')), HasSubstr("deeper than 64"));
  EXPECT_THAT(refusal("a: &a [*a]"), HasSubstr("contains itself"));
  std::string bomb = "k0: &k0 [x, x]\n";
  for (int i = 1; i < 40; ++i) bomb += fmt::format("k{0}: &k{0} [*k{1}, *k{1}]\n", i, i - 1);
  EXPECT_THAT(refusal(bomb), HasSubstr("aliases expanded"));
}

}  // namespace
}  // namespace vega::test
