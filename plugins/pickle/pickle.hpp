#pragma once

// Python's pickles, read as data. Nothing is ever called: a call is only written down.

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace vega::pickle {

/// Objects may share their parts, and may contain themselves. Each accessor throws an InputError if the
/// object is of another kind.
struct Object {
  enum class Kind : std::uint8_t {
    /// None, a float, or an integer of more than 64 bits.
    other,
    /// Also a bool.
    integer,
    /// A string or bytes.
    text,
    /// A list, a tuple or a set.
    sequence,
    /// `items` holds keys and values in turn.
    dict,
    /// `text` is the module, a line end and the name.
    global,
    /// `text` is that of the global, and `arguments` what it would be called with.
    call,
    /// `arguments` is the id of something that lies outside the pickle.
    persistent,
  };

  [[nodiscard]] std::int64_t as_integer() const;
  [[nodiscard]] std::string_view as_text() const;
  [[nodiscard]] const std::vector<const Object*>& as_sequence() const;
  /// An item of a sequence.
  [[nodiscard]] const Object& operator[](std::size_t index) const;
  /// The last value under `key` in a dict, or null.
  [[nodiscard]] const Object* find(std::string_view key) const;
  /// Of a global or a call, without the module. Empty for other kinds.
  [[nodiscard]] std::string_view name() const;

  Kind kind = Kind::other;
  std::int64_t integer = 0;
  std::string_view text;
  std::vector<const Object*> items;
  const Object* arguments = nullptr;
  /// What `__setstate__` would get.
  const Object* state = nullptr;
};

/// Whether a pickle may mention a global. The makers of dicts, sets and bytes always may.
using Allowed = std::function<bool(std::string_view module, std::string_view name)>;

/// One pickle of protocol 2 to 5. Its objects point into the bytes that it was read from.
class Pickle {
 public:
  static constexpr std::size_t kMostObjects = std::size_t{1} << 22U;

  /// Reads from the front of `bytes` and leaves what follows. Damage, and any global that is not allowed, is
  /// an InputError.
  Pickle(std::string_view& bytes, const Allowed& allowed);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const Object& root() const { return *root_; }
  [[nodiscard]] const std::deque<Object>& objects() const { return objects_; }

 private:
  friend class Unpickler;
  std::deque<Object> objects_;
  /// Text that is not in the file as such.
  std::deque<std::string> texts_;
  const Object* root_ = nullptr;
};

/// Whether `bytes` begin as a pickle of protocol 2 to 5 does.
bool starts_pickle(std::string_view bytes);

/// Removes `count` bytes from the front of `bytes`. Too few are an InputError.
std::string_view take(std::string_view& bytes, std::uint64_t count);
/// As `take`, for an unsigned little-endian number of up to 8 bytes.
std::uint64_t take_number(std::string_view& bytes, std::size_t size);

/// Text from a file, shortened and escaped for a message.
std::string quoted(std::string_view text);

}  // namespace vega::pickle
