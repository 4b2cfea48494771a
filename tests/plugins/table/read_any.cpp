// The entry point for libFuzzer, which tools/fuzz.sh builds. Any bytes are a table or an InputError.

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>

#include "plugins/table/preparation.hpp"

namespace vega::table {
namespace {

void read_cell(std::string_view text) {
  text = trim(text);
  for (const char mark : {'.', ','}) {
    const std::optional<double> plain = plain_number(text, mark);
    const std::optional<double> spelled = spelled_number(without_unit(text, unit_of(text)), {mark, true});
    if (plain && plain != spelled) throw std::logic_error("the two ways to read a number disagree");
  }
  for (const DateOrder order : {DateOrder::day_first, DateOrder::month_first}) {
    if (std::abs(date(text, order).value_or(0)) > 3e6) throw std::logic_error("a date is out of range");
  }
}

void encode_all(const TableParams& params) {
  const PreparedTable table = prepare(params, 0);
  const Encoding encoding(parse_json(to_json(table.outline.encoding.to_value())));
  std::vector<Tensor> inputs;
  for (const InputSpec& input : encoding.inputs()) inputs.emplace_back(input.dtype, input.shape);
  std::vector<std::span<std::byte>> places(inputs.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) places[i] = inputs[i].bytes;
  const Frame& frame = table.examples[0]->frame;
  for (std::int64_t row = 0; row < frame.rows; ++row) {
    encoding.encode(frame, row, Sample(places));
    for (const float value : inputs[0].dtype == DType::f32 ? inputs[0].as<float>() : std::span<float>()) {
      if (!std::isfinite(value)) throw std::logic_error("an input is not finite");
    }
  }
}

}  // namespace
}  // namespace vega::table

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer looks for this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // A short input is one cell, which is read thousands of times as fast as a file.
  constexpr std::size_t kLongestCell = 40;
  if (size <= kLongestCell) {
    vega::table::read_cell({reinterpret_cast<const char*>(data), size});
    return 0;
  }
  static const int file = ::memfd_create("table", 0);
  if (::ftruncate(file, 0) != 0 || ::pwrite(file, data, size, 0) < 0)
    throw std::runtime_error("cannot write");
  for (const char* order : {"", "group", "time"}) {
    vega::Value section =
        vega::Value::Map{{"data_path", fmt::format("/proc/self/fd/{}", file)}, {"target", "y"}};
    if (*order != '\0') section.set(order, "k");
    try {
      vega::table::encode_all(vega::read_params<vega::table::TableParams>(section, "Table"));
    } catch (const vega::InputError&) {
      break;
    }
  }
  return 0;
}
