#include "tests/core/graph/models.hpp"

namespace vega::test {
namespace {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : rng_(seed) {}

  Graph generate() {
    NodeId x = conv(graph_.add("x", op::Input{.shape = {rng_.between(1, 3), 3, 2}}), width());
    for (std::int64_t left = rng_.between(2, 7); left > 0; --left) x = block(x, 2);
    if (rng_.chance(0.5)) x = add(op::AdaptiveAvgPool{}, {x});
    x = add(op::Reshape{{element_count(graph_.node(x).shape)}}, {x});
    if (rng_.chance(0.3)) x = add(op::Concat{}, {add(op::Linear{width()}, {x}), x});
    if (rng_.chance(0.5)) x = add(op::BatchNorm{}, {add(op::Linear{width()}, {x})});
    graph_.set_outputs({add(op::Linear{3}, {x})});
    return graph_;
  }

 private:
  NodeId add(const Primitive& op, const std::vector<NodeId>& inputs) {
    return graph_.add(fmt::format("n{}", graph_.nodes().size()), op, inputs);
  }
  [[nodiscard]] std::int64_t channels(NodeId x) const { return graph_.node(x).shape[0]; }
  std::int64_t width() { return rng_.between(1, 12); }

  std::int64_t divisor_of(std::int64_t number) {
    std::int64_t divisor = rng_.between(1, number);
    while (number % divisor != 0) --divisor;
    return divisor;
  }

  NodeId conv(NodeId x, std::int64_t out, std::int64_t groups = 1) {
    const std::int64_t padding = rng_.below(2);
    const op::Extent kernel{(2 * padding) + 1, (2 * padding) + 1};
    return add(op::Conv{out, kernel, {1, 1}, {padding, padding}, {1, 1}, groups, rng_.chance(0.5)}, {x});
  }

  NodeId gate(NodeId x) {
    NodeId y = add(op::Reshape{{channels(x)}}, {add(op::AdaptiveAvgPool{}, {x})});
    y = add(op::Linear{channels(x)}, {add(op::Linear{width()}, {y})});
    y = add(op::Activation{op::Activation::Kind::sigmoid}, {y});
    return add(op::Mul{}, {x, add(op::Reshape{{channels(x), 1, 1}}, {y})});
  }

  NodeId branches(NodeId x, int depth) {
    const NodeId first = block(x, depth - 1);
    const NodeId second = rng_.chance(0.5) ? x : block(x, depth - 1);
    if (rng_.chance(0.4)) return add(op::Concat{}, {first, second});
    const std::vector<NodeId> alike{conv(first, channels(second)), second};
    return rng_.chance(0.8) ? add(op::Add{}, alike) : add(op::Mul{}, alike);
  }

  NodeId block(NodeId x, int depth) {
    constexpr std::int64_t kWidest = 32;
    if (channels(x) > kWidest) return conv(x, width());
    switch (rng_.below(depth > 0 ? 13 : 9)) {
      case 0:
        return conv(x, channels(x) * rng_.between(1, 2), channels(x));
      case 1: {
        const std::int64_t groups = divisor_of(channels(x));
        return conv(x, groups * rng_.between(1, 3), groups);
      }
      case 2:
        return add(op::BatchNorm{.affine = rng_.chance(0.7)}, {x});
      case 3:
        return add(op::GroupNorm{divisor_of(channels(x))}, {x});
      case 4:
        return add(op::Activation{static_cast<op::Activation::Kind>(rng_.below(8))}, {x});
      case 5:
        return add(op::Pool{static_cast<op::Pool::Kind>(rng_.below(2)), {3, 3}, {1, 1}, {1, 1}}, {x});
      case 6:
        return gate(x);
      case 7:
        return add(op::Add{}, {add(op::Zero{}, {x}), add(op::Dropout{}, {x})});
      case 8:
        return conv(x, width());
      default:
        return branches(x, depth);
    }
  }

  Rng rng_;
  Graph graph_;
};

}  // namespace

Graph random_graph(std::uint64_t seed) { return Generator(seed).generate(); }

}  // namespace vega::test
