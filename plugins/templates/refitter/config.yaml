pipeline: [train, narrow]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [1, 8, 8], classes: 3, train_size: 256}}
  model: {model_desc: {type: SimpleCnn, blocks: 1, channels: 8}}
  trainer: {epochs: 3}

narrow:
  pipe_step: SearchPipeStep
  model:
    refitter: {type: MyClass, batches: 20}
  search_space: WidthSearchSpace
  search_algorithm: {type: RandomSearch, policy: {num_sample: 3}}
