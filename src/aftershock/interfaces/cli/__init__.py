"""The command line. It parses, calls the Python API and prints; it holds no logic of its own."""

import atexit
import gc
import os
import sys

from aftershock.model.errors import AftershockError
from aftershock.model.version import __version__

NO_ANSWER = 2
INTERRUPTED = 130


def main() -> int:
    """Run the command in `sys.argv`. A failure is one line and exit 2, so it is never taken for a verdict."""
    if sys.argv[1:] == ["--version"]:  # answered before anything else is imported
        print(f"aftershock {__version__}")
        return 0

    # A graph is millions of objects that live to the end; looking through them for cycles is wasted time.
    gc.disable()
    atexit.register(gc.freeze)
    try:
        from aftershock.interfaces.cli.app import run

        return run(sys.argv[1:])
    except KeyboardInterrupt:
        return INTERRUPTED
    except AftershockError as error:
        message = str(error)
    except Exception as error:
        if os.getenv("AFTERSHOCK_DEBUG"):
            import traceback

            traceback.print_exc()
        message = f"Internal error ({error!r}). Run again with AFTERSHOCK_DEBUG=1, and report what it prints."

    from aftershock.interfaces.cli.streams import tell

    tell(f"error: {message}")
    return NO_ANSWER
