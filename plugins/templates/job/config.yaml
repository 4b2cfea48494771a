pipeline: [balance]

balance:
  pipe_step: MyClass
  dataset: {type: Synthetic, common: {shape: [4], classes: 3, train_size: 300}}
