"""Becomes the `spate` command, which lies in the package."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and a program inherits that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "bin", "spate"), ["spate", *sys.argv[1:]])


if __name__ == "__main__":
    main()
