#!/usr/bin/env python
"""The same as `sepose test`."""

import sys

from sepose.cli import main

if __name__ == "__main__":
    main(["test", *sys.argv[1:]])
