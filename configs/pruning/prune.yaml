# Trains a ResNet-20 on a sample of Fashion-MNIST, and prunes it to half of its operations.
pipeline: [train, prune]

train:
  pipe_step:
    type: TrainPipeStep
  dataset:
    type: FashionMnist
    common:
      data_path: ./../../data/fashion-mnist
      transforms: [RandomHorizontalFlip, ToTensor, {type: Normalize, mean: 0.286, std: 0.353}]
  model:
    model_desc: {type: ResNet, depth: 20, stages: 3, base_channel: 16}
  trainer:
    epochs: 5
  evaluator:
    type: Evaluator
    host_evaluator: {type: HostEvaluator}

prune:
  pipe_step:
    type: PrunePipeStep
    # Or, to prune until the exported model is fast enough, max_latency_ms: 0.3
    keep_flops: 0.5
  trainer:
    epochs: 2
  evaluator:
    ref: train.evaluator
