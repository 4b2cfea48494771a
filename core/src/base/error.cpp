#include "vega/error.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace vega {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t replaced = diagonal + (lower(letter) == lower(to[i]) ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, row[i + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

InputError::~InputError() = default;
ParameterError::~ParameterError() = default;

std::string Origin::prefix() const {
  std::string text = file;
  if (line > 0) text += fmt::format(":{}:{}", line, column);
  if (!text.empty()) text += ": ";
  return key.empty() ? text : text + key + ": ";
}

std::string suggest(std::string_view name, const std::vector<std::string>& valid) {
  constexpr std::size_t kMostListed = 30;
  constexpr std::size_t kLongestCompared = 200;
  if (valid.empty()) return {};
  name = name.substr(0, kLongestCompared);
  const auto distance = [&](const std::string& candidate) { return edit_distance(name, candidate); };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  if (distance(nearest) <= std::max<std::size_t>(2, name.size() / 3)) {
    return fmt::format("; did you mean '{}'?", nearest);
  }
  if (valid.size() > kMostListed) return fmt::format("; the nearest is '{}'", nearest);
  return fmt::format("; the nearest is '{}', out of: {}", nearest, fmt::join(valid, ", "));
}

}  // namespace vega
