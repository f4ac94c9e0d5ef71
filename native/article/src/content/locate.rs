//! Finds the element that holds the content: the densest prose, widened to take in the rest.

use trawl_html::Tag;

use super::label::{Label, Page, SENTENCE};
use crate::hints::Hints;
use crate::outline::Outline;

/// What is left of prose when it is seen from one container further out.
const DECAY: f32 = 0.65;
/// With this much prose between the headline and an element, the element scores half.
const HALVING_DISTANCE: f32 = 1000.0;
/// By how much an ancestor must add to the prose, after the cost of its noise.
const GAIN: f32 = 0.25;
/// The same where markup says that the article ends.
const GAIN_OVER_BODY: f32 = 0.6;
/// Past this length the gain that is needed grows no more, or a manual would lose its preface.
const LONG_TEXT: f32 = 10_000.0;
const NOISE_COST: f32 = 0.5;
/// The part of an ancestor's added prose that must lie in the core's twins.
const TWIN_SHARE: f32 = 0.6;

/// What an element holds, outside the boilerplate in it.
#[derive(Clone, Copy, Default)]
struct Tally {
    prose: f32,
    /// Prose, which counts for less with each level of containers that it lies in.
    near: f32,
    /// Prose in elements that are marked as an article's body.
    body: f32,
    /// All other text.
    noise: f32,
    lines: u32,
}

pub(super) fn region(page: &Page) -> usize {
    let tallies = tally(page);
    let core = core(page, &tallies);
    // Both lie on the core's path, so the first is the outer.
    widen(page, &tallies, core).min(series(page, &tallies, core))
}

fn tally(page: &Page) -> Vec<Tally> {
    let items = &page.outline.items;
    let mut tallies = vec![Tally::default(); items.len()];
    for line in &page.outline.lines {
        let (prose, tally) = (page.prose(line), &mut tallies[line.block]);
        tally.prose += prose;
        tally.near += prose;
        tally.noise += line.size.text - prose;
        tally.lines += 1;
    }
    for (index, item) in items.iter().enumerate().skip(1).rev() {
        if item.hints.any(Hints::BODY) {
            tallies[index].body = tallies[index].prose;
        }
        let (own, parent) = (tallies[index], &mut tallies[item.parent]);
        let share = match page.labels[index] {
            Label::Plain => 1.0,
            Label::Trimming => 0.5,
            Label::Teaser | Label::Comments | Label::Furniture => 0.0,
        };
        let is_wrapped = item.size.text == items[item.parent].size.text;
        let decay = if is_wrapped || own.lines <= 1 || is_flow(item.tag) { 1.0 } else { DECAY };
        parent.prose += own.prose * share;
        parent.near += own.near * share * decay;
        parent.body += own.body * share;
        // Boilerplate that is known will be pruned, so it does little harm.
        parent.noise += own.noise * share + (own.noise + own.prose) * (1.0 - share) * 0.2;
        parent.lines += own.lines;
    }
    tallies
}

/// Whether the element structures a text, where other containers lay out a page.
#[rustfmt::skip]
fn is_flow(tag: Tag) -> bool {
    use Tag::*;
    matches!(tag, P | Ul | Ol | Dl | Dd | Blockquote | Pre | Table | Tbody | Tr)
}

/// The element with the most prose close below it, allowing for where it stands.
fn core(page: &Page, tallies: &[Tally]) -> usize {
    let items = &page.outline.items;
    let mut trust = vec![1.0; items.len()];
    let mut marks = vec![Hints::NONE; items.len()];
    // The prose between the headline and the item at hand.
    let mut passed = 0.0;
    let mut lines = page.outline.lines.iter().peekable();
    let mut best = (0.0, 0);
    for (index, item) in items.iter().enumerate().skip(1) {
        marks[index] = marks[item.parent] | item.hints;
        trust[index] = trust[item.parent]
            * match page.labels[index] {
                Label::Plain => 1.0,
                Label::Trimming => 0.7,
                Label::Teaser | Label::Furniture => 0.2,
                Label::Comments => 0.1,
            };
        if let Some(line) = lines.next_if(|line| line.items.start == index)
            && page.headline.is_some_and(|headline| headline < index)
        {
            passed += page.prose(line) * trust[index];
        }
        let mut score = tallies[index].near * trust[index];
        if marks[index].any(Hints::BODY) {
            score *= 1.5;
        }
        if marks[index].any(Hints::MAIN) {
            score *= 2.0;
        }
        score *= match page.headline {
            Some(headline) if item.end <= headline => 0.4,
            _ => 1.0 / (1.0 + passed / HALVING_DISTANCE),
        };
        if score > 0.0 && score >= best.0 {
            best = (score, index);
        }
    }
    best.1
}

/// Climbs from the core to each ancestor that adds much prose and little else.
fn widen(page: &Page, tallies: &[Tally], core: usize) -> usize {
    let items = &page.outline.items;
    let mut region = core;
    for up in page.outline.path(core) {
        let (inner, outer) = (tallies[region], tallies[up]);
        let gain = outer.prose - inner.prose - NOISE_COST * (outer.noise - inner.noise);
        let leaves_body = inner.body > 0.0 && outer.body <= inner.body;
        let needed = if leaves_body { GAIN_OVER_BODY } else { GAIN };
        // A single paragraph is seldom the whole text.
        let is_fragment = inner.lines <= 1 && items[region].tag == Tag::P;
        if gain > needed * inner.prose.min(LONG_TEXT) || is_fragment {
            region = up;
        }
        if !matches!(page.labels[up], Label::Plain | Label::Trimming) {
            break;
        }
    }
    region
}

/// Climbs from the core to each ancestor that adds mostly its twins, however short they are.
fn series(page: &Page, tallies: &[Tally], core: usize) -> usize {
    let twins = twins(page, tallies, core);
    let mut region = core;
    for up in page.outline.path(core) {
        let added = twins[up] - twins[region];
        if added > 0.0 && added > TWIN_SHARE * (tallies[up].prose - tallies[region].prose) {
            region = up;
        }
        // Past the headline's own container, twins are other articles.
        if page.holds_headline(up) || page.labels[up] > Label::Trimming {
            break;
        }
    }
    region
}

/// By item, the prose in elements with the core's tag and classes: the posts of a thread, or the
/// pieces of an article.
fn twins(page: &Page, tallies: &[Tally], core: usize) -> Vec<f32> {
    let Outline { document, items, .. } = page.outline;
    let class = |item: usize| document.attr(items[item].node, "class").filter(|c| !c.is_empty());
    let mut twins = vec![0.0; items.len()];
    let whole = if items[core].tag == Tag::P { items[core].parent } else { core };
    let wrappers = page
        .outline
        .path(core)
        .take_while(|&up| up > 0 && tallies[up].prose <= tallies[whole].prose);
    let mut named = wrappers.filter_map(|up| Some((items[up].tag, class(up)?)));
    let Some((tag, name)) = named.next() else { return twins };
    for (index, item) in items.iter().enumerate().skip(1).rev() {
        let prose = tallies[index].prose;
        if item.tag == tag && prose > SENTENCE / 4.0 && class(index).is_some_and(|c| c == name) {
            twins[index] = prose;
        }
        if page.labels[index] == Label::Plain {
            twins[item.parent] += twins[index];
        }
    }
    twins
}
