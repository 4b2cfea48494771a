#pragma once

#include <string_view>

#include "vega/component.hpp"

namespace vega::test {

class Gadget : public Component {
 public:
  static constexpr std::string_view kKind = "gadget";
  [[nodiscard]] virtual int size() const = 0;
};

}  // namespace vega::test
