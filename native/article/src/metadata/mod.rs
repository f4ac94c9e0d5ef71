//! What a page says of itself. Each value comes from the first source that has a usable one.

mod byline;
mod date;
mod json_ld;
mod names;
mod tags;

use jiff::civil::Date;
use trawl_html::Document;

use self::byline::Byline;
use self::date::Order;
use self::json_ld::LinkedData;
use self::tags::Tags;
use crate::headline::{self, Headline, letters, without_site};
use crate::outline::Outline;

/// A value is `None` if the page does not give it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    /// Without the site's name.
    pub title: Option<String>,
    pub description: Option<String>,
    /// Several are joined by `; `.
    pub author: Option<String>,
    /// As `2024-05-06`: the day in the page's own time zone.
    pub published: Option<String>,
    /// A tag such as `de` or `pt-BR`.
    pub language: Option<String>,
    /// As the page wrote it, so it may be relative.
    pub canonical: Option<String>,
    pub site: Option<String>,
    /// As the page wrote it, so it may be relative.
    pub image: Option<String>,
}

#[rustfmt::skip]
const AUTHOR_TAGS: &[&str] = &[
    "citation_author", "author", "article:author", "dc.creator", "dcterms.creator",
    "parsely-author", "sailthru.author", "byl",
];

#[rustfmt::skip]
const DATE_TAGS: &[&str] = &[
    "og:published_time", "og:article:published_time", "datepublished",
    "citation_publication_date", "citation_date", "dc.date.issued", "dcterms.issued", "pubdate",
    "publishdate", "publish_date", "publish-date", "parsely-pub-date", "sailthru.date",
];

/// These do not say what happened on the day. Many sites give the last change, or today.
const VAGUE_DATE_TAGS: &[&str] =
    &["date", "dc.date", "dcterms.date", "dc.date.created", "dcterms.created", "datecreated"];

/// Reads JSON-LD, Open Graph, microdata, meta tags and the text around the headline.
pub fn metadata(document: &Document) -> Metadata {
    let tags = Tags::new(document);
    let linked = LinkedData::new(&tags.scripts);
    let outline = Outline::new(document);
    let headline = headline::find(&outline);
    let byline = Byline::new(&outline, headline.as_ref().map(|headline| headline.item));

    let site = (tags.first(&["og:site_name"]))
        .or_else(|| linked.site())
        .or_else(|| tags.first(&["application-name"]));
    let canonical = tags.first(&["canonical", "og:url"]);
    let language = (tags.first(&["lang", "content-language", "og:locale", "dc.language"]))
        .or_else(|| linked.text("inLanguage"))
        .and_then(|language| language_tag(&language));

    let order = Order::of_language(language.as_deref());
    let published = published(&tags, &linked, &byline, canonical.as_deref(), order);

    // A site that names itself as the author may still show a person in the byline.
    let is_site = |name: &String| {
        let is_domain = canonical
            .as_ref()
            .is_some_and(|url| name.contains('.') && url.contains(&name.to_lowercase()));
        is_domain || site.as_ref().is_some_and(|site| letters(site) == letters(name))
    };
    let tagged = AUTHOR_TAGS.iter().filter_map(|&key| names::join(tags.all(&[key])));
    let declared: Vec<_> = names::join(linked.authors()).into_iter().chain(tagged).collect();
    let author = (declared.iter().find(|name| !is_site(name)).cloned())
        .or_else(|| byline.author())
        .or_else(|| declared.into_iter().next());

    Metadata {
        title: title(headline, &tags, &linked, site.as_deref()),
        description: (tags.first(&["og:description", "description", "twitter:description"]))
            .or_else(|| linked.text("description")),
        author,
        published: published.map(|date| date.to_string()),
        language,
        canonical,
        site,
        image: (tags.first(&["og:image", "og:image:url", "twitter:image", "twitter:image:src"]))
            .or_else(|| linked.image())
            .or_else(|| tags.first(&["image_src", "image"])),
    }
}

fn published(
    tags: &Tags,
    linked: &LinkedData,
    byline: &Byline,
    canonical: Option<&str>,
    order: Order,
) -> Option<Date> {
    let in_url = canonical.and_then(|url| date::find(url, order));
    let declared = |value: &str| {
        let date = date::parse(value, order)?;
        // A time in UTC may fall on another day where the page was written. The page shows which.
        let is_shown = |&day: &Date| in_url.or_else(|| byline.shown_date(order)) == Some(day);
        Some(date::day_elsewhere(value).filter(is_shown).unwrap_or(date))
    };
    (tags.all(&["article:published_time"]).find_map(declared))
        .or_else(|| declared(&linked.text("datePublished")?))
        .or_else(|| tags.all(DATE_TAGS).find_map(declared))
        .or_else(|| byline.near_date(order))
        .or_else(|| tags.all(VAGUE_DATE_TAGS).find_map(declared))
        .or_else(|| tags.with_key_part(&["publish", "pubdate"]).find_map(declared))
        .or(in_url)
        .or_else(|| date::in_byline(&tags.first(&["title"])?, order))
        .or_else(|| byline.far_date(order))
        .or_else(|| byline.unmarked_date(order))
        .or_else(|| byline.date_in_margin(order))
}

fn title(
    headline: Option<Headline>,
    tags: &Tags,
    linked: &LinkedData,
    site: Option<&str>,
) -> Option<String> {
    let is_not_site = |title: &String| site.is_none_or(|site| letters(site) != letters(title));
    let (declared, other) = match headline {
        Some(Headline { text, is_declared: true, .. }) => (Some(text), None),
        other => (None, other.map(|headline| headline.text)),
    };
    let from_tag = |key| tags.first(&[key]).map(|title| without_site(&title, site).to_owned());
    let titles = [
        declared,
        linked.text("headline"),
        from_tag("og:title"),
        from_tag("twitter:title"),
        other,
        from_tag("title"),
    ];
    let titles = titles.iter().flatten().filter(|title| !title.is_empty());
    titles.clone().find(|title| is_not_site(title)).or(titles.clone().next()).cloned()
}

/// The first of the languages in `value`, if it has the shape of a language tag.
fn language_tag(value: &str) -> Option<String> {
    let tag = value.split([',', ' ']).next()?.replace('_', "-");
    let (primary, rest) = tag.split_at(tag.find('-').unwrap_or(tag.len()));
    let is_code =
        matches!(primary.len(), 2 | 3) && primary.chars().all(|c| c.is_ascii_alphabetic());
    is_code.then(|| primary.to_ascii_lowercase() + rest)
}

/// Text with its white space collapsed, unless nothing else is there.
fn tidy(text: &str) -> Option<String> {
    Some(text.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|text| !text.is_empty())
}
