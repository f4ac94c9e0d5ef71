"""Inputs, timing and reporting for one benchmark."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from testkit import CACHE


class Bench:
    def __init__(self, name: str, folder: Path, scale: float, runs: int) -> None:
        self.name = name
        self.pages = sorted(path for path in folder.rglob("*") if path.is_file())
        self.scale = scale
        self.runs = runs
        self.missed = 0
        self.scratch = Path(tempfile.mkdtemp(prefix=f"bench-{name}-", dir=CACHE)).resolve()

    def __enter__(self) -> "Bench":
        load = os.getloadavg()[0]
        print(f"\n{self.name}: {os.cpu_count()} cores, load {load:.1f}, scale {self.scale:g}")
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.scratch)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def corpus(self, count: int, pages: Sequence[bytes] = ()) -> Path:
        """A folder of `count` pages, in which copies of one page lie as far apart as they can."""
        pages = pages or [page.read_bytes() for page in self.pages[:count]]
        folder = Path(tempfile.mkdtemp(prefix="pages-", dir=self.scratch))
        for n in range(count):
            if n < len(pages):
                (folder / f"{n:07}.html").write_bytes(pages[n])
            else:
                os.link(f"{folder}/{n % len(pages):07}.html", f"{folder}/{n:07}.html")
        return folder

    def time(self, label: str, job: Callable[[], object], runs: int | None = None) -> float:
        """Reports and returns the mean seconds of `job`. Warm it up first, if that matters."""
        os.sync()  # or the kernel would write out the inputs during whichever job is first
        seconds = []
        for _ in range(runs or self.runs):
            start = time.perf_counter()
            job()
            seconds.append(time.perf_counter() - start)
        return self.figure(label, statistics.mean(seconds), "s")

    def figure(self, label: str, value: float, unit: str) -> float:
        digits = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
        print(f"  {label:<72} {digits:>10} {unit}", flush=True)
        return value

    def at_least(self, label: str, value: float, target: float, unit: str = "x") -> None:
        self._judge(label, value, f"{unit} (at least {target:g})", value >= target)

    def at_most(self, label: str, value: float, target: float, unit: str = "x") -> None:
        self._judge(label, value, f"{unit} (at most {target:g})", value <= target)

    def _judge(self, label: str, value: float, target: str, met: bool) -> None:
        self.missed += not met
        self.figure(label, value, f"{target} {'met' if met else 'MISSED'}")


def keep_to_one_core() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


class PeakMemory:
    """How far Spark's JVM has grown at its peak, as Linux counts resident memory."""

    @staticmethod
    def fixed_heap(size: str) -> dict[str, str]:
        """Settings that make the whole heap resident at once, so that all growth is outside it."""
        options = f"-Xms{size} -XX:+AlwaysPreTouch"
        return {"spark.driver.memory": size, "spark.driver.extraJavaOptions": options}

    def __init__(self, spark: Any) -> None:
        self._process = Path(f"/proc/{spark._jvm.ProcessHandle.current().pid()}")
        (self._process / "clear_refs").write_text("5")  # forgets the peak so far
        self._start = self._peak()

    def growth(self) -> float:
        """In MiB, since this object was made."""
        return self._peak() - self._start

    def _peak(self) -> float:
        return int((self._process / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024
