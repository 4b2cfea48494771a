// The operators that only move values, and the arithmetic on shapes with which exporters feed them.

#include <algorithm>

#include "plugins/onnx_format/lifting.hpp"

namespace vega::onnx_format {
namespace {

Tensor integer_list(const Shape& values) {
  Tensor tensor(DType::i64, {std::ssize(values)});
  std::ranges::copy(values, tensor.as<std::int64_t>().begin());
  return tensor;
}

std::int64_t from_front(std::int64_t position, std::int64_t size) {
  require(position >= -size && position < size, "{} is not a position among {}", position, size);
  return position < 0 ? position + size : position;
}

/// As Python's `values[start:end]`.
Shape between(const Shape& values, std::int64_t start, std::int64_t end) {
  const std::int64_t size = std::ssize(values);
  const auto at = [&](std::int64_t position) {
    return values.begin() + std::clamp<std::int64_t>(position < 0 ? position + size : position, 0, size);
  };
  return {at(start), std::max(at(start), at(end))};
}

/// Of the first input, with the batch if it has one.
Shape full_shape(const Lifter& in) {
  if (in.is_constant(0)) return in.constant(0, {}).shape;
  Shape shape = in.flow().shape;
  shape.insert(shape.begin(), kBatch);
  return shape;
}

/// Gives the first input in a new shape of as many values.
void give_as(Lifter& in, const Shape& shape) {
  if (in.is_constant(0)) {
    Tensor tensor = in.constant(0, {});
    tensor.shape = shape;
    return in.give(std::move(tensor));
  }
  require(!shape.empty() && shape[0] == kBatch, "it must leave the batch as the first axis");
  in.give(Flow{in.flow().node, {shape.begin() + 1, shape.end()}});
}

void pass_on(Lifter& in) { give_as(in, full_shape(in)); }

void reshape(Lifter& in) {
  const Shape before = full_shape(in);
  Shape shape = in.integers("shape", 1);
  const bool batched = !in.is_constant(0);
  for (std::size_t i = 0; i < std::min(shape.size(), before.size()); ++i) {
    if (shape[i] == 0 && in.number("allowzero", 0) == 0) shape[i] = before[i];
  }
  if (batched && !shape.empty() && (shape[0] == -1 || shape[0] == in.batch_size())) shape[0] = kBatch;

  const auto sample = std::span(shape).subspan(batched && !shape.empty() ? 1 : 0);
  std::int64_t left = element_count(batched ? in.flow().shape : before);
  for (const std::int64_t size : sample) {
    require(size == -1 || (size > 0 && left % size == 0), "it must keep the values of each sample together");
    left /= size == -1 ? 1 : size;
  }
  const std::int64_t free = std::ranges::count(sample, -1);
  require(free == 1 || (free == 0 && left == 1), "it must keep the values of each sample together");
  std::ranges::replace(sample, -1, left);
  give_as(in, shape);
}

void flatten(Lifter& in) {
  require(from_front(in.integer("axis", 1), std::ssize(full_shape(in))) == 1, "only axis 1 is supported");
  in.give(Flow{in.flow().node, {element_count(in.flow().shape)}});
}

Shape sorted_axes(const Lifter& in, std::int64_t rank) {
  Shape axes = in.integers("axes", 1);
  for (std::int64_t& axis : axes) axis = from_front(axis, rank);
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "it names an axis twice");
  return axes;
}

void squeeze(Lifter& in) {
  const Shape before = full_shape(in);
  const Shape axes = sorted_axes(in, std::ssize(before));
  Shape shape;
  for (std::int64_t axis = 0; axis < std::ssize(before); ++axis) {
    const bool goes = axes.empty() ? before[axis] == 1 : std::ranges::binary_search(axes, axis);
    require(!goes || before[axis] == 1, "its axis {} does not have the size 1", axis);
    if (!goes) shape.push_back(before[axis]);
  }
  give_as(in, shape);
}

void unsqueeze(Lifter& in) {
  Shape shape = full_shape(in);
  for (const std::int64_t axis : sorted_axes(in, std::ssize(shape) + std::ssize(in.integers("axes", 1))))
    shape.insert(shape.begin() + axis, 1);
  give_as(in, shape);
}

void concatenate(Lifter& in) {
  if (!in.is_constant(0)) {
    require(from_front(in.integer("axis", 1), std::ssize(full_shape(in))) == 1,
            "only channels can be joined");
    return in.give(in.op().inputs.size() == 1 ? in.flow() : in.add(op::Concat{}, in.flows()));
  }
  Shape joined;
  for (std::size_t i = 0; i < in.op().inputs.size(); ++i)
    std::ranges::copy(in.integers("", i), std::back_inserter(joined));
  in.give(integer_list(joined));
}

Shape sizes(const Lifter& in) {
  require(in.is_constant(0) && in.constant(0, {}).shape.size() == 1, "it is supported only on shapes");
  return in.integers("", 0);
}

void gather(Lifter& in) {
  const Shape values = sizes(in);
  Tensor picked = in.constant(1, DType::i64);
  for (std::int64_t& index : picked.as<std::int64_t>()) index = values[from_front(index, std::ssize(values))];
  in.give(std::move(picked));
}

void slice(Lifter& in) {
  const Shape values = sizes(in);
  const Shape starts = in.integers("starts", 1);
  const Shape ends = in.integers("ends", 2);
  require(starts.size() == 1 && ends.size() == 1 && in.integers("", 4, {1}) == Shape{1},
          "steps are not supported");
  in.give(integer_list(between(values, starts[0], ends[0])));
}

void shape_of(Lifter& in) {
  const Shape shape = full_shape(in);
  in.give(integer_list(between(shape, in.integer("start", 0), in.integer("end", std::ssize(shape)))));
}

/// All real numbers are computed as float32, and all integers as int64.
void cast(Lifter& in) {
  const Shape real_types = {1, 10, 11, 16};
  const bool real = !in.is_constant(0) || in.constant(0, {}).dtype == DType::f32;
  require(real == (std::ranges::count(real_types, in.integer("to", 0)) > 0),
          "casts between integers and real numbers are not supported");
  pass_on(in);
}

void pad(Lifter& in) {
  require(std::ranges::all_of(in.integers("pads", 1), [](std::int64_t size) { return size == 0; }),
          "padding is supported only as a part of a convolution or pooling");
  pass_on(in);
}

}  // namespace

Rules shape_rules() {
  return {{"Cast", cast},       {"Concat", concatenate}, {"Flatten", flatten},
          {"Gather", gather},   {"Identity", pass_on},   {"Pad", pad},
          {"Reshape", reshape}, {"Shape", shape_of},     {"Slice", slice},
          {"Squeeze", squeeze}, {"Unsqueeze", unsqueeze}};
}

}  // namespace vega::onnx_format
