#include "plugins/pickle/pickle.hpp"

#include "vega/error.hpp"

namespace vega::pickle {
namespace {

void require(bool holds, std::string_view expected) {
  if (!holds) throw InputError(Origin{}, "the pickle has something else where {} belongs", expected);
}

}  // namespace

std::int64_t Object::as_integer() const {
  require(kind == Kind::integer, "an integer");
  return integer;
}

std::string_view Object::as_text() const {
  require(kind == Kind::text, "a string");
  return text;
}

const std::vector<const Object*>& Object::as_sequence() const {
  require(kind == Kind::sequence, "a list or a tuple");
  return items;
}

const Object& Object::operator[](std::size_t index) const {
  require(index < as_sequence().size(), "a longer list or tuple");
  return *items[index];
}

const Object* Object::find(std::string_view key) const {
  require(kind == Kind::dict, "a dict");
  for (std::size_t end = items.size(); end > 0; end -= 2) {
    if (items[end - 2]->kind == Kind::text && items[end - 2]->text == key) return items[end - 1];
  }
  return nullptr;
}

std::string_view Object::name() const {
  return kind == Kind::global || kind == Kind::call ? text.substr(text.find('\n') + 1) : "";
}

bool starts_pickle(std::string_view bytes) {
  return bytes.size() > 1 && bytes[0] == '\x80' && bytes[1] >= 2 && bytes[1] <= 5;
}

std::string_view take(std::string_view& bytes, std::uint64_t count) {
  if (count > bytes.size()) throw InputError("the file is cut short or damaged");
  const std::string_view front = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return front;
}

std::uint64_t take_number(std::string_view& bytes, std::size_t size) {
  const std::string_view digits = take(bytes, size);
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < size; ++i)
    number |= std::uint64_t{static_cast<unsigned char>(digits[i])} << (8 * i);
  return number;
}

std::string quoted(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  return fmt::format("{:?}", text.substr(0, kLongest));
}

}  // namespace vega::pickle
