#include "vega/class_factory.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <ranges>

#include "factory/library.hpp"
#include "vega/process.hpp"

namespace vega {

namespace fs = std::filesystem;

struct ClassFactory::State {
  std::vector<fs::path> libraries;
  std::deque<ClassInfo> classes;
  /// By kind, then by name or alias.
  std::map<std::string, std::map<std::string, ClassInfo*, std::less<>>, std::less<>> index;
  std::mutex loading;

  void insert(ClassInfo added) {
    ClassInfo& info = classes.emplace_back(std::move(added));
    std::vector<std::string> names = info.aliases;
    names.push_back(info.name);
    for (const std::string& name : names) {
      const auto [entry, fresh] = index[info.kind].emplace(name, &info);
      if (fresh) continue;
      throw InputError(fmt::format("the {} '{}' is registered by both {} and {}", info.kind, name,
                                   entry->second->library.string(), info.library.string()));
    }
  }

  /// Makes the classes that `wanted`'s manifest listed ready to create.
  void load(const ClassInfo& wanted) {
    const std::scoped_lock lock(loading);
    if (wanted.create) return;
    for (ClassInfo& loaded : load_library(wanted.library)) {
      for (ClassInfo& listed : classes) {
        if (listed.library != loaded.library || listed.kind != loaded.kind || listed.name != loaded.name)
          continue;
        listed.create = loaded.create;
      }
    }
    if (wanted.create) return;
    throw InputError(fmt::format("{0} lacks the {1} '{2}' that its manifest lists; delete {0}.json",
                                 wanted.library.string(), wanted.kind, wanted.name));
  }
};

ClassFactory::ClassFactory() : state_(std::make_unique<State>()) {}
ClassFactory::ClassFactory(ClassFactory&&) noexcept = default;
ClassFactory& ClassFactory::operator=(ClassFactory&&) noexcept = default;
ClassFactory::~ClassFactory() = default;

ClassFactory ClassFactory::standard(const std::vector<fs::path>& libraries) {
  ClassFactory factory;
  factory.add(core_library_folder() / "vega" / "plugins");
  for (const auto part : std::views::split(environment("VEGA_PLUGIN_PATH"), ':')) {
    const fs::path folder(part.begin(), part.end());
    if (fs::is_directory(folder)) factory.add(folder);
  }
  for (const fs::path& library : libraries) factory.add(library);
  return factory;
}

void ClassFactory::add(const fs::path& path) {
  std::error_code error;
  const fs::path library = fs::canonical(path, error);
  if (error) throw InputError(fmt::format("cannot find the plugin {}: {}", path.string(), error.message()));
  if (fs::is_directory(library)) {
    std::vector<fs::path> files(fs::directory_iterator(library), {});
    std::ranges::sort(files);
    for (const fs::path& file : files) {
      if (file.extension() == ".so" && !fs::is_directory(file)) add(file);
    }
    return;
  }
  if (std::ranges::find(state_->libraries, library) != state_->libraries.end()) return;
  std::optional<std::vector<ClassInfo>> listed = read_manifest(library);
  for (ClassInfo& info : listed ? std::move(*listed) : load_library(library)) state_->insert(std::move(info));
  state_->libraries.push_back(library);
}

void ClassFactory::add(Registry registry, const std::string& source) {
  for (ClassInfo& info : registry.take()) {
    info.library = source;
    state_->insert(std::move(info));
  }
}

std::vector<const ClassInfo*> ClassFactory::classes(std::string_view kind) const {
  std::vector<const ClassInfo*> sorted;
  for (const auto& [its_kind, named] : state_->index) {
    if (!kind.empty() && its_kind != kind) continue;
    for (const auto& [name, info] : named) {
      if (name == info->name) sorted.push_back(info);
    }
  }
  return sorted;
}

std::vector<fs::path> ClassFactory::libraries() const { return state_->libraries; }

const ClassInfo* ClassFactory::find(std::string_view kind, std::string_view name) const {
  const auto named = state_->index.find(kind);
  if (named == state_->index.end()) return nullptr;
  const auto found = named->second.find(name);
  return found == named->second.end() ? nullptr : found->second;
}

const ClassInfo& ClassFactory::get(std::string_view kind, const Value& name) const {
  if (const ClassInfo* info = find(kind, name.as_string())) return *info;
  std::vector<std::string> known;
  if (const auto named = state_->index.find(kind); named != state_->index.end()) {
    std::ranges::copy(std::views::keys(named->second), std::back_inserter(known));
  }
  throw InputError(name.origin(), "there is no {} named '{}'{}", kind, name,
                   suggest(name.as_string(), known));
}

std::unique_ptr<Component> ClassFactory::create(std::string_view kind, const ClassSpec& spec,
                                                const void* context) const {
  const ClassInfo& info = get(kind, spec.type);
  state_->load(info);
  try {
    return info.create(spec.params, context);
  } catch (const ParameterError& error) {
    const Value& given = error.parameter().empty() ? spec.params : spec.params.at_path(error.parameter());
    if (!given.origin().file.empty()) throw InputError(given.origin(), "{}", error.what());
    const std::string subject = error.parameter().empty() ? info.name : info.name + "'s " + error.parameter();
    throw InputError(spec.type.origin(), "{}: {}", subject, error.what());
  }
}

}  // namespace vega
