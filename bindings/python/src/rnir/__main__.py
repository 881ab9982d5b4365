"""The `rnir` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line of this process, and returns the exit status."""
    # Python's handler only sets a flag, which nothing would look at until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.run_command(sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "rnir"
    sys.exit(main())
