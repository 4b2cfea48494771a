# Population-based training. The second step replays the winner's schedule from fresh weights.
pipeline: [search, train]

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
      - {key: trainer.optimizer.params.momentum, type: FLOAT, range: [0.5, 0.95]}
  search_algorithm:
    type: PBTHpo
    policy: {config_count: 4, each_epochs: 2, total_rungs: 4}
  trainer:
    optimizer: {type: SGD}

train:
  pipe_step: {type: TrainPipeStep, load_weights: false}
  dataset: {ref: search.dataset}
  trainer:
    ref: search.trainer
    callbacks: PbtTrainerCallback
    epochs: 12
