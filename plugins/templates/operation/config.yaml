pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model:
    model_desc:
      modules: [hidden, snake, head]
      hidden: {type: Linear, out_features: 16}
      snake: {type: MyClass, frequency: 2}
      head: {type: Linear, out_features: 3}
  trainer: {epochs: 3}
