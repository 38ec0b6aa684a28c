"""`python -m lvq_perception` is the `lvq` command."""

import sys

from lvq_perception.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
