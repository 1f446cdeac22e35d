"""Runs LAPACK's own testers with the library preloaded and every size taken.

It fails for a failure that the system's LAPACK lacks, and for a routine that no call reached.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

REAL = "syev syevd syevr sygvd gesvd gesdd geqrf orgqr gels gelsd"
COMPLEX = "heev heevd heevr hegvd gesvd gesdd geqrf ungqr gels gelsd"
SKIPPED = 77


def with_values(text, meaning, values):
    """An input file gives the length of a list on one line, and the list on the next."""
    lines = text.splitlines()
    for k, line in enumerate(lines):
        if re.search(rf"values of {meaning}\b", line, re.IGNORECASE):
            lines[k] = str(len(values)) if "Number of" in line else " ".join(map(str, values))
    return "\n".join(lines) + "\n"


def first_block_size_only(text):
    return re.sub(r"(?m)^\d+(?=\s+Number of (values of NB|parameter values))", "1", text)


def runs(folder, prefix, short):
    """(program, name, input) for each run."""
    sep, svd, pencils, linear = (
        (folder / f"{name}.in").read_text() for name in ("sep", "svd", f"{prefix}sg", f"{prefix}test")
    )
    if short:
        sep = with_values(sep, "N", [0, 1, 3, 20])
        svd = with_values(with_values(svd, "M", [0, 1, 3, 16, 30]), "N", [0, 2, 3, 30, 10])
        pencils = with_values(pencils, "N", [0, 1, 3, 10])
        linear = with_values(with_values(linear, "M", [0, 2, 21]), "N", [0, 3, 21])
        sep, svd, pencils, linear = map(first_block_size_only, (sep, svd, pencils, linear))
    # The other paths of this tester call nothing of ours.
    linear = re.sub(r"(?m)^[SDCZ](?!QR|LS|QP|TZ)[A-Z2]{2}\b.*\n", "", linear)
    for name, text in (("sep", sep), ("svd", svd), ("pencils", pencils)):
        yield folder / f"xeigtst{prefix}", name, text
    yield folder / f"xlintst{prefix}", "linear", linear


def run(program, text, **environment):
    # The complex testers keep large arrays on the stack.
    command = ["sh", "-c", 'ulimit -s "$(ulimit -Hs)"; exec "$0"', program]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"} | environment
    ended = subprocess.run(command, input=text, env=environment, capture_output=True, text=True, check=True)
    if "End of tests" not in ended.stdout:
        sys.exit(f"{program} stopped early:\n{ended.stdout[-2000:]}")
    return ended


def failures(output):
    """Each line that reports one, without the ratio, which rounding moves."""
    signs = r"\btest\W*\d+\W*=|\bresult\s+\d+\s+is\b|\*\*\*|INFO\s*=|illegal value"
    lines = (line for line in output.splitlines() if re.search(signs, line, re.IGNORECASE))
    return {re.sub(r"\S*\d\.\d\S*\s*$", "", " ".join(line.split())) for line in lines}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--types", default="sdcz")
    parser.add_argument("--short", action="store_true", help="few sizes, and one block size")
    arguments = parser.parse_args()
    folder = next((x.parent for x in Path("/usr/lib").glob("*/lapack/xeigtstd")), None)
    if folder is None:
        print("Debian's liblapack-test is not installed")
        return SKIPPED

    preloaded = {
        "LD_PRELOAD": str(arguments.library.resolve()),
        "EIGENTILE_EVERY_SIZE": "1",
        "EIGENTILE_SUMMARY": "1",
    }
    problems = []
    for prefix in arguments.types:
        taken = set()
        for program, name, text in runs(folder, prefix, arguments.short):
            ours = run(program, text, **preloaded)
            calls = re.findall(r"(?m)^\s*(\d+)\s+(\w+)\s+taken", ours.stderr)
            taken |= {routine for _, routine in calls}
            found = failures(ours.stdout)
            if bool(found) != ("failed" in ours.stdout):
                problems.append(f"{program.name} {name} wrote what this script cannot read:\n{ours.stdout}")
            new = found - failures(run(program, text).stdout) if found else set()
            problems += sorted(f"{program.name} {name}: {line}" for line in new)
            print(
                f"{program.name} {name}: {sum(int(n) for n, _ in calls)} calls taken,",
                f"{len(found)} failures, {len(new)} new",
                flush=True,
            )
        wanted = {prefix + routine for routine in (REAL if prefix in "sd" else COMPLEX).split()}
        problems += [f"no call of {routine} was taken" for routine in sorted(wanted - taken)]
    print(*problems, sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
