#include "plugins/tensorboard/records.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/crc.hpp>
#include <numeric>

namespace vega::tensorboard {
namespace {

static_assert(std::endian::native == std::endian::little);

template <class Number>
std::string bytes_of(Number number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(number);
  return {bytes.begin(), bytes.end()};
}

std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7U) bytes += static_cast<char>(number | 0x80U);
  return bytes + static_cast<char>(number);
}

// A field of a message, by its number in TensorBoard's .proto files.
std::string integer(unsigned field, std::uint64_t number) { return varint(field << 3U) + varint(number); }
std::string real(unsigned field, double number) { return varint((field << 3U) | 1U) + bytes_of(number); }
std::string single(unsigned field, float number) { return varint((field << 3U) | 5U) + bytes_of(number); }
std::string nested(unsigned field, const std::string& bytes) {
  return varint((field << 3U) | 2U) + varint(bytes.size()) + bytes;
}

/// The bytes, and their masked CRC-32C.
std::string checked(const std::string& bytes) {
  const std::uint32_t crc =
      boost::crc<32, 0x1EDC6F41, 0xFFFFFFFF, 0xFFFFFFFF, true, true>(bytes.data(), bytes.size());
  return bytes + bytes_of<std::uint32_t>(std::rotr(crc, 15) + 0xA282EAD8U);
}

std::string record(const std::string& event) {
  return checked(bytes_of<std::uint64_t>(event.size())) + checked(event);
}

std::string summary_value(const std::string& tag, const std::string& content) {
  return nested(1, nested(1, tag) + content);
}

std::string summary_record(double time, std::int64_t step, const std::string& values) {
  return record(real(1, time) + integer(2, step) + nested(5, values));
}

/// `content` is an `HParamsPluginData`, which travels as a summary's metadata.
std::string session_record(double time, const std::string& tag, const std::string& content) {
  const std::string plugin_data = nested(1, "hparams") + nested(2, content);
  return summary_record(time, 0, summary_value("_hparams_/" + tag, nested(9, nested(1, plugin_data))));
}

/// As a `google.protobuf.Value`.
std::string dynamic_value(const Value& value) {
  if (value.is_bool()) return integer(4, value.as_bool() ? 1 : 0);
  return value.is_number() ? real(2, value.as_double()) : nested(3, format_as(value));
}

}  // namespace

std::string version_record(double time) { return record(real(1, time) + nested(3, "brain.Event:2")); }

std::string scalars_record(double time, std::int64_t step, const Metrics& scalars) {
  std::string values;
  for (const auto& [tag, number] : scalars)
    values += summary_value(tag, single(2, static_cast<float>(number)));
  return summary_record(time, step, values);
}

std::string histogram_record(double time, std::int64_t step, const std::string& tag,
                             std::span<const double> values) {
  constexpr int kBuckets = 20;
  const auto [least, most] = std::ranges::minmax(values);
  std::string histogram = real(1, least) + real(2, most) + real(3, static_cast<double>(values.size())) +
                          real(4, std::reduce(values.begin(), values.end())) +
                          real(5, std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
  std::ptrdiff_t counted = 0;
  for (int bucket = least < most ? 1 : kBuckets; bucket <= kBuckets; ++bucket) {
    const double limit = std::lerp(least, most, static_cast<double>(bucket) / kBuckets);
    const std::ptrdiff_t within = std::ranges::count_if(values, [&](double value) { return value <= limit; });
    histogram += real(6, limit) + real(7, static_cast<double>(within - counted));
    counted = within;
  }
  return summary_record(time, step, summary_value(tag, nested(5, histogram)));
}

std::string hyperparameters_record(double time, const Value& hyperparameters) {
  std::string start;
  for (const auto& [key, value] : hyperparameters.as_map())
    start += nested(1, nested(1, key) + nested(2, dynamic_value(value)));
  return session_record(time, "session_start_info", nested(3, start + real(5, time)));
}

std::string session_end_record(double time, bool succeeded) {
  return session_record(time, "session_end_info", nested(4, integer(1, succeeded ? 1 : 2) + real(2, time)));
}

}  // namespace vega::tensorboard
