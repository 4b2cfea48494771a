#include "vega/predictor.hpp"

#include <tbb/concurrent_queue.h>
#include <tbb/info.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "data/machine.hpp"
#include "deploy/prediction_csv.hpp"
#include "vega/backend.hpp"
#include "vega/bundle.hpp"
#include "vega/raw_input.hpp"

namespace vega {
namespace {

const Bundle::Format& choose_format(const ClassFactory& factory, const Bundle& bundle,
                                    const std::string& name) {
  const auto is_installed = [&](const Bundle::Format& format) {
    return factory.find(Backend::kKind, format.backend) != nullptr;
  };
  std::vector<std::string> names;
  for (const Bundle::Format& format : bundle.formats) {
    // Another precision than the first's gives other predictions, so it is never taken unasked.
    const bool stands_in =
        name.empty() && is_installed(format) && format.precision == bundle.formats[0].precision;
    if (format.name == name || stands_in) return format;
    names.push_back(format.name);
  }
  if (name.empty()) return bundle.formats[0];
  throw InputError(fmt::format("the bundle has no format '{}'{}", name, suggest(name, names)));
}

std::unique_ptr<Backend> make_backend(const ClassFactory& factory, const Bundle::Format& format) {
  if (factory.find(Backend::kKind, format.backend) == nullptr) {
    throw InputError(fmt::format("the {} format needs the backend {}, which this vega was built without",
                                 format.name, format.backend));
  }
  auto backend = factory.create<Backend>({format.backend, {}});
  if (backend->runs_code())
    throw InputError(fmt::format("{} is a program, and vega runs no code from a bundle", format.file));
  return backend;
}

std::int64_t largest_layer(const Graph& graph) {
  std::int64_t largest = 1;
  for (const Node& node : graph.nodes()) largest = std::max(largest, element_count(node.shape));
  return largest;
}

std::int64_t choose_batch_size(const Graph& graph, std::int64_t asked) {
  constexpr std::int64_t kValuesInCache = 1 << 18;
  constexpr std::int64_t kMostRows = 2048;
  constexpr std::int64_t kMostValues = 1 << 26;
  if (asked < 0) throw InputError(fmt::format("the batch size cannot be {}", asked));
  if (asked == 0) return std::clamp<std::int64_t>(kValuesInCache / largest_layer(graph), 2, kMostRows);
  return std::clamp<std::int64_t>(kMostValues / largest_layer(graph), 1, asked);
}

void softmax(std::span<double> values, double largest) {
  double sum = 0;
  for (double& value : values) sum += value = std::exp(static_cast<float>(value - largest));
  for (double& value : values) value /= sum;
}

}  // namespace

class Predictor::State {
 public:
  /// A batch on its way from the input to the output.
  struct Slot {
    RawBatch raw;
    Predicted rows;
    std::string text;
    std::int64_t first = 0;
  };
  using Stage = std::function<void(Slot&)>;

  State(const std::filesystem::path& model, const PredictorOptions& options)
      : factory_(ClassFactory::standard(options.plugins)),
        bundle_(Bundle::read(factory_, model)),
        format_(choose_format(factory_, bundle_, options.backend)),
        backend_(make_backend(factory_, format_)),
        threads_(
            data::usable_threads(options.threads > 0 ? options.threads : tbb::info::default_concurrency())),
        batch_size_(choose_batch_size(bundle_.graph, options.batch_size)) {
    idle_.push(load());
  }

  [[nodiscard]] const Signature& signature() const { return bundle_.signature; }
  [[nodiscard]] const Node& output() const { return bundle_.graph.node(bundle_.graph.outputs()[0]); }

  RawInput open(const std::filesystem::path& input, const std::vector<std::string>& keep) const {
    return {factory_, bundle_.preprocessing, {input, keep, batch_size_, threads_}};
  }

  /// Each thread runs whole batches in a session of its own. `prepare` runs beside others, `emit` in order.
  void stream(RawInput& input, const Stage& prepare, const Stage& emit) {
    std::vector<Slot> slots(2 * static_cast<std::size_t>(threads_));
    std::size_t batches = 0;
    const auto read = [&](tbb::flow_control& flow) {
      Slot* slot = &slots[batches % slots.size()];
      slot->first = batch_size_ * batches++;
      if (!input.next(slot->raw)) flow.stop();
      return slot;
    };
    const auto infer = [&](Slot* slot) {
      predict(slot->raw.batch, slot->rows, slot->first);
      std::swap(slot->rows.kept, slot->raw.kept);
      if (prepare) prepare(*slot);
      return slot;
    };
    using Mode = tbb::filter_mode;
    tbb::task_arena(threads_).execute([&] {
      tbb::parallel_pipeline(slots.size(), tbb::make_filter<void, Slot*>(Mode::serial_in_order, read) &
                                               tbb::make_filter<Slot*, Slot*>(Mode::parallel, infer) &
                                               tbb::make_filter<Slot*, void>(
                                                   Mode::serial_in_order, [&](Slot* slot) { emit(*slot); }));
    });
  }

  /// `first` counts the samples that came before.
  void predict(const Batch& batch, Predicted& rows, std::int64_t first) {
    check_fit(batch);
    std::unique_ptr<Session> session;
    if (!idle_.try_pop(session)) session = load();
    rows.size = batch.size;
    rows.values.clear();
    for (std::int64_t done = 0; done < batch.size; done += batch_size_) {
      const std::span<const float> outputs = batch.size <= batch_size_
                                                 ? session->infer(batch)[0]
                                                 : session->infer(part_of(batch, done, batch_size_))[0];
      rows.values.insert(rows.values.end(), outputs.begin(), outputs.end());
    }
    idle_.push(std::move(session));
    interpret(rows, first);
  }

 private:
  [[nodiscard]] std::unique_ptr<Session> load() const {
    return backend_->load(bundle_.folder / format_.file, bundle_.graph, {batch_size_});
  }

  void check_fit(const Batch& batch) const {
    const std::vector<InputSpec>& specs = signature().inputs;
    if (batch.inputs.size() != specs.size())
      throw InputError(fmt::format("the model takes {} inputs, got {}", specs.size(), batch.inputs.size()));
    const Batch expected = blank_batch(bundle_.graph, 0);
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const Tensor& given = batch.inputs[i];
      Shape shape = expected.inputs[i].shape;
      shape[0] = std::max(batch.size, given.shape.empty() ? 0 : given.shape[0]);
      if (given.dtype == specs[i].dtype && given.shape == shape &&
          given.bytes.size() == element_count(shape) * size_of(given.dtype))
        continue;
      throw InputError(fmt::format("the model's input '{}' takes {} of {}, which is not what it got ({})",
                                   specs[i].name, specs[i].dtype == DType::f32 ? "floats" : "integers",
                                   to_string(shape), to_string(given.shape)));
    }
  }

  /// Turns the model's outputs into probabilities, or into the target's units.
  void interpret(Predicted& rows, std::int64_t first) const {
    const std::int64_t width = element_count(output().shape);
    const auto fault =
        std::ranges::find_if_not(rows.values, [](double value) { return std::isfinite(value); });
    if (fault != rows.values.end()) {
      throw std::runtime_error(fmt::format("the model's output for sample {} is not finite",
                                           first + ((fault - rows.values.begin()) / width) + 1));
    }
    if (signature().task == Task::regression) {
      for (double& value : rows.values) value = (value * signature().target_scale) + signature().target_shift;
      return;
    }
    rows.classes.resize(rows.size);
    for (std::int64_t row = 0; row < rows.size; ++row) {
      const std::span<double> values = std::span(rows.values).subspan(row * width, width);
      rows.classes[row] = std::ranges::max_element(values) - values.begin();
      if (!std::holds_alternative<op::Softmax>(output().op)) softmax(values, values[rows.classes[row]]);
    }
  }

  ClassFactory factory_;
  Bundle bundle_;
  const Bundle::Format& format_;
  std::unique_ptr<Backend> backend_;
  int threads_;
  std::int64_t batch_size_;
  tbb::concurrent_queue<std::unique_ptr<Session>> idle_;
};

Predictor::Predictor(const std::filesystem::path& model, const PredictorOptions& options)
    : state_(std::make_unique<State>(model, options)) {}
Predictor::~Predictor() = default;

const Signature& Predictor::signature() const { return state_->signature(); }
std::int64_t Predictor::width() const { return element_count(state_->output().shape); }

std::string Predictor::label(std::int64_t index) const {
  const std::vector<std::string>& labels = signature().labels;
  return index < std::ssize(labels) ? labels.at(index) : std::to_string(index);
}

Predicted Predictor::predict(const Batch& batch) const {
  Predicted rows;
  state_->predict(batch, rows, 0);
  return rows;
}

void Predictor::predict(const std::filesystem::path& input, const std::vector<std::string>& keep,
                        const std::function<void(const Predicted&)>& sink) const {
  RawInput raw = state_->open(input, keep);
  state_->stream(raw, {}, [&](const State::Slot& slot) { sink(slot.rows); });
}

void Predictor::write_csv(const std::filesystem::path& input, const std::vector<std::string>& keep,
                          std::ostream& out) const {
  RawInput raw = state_->open(input, keep);
  const PredictionCsv csv(*this, raw.kept_names());
  const auto check = [](const std::ostream& stream) {
    if (!stream) throw std::system_error(errno, std::generic_category(), "cannot write the predictions");
  };
  check(out << csv.header());
  state_->stream(
      raw, [&](State::Slot& slot) { csv.format(slot.rows, slot.text); },
      [&](const State::Slot& slot) { check(out << slot.text); });
  check(out.flush());
}

}  // namespace vega
