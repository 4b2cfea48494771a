pipeline: [search]

search:
  pipe_step: SearchPipeStep
  search_space:
    hyperparameters:
      - {key: trainer.kp, type: FLOAT_EXP, range: [0.1, 100]}
      - {key: trainer.ki, type: FLOAT_EXP, range: [0.1, 100]}
      - {key: trainer.kd, type: FLOAT_EXP, range: [0.1, 20]}
  search_algorithm: {policy: {total_epochs: 60}}
  trainer: {type: MyClass, epochs: 9}
