# No key names MyClass: it is asked about every file of weights.
pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model:
    model_desc: {type: Mlp, hidden: [3]}
    pretrained_model_file: ./weights.json
  trainer: {epochs: 3}
