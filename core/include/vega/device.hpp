#pragma once

// What lets a trainer and an optimizer work on a GPU's memory without linking the library that drives it.

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "vega/batch.hpp"

namespace vega {

/// A handle to floats on a device. Copies share them; arithmetic is by element and gives a new array.
class DeviceArray {
 public:
  enum class Op : std::uint8_t { add, subtract, multiply, divide, maximum };

  /// What an engine implements.
  class Storage {
   public:
    virtual ~Storage();
    [[nodiscard]] virtual DeviceArray combine(Op op, const Storage& other) const = 0;
    [[nodiscard]] virtual DeviceArray plus(float term) const = 0;
    [[nodiscard]] virtual DeviceArray times(float factor) const = 0;
    [[nodiscard]] virtual DeviceArray square_root() const = 0;
    [[nodiscard]] virtual DeviceArray copy() const = 0;
    [[nodiscard]] virtual double norm() const = 0;
    [[nodiscard]] virtual std::size_t size() const = 0;
    virtual void download(std::span<float> to) const = 0;
    virtual void upload(std::span<const float> from) = 0;
    virtual void assign(const Storage& from) = 0;
  };

  explicit DeviceArray(std::shared_ptr<Storage> storage) : storage_(std::move(storage)) {}
  Storage* operator->() const { return storage_.get(); }
  Storage& operator*() const { return *storage_; }

  friend DeviceArray operator+(const DeviceArray& a, const DeviceArray& b) { return a->combine(Op::add, *b); }
  friend DeviceArray operator-(const DeviceArray& a, const DeviceArray& b) {
    return a->combine(Op::subtract, *b);
  }
  friend DeviceArray operator*(const DeviceArray& a, const DeviceArray& b) {
    return a->combine(Op::multiply, *b);
  }
  friend DeviceArray operator/(const DeviceArray& a, const DeviceArray& b) {
    return a->combine(Op::divide, *b);
  }
  friend DeviceArray max(const DeviceArray& a, const DeviceArray& b) { return a->combine(Op::maximum, *b); }
  friend DeviceArray operator+(const DeviceArray& a, float term) { return a->plus(term); }
  friend DeviceArray operator*(const DeviceArray& a, float factor) { return a->times(factor); }
  friend DeviceArray sqrt(const DeviceArray& a) { return a->square_root(); }

 private:
  std::shared_ptr<Storage> storage_;
};

/// The inputs of a split's samples, on a device.
class SampleStore {
 public:
  virtual ~SampleStore();
  /// Keeps each row of `batch` under its position in the split.
  virtual void put(const Batch& batch, std::span<const std::int64_t> positions) = 0;
};

/// The side of a plan that is not in host memory. Ask for the arrays anew after using the plan's spans.
class Device {
 public:
  virtual ~Device();

  virtual DeviceArray parameters() = 0;
  virtual DeviceArray gradients() = 0;

  /// Room for the inputs of `count` samples, or null if they do not fit.
  virtual std::unique_ptr<SampleStore> reserve(std::int64_t count) = 0;
  /// Makes the plan's next pass take its inputs from one of its own stores, in place of the batch's.
  virtual void read_from(const SampleStore& store, std::span<const std::int64_t> positions) = 0;
};

}  // namespace vega
