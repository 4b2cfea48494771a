pipeline: [train]

train:
  pipe_step: TrainPipeStep
  dataset: {type: Synthetic, common: {shape: [4], classes: 3}}
  model: {import_file: ./coefficients.csv, importer: MyClass}
  trainer: {epochs: 5, optimizer: {type: Adam, params: {lr: 0.05}}}
