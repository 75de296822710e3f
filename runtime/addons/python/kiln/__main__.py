"""The `kiln` command of a pip installation."""

import os
import signal
import sys

from . import PREFIX


def main() -> None:
    # Python ignores these two, and a program inherits that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    command = os.path.join(PREFIX, "bin", "kiln")
    os.execv(command, [command, *sys.argv[1:]])


if __name__ == "__main__":
    main()
