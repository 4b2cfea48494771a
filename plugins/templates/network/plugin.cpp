#include "vega/plugin.hpp"
#include "vega/network.hpp"

namespace {

/// Residual blocks of gated linear units (SwiGLU), for tables and other flat inputs.
class GatedMlp final : public vega::SimpleNetwork {
 public:
  struct Params {
    int width = 32;
    int blocks = 2;
    void describe(vega::Schema& s) {
      s.field("width", width, "Units in each layer.").at_least(1);
      s.field("blocks", blocks, "Residual blocks.").at_least(0).at_most(100);
    }
  };
  explicit GatedMlp(Params params) : params_(params) {}

  [[nodiscard]] vega::NodeId build_one(const vega::Scope& scope, vega::NodeId x) const override {
    namespace op = vega::op;
    const op::Linear linear{params_.width};
    x = scope.add("stem", linear, scope.flatten("view", x));
    for (int index = 0; index < params_.blocks; ++index) {
      const vega::Scope block = scope / "blocks" / index;
      const vega::NodeId gate =
          block.add("silu", op::Activation{op::Activation::Kind::silu}, block.add("gate", linear, x));
      const vega::NodeId product = block.add("product", op::Mul{}, {block.add("value", linear, x), gate});
      x = block.add("sum", op::Add{}, {x, block.add("out", linear, product)});
    }
    return scope.add("head", op::Linear{scope.output_width()}, x);
  }

 private:
  Params params_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Network, GatedMlp>("MyClass", "Residual blocks of gated linear units.");
}
