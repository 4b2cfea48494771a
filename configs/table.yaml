# What `vega init` proposes for the Palmer penguins: a search by cross-validation, then a refit.
general:
  time_limit: 20s  # More time, more trials.
pipeline: [search, refit]

search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: Table
    common:
      data_path: ./../data/penguins/penguins.csv
      target: species
      task: classification
      batch_size: 32
      # ignore: [COLUMN]  # What is not known when a prediction is needed.
      # group: COLUMN  # Rows that belong together, such as one patient's.
      # time: COLUMN  # If the model is to predict the future.
  model:
    model_desc: {type: TabM, width: 128, members: 8, depth: 2, activation: silu, bins: 8, dropout: 0.1}
  search_space: {type: TabMSearchSpace}
  search_algorithm: {type: Auto, policy: {min_epochs: 8}}
  trainer:
    epochs: 64
    optimizer: {type: AdamW, params: {lr: 0.003, weight_decay: 0.03}}
    lr_scheduler: {type: CosineAnnealingLR, by_epoch: false}
    metric: &metric [log_loss, accuracy]  # The first picks the winner, on 5 folds.

refit:  # Trains the winner anew on all rows but the test's, and scores it on those.
  pipe_step: {type: RefitPipeStep}
  evaluator: {type: HostEvaluator, metric: *metric}
