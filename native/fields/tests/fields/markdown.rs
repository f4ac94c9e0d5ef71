use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::*;

fn markdown(page: &str) -> String {
    value("body::markdown", page).as_str().unwrap().to_owned()
}

/// The words that a CommonMark parser shows, and how many links, images, headings and so on.
fn read_back(markdown: &str) -> (String, usize) {
    let (mut text, mut structures, mut in_image) = (String::new(), 0, false);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        structures += usize::from(!matches!(
            event,
            Event::Text(_) | Event::HardBreak | Event::Start(Tag::Paragraph) | Event::End(_)
        ));
        match event {
            Event::Start(Tag::Image { .. }) => in_image = true,
            Event::End(TagEnd::Image) => in_image = false,
            Event::Text(piece) | Event::Code(piece) => {
                text.push_str(if in_image { "" } else { &piece })
            }
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. })
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) => {}
            Event::Html(html) | Event::InlineHtml(html) => {
                panic!("raw HTML {html:?} in {markdown:?}")
            }
            _ => text.push(' '),
        }
    }
    (text, structures)
}

fn letters(text: &str) -> String {
    text.split_whitespace().collect()
}

fn words(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

#[test]
fn blocks() {
    let page = "<h2>A <i>b</i><br>c #</h2>d<br>e<br><br>f<hr><blockquote><p>g<p>h<blockquote>i</blockquote></blockquote><script>x</script>";
    assert_eq!(markdown(page), "## A *b* c \\#\n\nd  \ne\n\nf\n\n---\n\n> g\n>\n> h\n>\n> > i");
}

#[test]
fn lists() {
    let page = "<ol start=9><li>a<ul><li>b<li><li>c</ul><li><p>d<p>e<li value=20>f</ol><ul><li>g<ol start=2><li>h</ol></ul>";
    assert_eq!(markdown(page), "9. a\n   - b\n   - c\n10. d\n\n    e\n20. f\n\n- g\n\n  2. h");
}

#[test]
fn emphasis_links_and_images() {
    assert_eq!(markdown("a<b> b <em>c</em> </b>d<b></b> <b>e</b><b>f</b>"), "a **b *c*** d **ef**");
    assert_eq!(markdown("a<b>(b)</b>c"), "a(b)c");
    assert_eq!(markdown("Go!<a href='/a b(1)?x&amp;y=2'>c</a>"), r"Go\![c](/a%20b\(1\)?x&y=2)");
    assert_eq!(
        markdown("<base href=http://h/><a href=a><img src=i alt='[x]'></a>"),
        r"[![\[x\]](http://h/i)](http://h/a)"
    );
    assert_eq!(markdown("<a href=a><h3>b</h3>c</a>"), "### [b](a)\n\n[c](a)");
    assert_eq!(markdown("<a href=' Java\nScript:x()'>a</a><img src='data:,x'>"), "a");
    assert_eq!(markdown("<base href=javascript://h/><a href=%0Ax()>a</a>"), r"[a](%0Ax\(\))");
}

#[test]
fn code() {
    assert_eq!(markdown("<code>a*b</code> <code>`c</code>"), "`a*b` `` `c ``");
    let page = "<li><pre><code class='x language-c++'>a\n  ```<br><b>*b*</b>\n</code></pre>";
    assert_eq!(markdown(page), "- ````c++\n  a\n    ```\n  *b*\n  ````");
}

#[test]
fn tables() {
    let page = "<table><caption>c</caption><tr><th colspan=2>a|b<tr><td rowspan=2><p>1<p>2<td><b>x</b><td>y<tr><td>z</table>after";
    assert_eq!(
        markdown(page),
        "c\n\n| a\\|b |  |  |\n| --- | --- | --- |\n| 1 2 | **x** | y |\n|  | z |\n\nafter"
    );
    assert_eq!(markdown("<table><td><h1>a</h1><td>b<tr><td>c</table>"), "# a\n\nb\n\nc");
}

#[test]
fn ordinary_prose_needs_no_escapes() {
    let prose = "AT&T's 3.5 snake_case -5 #1 a > b (1) 2 + 2 = 4! C# 1. «é» – 日本語。";
    assert_eq!(markdown(&prose.replace('&', "&amp;")), prose);
}

const MARKS: [&str; 46] = [
    "*", "**", "_", "`", "```", "~", "~~~", "#", "-", "---", "+", "=", "1", "2.", ")", "(", "[",
    "]", "]:", "!", "|", ":", "\\", "&lt;", ">", "&amp;", "amp;", "#35;", "a", "b", "a", "b", " ",
    " ", " ", "\n", "    ", "\t", "&nbsp;", "&#13;", "é", "“", "€", "Ⓐ", "http://a", ".",
];

#[test]
fn text_stays_text() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..3000 {
        let piece = |_| {
            if random.u8(..5) == 0 {
                random.choice(["<br>", "<p>", "<span>"])
            } else {
                random.choice(MARKS)
            }
            .unwrap()
        };
        let page: String = ["<body>"].into_iter().chain((0..10).map(piece)).collect();
        let written = markdown(&page);
        let (text, structures) = read_back(&written);
        assert_eq!(
            (words(&text), structures),
            (words(value("body", &page).as_str().unwrap()), 0),
            "{page:?} gave {written:?}"
        );
    }
}

#[test]
fn random_markup_reads_back_as_its_text() {
    let inline = ["b", "i", "b", "i", "code", "a href='u)`|\\'", "img src=s alt='*]'", "br"];
    let block = [
        "p",
        "h2",
        "ul",
        "ol",
        "ol start=3",
        "li",
        "li",
        "blockquote",
        "pre",
        "hr",
        "table",
        "tr",
        "td",
        "th",
        "td rowspan=2",
    ];
    let both = fields(json!({"markdown": "body::markdown", "text": "body"}));
    let mut extractor = Extractor::new(&both, TimeZone::UTC);
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..20_000 {
        let tags = if round % 2 == 0 { inline.to_vec() } else { [&inline[..], &block].concat() };
        let piece = |_| match (random.u8(..4), random.choice(&tags).unwrap()) {
            (0, tag) => format!("<{tag}>"),
            (1, tag) => format!("</{}>", tag.split(' ').next().unwrap()),
            _ => random.choice(MARKS).unwrap().to_owned(),
        };
        let page: String = (0..4 + round % 40).map(piece).collect();
        extractor.append(&page, None).unwrap();
        let [written, text] = &extractor.finish()[..] else { unreachable!() };
        let (written, text) =
            (written.as_string::<i32>().value(0), text.as_string::<i32>().value(0));
        assert_eq!(letters(&read_back(written).0), letters(text), "{page:?} gave {written:?}");
    }
}

#[test]
fn real_pages_read_back_as_their_text() {
    let Some(data) = trawl_mock::test_data("web-pages") else { return };
    let mut extractor = Extractor::new(&fields(json!({"f": "::markdown"})), TimeZone::UTC);
    let mut parser = trawl_html::Parser::new();
    // Captions and footers move within their tables, so the characters are compared in any order.
    let census = |text: &str| {
        let visible = text.chars().filter(|c| !c.is_whitespace());
        visible.fold((0, 0), |(count, sum), c| (count + 1, sum + u64::from(c)))
    };
    let mut pages = 0;
    for entry in std::fs::read_dir(data.join("pages")).unwrap() {
        let path = entry.unwrap().path();
        let page = std::fs::read(&path).unwrap();
        extractor.append_bytes(&page, &Default::default(), None).unwrap();
        let shown = read_back(extractor.finish()[0].as_string::<i32>().value(0)).0;

        let (document, mut text) =
            (parser.parse_bytes(&page, &Default::default()).unwrap(), String::new());
        let is_head = |node| document.tag(node) == trawl_html::Tag::Head;
        document.write_text_skipping(document.root(), is_head, &mut text);
        assert_eq!(census(&shown), census(&text), "{}", path.display());
        pages += 1;
    }
    assert!(pages > 0);
}
