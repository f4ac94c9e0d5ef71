//! Turns parsed selectors into [`Test`]s.

use selectors::attr::{NamespaceConstraint, ParsedAttrSelectorOperation};
use selectors::parser::{Combinator, Component, NthSelectorData};

use super::syntax::{self, Grammar, PseudoClass, SelectorError, SelectorList};
use super::{Alternative, Compound, Leg, Memo, Nth, Reach, Relation, Selector, Test, ValueTest};
use crate::tag::Tag;

type Parsed = selectors::parser::Selector<Grammar>;
type Result<T> = std::result::Result<T, SelectorError>;

/// Matching recurses once for each combinator and bracket of a selector.
const MAX_STEPS: usize = 100;

pub fn compile(list: &SelectorList) -> Result<Selector> {
    let mut compiler = Compiler { memos: 0, steps: 0 };
    let alternatives = list.slice().iter().map(|selector| compiler.alternative(selector));
    Ok(Selector { alternatives: alternatives.collect::<Result<_>>()?, memos: compiler.memos })
}

/// The compounds of a selector from left to right, and the combinators between them.
fn split(selector: &Parsed) -> (Vec<&[Component<Grammar>]>, Vec<Combinator>) {
    // The crate reads `p` as `:scope p`, but a selector's left part may lie outside the scope.
    let ([
        components @ ..,
        Component::Combinator(Combinator::Descendant),
        Component::ImplicitScope,
    ]
    | components) = selector.iter_raw_match_order().as_slice();
    let combinators = components.iter().rev().filter_map(Component::as_combinator);
    (components.rsplit(Component::is_combinator).collect(), combinators.collect())
}

fn refuse<T>(message: String) -> Result<T> {
    Err(SelectorError { position: 0, message })
}

struct Compiler {
    memos: usize,
    /// The combinators and brackets around what is being compiled.
    steps: usize,
}

impl Compiler {
    fn memo(&mut self, tests: &[Compound]) -> Memo {
        self.memos += 1;
        Memo { index: self.memos - 1, scoped: tests.iter().flatten().any(Test::uses_scope) }
    }

    fn related(&mut self, relation: Relation, compound: Compound) -> Test {
        if relation == Relation::Earlier && matches!(compound[..], [Test::Scope]) {
            return Test::AfterScope;
        }
        let memo = self.memo(std::slice::from_ref(&compound));
        Test::Related(relation, compound, memo)
    }

    fn compounds(&mut self, compounds: &[&[Component<Grammar>]]) -> Result<Vec<Compound>> {
        self.steps += compounds.len();
        if self.steps > MAX_STEPS {
            return refuse(format!("a selector may chain at most {MAX_STEPS} steps"));
        }
        let compiled = compounds.iter().map(|components| self.compound(components)).collect();
        self.steps -= compounds.len();
        compiled
    }

    fn alternative(&mut self, selector: &Parsed) -> Result<Alternative> {
        let (compounds, combinators) = split(selector);
        let mut compounds = self.compounds(&compounds)?;
        let is_scope = |tests: &Compound| tests.iter().any(|test| matches!(test, Test::Scope));
        let (mut reach, mut legs) = (Reach::Inside, Vec::new());
        if let Some(scope) = compounds.iter().position(is_scope) {
            let is_later = |step: &usize| combinators[*step] == Combinator::LaterSibling;
            // The last compound that is the scope or its sibling.
            let mut last =
                scope + combinators[scope..].iter().take_while(|step| step.is_sibling()).count();
            if !compounds[scope + 1..].iter().flatten().any(Test::uses_scope) {
                for step in (scope..last).rev().filter(is_later) {
                    let mut leg = compounds.split_off(step + 1);
                    leg[0].insert(0, Test::AfterScope);
                    let compound = self.chain(leg, &combinators[step + 1..]);
                    legs.insert(0, Leg { compound, next_siblings: last - step - 1 });
                    last = step;
                }
            }
            reach = match last - scope {
                0 if scope + 1 == compounds.len() => Reach::Itself,
                0 => Reach::Inside,
                _ if (scope..last).any(|step| is_later(&step)) => Reach::LaterSiblings,
                count => Reach::NextSiblings(count),
            };
        }
        Ok(Alternative { compound: self.chain(compounds, &combinators), reach, legs })
    }

    fn selector(&mut self, selector: &Parsed) -> Result<Compound> {
        let (compounds, combinators) = split(selector);
        let compounds = self.compounds(&compounds)?;
        Ok(self.chain(compounds, &combinators))
    }

    /// The tests on the rightmost element, which look back towards the leftmost.
    fn chain(&mut self, compounds: Vec<Compound>, combinators: &[Combinator]) -> Compound {
        let mut compounds = compounds.into_iter();
        let leftmost = compounds.next().unwrap_or_default();
        compounds.zip(combinators).fold(leftmost, |left, (mut right, &combinator)| {
            right.push(self.related(relations(combinator).0, left));
            right
        })
    }

    /// The tests on the element that `:has()` is about, which look on towards the rightmost.
    fn relative_selector(&mut self, selector: &Parsed) -> Result<Compound> {
        let (compounds, combinators) = split(selector);
        let mut compounds = self.compounds(&compounds)?.into_iter().rev();
        let rightmost = compounds.next().unwrap_or_default();
        let steps = compounds.zip(combinators.into_iter().rev());
        Ok(steps.fold(rightmost, |right, (mut left, combinator)| {
            left.push(self.related(relations(combinator).1, right));
            left
        }))
    }

    fn list(&mut self, selectors: &[Parsed]) -> Result<Vec<Compound>> {
        selectors.iter().map(|selector| self.selector(selector)).collect()
    }

    fn compound(&mut self, components: &[Component<Grammar>]) -> Result<Compound> {
        let mut tests = Vec::new();
        for component in components {
            let test = match component {
                Component::ExplicitUniversalType
                | Component::ExplicitAnyNamespace
                | Component::RelativeSelectorAnchor => continue,
                Component::LocalName(name) => match Tag::from_name(&name.name.0) {
                    Tag::Other => Test::Name(name.name.0.clone()),
                    tag => Test::Tag(tag),
                },
                Component::ID(id) => Test::Id(id.0.clone()),
                Component::Class(class) => Test::Class(class.0.clone()),
                Component::AttributeInNoNamespaceExists { local_name, .. } => {
                    Test::Attribute { name: local_name.0.clone(), value: None }
                }
                Component::AttributeInNoNamespace {
                    local_name,
                    operator,
                    value,
                    case_sensitivity,
                } => {
                    let (operator, case) = (*operator, *case_sensitivity);
                    let value = Some(ValueTest { operator, expected: value.0.clone(), case });
                    Test::Attribute { name: local_name.0.clone(), value }
                }
                Component::AttributeOther(test)
                    if !matches!(test.namespace, Some(NamespaceConstraint::Any)) =>
                {
                    let value = match test.operation.clone() {
                        ParsedAttrSelectorOperation::Exists => None,
                        ParsedAttrSelectorOperation::WithValue {
                            operator,
                            case_sensitivity,
                            value,
                        } => {
                            Some(ValueTest { operator, expected: value.0, case: case_sensitivity })
                        }
                    };
                    Test::Attribute { name: test.local_name.0.clone(), value }
                }
                Component::Root => Test::Root,
                Component::Empty => Test::Empty,
                Component::Scope | Component::ImplicitScope => Test::Scope,
                Component::Negation(list) => Test::Not(self.list(list.slice())?),
                Component::Is(list) | Component::Where(list) => Test::Any(self.list(list.slice())?),
                Component::Has(list) => {
                    let list =
                        list.iter().map(|relative| self.relative_selector(&relative.selector));
                    Test::Any(list.collect::<Result<_>>()?)
                }
                Component::Nth(nth) if nth.ty.is_only() => {
                    let of_type = nth.ty.is_of_type();
                    tests.push(self.nth(&NthSelectorData::first(of_type), vec![]));
                    self.nth(&NthSelectorData::last(of_type), vec![])
                }
                Component::Nth(nth) => self.nth(nth, vec![]),
                Component::NthOf(nth) => {
                    let among = self.list(nth.selectors())?;
                    self.nth(nth.nth_data(), among)
                }
                Component::NonTSPseudoClass(class) => match class {
                    PseudoClass::Contains(text) => Test::Contains(text.clone()),
                    PseudoClass::Language(ranges) => Test::Language(ranges.clone(), self.memo(&[])),
                    PseudoClass::Alias(css) => Test::Any(self.list(syntax::parse(css)?.slice())?),
                },
                _ => {
                    return refuse(
                        "namespaces are not supported; write a name as the page does, as in \
                         `[xlink\\:href]`"
                            .to_owned(),
                    );
                }
            };
            tests.push(test);
        }
        tests.sort_by_key(Test::cost);
        Ok(tests)
    }

    fn nth(&mut self, nth: &NthSelectorData, among: Vec<Compound>) -> Test {
        let (from_end, of_type) = (nth.ty.is_from_end(), nth.ty.is_of_type());
        if nth.is_simple_edge() && among.is_empty() {
            let side = if from_end { Relation::Next } else { Relation::Previous };
            return Test::Not(vec![vec![self.related(side, vec![])]]);
        }
        let memo = self.memo(&among);
        Test::Nth(Nth { positions: nth.an_plus_b, from_end, of_type, among }, memo)
    }
}

/// What the left element is to the right one, and the right to the left.
fn relations(combinator: Combinator) -> (Relation, Relation) {
    match combinator {
        Combinator::Child => (Relation::Parent, Relation::Child),
        Combinator::NextSibling => (Relation::Previous, Relation::Next),
        Combinator::LaterSibling => (Relation::Earlier, Relation::Later),
        // The others come only with pseudo-elements, which the grammar refuses.
        _ => (Relation::Ancestor, Relation::Descendant),
    }
}

impl Test {
    fn cost(&self) -> u8 {
        match self {
            Test::Tag(_) | Test::Name(_) | Test::Root | Test::Scope | Test::AfterScope => 0,
            Test::Id(_) | Test::Class(_) | Test::Attribute { .. } | Test::Empty => 1,
            Test::Contains(_) => 3,
            _ => 2,
        }
    }

    fn uses_scope(&self) -> bool {
        match self {
            Test::Scope | Test::AfterScope => true,
            Test::Any(list) | Test::Not(list) => list.iter().flatten().any(Test::uses_scope),
            Test::Nth(_, memo) | Test::Related(_, _, memo) => memo.scoped,
            _ => false,
        }
    }
}
