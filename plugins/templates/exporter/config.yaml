pipeline: [train, export]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 3}

export:
  pipe_step: {type: ExportPipeStep, formats: [native, MyClass]}
