"""The parts of the race: the jobs, each side's way to do them, and the picture."""
