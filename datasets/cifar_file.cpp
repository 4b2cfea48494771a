#include "datasets/cifar_file.hpp"

#include <algorithm>

#include "vega/error.hpp"
#include "vega/tensor.hpp"

namespace vega::datasets {
namespace {

using pickle::Object;

constexpr std::int64_t kPlane = kCifarSide * kCifarSide;
constexpr std::int64_t kImage = 3 * kPlane;

bool describes_arrays(std::string_view module, std::string_view name) {
  if (module == "numpy") return name == "ndarray" || name == "dtype";
  if (module == "numpy.core.numeric" || module == "numpy._core.numeric") return name == "_frombuffer";
  return (module == "numpy.core.multiarray" || module == "numpy._core.multiarray") &&
         (name == "_reconstruct" || name == "scalar");
}

/// An array of integers, or a lone one, in any of the ways in which NumPy pickles them.
struct Array {
  explicit Array(const Object& object) {
    if (object.kind != Object::Kind::call)
      throw InputError("it has something else where a NumPy array belongs");
    const Object& arguments = *object.arguments;
    if (object.name() == "scalar") {
      take(arguments[1], arguments[0]);
    } else if (object.name() == "_frombuffer") {
      take(arguments[0], arguments[1]);
      take_shape(arguments[2], arguments[3].as_text() == "C");
    } else {
      if (object.state == nullptr) throw InputError("one of its arrays has no content");
      const Object& state = *object.state;
      take(state[4], state[2]);
      take_shape(state[1], state[3].as_integer() == 0);
    }
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(bytes) / width; }
  [[nodiscard]] std::int64_t at(std::int64_t index) const {
    std::string_view rest = bytes.substr(index * width);
    return static_cast<std::int64_t>(pickle::take_number(rest, width));
  }

  std::string_view bytes;
  std::int64_t width = 1;
  Shape shape;

 private:
  void take(const Object& content, const Object& type) {
    const std::string_view code = type.kind == Object::Kind::call ? (*type.arguments)[0].as_text() : "";
    const bool little_endian = type.state == nullptr || (*type.state)[1].as_text() != ">";
    if (code.size() != 2 || (code[0] != 'i' && code[0] != 'u') || code[1] < '1' || code[1] > '8' ||
        !little_endian)
      throw InputError(Origin{}, "it has an array of {} where integers belong", pickle::quoted(code));
    width = code[1] - '0';
    bytes = content.as_text();
  }

  void take_shape(const Object& sides, bool row_major) {
    if (!row_major) throw InputError("it has an array in Fortran order; save numpy.ascontiguousarray of it");
    for (const Object* side : sides.as_sequence()) shape.push_back(side->as_integer());
  }
};

const Object& entry(const pickle::Pickle& dict, std::string_view key) {
  const Object* found = dict.root().find(key);
  if (found == nullptr) throw InputError(Origin{}, "its dict has no '{}'", key);
  return *found;
}

std::vector<std::int64_t> integers_in(const Object& list) {
  std::vector<std::int64_t> numbers;
  if (list.kind == Object::Kind::sequence) {
    for (const Object* item : list.items)
      numbers.push_back(item->kind == Object::Kind::call && item->name() == "scalar" ? Array(*item).at(0)
                                                                                     : item->as_integer());
    return numbers;
  }
  const Array array(list);
  for (std::int64_t i = 0; i < array.size(); ++i) numbers.push_back(array.at(i));
  return numbers;
}

}  // namespace

CifarFile::CifarFile(const std::filesystem::path& file, bool fine_labels) : path_(file), mapped_(file) {
  try {
    // The binary edition begins with a label, which is never the first byte of a pickle.
    if (pickle::starts_pickle(mapped_.text())) {
      open_pickle(fine_labels);
    } else {
      open_records(fine_labels);
    }
  } catch (const InputError& error) {
    throw InputError(Origin{file.string()}, "{}", error.what());
  }
}

void CifarFile::open_records(bool fine_labels) {
  records_ = mapped_.text();
  record_bytes_ = (fine_labels ? 2 : 1) + kImage;
  size_ = std::ssize(records_) / record_bytes_;
  if (size_ * record_bytes_ == std::ssize(records_)) return;
  throw InputError(
      Origin{}, "the file is damaged or cut short: {} bytes are no whole number of {}-byte records{}",
      records_.size(), record_bytes_, path_.extension() == ".bin" ? "" : ", nor a pickle of protocol 2 to 5");
}

void CifarFile::open_pickle(bool fine_labels) {
  std::string_view bytes = mapped_.text();
  pickle_.emplace(bytes, describes_arrays);
  const Array data(entry(*pickle_, "data"));
  pickled_labels_ = integers_in(entry(*pickle_, fine_labels ? "fine_labels" : "labels"));
  records_ = data.bytes;
  record_bytes_ = kImage;
  size_ = std::ssize(pickled_labels_);
  const bool planar =
      data.shape == Shape{size_, kImage} || data.shape == Shape{size_, 3, kCifarSide, kCifarSide};
  if (planar && data.width == 1 && std::ssize(records_) == size_ * kImage) return;
  throw InputError(Origin{}, "with {} labels, 'data' must be {}x{} bytes", size_, size_, kImage);
}

std::int64_t CifarFile::label(std::int64_t record) const {
  if (pickle_) return pickled_labels_[record];
  return static_cast<std::uint8_t>(records_[((record + 1) * record_bytes_) - kImage - 1]);
}

void CifarFile::read(std::int64_t record, std::span<std::uint8_t> image) const {
  const char* planes = records_.data() + ((record + 1) * record_bytes_) - kImage;
  std::uint8_t* out = image.data();
  for (std::int64_t pixel = 0; pixel < kPlane; ++pixel) {
    for (std::int64_t channel = 0; channel < 3; ++channel) *out++ = planes[(channel * kPlane) + pixel];
  }
}

std::vector<std::string> read_pickled_names(const std::filesystem::path& file, bool fine_labels,
                                            std::size_t count) {
  const MappedFile mapped(file);
  try {
    std::string_view bytes = mapped.text();
    const pickle::Pickle dict(bytes, describes_arrays);
    const auto& items = entry(dict, fine_labels ? "fine_label_names" : "label_names").as_sequence();
    if (items.size() != count)
      throw InputError(Origin{}, "expected {} class names, got {}", count, items.size());
    std::vector<std::string> names(count);
    std::ranges::transform(items, names.begin(),
                           [](const Object* name) { return std::string(name->as_text()); });
    return names;
  } catch (const InputError& error) {
    throw InputError(Origin{file.string()}, "{}", error.what());
  }
}

}  // namespace vega::datasets
