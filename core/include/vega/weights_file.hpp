#pragma once

// Weights in the files of other programs.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vega/component.hpp"
#include "vega/graph.hpp"
#include "vega/tensor.hpp"

namespace vega {

/// Reads one format of weights. It must never run code from the file.
class WeightsReader : public Component {
 public:
  static constexpr std::string_view kKind = "weights_reader";
  ~WeightsReader() override;

  /// Judges by the first bytes, so that a file's name does not matter.
  [[nodiscard]] virtual bool recognises(std::string_view content) const = 0;
  /// Throws an InputError, to which the file's name is added.
  [[nodiscard]] virtual Weights read(std::string_view content, const std::filesystem::path& file) const = 0;
};

/// A safetensors file, or one that a registered WeightsReader knows. Any other is an InputError that names
/// it.
Weights read_weights(const ClassFactory& factory, const std::filesystem::path& file);

/// Knows what another library calls the weights of a network.
class WeightNames : public Component {
 public:
  static constexpr std::string_view kKind = "weight_names";
  ~WeightNames() override;

  /// Our name for each of `names`, in order. One that it does not know stays as it is.
  [[nodiscard]] virtual std::vector<std::string> translate(const std::vector<std::string>& names) const = 0;
};

/// As `select_weights`, but names may be spelt as a wrapped model or a registered WeightNames has them. A
/// layer that the graph lacks is a mismatch too, or with `fresh_prefixes` gets a warning.
Weights fit_weights(const ClassFactory& factory, const Graph& graph, Weights available,
                    const std::string& source, const std::vector<std::string>& fresh_prefixes = {});

/// A type of number in a file, little-endian.
enum class StoredType : std::uint8_t { boolean, u8, i8, i16, i32, i64, f16, bf16, f32, f64 };
std::size_t size_of(StoredType type);

/// Floats of any width become f32, and signed integers i64. `numbers` must hold exactly what `shape` needs.
Tensor widened(StoredType type, Shape shape, std::span<const std::byte> numbers);

}  // namespace vega
