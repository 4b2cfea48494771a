pipeline: [search]

search:
  pipe_step: SearchPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: Mlp, hidden: [16]}}
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [0.0001, 0.1]}
      - {key: network.dropout, type: FLOAT, range: [0, 0.5]}
  search_algorithm: {type: MyClass, trials: 8, random_trials: 3}
  trainer: {epochs: 2, optimizer: Adam}
