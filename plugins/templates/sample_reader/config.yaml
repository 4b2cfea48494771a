pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset:
    type: MyClass
    common: {data_path: ./rows.svm, features: 4, batch_size: 8}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 20, optimizer: {type: Adam, params: {lr: 0.02}}}
