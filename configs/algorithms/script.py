"""Gradient descent with momentum on x^2 + 10 y^2, which can pause and go on."""

import json

from vega import TrialAgent

trial = TrialAgent()
saved = trial.checkpoint_dir / "state.json"
point, velocity = json.loads(saved.read_text()) if trial.start_epoch else ([1.0, 1.0], [0.0, 0.0])

for epoch in range(trial.start_epoch + 1, trial.target_epoch + 1):
    for _ in range(10):
        for axis, curvature in enumerate([2, 20]):
            velocity[axis] = trial.hps["momentum"] * velocity[axis] + curvature * point[axis]
            point[axis] -= trial.hps["rate"] * velocity[axis]
    trial.update(performance={"loss": point[0] ** 2 + 10 * point[1] ** 2}, epoch=epoch)

saved.write_text(json.dumps([point, velocity]))
