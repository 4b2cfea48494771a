pipeline: [search]

search:
  pipe_step: SearchPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: {type: MyClass, width: 16}}
  search_space:
    hyperparameters:
      - {key: network.blocks, type: INT, range: [0, 3]}
  search_algorithm: GridSearch
  trainer: {epochs: 3}
