#include <numeric>
#include <set>

#include "tests/core/data/passes.hpp"
#include "tests/plugins/table/forms.hpp"
#include "vega/files.hpp"
#include "vega/raw_input.hpp"

namespace vega::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Row = std::vector<std::string>;
using Numbers = std::set<int>;

constexpr const char* kPlan = "target: plan, ignore: spend";

/// A file, opened as a table.
struct Opened {
  explicit Opened(const std::string& content, const std::string& keys = kPlan,
                  const DataOptions& options = {}) {
    write_file(file, content);
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    error = input_error([&] {
      data.emplace(fmt::format("{{type: Table, common: {{data_path: {}, {}}}}}", file.string(), keys),
                   options);
    });
    said = testing::internal::GetCapturedStdout() + testing::internal::GetCapturedStderr();
  }

  const DataSource& operator*() const { return data ? *data : throw std::runtime_error(error); }
  const DataSource* operator->() const { return &**this; }
  [[nodiscard]] Value columns() const { return (*this)->input_recipe().at_path("reader.encoding.columns"); }

  TempFolder folder;
  std::filesystem::path file = folder / "rows.csv";
  std::optional<OpenSource> data;
  std::string error;
  std::string said;
};

/// Customers with the target `row`, which tells where each has gone, and with a `shop` and a `day`.
Cells numbered_customers(int rows) {
  Cells cells =
      with_column(customers(rows), "row", [](const Row& /*row*/, int i) { return std::to_string(i); });
  cells = with_column(cells, "shop", [](const Row& /*row*/, int i) { return fmt::format("s{}", i % 17); });
  return with_column(
      cells, "day", [](const Row& /*row*/, int i) { return fmt::format("2024-03-{:02}", 1 + (i * 7 % 30)); });
}

Numbers rows_in(const DataSource& data, Split split, const std::function<int(int)>& key = std::identity()) {
  Numbers keys;
  for (const double target : read_pass(data, split, {.keep_last = true}).targets) {
    keys.insert(key(std::lround((target * data.signature().target_scale) + data.signature().target_shift)));
  }
  return keys;
}

/// Of `RawInput`: the numbers and the codes.
std::pair<std::vector<float>, std::vector<std::int64_t>> raw_inputs(const DataSource& data,
                                                                    const std::string& content) {
  const TempFolder folder;
  write_file(folder / "new.csv", content);
  RawInput input(factory(), parse_json(to_json(data.input_recipe())),
                 {.path = folder / "new.csv", .batch_size = 7, .threads = 2});
  std::pair<std::vector<float>, std::vector<std::int64_t>> all;
  for (RawBatch raw; input.next(raw);) {
    const auto append = [&](const Tensor& tensor, auto& to) {
      const auto values = tensor.as<std::ranges::range_value_t<decltype(to)>>();
      to.insert(to.end(), values.begin(), values.begin() + (raw.batch.size * tensor.shape[1]));
    };
    append(raw.batch.inputs[0], all.first);
    append(raw.batch.inputs[1], all.second);
  }
  return all;
}

TEST(Table, EncodesEachKindOfColumn) {
  const Opened table("size,kind,ok,y\n1,b,yes,10\n2,a,no,2\n3,b,no,10\n,a,yes,2\n4,b,yes,10\n5,c,no,2\n",
                     "target: 'y', test_portion: 0, train_portion: 1, shuffle: false");
  EXPECT_THAT(table->signature().labels, ElementsAre("2", "10"));
  EXPECT_THAT(table->signature().inputs, ElementsAre(InputSpec{"numbers", DType::f32, {3}},
                                                     InputSpec{"categories", DType::i64, {1}, 3}));
  const auto stream = table->stream(Split::train, {});
  const Batch& batch = *stream->next();
  EXPECT_THAT(batch.inputs[1].as<std::int64_t>(), ElementsAre(1, 2, 1, 2, 1, 0));
  EXPECT_THAT(batch.targets.as<std::int64_t>(), ElementsAre(1, 0, 1, 0, 1, 0));
  // The median is 3, and the quartiles are 2 apart.
  const auto numbers = batch.inputs[0].as<float>();
  EXPECT_NEAR(numbers[0], 2 * std::asinh((1 - 3) / (2 * 1.4826)), 1e-6);
  EXPECT_EQ(numbers[1], 0);
  EXPECT_GT(numbers[2], numbers[5]);
  EXPECT_THAT(numbers.subspan(9, 2), ElementsAre(0, 1));
}

TEST(Table, MessyFormsGiveTheCleanFilesSamplesInTrainingAndPrediction) {
  const Cells cells = customers(80);
  const Opened clean(csv(cells));
  for (const auto& [name, content] : messy_forms(cells)) {
    SCOPED_TRACE(name);
    const Opened messy(content);
    EXPECT_EQ(messy->fingerprint(), clean->fingerprint());
    EXPECT_EQ(raw_inputs(*messy, csv(cells)), raw_inputs(*clean, csv(cells)));
    // A unit that training did not have might be another.
    if (name == "units") continue;
    EXPECT_EQ(raw_inputs(*clean, content), raw_inputs(*clean, csv(cells)));
  }
}

TEST(Table, RowsKeepTheirOrderAndLinesAcrossBlocks) {
  constexpr int kRows = 30'000;
  Cells cells = with_column(numbered_customers(kRows), "note", [](const Row& /*row*/, int i) {
    return std::string(i % 1000 == 0 ? "\"two\nlines, \"\"quoted\"\"\"" : "none");
  });
  const Opened table(csv(cells),
                     "target: row, test_portion: 0, train_portion: 1, shuffle: false, batch_size: 4096");
  const std::vector<double> targets = read_pass(*table, Split::train).targets;
  EXPECT_EQ(targets.size(), kRows);
  EXPECT_EQ(std::ranges::adjacent_find(targets, std::greater_equal()), targets.end());
  EXPECT_EQ(raw_inputs(*table, csv(cells)).first.size(), kRows * table->signature().inputs[0].shape[0]);
  cells.back()[0] = "tall";
  EXPECT_THAT(Opened(csv(cells)).error, HasSubstr("line 30031, column 'height'"));
  EXPECT_THAT(input_error([&] { raw_inputs(*table, csv(cells)); }), HasSubstr("line 30031, column 'height'"));
}

TEST(Table, UnreadableFilesAreNamedWithTheirCause) {
  for (const auto& [content, phrases] : unreadable_files()) {
    const Opened table(content, "target: plan");
    EXPECT_THAT(table.error, HasSubstr("rows.csv"));
    for (const std::string& phrase : phrases) EXPECT_THAT(table.error, HasSubstr(phrase));
  }
}

TEST(Table, TestRowsSteerNothing) {
  Cells cells = numbered_customers(100);
  const Opened before(csv(cells), "target: row");
  const Numbers tested = rows_in(*before, Split::test);
  EXPECT_EQ(tested.size(), 20);
  for (const int row : tested) {
    cells[row + 1] = {"",   "1e6",  "Atlantis", "maybe", "1999-01-01 10:30",
                      "-7", "gold", "1e9",      "s1",    "2024-03-01"};
  }
  const Opened after(csv(cells), "target: row");
  EXPECT_EQ(after->input_recipe(), before->input_recipe());
  EXPECT_EQ(read_pass(*after, Split::train), read_pass(*before, Split::train));
  EXPECT_NE(rows_in(*Opened(csv(numbered_customers(100)), "target: row", {.seed = 1}), Split::test), tested);
}

TEST(Table, HeldOutRowsSteerNoScale) {
  for (const std::string keys :
       {"target: row", "target: row, train_portion: 0.8", "target: row, time: day"}) {
    Cells cells = numbered_customers(5200);
    const Opened before(csv(cells), keys);
    for (const int row : rows_in(*before, Split::val)) {
      cells[row + 1][0] = "1e6";
      cells[row + 1][7] = "1e9";
    }
    const Opened after(csv(cells), keys);
    EXPECT_EQ(after->signature().target_shift, before->signature().target_shift) << keys;
    EXPECT_EQ(after->input_recipe(), before->input_recipe()) << keys;
    EXPECT_TRUE(read_pass(*after, Split::train) == read_pass(*before, Split::train)) << keys;
  }
}

TEST(Table, HeldOutRowsSteerNoScaleWhenTheyAreDrawnByClass) {
  // The first row's class sorts last, and a height tells its row.
  Cells cells = with_column(customers(4200), "class",
                            [](const Row& /*row*/, int i) { return std::to_string(2 - (i % 3)); });
  for (std::size_t row = 1; row < cells.size(); ++row) cells[row][0] = fmt::format("{}.5", row);
  const std::string keys = "target: class, test_portion: 0, batch_size: 4200";
  const Opened before(csv(cells), keys);
  const Value height = before.columns().as_list().front();
  const auto stream = before->stream(Split::val, {});
  const Batch& batch = *stream->next();
  for (std::int64_t i = 0; i < batch.size; ++i) {
    const double scaled = batch.inputs[0].as<float>()[i * batch.inputs[0].shape[1]];
    const double cell = height["center"].as_double() + (height["spread"].as_double() * std::sinh(scaled / 2));
    cells[static_cast<std::size_t>(cell)][0] = "1e6";
  }
  EXPECT_EQ(Opened(csv(cells), keys)->input_recipe(), before->input_recipe());
}

TEST(Table, ARowOfDashesIsDataWhereNoColumnHasNumbers) {
  EXPECT_EQ(
      Opened("a,result\n---,---\n-,-\n+,+\n-,-\n+,-\n", "target: result, test_portion: 0, train_portion: 1")
          ->size(Split::train),
      4);
}

TEST(Table, TheTestHoldsEachClassInProportion) {
  const Opened table(
      csv(with_column(customers(200), "rare",
                      [](const Row& /*row*/, int i) { return std::string(i < 10 ? "1" : "0"); })),
      "target: rare");
  const std::vector<double> labels = read_pass(*table, Split::test).targets;
  EXPECT_EQ(labels.size(), 40);
  EXPECT_EQ(std::reduce(labels.begin(), labels.end()), 2);
}

TEST(Table, NewRowsAreEncodedAsTheTestSplitIs) {
  const Cells cells = numbered_customers(100);
  const Opened table(csv(cells), "target: row");
  Cells tested{cells[0]};
  for (const int row : rows_in(*table, Split::test)) tested.push_back(cells[row + 1]);
  for (Row& row : tested) {
    row.erase(row.begin() + 7);
    std::ranges::reverse(row);
  }
  const auto stream = table->stream(Split::test, {});
  const Batch& batch = *stream->next();
  const auto [numbers, codes] = raw_inputs(*table, csv(tested));
  EXPECT_THAT(batch.inputs[0].as<float>(), testing::ElementsAreArray(numbers));
  EXPECT_THAT(batch.inputs[1].as<std::int64_t>(), testing::ElementsAreArray(codes));

  for (Row& row : tested) row[6] = row[6] == "Oslo" ? "OSLO" : row[6];
  EXPECT_EQ(raw_inputs(*table, csv(tested)).second, codes);
  tested[1][6] = "Atlantis";
  EXPECT_EQ(raw_inputs(*table, csv(tested)).second[0], 0);
  tested[0][6] = "town";
  EXPECT_THAT(input_error([&] { raw_inputs(*table, csv(tested)); }), HasSubstr("no column named 'city'"));
}

TEST(Table, ColumnsOfNoUseAreLeftOutWithALogLine) {
  Cells cells =
      with_column(customers(60), "line", [](const Row& /*row*/, int i) { return std::to_string(i + 1); });
  cells = with_column(cells, "customerID",
                      [](const Row& /*row*/, int i) { return std::to_string(i * 7919 % 10007); });
  cells =
      with_column(cells, "lipid", [](const Row& /*row*/, int i) { return std::to_string(i * 7919 % 10007); });
  cells = with_column(cells, "name", [](const Row& /*row*/, int i) { return fmt::format("person {}", i); });
  cells = with_column(cells, "unit", [](const Row& /*row*/, int /*i*/) { return std::string("cm"); });
  const Opened table(csv(cells));
  EXPECT_THAT(table.said, HasSubstr("leaving out 'line', 'customerID': it numbers the rows"));
  EXPECT_THAT(table.said, HasSubstr("leaving out 'name': hardly any of its values recur"));
  EXPECT_THAT(table.said, HasSubstr("leaving out 'unit': it never varies"));
  EXPECT_EQ(table.columns().as_list().size(), 6);
  EXPECT_EQ(table.columns().as_list().back()["name"], Value("lipid"));
}

TEST(Table, TheConfigSettlesWhatCellsMean) {
  Cells cells = with_column(customers(100), "children", [](const Row& /*row*/, int i) {
    return i % 4 == 3 ? std::string("3+") : std::to_string(i % 4);
  });
  EXPECT_EQ(Opened(csv(cells)).columns().as_list().back()["kind"], Value("category"));
  EXPECT_EQ(Opened(csv(cells), "target: plan, max_categories: 2")
                .columns()
                .as_list()[2]["categories"]
                .as_list()
                .size(),
            2);
  EXPECT_THAT(Opened(csv(cells), "target: plan, min_count: 50").said,
              HasSubstr("leaving out 'city', 'children'"));
  EXPECT_EQ(Opened(csv(cells), "target: plan, categorical: age").columns().as_list()[1]["kind"],
            Value("category"));
  const Opened blank(csv(cells));
  for (const char* word : {"unknown", "-999"}) {
    Cells marked = cells;
    for (Row& row : marked) row[1] = row[1].empty() ? word : row[1];
    EXPECT_EQ(Opened(csv(marked), fmt::format("{}, missing: {}", kPlan, word))->fingerprint(),
              blank->fingerprint());
  }
  cells.erase(cells.begin());
  EXPECT_EQ(Opened(csv(cells), "target: c7, ignore: c6, header: false")->fingerprint(), blank->fingerprint());
}

TEST(Table, TheTaskFollowsFromTheTargetUnlessItIsStated) {
  Cells cells =
      with_column(customers(60), "stars", [](const Row& /*row*/, int i) { return std::to_string(i % 5); });
  EXPECT_EQ(Opened(csv(cells), "target: stars")->signature().outputs, 5);
  EXPECT_EQ(Opened(csv(cells), "target: stars, task: regression")->signature().task, Task::regression);
  EXPECT_EQ(Opened(csv(cells), "target: spend")->signature().task, Task::regression);
  EXPECT_THAT(Opened(csv(cells), "target: plan, task: regression").error, HasSubstr("line 2, column 'plan'"));
  cells[9].back() = "NA";
  EXPECT_THAT(Opened(csv(cells), "target: stars").said,
              HasSubstr("1 rows whose target is missing, the first at line 10"));
  cells[9].back() = "44";
  EXPECT_THAT(Opened(csv(cells), "target: stars").said,
              HasSubstr("one training row at most has the class '44'"));
  cells[9].back() = "four";
  EXPECT_THAT(Opened(csv(cells), "target: stars").error, HasSubstr("line 10, column 'stars'"));
}

TEST(Table, AColumnThatGivesTheTargetAwayIsNamed) {
  const Cells cells = with_column(
      customers(150), "tax", [](const Row& row, int /*i*/) { return std::to_string(std::stod(row[5]) / 5); });
  EXPECT_THAT(Opened(csv(cells), "target: plan").said, HasSubstr("'spend' alone gives the target away"));
  EXPECT_THAT(Opened(csv(cells), "target: spend").said, HasSubstr("'tax' alone gives the target away"));
  EXPECT_THAT(Opened(csv(cells), "target: plan, ignore: [spend, tax]").said, Not(HasSubstr("away")));
  EXPECT_THAT(Opened(csv(cells), "target: spend, ignore: tax").said, Not(HasSubstr("away")));
}

TEST(Table, FoldsValidateEachRowOnceAndKeepGroupsWhole) {
  for (const auto& [keys, period] : {std::pair{"target: row", 1000}, {"target: row, group: shop", 17}}) {
    const Opened table(csv(numbered_customers(200)), keys, {.in_search = true});
    const auto unit = [period](int row) { return row % period; };
    ASSERT_EQ(table->folds(), 5);
    Numbers seen = rows_in(*table, Split::test, unit);
    for (int fold = 0; fold < 5; ++fold) {
      const auto data = table->fold(fold);
      const Numbers trained = rows_in(*data, Split::train, unit);
      EXPECT_EQ(data->size(Split::train) + data->size(Split::val) + data->size(Split::test), 200);
      for (const int own : rows_in(*data, Split::val, unit)) {
        EXPECT_TRUE(seen.insert(own).second && !trained.contains(own)) << keys << ", fold " << fold;
      }
    }
    EXPECT_EQ(seen.size(), std::min(200, period));
    // A later step must not validate on what the search's model was trained on.
    const Opened later(csv(numbered_customers(200)), keys);
    EXPECT_EQ(later->folds(), 1);
    EXPECT_THAT(rows_in(*later, Split::val), testing::IsSubsetOf(rows_in(*table, Split::val)));
  }
}

TEST(Table, ByTimeNothingIsScoredThatCameBeforeWhatWasTrainedOn) {
  const auto day = [](int row) { return row * 7 % 30; };
  for (const bool searches : {false, true}) {
    const Opened table(csv(numbered_customers(200)), "target: row, time: day", {.in_search = searches});
    EXPECT_THAT(to_json(table.columns()), Not(HasSubstr("\"day\"")));
    for (int fold = 0; fold < table->folds(); ++fold) {
      const auto data = table->fold(fold);
      EXPECT_LT(*rows_in(*data, Split::train, day).rbegin(), *rows_in(*data, Split::val, day).begin());
      EXPECT_LT(*rows_in(*data, Split::val, day).rbegin(), *rows_in(*data, Split::test, day).begin());
    }
  }
}

TEST(Table, SplitsThatCannotBeMadeAreRefused) {
  const auto error = [](const std::string& keys) {
    return Opened(csv(numbered_customers(100)), "target: row, " + keys, {.in_search = true}).error;
  };
  EXPECT_THAT(error("group: member"), HasSubstr("1 groups, too few"));
  EXPECT_THAT(error("group: age"), HasSubstr("may not be missing"));
  EXPECT_THAT(error("group: shop, time: day"), HasSubstr("give one of the two"));
  EXPECT_THAT(error("folds: 3, train_portion: 0.5"), HasSubstr("folds do not go with"));
  EXPECT_THAT(error("ignore: row"), HasSubstr("the target cannot also be ignored"));
}

}  // namespace
}  // namespace vega::test
