//! Relative references to absolute URLs.

use std::borrow::Cow;
use std::cell::OnceCell;

use trawl_html::{Document, Tag};
use url::{Position, Url};

use super::ByteSet;

/// URLs that hold a script or a file, rather than say where one is.
pub const INLINE_SCHEMES: [&str; 3] = ["javascript", "vbscript", "data"];

/// Resolves a page's links.
pub struct Links<'a> {
    document: Document<'a>,
    address: Option<&'a str>,
    base: OnceCell<Option<Url>>,
}

impl<'a> Links<'a> {
    /// `address` is where the page was fetched from, if that is known.
    pub fn new(document: Document<'a>, address: Option<&'a str>) -> Self {
        Links { document, address, base: OnceCell::new() }
    }

    fn find_base(&self) -> Option<Url> {
        let document = self.document;
        let hrefs = |tag| {
            let nodes = document.descendants(document.root());
            let elements = nodes.filter(move |&node| document.tag(node) == tag);
            elements.filter_map(move |node| Some((node, document.attr(node, "href")?)))
        };
        let parse = |url: &str, base: Option<&Url>| {
            let url = Url::options().base_url(base).parse(url).ok()?;
            (!url.cannot_be_a_base() && !INLINE_SCHEMES.contains(&url.scheme())).then_some(url)
        };
        let is_canonical = |rel: Cow<str>| {
            rel.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case("canonical"))
        };
        let address = self.address.and_then(|address| parse(address, None)).or_else(|| {
            let mut canonical = hrefs(Tag::Link)
                .filter(|&(link, _)| document.attr(link, "rel").is_some_and(is_canonical));
            canonical.find_map(|(_, href)| parse(&href, None))
        });
        hrefs(Tag::Base).next().and_then(|(_, href)| parse(&href, address.as_ref())).or(address)
    }

    /// Appends the absolute form of `reference`, or the reference itself if it has none.
    pub fn resolve(&self, reference: &str, out: &mut String) {
        let Some(base) = self.base.get_or_init(|| self.find_base()) else {
            return out.push_str(reference);
        };
        match plain_prefix(base, reference) {
            Some(prefix) => out.extend([prefix, reference]),
            None => out.push_str(base.join(reference).as_ref().map_or(reference, Url::as_str)),
        }
    }
}

/// Nearly all links need only a part of the base in front of them. For those this gives that
/// part, which spares the URL parser's allocation and most of its time.
fn plain_prefix<'a>(base: &'a Url, reference: &str) -> Option<&'a str> {
    if !matches!(base.scheme(), "http" | "https") || !is_normal(reference) {
        return None;
    }
    let after_scheme = reference.strip_prefix("https:").or_else(|| reference.strip_prefix("http:"));
    if let Some(authority) = after_scheme.unwrap_or(reference).strip_prefix("//") {
        let host = &authority[..authority.bytes().position(|byte| byte == b'/')?];
        let prefix =
            if after_scheme.is_some() { "" } else { &base.as_str()[..=base.scheme().len()] };
        return is_plain_host(host).then_some(prefix);
    }
    match reference.as_bytes().first()? {
        b'/' => Some(&base[..Position::BeforePath]),
        b'?' => Some(&base[..Position::AfterPath]),
        b'#' => Some(&base[..Position::AfterQuery]),
        b'.' | b'%' => None,
        _ if reference.contains(':') => None,
        _ => {
            let path = &base[..Position::AfterPath];
            Some(&path[..=path.rfind('/')?])
        }
    }
}

/// Whether there is nothing to escape, and no segment that could be `.` or `..`.
fn is_normal(reference: &str) -> bool {
    const SAFE: ByteSet = ByteSet::of(
        b"!#$%&()*+,-./0123456789:;=?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]_abcdefghijklmnopqrstuvwxyz~",
    );
    let bytes = reference.as_bytes();
    // Folds, unlike `all` and `any`, have no branch for each byte.
    let starts_dots = |found, (&first, &second): (&u8, &u8)| {
        found | ((first == b'/') & ((second == b'.') | (second == b'%')))
    };
    bytes.iter().fold(true, |safe, &byte| safe & SAFE.has(byte))
        && !bytes.iter().zip(bytes.get(1..).unwrap_or_default()).fold(false, starts_dots)
}

/// Whether the host is a lower-case ASCII name with no port, no Punycode and no number at its end.
fn is_plain_host(host: &str) -> bool {
    const PLAIN: ByteSet = ByteSet::of(b"abcdefghijklmnopqrstuvwxyz0123456789-.");
    let host = host.as_bytes();
    let last_label = host.rsplit(|&byte| byte == b'.').next();
    host.iter().fold(true, |plain, &byte| plain & PLAIN.has(byte))
        && !host.windows(2).any(|pair| pair == b"--")
        && last_label.and_then(<[u8]>::first).is_some_and(u8::is_ascii_lowercase)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_agrees_with_the_url_parser() {
        let pieces: Vec<&str> = "http: https: HTTP: // // / / / a b.c example.com xn--a 0x1 9 . .. %2e %41 ? # : :80 @ - _ ~ \\ ' \" | ^ [ ] é A & ="
            .split(' ')
            .chain([" ", "\t"])
            .collect();
        let bases = [
            "https://u:p@example.com:8/a/b.html?q=/1#f",
            "http://example.com",
            "ftp://example.com/a/",
        ];
        let bases = bases.map(|base| Url::parse(base).unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        let mut short_cuts = 0;
        for _ in 0..100_000 {
            let start = random.choice(["", "", "https://", "//"]).unwrap();
            let rest: String =
                (0..random.usize(..6)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let (base, reference) = (random.choice(&bases).unwrap(), format!("{start}{rest}"));
            if let Some(prefix) = plain_prefix(base, &reference) {
                short_cuts += 1;
                assert_eq!(
                    base.join(&reference).map(String::from),
                    Ok(format!("{prefix}{reference}")),
                    "{reference}"
                );
            }
        }
        assert!(short_cuts > 5000, "{short_cuts}");
    }
}
