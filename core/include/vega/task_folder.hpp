#pragma once

#include <filesystem>
#include <string>

#include "vega/metrics.hpp"
#include "vega/settings.hpp"

namespace vega {

/// Where the files of one task lie. It creates nothing.
class TaskFolder {
 public:
  /// `paths.id` must be set.
  explicit TaskFolder(Settings::TaskPaths paths);

  [[nodiscard]] const std::string& id() const { return paths_.id; }
  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path journal() const { return root_ / "journal.jsonl"; }
  /// Decoded data, which can be made again.
  [[nodiscard]] std::filesystem::path cache() const { return root_ / "cache"; }
  [[nodiscard]] std::filesystem::path output() const { return root_ / paths_.output; }
  [[nodiscard]] std::filesystem::path logs() const { return root_ / paths_.logs; }
  [[nodiscard]] std::filesystem::path trial(const std::string& step, TrialId id) const;
  /// `role` is `worker` or the like.
  [[nodiscard]] std::filesystem::path log(const std::string& step, const std::string& role, TrialId id) const;

  [[nodiscard]] bool holds(const std::filesystem::path& file) const {
    return file.native().starts_with(root_.native() + "/");
  }
  /// A path from a config, with `{local_base_path}` standing for this folder.
  [[nodiscard]] std::filesystem::path expand(const std::string& path) const;

 private:
  Settings::TaskPaths paths_;
  std::filesystem::path root_;
};

}  // namespace vega
