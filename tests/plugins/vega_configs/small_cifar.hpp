#pragma once

#include "tests/support/program.hpp"
#include "vega/files.hpp"
#include "vega/rng.hpp"

namespace vega::test {

/// A place with 60 training and 10 test images in `cifar/`, whose brightness tells their class.
class WithSmallCifar : public testing::Test, public Workplace {
 protected:
  void SetUp() override {
    constexpr int kImageBytes = 3 * 32 * 32;
    Rng rng(1);
    for (const auto& [name, count] : {std::pair("data_batch_1.bin", 60), std::pair("test_batch.bin", 10)}) {
      std::string records;
      for (int record = 0; record < count; ++record) {
        const int label = record % 5;
        records += static_cast<char>(label);
        for (int i = 0; i < kImageBytes; ++i) records += static_cast<char>((label * 50) + rng.below(40));
      }
      write(std::filesystem::path("cifar") / name, records);
    }
  }

  /// A step's file for its one model, such as `hps`.
  [[nodiscard]] Value written(const std::string& step, const std::string& stem,
                              const std::string& id = "t") const {
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(output(step, id))) {
      if (file.filename().string().starts_with(stem + "_")) return parse_json(read_file(file));
    }
    ADD_FAILURE() << step << " wrote no " << stem;
    return {};
  }
};

}  // namespace vega::test
