#include "plugins/torch_engine/device.hpp"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>
#include <ATen/Parallel.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/zeros.h>

#include <charconv>
#include <mutex>

#include "plugins/torch_engine/plan.hpp"
#include "vega/log.hpp"

namespace vega::torch_engine {
namespace {

/// What a CPU that stands in for a GPU offers.
constexpr std::size_t kStandInFreeBytes = std::size_t{1} << 30U;

class TensorArray final : public DeviceArray::Storage {
 public:
  explicit TensorArray(at::Tensor values) : values_(std::move(values)) {}
  static DeviceArray of(at::Tensor values) {
    return DeviceArray(std::make_shared<TensorArray>(std::move(values)));
  }

  [[nodiscard]] DeviceArray combine(DeviceArray::Op op, const Storage& other) const override {
    const at::Tensor& right = dynamic_cast<const TensorArray&>(other).values_;
    switch (op) {
      case DeviceArray::Op::add:
        return of(values_ + right);
      case DeviceArray::Op::subtract:
        return of(values_ - right);
      case DeviceArray::Op::multiply:
        return of(values_ * right);
      case DeviceArray::Op::divide:
        return of(values_ / right);
      case DeviceArray::Op::maximum:
        break;
    }
    return of(values_.maximum(right));
  }
  [[nodiscard]] DeviceArray plus(float term) const override { return of(values_ + term); }
  [[nodiscard]] DeviceArray times(float factor) const override { return of(values_ * factor); }
  [[nodiscard]] DeviceArray square_root() const override { return of(values_.sqrt()); }
  [[nodiscard]] DeviceArray copy() const override { return of(values_.clone()); }
  [[nodiscard]] double norm() const override { return values_.norm(2, at::kDouble).item<double>(); }
  [[nodiscard]] std::size_t size() const override { return values_.numel(); }
  void download(std::span<float> to) const override { wrap(to.data(), {std::ssize(to)}).copy_(values_); }
  void upload(std::span<const float> from) override { values_.copy_(wrap(from.data(), {std::ssize(from)})); }
  void assign(const Storage& from) override { values_.copy_(dynamic_cast<const TensorArray&>(from).values_); }

 private:
  at::Tensor values_;
};

at::Tensor in_memory_order(const at::Tensor& tensor) {
  return tensor.dim() == 4 ? tensor.permute({0, 2, 3, 1}) : tensor;
}

}  // namespace

int visible_gpus() { return at::hasCUDA() ? static_cast<int>(at::getNumGPUs()) : 0; }

void use_threads(int threads) {
  static std::once_flag once;
  // A graph runs one node at a time. LibTorch lets this be set only once.
  std::call_once(once, [] { at::set_num_interop_threads(1); });
  // OpenMP keeps a count for each thread that calls it.
  thread_local int current = 0;
  if (std::exchange(current, threads) == threads) return;
  at::set_num_threads(threads);
  log::info("LibTorch threads: {} intra-op, {} inter-op", at::get_num_threads(),
            at::get_num_interop_threads());
}

at::Device find_device(const std::string& name) {
  if (name == "cpu") return at::kCPU;
  constexpr std::string_view kPrefix = "cuda:";
  const char* end = name.data() + name.size();
  int index = -1;
  if (!name.starts_with(kPrefix) || std::from_chars(name.data() + kPrefix.size(), end, index).ptr != end ||
      index < 0) {
    throw InputError(fmt::format("'{}' is not a device; expected cpu or cuda:N", name));
  }
  if (index >= visible_gpus()) {
    throw InputError(fmt::format("there is no device {}: {}", name,
                                 at::detail::getCUDAHooks().isBuilt()
                                     ? fmt::format("{} GPUs are visible", visible_gpus())
                                     : "vega was built with a LibTorch that lacks CUDA"));
  }
  return {at::kCUDA, static_cast<at::DeviceIndex>(index)};
}

FlatArray::FlatArray(std::size_t size, at::Device device, bool mirrored)
    : values_(at::zeros({static_cast<std::int64_t>(size)}, at::TensorOptions(at::kFloat).device(device))),
      mirrored_(mirrored) {}

std::span<float> FlatArray::on_host() {
  if (!mirrored_) return {values_.data_ptr<float>(), static_cast<std::size_t>(values_.numel())};
  if (!lent_) {
    mirror_.resize(values_.numel());
    TensorArray(values_).download(mirror_);
    lent_ = true;
  }
  return mirror_;
}

DeviceArray FlatArray::on_device() {
  write_back();
  return TensorArray::of(values_);
}

void FlatArray::write_back() {
  if (std::exchange(lent_, false)) TensorArray(values_).upload(mirror_);
}

at::Tensor FlatArray::view(std::size_t offset, const Shape& shape) const {
  // With a version counter of its own, so that autograd does not mind when a neighbour is written.
  return values_.as_strided(shape, dense_strides(shape), offset).variable_data();
}

Tensors wrap_inputs(const Graph& graph, const Batch& batch) {
  Tensors inputs;
  for (const NodeId id : graph.inputs()) {
    const Node& node = graph.node(id);
    const Shape shape = batched(batch.size, node.shape);
    const DType dtype = std::get<op::Input>(node.op).dtype;
    const Tensor* given = inputs.size() < batch.inputs.size() ? &batch.inputs[inputs.size()] : nullptr;
    if (given == nullptr || given->dtype != dtype ||
        given->bytes.size() < element_count(shape) * size_of(dtype)) {
      throw std::runtime_error(
          fmt::format("the batch lacks the input {} as {}", node.name, to_string(shape)));
    }
    inputs.push_back(wrap(given->bytes.data(), shape, output_type(node)));
  }
  return inputs;
}

std::unique_ptr<TensorStore> TensorStore::reserve(const Graph& graph, std::int64_t count, at::Device device) {
  std::size_t bytes = 0;
  for (const NodeId id : graph.inputs()) {
    bytes += count * element_count(graph.node(id).shape) * at::elementSize(output_type(graph.node(id)));
  }
  const std::size_t free =
      device.is_cpu() ? kStandInFreeBytes : at::accelerator::getMemoryInfo(device.index()).first;
  if (bytes > free / 2) return nullptr;
  try {
    return std::make_unique<TensorStore>(graph, count, device);
  } catch (const c10::OutOfMemoryError&) {
    // Another worker on this GPU was quicker.
    return nullptr;
  }
}

TensorStore::TensorStore(const Graph& graph, std::int64_t count, at::Device device) : graph_(graph) {
  for (const NodeId id : graph.inputs()) {
    Shape shape = batched(count, graph.node(id).shape);
    if (shape.size() == 4) shape = {shape[0], shape[2], shape[3], shape[1]};
    inputs_.push_back(at::empty(shape, at::TensorOptions(output_type(graph.node(id))).device(device)));
  }
}

at::Tensor TensorStore::upload(std::span<const std::int64_t> positions) const {
  return wrap(positions.data(), {std::ssize(positions)}, at::kLong).to(inputs_[0].device());
}

void TensorStore::put(const Batch& batch, std::span<const std::int64_t> positions) {
  const Tensors given = wrap_inputs(graph_, batch);
  const at::Tensor rows = upload(positions);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    inputs_[i].index_copy_(0, rows, in_memory_order(given[i]).to(rows.device()));
  }
}

Tensors TensorStore::take(std::span<const std::int64_t> positions) const {
  const at::Tensor rows = upload(positions);
  Tensors taken;
  for (const at::Tensor& input : inputs_) {
    const at::Tensor chosen = input.index_select(0, rows);
    taken.push_back(chosen.dim() == 4 ? chosen.permute({0, 3, 1, 2}) : chosen);
  }
  return taken;
}

}  // namespace vega::torch_engine
