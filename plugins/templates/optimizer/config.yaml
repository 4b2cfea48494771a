pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer:
    epochs: 5
    optimizer: {type: MyClass, params: {lr: 0.005, weight_decay: 0.1}}
    lr_scheduler: CosineAnnealingLR
