"""`python evaluate.py ...` is `okgin evaluate ...`."""

import sys

from gin_agents.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
