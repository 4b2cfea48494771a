#include "config/references.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace vega {
namespace {

constexpr std::array kNotInherited = {"callbacks", "lazy_built", "max_train_steps", "with_train"};
constexpr std::array<std::string_view, 6> kReplacedWhole = {"loss",  "metric",     "lr_scheduler",
                                                            "optim", "model_desc", "transforms"};
constexpr std::size_t kLongestChain = 64;

Value lay_over(Value inherited, const Value& own) {
  inherited = spelt_out(std::move(inherited));
  if (!inherited.is_map() || !own.is_map()) return own;
  for (const auto& [key, value] : own.as_map()) {
    const bool whole = std::ranges::find(kReplacedWhole, key) != kReplacedWhole.end();
    inherited.set(key, whole ? value : lay_over(inherited[key], value));
  }
  return inherited.set_origin(own.origin());
}

/// `step.section` of a longer path; a shorter one whole.
std::string section_of(const std::string& path) {
  const std::size_t dot = path.find('.');
  return dot == std::string::npos ? path : path.substr(0, path.find('.', dot + 1));
}

class Resolver {
 public:
  Resolver(Value& config, const std::vector<Override>& assignments) : config_(config) {
    for (const Override& assignment : assignments) {
      const std::string section = section_of(assignment.key);
      if (section == assignment.key || assignment.key == section + ".ref") {
        config_.set_path(assignment.key, assignment.value);
      } else {
        inside_sections_.push_back(assignment);
      }
    }
  }

  void resolve_all() {
    for (const std::string& step : config_.keys()) {
      if (!config_[step].is_map()) continue;
      for (const std::string& section : config_[step].keys()) resolve(fmt::format("{}.{}", step, section));
    }
    for (const Override& assignment : inside_sections_) resolve(section_of(assignment.key));
  }

 private:
  void resolve(const std::string& section) {
    if (done_.contains(section)) return;
    Value own = config_.at_path(section);
    if (own.is_map() && own.contains("ref")) {
      const Value reference = own["ref"];
      if (!open_.insert(section).second) throw InputError(reference.origin(), "this leads back to itself");
      if (open_.size() > kLongestChain) {
        throw InputError(reference.origin(), "a chain of references is longer than {}", kLongestChain);
      }
      Value inherited = target(reference);
      for (const char* key : kNotInherited) inherited.erase(key);
      config_.set_path(section, lay_over(std::move(inherited), own.erase("ref")));
      open_.erase(section);
    }
    done_.insert(section);
    for (const Override& assignment : inside_sections_) {
      if (section_of(assignment.key) == section) config_.set_path(assignment.key, assignment.value);
    }
  }

  Value target(const Value& reference) {
    const std::string& path = reference.as_string();
    if (config_[path.substr(0, path.find('.'))].is_map()) resolve(section_of(path));
    const Value* at = &config_;
    for (std::size_t begin = 0; begin <= path.size();) {
      const std::size_t end = std::min(path.find('.', begin), path.size());
      const std::string part = path.substr(begin, end - begin);
      if (!at->contains(part)) {
        throw InputError(reference.origin(), "'{}' does not exist: there is no '{}'{}", path, part,
                         suggest(part, at->keys()));
      }
      at = &(*at)[part];
      if (!at->is_map()) throw InputError(reference.origin(), "'{}' is not a section", path.substr(0, end));
      begin = end + 1;
    }
    return *at;
  }

  Value& config_;
  std::vector<Override> inside_sections_;
  std::set<std::string> open_;
  std::set<std::string> done_;
};

}  // namespace

void resolve_references(Value& config, const std::vector<Override>& assignments) {
  Resolver(config, assignments).resolve_all();
}

}  // namespace vega
