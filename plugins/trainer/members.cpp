#include "plugins/trainer/members.hpp"

#include <algorithm>
#include <array>

namespace vega::training {
namespace {

class MembersLoss final : public Loss {
 public:
  explicit MembersLoss(std::unique_ptr<Loss> base) : base_(std::move(base)) {}

  [[nodiscard]] bool averages() const override { return base_->averages(); }

  LossSum evaluate(Predictions outputs, const Batch& batch,
                   std::span<const std::span<float>> gradients) const override {
    const std::size_t members = outputs[1].size() / outputs[0].size();
    const std::size_t width = outputs[0].size() / batch.size;
    const float share = 1 / static_cast<float>(members);
    std::vector<float> own(outputs[0].size());
    std::vector<float> slopes(own.size());
    const std::array<std::span<const float>, 1> own_outputs{own};
    const std::array<std::span<float>, 1> own_gradients{slopes};
    LossSum sum;
    for (std::size_t member = 0; member < members; ++member) {
      const auto for_each_value = [&](const auto& visit) {
        for (std::size_t i = 0, at = member * width; i < own.size(); at += members * width) {
          for (std::size_t column = 0; column < width; ++column) visit(i++, at + column);
        }
      };
      for_each_value([&](std::size_t i, std::size_t at) { own[i] = outputs[1][at]; });
      const LossSum part = base_->evaluate(own_outputs, batch, own_gradients);
      for_each_value([&](std::size_t i, std::size_t at) { gradients[1][at] = share * slopes[i]; });
      sum = {sum.total + (share * part.total), part.count};
    }
    std::ranges::fill(gradients[0], 0.0F);
    return sum;
  }

 private:
  std::unique_ptr<Loss> base_;
};

}  // namespace

std::optional<Graph> with_members(const Graph& graph) {
  const Node& output = graph.node(graph.outputs().front());
  if (graph.outputs().size() != 1 || !std::holds_alternative<op::Reshape>(output.op)) return std::nullopt;
  const Node& mean = graph.node(output.inputs.front());
  const auto* pool = std::get_if<op::AdaptiveAvgPool>(&mean.op);
  if (pool == nullptr || !pool->of_members || pool->size != op::Extent{1, 1}) return std::nullopt;
  Graph extended = graph;
  extended.set_outputs({graph.outputs().front(), mean.inputs.front()});
  return extended;
}

std::unique_ptr<Loss> members_loss(std::unique_ptr<Loss> loss) {
  return std::make_unique<MembersLoss>(std::move(loss));
}

}  // namespace vega::training
