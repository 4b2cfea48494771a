#include "vega/task_folder.hpp"

#include <boost/algorithm/string/replace.hpp>

namespace vega {

namespace fs = std::filesystem;

TaskFolder::TaskFolder(Settings::TaskPaths paths)
    : paths_(std::move(paths)), root_(fs::absolute(paths_.base / paths_.id).lexically_normal()) {}

fs::path TaskFolder::trial(const std::string& step, TrialId id) const {
  const fs::path pattern = boost::replace_all_copy(paths_.workers, "[step_name]", step);
  return root_ / pattern.parent_path() / std::to_string(id);
}

fs::path TaskFolder::log(const std::string& step, const std::string& role, TrialId id) const {
  return logs() / fmt::format("{}_{}_{}.log", step, role, id);
}

fs::path TaskFolder::expand(const std::string& path) const {
  return fs::absolute(boost::replace_all_copy(path, "{local_base_path}", root_.string())).lexically_normal();
}

}  // namespace vega
