#include "plugins/trainer/bookmark.hpp"

#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega::training {
namespace {

constexpr const char* kPlaceFile = "place.json";

std::string seal(const std::filesystem::path& checkpoint, const Value& facts) {
  return checksum(file_checksum(checkpoint) + to_json(facts));
}

}  // namespace

Bookmark::Bookmark(std::filesystem::path folder, const Graph& graph, double interval, Value setting)
    : folder_(std::move(folder)), graph_(graph), interval_(interval), setting_(std::move(setting)) {}

Bookmark::Place Bookmark::recall(Checkpoint& start) {
  if (!std::filesystem::exists(folder_ / kPlaceFile)) return {};
  try {
    Value facts = parse_json(read_file(folder_ / kPlaceFile));
    if (facts["epoch"] != Value(start.epoch) || facts["setting"] != setting_) return {};
    in_use_ = true;
    const std::filesystem::path file = find_checkpoint(folder_);
    const Value given = facts["seal"];
    if (given != Value(seal(file, facts.erase("seal")))) throw InputError("it is damaged");
    start = read_checkpoint(file, &graph_);
    log::info("going on after batch {} of epoch {}", facts["batches"], start.epoch + 1);
    return {facts["batches"].as_int(), facts["loss"].as_double()};
  } catch (const InputError& error) {
    log::warn("cannot use {}: {}; going on from the start of the epoch", folder_.string(), error.what());
    return {};
  }
}

bool Bookmark::due() const { return std::chrono::steady_clock::now() - last_ >= interval_; }

void Bookmark::put(Checkpoint checkpoint, const Place& place) {
  Value facts = Value::Map{
      {"epoch", checkpoint.epoch}, {"setting", setting_}, {"batches", place.batches}, {"loss", place.loss}};
  in_use_ = true;
  const std::string name = write_checkpoint(folder_, graph_, {&checkpoint, 1});
  write_file(folder_ / kPlaceFile, to_json(facts.set("seal", seal(folder_ / name, facts))));
  last_ = std::chrono::steady_clock::now();
}

void Bookmark::remove() {
  if (std::exchange(in_use_, false)) std::filesystem::remove_all(folder_);
  last_ = std::chrono::steady_clock::now();
}

}  // namespace vega::training
