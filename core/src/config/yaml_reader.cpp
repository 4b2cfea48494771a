#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <ranges>
#include <unordered_map>

#include "config/yaml_scalar.hpp"
#include "vega/files.hpp"
#include "vega/yaml.hpp"

namespace vega {
namespace {

constexpr std::size_t kLargestText = std::size_t{4} << 20U;
constexpr int kDeepest = 64;
/// Both count an alias each time that it is used.
constexpr std::size_t kMostValues = 200'000;
constexpr std::size_t kLargestExpansion = std::size_t{64} << 20U;
constexpr std::size_t kMostKeys = 5000;

/// Turns yaml-cpp's nodes, which alias each other, into a tree of values.
class Converter {
 public:
  Converter(std::string_view text, std::string source) : text_(text), source_(std::move(source)) {
    // yaml-cpp's positions start after a byte-order mark.
    if (text_.starts_with("\xEF\xBB\xBF")) text_.remove_prefix(3);
  }

  [[nodiscard]] Origin locate(const YAML::Mark& mark, std::string key) const {
    return {source_, mark.line + 1, mark.column + 1, std::move(key)};
  }

  Value convert(const YAML::Node& node, Origin origin, int depth) {
    if (depth > kDeepest) {
      throw InputError(Origin{source_, origin.line, origin.column, {}},
                       "nested deeper than {} levels, or an alias contains itself", kDeepest);
    }
    bytes_ += origin.key.size() + node.Scalar().size();
    if (++values_ > kMostValues || bytes_ > kLargestExpansion) {
      throw InputError(origin, "with its aliases expanded, the file exceeds {} values or {} MB", kMostValues,
                       kLargestExpansion >> 20U);
    }
    Value value;
    if (node.IsScalar()) value = scalar(node, origin);
    if (node.IsSequence()) value = list(node, origin, depth);
    if (node.IsMap()) value = map(node, origin, depth);
    const auto start = static_cast<std::size_t>(node.Mark().pos);
    origin.anchor = start < text_.size() && text_[start] == '&';
    value.set_origin(std::move(origin));
    return value;
  }

 private:
  static Value scalar(const YAML::Node& node, const Origin& origin) {
    constexpr std::string_view kStandard = "tag:yaml.org,2002:";
    const std::string& tag = node.Tag();
    if (tag == "!") return node.Scalar();
    Value plain = resolve_plain_scalar(node.Scalar());
    if (tag == "?") return plain;
    plain.set_origin(origin);
    const std::string type = tag.starts_with(kStandard) ? tag.substr(kStandard.size()) : "";
    if (type == "str") return node.Scalar();
    if (type == "float") return plain.as_double();
    if (type == "int") return plain.as_int();
    if (type == "bool") return plain.as_bool();
    if (type == "null") return {};
    throw InputError(origin, "the tag '{}' is not supported", tag);
  }

  Value list(const YAML::Node& node, const Origin& origin, int depth) {
    Value::List items;
    for (const YAML::Node& item : node) {
      items.push_back(
          convert(item, locate(item.Mark(), fmt::format("{}[{}]", origin.key, items.size())), depth + 1));
    }
    return items;
  }

  Value map(const YAML::Node& node, const Origin& origin, int depth) {
    if (node.size() > kMostKeys) throw InputError(origin, "a map may have at most {} keys", kMostKeys);
    Value::Map own;
    Value::List merged;
    std::unordered_map<std::string, int> lines;
    for (const auto& entry : node) {
      if (!entry.first.IsScalar())
        throw InputError(locate(entry.first.Mark(), origin.key), "a key must be a name");
      const std::string& name = entry.first.Scalar();
      const bool merges = name == "<<" && entry.first.Tag() == "?";
      const Origin at = locate(entry.first.Mark(), origin.key.empty() ? name : origin.key + "." + name);
      if (merges) {
        const Value sources = convert(entry.second, locate(entry.first.Mark(), origin.key), depth + 1);
        const Value::List listed = sources.is_list() ? sources.as_list() : Value::List{sources};
        merged.insert(merged.end(), listed.begin(), listed.end());
      } else if (const auto [first, fresh] = lines.emplace(name, at.line); !fresh) {
        throw InputError(at, "this key is repeated; it is also on line {}", first->second);
      } else {
        own.emplace_back(name, convert(entry.second, at, depth + 1));
      }
    }
    // A map's own keys win, and then those of the first map that is merged in.
    Value::Map entries;
    for (const Value& source : merged) {
      for (const auto& inherited : source.as_map()) {
        if (lines.emplace(inherited.first, 0).second) entries.push_back(inherited);
      }
    }
    entries.insert(entries.end(), std::make_move_iterator(own.begin()), std::make_move_iterator(own.end()));
    return entries;
  }

  std::string_view text_;
  std::string source_;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// The parser's own message does not name characters that the eye cannot tell from spaces.
std::string invisible_cause(std::string_view text, const YAML::Mark& mark) {
  auto lines =
      std::views::split(text, '\n') | std::views::drop(std::max(mark.line - 1, 0)) | std::views::take(2);
  for (const auto part : lines) {
    const std::string_view line(part.begin(), part.end());
    if (line.substr(0, line.find_first_not_of(" \t")).find('\t') != std::string_view::npos)
      return "; indent with spaces, not tabs";
    if (line.find("\u00a0") != std::string_view::npos) return "; there is a no-break space here";
  }
  return "";
}

/// YAML lets a carriage return alone end a line, and yaml-cpp does not.
std::string with_line_feeds(std::string text) {
  for (std::size_t at = 0; (at = text.find('\r', at)) != std::string::npos; ++at) {
    if (text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

}  // namespace

Value parse_yaml(const std::string& text, const std::string& source, const std::string& key) {
  const std::string lines = with_line_feeds(text);
  Converter converter(lines, source);
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(lines);
    for (std::size_t i = 1; i < documents.size(); ++i) {
      if (documents[i].IsNull()) continue;
      throw InputError(converter.locate(documents[i].Mark(), key), "a second document starts here");
    }
    return converter.convert(documents.empty() ? YAML::Node() : documents.front(), {source, 1, 1, key}, 0);
  } catch (const YAML::DeepRecursion& error) {
    throw InputError(converter.locate(error.mark, key), "nested deeper than {} levels", kDeepest);
  } catch (const YAML::Exception& error) {
    throw InputError(converter.locate(error.mark, key), "this is not valid YAML: {}{}", error.msg,
                     invisible_cause(lines, error.mark));
  }
}

Value read_yaml(const std::filesystem::path& file) {
  const MappedFile mapped(file);
  if (mapped.text().size() > kLargestText) {
    throw InputError(fmt::format("{} is larger than the limit of {} MB", file.string(), kLargestText >> 20U));
  }
  return parse_yaml(std::string(mapped.text()), file.string());
}

}  // namespace vega
