pipeline: [search]

search:
  pipe_step: SearchPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {model_desc: Mlp}
  search_space: {type: MyClass, max_weights: 300, max_depth: 2}
  search_algorithm: GridSearch
  trainer: {epochs: 2}
