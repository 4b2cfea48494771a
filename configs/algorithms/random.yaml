# Random search, after one candidate that is known to be good.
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
      - {key: network.dropout, type: FLOAT, range: [0, 0.5]}
      - {key: network.hidden, type: CATEGORY, range: [[32], [128], [128, 64]]}
  search_algorithm:
    type: RandomSearch
    policy: {num_sample: 8, max_epochs: 3}
    initial:
      - {trainer.optimizer.params.lr: 0.002, network.dropout: 0.1, network.hidden: [128]}
  trainer:
    optimizer: {type: Adam}
