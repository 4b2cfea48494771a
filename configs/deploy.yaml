# Trains a small ResNet on a sample of Fashion-MNIST, turns it into int8, and packs it. Then try:
#   vega predict tasks/<id> data/fashion-mnist/t10k-images-idx3-ubyte.gz -o predictions.csv
pipeline: [train, int8, export]

train:
  pipe_step:
    type: TrainPipeStep
  dataset:
    type: FashionMnist
    common:
      data_path: ./../data/fashion-mnist
      transforms:
        - type: RandomHorizontalFlip
        - type: ToTensor
        - {type: Normalize, mean: 0.286, std: 0.353}
  model:
    model_desc: {type: ResNet, depth: 20, stages: 3, base_channel: 16}
  trainer:
    epochs: 3
    optimizer: {type: AdamW, params: {lr: 0.003}}
    lr_scheduler: {type: CosineAnnealingLR}
  evaluator:
    type: HostEvaluator

int8:
  pipe_step:
    type: QuantizePipeStep
  evaluator:
    type: HostEvaluator

export:
  pipe_step:
    type: ExportPipeStep
    formats: [native, onnx, torchscript]
    archive: true
