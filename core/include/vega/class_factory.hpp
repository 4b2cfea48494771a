#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "vega/plugin.hpp"

namespace vega {

/// A class's name with its parameters, as a config gives them.
struct ClassSpec {
  Value type;
  Value params;

  /// From `{type: X, a: 1}` or a bare `X`. Without `default_type` the type is required.
  static ClassSpec flat(const Value& section, std::string_view default_type = {});
  /// From `{type: X, params: {a: 1}}` or a bare `X`.
  static ClassSpec nested(const Value& section, std::string_view default_type = {});
};

/// Makes objects by kind and name. A library that has a manifest beside it is loaded only when one of its
/// classes is first created; none is ever unloaded. The const methods are safe to call from any thread.
class ClassFactory {
 public:
  /// Knows the built-in classes, those in the folders of `VEGA_PLUGIN_PATH`, and those in `libraries`.
  static ClassFactory standard(const std::vector<std::filesystem::path>& libraries = {});

  ClassFactory();
  ClassFactory(ClassFactory&&) noexcept;
  ClassFactory& operator=(ClassFactory&&) noexcept;
  ~ClassFactory();

  /// Adds a library, or each `.so` in a folder. One that is known already is skipped.
  void add(const std::filesystem::path& path);
  /// Adds classes that are linked into this program. Worker processes do not see them.
  void add(Registry registry, const std::string& source);

  /// By kind and name. Without a `kind`, all.
  [[nodiscard]] std::vector<const ClassInfo*> classes(std::string_view kind = {}) const;
  [[nodiscard]] const ClassInfo* find(std::string_view kind, std::string_view name) const;
  /// As `find`, but an unknown name is an error that gives the nearest known one.
  [[nodiscard]] const ClassInfo& get(std::string_view kind, const Value& name) const;
  [[nodiscard]] std::vector<std::filesystem::path> libraries() const;

  template <class Kind>
  [[nodiscard]] std::unique_ptr<Kind> create(const ClassSpec& spec, const Kind::Context& context) const {
    return std::unique_ptr<Kind>(static_cast<Kind*>(create(Kind::kKind, spec, &context).release()));
  }
  template <class Kind>
  [[nodiscard]] std::unique_ptr<Kind> create(const ClassSpec& spec) const {
    return create<Kind>(spec, {*this});
  }
  /// One of each class of a kind, without parameters.
  template <class Kind>
  [[nodiscard]] std::vector<std::unique_ptr<Kind>> create_all(const Kind::Context& context) const {
    std::vector<std::unique_ptr<Kind>> all;
    for (const ClassInfo* info : classes(Kind::kKind)) all.push_back(create<Kind>({info->name, {}}, context));
    return all;
  }
  template <class Kind>
  [[nodiscard]] std::vector<std::unique_ptr<Kind>> create_all() const {
    return create_all<Kind>({*this});
  }

 private:
  std::unique_ptr<Component> create(std::string_view kind, const ClassSpec& spec, const void* context) const;

  struct State;
  std::unique_ptr<State> state_;
};

/// Loads `library` and lists its classes in `<library>.json`.
void write_manifest(const std::filesystem::path& library);

/// The folder of the core library. Built-in plugins and the worker program lie at fixed paths from it.
std::filesystem::path core_library_folder();

}  // namespace vega
