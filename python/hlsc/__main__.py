"""The hlsc command."""

import os
import signal
import sys

from ._compiler import EXECUTABLE


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would inherit that
    os.execv(EXECUTABLE, ["hlsc", *sys.argv[1:]])


if __name__ == "__main__":
    main()
