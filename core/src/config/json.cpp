#include <nlohmann/json.hpp>

#include "vega/value.hpp"

namespace vega {
namespace {

using Json = nlohmann::ordered_json;

Json convert(const Value& value) {
  if (value.is_bool()) return value.as_bool();
  if (value.is_int()) return value.as_int();
  if (value.is_number()) return value.as_double();
  if (value.is_string()) return value.as_string();
  if (value.is_list()) {
    Json list = Json::array();
    for (const Value& item : value.as_list()) list.push_back(convert(item));
    return list;
  }
  if (value.is_null()) return nullptr;
  Json::object_t map;
  map.reserve(value.as_map().size());
  // Our keys are unique, so the search that the map's own `emplace` makes is not needed.
  for (const auto& [key, item] : value.as_map()) map.emplace_back(key, convert(item));
  return map;
}

/// Builds values straight from the parser's events, in linear time.
class Builder final : public nlohmann::json_sax<Json> {
 public:
  Value take() { return std::move(root_); }

  bool null() override { return put({}); }
  bool boolean(bool flag) override { return put(flag); }
  bool number_integer(number_integer_t number) override { return put(number); }
  bool number_unsigned(number_unsigned_t number) override {
    return std::in_range<std::int64_t>(number) ? put(number) : put(static_cast<double>(number));
  }
  bool number_float(number_float_t number, const string_t& /*text*/) override { return put(number); }
  bool string(string_t& text) override { return put(std::move(text)); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(); }
  bool start_array(std::size_t /*size*/) override { return open(); }
  bool key(string_t& name) override {
    open_.back().entries.emplace_back(std::move(name), Value());
    return true;
  }
  bool end_object() override { return close(std::move(open_.back().entries)); }
  bool end_array() override { return close(std::move(open_.back().items)); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw InputError(error.what());
  }

 private:
  static constexpr std::size_t kDeepest = 200;
  struct Container {
    Value::Map entries;
    Value::List items;
  };

  bool open() {
    if (open_.size() == kDeepest) throw InputError(fmt::format("JSON is nested deeper than {}", kDeepest));
    open_.emplace_back();
    return true;
  }
  bool close(Value container) {
    open_.pop_back();
    return put(std::move(container));
  }
  bool put(Value value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().entries.empty()) {
      open_.back().items.push_back(std::move(value));
    } else {
      open_.back().entries.back().second = std::move(value);
    }
    return true;
  }

  std::vector<Container> open_;
  Value root_;
};

}  // namespace

std::string to_json(const Value& value, int indent) {
  return convert(value).dump(indent, ' ', false, Json::error_handler_t::replace);
}

Value parse_json(std::string_view text) {
  Builder builder;
  Json::sax_parse(text, &builder);
  return builder.take();
}

}  // namespace vega
