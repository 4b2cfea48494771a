// Parquet files. Numbers are taken as they are, and everything else by its text.

#include <arrow/array.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <parquet/arrow/reader.h>

#include "plugins/table/arrow_result.hpp"
#include "plugins/table/source.hpp"

namespace vega::table {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kBlockRows = 8192;

/// Calls `visit` with the array as the first of `Arrays` that it is, and tells whether there is one.
template <class... Arrays>
bool visit_as(const arrow::Array& array, const auto& visit) {
  return (
      (array.type_id() == Arrays::TypeClass::type_id && (visit(static_cast<const Arrays&>(array)), true)) ||
      ...);
}

bool visit_numbers(const arrow::Array& array, const auto& visit) {
  using namespace arrow;
  return visit_as<DoubleArray, FloatArray, Int64Array, Int32Array, Int16Array, Int8Array, UInt8Array>(array,
                                                                                                      visit);
}

class ParquetBlock final : public Block {
 public:
  ParquetBlock(const fs::path& path, std::shared_ptr<arrow::RecordBatch> batch, std::int64_t first_row)
      : path_(path), batch_(std::move(batch)), first_row_(first_row) {}

  std::int64_t parse() override {
    check(batch_->ValidateFull(), path_);
    return batch_->num_rows();
  }

  [[nodiscard]] Column column(std::size_t position) const override {
    const auto array = batch_->column(static_cast<int>(position));
    Column column;
    const bool numeric = visit_numbers(*array, [&](const auto& numbers) {
      for (std::int64_t row = 0; row < numbers.length(); ++row) {
        const double value = numbers.IsNull(row) ? kMissing : static_cast<double>(numbers.Value(row));
        if (std::isinf(value)) {
          column.add("inf", '.');
        } else {
          column.cells.push_back(std::isnan(value) ? kMissing : value);
        }
      }
    });
    for (std::int64_t row = 0; !numeric && row < array->length(); ++row) column.add(text(*array, row), '.');
    return column;
  }

  [[nodiscard]] std::vector<std::string> texts(std::size_t position) const override {
    const auto array = batch_->column(static_cast<int>(position));
    std::vector<std::string> texts(array->length());
    for (std::int64_t row = 0; row < array->length(); ++row) texts[row] = text(*array, row);
    return texts;
  }

  [[nodiscard]] std::string place(std::int64_t row) const override {
    return fmt::format("row {}", first_row_ + row + 1);
  }

 private:
  [[nodiscard]] std::string text(const arrow::Array& array, std::int64_t row) const {
    std::string result;
    if (array.IsNull(row) ||
        visit_as<arrow::StringArray, arrow::LargeStringArray>(
            array, [&](const auto& texts) { result = texts.GetView(row); }) ||
        visit_as<arrow::DictionaryArray>(
            array,
            [&](const auto& codes) { result = text(*codes.dictionary(), codes.GetValueIndex(row)); }) ||
        visit_numbers(array, [&](const auto& numbers) { result = fmt::to_string(numbers.Value(row)); })) {
      return result;
    }
    if (arrow::is_nested(array.type_id()) || arrow::is_binary(array.type_id()) ||
        arrow::is_fixed_size_binary(array.type_id()) != arrow::is_decimal(array.type_id())) {
      throw InputError(fmt::format("{}: a column of {} cannot be used; list it under common.ignore",
                                   path_.string(), array.type()->ToString()));
    }
    return checked(array.GetScalar(row), path_)->ToString();
  }

  const fs::path& path_;
  std::shared_ptr<arrow::RecordBatch> batch_;
  std::int64_t first_row_;
};

class ParquetSource final : public Source {
 public:
  explicit ParquetSource(const fs::path& file) {
    path = file;
    style.certain = true;
    file_ = checked(parquet::arrow::OpenFile(checked(arrow::io::ReadableFile::Open(file), file),
                                             arrow::default_memory_pool()),
                    file);
    file_->set_batch_size(kBlockRows);
    batches_ = checked(file_->GetRecordBatchReader(), file);
    for (const std::string& name : batches_->schema()->field_names()) {
      // pandas' name for an index that has none.
      names.emplace_back(name.starts_with("__index_level_") ? "" : trim(name));
    }
  }

  std::unique_ptr<Block> next() override {
    std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next(), path);
    if (!batch) return nullptr;
    const std::int64_t first = std::exchange(rows_, rows_ + batch->num_rows());
    return std::make_unique<ParquetBlock>(path, std::move(batch), first);
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::int64_t rows_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_parquet(const fs::path& path) { return std::make_unique<ParquetSource>(path); }

}  // namespace vega::table
