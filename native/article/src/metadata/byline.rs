//! The author and the date as the page shows them, for pages that declare neither.

use jiff::civil::Date;
use trawl_html::Tag;

use super::date::{self, Order};
use super::names;
use crate::hints::Hints;
use crate::outline::{Line, Outline};

/// How many lines before and after the headline a byline without markup may stand.
const REACH: (usize, usize) = (3, 8);

pub(super) struct Byline<'a> {
    outline: &'a Outline<'a>,
    /// The elements marked as an author or a date, outside comments and sidebars, nearest to the
    /// headline first.
    marked: Vec<usize>,
    /// The short lines around the headline, nearest first.
    nearby: Vec<String>,
}

impl<'a> Byline<'a> {
    pub fn new(outline: &'a Outline, headline: Option<usize>) -> Self {
        let items = &outline.items;
        let mut is_foreign = vec![false; items.len()];
        let mut marked = Vec::new();
        for (index, item) in items.iter().enumerate().skip(1) {
            let holds_headline = headline.is_some_and(|h| outline.subtree(index).contains(&h));
            // An article's own footer often has its byline.
            let is_own_footer = item.tag == Tag::Footer
                && headline.is_some_and(|h| outline.subtree(item.parent).contains(&h))
                && items[item.parent].tag != Tag::Body;
            let is_aside = item.hints.any(Hints::FURNITURE | Hints::COMMENTS)
                && !item.hints.any(Hints::AUTHOR);
            is_foreign[index] =
                is_foreign[item.parent] || (is_aside && !holds_headline && !is_own_footer);
            if !is_foreign[index] && item.hints.any(Hints::AUTHOR | Hints::DATE) {
                marked.push(index);
            }
        }
        // Bylines follow their headlines more often than not.
        let anchor = headline.unwrap_or(0);
        marked.sort_by_key(|&item| if item < anchor { 4 * (anchor - item) } else { item - anchor });

        let nearby = headline.map_or_else(Vec::new, |headline| {
            let lines = &outline.lines;
            let (before, rest) =
                lines.split_at(lines.partition_point(|l| l.items.start < headline));
            let after = rest.iter().skip_while(|line| line.items.start < items[headline].end);
            let around = after.take(REACH.1).chain(before.iter().rev().take(REACH.0));
            let own = around.filter(|line| line.size.text < 100.0 && !is_foreign[line.items.start]);
            own.map(|line| text_of(outline, line)).collect()
        });
        Byline { outline, marked, nearby }
    }

    pub fn author(&self) -> Option<String> {
        let items = &self.outline.items;
        let is_author = |&item: &usize| items[item].hints.any(Hints::AUTHOR);
        let marked = self.marked.iter().copied().filter(is_author).find_map(|item| {
            self.outline.short_text(item)?;
            // The innermost marks, or else the links, hold the names without the words around them.
            let inside = self.outline.subtree(item);
            let is_innermost = |&i: &usize| !self.outline.subtree(i).skip(1).any(|j| is_author(&j));
            let parts = inside.filter(is_author).filter(is_innermost).flat_map(|part| {
                let link = self.outline.subtree(part).find(|&i| items[i].tag == Tag::A);
                self.outline.short_text(link.unwrap_or(part))
            });
            names::join(parts)
        });
        marked.or_else(|| {
            let introduced = self.nearby.iter().filter_map(|line| names::after_introduction(line));
            let mut named = introduced.filter(|names| !names.starts_with(char::is_lowercase));
            named.find_map(|names| names::join([names]))
        })
    }

    pub fn date(&self, order: Order) -> Option<Date> {
        let Outline { document, items, .. } = self.outline;
        let read = |&item: &usize| {
            let attr = |name| date::parse(&document.attr(items[item].node, name)?, order);
            let text = || date::find(&self.outline.short_text(item)?, order);
            ["datetime", "content", "title"].into_iter().find_map(attr).or_else(text)
        };
        let is_published = |&&item: &&usize| {
            let hints = items[item].hints;
            hints.any(Hints::DATE) && !hints.any(Hints::MODIFIED)
        };
        (self.marked.iter().filter(is_published).find_map(read))
            .or_else(|| self.nearby.iter().find_map(|line| date::find(line, order)))
    }
}

fn text_of(outline: &Outline, line: &Line) -> String {
    let texts = outline.items[line.items.clone()].iter().filter(|item| item.tag == Tag::None);
    let texts: Vec<_> = texts.map(|item| outline.document.text(item.node)).collect();
    super::tidy(&texts.join(" ")).unwrap_or_default()
}
