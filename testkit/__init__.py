"""What the tests and the benchmarks share: the build's outputs, Spark and the mock bucket."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = ROOT / ".cache"
DIST = ROOT / "dist"
PROGRAM = DIST / "trawl"
WEB_PAGES = CACHE / "data" / "web-pages"
SAMPLE_PAGES = ROOT / "examples" / "pages"

REFERENCE_FIELDS = {
    "title": "title",
    "description": "meta[name=description]::attr(content)",
    "headings": ["h1, h2"],
    "links": ["a[href]::attr(href)"],
    "paragraphs": ["p"],
}
