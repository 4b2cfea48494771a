// New rows for a model that was trained on a table.

#include <tbb/task_arena.h>

#include <algorithm>

#include "plugins/table/classes.hpp"
#include "plugins/table/encoding.hpp"
#include "vega/raw_input.hpp"

namespace vega::table {
namespace {

class TableReader final : public SampleReader {
 public:
  struct Params {
    Value encoding;
    void describe(Schema& s) {
      s.field("encoding", encoding, "What was fitted to the training rows.").required();
    }
  };

  TableReader(const Params& params, const Context& context)
      : encoding_(params.encoding),
        source_(open_source(context.options.path, {.header = encoding_.header,
                                                   .usual_decimal = encoding_.decimal,
                                                   .expected_names = encoding_.names()})),
        positions_(encoding_.positions_in(*source_)),
        kept_names_(context.options.keep) {
    for (const std::string& name : kept_names_) kept_positions_.push_back(source_->position(name));
  }

  [[nodiscard]] std::vector<InputSpec> inputs() const override { return encoding_.inputs(); }
  [[nodiscard]] std::vector<std::string> kept_names() const override { return kept_names_; }

  std::int64_t advance() override {
    do {
      if (++current_ >= pieces_.size()) read_ahead();
    } while (!pieces_.empty() && pieces_[current_].frame.rows == 0);
    return pieces_.empty() ? 0 : pieces_[current_].frame.rows;
  }

  void read(std::int64_t index, const Sample& sample) const override {
    encoding_.encode(pieces_[current_].frame, index, sample);
  }

  [[nodiscard]] std::string kept(std::int64_t index, std::size_t column) const override {
    return pieces_[current_].kept[column][index];
  }

 private:
  struct Piece {
    std::unique_ptr<Block> block;
    Frame frame;
    std::vector<std::vector<std::string>> kept;
  };

  /// Parses a few blocks for each thread.
  void read_ahead() {
    const std::size_t wanted = std::size_t{4} * tbb::this_task_arena::max_concurrency();
    pieces_.clear();
    current_ = 0;
    while (pieces_.size() < wanted) {
      std::unique_ptr<Block> block = source_->next();
      if (!block) break;
      pieces_.emplace_back(std::move(block));
    }
    for_each_index(pieces_.size(), [&](std::size_t index) {
      Piece& piece = pieces_[index];
      piece.frame = read_block(*source_, *piece.block, positions_);
      for (std::size_t i = 0; i < positions_.size(); ++i)
        resolve(piece.frame, i, encoding_.features[i], encoding_.missing);
      for (const std::size_t position : kept_positions_) piece.kept.push_back(piece.block->texts(position));
    });
  }

  Encoding encoding_;
  std::unique_ptr<Source> source_;
  std::vector<std::size_t> positions_;
  std::vector<std::string> kept_names_;
  std::vector<std::size_t> kept_positions_;
  std::vector<Piece> pieces_;
  std::size_t current_ = 0;
};

}  // namespace

void add_reader(Registry& registry) {
  registry.add<SampleReader, TableReader>("Table", "New rows, encoded as a table's training rows were.");
}

}  // namespace vega::table
