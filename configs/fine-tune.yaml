# Fine-tunes a pretrained ResNet-18 on your photos: searches the learning rate and the layers to freeze, and trains
# the winner. The weights are model.safetensors of timm/resnet18.a1_in1k on Hugging Face, or torchvision's .pth.
#
#   vega configs/fine-tune.yaml -dp PHOTOS --set search.model.pretrained_model_file=WEIGHTS
pipeline: [search, train]

search:
  pipe_step:
    type: SearchPipeStep
  dataset:
    type: ClassificationDataset
    common:
      data_path: photos
      batch_size: 32
    train:
      transforms:
        - {type: RandomResizedCrop, size: 160, scale: [0.4, 1]}
        - RandomHorizontalFlip
        - ToTensor
        - &normalize {type: Normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
    test:
      transforms: [{type: Resize, size: 176}, {type: CenterCrop, size: 160}, ToTensor, *normalize]
  model:
    model_desc: {type: torchvision_resnet18}
    pretrained_model_file: model.safetensors
    head: fc
  search_space:
    hyperparameters:
      - {key: trainer.optimizer.params.lr, type: FLOAT_EXP, range: [2e-4, 5e-3]}
      - {key: trainer.freeze, type: CATEGORY, range: [[layer1], [layer2], [layer3]]}
  search_algorithm:
    policy: {total_epochs: 18, max_epochs: 3}
  trainer:
    optimizer: {type: AdamW, params: {weight_decay: 0.05}}
    lr_scheduler: {type: OneCycleLR}

train:
  pipe_step:
    type: TrainPipeStep
  trainer:
    ref: search.trainer
    epochs: 5
