"""What the tests and the benchmarks share: the build's outputs, Spark and the mock bucket."""

import gzip
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
DIST = ROOT / "dist"
PROGRAM = DIST / "trawl"
WEB_PAGES = CACHE / "data" / "web-pages"
SAMPLE_PAGES = ROOT / "examples" / "pages"
SAMPLE_TITLES = ["Moulin à café", "Stove kettle – Sample Shop", "急須"]

REFERENCE_FIELDS = {
    "title": "title",
    "description": "meta[name=description]::attr(content)",
    "headings": ["h1, h2"],
    "links": ["a[href]::attr(href)"],
    "paragraphs": ["p"],
}


def titles_in(output: Path) -> list[str]:
    """The `title` of each row of a gzipped JSON Lines file."""
    with gzip.open(output) as lines:
        return [json.loads(line)["title"] for line in lines]
