use trawl_article::Metadata;
use trawl_html::Parser;

use crate::paragraphs;

pub fn of(page: &str) -> Metadata {
    trawl_article::metadata(&Parser::new().parse(page).unwrap())
}

fn script(json: &str) -> String {
    format!("<script type=application/ld+json>{json}</script>")
}

fn some(text: &str) -> Option<String> {
    Some(text.to_owned())
}

#[test]
fn open_graph_and_meta_tags() {
    let page = "<html lang=en_GB><title>Harbour reopens | Coast Post</title>
        <meta property=og:site_name content='Coast Post'><meta property=og:image content=/i.png>
        <meta name=Description content=' Ferries  sail. '><meta name=author content='By Ann Lee'>
        <meta property=article:published_time content=2024-05-06T23:30:00-08:00>
        <link rel=canonical href=https://coast.example/harbour>";
    let expected = Metadata {
        title: some("Harbour reopens"),
        description: some("Ferries sail."),
        author: some("Ann Lee"),
        published: some("2024-05-06"),
        language: some("en-GB"),
        canonical: some("https://coast.example/harbour"),
        site: some("Coast Post"),
        image: some("/i.png"),
    };
    assert_eq!(of(page), expected);
}

#[test]
fn json_ld_graphs_and_references() {
    let page = script(
        r##"{"@graph": [{"@type": "WebSite", "name": "Coast Post"},
            {"@type": "Person", "@id": "#ann", "name": "Ann Lee"},
            {"@type": ["NewsArticle"], "headline": "Piers &amp; <locks>", "inLanguage": "de",
             "datePublished": "2024-05-06", "image": [{"url": "/i.png"}], "description": "Open.",
             "author": [{"@id": "#ann"}, "Bo Chen"]}]}"##,
    );
    let expected = Metadata {
        title: some("Piers & <locks>"),
        description: some("Open."),
        author: some("Ann Lee; Bo Chen"),
        published: some("2024-05-06"),
        language: some("de"),
        canonical: None,
        site: some("Coast Post"),
        image: some("/i.png"),
    };
    assert_eq!(of(&page), expected);
}

#[test]
fn broken_json_ld_is_passed_over() {
    let good = script(r#"{"@type": "Article", "author": "Ann Lee"}"#);
    for broken in [r#"{"@type": "Article", "author": "Bo",}"#, "7", "", &"[".repeat(100_000)] {
        assert_eq!(of(&(script(broken) + &good)).author, some("Ann Lee"));
    }
}

#[test]
fn json_ld_may_break_lines_in_strings() {
    let page = script("{\"@type\": \"Article\", \"headline\": \"Harbour\n\treopens\"}");
    assert_eq!(of(&page).title, some("Harbour reopens"));
}

#[test]
fn the_day_of_publication_among_other_days() {
    let utc = |time| format!("<meta property=article:published_time content={time}Z>");
    for (head, below) in [
        (utc("2024-05-05T23:00"), "<p>6 May 2024"),
        (utc("2024-05-07T02:00:00") + "<link rel=canonical href=/2024/05/06/harbour>", ""),
        (utc("2024-05-06T12:00:00"), "<p>7 May 2024"),
        (utc("2024-05-06T23:00:00"), "<p>9 May 2024"),
        ("<meta name=date content=2024-06-01>".into(), "<p class=date>6 May 2024"),
        ("<meta name=date content=2024-05-06>".into(), ""),
        (String::new(), "<p>Joined: 2 Jan 2012<p class=author>by ann, 6 May 2024"),
    ] {
        let page = format!("{head}<h1>Harbour</h1>{below}{}", paragraphs(&["pier"]));
        assert_eq!(of(&page).published, some("2024-05-06"), "{page}");
    }
}

#[test]
fn microdata() {
    let found = of("<article itemscope><h1 itemprop=headline>Harbour reopens</h1>
        <span itemprop=author itemscope><span itemprop=name>Ann Lee</span></span>
        <time itemprop=dateModified datetime=2024-06-01>June</time>
        <time itemprop=datePublished datetime=2024-05-06>Monday</time></article>");
    assert_eq!(found.title, some("Harbour reopens"));
    assert_eq!((found.author, found.published), (some("Ann Lee"), some("2024-05-06")));
}

#[test]
fn bylines_without_markup() {
    for (byline, author) in [
        ("By Ann Lee and Bo Chen | May 6, 2024", "Ann Lee; Bo Chen"),
        ("Von Jörg Groß am 06.05.2024", "Jörg Groß"),
        ("作者：王小明 2024年5月6日", "王小明"),
        ("来源：海岸日报　作者：王小明　发布时间：2024-05-06 10:15", "王小明"),
    ] {
        let found = of(&format!("<h1>Harbour</h1><p>{byline}</p>{}", paragraphs(&["pier"])));
        assert_eq!((found.author, found.published), (some(author), some("2024-05-06")));
    }
}

#[test]
fn the_title_is_the_articles_not_the_sites() {
    for page in [
        "<title>Tides - The Coast Post Online</title><h1><a href=/>The Coast Post</a></h1><h1>Tides</h1>",
        "<title>Tides | Post</title><h1><span>Science</span> <span>Tides</span></h1>",
        "<title>Tides | Post</title><h1>Tides<a class=headerlink href=#tides>¶</a></h1>",
        "<title>Coast Post: news</title><meta property=og:title content=Tides>",
        "<title>Coast Post | Tides</title><meta property=og:site_name content='Coast Post'>",
    ] {
        assert_eq!(of(page).title, some("Tides"), "{page}");
    }
}

#[test]
fn what_is_not_there_is_null() {
    assert_eq!(of(""), Metadata::default());
    let page = format!(
        "<html lang='{{{{lang}}}}'><meta name=author content=https://social.example/post>
         <meta name=date content=0000-00-00><link rel=author href=../about.html><h1>Harbour</h1>
         <p>The old pier was opened on 3 May 1998 by the mayor.</p><pre>1994-11-28</pre>{}
         <div class=comments><b class=author>Bo Chen</b> <time datetime=2024-05-07>Tuesday</time></div>
         <footer>© 2024 Coast Post</footer>",
        paragraphs(&["pier", "lock"])
    );
    assert_eq!(of(&page), Metadata { title: some("Harbour"), ..Metadata::default() });
}
