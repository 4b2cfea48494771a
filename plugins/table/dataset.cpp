// The dataset `Table`. Its signature depends on all its rows, and every trial asks for that. So a table is
// read once, its outline is kept in the process and in the task's cache, and its rows are kept until they are
// cached.

#include <map>
#include <mutex>

#include "plugins/table/classes.hpp"
#include "plugins/table/preparation.hpp"
#include "vega/files.hpp"
#include "vega/log.hpp"

namespace vega::table {
namespace {

namespace fs = std::filesystem;

using Integers = Codec<std::vector<std::int64_t>>;

std::string outline_text(const Outline& outline) {
  const Signature& signature = outline.signature;
  return to_json(Value::Map{{"encoding", outline.encoding.to_value()},
                            {"labels", Value::list_of(signature.labels)},
                            {"target_scale", signature.target_scale},
                            {"target_shift", signature.target_shift},
                            {"sizes", Value::list_of(outline.sizes)},
                            {"boundaries", Value::list_of(outline.boundaries.starts)},
                            {"chronological", outline.boundaries.chronological}});
}

Outline read_outline(const std::string& text) {
  const Value saved = parse_json(text);
  Outline outline{.encoding = Encoding(saved["encoding"]),
                  .boundaries = {Integers::read(saved["boundaries"]), saved["chronological"].as_bool()}};
  const auto labels = Codec<std::vector<std::string>>::read(saved["labels"]);
  outline.signature = {.inputs = outline.encoding.inputs(),
                       .task = labels.empty() ? Task::regression : Task::classification,
                       .outputs = std::max<std::int64_t>(std::ssize(labels), 1),
                       .labels = labels,
                       .target_scale = saved["target_scale"].as_double(),
                       .target_shift = saved["target_shift"].as_double()};
  for (std::size_t i = 0; i < outline.sizes.size(); ++i)
    outline.sizes[i] = saved["sizes"].as_list().at(i).as_int();
  return outline;
}

std::vector<fs::path> files_of(const TableParams& params) {
  std::vector<fs::path> files{params.data_path, params.val_path, params.test_path};
  std::erase(files, fs::path());
  return files;
}

std::string key_of(TableParams params, std::uint64_t seed) {
  Schema schema;
  params.describe(schema);
  std::string key = std::to_string(seed);
  for (const FieldInfo& field : schema.fields()) key += "\n" + to_json(field.default_value);
  for (const fs::path& file : files_of(params)) {
    if (!fs::is_regular_file(file)) throw InputError(fmt::format("{} is not a file", file.string()));
    key += fmt::format("\n{} {}", fs::file_size(file), fs::last_write_time(file).time_since_epoch().count());
  }
  return checksum(key);
}

struct Known {
  explicit Known(std::string saved)
      : text(std::move(saved)), outline(read_outline(text)), sum(checksum(text)) {}

  std::string text;
  Outline outline;
  std::string sum;
};

/// What this process has read.
class Memory {
 public:
  static Memory& instance() {
    static Memory memory;
    return memory;
  }

  std::shared_ptr<const Known> outline(const std::string& key, const TableParams& params,
                                       const DatasetContext& context) {
    const std::scoped_lock lock(mutex_);
    const fs::path file = context.cache / fmt::format("table-{}.json", key);
    const bool cached = !context.cache.empty() && fs::exists(file);
    std::shared_ptr<const Known>& known = outlines_[key];
    if (!known && cached) {
      known = std::make_shared<Known>(read_file(file));
    } else if (!known) {
      latest_.reset();
      latest_ = std::make_unique<PreparedTable>(prepare(params, context.seed));
      latest_key_ = key;
      for (const Note& note : latest_->notes)
        log::write(note.warns ? log::Level::warning : log::Level::info, note.text);
      known = std::make_shared<Known>(outline_text(latest_->outline));
    }
    if (!context.cache.empty() && !(cached && MappedFile(file).text() == known->text))
      write_file(file, known->text);
    return known;
  }

  /// Null unless they are the last that were read.
  std::unique_ptr<PreparedTable> take_rows(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return key == latest_key_ ? std::move(latest_) : nullptr;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Known>> outlines_;
  std::string latest_key_;
  std::unique_ptr<PreparedTable> latest_;
};

class Table final : public Dataset {
 public:
  using Params = TableParams;
  Table(Params params, const Context& context)
      : params_(std::move(params)),
        seed_(context.seed),
        key_(key_of(params_, seed_)),
        known_(Memory::instance().outline(key_, params_, context)) {}

  [[nodiscard]] Signature signature() const override { return known_->outline.signature; }
  [[nodiscard]] std::int64_t size(Split split) const override {
    return known_->outline.sizes[fmt::underlying(split)];
  }
  [[nodiscard]] std::vector<fs::path> files() const override { return files_of(params_); }
  [[nodiscard]] DatasetDefaults defaults() const override {
    return {.folds = default_folds(known_->outline)};
  }
  [[nodiscard]] Boundaries boundaries() const override { return known_->outline.boundaries; }
  [[nodiscard]] std::string variant() const override { return fmt::format("{} {}", seed_, known_->sum); }
  [[nodiscard]] Value reader() const override {
    return Value::Map{{"type", "Table"}, {"encoding", known_->outline.encoding.to_value()}};
  }

  void load() override {
    table_ = Memory::instance().take_rows(key_);
    if (!table_) table_ = std::make_unique<PreparedTable>(prepare(params_, seed_));
    if (outline_text(table_->outline) != known_->text) {
      throw InputError(fmt::format("{} changed while it was being opened", params_.data_path.string()));
    }
  }

  void read(Split split, std::int64_t index, const Sample& sample) const override {
    const Examples& examples = *table_->examples[fmt::underlying(split)];
    const std::int32_t row = table_->rows[fmt::underlying(split)][index];
    table_->outline.encoding.encode(examples.frame, row, sample);
    if (table_->outline.signature.task == Task::classification) {
      sample.set_label(static_cast<std::int64_t>(examples.targets[row]));
    } else {
      sample.targets()[0] = static_cast<float>(examples.targets[row]);
    }
  }

 private:
  Params params_;
  std::uint64_t seed_;
  std::string key_;
  std::shared_ptr<const Known> known_;
  std::unique_ptr<PreparedTable> table_;
};

}  // namespace

void add_dataset(Registry& registry) {
  registry.add<Dataset, Table>("Table",
                               "Rows of numbers, categories and dates, from a CSV, TSV or Parquet file.");
}

}  // namespace vega::table

VEGA_PLUGIN(registry) {
  vega::table::add_dataset(registry);
  vega::table::add_reader(registry);
  vega::table::add_advisor(registry);
}
