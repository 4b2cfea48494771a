pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer:
    epochs: 5
    optimizer: {type: Adam, params: {lr: 0.01}}
    lr_scheduler: {type: MyClass, params: {warmup: 0.1, decay: 0.3}}
