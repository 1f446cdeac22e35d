"""Whether calls are being routed, and what has become of them."""

import os
from collections import Counter
from collections.abc import Mapping

TAKEN = "taken"

is_on = False
every_size = False
_counts: Counter[tuple[str, str]] = Counter()
os.register_at_fork(after_in_child=_counts.clear)


def count(function: str, outcome: str) -> None:
    _counts[function, outcome] += 1


def counts() -> Counter[tuple[str, str]]:
    return _counts.copy()


def as_table(counts: Mapping[tuple[str, str], int]) -> str:
    rows = [
        f"{calls:>9}  {function:<24}{outcome if outcome == TAKEN else f'not taken: {outcome}'}"
        for (function, outcome), calls in sorted(counts.items())
    ]
    return "\n".join(rows) or "no call that eigentile could take"
