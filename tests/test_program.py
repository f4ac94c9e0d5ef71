"""The `trawl` program."""

import csv
import gzip
import json
import os
import pty
import signal
import socket
import subprocess
import time

import pytest

from testkit import PROGRAM, SAMPLE_PAGES, SAMPLE_TITLES, titles_in

KETTLE = SAMPLE_PAGES / "kettle.html"
TITLE = ["--field", "title=title"]


def trawl(*arguments, code=0):
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done


def rows(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def on(bucket):
    return [f"--option={name}={value}" for name, value in bucket.options.items()]


def test_short_fields_and_the_summary():
    fields = [
        "--field",
        'links=["a::url(href)"]',
        "--field",
        "about=[name=description]::attr(content)",
    ]
    done = trawl("extract", KETTLE, *fields)
    assert rows(done) == [
        {
            "path": f"file:{KETTLE}",
            "links": [f"https://shop.example/{end}" for end in ("", "kitchen/", "kitchen/teapot")],
            "about": "A two-litre steel kettle for any stove.",
        }
    ]
    assert "1 file: 1 read, 0 skipped, 0 bad" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_fields_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "fields.json").write_text('{\r\n"título": "h1"}\r\n', encoding)
    done = trawl("extract", KETTLE, "--fields", tmp_path / "fields.json")
    assert rows(done)[0]["título"] == "Stove kettle"


def test_rows_come_in_key_order_from_many_partitions(bucket):
    bucket.make_up("p/", 2000, [KETTLE], "hashes")
    done = trawl("extract", "gs://data/p", *TITLE, *on(bucket), "--option=numPartitions=40")
    assert [row["path"] for row in rows(done)] == [f"gs://data/{key}" for key in bucket.keys()]


def test_writes_and_replaces_one_file_on_disk_and_in_a_bucket(tmp_path, bucket):
    out = tmp_path / "out.jsonl.gz"
    out.write_text("old")
    trawl("extract", SAMPLE_PAGES, *TITLE, "-o", out)
    assert titles_in(out) == SAMPLE_TITLES
    assert list(tmp_path.iterdir()) == [out]

    trawl(
        "extract",
        SAMPLE_PAGES,
        *TITLE,
        "-o",
        "gs://data/o.csv",
        *on(bucket),
        "--option=header=false",
    )
    assert bucket.keys() == ["o.csv"]
    lines = bucket.get("o.csv").decode().splitlines()
    assert [title for _, title in csv.reader(lines)] == SAMPLE_TITLES


def test_never_overwrites_its_input(tmp_path):
    page = tmp_path / "a.html"
    page.write_text("<title>a")
    assert (
        "among the files to read" in trawl("extract", tmp_path, *TITLE, "-o", page, code=2).stderr
    )
    assert list(tmp_path.iterdir()) == [page]
    assert page.read_text() == "<title>a"


def test_never_overwrites_what_it_reads_through_a_link(tmp_path):
    page, links = tmp_path / "a.html", tmp_path / "links"
    page.write_text("<title>a")
    links.mkdir()
    (links / "a.html").symlink_to(page)
    assert "among the files to read" in trawl("extract", links, *TITLE, "-o", page, code=2).stderr
    assert page.read_text() == "<title>a"


def test_never_replaces_a_folder(tmp_path):
    (tmp_path / "kept").touch()
    for output, mend in [
        ([tmp_path], f"name a file, such as file:{tmp_path}/pages.jsonl"),
        ([f"{tmp_path}/"], "add its name"),
        ([tmp_path, "--option=singleFile=false"], "leave out the option singleFile"),
        ([tmp_path, "--option=maxRecordsPerFile=1"], "leave out the option maxRecordsPerFile"),
    ]:
        assert mend in trawl("extract", KETTLE, *TITLE, "-o", *output, code=2).stderr
    assert list(tmp_path.iterdir()) == [tmp_path / "kept"]


def test_a_dash_is_standard_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(rows(trawl("extract", KETTLE, *TITLE, "-o", "-"))) == 1
    assert list(tmp_path.iterdir()) == []


def test_a_page_quoted_in_an_error_cannot_command_the_terminal(tmp_path):
    (tmp_path / "a.html").write_text("<b>\x1b[31mred")
    message = trawl("extract", tmp_path, "--field", 'n={"css": "b", "type": "int"}', code=1).stderr
    assert "[31mred" in message and "\x1b" not in message


def test_exit_codes_for_a_bad_file(tmp_path):
    pages, out = tmp_path / "pages", tmp_path / "out.jsonl"
    pages.mkdir()
    (pages / "a.html").write_text("<title>a")
    (pages / "b.html").write_bytes(gzip.compress(b"<title>b")[:-6])
    (pages / "_SUCCESS").touch()
    out.write_text("old")
    failed = trawl("extract", pages, *TITLE, "-o", out, code=1)
    assert "b.html" in failed.stderr and "PERMISSIVE" in failed.stderr
    assert out.read_text() == "old" and sorted(tmp_path.iterdir()) == [out, pages]

    kept = trawl("extract", pages, *TITLE, "--option", "mode=PERMISSIVE", code=3)
    assert [("title" in row, "error" in row) for row in rows(kept)] == [
        (True, False),
        (False, True),
    ]
    assert "1 skipped, 1 bad" in kept.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["extract", "/no/such/folder", *TITLE], "/no/such/folder"),
        (["extract", KETTLE], "--fields"),
        (["extract", KETTLE, "--fields", "h1"], "--field NAME=SELECTOR"),
        (["extract", KETTLE, "--field", "t=//h1"], "XPath"),
        (["extract", KETTLE, *TITLE, "--option", "mod=PERMISSIVE"], "did you mean mode"),
        (["extract", KETTLE, *TITLE, "--option", "compression=gzip"], "-o OUT"),
        (["extract", KETTLE, *TITLE, "--option", "compresion=gzip"], "did you mean compression"),
        (["ls", "hdfs://localhost/pages"], "Hadoop"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    assert cause in trawl(*arguments, code=2).stderr


def test_ls():
    paths = [f"file:{page}" for page in sorted(SAMPLE_PAGES.iterdir())]
    assert trawl("ls", f"{SAMPLE_PAGES}/*.html").stdout.splitlines() == paths
    size, _, path = trawl("ls", "-l", KETTLE).stdout.split(maxsplit=2)
    assert (int(size), path.strip()) == (KETTLE.stat().st_size, f"file:{KETTLE}")


def test_a_listed_name_cannot_command_the_terminal_and_is_exact_in_a_pipe(tmp_path):
    (tmp_path / "\x1b[31m").touch()
    screen, terminal = pty.openpty()
    subprocess.run([PROGRAM, "ls", "-q", tmp_path], stdout=terminal, check=True)
    assert os.read(screen, 4096).strip().endswith(rb"/\u{1b}[31m")
    os.close(terminal)
    os.close(screen)
    assert trawl("ls", tmp_path).stdout.endswith("/\x1b[31m\n")


def test_pretty_shows_nulls_and_each_item():
    fields = '{"none": "h6", "heads": ["h1, h2"]}'
    lines = trawl("extract", KETTLE, "--fields", fields, "--pretty").stdout.splitlines()
    assert lines[1:4] == ["none   null", 'heads  - "Stove kettle"', '       - "Sizes"']


def test_a_closed_pipe_is_no_error(bucket):
    bucket.make_up("p/", 20_000, [KETTLE], "counters")
    command = [PROGRAM, "ls", "gs://data/p", *on(bucket)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as listing:
        listing.stdout.close()
    assert listing.returncode == 0


def test_shows_a_bar_and_cleans_up_when_interrupted(tmp_path, bucket):
    bucket.make_up("p/", 50, [KETTLE], "counters")
    bucket.set(latency_ms=1000)
    screen, terminal = pty.openpty()
    command = [PROGRAM, "extract", "gs://data/p/", *TITLE, *on(bucket), "-o", tmp_path / "o.gz"]
    with subprocess.Popen(command, stderr=terminal, env={"TERM": "xterm"}) as program:
        os.close(terminal)
        while not bucket.take_stats()["gets"] and program.poll() is None:
            time.sleep(0.01)
        shown = b""
        while b"/50 files" not in shown:
            shown += os.read(screen, 4096)
        program.send_signal(signal.SIGINT)
    os.close(screen)
    assert program.returncode == 130
    assert list(tmp_path.iterdir()) == []


def test_a_second_interrupt_does_not_wait_for_the_store():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        store = [f"endpoint=http://127.0.0.1:{silent.getsockname()[1]}", "anonymous=true"]
        command = [PROGRAM, "extract", KETTLE, *TITLE, "-o", "gs://data/o.gz"]
        command += [f"--option={option}" for option in store]
        with subprocess.Popen(command, stderr=subprocess.PIPE) as program, silent.accept()[0]:
            program.send_signal(signal.SIGINT)
            assert b"interrupt again" in program.stderr.readline()
            program.send_signal(signal.SIGINT)
            assert program.wait(20) == 130
