#include "plugins/table/column.hpp"

#include <fmt/format.h>

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

namespace vega::table {

struct Words::State {
  /// A deque, so that the keys of `numbers` stay valid.
  std::deque<std::string> texts;
  boost::unordered_flat_map<std::string_view, std::size_t> numbers;
};

Words::Words() : state_(std::make_unique<State>()) {}
Words::Words(Words&&) noexcept = default;
Words& Words::operator=(Words&&) noexcept = default;
Words::~Words() = default;

std::size_t Words::add(std::string_view word) {
  const std::size_t number = find(word);
  if (number == size()) state_->numbers.emplace(state_->texts.emplace_back(word), number);
  return number;
}

std::size_t Words::find(std::string_view word) const {
  const auto found = state_->numbers.find(word);
  return found == state_->numbers.end() ? size() : found->second;
}

std::size_t Words::size() const { return state_->numbers.size(); }
const std::string& Words::operator[](std::size_t number) const { return state_->texts[number]; }

void Column::add(std::string_view text, char decimal) {
  text = trim(text);
  if (const auto number = plain_number(text, decimal)) {
    cells.push_back(*number);
  } else {
    cells.push_back(text.empty() ? kMissing : word_cell(words.add(text)));
  }
}

void Column::append(const Column& other) {
  const std::size_t first = cells.size();
  cells.insert(cells.end(), other.cells.begin(), other.cells.end());
  if (other.words.size() == 0) return;
  std::vector<double> own(other.words.size());
  for (std::size_t word = 0; word < own.size(); ++word) own[word] = word_cell(words.add(other.words[word]));
  for (std::size_t row = first; row < cells.size(); ++row) {
    if (is_word(cells[row])) cells[row] = own[word_of(cells[row])];
  }
}

std::string Column::text(double cell) const {
  if (is_word(cell)) return words[word_of(cell)];
  // Adding zero takes the sign off a negative zero.
  return std::isnan(cell) ? "" : fmt::format("{}", cell + 0.0);
}

void Column::replace_words(const std::vector<double>& values) {
  if (values.empty()) return;
  for (double& cell : cells) {
    if (is_word(cell)) cell = values[word_of(cell)];
  }
}

void Column::spell_numbers() {
  boost::unordered_flat_map<double, double> spelled;
  for (double& cell : cells) {
    if (std::isnan(cell)) continue;
    const auto [entry, is_new] = spelled.try_emplace(cell);
    if (is_new) entry->second = word_cell(words.add(text(cell)));
    cell = entry->second;
  }
}

}  // namespace vega::table
