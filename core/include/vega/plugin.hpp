#pragma once

// What a library needs to register classes:
//
//     VEGA_PLUGIN(registry) { registry.add<vega::SearchAlgorithm, Sha>("SHA", "Successive halving."); }

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "vega/component.hpp"
#include "vega/schema.hpp"
#include "vega/version.hpp"

namespace vega {

struct ClassInfo : Declaration {
  std::string kind;
  std::string name;
  std::string help;
  std::vector<std::string> aliases;
  std::filesystem::path library;
  /// Takes the parameters and the kind's Context. Empty until the library is loaded.
  std::function<std::unique_ptr<Component>(const Value&, const void*)> create;
};

namespace detail {

struct NoParams {
  void describe(Schema& /*schema*/) {}
};
template <class Class>
struct ParamsOf {
  using Type = NoParams;
};
template <class Class>
  requires requires { typename Class::Params; }
struct ParamsOf<Class> {
  using Type = Class::Params;
};

template <class Class, class Params, class Context>
std::unique_ptr<Component> construct(Params&& params, const Context& context) {
  if constexpr (std::is_constructible_v<Class, Params, const Context&>) {
    return std::make_unique<Class>(std::forward<Params>(params), context);
  } else if constexpr (!std::is_same_v<Params, NoParams>) {
    return std::make_unique<Class>(std::forward<Params>(params));
  } else if constexpr (std::is_constructible_v<Class, const Context&>) {
    return std::make_unique<Class>(context);
  } else {
    return std::make_unique<Class>();
  }
}

}  // namespace detail

class Registry {
 public:
  /// Registers `Class` as a `Kind`. Its constructor takes its `Params`, if it declares that type, and then
  /// the kind's `Context`, if it wants it.
  template <class Kind, class Class>
  void add(const std::string& name, const std::string& help, std::vector<std::string> aliases = {}) {
    static_assert(std::is_base_of_v<Kind, Class>);
    using Params = detail::ParamsOf<Class>::Type;
    const auto create = [name](const Value& params, const void* context) {
      return detail::construct<Class>(read_params<Params>(params, name),
                                      *static_cast<const Kind::Context*>(context));
    };
    classes_.push_back(
        {declaration_of<Params>(), std::string(Kind::kKind), name, help, std::move(aliases), {}, create});
  }

  std::vector<ClassInfo> take() { return std::move(classes_); }

 private:
  std::vector<ClassInfo> classes_;
};

/// What a library was built against. ClassFactory compares it with its own before it calls the library.
struct PluginAbi {
  int version;
  int string_abi;
  /// Empty in a library that does not use LibTorch.
  const char* torch_version;
};

}  // namespace vega

#ifndef VEGA_PLUGIN_TORCH_VERSION
#define VEGA_PLUGIN_TORCH_VERSION ""
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a parameter's name.
#define VEGA_PLUGIN(registry)                                                                 \
  extern "C" __attribute__((visibility("default"))) const vega::PluginAbi vega_plugin_abi = { \
      VEGA_ABI_VERSION, _GLIBCXX_USE_CXX11_ABI, VEGA_PLUGIN_TORCH_VERSION};                   \
  extern "C" __attribute__((visibility("default"))) void vega_register(vega::Registry& registry)
// NOLINTEND(bugprone-macro-parentheses)
