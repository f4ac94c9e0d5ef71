//! What an element says about itself: its tag, its role and the words of its class and id.

use std::ops::BitOr;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use trawl_html::{Document, NodeId, Tag};

use crate::outline::is_heading;

/// A set of claims that markup makes about an element. They are evidence, never proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hints(u16);

impl Hints {
    pub const NONE: Self = Self(0);
    /// Belongs to the site, not to the page: menus, footers, adverts, links to other pages.
    pub const FURNITURE: Self = Self(1);
    /// What readers wrote.
    pub const COMMENTS: Self = Self(1 << 1);
    /// Usually accompanies the content, though some sites give the content itself such a name.
    pub const TRIMMING: Self = Self(1 << 2);
    pub const HIDDEN: Self = Self(1 << 3);
    /// The text of an article.
    pub const BODY: Self = Self(1 << 4);
    /// The page's main region, or an article with its trimmings.
    pub const MAIN: Self = Self(1 << 5);
    /// The summary that opens an article.
    pub const LEAD: Self = Self(1 << 6);
    pub const AUTHOR: Self = Self(1 << 7);
    pub const DATE: Self = Self(1 << 8);
    pub const MODIFIED: Self = Self(1 << 9);
    pub const CAPTION: Self = Self(1 << 10);
    /// The two halves of a name for `BODY`, such as `post-content`.
    const STORY: Self = Self(1 << 11);
    const TEXT: Self = Self(1 << 12);
    /// What follows describes the element's state or subject, as in `has-sidebar` or `tag-social`.
    const QUALIFIER: Self = Self(1 << 13);
    /// A discussion, whose comments are its content.
    pub const THREAD: Self = Self(1 << 14);

    pub fn of(document: &Document, element: NodeId) -> Self {
        let mut hints = of_tag(document.tag(element));
        for attribute in document.raw_attrs(element) {
            hints = hints
                | if attribute.is("class") {
                    of_classes(&attribute.value())
                } else if attribute.is("id") {
                    of_id(document, element, &attribute.value())
                } else if attribute.is("itemprop") || attribute.is("rel") {
                    of_name(&attribute.value())
                } else if attribute.is("role") {
                    of_role(&attribute.value())
                } else if attribute.is("itemtype")
                    && attribute.value().ends_with("DiscussionForumPosting")
                {
                    Self::THREAD
                } else if attribute.is("hidden")
                    || (attribute.is("aria-hidden") && attribute.value() == "true")
                    || (attribute.is("style") && hides(&attribute.value()))
                {
                    Self::HIDDEN
                } else {
                    Self::NONE
                };
        }
        hints
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// Whether the two sets share a hint.
    pub fn any(self, of: Self) -> bool {
        self.0 & of.0 != 0
    }
}

impl BitOr for Hints {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Words of classes and ids. A `*` lets the word run on at that end, and a `^` ties it to the
/// start of the name: page builders call every block `x-widget`.
const VOCABULARY: &[(Hints, &str)] = &[
    (
        Hints::FURNITURE,
        "nav navi navbar *navigation* *menu *menue subnav topnav mainnav *breadcrumb* *footer* foot \
         colophon *sidebar* pagination pager paging toolbar *related* recommend* similar popular \
         trending share* sharing social* follow *newsletter* subscribe subscription signup login cookie* consent \
         gdpr modal popup ad ads advert* adsense werbung anzeige sponsor* promo promotion cta donat* \
         copyright bio nocontent noprint skip tags tagcloud headerlink",
    ),
    (
        Hints::COMMENTS,
        "comment comments commentlist commentform kommentar* comentario* commentaire* \
         disqus respond",
    ),
    (
        Hints::TRIMMING,
        "^widget* teaser* meta metadata postmeta* aside banner button btn categories search rating \
         recent latest more prev previous next contact kontakt disclaimer disclosure affiliate \
         feedback toc tooltip dropdown gallery slider carousel slideshow editsection signature",
    ),
    (Hints::CAPTION, "*caption* credit credits bildunterschrift"),
    (
        Hints::LEAD,
        "lead lede intro introduction standfirst dek summary abstract excerpt subtitle \
         subhead* teaser chapo vorspann einleitung",
    ),
    (Hints::AUTHOR, "author* autor* auteur* *byline* writer"),
    (
        Hints::DATE,
        "date dates dateline submitted *datum* datetime pubdate postdate time timestamp publish* posted created fecha",
    ),
    (Hints::MODIFIED, "update* modified"),
    (Hints::BODY, "articlebody articletext articlecontent postcontent postbody storybody bodytext"),
    (Hints::STORY, "article artikel post entry story blog news"),
    (Hints::TEXT, "body content text"),
    (Hints::QUALIFIER, "has no not with without is tag category"),
];

/// Whole class names that the common style sheets hide.
const HIDING: &[&str] =
    &["hidden", "hide", "d-none", "sr-only", "visually-hidden", "screen-reader-text", "invisible"];

struct Word {
    hints: Hints,
    anchored: bool,
    open_start: bool,
    open_end: bool,
}

static WORDS: LazyLock<(AhoCorasick, Vec<Word>)> = LazyLock::new(|| {
    let (patterns, words): (Vec<_>, Vec<_>) = VOCABULARY
        .iter()
        .flat_map(|&(hints, list)| list.split_whitespace().map(move |word| (hints, word)))
        .map(|(hints, word)| {
            let (open_start, open_end) = (word.starts_with('*'), word.ends_with('*'));
            let anchored = word.starts_with('^');
            (word.trim_matches(['*', '^']), Word { hints, anchored, open_start, open_end })
        })
        .unzip();
    let automaton = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .prefilter(false)
        .build(patterns)
        .expect("the vocabulary is small");
    (automaton, words)
});

fn of_tag(tag: Tag) -> Hints {
    match tag {
        Tag::Nav | Tag::Aside | Tag::Footer | Tag::Dialog | Tag::Search => Hints::FURNITURE,
        Tag::Form | Tag::Address | Tag::Noscript | Tag::Label | Tag::Button => Hints::TRIMMING,
        Tag::Figcaption => Hints::CAPTION,
        Tag::Main | Tag::Article => Hints::MAIN,
        Tag::Time => Hints::DATE,
        _ => Hints::NONE,
    }
}

fn of_role(role: &str) -> Hints {
    match role {
        "navigation" | "banner" | "contentinfo" | "complementary" | "search" | "menu"
        | "menubar" | "dialog" | "alertdialog" => Hints::FURNITURE,
        "main" | "article" => Hints::MAIN,
        _ => Hints::NONE,
    }
}

fn hides(style: &str) -> bool {
    style.split(';').filter_map(|rule| rule.split_once(':')).any(|(property, value)| {
        let value = value.trim_end_matches("!important").trim();
        matches!((property.trim(), value), ("display", "none") | ("visibility", "hidden"))
    })
}

/// Documentation makes the id of a heading or a bare section from its title, such as
/// `related-work`, which says nothing of its role.
fn of_id(document: &Document, element: NodeId, id: &str) -> Hints {
    let hints = of_name(id);
    let tag = document.tag(element);
    let is_section = || match document.attr(element, "class") {
        Some(class) => class == "section",
        None => tag == Tag::Section,
    };
    let is_title = is_heading(tag)
        || tag == Tag::Dt
        || (id.contains('-') && hints != Hints::NONE && is_section());
    if is_title { Hints::NONE } else { hints }
}

fn of_classes(classes: &str) -> Hints {
    let (mut hints, mut responsive) = (Hints::NONE, false);
    for class in classes.split_ascii_whitespace() {
        // `hidden md:block` and `d-none d-md-block` hide an element on small screens only.
        responsive |= class.ends_with("block") || class.ends_with("flex");
        hints = hints | if HIDING.contains(&class) { Hints::HIDDEN } else { of_name(class) };
    }
    if responsive { hints.without(Hints::HIDDEN) } else { hints }
}

/// The hints in one class name or id.
fn of_name(name: &str) -> Hints {
    let (automaton, words) = &*WORDS;
    let bytes = name.as_bytes();
    let is_boundary = |at: usize| {
        let (Some(before), Some(after)) = (bytes.get(at.wrapping_sub(1)), bytes.get(at)) else {
            return true;
        };
        !before.is_ascii_alphabetic()
            || !after.is_ascii_alphabetic()
            || (before.is_ascii_lowercase() && after.is_ascii_uppercase())
    };
    let mut hints = Hints::NONE;
    for found in automaton.find_overlapping_iter(name) {
        let word = &words[found.pattern()];
        if (word.open_start || is_boundary(found.start()))
            && (word.open_end || is_boundary(found.end()))
            && !(word.anchored && found.start() > 0)
        {
            if word.hints == Hints::QUALIFIER {
                break;
            }
            // `row--sidebar` may be a sidebar, or a row that has one.
            let is_variant =
                word.hints == Hints::FURNITURE && name[..found.start()].ends_with("--");
            hints = hints | if is_variant { Hints::TRIMMING } else { word.hints };
        }
    }
    if hints == Hints::STORY | Hints::TEXT { Hints::BODY } else { hints }
}
