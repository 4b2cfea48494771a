# Trains a small ResNet on a sample of Fashion-MNIST, and finds the best accuracy at each size, without training again.
pipeline: [train, front]

train:
  pipe_step:
    type: TrainPipeStep
  dataset:
    type: FashionMnist
    common:
      data_path: ./../../data/fashion-mnist
      limit: 3000
      transforms: [RandomHorizontalFlip, ToTensor, {type: Normalize, mean: 0.286, std: 0.353}]
  model:
    model_desc: {type: ResNet, depth: 18, stages: 3, base_channel: 8}
  trainer:
    epochs: 8

front:
  pipe_step:
    type: SearchPipeStep
  search_algorithm:
    type: PruneEA
    # Or [accuracy, latency].
    objective_keys: [accuracy, flops]
    policy: {random_samples: 12, num_generation: 3, num_individual: 4}
