#include <algorithm>
#include <fstream>
#include <sstream>

#include "vega/plugin.hpp"
#include "vega/raw_input.hpp"

namespace {

/// A file in LIBSVM's sparse format, whose lines are `label position:value position:value ...`.
class SparseFile {
 public:
  struct Row {
    std::int64_t label = 0;
    std::vector<float> values;
  };

  SparseFile(const std::filesystem::path& file, int features)
      : text_(file), place_{file}, features_(features) {
    if (!text_) throw vega::InputError(place_, "cannot open this file");
  }

  /// The next rows, and none at the end.
  std::vector<Row> read(std::int64_t most) {
    std::vector<Row> rows;
    for (std::string line; std::ssize(rows) < most && std::getline(text_, line);) rows.push_back(parse(line));
    return rows;
  }

 private:
  Row parse(const std::string& line) {
    ++place_.line;
    std::istringstream words(line);
    Row row{.values = std::vector<float>(features_)};
    if (!(words >> row.label)) throw vega::InputError(place_, "expected a label");
    for (int position = 0; !words.eof() && !(words >> std::ws).eof();) {
      if (!(words >> position) || words.get() != ':' || position < 1 || position > features_ ||
          !(words >> row.values[position - 1]))
        throw vega::InputError(place_, "expected position:value, with a position from 1 to {}", features_);
    }
    return row;
  }

  std::ifstream text_;
  vega::Origin place_;
  int features_;
};

class SparseReader final : public vega::SampleReader {
 public:
  struct Params {
    int features = 1;
    void describe(vega::Schema& s) {
      s.field("features", features, "The highest position.").required().at_least(1);
    }
  };
  SparseReader(Params params, const Context& context)
      : features_(params.features),
        piece_(context.options.batch_size),
        file_(context.options.path, features_) {
    if (!context.options.keep.empty()) throw vega::InputError("this format has no columns to keep");
  }

  [[nodiscard]] std::vector<vega::InputSpec> inputs() const override {
    return {{.name = "features", .shape = {features_}}};
  }
  std::int64_t advance() override { return std::ssize(rows_ = file_.read(piece_)); }
  void read(std::int64_t index, const vega::Sample& sample) const override {
    std::ranges::copy(rows_[index].values, sample.input().begin());
  }
  [[nodiscard]] std::vector<std::string> kept_names() const override { return {"label"}; }
  [[nodiscard]] std::string kept(std::int64_t index, std::size_t /*column*/) const override {
    return std::to_string(rows_[index].label);
  }

 private:
  int features_;
  std::int64_t piece_;
  SparseFile file_;
  std::vector<SparseFile::Row> rows_;
};

class SparseDataset final : public vega::Dataset {
 public:
  struct Params {
    SparseReader::Params format;
    std::filesystem::path file;
    int classes = 2;
    void describe(vega::Schema& s) {
      format.describe(s);
      s.field("data_path", file, "The training data.").required().existing();
      s.field("classes", classes, "Labels count from 0.").at_least(2);
    }
  };
  explicit SparseDataset(Params params)
      : params_(std::move(params)),
        rows_(SparseFile(params_.file, params_.format.features).read(INT64_MAX)) {}

  [[nodiscard]] vega::Signature signature() const override {
    return {.inputs = {{.name = "features", .shape = {params_.format.features}}}, .outputs = params_.classes};
  }
  [[nodiscard]] std::int64_t size(vega::Split split) const override {
    return split == vega::Split::train ? std::ssize(rows_) : 0;
  }
  void read(vega::Split /*split*/, std::int64_t index, const vega::Sample& sample) const override {
    std::ranges::copy(rows_[index].values, sample.input().begin());
    sample.set_label(rows_[index].label);
  }
  [[nodiscard]] std::vector<std::filesystem::path> files() const override { return {params_.file}; }
  [[nodiscard]] vega::Value reader() const override {
    return vega::Value::Map{{"type", "MyClass"}, {"features", params_.format.features}};
  }

 private:
  Params params_;
  std::vector<SparseFile::Row> rows_;
};

}  // namespace

VEGA_PLUGIN(registry) {
  registry.add<vega::SampleReader, SparseReader>("MyClass", "New rows in LIBSVM's format.");
  registry.add<vega::Dataset, SparseDataset>("MyClass", "Labelled rows in LIBSVM's format.");
}
