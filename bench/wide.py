"""Each interface beside its peers, on few, tiny, ordinary and huge pages.

Give it pages that nothing was tuned to, such as a documentation package's, with `--pages`.
"""

import gzip
import shutil
from functools import partial
from pathlib import Path

import testkit.spark
from bench import peers
from bench.contests import Job, in_spark, on_one_machine
from bench.harness import Bench

JSOUP = "org/jsoup/jsoup/1.24.1/jsoup-1.24.1.jar"


def run(bench: Bench) -> None:
    pages = [page.read_bytes() for page in bench.pages if page.suffix == ".html"]
    jars, sources = [testkit.spark.jar(), peers.maven_jar(JSOUP)], Path(__file__).parent
    jars += [testkit.spark.compile_scala(sources.glob("*.scala"), bench.scratch / "jobs.jar", jars)]
    spark = testkit.spark.start({"spark.driver.memory": "8g", "spark.jars": ",".join(jars)})
    out = bench.scratch / "out"

    def run_once(job: Job, folder: Path, is_checked: bool = False) -> object:
        answer = job(folder)
        if is_checked and out.exists():
            parts = [out] if out.is_file() else out.glob("[!.]*gz")
            answer = sum(gzip.decompress(part.read_bytes()).count(b"\n") for part in parts)
        out.unlink() if out.is_file() else shutil.rmtree(out, ignore_errors=True)
        return answer

    contests = in_spark(spark, str(out)) + on_one_machine(out)
    warm_up = bench.corpus(1000, [as_utf8(page) for page in pages])
    for contest in contests:
        jobs, given = contest.ours | contest.peers, contest.prepare(warm_up)
        for _ in range(3):
            answers = {label: run_once(job, given, True) for label, job in jobs.items()}
            if len(set(answers.values())) > 1:
                raise AssertionError(f"the jobs disagree: {answers}")

    on_ten: dict[Job, float] = {}
    for name, count, bodies in inputs(bench, pages):
        print(f" {count:,} {name}")
        folder = bench.corpus(count, bodies)
        runs = 10 if count == 10 else bench.runs if count < 50_000 else 1
        for contest in contests:
            given = contest.prepare(folder)
            is_fewer = count > contest.most
            fewer = contest.prepare(bench.corpus(contest.most, bodies)) if is_fewer else None
            seconds = []
            for label, peer in contest.peers.items():
                if fewer:
                    label = f"{label}, on {contest.most:,} files"
                    took = bench.time(label, partial(run_once, peer, fewer), runs)
                    took = on_ten[peer] + (took - on_ten[peer]) * count / contest.most
                else:
                    took = bench.time(label, partial(run_once, peer, given), runs)
                on_ten.setdefault(peer, took)
                seconds.append(took)
            for label, ours in contest.ours.items():
                took = bench.time(f"Trawl, {label}", partial(run_once, ours, given), runs)
                bench.at_least("  against the best", min(seconds) / took, 1 if count == 10 else 2)
    spark.stop()


def inputs(bench: Bench, pages: list[bytes]) -> list[tuple[str, int, list[bytes]]]:
    """A name, a count of files, and the bodies that they take in turn."""
    text = b"".join(pages)
    tiny = [page[start:][:1000] for page in pages for start in [page.find(b"<p>", len(page) // 2)]]
    ordinary = [text[start : start + 200_000] for start in range(0, len(text) - 200_000, 200_000)]
    huge = (text * (50_000_000 // len(text) + 1))[:50_000_000]
    return [
        ("files", 10, pages[:10]),
        ("pages of 200 KB", bench.scaled(4000), [as_utf8(page) for page in ordinary]),
        ("pages of 50 MB", max(2, bench.scaled(8)), [as_utf8(huge)]),
        ("files of 1 KB", bench.scaled(1_000_000), [as_utf8(t) for t in tiny if len(t) == 1000]),
    ]


def as_utf8(cut: bytes) -> bytes:
    """Drops the character that a cut has split."""
    return cut.decode(errors="ignore").encode()
