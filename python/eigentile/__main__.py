"""Runs a program, and the Python processes that it starts, under `eigentile.patch()`."""

import os
import sys
from pathlib import Path

from . import get_cpu_budget

_USAGE = """usage: python -m eigentile [--summary] [--every-size] (SCRIPT | -m MODULE | -c CODE) [ARGUMENTS]

Runs an unedited program with the decompositions of NumPy, SciPy and PyTorch routed to eigentile.

  --summary     at exit, say which calls were taken, which were not, and why
  --every-size  take the calls too for which the original would be faster"""
_SWITCHES = {"--summary": "EIGENTILE_SUMMARY", "--every-size": "EIGENTILE_EVERY_SIZE"}


def main() -> None:
    arguments = sys.argv[1:]
    # What lies between the interpreter and "-m eigentile", such as the -u of torchrun.
    own = sys.orig_argv[1 : len(sys.orig_argv) - len(arguments)]
    flags = own[: -2 if own[-1] == "eigentile" else -1]
    while arguments and arguments[0] in _SWITCHES:
        os.environ[_SWITCHES[arguments.pop(0)]] = "1"
    if arguments[:1] in (["-h"], ["--help"]):
        return print(_USAGE)
    if not arguments:
        sys.exit(_USAGE)
    if sys.flags.ignore_environment or sys.flags.no_site:
        sys.exit("eigentile: the patch cannot reach a program that runs with -E, -I or -S")
    try:
        # Or a bad setting would send every call to the original, in silence.
        get_cpu_budget()
    except ValueError as error:
        sys.exit(f"eigentile: {error}")
    startup = str(Path(__file__).with_name("_patch") / "startup")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))
    # The program becomes a true __main__ with this process's id, so signals and pickles work as without us.
    os.execv(sys.executable, [sys.executable, *flags, *arguments])


if __name__ == "__main__":
    main()
