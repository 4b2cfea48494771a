# Evolution from the Pareto front of accuracy against parameters.
pipeline: [search]

search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: FashionMnist
    common: {data_path: ./../../data/fashion-mnist, batch_size: 64, limit: 1000}
  model:
    model_desc: {type: SimpleCnn}
  search_space:
    hyperparameters:
      - {key: network.blocks, type: INT, range: [1, 3]}
      - {key: network.channels, type: CATEGORY, range: [8, 16, 24, 32]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-4, 1e-1]}
  search_algorithm:
    type: EvolutionAlgorithm
    objective_keys: [accuracy, params]
    policy: {random_samples: 6, num_generation: 2, num_individual: 3, max_epochs: 1}
  trainer:
    optimizer: {type: Adam}
