#pragma once

#include "plugins/table/fitting.hpp"

namespace vega::table {

/// The column to predict, in each of a dataset's files.
class Target {
 public:
  /// Settles the task from the main file, unless `task` names it. With `verbatim`, each text is a class.
  Target(const Frame& frame, std::size_t column, const std::string& task, bool verbatim,
         std::vector<std::string> missing);

  [[nodiscard]] Task task() const { return task_; }
  /// For each row its value, or its class in the order in which they came, or `kMissing`.
  [[nodiscard]] std::vector<double> read(const Frame& frame, std::size_t column);
  /// The labels that `finish` will give `rows` of the main file, or numbers in the same order. None for
  /// values.
  [[nodiscard]] std::vector<std::int64_t> labels(std::vector<double> main, const Rows& rows) const;
  /// Once all files are read: describes the outputs in `signature`, and brings what `read` gave into the
  /// model's terms. The first of `values` is the main file's, whose `scale_rows` standardise a regression.
  void finish(Signature& signature, std::span<std::vector<double>* const> values,
              const Rows& scale_rows) const;

 private:
  [[nodiscard]] std::vector<double> numbers(const Frame& frame, std::size_t column) const;
  void refuse_twins() const;
  void sort_classes(Signature& signature, std::span<std::vector<double>* const> values) const;

  /// For messages.
  std::string title_;
  std::vector<std::string> missing_;
  bool verbatim_;
  Kind kind_;
  Task task_ = Task::classification;
  Words classes_;
};

}  // namespace vega::table
