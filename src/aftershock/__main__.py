"""`python -m aftershock`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the current folder first on the path, where an analysed `json.py` would be run in place of Python's.
    if not sys.flags.safe_path and sys.path[0] == os.getcwd():
        del sys.path[0]

    from aftershock.interfaces.cli import main

    sys.exit(main())
