# Each folder here is a task that this config gave, with the predictions of its bundle. None may be rewritten.
# For a new format: vega config.yaml -t format-N --set general.task.local_base_path=. and vega predict, and then
# delete its logs, report and TensorBoard files.
general: {workers: 1}
pipeline: [search, prune, train]
search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: Table
    common: {data_path: ./../../../data/penguins/penguins.csv, target: species}
  model:
    model_desc: {type: Mlp, hidden: [8]}
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [1e-2, 1e-1]}
  search_algorithm: {type: RandomSearch, policy: {num_sample: 2}}
  trainer: {epochs: 2, optimizer: Adam}
prune:
  pipe_step: {type: PrunePipeStep, keep_flops: 0.8}
  trainer: {ref: search.trainer, epochs: 1}
train:
  pipe_step: {type: TrainPipeStep}
  trainer: {ref: search.trainer, epochs: 2}
  evaluator: {host_evaluator: {type: HostEvaluator}}
