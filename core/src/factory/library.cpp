#include "factory/library.hpp"

#include <boost/dll/runtime_symbol_info.hpp>
#include <boost/dll/shared_library.hpp>

#include "vega/class_factory.hpp"

namespace vega {
namespace {

namespace fs = std::filesystem;

void check_abi(const PluginAbi& abi, const fs::path& library) {
  const auto require = [&](std::string_view what, const auto& theirs, const auto& ours) {
    if (theirs == ours) return;
    throw InputError(fmt::format("{} was built for {} {}, but this vega has {}; rebuild the plugin",
                                 library.string(), what, theirs, ours));
  };
  require("plugin ABI", abi.version, VEGA_ABI_VERSION);
  require("_GLIBCXX_USE_CXX11_ABI", abi.string_abi, _GLIBCXX_USE_CXX11_ABI);
  const std::string_view torch = abi.torch_version;
  if (!torch.empty()) require("LibTorch", torch, std::string_view(VEGA_TORCH_VERSION));
}

boost::dll::shared_library open_for_good(const fs::path& library) {
  // Objects and threads of a plugin may outlive any handle, so the loader is told never to unload it.
  const auto mode = boost::dll::load_mode::rtld_now | static_cast<boost::dll::load_mode::type>(RTLD_NODELETE);
  try {
    return boost::dll::shared_library(library, mode);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot load {}: {}", library.string(), error.what()));
  }
}

}  // namespace

std::vector<ClassInfo> load_library(const fs::path& library) {
  const boost::dll::shared_library loaded = open_for_good(library);
  for (const char* symbol : {"vega_plugin_abi", "vega_register"}) {
    if (loaded.has(symbol)) continue;
    throw InputError(fmt::format("{} is not a vega plugin: it lacks the symbol {}, which VEGA_PLUGIN defines",
                                 library.string(), symbol));
  }
  check_abi(loaded.get<const PluginAbi>("vega_plugin_abi"), library);
  Registry registry;
  loaded.get<void(Registry&)>("vega_register")(registry);
  std::vector<ClassInfo> classes = registry.take();
  for (ClassInfo& info : classes) info.library = library;
  return classes;
}

fs::path core_library_folder() {
  static const fs::path folder = fs::canonical(boost::dll::this_line_location()).parent_path();
  return folder;
}

}  // namespace vega
