# What MyClass proposes for valley.sh, with a relative path.
pipeline: search
search:
  pipe_step: SearchPipeStep
  search_space:
    hyperparameters:
      - {key: x, type: FLOAT, range: [-2, 2]}
      - {key: y, type: FLOAT, range: [-1, 3]}
  search_algorithm: {objective_keys: loss, policy: {total_epochs: 20}}
  trainer: {type: ScriptRunner, script: ./valley.sh, flags: true, epochs: 1}
