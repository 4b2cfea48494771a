# Searches a small CNN on a sample of Fashion-MNIST, prunes the winner to half, and trains it on two ranks.
pipeline: [search, prune, train]

search:
  pipe_step:
    type: SearchPipeStep
  dataset:
    type: FashionMnist
    common:
      data_path: ./../data/fashion-mnist
      batch_size: 64
      transforms:
        - type: RandomHorizontalFlip
        - type: ToTensor
        - {type: Normalize, mean: 0.286, std: 0.353}
  model:
    model_desc: {type: SimpleCnn, blocks: 2, channels: 32}
  search_space:
    hyperparameters:
      - {key: network.blocks, type: INT, range: [1, 3]}
      - {key: network.channels, type: CATEGORY, range: [16, 32, 48]}
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [3e-4, 1e-2]}
      - {key: trainer.optimizer.params.weight_decay, type: FLOAT_EXP, range: [1e-4, 1e-1]}
  search_algorithm:
    type: BOHB
    policy: {total_epochs: 60, max_epochs: 9}
  trainer:
    optimizer: {type: AdamW}
    lr_scheduler: {type: CosineAnnealingLR}

prune:
  pipe_step:
    type: PrunePipeStep
    keep_flops: 0.5
  dataset:
    ref: search.dataset
  trainer:
    ref: search.trainer
    epochs: 2

train:
  pipe_step:
    type: TrainPipeStep
    ranks: 2
  dataset:
    ref: search.dataset
  trainer:
    ref: search.trainer
    epochs: 8
  evaluator:
    type: Evaluator
    host_evaluator: {type: HostEvaluator}
