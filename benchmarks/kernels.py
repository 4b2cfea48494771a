"""The Native engine alone, as a share of the core's peak. `--help` lists the options."""

import os
import sys

from harness import BUILD

if __name__ == "__main__":
    os.execv(BUILD / "bin/kernel_benchmark", ["kernel_benchmark", *sys.argv[1:]])
