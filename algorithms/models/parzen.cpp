#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>

#include "algorithms/models/surrogate.hpp"

namespace vega::search {
namespace {

/// Between the different values of a column.
double least_gap(const Rows& inputs, std::size_t column) {
  std::set<double> values;
  for (std::size_t row = 0; row < inputs.size(); ++row) values.insert(inputs[row][column]);
  double least = 1;
  for (auto value = values.begin(); std::next(value) != values.end(); ++value)
    least = std::min(least, *std::next(value) - *value);
  return least;
}

/// A normal kernel at each row, and one more row's worth of the uniform. Kernels narrow at Scott's rate, but
/// always reach the next value of a discrete column.
class Density {
 public:
  Density(const Rows& inputs, std::span<const std::size_t> members) : centres_{inputs.columns} {
    const auto count = static_cast<double>(members.size());
    const double narrow = 0.2 * std::pow(count, -1.0 / static_cast<double>(inputs.columns + 4));
    for (const std::size_t row : members)
      centres_.values.insert(centres_.values.end(), inputs[row].begin(), inputs[row].end());
    for (std::size_t column = 0; column < inputs.columns; ++column) {
      const double width = std::max(narrow, 0.6 * least_gap(inputs, column));
      precisions_.push_back(1 / width);
      log_peak_ -= std::log(width * std::sqrt(2 * std::numbers::pi));
    }
  }

  [[nodiscard]] double log_at(std::span<const double> row) const {
    std::vector<double> terms(centres_.size() + 1);
    for (std::size_t i = 0; i < centres_.size(); ++i) {
      double squares = 0;
      for (std::size_t column = 0; column < row.size(); ++column) {
        const double z = (row[column] - centres_[i][column]) * precisions_[column];
        squares += z * z;
      }
      terms[i] = log_peak_ - (squares / 2);
    }
    const double largest = std::ranges::max(terms);
    double sum = 0;
    for (const double term : terms) sum += std::exp(term - largest);
    return largest + std::log(sum / static_cast<double>(terms.size()));
  }

 private:
  Rows centres_;
  std::vector<double> precisions_;
  double log_peak_ = 0;
};

class Parzen final : public Surrogate {
 public:
  explicit Parzen(double good_share) : good_share_(good_share) {}

  [[nodiscard]] Merit fit(const Evidence& evidence, Rng& /*rng*/) const override {
    const std::vector<double>& targets = evidence.targets.front();
    std::vector<std::size_t> order(targets.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater{}, [&](std::size_t row) { return targets[row]; });
    const auto split = static_cast<std::size_t>(std::ceil(good_share_ * static_cast<double>(order.size())));
    return [good = Density(evidence.inputs, std::span(order).first(split)),
            bad = Density(evidence.inputs, std::span(order).subspan(split))](const Rows& rows) {
      constexpr double kLargestLog = 300;
      std::vector<double> merits(rows.size());
      for (std::size_t i = 0; i < rows.size(); ++i)
        merits[i] = std::exp(std::min(good.log_at(rows[i]) - bad.log_at(rows[i]), kLargestLog));
      return merits;
    };
  }

 private:
  double good_share_;
};

}  // namespace

std::unique_ptr<Surrogate> parzen_surrogate(double good_share) {
  return std::make_unique<Parzen>(good_share);
}

}  // namespace vega::search
