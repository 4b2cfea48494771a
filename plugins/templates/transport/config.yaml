general:
  cluster: {launcher: MyClass}
pipeline: [train]

train:
  pipe_step: {type: TrainPipeStep, ranks: 2}
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 3}
