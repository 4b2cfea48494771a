# vega rings.yaml --plugin build/example.so
pipeline: [search]

search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: Rings
    common: {rings: 3, batch_size: 16}
  model:
    model_desc: {type: Quadratic}
  search_space:
    hyperparameters:
      - {key: network.width, type: INT, range: [4, 16]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [0.003, 0.1]}
  search_algorithm: {type: Audition, samples: 8}
  trainer: {epochs: 20, optimizer: Adam}
  evaluator:
    host_evaluator: {type: HostEvaluator}
