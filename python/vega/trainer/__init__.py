"""Where scripts written for Vega look for TrialAgent."""
