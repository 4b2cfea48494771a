#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "vega/batch.hpp"

namespace vega::images {

/// The image files at any depth under a folder, sorted. Hidden files and folders do not count.
std::vector<std::filesystem::path> images_under(const std::filesystem::path& folder);

/// By split. One that the data does not have is empty.
using SplitFolders = std::array<std::filesystem::path, 3>;

/// The folders `train`, `val` and `test` in `root`. Without the first, `root` itself is for training.
SplitFolders split_folders(const std::filesystem::path& root);

/// The images of all splits, each of which has a folder for each class.
class Listing {
 public:
  struct Item {
    std::string file;
    std::int64_t label;
  };

  explicit Listing(const SplitFolders& folders);

  /// Those of all splits, sorted.
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] const std::vector<Item>& items(Split split) const {
    return items_.at(static_cast<std::size_t>(split));
  }
  /// The number of images in each class.
  [[nodiscard]] std::vector<std::int64_t> counts(Split split) const;

 private:
  std::vector<std::string> classes_;
  std::array<std::vector<Item>, 3> items_;
};

}  // namespace vega::images
