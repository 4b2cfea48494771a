#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/cache.hpp"
#include "data/chain.hpp"
#include "vega/image_dataset.hpp"

namespace vega::data {

/// Some images of a dataset, as one chain takes them. The dataset and the chain must outlive its use.
struct PictureSet {
  const ImageDataset& dataset;
  Split split;
  std::vector<std::int32_t> indices;
  const Chain& chain;
  /// Its part of the room for the whole dataset.
  double share = 1;
};

/// Images that are decoded once, and kept after the fixed transforms at the front of their chain. Those that
/// the cache has no room for, or holds damaged, are decoded again when they are needed, with the same result.
class Pictures {
 public:
  /// `key` changes when the dataset's files do. Images that cannot be used are an InputError that lists them.
  Pictures(PictureSet set, const std::string& key, const std::filesystem::path& cache, int threads);

  /// Writes the transformed image that is at `position` in the set.
  void run(std::size_t position, std::byte* result, Rng rng) const;
  /// Of the pixels, wherever they are kept.
  [[nodiscard]] std::string fingerprint() const;

 private:
  struct Entry;

  void decode_all(std::span<Entry> entries, CacheFile::Tail& tail, const std::filesystem::path& cache,
                  int threads) const;
  /// Returns the number of stages that `into` has been through.
  std::size_t prepare(std::size_t position, Picture& into) const;
  [[nodiscard]] std::span<const Entry> entries() const;

  PictureSet set_;
  std::optional<CacheFile> file_;
};

}  // namespace vega::data
