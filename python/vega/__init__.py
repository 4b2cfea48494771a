"""For scripts that vega's ScriptRunner runs. It puts this package on their path."""

from .trainer.trial_agent import TrialAgent

__all__ = ["TrialAgent"]
