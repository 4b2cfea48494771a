#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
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
};

/// A group of one rank.
Collective& alone();

/// How ranks are started and find each other.
class Transport : public Component {
 public:
  static constexpr std::string_view kKind = "transport";
  ~Transport() override;

  /// The command that starts `ranks` copies of the program that follows it. Empty if `vega` is to start each.
  [[nodiscard]] virtual std::vector<std::string> launcher(int ranks) const = 0;
  /// Called in each rank. `meeting` is a name that only these ranks have. A launcher decides `rank` itself.
  [[nodiscard]] virtual std::unique_ptr<Collective> join(const std::string& meeting, int rank,
                                                         int ranks) const = 0;
};

}  // namespace vega
