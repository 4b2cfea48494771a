#include "vega/schema.hpp"

#include "tests/support/support.hpp"
#include "vega/settings.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

struct Params {
  int eta = 3;
  std::string mode = "max";
  std::vector<double> rates;
  std::optional<int> cap;

  void describe(Schema& s) {
    s.field("policy.eta", eta, "").at_least(2);
    s.field("mode", mode, "").one_of({"max", "min"}).alias("direction");
    s.field("rates", rates, "").above(0).required();
    s.field("cap", cap, "");
    s.ignored({"cuda"});
    s.refused("npu", "there is none");
  }
};

Params read(const std::string& text) { return read_params<Params>(yaml(text), "Thing"); }
std::string refusal(const std::string& text) {
  return input_error([&] { read(text); });
}

TEST(Schema, FillsWhatIsGivenAndKeepsDefaults) {
  const Params params = read("{rates: 0.5, direction: min, policy: {eta: 4.0}, cap: ~, cuda: 1, npu: false}");
  EXPECT_EQ(params.eta, 4);
  EXPECT_EQ(params.mode, "min");
  EXPECT_EQ(params.rates, std::vector{0.5});
  EXPECT_FALSE(params.cap);
  EXPECT_EQ(read("rates: [1]").eta, 3);
}

TEST(Schema, NamesThePlaceAndTheCause) {
  EXPECT_THAT(refusal("rates: 1\npolicy: {etta: 1}"),
              HasSubstr("test.yaml:2:10: policy.etta: Thing has no such key; did you mean 'eta'?"));
  EXPECT_THAT(refusal("{rates: 1, eta: 2}"), HasSubstr("did you mean 'policy.eta'"));
  EXPECT_THAT(refusal("{rates: 1, policy: {eta: 1}}"), HasSubstr("must be at least 2, got 1"));
  EXPECT_THAT(refusal("{rates: 1, policy: {eta: 2.5}}"), HasSubstr("policy.eta: expected"));
  EXPECT_THAT(refusal("{rates: 1, cap: 99999999999}"), HasSubstr("too large"));
  EXPECT_THAT(refusal("rates: [1, -1]"), HasSubstr("rates[1]: must be above 0"));
  EXPECT_THAT(refusal("rates: .nan"), HasSubstr("NaN"));
  EXPECT_THAT(refusal("{rates: 1, mode: mix}"), HasSubstr("did you mean"));
  EXPECT_THAT(refusal("{rates: 1, mode: min, direction: max}"), HasSubstr("another name"));
  EXPECT_THAT(refusal("{rates: 1, npu: true}"), HasSubstr("there is none"));
  EXPECT_THAT(refusal("mode: min"), HasSubstr("Thing needs 'rates'"));
}

TEST(Settings, ReadsDurationsAndVegasParallelKeys) {
  const auto settings = [](const std::string& text) {
    return Settings::read(yaml("{device: cpu, " + text + "}"));
  };
  EXPECT_EQ(settings("time_limit: 1h30m").time_limit, 5400);
  EXPECT_EQ(settings("worker: {timeout: 2.5}").job_timeout, 2.5);
  EXPECT_EQ(settings("parallel_search: false").workers, 1);
  EXPECT_EQ(settings("devices_per_trainer: 3").threads, 3);
  EXPECT_THAT(input_error([&] { settings("time_limit: soon"); }), HasSubstr("expected a duration"));
  EXPECT_THAT(input_error([&] { settings("task: {task_id: ../x}"); }), HasSubstr("plain folder name"));
  EXPECT_THAT(input_error([&] { settings("task: {output_subpath: ../x}"); }), HasSubstr("inside the task"));
}

}  // namespace
}  // namespace vega::test
