# BayesSearch with the tuner RF: a random forest.
pipeline: [search]

search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: FashionMnist
    common: {data_path: ./../../data/fashion-mnist, batch_size: 64}
  model:
    model_desc: {type: Mlp, hidden: [64]}
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-4, 1e-1]}
      - {key: trainer.optimizer.params.weight_decay, type: FLOAT_EXP, range: [1e-6, 1e-2]}
      - {key: network.dropout, type: FLOAT, range: [0, 0.5]}
  search_algorithm:
    type: BayesSearch
    tuner: RF
    policy: {num_sample: 14, max_epochs: 2}
  trainer:
    optimizer: {type: Adam}
