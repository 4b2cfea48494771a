#include "data/pictures.hpp"

#include <fmt/ranges.h>
#include <tbb/task_arena.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <ranges>

#include "data/machine.hpp"
#include "data/parallel.hpp"
#include "vega/log.hpp"

namespace vega::data {
namespace {

namespace fs = std::filesystem;

double default_room(const fs::path& cache) {
  const double memory = static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::getpagesize());
  return std::min(memory, static_cast<double>(fs::space(cache).available)) / 2;
}

template <class Item>
std::string_view as_text(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

/// Collects what is wrong with several files, so that one run names them all.
class Faults {
 public:
  void add(std::size_t position, std::string message) {
    const std::scoped_lock lock(mutex_);
    messages_[position] = std::move(message);
    enough_ = messages_.size() >= kMost;
  }
  [[nodiscard]] bool enough() const { return enough_; }

  void throw_if_any() const {
    if (messages_.size() == 1) throw InputError(messages_.begin()->second);
    if (messages_.empty()) return;
    throw InputError(Origin{}, "{}{} images cannot be used:\n  {}", enough_ ? "at least " : "",
                     messages_.size(), fmt::join(std::views::values(messages_), "\n  "));
  }

 private:
  static constexpr std::size_t kMost = 20;
  std::mutex mutex_;
  std::map<std::size_t, std::string> messages_;
  std::atomic<bool> enough_ = false;
};

}  // namespace

struct Pictures::Entry {
  /// In the file's tail, or -1 if the pixels are not kept.
  std::int64_t offset;
  std::int32_t channels;
  std::int32_t height;
  std::int32_t width;
  std::int32_t stages_done;
  std::array<char, 16> checksum;
};

Pictures::Pictures(PictureSet set, const std::string& key, const fs::path& cache, int threads)
    : set_(std::move(set)) {
  const std::string whole_key =
      fmt::format("pictures {} {} {} {}", key, fmt::underlying(set_.split),
                  checksum(as_text<std::int32_t>(set_.indices)), set_.chain.preparation_key());
  const std::size_t count = set_.indices.size();
  file_.emplace(
      cache, whole_key, count * sizeof(Entry), [&](std::span<std::byte> content, CacheFile::Tail& tail) {
        decode_all({reinterpret_cast<Entry*>(content.data()), count}, tail, cache, usable_threads(threads));
      });
}

void Pictures::decode_all(std::span<Entry> entries, CacheFile::Tail& tail, const fs::path& cache,
                          int threads) const {
  tail.limit_to(set_.share * set_.dataset.cache_limit().value_or(default_room(cache)));
  Faults faults;
  const auto decode = [&](const tbb::blocked_range<std::size_t>& range) {
    Picture picture;
    for (std::size_t position = range.begin(); position < range.end() && !faults.enough(); ++position) {
      try {
        const auto done = static_cast<std::int32_t>(prepare(position, picture));
        const auto pixels = std::span<const std::byte>(picture.pixels).first(picture.bytes());
        entries[position] = {tail.append(pixels).value_or(-1), picture.channels, picture.height,
                             picture.width, done};
        std::ranges::copy(checksum(as_text(pixels)), entries[position].checksum.begin());
      } catch (const InputError& error) {
        faults.add(position, error.what());
      }
    }
  };
  tbb::task_arena(threads).execute(
      [&] { in_parallel(tbb::blocked_range<std::size_t>(0, entries.size()), decode); });
  faults.throw_if_any();
  if (const auto left_out = std::ranges::count(entries, -1, &Entry::offset); left_out > 0)
    log::info("{} of {} images are not cached, and are decoded anew in each epoch", left_out, entries.size());
}

std::size_t Pictures::prepare(std::size_t position, Picture& into) const {
  set_.dataset.decode(set_.split, set_.indices[position], into);
  return set_.chain.prepare(into, set_.dataset.file(set_.split, set_.indices[position]));
}

std::span<const Pictures::Entry> Pictures::entries() const {
  return {reinterpret_cast<const Entry*>(file_->content().data()), set_.indices.size()};
}

void Pictures::run(std::size_t position, std::byte* result, Rng rng) const {
  if (const Entry& entry = entries()[position]; entry.offset >= 0) {
    const ImageIn kept{{DType::u8, entry.channels, entry.height, entry.width},
                       file_->tail().data() + entry.offset};
    if (std::ranges::equal(checksum(as_text<std::byte>({kept.data, kept.bytes()})), entry.checksum))
      return set_.chain.finish(kept, entry.stages_done, result, rng);
  }
  thread_local Picture picture;
  const std::size_t done = prepare(position, picture);
  set_.chain.finish(picture.view(), done, result, rng);
}

std::string Pictures::fingerprint() const {
  std::string all;
  for (const Entry& entry : entries()) all.append(entry.checksum.data(), entry.checksum.size());
  return checksum(all);
}

}  // namespace vega::data
