#!/usr/bin/env python
"""The same as `sepose train`."""

import sys

from sepose.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
