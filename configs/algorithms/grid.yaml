# Every combination of three learning rates and three shapes.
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
      - {key: trainer.optimizer.params.lr, type: CATEGORY, range: [0.0003, 0.001, 0.003]}
      - {key: network.hidden, type: CATEGORY, range: [[32], [128], [128, 64]]}
  search_algorithm:
    type: GridSearch
    policy: {max_epochs: 3}
  trainer:
    optimizer: {type: Adam}
