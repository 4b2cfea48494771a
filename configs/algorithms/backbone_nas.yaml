# BackboneNas: a ResNet's depth, and the blocks at which it widens and downsamples.
pipeline: [search]

search:
  pipe_step: {type: SearchPipeStep}
  dataset:
    type: FashionMnist
    common: {data_path: ./../../data/fashion-mnist, batch_size: 64, limit: 1000}
  model:
    model_desc:
      modules: [backbone]
      backbone: {type: ResNet, base_channel: 4}
  search_space:
    hyperparameters:
      - {key: network.backbone.depth, type: CATEGORY, range: [18, 34]}
      - {key: network.backbone.doublechannel, type: CATEGORY, range: [3, 4]}
      - {key: network.backbone.downsample, type: CATEGORY, range: [3, 4]}
  search_algorithm:
    type: BackboneNas
    codec: BackboneNasCodec
    range: {max_sample: 6, min_sample: 3}
    objective_keys: [accuracy, flops]
  trainer:
    epochs: 1
    optimizer: {type: Adam, params: {lr: 0.003}}
