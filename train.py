"""`python train.py ...` is `okgin train ...`."""

import sys

from gin_agents.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
