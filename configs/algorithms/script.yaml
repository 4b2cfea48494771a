# Tunes a program of your own: here script.py, which descends a narrow valley.
pipeline: [search]

search:
  pipe_step: {type: SearchPipeStep}
  search_space:
    hyperparameters:
      - {key: rate, type: FLOAT_EXP, range: [1e-4, 0.1]}
      - {key: momentum, type: FLOAT, range: [0, 0.95]}
  search_algorithm:
    objective_keys: loss
    policy: {total_epochs: 40}
  trainer:
    type: ScriptRunner
    script: ./script.py
    epochs: 8
