"""What the plots have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

# Text stays text, and the same data gives the same file.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "eigentile", "figure.constrained_layout.use": True}


def literally(name: str) -> str:
    """Matplotlib would read a formula between two dollar signs."""
    return name.replace("$", r"\$")


def run(description: str | None, draw: Callable[[Path], Figure]) -> None:
    """The command line of a script that draws one file."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("picture", type=Path, help="its suffix chooses the format, such as .svg or .png")
    arguments = parser.parse_args()
    metadata = {"Date": None, "Creator": None} if arguments.picture.suffix == ".svg" else None
    try:
        with mpl.rc_context(STYLE):  # type: ignore[arg-type]
            draw(arguments.data).savefig(arguments.picture, metadata=metadata)
    except (OSError, KeyError, TypeError, ValueError) as error:
        parser.error(f"cannot draw {arguments.data}: {error}")
