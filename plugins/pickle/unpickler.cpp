// The stack machine of Python's `pickletools`, less the opcodes that make instances or are text.

#include <boost/locale/encoding_utf.hpp>
#include <unordered_map>

#include "plugins/pickle/pickle.hpp"
#include "vega/error.hpp"

namespace vega::pickle {
namespace {

using Kind = Object::Kind;

enum class Opcode : unsigned char {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  pop = '0',
  pop_mark = '1',
  bytes4 = 'B',
  bytes1 = 'C',
  float8 = 'G',
  int4 = 'J',
  uint1 = 'K',
  uint2 = 'M',
  none = 'N',
  persistent_id = 'Q',
  reduce = 'R',
  string4 = 'T',
  string1 = 'U',
  unicode4 = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  get1 = 'h',
  get4 = 'j',
  put1 = 'q',
  put4 = 'r',
  set_item = 's',
  tuple = 't',
  set_items = 'u',
  empty_dict = '}',
  protocol = 0x80,
  tuple1 = 0x85,
  tuple2,
  tuple3,
  yes,
  no,
  long1,
  long4,
  unicode1,
  unicode8,
  bytes8,
  empty_set,
  add_items,
  frozen_set,
  stack_global = 0x93,
  memoize,
  frame,
  byte_array8,
};

bool makes_dict(std::string_view global) {
  return global == "collections\nOrderedDict" || global == "collections\nCounter";
}

/// How protocol 2 writes Python 3's bytes.
bool makes_bytes(std::string_view global) { return global == "_codecs\nencode"; }

bool is_plain_data(std::string_view global) {
  return makes_dict(global) || makes_bytes(global) || global == "__builtin__\nset" ||
         global == "__builtin__\nbytes";
}

[[noreturn]] void throw_damaged() { throw InputError("the pickle is damaged"); }

}  // namespace

class Unpickler {
 public:
  Unpickler(Pickle& result, std::string_view& bytes, const Allowed& allowed)
      : result_(result), bytes_(bytes), allowed_(allowed), copy_budget_(2 * bytes.size()) {}

  const Object* run() {
    if (!starts_pickle(bytes_)) throw InputError("this is not a pickle of protocol 2 to 5");
    for (;;) {
      const auto opcode = static_cast<Opcode>(number(1));
      if (opcode == Opcode::stop) return pop();
      if (!push_scalar(opcode) && !use_container(opcode) && !use_memo(opcode)) do_other(opcode);
    }
  }

 private:
  bool push_scalar(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case float8:
        take(bytes_, sizeof(double));
        [[fallthrough]];
      case none:
        push(Kind::other);
        return true;
      case yes:
      case no:
        return push_integer(opcode == yes ? 1 : 0);
      case uint1:
        return push_integer(number(1));
      case uint2:
        return push_integer(number(2));
      case int4:
        return push_signed(4);
      case long1:
        return push_signed(number(1));
      case long4:
        return push_signed(number(4));
      case bytes1:
      case string1:
      case unicode1:
        return push_text(1);
      case bytes4:
      case string4:
      case unicode4:
        return push_text(4);
      case bytes8:
      case byte_array8:
      case unicode8:
        return push_text(8);
      default:
        return false;
    }
  }

  bool use_container(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case empty_dict:
        push(Kind::dict);
        return true;
      case empty_tuple:
      case empty_list:
      case empty_set:
        return push_sequence({});
      case tuple1:
      case tuple2:
      case tuple3:
        return push_sequence(pop_last(static_cast<int>(opcode) - static_cast<int>(tuple1) + 1));
      case tuple:
      case frozen_set:
        return push_sequence(pop_to_mark());
      case append:
        return extend(Kind::sequence, pop_last(1));
      case appends:
      case add_items:
        return extend(Kind::sequence, pop_to_mark());
      case set_item:
        return extend(Kind::dict, pop_last(2));
      case set_items:
        return extend(Kind::dict, pop_to_mark());
      default:
        return false;
    }
  }

  bool use_memo(Opcode opcode) {
    using enum Opcode;
    if (opcode == memoize || opcode == put1 || opcode == put4) {
      const std::uint64_t key = opcode == memoize ? memo_.size() : number(opcode == put1 ? 1 : 4);
      check_count(memo_.size());
      memo_[key] = &top();
      return true;
    }
    if (opcode != get1 && opcode != get4) return false;
    const auto found = memo_.find(number(opcode == get1 ? 1 : 4));
    if (found == memo_.end()) throw_damaged();
    stack_.push_back(found->second);
    return true;
  }

  void do_other(Opcode opcode) {
    switch (opcode) {
      case Opcode::protocol:
        take(bytes_, 1);
        return;
      case Opcode::frame:
        take(bytes_, 8);
        return;
      case Opcode::mark:
        check_count(marks_.size());
        return marks_.push_back(stack_.size());
      case Opcode::pop:
        pop();
        return;
      case Opcode::pop_mark:
        pop_to_mark();
        return;
      case Opcode::global: {
        const std::string_view module = line();
        return push_global(module, line());
      }
      case Opcode::stack_global: {
        const std::string_view name = pop()->as_text();
        return push_global(pop()->as_text(), name);
      }
      case Opcode::reduce: {
        const Object* arguments = pop();
        return push_call(*pop(), *arguments);
      }
      case Opcode::build: {
        const Object* state = pop();
        top().state = state;
        return;
      }
      case Opcode::persistent_id: {
        const Object* id = pop();
        push(Kind::persistent).arguments = id;
        return;
      }
      default:
        throw InputError(Origin{},
                         "the pickle is damaged, or holds more than data: it has the opcode {:#04x}",
                         fmt::underlying(opcode));
    }
  }

  void push_global(std::string_view module, std::string_view name) {
    std::string global = fmt::format("{}\n{}", module, name);
    if (!is_plain_data(global) && !allowed_(module, name)) {
      throw InputError(Origin{}, "the pickle asks for {}, which is not plain data and is never run",
                       quoted(fmt::format("{}.{}", module, name)));
    }
    push(Kind::global).text = result_.texts_.emplace_back(std::move(global));
  }

  void push_call(const Object& callable, const Object& arguments) {
    if (callable.kind != Kind::global) throw_damaged();
    if (makes_bytes(callable.text)) return push_latin1(arguments[0].as_text());
    if (makes_dict(callable.text)) return push_dict(arguments);
    Object& call = push(Kind::call);
    call.text = callable.text;
    call.arguments = &arguments;
  }

  /// The entries follow later, or are an argument: a dict, or from Python 2 a list of pairs.
  void push_dict(const Object& arguments) {
    Object& dict = push(Kind::dict);
    if (arguments.as_sequence().empty()) return;
    const Object& given = arguments[0];
    spend(given.items.size());
    if (given.kind == Kind::dict) {
      dict.items = given.items;
      return;
    }
    for (const Object* pair : given.as_sequence())
      dict.items.insert(dict.items.end(), {&(*pair)[0], &(*pair)[1]});
  }

  void push_latin1(std::string_view utf8) {
    spend(utf8.size());
    const auto letters = boost::locale::conv::utf_to_utf<char32_t>(utf8.data(), utf8.data() + utf8.size());
    push(Kind::text).text = result_.texts_.emplace_back(letters.begin(), letters.end());
  }

  bool push_integer(std::uint64_t bits) {
    push(Kind::integer).integer = static_cast<std::int64_t>(bits);
    return true;
  }

  bool push_signed(std::uint64_t size) {
    if (size > sizeof(std::int64_t)) {
      push(Kind::other).text = take(bytes_, size);
      return true;
    }
    const std::uint64_t sign = size == 0 ? 0 : std::uint64_t{1} << ((8 * size) - 1);
    return push_integer((number(size) ^ sign) - sign);
  }

  bool push_text(std::size_t length_size) {
    push(Kind::text).text = take(bytes_, number(length_size));
    return true;
  }

  bool push_sequence(std::vector<const Object*> items) {
    push(Kind::sequence).items = std::move(items);
    return true;
  }

  bool extend(Kind kind, const std::vector<const Object*>& items) {
    Object& container = top();
    if (container.kind != kind || (kind == Kind::dict && items.size() % 2 != 0)) throw_damaged();
    container.items.insert(container.items.end(), items.begin(), items.end());
    return true;
  }

  Object& push(Kind kind) {
    check_count(result_.objects_.size());
    return *stack_.emplace_back(&result_.objects_.emplace_back(Object{.kind = kind}));
  }

  /// Items below the last mark are out of reach.
  [[nodiscard]] std::size_t reachable() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  Object& top() {
    if (reachable() == 0) throw_damaged();
    return *stack_.back();
  }

  const Object* pop() {
    const Object* last = &top();
    stack_.pop_back();
    return last;
  }

  std::vector<const Object*> pop_last(std::size_t count) {
    if (count > reachable()) throw_damaged();
    std::vector<const Object*> items(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  std::vector<const Object*> pop_to_mark() {
    if (marks_.empty()) throw_damaged();
    std::vector<const Object*> items = pop_last(reachable());
    marks_.pop_back();
    return items;
  }

  std::uint64_t number(std::size_t size) { return take_number(bytes_, size); }

  std::string_view line() {
    const std::string_view text = take(bytes_, bytes_.find('\n'));
    take(bytes_, 1);
    return text;
  }

  static void check_count(std::size_t count) {
    if (count >= Pickle::kMostObjects)
      throw InputError(Origin{}, "the pickle holds more than {} objects", Pickle::kMostObjects);
  }

  /// Through its memo, a small pickle could have one large object copied any number of times.
  void spend(std::size_t copied) {
    if (copied > copy_budget_) throw InputError("the pickle expands to far more than its size");
    copy_budget_ -= copied;
  }

  Pickle& result_;
  std::string_view& bytes_;
  const Allowed& allowed_;
  std::size_t copy_budget_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint64_t, Object*> memo_;
};

Pickle::Pickle(std::string_view& bytes, const Allowed& allowed) {
  root_ = Unpickler(*this, bytes, allowed).run();
}

}  // namespace vega::pickle
