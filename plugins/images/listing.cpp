#include "plugins/images/listing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "datasets/image_endings.hpp"
#include "vega/log.hpp"

namespace vega::images {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

/// With what archivers, file managers and network drives leave behind.
bool is_hidden(const std::string& name) {
  return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir" || name == "Thumbs.db" ||
         name == "desktop.ini";
}

/// What one folder shows.
struct Contents {
  explicit Contents(const fs::path& folder) {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    if (error) throw InputError(Origin{}, "cannot read {}: {}", folder.string(), error.message());
    for (const fs::directory_entry& entry : entries) {
      if (is_hidden(entry.path().filename())) continue;
      (entry.is_directory(error)           ? folders
       : datasets::has_image_ending(entry) ? images
                                           : others)
          .push_back(entry);
    }
    for (Paths* paths : {&folders, &images, &others}) std::ranges::sort(*paths, {}, &fs::path::native);
  }

  Paths folders;
  Paths images;
  Paths others;
};

class Walk {
 public:
  Paths images_under(const fs::path& folder) {
    const fs::path real = fs::canonical(folder);
    if (std::ranges::find(above_, real) != above_.end())
      throw InputError(Origin{folder.string()}, "this link leads to a folder that it lies in");
    Contents contents(folder);
    skipped_.insert(skipped_.end(), contents.others.begin(), contents.others.end());
    above_.push_back(real);
    for (const fs::path& inner : contents.folders)
      std::ranges::move(images_under(inner), std::back_inserter(contents.images));
    above_.pop_back();
    return std::move(contents.images);
  }

  void warn_of_skipped() const {
    if (skipped_.empty()) return;
    log::warn_once(
        Origin{skipped_.front().string()},
        fmt::format("this file is not named as an image and is left out{}",
                    skipped_.size() == 1 ? "" : fmt::format(", with {} more", skipped_.size() - 1)));
  }

 private:
  Paths above_;
  Paths skipped_;
};

std::optional<Split> split_named(std::string name) {
  static const std::map<std::string, Split> splits{
      {"train", Split::train},    {"training", Split::train}, {"val", Split::val},     {"valid", Split::val},
      {"validation", Split::val}, {"test", Split::test},      {"testing", Split::test}};
  for (char& letter : name) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const auto found = splits.find(name);
  return found == splits.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, Paths> classes_in(const fs::path& folder) {
  const Contents contents(folder);
  std::map<std::string, Paths> classes;
  Walk walk;
  for (const fs::path& inner : contents.folders) {
    Paths images = walk.images_under(inner);
    if (images.empty()) {
      log::warn_once(Origin{inner.string()}, "this folder has no images and is left out");
    } else {
      classes[inner.filename()] = std::move(images);
    }
  }
  walk.warn_of_skipped();
  if (!contents.images.empty()) {
    log::warn_once(Origin{folder.string()},
                   fmt::format("{} of its images are in no folder of a class, and are left out",
                               contents.images.size()));
  }
  return classes;
}

}  // namespace

Paths images_under(const fs::path& folder) {
  Walk walk;
  Paths images = walk.images_under(folder);
  walk.warn_of_skipped();
  return images;
}

SplitFolders split_folders(const fs::path& root) {
  const Paths folders = Contents(root).folders;
  SplitFolders splits;
  bool nested = false;
  for (const fs::path& folder : folders) {
    const std::optional<Split> split = split_named(folder.filename());
    if (!split) continue;
    fs::path& place = splits.at(static_cast<std::size_t>(*split));
    if (!place.empty())
      throw InputError(Origin{}, "{} and {} name the same split", place.string(), folder.string());
    place = folder;
    nested = nested || !Contents(folder).folders.empty();
  }
  // A class may well be called "train".
  if (!nested &&
      std::ranges::any_of(folders, [](const fs::path& folder) { return !split_named(folder.filename()); }))
    return {root};
  if (splits.front().empty() && !folders.empty())
    throw InputError(Origin{}, "{} has no folder 'train' beside its other splits", root.string());
  return folders.empty() ? SplitFolders{root} : splits;
}

Listing::Listing(const SplitFolders& folders) {
  std::array<std::map<std::string, Paths>, 3> found;
  std::map<std::string, std::int64_t> labels;
  for (std::size_t split = 0; split < folders.size(); ++split) {
    if (!folders.at(split).empty()) found.at(split) = classes_in(folders.at(split));
    for (const auto& entry : found.at(split)) labels[entry.first];
  }
  if (found.front().size() < 2) {
    throw InputError(Origin{}, "{} must have a folder of images for each class, and at least two, but has {}",
                     folders.front().string(), found.front().size());
  }
  std::vector<std::string> untrained;
  for (auto& [name, label] : labels) {
    label = std::ssize(classes_);
    classes_.push_back(name);
    if (!found.front().contains(name)) untrained.push_back(name);
  }
  if (!untrained.empty()) {
    log::warn_once(
        Origin{folders.front().string()},
        fmt::format("other splits have classes that this one lacks: {}", fmt::join(untrained, ", ")));
  }
  for (std::size_t split = 0; split < folders.size(); ++split) {
    for (const auto& [name, files] : found.at(split)) {
      for (const fs::path& file : files) items_.at(split).push_back({file.native(), labels[name]});
    }
  }
}

std::vector<std::int64_t> Listing::counts(Split split) const {
  std::vector<std::int64_t> counts(classes_.size());
  for (const Item& item : items(split)) ++counts[item.label];
  return counts;
}

}  // namespace vega::images
