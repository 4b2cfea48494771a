# No key names MyClass: it is asked whenever the names in a file do not fit.
pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model:
    model_desc: {type: Mlp, hidden: [4]}
    pretrained_model_file: ./sequential.safetensors
  trainer: {epochs: 3}
