#include "datasets/class_names.hpp"

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>

#include "vega/error.hpp"
#include "vega/files.hpp"

namespace vega::datasets {
namespace {

/// Throws a `conversion_error` unless `bytes` are UTF-8.
std::u32string decode(std::string_view bytes) {
  namespace conv = boost::locale::conv;
  // UTF-16 without a byte-order mark would pass, with a NUL beside each letter.
  if (bytes.find('\0') != std::string_view::npos) throw conv::conversion_error();
  return conv::utf_to_utf<char32_t>(bytes.data(), bytes.data() + bytes.size(), conv::stop);
}

}  // namespace

std::vector<std::string> read_class_names(const std::filesystem::path& file, std::size_t count) {
  constexpr std::size_t kLargestFile = std::size_t{1} << 20U;
  // With the no-break space, the byte-order mark and the end-of-file mark of DOS.
  constexpr std::u32string_view kBlanks = U"\r\n \t\u00a0\ufeff\x1a";
  const Origin origin{file.string()};
  const MappedFile mapped(file);
  if (mapped.text().size() > kLargestFile)
    throw InputError(origin, "a file of class names must be under 1 MiB");
  std::u32string text;
  try {
    text = decode(mapped.text());
  } catch (const boost::locale::conv::conversion_error&) {
    throw InputError(origin, "this is not UTF-8 text; save it as that");
  }

  std::vector<std::string> names;
  for (std::size_t start = text.find_first_not_of(kBlanks); start != std::u32string::npos;) {
    const std::size_t end = std::min(text.find_first_of(U"\r\n", start), text.size());
    const std::size_t last = text.find_last_not_of(kBlanks, end - 1);
    names.push_back(boost::locale::conv::utf_to_utf<char>(text.substr(start, last + 1 - start)));
    start = text.find_first_not_of(kBlanks, end);
  }
  if (names.size() != count) {
    throw InputError(origin, "expected {} class names, one on each line, got {}", count, names.size());
  }
  return names;
}

}  // namespace vega::datasets
