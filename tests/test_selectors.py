"""Selectors match the same elements as in Lexbor or, for what it lacks, soupsieve."""

import itertools
import re

import pyarrow as pa
import pytest
from bs4 import BeautifulSoup
from selectolax.lexbor import LexborHTMLParser

import spark_trawl

LEXBOR = r"""
h1 ; TITLE ; table ; svg ; svg path ; noscript img ; iframe ; template ; select option ; tbody
#content ; #main ; div#footer ; .clearfix ; .menu-item.menu-item-has-children ; a.active ; .Logo
h1, h2, h3 ; p, p.intro, .intro ; header *.logo ; #\31 ; .sm\:hidden ; [itemprop] ; img[alt]
img[alt=""] ; a[href="#"] ; meta[name=description] ; [data-id] ; [HIDDEN]
a[href^="https://twitter"] ; a[href$=".pdf"] ; a[href*="facebook"] ; [class~=title] ; [lang|=en]
meta[name="KEYWORDS" i] ; [class*="Header" s] ; [href^=""] ; [class~=""] ; input[type=SUBMIT]
a[target=_blank][rel~=noopener] ; [class^=icon-][aria-hidden=true] ; meta[property^="og:"]
article p ; nav ul ul a ; body > div ; ul > li > ul ; table > tbody > tr > td ; head > * + script
h2 + p ; h1 ~ p ; dt + dd ; p + ul > li ; h2 ~ h3 ~ p ; div > h2 + div a ; header ~ * h2 ; br + br
:root ; :root > body > :first-child ; span:empty ; td:empty ; ol > li:first-child ; tr:last-child
p > :only-child ; h2:first-of-type ; p:last-of-type ; img:only-of-type ; head > :last-child
li:nth-child(7) ; tr:nth-child(odd) ; tr:nth-child(even) ; p:nth-child(3n+1) ; ol > :nth-child(-n+2)
li:nth-child(n+20) ; p:nth-child( 4n - 1 ) ; li:nth-last-child(9) ; td:nth-last-child(2n)
p:nth-of-type(2) ; div:nth-of-type(5n) ; h3:nth-last-of-type(1) ; p:nth-last-of-type(-2n+5)
:nth-child(2 of h2) ; li:nth-child(odd of .menu-item) ; :nth-last-child(1 of p, ul) ; img:not([alt])
h2:not(.title, .widget-title) ; p:not(div > p) ; h3:not(:first-child):not([class])
a:not([href^=http], [href^="/"]) ; h2:not(:not([id])) ; form :not(div, input, label, option)
:is(h1, h2) > a ; :is(header, footer) :is(ul, ol) > :first-child ; :where(article, main) > h1
h2:is([id], [class]) ; :is(h2 + p, h3 + p) strong ; :is(ul ul) > li:last-child ; a:has(img)
div:has(> h1) ; h2:has(+ p) ; h3:has(~ ul) ; li:has(ul li a) ; p:has(> a, > img)
figure:has(img):has(figcaption) ; section:not(:has(h2)) ; ul:has(> li:nth-child(12))
p:has(+ p + p) ; div:has(> h2 + p) > h2 ; form:has(input[type=search]) button
:is(p, li):has(> strong:only-child) ; input:checked ; input:required ; footer a:any-link
h2 > :link
"""
SOUPSIEVE = """
p:contains("the") ; a:contains(Impressum) ; h2:contains("en") ; li:not(:contains("a"))
p:contains("ü") ; div:has(> h3:contains("e")) > ul ; h2:contains("a") + p
script:contains("function") ; :scope > body ; h2:lang(de) ; h1:not(:lang(en, fr)) ; button:enabled
input:optional
"""
IN_RECORDS = """
a ; div a ; :scope > a ; :scope > ul > li:first-child ; :scope a:not(:scope > a) ; nav li
:has(> img)
"""

# Where Lexbor departs from the standard. On those pages soupsieve is the judge.
LEXBOR_FAULTS = {
    # Each :is() is a test on one element; Lexbor finds nothing when two are chained like this.
    ":is(header, footer) :is(ul, ol) > :first-child",
    # An element matches :is() if it matches any argument; Lexbor misses some such ancestors.
    ":is(h2 + p, h3 + p) strong",
    # Siblings that match any part of the list after `of` count; Lexbor matches earlier ones too.
    ":nth-last-child(1 of p, ul)",
    # [href] is the attribute with no namespace, which SVG's xlink:href is not.
    'a:not([href^=http], [href^="/"])',
}


def selectors(table):
    return [css.strip() for css in re.split(r" ; |\n", table.strip())]


@pytest.fixture(scope="module")
def pages(web_pages, tmp_path_factory):
    """The real pages with a number in each start tag, which tells the matched elements apart."""
    folder = tmp_path_factory.mktemp("numbered")
    for index, page in enumerate(sorted(web_pages.iterdir())):
        numbers = itertools.count()
        text = page.read_bytes().decode("utf-8-sig", "replace")
        text = re.sub(r"<[a-zA-Z][^\s/>]*", lambda tag, n=numbers: f"{tag[0]} n={next(n)} ", text)
        (folder / f"{index:04}.html").write_bytes(text.encode())
    return sorted(folder.iterdir())


def numbers(css):
    return [{"css": css, "fields": {"n": "::attr(n)"}}]


def trawl(pages, fields):
    """For each page, the value of each field."""
    named = {f"f{index}": field for index, field in enumerate(fields)}
    table = pa.table(spark_trawl.scan(*pages, fields=named, charset="utf-8")).sort_by("path")
    return table.drop_columns("path")


def differences(pages, queries, oracle):
    """The pages on which each query differs. A query that no page answers proves nothing."""
    table = trawl(pages, map(numbers, queries))
    differing, answered = {}, set()
    for row, page in enumerate(pages):
        select = oracle(page.read_bytes())
        for css, column in zip(queries, table.columns, strict=True):
            ours = column[row].values.field("n").to_pylist()
            if ours != select(css):
                differing.setdefault(css, []).append(page)
            if ours:
                answered.add(css)
    return differing, set(queries) - answered


def lexbor(page):
    tree = LexborHTMLParser(page)
    # selectolax gives an element once for each part of a list that matches it.
    return lambda css: [node.attrs.get("n") for node in tree.css(f":is({css})")]


def soup(page):
    """Lexbor's tree, which Python's own parser can rebuild once every tag is spelt out."""
    tree = LexborHTMLParser(page)
    tree.strip_tags(["template"])
    return BeautifulSoup(tree.html, "html.parser")


def soupsieve(page):
    tree = soup(page)
    return lambda css: [
        tag.get("n") for tag in tree.select(css.replace(":contains", ":-soup-contains"))
    ]


def test_matches_are_lexbors(pages):
    queries = selectors(LEXBOR)
    differing, unanswered = differences(pages, queries, lexbor)
    assert set(differing) <= LEXBOR_FAULTS
    assert unanswered == {'[href^=""]', '[class~=""]'}
    assert len(set(queries) - LEXBOR_FAULTS - unanswered) > 100
    for css, disputed in differing.items():
        assert differences(disputed[:3], [css], soupsieve) == ({}, set())


def test_what_lexbor_lacks_is_as_in_soupsieve(pages):
    assert differences(pages[::40], selectors(SOUPSIEVE), soupsieve) == ({}, set())


def test_records_search_as_soupsieve_does_under_an_element(pages):
    some, queries = pages[7::60], selectors(IN_RECORDS)
    record = [{"css": "li", "fields": {css: [f"{css}::attr(n)"] for css in queries}}]
    found = trawl(some, [record])[0].to_pylist()
    assert all(any(item[css] for items in found for item in items) for css in queries)
    for page, ours in zip(some, found, strict=True):
        items = soup(page.read_bytes()).select("li")
        assert ours == [
            {css: [tag["n"] for tag in li.select(css)] for css in queries} for li in items
        ]
