//! Chooses the lines to keep: those of the region, less its boilerplate, and the lead before it.

use std::ops::Range;

use trawl_html::Tag;

use super::label::{Genre, Label, Page, SENTENCE};
use crate::hints::Hints;
use crate::outline::{Line, Outline, Size, is_heading};

/// The most text that a caption, or the title of an emptied box, has.
const REMNANT: f32 = 150.0;
/// With more lines than this before the region, the headline is not right above it.
const LEAD_REACH: usize = 60;

/// How much text to keep of each item.
pub(super) fn keep(page: &Page, region: usize) -> Vec<f32> {
    let Outline { items, lines, .. } = page.outline;
    let dropped = boilerplate(page, region);
    let Range { start, end } = page.outline.lines_in(region);

    let remains = |line: &Line| {
        let mut size = Size::default();
        let texts = line.items.clone().filter(|&i| items[i].tag == Tag::None && !dropped[i]);
        texts.for_each(|text| size.add(items[text].size));
        Line { size, items: line.items.clone(), block: line.block }
    };
    let mut body: Vec<Line> = lines[start..end].iter().map(remains).collect();
    if page.genre == Genre::Article {
        drop_links(page, &mut body);
        drop_remnants(page, region, &mut body);
        drop_tail(page, &mut body);
    }

    let mut kept = vec![0.0; items.len()];
    for line in lead(page, region, &lines[..start]).into_iter().chain(&body) {
        if line.size.text > 0.0 {
            for text in line.items.clone().filter(|&i| items[i].tag == Tag::None && !dropped[i]) {
                kept[text] = items[text].size.text;
            }
        }
    }
    for index in (1..items[region].end).rev() {
        kept[items[index].parent] += kept[index];
    }
    kept
}

/// Which items of the region are boilerplate, or lie in some.
fn boilerplate(page: &Page, region: usize) -> Vec<bool> {
    let items = &page.outline.items;
    let whole = items[region].size.plain();
    // Where trimmings make up the text, as captions do in a gallery, only the short ones go.
    let mut trimmed = 0.0;
    let mut next = region + 1;
    while next < items[region].end {
        let label = page.labels[next];
        trimmed += if label == Label::Trimming { items[next].size.plain() } else { 0.0 };
        next = if label == Label::Plain { next + 1 } else { items[next].end };
    }
    let largest = if trimmed > 0.6 * whole { SENTENCE } else { 0.35 * whole };
    let mut dropped = vec![false; items.len()];
    let mut lines = page.outline.lines.iter().peekable();
    for index in page.outline.subtree(region).skip(1) {
        let item = &items[index];
        while lines.next_if(|line| line.items.end <= index).is_some() {}
        // A name or a date in a sentence or a cell is part of it.
        let is_phrase = !item.tag.is_block()
            && !item.hints.any(Hints::HIDDEN | Hints::CAPTION)
            && item.size.text > 1.0
            && lines.peek().is_some_and(|line| line.size.text > item.size.text + 60.0);
        let is_cell = |item: usize| matches!(items[item].tag, Tag::Td | Tag::Th);
        let is_dropped = match page.labels[index] {
            Label::Plain => false,
            Label::Trimming => {
                let is_lead = item.hints.any(Hints::LEAD) && item.size.linked == 0.0;
                let in_table = is_cell(index) || is_cell(item.parent);
                item.size.plain() < largest && !is_lead && !in_table
            }
            Label::Teaser | Label::Comments | Label::Furniture => true,
        };
        dropped[index] = dropped[item.parent] || (is_dropped && !is_phrase);
    }
    dropped
}

/// Empties the lines that are mostly links, but not the odd one in a list or table of plain text.
fn drop_links(page: &Page, body: &mut [Line]) {
    let items = &page.outline.items;
    for line in body {
        let block = &items[line.block];
        let parent = &items[block.parent];
        let (size, most) = match block.tag {
            Tag::Td | Tag::Th => (items[parent.parent].size, 0.8),
            Tag::Li | Tag::Dt | Tag::Dd => (parent.size, 0.7),
            Tag::P => (line.size, 0.75),
            tag if is_heading(tag) => (line.size, 0.9),
            _ => (line.size, 0.5),
        };
        if size.linked > most * size.text && line.size.plain() < 60.0 {
            line.size.text = 0.0;
        }
    }
}

/// Empties the boxes that have little left, such as the title of a list of links, and the captions
/// and credits that are not marked as such.
fn drop_remnants(page: &Page, region: usize, body: &mut [Line]) {
    let Outline { document, items, .. } = page.outline;
    let mut left = vec![0.0; items.len()];
    let mut has_text_block = vec![false; items.len()];
    for line in body.iter() {
        left[line.block] += line.size.text;
    }
    for index in page.outline.subtree(region).skip(1).rev() {
        let item = &items[index];
        left[item.parent] += left[index];
        has_text_block[item.parent] |= has_text_block[index]
            || matches!(item.tag, Tag::Pre | Tag::Table | Tag::Blockquote | Tag::Li)
            || (item.tag == Tag::P
                && item.size.text > SENTENCE
                && items[item.parent].tag != Tag::Figure)
            || is_heading(item.tag);
    }
    let mut is_remnant = vec![false; items.len()];
    for index in page.outline.subtree(region).skip(1) {
        let item = &items[index];
        let is_box = matches!(item.tag, Tag::Div | Tag::Section | Tag::Figure | Tag::Header);
        let is_emptied = left[index] < REMNANT && left[index] < 0.5 * item.size.text;
        let is_caption = item.has_image && !has_text_block[index] && left[index] < REMNANT;
        let is_minor = left[index] < 0.2 * left[region];
        is_remnant[index] =
            is_remnant[item.parent] || (is_box && is_minor && (is_emptied || is_caption));
    }
    for line in body {
        let is_credit = line.size.text < 120.0
            && items[line.block].tag != Tag::Pre
            && items[line.items.clone()].iter().any(|item| document.text(item.node).contains('©'));
        if is_remnant[line.block] || is_credit {
            line.size.text = 0.0;
        }
    }
}

/// Empties the headings of what was dropped, and the scraps that trail the last paragraph.
fn drop_tail(page: &Page, body: &mut [Line]) {
    let items = &page.outline.items;
    let Some(paragraph) = body.iter().rposition(|line| line.size.text > SENTENCE) else { return };
    for line in body[paragraph..].iter_mut().rev() {
        let tag = items[line.block].tag;
        let last_text = page.outline.document.text(items[line.items.end - 1].node);
        let introduces = is_heading(tag) || last_text.trim_end().ends_with([':', '：']);
        let is_title = introduces && line.size.text < SENTENCE;
        let is_scrap = tag == Tag::Div && line.size.text < 30.0;
        if line.size.text > 0.0 && !is_title && !is_scrap {
            break;
        }
        line.size.text = 0.0;
    }
}

/// The paragraphs between the headline and the region, where sites put an article's summary.
fn lead<'a>(page: &Page, region: usize, before: &'a [Line]) -> Vec<&'a Line> {
    let items = &page.outline.items;
    let Some(headline) = page.headline.filter(|&headline| headline < region) else {
        return Vec::new();
    };
    let between = &before[before.partition_point(|line| line.items.start < items[headline].end)..];
    if between.len() > LEAD_REACH {
        return Vec::new();
    }
    let is_lead = |line: &&Line| {
        let around = page.outline.path(line.items.start).take_while(|&up| items[up].end <= region);
        let mut is_marked = false;
        for up in around {
            let says_lead = items[up].hints.any(Hints::LEAD);
            is_marked |= says_lead;
            match page.labels[up] {
                Label::Plain if items[up].tag != Tag::Figure => {}
                Label::Trimming if says_lead => {}
                _ => return false,
            }
        }
        let least = if is_marked { 40.0 } else { SENTENCE };
        let is_long = line.size.plain() > least && line.size.linked < 0.3 * line.size.text;
        is_long || items[line.block].tag == Tag::Pre
    };
    between.iter().filter(is_lead).collect()
}
