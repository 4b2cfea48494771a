#include "tests/manual/pages.hpp"

#include <algorithm>
#include <fstream>
#include <regex>

#include "tests/support/support.hpp"

namespace vega::test {
namespace {

namespace fs = std::filesystem;

std::string anchor_of(const std::string& heading) {
  std::string anchor;
  for (const unsigned char letter : heading.substr(heading.find(' ') + 1)) {
    if (letter == ' ') anchor += '-';
    if (std::isalnum(letter) != 0 || letter == '-' || letter == '_')
      anchor += static_cast<char>(std::tolower(letter));
  }
  return anchor;
}

}  // namespace

Page::Page(const fs::path& file) {
  std::ifstream in(source_folder() / file);
  bool in_block = false;
  int number = 1;
  for (std::string line; std::getline(in, line); ++number) {
    if (line.starts_with("```")) {
      in_block = !in_block;
      if (in_block) blocks.push_back({.language = line.substr(3), .line = number});
      continue;
    }
    (in_block ? blocks.back().text : prose) += line + "\n";
    if (!in_block && line.starts_with('#')) anchors.push_back(anchor_of(line));
  }
}

std::vector<std::string> files_in(const fs::path& folder, const std::string& extension) {
  std::vector<std::string> names;
  for (const fs::path& file : fs::recursive_directory_iterator(source_folder() / folder)) {
    if (file.extension() == extension) names.push_back(file.lexically_relative(source_folder()));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> page_names() {
  std::vector<std::string> names = files_in("docs", ".md");
  names.emplace_back("README.md");
  return names;
}

std::vector<std::string> find_all(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

}  // namespace vega::test
