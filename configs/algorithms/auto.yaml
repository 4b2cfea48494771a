# Auto, the default, with a searched optimizer and a condition. It starts with the step's own values.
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
      - {key: trainer.optimizer.type, type: CATEGORY, range: [Adam, SGD]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-4, 1e-1]}
      - {key: trainer.optimizer.params.momentum, type: FLOAT, range: [0.5, 0.95]}
      - {key: network.hidden, type: CATEGORY, range: [[32], [128], [128, 64]]}
    condition:
      - {child: trainer.optimizer.params.momentum, parent: trainer.optimizer.type, type: EQUAL, range: [SGD]}
  search_algorithm:
    policy: {total_epochs: 60}
  trainer:
    epochs: 8
    optimizer: {type: Adam, params: {lr: 0.001}}
