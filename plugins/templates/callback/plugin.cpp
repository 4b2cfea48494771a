#include "vega/plugin.hpp"
#include "vega/callback.hpp"

namespace {

/// Lowers the learning rate whenever a validation score has stopped rising.
class ReduceOnPlateau final : public vega::Callback {
 public:
  struct Params {
    std::string score = "accuracy";
    int patience = 2;
    double factor = 0.5;
    void describe(vega::Schema& s) {
      s.field("score", score, "A validation score for which higher is better.");
      s.field("patience", patience, "Validations without a new best, after which the rate falls.")
          .at_least(1);
      s.field("factor", factor, "What the rate is multiplied by.").above(0).below(1);
    }
  };
  explicit ReduceOnPlateau(Params params) : params_(std::move(params)) {}

  void init_trainer(vega::TrainingState& state) override { set_rate(state); }

  void after_valid(vega::TrainingState& state) override {
    if (!state.scores.contains(params_.score))
      throw vega::InputError("there is no score named " + params_.score);
    const double score = state.scores.at(params_.score);
    if (best_.is_null() || score > best_.as_double()) {
      best_ = score;
      waited_ = 0;
    } else if (++waited_ == params_.patience) {
      waited_ = 0;
      rate_ = state.logs.at("lr") * params_.factor;
      set_rate(state);
    }
    state.scores["plateau"] = static_cast<double>(waited_);
  }

  [[nodiscard]] vega::Value save() const override { return vega::Value::List{best_, rate_, waited_}; }
  void restore(const vega::Value& saved) override {
    best_ = saved.as_list().at(0);
    rate_ = saved.as_list().at(1);
    waited_ = saved.as_list().at(2).as_int();
  }

 private:
  void set_rate(vega::TrainingState& state) const {
    if (!rate_.is_null()) state.retune(vega::Value::Map{{"lr", rate_}});
  }

  Params params_;
  vega::Value best_;
  vega::Value rate_;
  std::int64_t waited_ = 0;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::Callback, ReduceOnPlateau>("MyClass", "Lowers the learning rate on a plateau.");
}
