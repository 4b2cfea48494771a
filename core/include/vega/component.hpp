#pragma once

namespace vega {

class ClassFactory;

/// The base of every kind of class that a library can register. A kind adds `kKind`, its name in
/// `vega list`, and may replace `Context`, which is what constructors get beside their parameters.
class Component {
 public:
  struct Context {
    /// Outlives every object that it creates.
    const ClassFactory& factory;
  };

  Component() = default;
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;
  virtual ~Component();
};

}  // namespace vega
