#include "plugins/trainer/feed.hpp"

namespace vega::training {
namespace {

std::span<const std::int64_t> positions(const Batch& batch) {
  return std::span(batch.samples).first(batch.size);
}

class KeptStream final : public BatchStream {
 public:
  KeptStream(std::unique_ptr<BatchStream> stream, Device& device, const SampleStore& store)
      : stream_(std::move(stream)), device_(device), store_(store) {}

  [[nodiscard]] std::int64_t batch_count() const override { return stream_->batch_count(); }

  Batch* next() override {
    Batch* batch = stream_->next();
    if (batch != nullptr && batch->size > 0) device_.read_from(store_, positions(*batch));
    return batch;
  }

 private:
  std::unique_ptr<BatchStream> stream_;
  Device& device_;
  const SampleStore& store_;
};

}  // namespace

Feed::Feed(const DataSource& data, Split split, Plan& plan, bool inputs_needed)
    : data_(data), split_(split), device_(plan.device()) {
  if (device_ != nullptr && !inputs_needed && !data.is_random(split))
    store_ = device_->reserve(data.size(split));
}

std::unique_ptr<BatchStream> Feed::pass(StreamOptions options) {
  if (!store_) return data_.stream(split_, options);
  if (!filled_) {
    // Any sample may fall to this rank in a later epoch.
    const auto whole = data_.stream(split_, {.threads = options.threads, .keep_last = true});
    while (const Batch* batch = whole->next()) store_->put(*batch, positions(*batch));
    filled_ = true;
  }
  options.with_inputs = false;
  return std::make_unique<KeptStream>(data_.stream(split_, options), *device_, *store_);
}

}  // namespace vega::training
