# No key names MyClass: an observer runs whenever its library is loaded.
pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 5}
