#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "vega/schema.hpp"

namespace vega::table {

/// The keys of the dataset `Table`. Columns are named by values, since YAML reads a name like 2024 as a
/// number.
struct TableParams {
  std::filesystem::path data_path;
  std::filesystem::path val_path;
  std::filesystem::path test_path;
  Value target;
  std::string task;
  std::vector<Value> ignore;
  std::vector<Value> categorical;
  Value group;
  Value time;
  double test_portion = 0.2;
  std::optional<std::int64_t> min_count;
  std::int64_t max_categories = 10'000;
  std::vector<Value> missing;
  bool header = true;
  std::string separator;
  std::string decimal;
  std::string date_order;

  void describe(Schema& s) {
    s.field("data_path", data_path, "A CSV or TSV file, which may be gzipped, or a Parquet file.")
        .required()
        .existing()
        .alias("train.data_path");
    s.field("val.data_path", val_path,
            "Rows to validate on; by default they are drawn from the training rows.")
        .existing();
    s.field("test.data_path", test_path, "Rows to test on; by default `test_portion` of `data_path`.")
        .existing();
    s.field("target", target, "The column to predict.").required();
    s.field("task", task, "By default, words and a few whole numbers are classes.")
        .one_of({"classification", "regression"});
    s.field("ignore", ignore, "Columns to leave out.");
    s.field("categorical", categorical, "Columns of categories, whatever their cells look like.");
    s.field("group", group, "A column whose rows stay together when the data is split. It is no input.");
    s.field("time", time, "A column of dates or numbers; the latest rows validate and test. It is no input.");
    s.field("test_portion", test_portion, "The share of rows kept for the test, without `test.data_path`.")
        .at_least(0)
        .below(1);
    s.field("min_count", min_count,
            "Rarer categories share one code. By default 2 to 10, with the number of rows.")
        .at_least(1);
    s.field("max_categories", max_categories, "The most categories of a column that get a code of their own.")
        .at_least(1);
    s.field("missing", missing, "Further words or numbers that stand for a missing value.");
    s.field("header", header, "Without one, the columns are named c1, c2 and so on.");
    s.field("separator", separator, "What stands between cells; by default the file shows it.")
        .one_of({",", ";", "\t", "|", " "});
    s.field("decimal", decimal, "The decimal mark; by default the file shows it.").one_of({".", ","});
    s.field("date_order", date_order, "What 01/02/2024 begins with; by default the column shows it.")
        .one_of({"day_first", "month_first"});
  }
};

}  // namespace vega::table
