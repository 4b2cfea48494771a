#include "tests/plugins/vega_configs/small_cifar.hpp"

namespace vega::test {
namespace {

using testing::HasSubstr;

/// `rows` leaves the shared layer as it finds it if `still` is true.
std::string two_tasks(int rounds, bool still) {
  return fmt::format(R"(pipeline: [both]
both:
  pipe_step: {{type: MultiTaskPipeStep, tasks: [photos, rows], multi_task_epochs: {}}}
  evaluator: {{type: Evaluator, host_evaluator: {{type: HostEvaluator, evaluate_latency: false}}}}
  photos:
    model: {{model_desc: {{type: Mlp, hidden: [8]}}}}
    dataset: {{type: Cifar10, common: {{data_path: ./cifar, batch_size: 16}}}}
    trainer: {{type: Trainer, multi_task: True, epochs: 2, optimizer: {{type: Adam, params: {{lr: !!float 1e-3}}}}}}
  rows:
    model: {{model_desc: {{type: Mlp, hidden: [8]}}}}
    dataset: {{type: Synthetic, common: {{shape: [3, 32, 32], classes: 3, train_size: 32, val_size: 8, test_size: 8}}}}
    trainer: {{multi_task: True, optimizer: Adam{}}}
)",
                     rounds, still ? ", freeze: true" : "");
}

class MultiTask : public WithSmallCifar {
 protected:
  [[nodiscard]] Tensor weight(const std::string& task, const char* name, const std::string& id = "t") const {
    return read_safetensors(output("both", id) / fmt::format("model_{}.safetensors", task)).tensors.at(name);
  }
};

TEST_F(MultiTask, TasksTakeTurnsAndShareWhatHasOneNameAndShape) {
  const Outcome outcome = run(two_tasks(2, true));
  ASSERT_TRUE(succeeded(outcome));
  EXPECT_THAT(outcome.out, HasSubstr("photos shares 2 of its 4 tensors"));
  std::vector<std::int64_t> order;
  for (const Value& epoch : events("epoch")) order.push_back(epoch["trial"].as_int());
  EXPECT_THAT(order, testing::ElementsAre(0, 0, 1, 0, 0, 1));
  EXPECT_EQ(weight("rows", "hidden.0.weight"), weight("photos", "hidden.0.weight"));
  EXPECT_EQ(weight("rows", "head.bias").shape, Shape{3});
  EXPECT_TRUE(parse_json(read_file(output("both") / "performance_rows.json"))["test_accuracy"].is_number());

  ASSERT_TRUE(succeeded(run(two_tasks(2, false), {}, "moved")));
  EXPECT_NE(weight("photos", "hidden.0.weight", "moved"), weight("photos", "hidden.0.weight"));
}

TEST_F(MultiTask, MoreRoundsGoOnWhereItEnded) {
  ASSERT_TRUE(succeeded(run(two_tasks(3, false), {}, "whole")));
  ASSERT_TRUE(succeeded(run(two_tasks(1, false))));
  ASSERT_TRUE(succeeded(run(two_tasks(3, false), {"--resume"})));
  for (const char* task : {"photos", "rows"})
    EXPECT_EQ(weight(task, "head.weight"), weight(task, "head.weight", "whole"));
}

TEST_F(MultiTask, MisplacedSectionsAreRefused) {
  EXPECT_TRUE(ended_with(run(two_tasks(1, false), {"--set", "both.trainer.epochs=1"}), 2,
                         {"belongs under each task"}));
  EXPECT_TRUE(
      ended_with(run(two_tasks(1, false), {"--set", "both.rows.modle=1"}), 2, {"did you mean 'model'"}));
  EXPECT_TRUE(ended_with(run(two_tasks(1, false), {"--set", "both.pipe_step.tasks=[photos, rows, more]"}), 2,
                         {"'more' must name"}));
}

}  // namespace
}  // namespace vega::test
