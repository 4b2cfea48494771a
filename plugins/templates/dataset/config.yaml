pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset:
    type: MyClass
    common: {data_path: ./series.txt, window: 12, batch_size: 8}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 20}
  evaluator: HostEvaluator
