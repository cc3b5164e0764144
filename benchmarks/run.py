"""Time every command and estimator beside its peers, and write the tables in docs/benchmarks.md.

python benchmarks/run.py [MODULE...] [--size small|large]
"""

import argparse
import importlib
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from harness import Seconds

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "benchmarks.md"
HEADER = (
    "| Job | Input | hubbub | Peak memory | Peers | Speed against the fastest |\n| --- | --- | --: | --: | --- | --: |"
)


def measure(job):
    """The best of up to seven runs, within about five seconds. The first few may pay for memory that is new."""
    runs = []
    while len(runs) < 7 and sum(run.seconds for run in runs) < 5:
        started = time.perf_counter()
        result = job()
        runs.append(result if isinstance(result, Seconds) else Seconds(time.perf_counter() - started))
    return min(runs, key=lambda run: run.seconds)


def written(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def rows(module, large):
    found = []
    for case in importlib.import_module(module).cases(large):
        ours = measure(case.ours)
        peers = sorted((measure(job).seconds, name) for name, job in case.peers.items())
        cells = [
            case.job,
            case.input,
            written(ours.seconds),
            f"{ours.megabytes:,.0f} MB" if ours.megabytes else "",
            "; ".join(f"{name} {written(seconds)}" for seconds, name in peers),
            f"{peers[0][0] / ours.seconds:.3g}×" if peers else "",
        ]
        found.append(f"| {' | '.join(cells)} |")
        print(found[-1], flush=True)
    for child in multiprocessing.active_children():  # joblib's idle workers would keep this process alive
        child.terminate()
    return found


def main():
    marked = re.findall(r"<!-- (\w+) -->", PAGE.read_text())
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="*", default=marked)
    parser.add_argument("--size", choices=["small", "large"], help="Print these cases only, and leave the page alone.")
    asked = parser.parse_args()
    for module in asked.modules:
        found = []
        for size in [asked.size] if asked.size else ["small", "large"]:
            # A fresh process, so that one module's threads and memory do not weigh on the next.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found += pool.submit(rows, module, size == "large").result()
        if not asked.size:
            before, marker, after = PAGE.read_text().partition(f"<!-- {module} -->\n")
            PAGE.write_text(before + marker + "\n".join([HEADER, *found, ""]) + re.sub(r"\A(\|.*\n)*", "", after))


if __name__ == "__main__":
    main()
