#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "vega/batch.hpp"
#include "vega/schema.hpp"

namespace vega::datasets {

/// The folder that holds a split's files, with the key that named it.
class DataFolder {
 public:
  DataFolder(std::filesystem::path root, std::string key) : root_(std::move(root)), key_(std::move(key)) {}

  /// The first file that exists, trying each name in each of the `places` under the folder.
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::vector<std::string>& places,
                                                          const std::vector<std::string>& names) const;
  /// As `find`, but the file must exist.
  [[nodiscard]] std::filesystem::path get(const std::vector<std::string>& places,
                                          const std::vector<std::string>& names) const;
  /// For a constructor: throws `message` against the key.
  [[noreturn]] void refuse(const std::string& message) const;
  /// For a constructor: does `action`, and turns its InputError against the key.
  template <class Action>
  auto blame(const Action& action) const {
    try {
      return action();
    } catch (const InputError& error) {
      refuse(error.what());
    }
  }

 private:
  std::filesystem::path root_;
  std::string key_;
};

/// The parameters of a dataset that has training and test files in a folder.
struct FolderParams {
  std::filesystem::path data_path;
  std::filesystem::path train_path;
  std::filesystem::path test_path;

  void describe(Schema& s);
  /// For a constructor: throws if the split has no folder.
  [[nodiscard]] DataFolder folder(Split split) const;
};

}  // namespace vega::datasets
