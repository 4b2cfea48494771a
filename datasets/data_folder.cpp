#include "datasets/data_folder.hpp"

#include <fmt/ranges.h>

namespace vega::datasets {

namespace fs = std::filesystem;

std::optional<fs::path> DataFolder::find(const std::vector<std::string>& places,
                                         const std::vector<std::string>& names) const {
  for (const std::string& place : places) {
    for (const std::string& name : names) {
      fs::path file = root_ / place / name;
      std::error_code error;
      if (fs::is_regular_file(file, error)) return file;
      if (error == std::errc::permission_denied)
        refuse(fmt::format("cannot read {}: {}", file.string(), error.message()));
    }
  }
  return {};
}

fs::path DataFolder::get(const std::vector<std::string>& places,
                         const std::vector<std::string>& names) const {
  if (auto file = find(places, names)) return *std::move(file);
  std::vector<std::string> folders;
  folders.reserve(places.size());
  for (const std::string& place : places) folders.push_back(place.empty() ? root_ : root_ / place);
  refuse(fmt::format("cannot find {} in {}", names.front(), fmt::join(folders, " or ")));
}

void DataFolder::refuse(const std::string& message) const { throw ParameterError(key_, "{}", message); }

void FolderParams::describe(Schema& s) {
  s.field("data_path", data_path, "The folder of the files.").existing();
  s.field("train.data_path", train_path, "Another folder for the training files.").existing();
  s.field("test.data_path", test_path, "Another folder for the test files.").existing();
  s.ignored({"val.data_path"});
}

DataFolder FolderParams::folder(Split split) const {
  const bool training = split == Split::train;
  const auto checked = [](const fs::path& path, const std::string& key) {
    if (!fs::is_directory(path))
      throw ParameterError(key, "expected a folder, but {} is a file", path.string());
    return DataFolder(path, key);
  };
  if (!training && !test_path.empty()) return checked(test_path, "test.data_path");
  if (!train_path.empty() && (training || data_path.empty())) return checked(train_path, "train.data_path");
  if (data_path.empty()) throw ParameterError("", "'data_path' is required, under 'common'");
  return checked(data_path, "data_path");
}

}  // namespace vega::datasets
