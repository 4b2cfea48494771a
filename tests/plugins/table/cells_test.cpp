#include "plugins/table/cells.hpp"

#include <ctime>

#include "tests/support/support.hpp"
#include "vega/files.hpp"
#include "vega/rng.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace vega::table {
namespace {

TEST(Cells, NumbersAreReadAsPeopleWriteThem) {
  const std::vector<std::pair<std::string, double>> with_point{
      {"007", 7},  {"+3", 3},   {"−2.5", -2.5}, {"1,234.5", 1234.5}, {"1 234 567", 1234567},
      {"-$5", -5}, {"$-5", -5}, {"5 €", 5},     {"12.3%", 0.123},    {"(7)", -7},
      {"7-", -7},  {".5", 0.5}, {"1E3", 1000}};
  for (const auto& [text, value] : with_point) EXPECT_EQ(spelled_number(text, {'.', true}), value) << text;
  EXPECT_EQ(spelled_number("1.234,5", {',', true}), 1234.5);
  EXPECT_EQ(plain_number("-1,5e2", ','), -150);
  for (const char* text :
       {"", "-", "$", "1,23", "0,123", "1.2.3", "1e999", "inf", "nan", "0x10", "5 kg", "--5", "1-2"}) {
    EXPECT_EQ(spelled_number(text, {'.', true}), std::nullopt) << text;
  }
}

TEST(Cells, AMarkThatCouldMeanTwoThingsIsNoNumber) {
  EXPECT_EQ(spelled_number("1,234", {'.', false}), std::nullopt);
  EXPECT_EQ(spelled_number("1.5", {',', true}), std::nullopt);
  EXPECT_EQ(plain_number("1.5", ','), std::nullopt);
}

TEST(Cells, DatesAgreeWithTheCLibrary) {
  Rng rng(1);
  for (int i = 0; i < 200; ++i) {
    const std::time_t seconds = rng.between(-2'000'000'000, 4'000'000'000);
    std::tm parts{};
    ::gmtime_r(&seconds, &parts);
    const auto read = [&](const char* format, DateOrder order = DateOrder::day_first) {
      std::string text(64, ' ');
      text.resize(std::strftime(text.data(), text.size(), format, &parts));
      return date(text, order).value_or(1e9) * 86400;
    };
    for (const char* format : {"%Y-%m-%dT%H:%M:%SZ", "%Y/%m/%d %T", "%d.%m.%Y %T", "%d/%m/%Y %I:%M:%S %p",
                               "%d-%b-%Y %T", "%B %d, %Y %T"}) {
      EXPECT_NEAR(read(format), seconds, 1e-3) << format;
    }
    EXPECT_NEAR(read("%m/%d/%Y %T", DateOrder::month_first), seconds, 1e-3);
    EXPECT_NEAR(read("%F %T.5+05:30"), seconds + 0.5 - 19800, 1e-3);
  }
  for (const char* text :
       {"2023-02-29", "1.2.3", "1.2.24", "1 2 2024", "2024-01-01 25:00", "2024-01-01x", "10.0.0.1", "May"}) {
    EXPECT_EQ(date(text, DateOrder::day_first), std::nullopt) << text;
  }
}

TEST(Samples, WhatTheFuzzerStartedFromOrFoundIsATableOrAnInputError) {
  int count = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(test::source_folder() / "tests/plugins/table/samples")) {
    const std::string content = read_file(file);
    EXPECT_NO_THROW(
        LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(content.data()), content.size()))
        << file;
    ++count;
  }
  EXPECT_GT(count, 1);
}

}  // namespace
}  // namespace vega::table
