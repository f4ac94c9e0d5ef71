//! Weighs what markup claims about each element against what the element holds.

use trawl_html::Tag;

use crate::hints::Hints;
use crate::outline::{Line, Outline, is_heading};

/// The length from which a line counts in full as prose.
pub(super) const SENTENCE: f32 = 80.0;
const LONGEST_TEASER: f32 = 700.0;

/// What the page is taken to be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Genre {
    /// Running text, beside which links, teasers and comments are noise.
    Article,
    /// An index or a discussion, which consists of just those.
    Listing,
}

/// From the likeliest to be content to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub(super) enum Label {
    Plain,
    /// Left out, unless it is much of the content.
    Trimming,
    /// One of several summaries that link to other pages.
    Teaser,
    Comments,
    Furniture,
}

pub(super) struct Page<'a> {
    pub outline: &'a Outline<'a>,
    pub headline: Option<usize>,
    pub genre: Genre,
    /// By item.
    pub labels: Vec<Label>,
}

impl<'a> Page<'a> {
    pub fn new(outline: &'a Outline, headline: Option<usize>, genre: Genre) -> Self {
        let mut thread_end = 0;
        let labels = outline.items.iter().enumerate().map(|(index, item)| {
            if item.hints.any(Hints::THREAD) {
                thread_end = item.end.max(thread_end);
            }
            let void = if index < thread_end { Hints::COMMENTS } else { Hints::NONE };
            claim(item.hints.without(void), genre)
        });
        let mut page = Page { outline, headline, genre, labels: labels.collect() };
        if genre == Genre::Article {
            page.label_teasers();
        }
        page.clear_wrappers();
        page.clear_quotations();
        page
    }

    /// How much of a line reads as running text. A short line counts for less than its length.
    pub fn prose(&self, line: &Line) -> f32 {
        if self.genre == Genre::Listing {
            return line.size.text;
        }
        let plain = line.size.plain();
        let density = plain / line.size.text;
        match self.outline.items[line.block].tag {
            tag if is_heading(tag) => plain * 0.2,
            Tag::Pre => plain,
            Tag::Td | Tag::Th => plain * density * (plain / SENTENCE).clamp(0.5, 1.0),
            _ => plain * density * (plain / SENTENCE).min(1.0),
        }
    }

    pub fn holds_headline(&self, item: usize) -> bool {
        self.headline.is_some_and(|headline| self.outline.subtree(item).contains(&headline))
    }

    /// Whether the item lies in a teaser, a comment or furniture.
    pub fn is_boilerplate(&self, item: usize) -> bool {
        self.outline.path(item).any(|up| self.labels[up] > Label::Trimming)
    }

    /// A teaser is a short block with a linked title, and has siblings like it.
    fn label_teasers(&mut self) {
        let Outline { items, lines, .. } = self.outline;
        let mut teasers = Vec::new();
        let mut count = vec![0_u32; items.len()];
        // By parent: whether it also has a long post under a linked title, as a blog's index does.
        let mut is_index = vec![false; items.len()];
        let mut has_heading = vec![false; items.len()];
        let mut has_title = vec![false; items.len()];
        for line in lines {
            if line.size.linked > 0.9 * line.size.text {
                // A shorter one is likelier to name the writer of a post.
                has_heading[line.block] |=
                    is_heading(items[line.block].tag) && line.size.text > 15.0;
                has_title[line.block] |= line.size.text > 25.0;
            }
        }
        for (index, item) in items.iter().enumerate().skip(1).rev() {
            has_heading[item.parent] |= has_heading[index];
            has_title[item.parent] |= has_title[index];
            let is_titled =
                has_heading[index] || (has_title[index] && item.size.linked > 0.2 * item.size.text);
            if is_titled && item.size.text < LONGEST_TEASER {
                let is_box = matches!(item.tag, Tag::Div | Tag::Article | Tag::Li | Tag::Section);
                if is_box && item.size.plain() > 0.0 && self.outline.lines_in(index).len() > 1 {
                    teasers.push(index);
                    count[item.parent] += 1;
                }
            } else if item.tag == Tag::Article && !self.holds_headline(index) {
                let mut opening = lines[self.outline.lines_in(index)].iter().take(2);
                is_index[item.parent] |= opening
                    .any(|line| has_heading[line.block] && is_heading(items[line.block].tag));
            }
        }
        for index in teasers {
            let peers = if items[index].tag == Tag::Article { 2 } else { 3 };
            // An article that presents ten books links each one's title, and says more of it.
            let is_entry = || {
                items[index].size.plain() > 2.0 * SENTENCE
                    && self.outline.path(items[index].parent).any(|up| {
                        items[up].hints.any(Hints::BODY)
                            && items[items[index].parent].size.text > 0.5 * items[up].size.text
                    })
            };
            if count[items[index].parent] >= peers
                && self.labels[index] != Label::Furniture
                && !is_index[items[index].parent]
                && !is_entry()
            {
                self.labels[index] = Label::Teaser;
            }
        }
    }

    /// Names such as `sidebar-layout` describe what an element holds besides the content. So the
    /// labels around the headline, `<main>` and a large article body do not count.
    fn clear_wrappers(&mut self) {
        let items = &self.outline.items;
        let mut holds_content = vec![false; items.len()];
        for (index, item) in items.iter().enumerate().rev() {
            let is_body =
                item.hints.any(Hints::BODY) && item.size.plain() > 0.4 * items[0].size.plain();
            if is_body || item.tag == Tag::Main || self.headline == Some(index) {
                holds_content[index] = true;
            }
            if holds_content[index] {
                holds_content[item.parent] = true;
                self.labels[index] = Label::Plain;
            }
        }
    }

    /// A post that an article quotes comes in a box with a name such as `social-embed`, and links to
    /// its source.
    fn clear_quotations(&mut self) {
        let items = &self.outline.items;
        let mut is_quotation = vec![false; items.len()];
        for (index, item) in items.iter().enumerate().rev() {
            if (item.tag == Tag::Blockquote && item.size.linked > 0.0) || is_quotation[index] {
                is_quotation[item.parent] |= items[item.parent].size.text == item.size.text;
                let is_box = matches!(item.tag, Tag::Div | Tag::Figure);
                if is_box
                    && self.labels[index] == Label::Furniture
                    && !item.hints.any(Hints::HIDDEN)
                {
                    self.labels[index] = Label::Plain;
                }
            }
        }
    }
}

fn claim(hints: Hints, genre: Genre) -> Label {
    let trimmings = Hints::TRIMMING | Hints::CAPTION | Hints::AUTHOR | Hints::DATE;
    if hints.any(Hints::FURNITURE | Hints::HIDDEN) {
        if hints.any(Hints::BODY) { Label::Trimming } else { Label::Furniture }
    } else if genre == Genre::Listing {
        Label::Plain
    } else if hints.any(Hints::COMMENTS) {
        Label::Comments
    } else if hints.any(trimmings) && !hints.any(Hints::BODY) {
        Label::Trimming
    } else {
        Label::Plain
    }
}
