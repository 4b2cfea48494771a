// CSV and TSV files, in blocks of whole rows that Arrow splits into cells.

#include <arrow/csv/chunker.h>
#include <arrow/csv/parser.h>
#include <arrow/io/compressed.h>
#include <arrow/io/file.h>
#include <arrow/util/compression.h>
#include <arrow/util/utf8.h>

#include <algorithm>
#include <cstring>

#include "plugins/table/arrow_result.hpp"
#include "plugins/table/text_layout.hpp"

namespace vega::table {
namespace {

namespace csv = arrow::csv;
namespace fs = std::filesystem;

/// With its cells, a block stays in a core's own cache.
constexpr std::size_t kBlockBytes = std::size_t{256} << 10U;
constexpr std::size_t kHeadBytes = std::size_t{1} << 20U;
constexpr std::size_t kLongestRow = std::size_t{16} << 20U;
/// So that a block of a wide table has enough rows to pay for its columns.
constexpr std::size_t kBytesPerColumn = 512;
constexpr std::size_t kMostColumns = 20'000;

/// What the blocks of a file share.
struct Format {
  fs::path path;
  csv::ParseOptions options = csv::ParseOptions::Defaults();
  std::int32_t columns = 0;
  char decimal = '.';
  char line_end = '\n';
  /// In a table of words alone, such as of test results, a row of single dashes is data.
  bool dashes_are_filler = false;

  /// A row of nothing else is skipped.
  [[nodiscard]] bool is_filler(std::string_view cell) const {
    return is_blank_or_rule(cell) || (dashes_are_filler && (cell == "-" || cell == "--"));
  }

  [[nodiscard]] std::int64_t count_lines(std::string_view text) const {
    std::int64_t count = 0;
    for (std::size_t at = 0; (at = text.find(line_end, at)) != std::string_view::npos; ++at) ++count;
    return count;
  }

  [[noreturn]] void refuse(std::int64_t line, const std::string& cause) const {
    throw InputError(fmt::format("{}, line {}: {}", path.string(), line, cause));
  }

  void check_encoding(std::string_view text, std::int64_t line) const {
    const auto is_text = [](std::string_view part) {
      return arrow::util::ValidateUTF8(part) && part.find('\0') == std::string_view::npos;
    };
    if (is_text(text)) return;
    for (; is_text(text.substr(0, text.find(line_end))); ++line) text.remove_prefix(text.find(line_end) + 1);
    refuse(line, "this is not UTF-8 text; save the table as CSV in UTF-8, or as Parquet");
  }
};

class TextBlock final : public Block {
 public:
  TextBlock(const Format& format, std::string text, std::int64_t first_line)
      : format_(format), text_(std::move(text)), first_line_(first_line) {}

  std::int64_t parse() override {
    format_.check_encoding(text_, first_line_);
    const std::size_t used = split(parser_, std::numeric_limits<std::int32_t>::max());
    if (used < text_.size()) format_.refuse(line_at(used), "a quote in this row is never closed");

    empty_.assign(parser_->num_rows(), 1);
    std::int64_t empty_rows = std::ssize(empty_);
    for (std::int32_t position = 0; position < format_.columns && empty_rows > 0; ++position) {
      visit_all(position, [&](std::size_t row, std::string_view cell) {
        if (empty_[row] == 0 || format_.is_filler(trim(cell))) return;
        empty_[row] = 0;
        --empty_rows;
      });
    }
    return std::ssize(empty_) - empty_rows;
  }

  [[nodiscard]] Column column(std::size_t position) const override {
    Column column;
    column.cells.reserve(empty_.size());
    visit_all(position, [&](std::size_t row, std::string_view cell) {
      if (empty_[row] == 0) column.add(cell, format_.decimal);
    });
    return column;
  }

  [[nodiscard]] std::vector<std::string> texts(std::size_t position) const override {
    std::vector<std::string> texts;
    visit_all(position, [&](std::size_t row, std::string_view cell) {
      if (empty_[row] == 0) texts.emplace_back(cell);
    });
    return texts;
  }

  [[nodiscard]] std::string place(std::int64_t row) const override {
    std::int32_t records = 0;
    while (row >= 0) row -= empty_[records++] == 0 ? 1 : 0;
    std::unique_ptr<csv::BlockParser> parser;
    const std::size_t end = split(parser, records);
    return fmt::format("line {}", line_at(text_.find_last_not_of("\r\n", end - 1)));
  }

 private:
  [[nodiscard]] std::int64_t line_at(std::size_t offset) const {
    return first_line_ + format_.count_lines(std::string_view(text_).substr(0, offset));
  }

  /// Parses at most `rows`, and returns the bytes that they take.
  std::size_t split(std::unique_ptr<csv::BlockParser>& parser, std::int32_t rows) const {
    std::optional<csv::InvalidRow> ragged;
    csv::ParseOptions options = format_.options;
    options.invalid_row_handler = [&, blanks = std::string(" \t\"-=") + options.delimiter](const auto& row) {
      if (row.text.find_first_not_of(blanks) == std::string_view::npos) return csv::InvalidRowResult::Skip;
      ragged.emplace(row);
      return csv::InvalidRowResult::Error;
    };
    parser = std::make_unique<csv::BlockParser>(options, format_.columns, -1, rows);
    std::uint32_t used = 0;
    const arrow::Status status = parser->Parse(text_, &used);
    if (ragged) {
      format_.refuse(line_at(ragged->text.data() - text_.data()),
                     fmt::format("this row has {} cells, but the table has {} columns, so column {} is {}",
                                 ragged->actual_columns, format_.columns,
                                 std::min(ragged->actual_columns, format_.columns) + 1,
                                 ragged->actual_columns < format_.columns ? "missing" : "one too many"));
    }
    check(status, format_.path);
    return used;
  }

  template <class Visit>
  void visit_all(std::size_t position, const Visit& visit) const {
    std::size_t row = 0;
    std::ignore = parser_->VisitColumn(static_cast<std::int32_t>(position),
                                       [&](const std::uint8_t* data, std::uint32_t size, bool /*quoted*/) {
                                         visit(row++, {reinterpret_cast<const char*>(data), size});
                                         return arrow::Status::OK();
                                       });
  }

  const Format& format_;
  std::string text_;
  std::int64_t first_line_;
  std::unique_ptr<csv::BlockParser> parser_;
  /// For each record, whether all its cells are filler.
  std::vector<std::uint8_t> empty_;
};

class TextSource final : public Source {
 public:
  TextSource(const fs::path& file, bool gzipped, const Dialect& dialect) {
    constexpr std::string_view kByteOrderMark = "\ufeff";
    path = format_.path = file;
    input_ = checked(arrow::io::ReadableFile::Open(file), file);
    if (gzipped) {
      codec_ = checked(arrow::util::Codec::Create(arrow::Compression::GZIP), file);
      input_ = checked(arrow::io::CompressedInputStream::Make(codec_.get(), input_), file);
    }
    arrow::util::InitializeUTF8();
    read(kHeadBytes);
    if (pending_.starts_with(kByteOrderMark)) pending_.erase(0, kByteOrderMark.size());
    if (std::ranges::count(pending_, '\n') <= (ended_ ? 1 : 0) && pending_.find('\r') < pending_.size() - 2) {
      format_.line_end = '\r';
    }
    const std::string_view head = std::string_view(pending_).substr(0, pending_.find_last_of("\r\n") + 1);
    if (head.empty()) format_.refuse(1, "this line is longer than 1 MiB, or the file is no text");
    format_.check_encoding(head, 1);

    TextLayout layout = find_layout(head, dialect, file);
    if (layout.names.size() > kMostColumns)
      format_.refuse(1, fmt::format("a table may have {} columns", kMostColumns));
    names = std::move(layout.names);
    style = layout.style;
    likely_rows =
        static_cast<std::int64_t>(1.1 * fs::file_size(file) / head.size() * format_.count_lines(head));
    format_.options.delimiter = layout.separator;
    format_.options.newlines_in_values = true;
    format_.columns = static_cast<std::int32_t>(names.size());
    format_.decimal = style.decimal;
    format_.dashes_are_filler = layout.has_numbers && names.size() > 1;
    std::ignore = take(layout.start);
  }

  std::unique_ptr<Block> next() override {
    for (std::size_t wanted = std::max(kBlockBytes, kBytesPerColumn * names.size());; wanted *= 2) {
      read(wanted);
      if (pending_.empty()) return nullptr;
      const std::size_t size = ended_ ? pending_.size() : whole_rows();
      if (size > 0) {
        const std::int64_t first_line = line_;
        return std::make_unique<TextBlock>(format_, take(size), first_line);
      }
      if (wanted >= kLongestRow)
        format_.refuse(line_, "this row is longer than 16 MiB, or a quote is never closed");
    }
  }

 private:
  /// Reads until `size` bytes are pending. The last line gets its end.
  void read(std::size_t size) {
    while (!ended_ && pending_.size() < size) {
      const std::size_t before = pending_.size();
      pending_.resize(size);
      pending_.resize(
          before + checked(input_->Read(static_cast<std::int64_t>(size - before), &pending_[before]), path));
      ended_ = pending_.size() == before;
      if (ended_) pending_ += '\n';
    }
  }

  [[nodiscard]] std::size_t whole_rows() const {
    if (pending_.find('"') == std::string::npos) return pending_.find_last_of("\r\n") + 1;
    std::shared_ptr<arrow::Buffer> whole;
    std::shared_ptr<arrow::Buffer> rest;
    check(
        csv::MakeChunker(format_.options)->Process(std::make_shared<arrow::Buffer>(pending_), &whole, &rest),
        path);
    return whole->size();
  }

  std::string take(std::size_t size) {
    std::string taken = std::exchange(pending_, pending_.substr(size));
    taken.resize(size);
    line_ += format_.count_lines(taken);
    return taken;
  }

  Format format_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::InputStream> input_;
  std::string pending_;
  std::int64_t line_ = 1;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<Source> open_text(const fs::path& path, bool gzipped, const Dialect& dialect) {
  return std::make_unique<TextSource>(path, gzipped, dialect);
}

}  // namespace vega::table
