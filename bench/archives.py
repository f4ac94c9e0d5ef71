"""The reference job on WARC, tar and zip files, beside FastWARC, `tarfile` and `zipfile`."""

import gzip
import io
import json
import os
import subprocess
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from fastwarc.warc import ArchiveIterator, WarcRecordType
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

import testkit.spark
from bench import peers
from bench.harness import Bench
from testkit import PROGRAM, REFERENCE_FIELDS

FIELDS = json.dumps(REFERENCE_FIELDS)

# The columns that tell of an entry, and its bytes.
Entries = Iterator[tuple[dict[str, object], bytes]]


def run(bench: Bench) -> None:
    # Both sides read an archive on one core, so an even number keeps two cores busy.
    copies = 2 * bench.scaled(5)
    kinds = {
        "WARC by warcio": (write_with_warcio, read_warc),
        "WARC by wget": (write_with_wget, read_warc),
        "tar.gz": (write_tar, read_tar),
        "zip": (write_zip, read_zip),
    }
    folders = {name: archives(bench, write, copies) for name, (write, _) in kinds.items()}
    label = f"{copies * len(bench.pages):,} pages"
    ours, theirs = bench.scratch / "ours.jsonl.gz", bench.scratch / "peer"
    peer = {}
    expected: dict[str, list[tuple[str, list[str]]]] = {}

    def check(name: str) -> None:
        found = titles([ours])
        if len(found) != copies * len(bench.pages) or found != expected[name]:
            raise AssertionError(f"Trawl and the peer found different titles in {name}")

    for name, folder in folders.items():
        pool = partial(pool_peer, kinds[name][1], folder, theirs)
        peer[name] = bench.time(f"{label} in {name}, pool peer", pool)
        seconds = bench.time(f"{label} in {name}, trawl extract", partial(program, folder, ours))
        bench.at_least("  against the peer", peer[name] / seconds, 2)
        expected[name] = titles(list(theirs.iterdir()))
        check(name)

    spark = testkit.spark.start()
    for name, folder in folders.items():

        def job(archives: Path = folder) -> None:
            rows = (
                spark.read.format("trawl").options(rows="entry", fields=FIELDS).load(str(archives))
            )
            rows.write.format("trawl").mode("overwrite").save(str(ours))

        job(folder / "0")
        seconds = bench.time(f"{label} in {name}, Trawl in Spark", job)
        check(name)
        bench.at_least("  against the peer", peer[name] / seconds, 2)
    spark.stop()


def archives(bench: Bench, write: Callable[[list[Path], Path], None], copies: int) -> Path:
    folder = bench.scratch / write.__name__
    folder.mkdir()
    write(bench.pages, folder / "0")
    for n in range(1, copies):
        os.link(folder / "0", folder / str(n))
    return folder


def write_with_warcio(pages: list[Path], archive: Path) -> None:
    with archive.open("wb") as file:
        writer = WARCWriter(file, gzip=True)
        for n, page in enumerate(pages):
            headers = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            address, body = f"http://example.com/{n}", io.BytesIO(page.read_bytes())
            writer.write_record(
                writer.create_warc_record(address, "response", body, http_headers=headers)
            )


def write_with_wget(pages: list[Path], archive: Path) -> None:
    class Pages(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = pages[int(self.path[1:])].read_bytes()
            self.send_response_only(200)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        addresses = "".join(
            f"http://127.0.0.1:{server.server_port}/{n}\n" for n in range(len(pages))
        )
        command = ["wget", "--no-config", "--no-proxy", "-q", "-i", "-", "-O", os.devnull]
        command += ["--warc-file", archive.name]
        subprocess.run(command, input=addresses, text=True, cwd=archive.parent, check=True)
        server.shutdown()
    archive.with_suffix(".warc.gz").rename(archive)


def write_tar(pages: list[Path], archive: Path) -> None:
    with tarfile.open(archive, "w:gz", compresslevel=6, dereference=True) as tar:
        for n, page in enumerate(pages):
            tar.add(page, f"{n}.html")


def write_zip(pages: list[Path], archive: Path) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for n, page in enumerate(pages):
            packed.writestr(f"{n}.html", page.read_bytes())


def program(folder: Path, out: Path) -> None:
    command = [str(PROGRAM), "extract", str(folder), "--option", "rows=entry", "--fields", FIELDS]
    subprocess.run([*command, "--quiet", "-o", str(out)], check=True)


def pool_peer(read: Callable[[Path], Entries], folder: Path, out: Path) -> None:
    """A pool with `read`, turbohtml and `gzip`."""
    out.mkdir(exist_ok=True)
    peers.in_pool(write_part, [(read, path, out / path.name) for path in folder.iterdir()])


def write_part(read: Callable[[Path], Entries], archive: Path, part: Path) -> None:
    with gzip.open(part, "wt", 6, encoding="utf-8") as out:
        for columns, page in read(archive):
            row = {"path": str(archive), **columns, **peers.extract(page)}
            out.write(json.dumps(row, ensure_ascii=False) + "\n")


def read_warc(archive: Path) -> Entries:
    with archive.open("rb") as file:
        for record in ArchiveIterator(file, record_types=WarcRecordType.response):
            columns = {
                "entry": record.headers["WARC-Target-URI"].strip("<>"),
                "status": record.http_headers.status_code,
                "contentType": record.http_headers.get("Content-Type"),
            }
            yield columns, record.reader.read()


def read_tar(archive: Path) -> Entries:
    with tarfile.open(archive) as tar:
        for member in tar:
            if body := tar.extractfile(member):
                yield {"entry": member.name}, body.read()


def read_zip(archive: Path) -> Entries:
    with zipfile.ZipFile(archive) as packed:
        for name in packed.namelist():
            yield {"entry": name}, packed.read(name)


def titles(parts: list[Path]) -> list[tuple[str, list[str]]]:
    """Each response's address, and the words of its title."""
    found: list[tuple[str, list[str]]] = []
    for part in parts:
        with gzip.open(part) as lines:
            rows = map(json.loads, lines)
            found += ((row["entry"], (row.get("title") or "").split()) for row in rows)
    return sorted(found)
