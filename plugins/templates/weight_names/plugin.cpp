#include <charconv>
#include <set>

#include "vega/plugin.hpp"
#include "vega/weights_file.hpp"

namespace {

/// PyTorch's nn.Sequential numbers all its layers: 0, 2, 4. An Mlp calls them hidden.0, hidden.1 and head.
class SequentialNames final : public vega::WeightNames {
 public:
  [[nodiscard]] std::vector<std::string> translate(const std::vector<std::string>& names) const override {
    std::set<int> layers;
    for (const std::string& name : names) {
      if (const auto layer = number_of(name)) layers.insert(*layer);
    }
    std::vector<std::string> ours = names;
    for (std::string& name : ours) {
      const auto layer = number_of(name);
      if (!layer) continue;
      const auto position = std::distance(layers.begin(), layers.find(*layer));
      name.replace(0, name.find('.'),
                   *layer == *layers.rbegin() ? "head" : fmt::format("hidden.{}", position));
    }
    return ours;
  }

 private:
  static std::optional<int> number_of(const std::string& name) {
    int number = 0;
    const auto [rest, error] = std::from_chars(name.data(), name.data() + name.size(), number);
    return error == std::errc() && *rest == '.' ? std::optional(number) : std::nullopt;
  }
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::WeightNames, SequentialNames>("MyClass",
                                                   "Lets Mlp take the weights of an nn.Sequential.");
}
