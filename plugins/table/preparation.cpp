#include "plugins/table/preparation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "plugins/table/division.hpp"
#include "plugins/table/target.hpp"
#include "vega/training_samples.hpp"

namespace vega::table {
namespace {

namespace fs = std::filesystem;

constexpr auto kTrain = static_cast<std::size_t>(Split::train);
constexpr auto kVal = static_cast<std::size_t>(Split::val);
constexpr auto kTest = static_cast<std::size_t>(Split::test);
/// A search on more training rows holds a part out.
constexpr std::int64_t kMostRowsForFolds = 4000;

/// YAML reads a bare `y`, `no` or `on` as true or false.
std::string column_name(const Value& name) {
  if (name.is_bool()) throw InputError(name.origin(), "YAML reads this name as {}; put it in quotes", name);
  return name.is_number() ? format_as(name) : name.as_string();
}

/// Also what pandas calls such a column when it reads one.
bool is_unnamed(const std::string& name) { return name.empty() || fold_name(name).starts_with("unnamed:"); }

std::string quoted_list(const std::vector<std::string>& names) {
  constexpr std::size_t kShown = 10;
  const std::span shown(names.data(), std::min(names.size(), kShown));
  return fmt::format("'{}'{}", fmt::join(shown, "', '"),
                     names.size() > kShown ? fmt::format(" and {} more", names.size() - kShown) : "");
}

class Preparer {
 public:
  Preparer(const TableParams& params, std::uint64_t seed)
      : params_(params),
        seed_(seed),
        dialect_(dialect_of(params)),
        source_(open_source(params.data_path, dialect_)),
        main_(std::make_shared<Examples>()) {
    for (const Value& word : params.missing) options_.missing.push_back(column_name(word));
    if (!params.date_order.empty()) options_.date_order = date_order_named(params.date_order);
    options_.max_categories = params.max_categories;
    for (const Value& name : params.categorical) categorical_.insert(position(name));
  }

  PreparedTable run() && {
    read_main_file();
    Target target(main_->frame, candidates_, params_.task, categorical_.contains(positions_[candidates_]),
                  options_.missing);
    main_->targets = target.read(main_->frame, candidates_);
    divide(target.task());
    options_.scale_rows = scale_rows(target);
    fit_features();

    std::vector<std::vector<double>*> targets{&main_->targets};
    for (const auto& [split, path] : {std::pair{kVal, &params_.val_path}, {kTest, &params_.test_path}}) {
      if (!path->empty()) targets.push_back(&read_other_file(*path, split, target).targets);
    }
    Outline& outline = table_.outline;
    outline.signature.inputs = outline.encoding.inputs();
    target.finish(outline.signature, targets, options_.scale_rows);
    std::ranges::transform(table_.rows, outline.sizes.begin(), std::ranges::ssize);
    look_for_lone_classes();
    look_for_leaks();
    summarise();
    return std::move(table_);
  }

 private:
  void note(const std::string& text, bool warns = false, const fs::path& file = {}) {
    table_.notes.push_back(
        {fmt::format("{}: {}", (file.empty() ? params_.data_path : file).filename().string(), text), warns});
  }

  [[nodiscard]] std::size_t position(const Value& name) const {
    const std::string wanted = column_name(name);
    try {
      return source_->position(wanted);
    } catch (const InputError& error) {
      throw InputError(name.origin(), "{}", error.what());
    }
  }

  [[nodiscard]] const Value& order_key() const {
    return params_.group.is_null() ? params_.time : params_.group;
  }

  /// The frame gets the columns that may become features, then the target, then the group or time.
  void read_main_file() {
    if (!params_.group.is_null() && !params_.time.is_null()) {
      throw InputError(params_.time.origin(),
                       "rows are divided either by group or by time; give one of the two");
    }
    std::vector<std::size_t> special{position(params_.target)};
    if (!order_key().is_null()) special.push_back(position(order_key()));
    std::set<std::size_t> unused(special.begin() + 1, special.end());
    for (const Value& name : params_.ignore) unused.insert(position(name));
    if (!unused.insert(special[0]).second) {
      throw InputError(params_.target.origin(), "the target cannot also be ignored, or be the group or time");
    }
    for (std::size_t i = 0; i < source_->names.size(); ++i) {
      if (unused.contains(i)) continue;
      if (is_unnamed(source_->names[i])) {
        note(fmt::format("leaving out column {}: it has no name, like a row index", i + 1));
      } else {
        // This refuses a name that is there twice.
        positions_.push_back(source_->position(source_->names[i]));
      }
    }
    candidates_ = positions_.size();
    positions_.insert(positions_.end(), special.begin(), special.end());
    main_->frame = read_frame(*source_, dialect_, positions_);
  }

  /// The rows that have a target.
  Rows usable_rows(const Examples& examples) {
    const Frame& frame = examples.frame;
    if (frame.rows > std::numeric_limits<std::int32_t>::max())
      throw InputError(frame.path.string() + " has over 2^31 rows");
    Rows rows;
    for (std::int32_t row = 0; row < frame.rows; ++row) {
      if (!std::isnan(examples.targets[row])) rows.push_back(row);
    }
    if (rows.empty()) {
      throw InputError(
          fmt::format("{} has no rows{}", frame.path.string(), frame.rows > 0 ? " with a target" : ""));
    }
    if (std::ssize(rows) < frame.rows) {
      const auto first =
          std::ranges::find_if(examples.targets, [](double value) { return std::isnan(value); });
      note(fmt::format("leaving out {} rows whose target is missing, the first at {}",
                       frame.rows - std::ssize(rows), frame.place(first - examples.targets.begin())),
           true, frame.path);
    }
    return rows;
  }

  /// Each row's time, or the number of its group.
  const std::vector<double>& order_keys(const Rows& rows) {
    Frame& frame = main_->frame;
    const std::size_t column = candidates_ + 1;
    Column& keys = frame.columns[column];
    if (params_.group.is_null()) {
      const bool dates = infer_kind(frame, column, rows, options_.missing).kind == Kind::date;
      resolve(frame, column, {.kind = dates ? Kind::date : Kind::number, .date_order = options_.date_order},
              options_.missing);
    } else {
      Words groups;
      for (double& cell : keys.cells) {
        const std::string text = keys.text(cell);
        cell = text.empty() ? kMissing : static_cast<double>(groups.add(text));
      }
    }
    for (const std::int32_t row : rows) {
      if (std::isnan(keys.cells[row]))
        frame.refuse(row, column, "the rows are divided by this column, so it may not be missing");
    }
    return keys.cells;
  }

  void divide(Task task) {
    const Rows rows = usable_rows(*main_);
    const double portion = params_.test_path.empty() ? params_.test_portion : 0;
    const Rng rng = Rng(seed_).derive("test rows");
    Division division;
    if (order_key().is_null()) {
      division =
          divide_at_random(rows, task == Task::classification ? &main_->targets : nullptr, portion, rng);
    } else if (params_.group.is_null()) {
      division = divide_by_time(rows, order_keys(rows), portion);
    } else {
      division = divide_by_group(rows, order_keys(rows), portion, rng);
    }
    table_.examples = {main_, main_, main_};
    table_.rows = {std::move(division.train), Rows(), std::move(division.test)};
    table_.outline.boundaries = std::move(division.boundaries);
  }

  /// Weights pass between steps, so all must share one scale, whatever each holds out. It leaves out the rows
  /// that a step may validate on, unless cross-validation makes that all of them.
  [[nodiscard]] Rows scale_rows(const Target& target) const {
    constexpr double kLeastUsualPortion = 0.8;
    const Rows& rows = table_.rows[kTrain];
    if (std::ssize(rows) <= kMostRowsForFolds || !params_.val_path.empty()) return rows;
    Rows kept = training_samples(std::ssize(rows), target.labels(main_->targets, rows),
                                 table_.outline.boundaries, seed_, kLeastUsualPortion);
    for (std::int32_t& index : kept) index = rows[index];
    return kept;
  }

  void fit_features() {
    constexpr std::int64_t kRowsForEachCount = 2000;
    const Rows& rows = table_.rows[kTrain];
    options_.min_count =
        params_.min_count.value_or(std::clamp<std::int64_t>(std::ssize(rows) / kRowsForEachCount, 2, 10));
    Frame& frame = main_->frame;
    std::vector<Feature> features(candidates_);
    std::vector<Verdict> verdicts(candidates_);
    std::vector<std::string> faults(candidates_);
    for_each_index(candidates_, [&](std::size_t i) {
      if (!categorical_.contains(positions_[i])) verdicts[i] = infer_kind(frame, i, rows, options_.missing);
      features[i] = {.name = frame.names[i], .kind = verdicts[i].kind, .unit = verdicts[i].unit};
      faults[i] = fit_feature(features[i], frame, i, rows, options_);
    });

    Encoding& encoding = table_.outline.encoding;
    std::map<std::string, std::vector<std::string>> left_out;
    std::vector<Column> columns;
    for (std::size_t i = 0; i < candidates_; ++i) {
      if (!faults[i].empty()) {
        left_out[faults[i]].push_back(frame.names[i]);
        continue;
      }
      if (verdicts[i].mixed)
        note(fmt::format("'{}' mixes numbers and words, so it is taken for categories", frame.names[i]),
             true);
      encoding.features.push_back(std::move(features[i]));
      columns.push_back({.cells = std::move(frame.columns[i].cells)});
    }
    std::string reasons;
    for (const auto& [fault, names] : left_out) {
      note(fmt::format("leaving out {}: {}", quoted_list(names), fault));
      reasons += fmt::format("; {}: {}", quoted_list(names), fault);
    }
    if (columns.empty())
      throw InputError(fmt::format("{} has no column to learn from{}", frame.path.string(), reasons));
    frame.columns = std::move(columns);
    frame.names = encoding.names();
    encoding.missing = options_.missing;
    encoding.header = params_.header;
    if (frame.style.certain) encoding.decimal = frame.style.decimal;
  }

  Examples& read_other_file(const fs::path& path, std::size_t split, Target& target) {
    const Encoding& encoding = table_.outline.encoding;
    if (fs::equivalent(path, params_.data_path)) {
      throw InputError(
          fmt::format("{} is the training data, so it cannot also score the model", path.string()));
    }
    Dialect dialect = dialect_;
    dialect.usual_decimal = encoding.decimal;
    const std::unique_ptr<Source> source = open_source(path, dialect);
    std::vector<std::size_t> positions = encoding.positions_in(*source);
    positions.push_back(source->position(column_name(params_.target)));
    const auto examples = std::make_shared<Examples>(read_frame(*source, dialect, positions));
    for_each_index(encoding.features.size(), [&](std::size_t i) {
      resolve(examples->frame, i, encoding.features[i], encoding.missing);
    });
    examples->targets = target.read(examples->frame, encoding.features.size());
    table_.rows[split] = usable_rows(*examples);
    table_.examples[split] = examples;
    return *examples;
  }

  void look_for_lone_classes() {
    const std::vector<std::string>& labels = table_.outline.signature.labels;
    const std::vector<std::int64_t> counts = count_classes(table_);
    std::vector<std::string> lone;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      if (counts[i] < 2) lone.push_back(labels[i]);
    }
    if (lone.empty()) return;
    note(fmt::format("one training row at most has the class {}; is that a slip?", quoted_list(lone)), true);
  }

  void look_for_leaks() {
    const Frame& frame = main_->frame;
    std::vector<std::uint8_t> leaks(frame.columns.size());
    for_each_index(leaks.size(), [&](std::size_t i) {
      leaks[i] = gives_away(frame.columns[i].cells, main_->targets, table_.outline.signature.task,
                            table_.rows[kTrain])
                     ? 1
                     : 0;
    });
    for (std::size_t i = 0; i < leaks.size(); ++i) {
      if (leaks[i] == 0) continue;
      note(fmt::format(
               "'{}' alone gives the target away. If it is not known when a prediction is needed, that is a "
               "leak: list it under common.ignore",
               frame.names[i]),
           true);
    }
  }

  void summarise() {
    const Outline& outline = table_.outline;
    const std::vector<Feature>& features = outline.encoding.features;
    const bool classes = outline.signature.task == Task::classification;
    note(fmt::format(
        "{} of '{}' from {} columns, {} of them categories; {} rows to train and validate on, {} to test",
        classes ? fmt::format("classification into the {} classes", outline.signature.outputs) : "regression",
        params_.target, features.size(), std::ranges::count(features, Kind::category, &Feature::kind),
        outline.sizes[kTrain] + outline.sizes[kVal], outline.sizes[kTest]));
  }

  const TableParams& params_;
  std::uint64_t seed_;
  Dialect dialect_;
  std::unique_ptr<Source> source_;
  std::shared_ptr<Examples> main_;
  FitOptions options_;
  std::set<std::size_t> categorical_;
  /// In the file, of the main frame's columns. The first `candidates_` may become features.
  std::vector<std::size_t> positions_;
  std::size_t candidates_ = 0;
  PreparedTable table_;
};

}  // namespace

Dialect dialect_of(const TableParams& params) {
  Dialect dialect{.header = params.header, .separator = params.separator, .decimal = params.decimal};
  if (!params.target.is_null()) dialect.expected_names = {column_name(params.target)};
  return dialect;
}

PreparedTable prepare(const TableParams& params, std::uint64_t seed) { return Preparer(params, seed).run(); }

std::vector<std::int64_t> count_classes(const PreparedTable& table) {
  std::vector<std::int64_t> counts(table.outline.signature.labels.size());
  if (counts.empty()) return counts;
  for (const std::int32_t row : table.rows[kTrain])
    ++counts[static_cast<std::size_t>(table.examples[kTrain]->targets[row])];
  return counts;
}

int default_folds(const Outline& outline) {
  constexpr std::int64_t kFolds = 5;
  constexpr std::int64_t kLeastRows = 10 * kFolds;
  const std::int64_t rows = outline.sizes[kTrain];
  if (rows < kLeastRows || rows > kMostRowsForFolds || outline.sizes[kVal] > 0) return 1;
  const Boundaries& boundaries = outline.boundaries;
  if (boundaries.starts.empty()) return kFolds;
  return static_cast<int>(std::clamp<std::int64_t>(
      std::ssize(boundaries.starts) - (boundaries.chronological ? 1 : 0), 1, kFolds));
}

}  // namespace vega::table
