//! Decides whether an element passes a [`Test`].

use std::collections::HashMap;
use std::iter::successors;

use selectors::attr::{CaseSensitivity, ParsedCaseSensitivity};

use super::{Compound, Memo, Nth, Relation, Test, ValueTest};
use crate::tag::Tag;
use crate::tree::{Document, Kind, NodeId};

/// What matching has learnt about a page.
#[derive(Default)]
pub struct Knowledge {
    /// For each memo and node: the era in which the answer was found, doubled, plus the answer.
    /// So a new page or scope needs a new era, and no clearing.
    answers: Vec<Vec<u32>>,
    page_era: u32,
    scope_era: u32,
    pub scoped_steps: usize,
    /// All the page's text, if `:contains` has needed it, and where in it each node starts.
    text: String,
    text_starts: Vec<usize>,
}

impl Knowledge {
    pub fn begin_page(&mut self, memos: usize) {
        self.answers.resize_with(memos, Vec::new);
        self.text_starts.clear();
        self.begin_scope();
        self.page_era = self.scope_era;
    }

    pub fn begin_scope(&mut self) {
        if self.scope_era == u32::MAX / 2 {
            self.answers.iter_mut().for_each(Vec::clear);
            (self.page_era, self.scope_era) = (1, 1);
        }
        self.scope_era += 1;
    }
}

pub struct Matcher<'a> {
    pub document: Document<'a>,
    pub scope: NodeId,
    pub knowledge: &'a mut Knowledge,
    /// Where the memos of the selector being matched start.
    pub first_memo: usize,
}

impl Matcher<'_> {
    #[inline(always)]
    pub fn passes(&mut self, compound: &[Test], element: NodeId) -> bool {
        compound.iter().all(|test| match test {
            Test::Tag(tag) => self.document.tag(element) == *tag,
            Test::Attribute { name, value } => has_attribute(&self.document, element, name, value),
            test => self.passes_test(test, element),
        })
    }

    fn passes_any(&mut self, list: &[Compound], element: NodeId) -> bool {
        list.iter().any(|compound| self.passes(compound, element))
    }

    fn passes_test(&mut self, test: &Test, element: NodeId) -> bool {
        let document = &self.document;
        match test {
            Test::Tag(tag) => document.tag(element) == *tag,
            Test::Name(name) => {
                document.tag(element) == Tag::Other
                    && document.written_name(element).eq_ignore_ascii_case(name)
            }
            Test::Id(id) => document
                .attr(element, "id")
                .is_some_and(|own| self.is_same_name(own.as_bytes(), id)),
            Test::Class(class) => {
                let classes = document.raw_attrs(element).find(|attribute| attribute.is("class"));
                classes.is_some_and(|classes| classes.any_word(|own| self.is_same_name(own, class)))
            }
            Test::Attribute { name, value } => has_attribute(document, element, name, value),
            Test::Root => document.parent(element) == Some(NodeId::ROOT),
            Test::Empty => {
                document.children(element).all(|child| document.kind(child) == Kind::Comment)
            }
            Test::Scope => element == self.scope,
            Test::AfterScope => {
                element > self.scope && document.parent(element) == document.parent(self.scope)
            }
            Test::Contains(text) => holds(self.text_of(element), text),
            Test::Language(ranges, memo) => {
                self.search(Some(element), Relation::Parent, *memo, |matcher, element| {
                    let language = matcher.document.attr(element, "lang")?;
                    Some(ranges.iter().any(|range| is_in_range(&language, range)))
                })
            }
            Test::Any(list) => self.passes_any(list, element),
            Test::Not(list) => !self.passes_any(list, element),
            Test::Nth(nth, memo) => self.is_nth(nth, *memo, element),
            Test::Related(relation, compound, memo) => {
                self.has_related(*relation, compound, *memo, element)
            }
        }
    }

    /// Compares classes or ids.
    fn is_same_name(&self, own: &[u8], name: &str) -> bool {
        if self.document.quirks {
            own.eq_ignore_ascii_case(name.as_bytes())
        } else {
            own == name.as_bytes()
        }
    }

    fn has_related(
        &mut self,
        relation: Relation,
        tests: &[Test],
        memo: Memo,
        element: NodeId,
    ) -> bool {
        let document = self.document;
        let step = match relation {
            Relation::Previous | Relation::Next => {
                return neighbour(&document, element, relation)
                    .is_some_and(|n| self.passes(tests, n));
            }
            Relation::Child => {
                let mut children = document.children(element);
                return children.any(|n| is_element(&document, n) && self.passes(tests, n));
            }
            Relation::Descendant => return self.has_descendant(tests, memo, element),
            Relation::Parent | Relation::Ancestor => Relation::Parent,
            Relation::Earlier => Relation::Previous,
            Relation::Later => Relation::Next,
        };
        let ends_at_scope = relation == Relation::Earlier && memo.scoped && follows_scope(tests);
        self.search(neighbour(&document, element, step), step, memo, |matcher, element| {
            if ends_at_scope && element < matcher.scope {
                return Some(false);
            }
            let passes = matcher.passes(tests, element);
            (passes || relation == Relation::Parent).then_some(passes)
        })
    }

    /// Steps on from `first` until `decide` answers for an element. That answer, or else false,
    /// is remembered for every element on the way.
    fn search(
        &mut self,
        first: Option<NodeId>,
        step: Relation,
        memo: Memo,
        decide: impl Fn(&mut Self, NodeId) -> Option<bool>,
    ) -> bool {
        let document = self.document;
        let way = || successors(first, |&element| neighbour(&document, element, step));
        let (mut unknown, mut answer) = (0, None);
        let mut next = first;
        while let Some(element) = next {
            answer = self.recall(memo, element).or_else(|| {
                unknown += 1;
                decide(self, element)
            });
            next = if answer.is_some() { None } else { neighbour(&document, element, step) };
        }
        let answer = answer.unwrap_or(false);
        way().take(unknown).for_each(|element| self.remember(memo, element, answer));
        answer
    }

    /// The memo tells whether an element, or one below it, passes.
    fn has_descendant(&mut self, tests: &[Test], memo: Memo, element: NodeId) -> bool {
        let document = self.document;
        let mut next = document.following(element);
        while next < document.node(element).end {
            let node = next;
            next = document.following(node);
            if !is_element(&document, node) {
                continue;
            }
            match self.recall(memo, node) {
                Some(false) => next = document.node(node).end,
                // This stands unless a match turns up below the node, and mends it.
                None if !self.passes(tests, node) => self.remember(memo, node, false),
                _ => {
                    let above = document.ancestors(node).take_while(|&above| above != element);
                    above.chain([node]).for_each(|holder| self.remember(memo, holder, true));
                    return true;
                }
            }
        }
        false
    }

    /// Numbers all the element's siblings at once.
    fn is_nth(&mut self, nth: &Nth, memo: Memo, element: NodeId) -> bool {
        if let Some(answer) = self.recall(memo, element) {
            return answer;
        }
        let document = self.document;
        let mut siblings: Vec<_> = (document.children(document.node(element).parent))
            .filter(|&sibling| is_element(&document, sibling))
            .collect();
        if nth.from_end {
            siblings.reverse();
        }
        let (mut counts, mut counts_by_name) = ([0; 256], HashMap::new());
        for sibling in siblings {
            let count = match document.tag(sibling) {
                _ if !nth.of_type => &mut counts[0],
                Tag::Other => counts_by_name.entry(document.name(sibling)).or_insert(0),
                tag => &mut counts[tag as usize],
            };
            let counted = nth.among.is_empty() || self.passes_any(&nth.among, sibling);
            *count += i32::from(counted);
            self.remember(memo, sibling, counted && nth.positions.matches_index(*count));
        }
        self.recall(memo, element) == Some(true)
    }

    /// All text below the element, as the DOM's `textContent`.
    fn text_of(&mut self, element: NodeId) -> &str {
        let document = self.document;
        let Knowledge { text, text_starts, .. } = &mut *self.knowledge;
        if text_starts.is_empty() {
            text.clear();
            for node in document.descendants(NodeId::ROOT) {
                text_starts.resize(node.index() + 1, text.len());
                if document.kind(node) == Kind::Text {
                    text.push_str(&document.text(node));
                } else if document.tag(node) == Tag::Br {
                    text.push('\n');
                }
            }
            text_starts.resize(document.len() + 1, text.len());
        }
        &text[text_starts[element.index()]..text_starts[document.node(element).end.index()]]
    }

    fn era(&self, memo: Memo) -> u32 {
        if memo.scoped { self.knowledge.scope_era } else { self.knowledge.page_era }
    }

    fn recall(&self, memo: Memo, element: NodeId) -> Option<bool> {
        let entry = *self.knowledge.answers[self.first_memo + memo.index].get(element.index())?;
        (entry / 2 == self.era(memo)).then_some(entry % 2 == 1)
    }

    fn remember(&mut self, memo: Memo, element: NodeId, answer: bool) {
        self.knowledge.scoped_steps += usize::from(memo.scoped);
        let entry = 2 * self.era(memo) + u32::from(answer);
        let answers = &mut self.knowledge.answers[self.first_memo + memo.index];
        if answers.len() < self.document.len() {
            answers.resize(self.document.len(), 0);
        }
        answers[element.index()] = entry;
    }
}

#[inline]
fn has_attribute(
    document: &Document,
    element: NodeId,
    name: &str,
    test: &Option<ValueTest>,
) -> bool {
    document.raw_attrs(element).find(|attribute| attribute.is(name)).is_some_and(|attribute| {
        test.as_ref().is_none_or(|test| test.accepts(&attribute.value(), document.is_html(element)))
    })
}

/// Whether `text` holds `wanted`, where any run of white space equals any other. People copy a
/// phrase as they see it, and the page may wrap it or bind it with a no-break space.
fn holds(text: &str, wanted: &str) -> bool {
    let respaced = |text: &str| {
        let mut characters: Vec<_> =
            text.chars().map(|c| if c.is_whitespace() { ' ' } else { c }).collect();
        characters.dedup_by(|a, b| (*a, *b) == (' ', ' '));
        String::from_iter(characters)
    };
    text.contains(wanted)
        || wanted.contains(char::is_whitespace)
            && wanted.split_whitespace().all(|word| text.contains(word))
            && respaced(text).contains(&respaced(wanted))
}

/// Whether no element before the scope can pass the tests.
fn follows_scope(tests: &[Test]) -> bool {
    tests.iter().any(|test| match test {
        Test::Scope | Test::AfterScope => true,
        Test::Related(Relation::Previous | Relation::Earlier, tests, _) => follows_scope(tests),
        _ => false,
    })
}

fn is_element(document: &Document, node: NodeId) -> bool {
    document.kind(node) == Kind::Element
}

/// The parent element, or the previous or next element among the siblings.
pub fn neighbour(document: &Document, mut node: NodeId, step: Relation) -> Option<NodeId> {
    loop {
        node = match step {
            Relation::Previous => document.prev_sibling(node),
            Relation::Next => document.next_sibling(node),
            _ => document.parent(node),
        }?;
        if is_element(document, node) {
            return Some(node);
        }
    }
}

/// Whether a language such as `de-CH` is in a range such as `de`.
fn is_in_range(language: &str, range: &str) -> bool {
    let (mut subtags, mut wanted) = (language.split('-'), range.split('-'));
    let same = |subtag: &str, wanted: &str| {
        subtag.eq_ignore_ascii_case(wanted) || (wanted == "*" && !subtag.is_empty())
    };
    subtags.next().zip(wanted.next()).is_some_and(|(primary, wanted)| same(primary, wanted))
        && wanted.all(|wanted| wanted == "*" || subtags.any(|subtag| same(subtag, wanted)))
}

impl ValueTest {
    fn accepts(&self, value: &str, on_html_element: bool) -> bool {
        let case = match self.case {
            ParsedCaseSensitivity::AsciiCaseInsensitive => CaseSensitivity::AsciiCaseInsensitive,
            ParsedCaseSensitivity::AsciiCaseInsensitiveIfInHtmlElementInHtmlDocument
                if on_html_element =>
            {
                CaseSensitivity::AsciiCaseInsensitive
            }
            _ => CaseSensitivity::CaseSensitive,
        };
        self.operator.eval_str(value, &self.expected, case)
    }
}
