#include "vega/data_source.hpp"

#include <numeric>
#include <optional>
#include <stdexcept>

#include "data/chain.hpp"
#include "data/holdout.hpp"
#include "data/pictures.hpp"
#include "data/section.hpp"
#include "data/store.hpp"
#include "data/stream.hpp"

namespace vega {

using data::BySplit;
using data::kSplits;

namespace {

std::vector<std::int32_t> count_to(std::int64_t count) {
  std::vector<std::int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

struct DataSource::State {
  State(const ClassFactory& factory, const Value& given, DataOptions wanted, int fold)
      : factory(factory),
        options(std::move(wanted)),
        fold(fold),
        section(factory, given, options.seed),
        dataset(section.create_dataset(options.cache)),
        outline(section, *dataset),
        defaults(dataset->defaults()),
        boundaries(dataset->boundaries()) {
    plan_splits();
    const std::int64_t train_batch = section.keys(Split::train).batch_size.value_or(defaults.batch_size);
    for (const Split split : kSplits) {
      batch_sizes[split] = section.keys(split).batch_size.value_or(train_batch);
      add_chains(factory, split);
    }
  }

  void plan_splits() {
    constexpr double kDefaultPortion = 0.9;
    const data::LoaderKeys& keys = section.keys(Split::train);
    const bool portion_counts = keys.train_portion && (*keys.train_portion < 1 || !options.in_search);
    const bool own_val = !portion_counts && outline.sizes[Split::val] > 0;
    const double portion = portion_counts ? *keys.train_portion : (own_val ? 1 : kDefaultPortion);

    const std::int64_t count = outline.sizes[Split::train];
    const std::int64_t used = std::min(count, keys.limit.value_or(count));
    if (used < (portion < 1 ? 2 : 1)) {
      throw InputError(section.origin_of(used < count ? "limit" : "data_path"), "{}",
                       used == 0 ? "the data has no training samples"
                                 : "one training sample is too few to hold some out for validation");
    }
    folds = count_folds(portion_counts || own_val || used < count);
    try {
      holdout = divide(used, portion);
    } catch (const InputError& error) {
      throw InputError(section.origin_of(keys.folds ? "folds" : "data_path"), "{}", error.what());
    }
    sizes = {{holdout.train, own_val ? outline.sizes[Split::val] : holdout.val, outline.sizes[Split::test]}};
  }

  [[nodiscard]] int count_folds(bool has_other_plan) const {
    if (!options.in_search || options.trained_before) return 1;
    const std::optional<int>& given = section.keys(Split::train).folds;
    if (has_other_plan && given > 1) {
      throw InputError(section.origin_of("folds"),
                       "folds do not go with 'limit', a 'train_portion' below 1 or a validation split");
    }
    return has_other_plan ? 1 : given.value_or(defaults.folds);
  }

  [[nodiscard]] data::Holdout divide(std::int64_t used, double portion) const {
    if (!boundaries.starts.empty()) {
      return folds > 1 ? data::plan_fold(boundaries, used, fold, folds)
                       : data::plan_holdout(boundaries, used, portion);
    }
    if (used < folds) throw InputError(fmt::format("{} samples are too few for {} folds", used, folds));
    return folds > 1 ? data::plan_fold(used, fold, folds)
                     : data::plan_holdout(outline.sizes[Split::train], used, portion);
  }

  /// Validation and test without a list follow each other, then training, so that all are scaled alike.
  [[nodiscard]] const Value& transforms_for(Split split) const {
    const Split sibling = split == Split::train ? split : (split == Split::val ? Split::test : Split::val);
    for (const Split source : {split, sibling, Split::train}) {
      if (!section.keys(source).transforms.is_null()) return section.keys(source).transforms;
    }
    const bool own_default = split != Split::train && !defaults.scoring_transforms.is_null();
    return own_default ? defaults.scoring_transforms : defaults.transforms;
  }

  void add_chains(const ClassFactory& factory, Split split) {
    const bool augment = split == Split::train || !section.own(split, "transforms").is_null();
    const Value& transforms = transforms_for(split);
    for (const InputSpec& input : outline.signature.inputs) {
      chains[split].emplace_back(factory, input, chains[split].empty() ? transforms : Value(), augment,
                                 outline.any_size);
    }
    if (split == Split::train) {
      signature = outline.signature;
      for (std::size_t i = 0; i < signature.inputs.size(); ++i)
        signature.inputs[i] = chains[split][i].output();
    } else if (chains[split][0].output() != signature.inputs[0]) {
      throw InputError(transforms.origin(), "these transforms give {} samples of {}, but training has {}",
                       data::name_of(split), to_string(chains[split][0].output().shape),
                       to_string(signature.inputs[0].shape));
    }
  }

  [[nodiscard]] const data::Store& opened() const {
    if (!store) throw std::logic_error("the data source has not been opened");
    return *store;
  }

  /// Of the training data. None in a regression.
  [[nodiscard]] std::span<const std::int64_t> labels() const {
    if (signature.task != Task::classification) return {};
    return {reinterpret_cast<const std::int64_t*>(store->columns(Split::train).back().data),
            static_cast<std::size_t>(outline.sizes[Split::train])};
  }

  void open_turns(const std::filesystem::path& cache) {
    const std::size_t count = outline.sizes[Split::train];
    spreads_limit =
        holdout.train + holdout.val < outline.sizes[Split::train] && data::is_sorted_by_class(labels());
    if (holdout.val == 0 && !spreads_limit) return;
    const std::string key = fmt::format("turns {} {}", store->fingerprint(), options.seed);
    turns.emplace(cache, key, count * sizeof(std::int32_t), [&](std::span<std::byte> content) {
      data::draw_turns(labels(), options.seed, {reinterpret_cast<std::int32_t*>(content.data()), count});
    });
  }

  void open_pictures(const std::filesystem::path& cache, int threads) {
    const auto total = static_cast<double>(std::reduce(sizes.items.begin(), sizes.items.end()));
    for (const Split split : kSplits) {
      if (pictures[split]) continue;
      data::PictureSet set{dynamic_cast<const ImageDataset&>(*dataset),
                           is_drawn(split) ? Split::train : split, indices(split), chains[split][0],
                           static_cast<double>(sizes[split]) / total};
      pictures[split].emplace(std::move(set), store->key(), cache, threads);
    }
  }

  [[nodiscard]] bool is_drawn(Split split) const { return split != Split::test && holdout.val > 0; }

  [[nodiscard]] std::vector<std::int32_t> indices(Split split) const {
    const bool chosen = is_drawn(split) || (spreads_limit && split == Split::train);
    if (!chosen) return count_to(sizes[split]);
    const std::int64_t count = outline.sizes[Split::train];
    if (!turns) return data::members(count_to(count), holdout, split == Split::val);
    const auto* first = reinterpret_cast<const std::int32_t*>(turns->content().data());
    const auto choose = spreads_limit ? data::spread_members : data::members;
    return choose({first, first + count}, holdout, split == Split::val);
  }

  void arrange_for_training(std::vector<std::int32_t>& order, const StreamOptions& stream) const {
    const data::LoaderKeys& keys = section.keys(Split::train);
    if (keys.shuffle) stream.rng.derive("order").shuffle(order);
    const std::size_t step = batch_sizes[Split::train] * stream.ranks;
    const std::size_t left_over = order.size() > step ? order.size() % step : 0;
    // Batch normalisation cannot train on a batch of one.
    if (!stream.keep_last && (keys.drop_last || left_over == 1)) order.resize(order.size() - left_over);
  }

  const ClassFactory& factory;
  DataOptions options;
  int fold;
  data::Section section;
  std::unique_ptr<Dataset> dataset;
  data::Outline outline;
  DatasetDefaults defaults;
  Boundaries boundaries;
  int folds = 1;
  data::Holdout holdout;
  /// Whether `limit` draws from all the data, since its front would lack classes.
  bool spreads_limit = false;
  BySplit<std::int64_t> sizes;
  BySplit<std::int64_t> batch_sizes;
  BySplit<std::vector<data::Chain>> chains;
  Signature signature;
  std::optional<data::Store> store;
  std::optional<data::CacheFile> turns;
  BySplit<std::optional<data::Pictures>> pictures;
};

DataSource::DataSource(const ClassFactory& factory, const Value& section, const DataOptions& options)
    : state_(std::make_unique<State>(factory, section, options, 0)) {}

DataSource::DataSource(std::unique_ptr<State> state) : state_(std::move(state)) {}

DataSource::~DataSource() = default;

std::vector<FieldInfo> DataSource::fields() {
  data::LoaderKeys keys;
  Schema schema;
  keys.describe(schema);
  return schema.fields();
}

const Signature& DataSource::signature() const { return state_->signature; }
std::int64_t DataSource::size(Split split) const { return state_->sizes[split]; }
std::int64_t DataSource::batch_size(Split split) const { return state_->batch_sizes[split]; }
bool DataSource::is_random(Split split) const { return state_->chains[split][0].is_random(); }

std::string DataSource::key() const {
  return checksum(fmt::format("{} {} {} {}/{}", to_json(state_->section.whole()), state_->options.seed,
                              state_->options.in_search, state_->fold, state_->folds));
}

const Value& DataSource::preprocessing() const { return state_->chains[Split::test][0].listed(); }

Value DataSource::input_recipe() const {
  return Value::Map{{"reader", state_->dataset->reader()}, {"transforms", preprocessing()}};
}

int DataSource::folds() const { return state_->folds; }

std::unique_ptr<DataSource> DataSource::fold(int index) const {
  const State& own = *state_;
  if (index < 0 || index >= own.folds) throw std::logic_error(fmt::format("there is no fold {}", index));
  std::unique_ptr<DataSource> other(
      new DataSource(std::make_unique<State>(own.factory, own.section.whole(), own.options, index)));
  if (own.store) other->open(own.options.cache);
  return other;
}

std::string DataSource::fingerprint() const {
  std::string text = state_->opened().fingerprint();
  // The same section then means other samples.
  if (state_->spreads_limit) text = checksum(text + " spread");
  if (!state_->outline.any_size) return text;
  for (const Split split : kSplits) text += state_->pictures[split]->fingerprint();
  return checksum(text);
}

void DataSource::open(const std::filesystem::path& cache, int threads) {
  state_->options.cache = cache;
  if (!state_->store) state_->store.emplace(state_->section, state_->outline, cache, threads);
  if (!state_->turns && state_->boundaries.starts.empty()) state_->open_turns(cache);
  if (state_->outline.any_size) state_->open_pictures(cache, threads);
}

std::unique_ptr<BatchStream> DataSource::stream(Split split, const StreamOptions& options) const {
  if (options.rank < 0 || options.rank >= options.ranks) {
    throw std::logic_error(fmt::format("there is no rank {} among {}", options.rank, options.ranks));
  }
  const State& state = *state_;
  data::Pass pass{.signature = state.signature,
                  .chains = state.chains[split],
                  .columns = state.opened().columns(state.is_drawn(split) ? Split::train : split),
                  .indices = state.indices(split),
                  .order = count_to(state.sizes[split]),
                  .batch_size = state.batch_sizes[split],
                  .pictures = state.pictures[split] ? &*state.pictures[split] : nullptr};
  if (split == Split::train) state.arrange_for_training(pass.order, options);
  return data::make_stream(std::move(pass), options);
}

}  // namespace vega
