"""Numbers and tables as the manual writes them, and their places on its pages."""

import re
from collections.abc import Iterable, Mapping, Sequence

_BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def number(value: str | float) -> str:
    """Three digits, or all of the whole part."""
    return f"{float(value):.3g}" if float(value) < 999 else f"{float(value):,.0f}"


def ratio(value: str | float) -> str:
    return f"**{float(value):.2f}**" if float(value) < 10 else f"**{number(value)}**"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> str:
    def line(cells: Sequence[str]) -> str:
        return "|" + "".join(f" {cell} |" if cell else " |" for cell in cells)

    rule = "|" + "---|" * text_columns + "--:|" * (len(headings) - text_columns)
    return "\n".join([line(headings), rule, *map(line, rows)])


def with_blocks(page: str, blocks: Mapping[str, str]) -> str:
    """A block for which there is no new text stays."""
    return _BLOCK.sub(lambda at: f"{at[1]}\n{blocks[at[2]]}\n\n{at[3]}" if at[2] in blocks else at[0], page)
