general:
  workers: 1
  task:
    task_id: format-1
    local_base_path: .
pipeline: [search, prune, train]
search:
  pipe_step:
    type: SearchPipeStep
  dataset:
    type: Table
    common:
      data_path: /mnt/data/penguins/penguins.csv
      target: species
  model:
    model_desc:
      type: Mlp
      hidden: [8]
  search_space:
    hyperparameters:
      - key: trainer.optimizer.params.lr
        type: FLOAT_EXP
        range: [0.01, 0.1]
  search_algorithm:
    type: RandomSearch
    policy:
      num_sample: 2
  trainer:
    epochs: 2
    optimizer: Adam
prune:
  pipe_step:
    type: PrunePipeStep
    keep_flops: 0.8
  trainer:
    epochs: 1
    optimizer: Adam
train:
  pipe_step:
    type: TrainPipeStep
  trainer:
    epochs: 2
    optimizer: Adam
  evaluator:
    host_evaluator:
      type: HostEvaluator
