#include "plugins/table/frame.hpp"

#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "vega/error.hpp"
#include "vega/files.hpp"

namespace vega::table {
namespace {

namespace fs = std::filesystem;

Frame empty_frame(const Source& source, const std::vector<std::size_t>& positions) {
  Frame frame{.path = source.path, .style = source.style};
  for (const std::size_t position : positions) frame.names.push_back(source.names[position]);
  return frame;
}

/// Reads the file again, which only a message has to wait for.
std::string find_place(const fs::path& path, const Dialect& dialect, std::int64_t row) {
  const std::unique_ptr<Source> source = open_source(path, dialect);
  while (const std::unique_ptr<Block> block = source->next()) {
    const std::int64_t rows = block->parse();
    if (row < rows) return block->place(row);
    row -= rows;
  }
  return "a row that is gone";
}

/// A block on its way through the pipeline. A fault waits for its turn, so that the first is reported.
struct Piece {
  std::unique_ptr<Block> block;
  Frame frame;
  std::exception_ptr fault;
};

}  // namespace

std::unique_ptr<Source> open_source(const fs::path& path, const Dialect& dialect) {
  if (fs::is_directory(path)) throw InputError(fmt::format("{} is a folder, not a table", path.string()));
  const std::string start(MappedFile(path).text().substr(0, 4));
  return start == "PAR1" ? open_parquet(path) : open_text(path, start.starts_with("\x1f\x8b"), dialect);
}

std::optional<std::size_t> Source::find(const std::string& name) const {
  if (folded_names_.empty()) std::ranges::transform(names, std::back_inserter(folded_names_), fold_name);
  for (const auto& [list, wanted] : {std::pair{&names, name}, {&folded_names_, fold_name(name)}}) {
    const auto found = std::ranges::find(*list, wanted);
    if (found == list->end()) continue;
    if (const auto other = std::find(found + 1, list->end(), wanted); other != list->end()) {
      throw InputError(fmt::format("{}: columns {} and {} are both named '{}'", path.string(),
                                   found - list->begin() + 1, other - list->begin() + 1, name));
    }
    return found - list->begin();
  }
  return std::nullopt;
}

std::size_t Source::position(const std::string& name) const {
  if (const auto found = find(name)) return *found;
  throw InputError(fmt::format("{} has no column named '{}'{}", path.string(), name, suggest(name, names)));
}

void Frame::refuse(std::int64_t row, std::size_t column, const std::string& cause) const {
  throw InputError(fmt::format("{}, {}, column '{}': {}", path.string(), place(row), names[column], cause));
}

Frame read_block(const Source& source, Block& block, const std::vector<std::size_t>& positions) {
  Frame frame = empty_frame(source, positions);
  frame.rows = block.parse();
  frame.place = [&block](std::int64_t row) { return block.place(row); };
  for (const std::size_t position : positions) frame.columns.push_back(block.column(position));
  return frame;
}

Frame read_frame(Source& source, const Dialect& dialect, const std::vector<std::size_t>& positions) {
  // The guess rests on the first rows alone, so it may be far too high.
  constexpr std::size_t kMostReservedCells = std::size_t{1} << 30U;
  using Shared = std::shared_ptr<Piece>;
  Frame whole = empty_frame(source, positions);
  whole.place = [path = source.path, dialect](std::int64_t row) { return find_place(path, dialect, row); };
  whole.columns.resize(positions.size());
  for (Column& column : whole.columns) {
    column.cells.reserve(std::min<std::size_t>(source.likely_rows, kMostReservedCells / positions.size()));
  }

  const auto read = [&](tbb::flow_control& control) {
    auto piece = std::make_shared<Piece>(source.next());
    if (!piece->block) control.stop();
    return piece;
  };
  const auto parse = [&](Shared piece) {
    try {
      piece->frame = read_block(source, *piece->block, positions);
    } catch (const InputError&) {
      piece->fault = std::current_exception();
    }
    return piece;
  };
  const auto append = [&](const Shared& piece) {
    if (piece->fault) std::rethrow_exception(piece->fault);
    for (std::size_t i = 0; i < positions.size(); ++i) whole.columns[i].append(piece->frame.columns[i]);
    whole.rows += piece->frame.rows;
  };
  using enum tbb::filter_mode;
  tbb::parallel_pipeline(std::size_t{4} * tbb::this_task_arena::max_concurrency(),
                         tbb::make_filter<void, Shared>(serial_in_order, read) &
                             tbb::make_filter<Shared, Shared>(parallel, parse) &
                             tbb::make_filter<Shared, void>(serial_in_order, append));
  return whole;
}

void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> faults(count);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t index) {
    try {
      work(index);
    } catch (const InputError&) {
      faults[index] = std::current_exception();
    }
  });
  for (const std::exception_ptr& fault : faults) {
    if (fault) std::rethrow_exception(fault);
  }
}

}  // namespace vega::table
