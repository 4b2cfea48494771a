#include "data/section.hpp"

#include <algorithm>

#include "vega/data_source.hpp"
#include "vega/log.hpp"

namespace vega::data {
namespace {

/// The alias of the dataset that a section without `type` gets.
constexpr std::string_view kDefaultType = "Default";

bool is_among(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::string_view name_of(Split split) {
  static constexpr BySplit<std::string_view> kNames{{"train", "val", "test"}};
  return kNames[split];
}

void LoaderKeys::describe(Schema& s) {
  s.field("batch_size", batch_size, "Samples in a batch, for each rank. By default 64, or the dataset's own.")
      .at_least(1)
      .at_most(1 << 30);
  s.field("shuffle", shuffle, "Train in a new order in each epoch.");
  s.field("drop_last", drop_last, "Leave out the last training batch if it is short.");
  s.field("train_portion", train_portion,
          "The share of the training data to train on; the rest validates. By default 0.9, unless the data "
          "has a validation split.")
      .above(0)
      .at_most(1);
  s.field("limit", limit,
          "Use only N training samples: the first, or a draw by class if the data is sorted by class.")
      .at_least(1);
  s.field(
       "folds", folds,
       "A search scores each trial by cross-validation on this many folds; 1 holds a part out. By default 1, "
       "or the dataset's own.")
      .at_least(1)
      .at_most(100);
  s.field("transforms", transforms, "A list of {type, arguments} that replaces the dataset's own.")
      .holds("transform");
}

Section::Section(const ClassFactory& factory, const Value& section, std::uint64_t seed)
    : factory_(factory),
      seed_(seed),
      section_(spelt_out(section)),
      spec_(ClassSpec::flat(section_, kDefaultType)),
      info_(factory.get(Dataset::kKind, spec_.type)) {
  check_outer_keys();
  LoaderKeys common;
  spec_.params = divide(section_["common"], common);
  if (!section_.contains("common")) spec_.params.set_origin(section_.origin());
  for (const Split split : kSplits) {
    if (section_["common"].contains(name_of(split))) {
      throw InputError(section_["common"][name_of(split)].origin(),
                       "this belongs beside 'common', not in it");
    }
    keys_[split] = common;
    Value own = divide(section_[name_of(split)], keys_[split]);
    if (!own.as_map().empty()) spec_.params.set(name_of(split), std::move(own));
    if (split != Split::train) check_training_keys(split);
  }
}

Value Section::divide(const Value& part, LoaderKeys& keys) const {
  Value rest;
  Schema schema;
  keys.describe(schema);
  for (const char* unused : kUnusedKeys) {
    if (!info_.declares(unused)) schema.ignored({unused});
  }
  schema.rest(rest);
  schema.read(part, info_.name);
  return rest;
}

void Section::check_outer_keys() const {
  static const std::vector<std::string> parts{"type", "common", "train", "val", "test"};
  for (const auto& [key, value] : section_.as_map()) {
    if (is_among(parts, key)) continue;
    std::vector<std::string> valid = valid_keys("");
    const std::size_t inner_count = valid.size();
    valid.insert(valid.end(), parts.begin(), parts.end());
    const std::string hint = suggest(key, valid);
    for (const std::string& inner : std::span(valid).first(inner_count)) {
      if (!hint.ends_with(fmt::format("'{}'?", inner))) continue;
      throw InputError(value.origin(), "a dataset has no such key here; did you mean 'common.{}'?", inner);
    }
    throw InputError(value.origin(), "a dataset has no such key{}", suggest(key, parts));
  }
}

void Section::check_training_keys(Split split) const {
  for (const char* key : {"shuffle", "drop_last"}) {
    if (own(split, key) != Value(true)) continue;
    log::warn_once(own(split, key).origin(), "this key has no effect: every sample is scored once, in order");
  }
  const auto refuse = [&](const char* key) {
    throw InputError(own(split, key).origin(), "this is about the training data; write it under 'common'");
  };
  const LoaderKeys& train = keys_[Split::train];
  const LoaderKeys& ours = keys_[split];
  if (!own(split, "limit").is_null() && ours.limit != train.limit) refuse("limit");
  if (!own(split, "folds").is_null() && ours.folds != train.folds) refuse("folds");
  if (!own(split, "train_portion").is_null() && ours.train_portion != train.train_portion) {
    refuse("train_portion");
  }
}

std::vector<std::string> Section::valid_keys(std::string_view prefix) const {
  std::vector<std::string> names;
  for (const FieldInfo& field : DataSource::fields()) names.push_back(field.name);
  for (const FieldInfo& field : info_.fields) {
    if (!field.name.starts_with(prefix)) continue;
    std::string name = field.name.substr(prefix.size());
    if (name.find('.') == std::string::npos) names.push_back(std::move(name));
  }
  return names;
}

std::unique_ptr<Dataset> Section::create_dataset(const std::filesystem::path& cache) const {
  try {
    return factory_.create<Dataset>(spec_, {factory_, seed_, cache});
  } catch (const InputError& error) {
    explain_unknown_key(error.what());
    throw;
  }
}

// Only the class knows all that it accepts, but it cannot suggest the keys that never reach it.
void Section::explain_unknown_key(std::string_view message) const {
  const std::string complaint = info_.name + " has no such key";
  const auto explain = [&](const Value& part, const std::string& prefix) {
    for (const auto& [key, value] : part.as_map()) {
      const auto is_blamed = [&](const Value& at) {
        return message.starts_with(at.origin().prefix() + complaint);
      };
      const std::vector<std::string> valid = valid_keys(prefix);
      if (is_among(valid, key) || !(is_blamed(value) || is_blamed(part))) continue;
      if (is_among(valid_keys(""), key)) {
        throw InputError(value.origin(), "{} here; did you mean 'common.{}'?", complaint, key);
      }
      throw InputError(value.origin(), "{}{}", complaint, suggest(key, valid));
    }
  };
  for (const Split split : kSplits) explain(spec_.params[name_of(split)], fmt::format("{}.", name_of(split)));
  explain(spec_.params, "");
}

const Value& Section::own(Split split, std::string_view key) const { return section_[name_of(split)][key]; }

const Origin& Section::origin_of(std::string_view key) const {
  for (const Value* value : {&own(Split::train, key), &section_["common"][key]}) {
    if (!value->is_null()) return value->origin();
  }
  return section_.origin();
}

}  // namespace vega::data
