//! The author and the date as the page shows them, for pages that declare neither.

use jiff::civil::Date;
use trawl_html::Tag;

use super::date::{self, Order};
use super::names;
use crate::hints::Hints;
use crate::outline::{Line, Outline};

/// How many lines before and after the headline a byline without markup may stand.
const REACH: (usize, usize) = (3, 8);

/// Within how many items of the headline a date is surely its own.
const NEAR: usize = 60;

/// A bound on the marks whose ancestors are checked.
const MAX_MARKS: usize = 100;

pub(super) struct Byline<'a> {
    outline: &'a Outline<'a>,
    /// The headline, or else the start of the page.
    anchor: usize,
    /// By item: whether it lies in comments, furniture or code.
    is_foreign: Vec<bool>,
    /// The elements marked as an author or a date, outside comments and sidebars, nearest to the
    /// headline first.
    marked: Vec<usize>,
    /// The lines around the headline, nearest first.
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
            let is_own_footer = item.hints.any(Hints::FURNITURE)
                && (item.tag == Tag::Footer || item.size.text < 200.0)
                && headline.is_some_and(|h| outline.subtree(item.parent).contains(&h))
                && items[item.parent].size.text < 0.9 * items[0].size.text;
            let is_aside = item.hints.any(Hints::FURNITURE | Hints::COMMENTS)
                && !item.hints.any(Hints::AUTHOR);
            // Share buttons and the byline often have one bar below the headline.
            let is_bar = item.size.text < 300.0
                && !item.hints.any(Hints::COMMENTS)
                && !matches!(item.tag, Tag::Aside | Tag::Nav | Tag::Footer)
                && headline.is_some_and(|h| (h + 1..h + NEAR).contains(&index));
            // What holds most of the text wraps the page, whatever its name.
            let is_wrapper = holds_headline
                || (item.size.plain() > 0.7 * items[0].size.plain()
                    && !item.hints.any(Hints::COMMENTS));
            // A date in code is an example.
            let is_code = matches!(item.tag, Tag::Pre | Tag::Code) && !is_wrapper;
            is_foreign[index] = is_foreign[item.parent]
                || is_code
                || (is_aside && !is_wrapper && !is_own_footer && !is_bar);
            if !is_foreign[index] && item.hints.any(Hints::AUTHOR | Hints::DATE) {
                marked.push(index);
            }
        }
        let anchor = headline.unwrap_or(0);
        marked.sort_by_key(|&item| distance(anchor, item));

        let nearby = headline.map_or_else(Vec::new, |headline| {
            let lines = &outline.lines;
            let (before, rest) =
                lines.split_at(lines.partition_point(|l| l.items.start < headline));
            let after = rest.iter().skip_while(|line| line.items.start < items[headline].end);
            let around = after.take(REACH.1).chain(before.iter().rev().take(REACH.0));
            let own =
                around.filter(|line| line.size.text < 1000.0 && !is_foreign[line.items.start]);
            own.map(|line| text_of(outline, line)).collect()
        });
        Byline { outline, anchor, is_foreign, marked, nearby }
    }

    pub fn author(&self) -> Option<String> {
        let items = &self.outline.items;
        let is_author = |&item: &usize| items[item].hints.any(Hints::AUTHOR);
        let marked = self.marked.iter().copied().filter(is_author).find_map(|item| {
            self.outline.short_text(item)?;
            // The innermost marks, or the links in them, hold the names without the words around.
            let is_innermost = |&i: &usize| !self.outline.subtree(i).skip(1).any(|j| is_author(&j));
            let parts = self.outline.subtree(item).filter(is_author).filter(is_innermost);
            let names = parts.flat_map(|part| {
                let links = self.outline.subtree(part).filter(|&i| items[i].tag == Tag::A);
                links
                    .take(1)
                    .chain([part])
                    .find_map(|i| Some((i, names::join(self.outline.short_text(i))?)))
            });
            // Co-authors are marked up alike; the rest are titles, addresses and such.
            let style = |item: usize| {
                (items[item].tag, self.outline.document.attr(items[item].node, "class"))
            };
            let names: Vec<_> = names.collect();
            let first = style(names.first()?.0);
            names::join(
                names.iter().filter(|(item, _)| style(*item) == first).map(|(_, name)| name),
            )
        });
        marked.or_else(|| {
            let short = self.nearby.iter().filter(|line| line.len() < 120);
            // A Chinese byline is a row of labelled values: source, author, time.
            let labelled =
                short.clone().flat_map(|line| line.split(' ').filter(|part| part.contains('：')));
            let introduced =
                short.map(String::as_str).chain(labelled).filter_map(names::after_introduction);
            let mut named = introduced.filter(|names| !names.starts_with(char::is_lowercase));
            named.find_map(|names| names::join([names]))
        })
    }

    /// The date at the headline: marked as one, or else in the byline, or else on a line nearby.
    pub fn near_date(&self, order: Order) -> Option<Date> {
        let in_byline = |item| date::in_byline(&self.outline.short_text(item)?, order);
        (self.marked_date(true, order))
            .or_else(|| self.marks(Hints::AUTHOR, true).find_map(in_byline))
            .or_else(|| self.shown_date(order))
    }

    /// A date that is marked further from the headline.
    pub fn far_date(&self, order: Order) -> Option<Date> {
        self.marked_date(false, order)
    }

    /// The first date that a reader sees at the headline.
    pub fn shown_date(&self, order: Order) -> Option<Date> {
        self.nearby.iter().find_map(|line| date::in_byline(line, order))
    }

    fn marks(&self, hints: Hints, is_near: bool) -> impl Iterator<Item = usize> + Clone {
        self.marked.iter().copied().filter(move |&item| {
            self.outline.items[item].hints.any(hints)
                && (item.abs_diff(self.anchor) < NEAR) == is_near
        })
    }

    fn marked_date(&self, is_near: bool, order: Order) -> Option<Date> {
        let marks = self.marks(Hints::DATE, is_near);
        // Blogs mark a post that never changed as both published and updated.
        let is_first = |&item: &usize| !self.outline.items[item].hints.any(Hints::MODIFIED);
        marks.clone().filter(is_first).chain(marks).find_map(|item| self.date_of(item, order))
    }

    fn date_of(&self, item: usize, order: Order) -> Option<Date> {
        let Outline { document, items, .. } = self.outline;
        let attr = |name| date::parse(&document.attr(items[item].node, name)?, order);
        let text = || date::find(&self.outline.short_text(item)?, order);
        ["datetime", "content", "title"].into_iter().find_map(attr).or_else(text)
    }

    /// The one date that is marked in a footer or side column of the headline's own article.
    pub fn date_in_margin(&self, order: Order) -> Option<Date> {
        let items = &self.outline.items;
        let article =
            self.outline.path(self.anchor).find(|&up| items[up].hints.any(Hints::MAIN))?;
        let marked = self.outline.subtree(article).filter(|&i| items[i].hints.any(Hints::DATE));
        let is_own =
            |&item: &usize| !self.outline.path(item).any(|up| items[up].hints.any(Hints::COMMENTS));
        let mut dates =
            marked.take(MAX_MARKS).filter(is_own).filter_map(|item| self.date_of(item, order));
        dates.next().filter(|&first| dates.all(|date| date == first))
    }

    /// The date on a short line further off: the only one on the page, or else the nearest.
    pub fn unmarked_date(&self, order: Order) -> Option<Date> {
        let lines = self.outline.lines.iter().filter(|line| {
            (6.0..90.0).contains(&line.size.text) && !self.is_foreign[line.items.start]
        });
        let dated: Vec<(&Line, Date)> = lines
            .filter_map(|line| Some((line, date::in_byline(&text_of(self.outline, line), order)?)))
            .collect();
        let &(_, first) = dated.first()?;
        if dated.iter().all(|&(_, date)| date == first) {
            return Some(first);
        }
        let stamps =
            dated.iter().filter(|(line, _)| line.size.text < 45.0 && line.size.plain() > 0.0);
        let near = stamps.filter(|(line, _)| line.items.start.abs_diff(self.anchor) < 5 * NEAR);
        near.min_by_key(|(line, _)| distance(self.anchor, line.items.start)).map(|&(_, date)| date)
    }
}

/// Bylines follow their headlines more often than not.
fn distance(headline: usize, item: usize) -> usize {
    if item < headline { 4 * (headline - item) } else { item - headline }
}

fn text_of(outline: &Outline, line: &Line) -> String {
    let texts = outline.items[line.items.clone()].iter().filter(|item| item.tag == Tag::None);
    let texts: Vec<_> = texts.map(|item| outline.document.text(item.node)).collect();
    super::tidy(&texts.join(" ")).unwrap_or_default()
}
