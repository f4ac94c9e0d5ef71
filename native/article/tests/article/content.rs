use trawl_html::{Parser, Tag};

use crate::{paragraphs, prose};

const MENU: &str = "<div><a href=/>Home</a> <a href=/s>Sport</a> <a href=/w>Weather</a></div>";

fn text(page: &str) -> String {
    let mut parser = Parser::new();
    let document = parser.parse(page).unwrap();
    let content = trawl_article::main_content(&document);
    let mut text = String::new();
    document.write_text_skipping(content.root(), |node| content.skips(node), &mut text);
    assert_eq!(content.is_empty(), text.is_empty());
    text
}

#[track_caller]
fn check(page: &str, with: &[&str], without: &[&str]) {
    let text = text(page);
    for passage in with {
        assert!(text.contains(passage), "{passage:?} is missing from {text:?}");
    }
    for passage in without {
        assert!(!text.contains(passage), "{passage:?} is in {text:?}");
    }
}

#[test]
fn news_comes_without_its_surroundings() {
    let page = format!(
        "<title>Harbour reopens</title>{MENU}<div class=cookie-banner>{}</div>
         <div class='layout has-sidebar'><article><header><h1>Harbour reopens</h1>
         <p class=standfirst>Ferries sail again <b>after</b> <i>five</i> months of repairs and delays.</p>
         <span class=byline>By Ann Lee</span></header>
         <div class=article-body>{}<div class=ad>Buy boots</div><p hidden>Unseen</p>
         <div><h3>Read next</h3><ul><li><a href=/1>Storm closes the coast road</a></ul></div>
         <figure><img src=a><figcaption>The pier at dawn</figcaption></figure>{}</div></article>
         <aside>{}</aside><div id=comments>{}</div></div><footer>Imprint</footer>",
        prose("banner"),
        paragraphs(&["pier", "crane"]),
        paragraphs(&["lock"]),
        prose("column"),
        paragraphs(&["remark"; 9]),
    );
    let without = [
        "Sport", "banner", "Ann", "boots", "Unseen", "next", "dawn", "column", "remark", "Imprint",
    ];
    check(&page, &["after five months", "pier was", "crane", "lock"], &without);
}

#[test]
fn a_page_without_names_goes_by_density() {
    let page = format!(
        "<table><tr><td>{}<td>{}<br><br>{}</table><div>All rights reserved</div>",
        MENU.repeat(5),
        prose("pier"),
        prose("lock")
    );
    assert_eq!(text(&page), format!("{} {}", prose("pier"), prose("lock")));
}

#[test]
fn an_article_in_pieces_is_whole() {
    let piece = |words| format!("<div><div><div>{}</div></div></div>", paragraphs(words));
    let pieces = [piece(&["pier"]), piece(&["crane"; 4]), piece(&["lock"])];
    let page = format!("{MENU}<div>{}</div>", pieces.join("<div class=advert>Boots</div>"));
    check(&page, &["pier", "crane", "lock"], &["Boots", "Sport"]);
}

#[test]
fn misleading_names_do_not_hide_the_article() {
    let body = paragraphs(&["pier", "lock"]);
    for class in ["content-sidebar-wrap", "post tag-social category-comments", "hidden md:block"] {
        let page = format!("{MENU}<div class='{class}'><h1>Harbour</h1>{body}</div><p>Imprint");
        check(&page, &["pier", "lock"], &["Sport", "Imprint"]);
    }
}

#[test]
fn languages_without_spaces() {
    let first = "港の改修工事が終わり、五か月ぶりにフェリーの運航が再開された。";
    let second = "港口经过整个冬天的维修，于周一重新开放，首班渡轮在黎明时分起航。";
    let third = "ท่าเรือเปิดให้บริการอีกครั้งในวันจันทร์หลังจากซ่อมแซมตลอดฤดูหนาว";
    let page = format!(
        "<ul><li><a href=/>首页</a><li><a href=/n>新闻</a></ul>
         <div><p>{first}<p>{second}<p>{third}</div><div>版权所有</div>"
    );
    assert_eq!(text(&page), format!("{first} {second} {third}"));
}

#[test]
fn documentation_keeps_its_structure() {
    let page = format!(
        "<nav>{MENU}</nav><main><h1><a href=#top>Locks</a></h1>{}
         <section id=related-work><h2>Related work</h2><ul><li>Short<li><a href=/x>Mutex</a> wraps one</ul></section>
         <pre><code><span class=comment>// take it</span>\n<a href=/l>lock</a>()</code></pre>
         <table><tr><th>Name<th>Since<tr><td><a href=/t>try_lock</a><td class=date>1.2</table>{}</main>",
        paragraphs(&["pier"]),
        paragraphs(&["crane"]),
    );
    let with = ["Locks", "Related work Short Mutex wraps one", "// take it lock()", "try_lock 1.2"];
    check(&page, &with, &["Sport"]);
}

#[test]
fn a_forum_keeps_every_post() {
    for class in ["post", "comment"] {
        let post = |word| {
            format!(
                "<div class={class}><h4><a href=/u>ann</a></h4><div>{}</div></div>",
                prose(word)
            )
        };
        let posts = ["pier", "crane", "lock", "ferry"].map(post).concat();
        let page = format!("{MENU}<h1>Repairs</h1><div>{posts}</div><footer>Imprint</footer>");
        check(&page, &["pier", "crane", "lock", "ferry"], &["Sport", "Imprint"]);
    }
}

#[test]
fn teasers_are_the_content_of_a_listing_only() {
    let teaser = |word| {
        format!("<div><h2><a href=/a>All about the old {word}</a></h2><p>{}</div>", prose(word))
    };
    let teasers = ["pier", "crane", "lock", "ferry"].map(teaser).concat();
    let listing = format!("<nav>{MENU}</nav><main>{teasers}</main>");
    check(&listing, &["All about the old pier", "ferry was"], &["Sport"]);

    let article = paragraphs(&["quay", "dock"]);
    let page = format!("<main><article>{article}</article><div>{teasers}</div></main>");
    check(&page, &["quay", "dock"], &["pier", "ferry"]);
}

#[test]
fn a_thread_is_whole_when_one_post_is_long() {
    for (thread, reply, body) in [
        ("<div>", "<article class=message>", "<div class=text>"),
        (
            "<div itemtype=https://schema.org/DiscussionForumPosting>",
            "<article itemprop=comment>",
            "<div class=text>",
        ),
        ("<div class=comments>", "<article>", "<div class=comment>"),
    ] {
        let post = |words: &[&str]| {
            format!(
                "{reply}<div><a href=/u>ann</a></div>{body}{}</div></article>",
                paragraphs(words)
            )
        };
        let posts =
            [post(&["pier"; 20]), post(&["crane"]), post(&["lock"]), post(&["ferry"])].concat();
        let page = format!("{MENU}<h1>Repairs</h1>{thread}{posts}</div><footer>Imprint</footer>");
        check(&page, &["pier", "crane", "lock", "ferry"], &["Sport", "Imprint"]);
    }
}

#[test]
fn a_short_article_is_no_listing() {
    let teaser =
        format!("<div><h3><a href=/a>All about the old quay</a></h3><p>{}</div>", prose("quay"));
    let comment = format!("<div class=comment>{}</div>", prose("quay"));
    for article in [
        "<article><h1>Repairs</h1><p>The pier reopens on Monday after five months of repairs, the council said.</article>".to_owned(),
        format!("<div><h1>Repairs</h1>{}</div>", paragraphs(&["pier", "lock"])),
    ] {
        for others in [&teaser, &comment] {
            check(&format!("{article}<div>{}</div>", others.repeat(24)), &["pier"], &["quay"]);
        }
    }
}

#[test]
fn an_article_keeps_its_linked_entries_and_the_posts_it_quotes() {
    let entry = |word| {
        format!(
            "<div><h2><a href=/a>All about the old {word}</a></h2>{}</div>",
            paragraphs(&[word; 2])
        )
    };
    let page = format!(
        "<h1>Three sights</h1><div class=entry-content>{}{}
         <div class=social-embed><blockquote>Worth the trip, says <a href=/p>Ann</a></blockquote></div></div>",
        paragraphs(&["town"; 4]),
        ["pier", "crane", "lock"].map(entry).concat(),
    );
    check(&page, &["town", "pier was", "lock was", "Worth the trip"], &[]);
}

#[test]
fn a_blogs_index_keeps_short_posts_beside_a_long_one() {
    let post = |words: &[&str]| {
        format!(
            "<article><h2><a href=/a>All about the old town</a></h2><div class=entry-content>{}</div></article>",
            paragraphs(words)
        )
    };
    let posts = [post(&["pier"]), post(&["crane"; 8]), post(&["lock"])].concat();
    check(&format!("{MENU}<main>{posts}</main>"), &["pier", "crane", "lock"], &["Sport"]);
}

#[test]
fn an_index_of_links_is_kept() {
    let links: String = (1..=20).map(|n| format!("<li><a href=/{n}>Chapter {n}</a>")).collect();
    check(&format!("<nav>{MENU}</nav><ul>{links}</ul>"), &["Chapter 1 ", "Chapter 20"], &["Sport"]);

    let (opening, links) = (paragraphs(&["pier", "lock"]), links.repeat(20));
    let page = format!(
        "<section><h1>Parts<a class=headerlink href=#top>¶</a></h1>{opening}<ul>{links}</ul></section>"
    );
    check(&page, &["Parts", "pier", "Chapter 20"], &["¶"]);
}

#[test]
fn pictures_stay_and_share_buttons_go() {
    let page = format!(
        "<div>{0}<figure><img src=pier><figcaption>Pier</figcaption></figure>
         <div class=share><a href=/s><img src=icon></a></div>{0}</div>",
        paragraphs(&["pier"])
    );
    let mut parser = Parser::new();
    let document = parser.parse(&page).unwrap();
    let content = trawl_article::main_content(&document);
    let kept: Vec<_> = (document.descendants(content.root()))
        .filter(|&node| document.tag(node) == Tag::Img && !content.skips(node))
        .filter(|&node| !document.ancestors(node).any(|up| content.skips(up)))
        .filter_map(|node| document.attr(node, "src"))
        .collect();
    assert_eq!(kept, ["pier"]);
}

#[test]
fn tiny_empty_and_deep_pages() {
    assert_eq!(text("Hello"), "Hello");
    assert_eq!(text("<h1>Gone</h1>"), "Gone");
    assert_eq!(text(""), "");
    assert_eq!(text("<title>x</title><script>let y</script>"), "");
    assert_eq!(text(&format!("{}{}", "<div>".repeat(20_000), prose("pier"))), prose("pier"));
}

#[test]
fn any_markup_gives_only_the_pages_own_words() {
    #[rustfmt::skip]
    let pieces = [
        "<div>", "</div>", "<p>", "<a href=x>", "</a>", "<h1>", "</h1>", "<td>", "<table>", "<li>",
        "<span class=author>", "</span>", "<nav>", "</nav>", "<div class=comments>", "<pre>", "<br>",
        "<img>", "<time>", "<svg>", "<template>", "<main>", "<script>code</script>", " word ", " 語 ",
        &" word".repeat(40),
    ];
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..2000 {
        let length = random.usize(..40);
        let page: String = (0..length).map(|_| pieces[random.usize(..pieces.len())]).collect();
        assert_eq!(text(&page).replace("word", "").replace(['語', ' '], ""), "", "{page}");
        assert_eq!(crate::metadata::of(&page).published, None, "{page}");
    }
}
