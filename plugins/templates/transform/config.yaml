pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset:
    type: Synthetic
    common: {shape: [1, 8, 8], classes: 3, dtype: uint8}
    train:
      transforms: [ToTensor, {type: MyClass, std: 0.1}]
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 5}
