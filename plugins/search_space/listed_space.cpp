#include "vega/plugin.hpp"
#include "vega/search_space.hpp"

namespace vega {
namespace {

class ListedSpace final : public SearchSpace {
 public:
  struct Params {
    Value hyperparameters;
    Value condition;
    Value forbidden;
    double prune_ratio = 0.2;

    void describe(Schema& s) {
      s.field("hyperparameters", hyperparameters, "What to search: entries with key, type and range.")
          .holds("hyperparameter")
          .required();
      s.field("condition", condition, "Entries with child, parent, type (EQUAL, NOT_EQUAL, IN) and range.")
          .holds("condition");
      s.field("forbidden", forbidden, "Maps of keys to values that must not all hold together.");
      s.field("prune_ratio", prune_ratio, "The chance that a HALF hyperparameter prunes.")
          .at_least(0)
          .at_most(1);
    }
  };

  explicit ListedSpace(const Params& params)
      : space_(Value::Map{{"hyperparameters", params.hyperparameters},
                          {"condition", params.condition},
                          {"forbidden", params.forbidden},
                          {"prune_ratio", params.prune_ratio}}) {
    if (space_.parameters().empty()) throw ParameterError("hyperparameters", "there is nothing to search");
  }

  [[nodiscard]] ParameterSpace parameters() const override { return space_; }

 private:
  ParameterSpace space_;
};

}  // namespace
}  // namespace vega

VEGA_PLUGIN(registry) {
  registry.add<vega::SearchSpace, vega::ListedSpace>("SearchSpace",
                                                     "The hyperparameters that the config lists.");
}
