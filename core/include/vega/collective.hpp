#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "vega/component.hpp"

namespace vega {

/// The ranks that train one model. All must make the same calls in the same order, and all get the same bits.
class Collective {
 public:
  virtual ~Collective();

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Replaces each value with its sum over the ranks.
  virtual void sum(std::span<float> values) = 0;
  virtual void sum(std::span<double> values) = 0;
  /// Gives every rank the bytes of rank 0.
  virtual void broadcast(std::span<std::byte> bytes) = 0;

  /// A sum that may go on while the caller computes. `values` must be left alone until `finish_sums`.
  virtual void begin_sum(std::span<float> values) { begun_.push_back(values); }
  /// Lets the sums that have begun make headway, without waiting.
  virtual void advance_sums() {}
  virtual void finish_sums() {
    for (const std::span<float> values : std::exchange(begun_, {})) sum(values);
  }

 private:
  std::vector<std::span<float>> begun_;
};

/// A group of one rank.
Collective& alone();

/// Where ranks are to run.
struct Placement {
  struct Share {
    std::string host;
    int ranks = 1;
  };
  /// In the order of the ranks.
  std::vector<Share> shares;
  /// Whether the whole run is on this machine.
  bool one_machine = true;
  /// Whether rank 0 gets the launcher's standard input.
  bool takes_input = false;
  /// These are the keys of `general.cluster`.
  std::string interface;
  std::string remote_shell;
  double timeout = 0;
};

/// How ranks are started and find each other. `general.cluster.launcher` names one.
class Transport : public Component {
 public:
  static constexpr std::string_view kKind = "transport";
  ~Transport() override;

  /// The command that starts a copy, for each rank, of the program that follows it. Empty if `vega` is to
  /// start each.
  [[nodiscard]] virtual std::vector<std::string> launcher(const Placement& placement) const = 0;
  /// Called in each rank. `meeting` is a name that only these ranks have. A launcher decides `rank` itself.
  [[nodiscard]] virtual std::unique_ptr<Collective> join(const std::string& meeting, int rank,
                                                         int ranks) const = 0;
};

}  // namespace vega
