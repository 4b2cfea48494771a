pipeline: [train, sparsify, score]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  trainer: {epochs: 10}

sparsify:
  pipe_step: {type: MyClass, sparsity: 0.5}

score:
  pipe_step: BenchmarkPipeStep
  evaluator: HostEvaluator
