#include "data/store.hpp"

#include <fmt/ranges.h>
#include <sys/stat.h>
#include <tbb/task_arena.h>

#include <limits>

#include "data/chain.hpp"
#include "data/machine.hpp"
#include "data/parallel.hpp"
#include "vega/image_dataset.hpp"

namespace vega::data {
namespace {

namespace fs = std::filesystem;

bool has_valid_size(const InputSpec& input) {
  double count = 1;
  for (const std::int64_t extent : input.shape)
    count *= static_cast<double>(std::max<std::int64_t>(extent, 0));
  return count >= 1 && count <= kMostSampleElements;
}

/// Changes when the file does, even if a copy keeps its size and date. A class that is linked into the
/// program has no file, and gets a stamp of zeros.
std::string stamp(const fs::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) status = {};
  return fmt::format("{} {} {}.{}\n", status.st_ino, status.st_size, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

std::string describe(const Outline& outline) {
  const Signature& signature = outline.signature;
  std::string text =
      fmt::format("{} {} {}\n", outline.sizes.items, fmt::underlying(signature.task), signature.outputs);
  for (const InputSpec& input : signature.inputs) {
    text += fmt::format("{} {}\n", fmt::underlying(input.dtype), input.shape);
  }
  return text;
}

}  // namespace

Outline::Outline(const Section& section, const Dataset& dataset)
    : signature(dataset.signature()),
      files(dataset.files()),
      variant(dataset.variant()),
      any_size(dynamic_cast<const ImageDataset*>(&dataset) != nullptr) {
  const auto require = [&](bool holds, const std::string& rule) {
    if (!holds)
      throw InputError(section.origin_of("data_path"), "{} must have {}", section.info().name, rule);
  };
  require(!signature.inputs.empty() && signature.outputs > 0, "an input and an output in its signature");
  require(any_size || std::ranges::all_of(signature.inputs, has_valid_size),
          fmt::format("1 to {} numbers in each input", kMostSampleElements));
  for (const Split split : kSplits) {
    sizes[split] = dataset.size(split);
    require(sizes[split] >= 0 && sizes[split] <= std::numeric_limits<std::int32_t>::max(),
            "fewer than 2^31 samples in each split");
  }
}

Store::Store(const Section& section, const Outline& outline, const fs::path& cache, int threads) {
  const Signature& signature = outline.signature;
  for (const InputSpec& input : signature.inputs) {
    strides_.push_back(outline.any_size ? 0 : element_count(input.shape) * size_of(input.dtype));
  }
  strides_.push_back(signature.task == Task::classification ? sizeof(std::int64_t)
                                                            : signature.outputs * sizeof(float));
  std::size_t size = 0;
  for (const Split split : kSplits) {
    for (const std::size_t stride : strides_) {
      offsets_[split].push_back(size);
      size += whole_lines(stride * outline.sizes[split]);
    }
  }

  const std::string layout = describe(outline);
  // The library's code determines the samples as much as the files do.
  std::string key = section.info().name + to_json(section.params()) + layout + outline.variant +
                    stamp(section.info().library);
  for (const fs::path& file : outline.files) key += stamp(file);
  key_ = checksum(key);
  file_.emplace(cache, key_, size,
                [&](auto content) { decode(section, outline, cache, content, usable_threads(threads)); });
  fingerprint_ = checksum(layout + file_->content_checksum());
}

void Store::decode(const Section& section, const Outline& outline, const fs::path& cache,
                   std::span<std::byte> content, int threads) const {
  // An object of its own, so that what it loads is freed at the end.
  const std::unique_ptr<Dataset> dataset = section.create_dataset(cache);
  if (describe(Outline(section, *dataset)) != describe(outline)) {
    throw InputError(section.origin_of("data_path"), "the data changed while it was being opened");
  }
  dataset->load();

  const auto read = [&](Split split, const tbb::blocked_range<std::int64_t>& range) {
    std::vector<std::span<std::byte>> places(strides_.size());
    const Sample sample(places);
    for (std::int64_t index = range.begin(); index < range.end(); ++index) {
      for (std::size_t i = 0; i < places.size(); ++i) {
        places[i] = content.subspan(offsets_[split][i] + (index * strides_[i]), strides_[i]);
      }
      dataset->read(split, index, sample);
      if (outline.signature.task != Task::classification) continue;
      const std::int64_t label = sample.input<std::int64_t>(places.size() - 1)[0];
      if (label >= 0 && label < outline.signature.outputs) continue;
      throw InputError(section.origin_of("data_path"), "{}'s {} sample {} has the label {}, outside 0 to {}",
                       section.info().name, name_of(split), index, label, outline.signature.outputs - 1);
    }
  };
  for (const Split split : kSplits) {
    const tbb::blocked_range<std::int64_t> all(0, outline.sizes[split]);
    if (threads <= 1) {
      read(split, all);
      continue;
    }
    tbb::task_arena(threads).execute([&] { in_parallel(all, [&](const auto& part) { read(split, part); }); });
  }
}

std::vector<Column> Store::columns(Split split) const {
  std::vector<Column> columns(strides_.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i] = {file_->content().data() + offsets_[split][i], strides_[i]};
  }
  return columns;
}

}  // namespace vega::data
