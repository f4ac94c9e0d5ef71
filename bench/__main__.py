"""Runs the named benchmarks, or all of them."""

import argparse
import importlib
import subprocess
import sys
from pathlib import Path

import testkit.spark
from bench.harness import Bench
from testkit import WEB_PAGES


def main() -> int:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    names = [module.stem for module in modules if "\ndef run(" in module.read_text()]
    parser = argparse.ArgumentParser("scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument("--pages", type=Path, default=WEB_PAGES / "pages", help="a folder of pages")
    parser.add_argument("--scale", type=float, default=1, help="a factor on the inputs' sizes")
    parser.add_argument("--runs", type=int, default=2, help="how many runs each time is a mean of")
    given = parser.parse_args()
    if unknown := set(given.names) - set(names):
        parser.error(f"no benchmark is named {', '.join(unknown)}; choose from {', '.join(names)}")
    if not given.pages.is_dir():
        parser.error(f"{given.pages} is not there: give a folder of HTML pages with --pages")

    if len(given.names) != 1:
        flags = [f"--pages={given.pages}", f"--scale={given.scale}", f"--runs={given.runs}"]
        command = [sys.executable, "-m", "bench", *flags]
        return max([abs(subprocess.call([*command, name])) for name in given.names or names])
    testkit.spark.activate()
    with Bench(given.names[0], given.pages.resolve(), given.scale, given.runs) as bench:
        importlib.import_module(f"bench.{bench.name}").run(bench)
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())
