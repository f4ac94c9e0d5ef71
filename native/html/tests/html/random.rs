//! Seeded random markup and selectors.

use fastrand::Rng;

/// The seeds of a test that runs `cases` by default.
pub fn seeds(cases: u64) -> impl Iterator<Item = Rng> {
    (0..trawl_mock::rounds(cases)).map(Rng::with_seed)
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

const NAMES: &str = "a a a b b i font nobr em p p p div div span span li li ul ol dl dd dt h1 h2 \
    table table tbody thead tfoot tr tr td td th caption colgroup col form form input button select \
    option optgroup hr br img image pre listing textarea title script style xmp iframe noembed \
    noframes noscript plaintext template object applet marquee html head body frameset frame meta \
    link base svg svg g path desc foreignObject clipPath math mi mtext annotation-xml mglyph ruby rb \
    rt rp rtc section nav menu dialog search address blockquote figcaption my-element x DIV Td \
    source wbr label datalist article center fieldset";

const RARE_NAMES: &str = "\
    abbr area aside audio basefont bdi bdo bgsound big canvas circle cite code data defs del \
    details dfn dir embed figure footer h3 h4 h5 h6 header hgroup ins kbd keygen legend main map \
    mark meter output param picture polygon progress q rect s samp slot small strike strong sub \
    summary sup symbol time track tt u use var video";

#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    " id=a", " id='b'", " k=\"v\"", " id=\"\"", " class=\"a b\"", " class=b", " CLASS='c  a'", " type=hidden", " color=red",
     " viewbox='0 1'", " xlink:href=#", " x", " x=", " x = 'y>z'", "/", " /",
    " href=\"?a=1&copy=2&amp;b&lt\"", " t=\"a='>\"", " t='<a b=\"c\">'", " u=v\"w", " =\"q>r\"", "\"",
    " v=\"w \"", " y=a/", " z=\"\r\n\0\"", " n\0=1", "'",
    " data-long=\"0123456789 0123456789 0123456789 0123456789 0123456789 > 0123456789\"",
];

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "x", "text", "é中", " ", " ", "\n", "\r\n", "\t y ", "\0", "&amp;", "&notit;", "&#x41", "&#10;",
    "&#32;", "&", "<", ">", "< ", "<!--c-->", "<!-->", "<!--", "-->", "--!>", "<?pi>", "</ x>", "<!x>",
    "<![CDATA[a<b]]>", "<![CDATA[]]>", "<!doctype html>", "=", "\"", "'", "-",
    "0123456789 0123456789 0123456789 0123456789 0123456789 012",
];

/// Markup from a few names at a time, so that they meet often, and mostly well nested, so that
/// mistakes come in the middle of the builder's shortcuts.
pub fn markup(rng: &mut Rng) -> String {
    let all: Vec<_> = NAMES.split_ascii_whitespace().collect();
    let mut names: Vec<_> = (0..rng.usize(2..14)).map(|_| pick(rng, &all)).collect();
    names.extend(rng.choice(RARE_NAMES.split(' ').collect::<Vec<_>>()));
    if rng.u8(..4) == 0 {
        names.extend(["table", "tr", "td"]);
    }
    let mut page =
        pick(rng, &["", "<!DOCTYPE html>", "<!DOCTYPE html><body>", "<body>"]).to_owned();
    let (mut open, mistakes) = (Vec::new(), rng.u8(..4));
    for _ in 0..rng.usize(1..60) {
        match rng.u8(..10 + mistakes) {
            0..4 => {
                let name = pick(rng, &names);
                page.extend(["<", name]);
                while rng.u8(..4) == 0 {
                    page.push_str(pick(rng, ATTRIBUTES));
                }
                page.push('>');
                open.push(name);
            }
            4..7 => page.extend(open.pop().into_iter().flat_map(|name| ["</", name, ">"])),
            7 => page.push_str(pick(rng, &PIECES[..7])),
            8..10 => page.push_str(pick(rng, PIECES)),
            _ => page.extend(["</", pick(rng, &names), pick(rng, &[">", ">", " >", " a='>'>"])]),
        }
    }
    if rng.u8(..8) == 0 {
        page.truncate(page.floor_char_boundary(rng.usize(..=page.len())));
    }
    page
}

/// A bushy tree of the elements that [`selector`] names.
pub fn tree(rng: &mut Rng) -> String {
    let mut page = "<!DOCTYPE html><body>".to_owned();
    let mut open = Vec::new();
    for _ in 0..rng.usize(5..120) {
        match rng.u8(..9) {
            0..4 => {
                let name = pick(rng, &["div", "span", "section", "x-y", "x-z"]);
                page.extend([
                    "<",
                    name,
                    pick(rng, &["", "", " id=a", " class='a b'", " class=b t=Ab-c"]),
                    ">",
                ]);
                open.push(name);
            }
            4..8 => page.extend(open.pop().into_iter().flat_map(|name| ["</", name, ">"])),
            _ => page.push_str(pick(rng, &["x", "<!---->"])),
        }
    }
    page
}

/// A selector that `scraper` also takes. `nesting` bounds its brackets.
pub fn selector(rng: &mut Rng, nesting: u8, in_has: bool) -> String {
    #[rustfmt::skip]
    const SIMPLE: &[&str] = &[
        "#a", ".a", ".b", "[t]", "[T^=Ab]", "[t|=ab i]", "[class~=a]", ":empty", ":root", ":scope",
        ":first-child", ":last-child", ":only-child", ":nth-child(2n+1)", ":nth-last-child(-n+2)",
        ":first-of-type", ":nth-last-of-type(2)", ":only-of-type",
    ];
    let mut css = String::new();
    for step in 0..rng.usize(1..4) {
        if step > 0 {
            css.push_str(pick(rng, &COMBINATORS));
        }
        css.push_str(pick(rng, &["*", "*", "div", "SPAN", "x-y"]));
        match rng.u8(..if nesting > 0 { 8 } else { 5 }) {
            0..3 => {}
            3..5 => css.push_str(pick(rng, SIMPLE)),
            5 if !in_has => {
                css.extend([
                    ":has(",
                    pick(rng, &COMBINATORS),
                    &selector(rng, nesting - 1, true),
                    ")",
                ]);
            }
            _ => {
                let list = [(); 2].map(|()| selector(rng, nesting - 1, in_has)).join(", ");
                css.extend([pick(rng, &[":is(", ":not(", ":where("]), &list, ")"]);
            }
        }
    }
    css
}

/// A selector for what lies between the scope and some later sibling, or one much like it.
pub fn section(rng: &mut Rng) -> String {
    let [item, end, excluded] = [(); 3].map(|()| pick(rng, &["*", "div", "x-y", ".b"]));
    let start = pick(rng, &[":scope ~ ", ":scope ~ ", ":scope + ", ""]);
    let tail = pick(rng, &["", "", " *", " > *", " + *", " ~ *"]);
    format!(":scope ~ {item}:not({start}{end} ~ {excluded}){tail}")
}

/// A selector that goes along the scope's siblings, and perhaps into one.
pub fn sideways(rng: &mut Rng) -> String {
    let mut css = pick(rng, &[":scope", ":scope", "div:scope", "div > :scope"]).to_owned();
    for _ in 0..rng.usize(1..5) {
        css.extend([pick(rng, &[" + ", " ~ "]), pick(rng, &["*", "*", "div", ".b"])]);
    }
    css + pick(rng, &["", "", " *", " > span", " * ~ *"])
}

pub const COMBINATORS: [&str; 4] = [" ", " > ", " + ", " ~ "];
