# BOHB: Hyperband's brackets, filled by a density model.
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
    type: BohbHpo
    policy: {total_epochs: 70, max_epochs: 9}
  trainer:
    optimizer: {type: Adam}
