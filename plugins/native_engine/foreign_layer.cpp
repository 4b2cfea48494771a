// A node that another engine runs, on dense copies of the whole batch.
#include "layers.hpp"

namespace vega::native {
namespace {

Buffer* dense_like(Builder& builder, const Buffer* x) {
  return builder.dense_buffer(x->height, x->width, x->channels);
}

Buffer* dense_copy(Builder& builder, Buffer* x) {
  if (x->external) return x;
  Buffer* copy = dense_like(builder, x);
  copy_channels(builder, x, copy);
  return copy;
}

NodeKernel::Buffers addresses(const std::vector<Buffer*>& inputs, std::vector<float*> weights,
                              const Buffer* output) {
  NodeKernel::Buffers buffers{.weights = std::move(weights), .output = output->area.data};
  for (const Buffer* input : inputs) buffers.inputs.push_back(input != nullptr ? input->area.data : nullptr);
  return buffers;
}

}  // namespace

Buffer* foreign(Builder& builder, const std::vector<Buffer*>& inputs, const ForeignNode& node,
                Buffer* dense_output) {
  std::vector<Buffer*> dense_inputs;
  dense_inputs.reserve(inputs.size());
  for (Buffer* input : inputs) dense_inputs.push_back(dense_copy(builder, input));
  builder.add({.name = "foreign",
               .reads = dense_inputs,
               .writes = {dense_output},
               .whole_batch = true,
               .run = [=, training = builder.training(), &call = builder.call()](const Step& /*step*/,
                                                                                 const Slice& batch) {
                 node.kernel->forward(batch.count, addresses(dense_inputs, node.weights, dense_output),
                                      training, call.rng);
               }});
  Buffer* y = concatenate(builder, {dense_output});

  builder.on_backward(y, inputs, !node.weights.empty(), [=, &builder] {
    Buffer* dy = dense_copy(builder, builder.gradient(y));
    Step step{.name = "foreign backward", .reads = dense_inputs, .whole_batch = true};
    step.reads.insert(step.reads.end(), {dense_output, dy});
    for (const Buffer* input : inputs)
      step.writes.push_back(builder.wants_gradient(input) ? dense_like(builder, input) : nullptr);
    step.run = [=](const Step& self, const Slice& /*batch*/) {
      node.kernel->backward(addresses(self.writes, node.gradients, dy));
    };
    builder.add(step);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (Buffer* dx = builder.new_gradient(inputs[i])) copy_channels(builder, step.writes[i], dx);
    }
  });
  return y;
}

}  // namespace vega::native
