#pragma once

// The pages of the manual, as the tests read them.

#include <filesystem>
#include <string>
#include <vector>

namespace vega::test {

struct CodeBlock {
  std::string language;
  std::string text;
  int line = 0;
};

struct Page {
  explicit Page(const std::filesystem::path& file);

  /// Without the code blocks.
  std::string prose;
  std::vector<CodeBlock> blocks;
  /// Of the headings, as GitHub makes them.
  std::vector<std::string> anchors;
};

/// The files with this extension at any depth in a folder of the checkout, relative to the checkout and
/// sorted.
std::vector<std::string> files_in(const std::filesystem::path& folder, const std::string& extension);
/// README.md and all in docs/.
std::vector<std::string> page_names();
/// The first group of each match.
std::vector<std::string> find_all(const std::string& text, const std::string& pattern);

}  // namespace vega::test
