#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "vega/class_factory.hpp"
#include "vega/dataset.hpp"

namespace vega::data {

/// Keys of Vega's datasets that have no effect, unless a class declares them.
inline constexpr std::array kUnusedKeys = {"num_workers", "pin_memory", "download", "cached",
                                           "cutout_length"};

constexpr std::array kSplits{Split::train, Split::val, Split::test};
std::string_view name_of(Split split);

/// Something for each split.
template <class T>
struct BySplit {
  T& operator[](Split split) { return items[static_cast<std::size_t>(split)]; }
  const T& operator[](Split split) const { return items[static_cast<std::size_t>(split)]; }
  std::array<T, kSplits.size()> items{};
};

/// The keys that every dataset takes, under `common` or under a split.
struct LoaderKeys {
  std::optional<std::int64_t> batch_size;
  bool shuffle = true;
  bool drop_last = false;
  std::optional<double> train_portion;
  std::optional<std::int64_t> limit;
  std::optional<int> folds;
  Value transforms;

  void describe(Schema& s);
};

/// A `dataset` section, divided into what the dataset's class takes and what DataSource does.
class Section {
 public:
  Section(const ClassFactory& factory, const Value& section, std::uint64_t seed);

  [[nodiscard]] const Value& whole() const { return section_; }
  [[nodiscard]] const ClassInfo& info() const { return info_; }
  [[nodiscard]] const Value& params() const { return spec_.params; }
  [[nodiscard]] std::unique_ptr<Dataset> create_dataset(const std::filesystem::path& cache = {}) const;

  /// A split's keys, laid over the common ones.
  [[nodiscard]] const LoaderKeys& keys(Split split) const { return keys_[split]; }
  /// The value of a key under the split itself, or null.
  [[nodiscard]] const Value& own(Split split, std::string_view key) const;
  /// Where the training split's value of `key` was written, or else the section.
  [[nodiscard]] const Origin& origin_of(std::string_view key) const;

 private:
  /// Reads the loader's keys of one part of the section into `keys`, and returns the others.
  Value divide(const Value& part, LoaderKeys& keys) const;
  void check_outer_keys() const;
  void check_training_keys(Split split) const;
  void explain_unknown_key(std::string_view message) const;
  [[nodiscard]] std::vector<std::string> valid_keys(std::string_view prefix) const;

  const ClassFactory& factory_;
  std::uint64_t seed_;
  Value section_;
  ClassSpec spec_;
  const ClassInfo& info_;
  BySplit<LoaderKeys> keys_;
};

}  // namespace vega::data
