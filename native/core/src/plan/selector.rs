//! Which keys a read takes. All its paths form one tree of names, which is walked folder by
//! folder: so a file is taken once, and a folder that can hold nothing is known at its door.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{Excluded, Included, Unbounded};

use trawl_store::{Object, Root};
use trawl_write::STAGING_PREFIX;

use super::sieve::{Partitions, Sieve};
use super::span::{common_prefix, past_prefix, split_name};
use crate::glob::{Pattern, Segment, Wildcard};
use crate::{Metrics, ReadOptions, Result};

/// Whether a file or folder of this name is some tool's bookkeeping, and not data.
pub fn is_bookkeeping(name: &str) -> bool {
    matches!(name, "_SUCCESS" | "_temporary" | "_spark_metadata" | "_delta_log")
        || [".", "_committed_", "_started_"].iter().any(|start| name.starts_with(start))
        || ["._COPYING_", "_$folder$"].iter().any(|end| name.ends_with(end))
}

pub(super) struct Selector {
    nodes: Vec<Node>,
    roots: BTreeMap<Root, usize>,
    recursive: bool,
    include_hidden: bool,
    pub sieve: Sieve,
}

/// A place in one or more patterns, and the names that may come next.
#[derive(Default)]
struct Node {
    names: BTreeMap<String, usize>,
    /// By their fixed starts, so that a name is tried against few of thousands.
    wildcards: BTreeMap<String, BTreeMap<Wildcard, usize>>,
    /// The lengths of those starts.
    lengths: BTreeSet<usize>,
    any_depth: Option<usize>,
    /// Each of `names`, bare and with a slash: where its keys start.
    starts: BTreeSet<String>,
    /// This is a `**`, which holds on in every folder below.
    repeats: bool,
    takes_file: bool,
    takes_folder: bool,
}

impl Node {
    /// The wildcards with whose fixed start `name` begins, and where they lead.
    fn wildcards_for(&self, name: &str) -> impl Iterator<Item = (&Wildcard, &usize)> {
        self.lengths.iter().filter_map(|&length| self.wildcards.get(name.get(..length)?)).flatten()
    }
}

/// What a folder gives because it, or one above it, was matched.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Gives {
    Nothing,
    OwnFiles,
    Everything,
}

/// How far the patterns have come at one folder.
#[derive(Clone, PartialEq)]
struct Progress {
    nodes: Vec<usize>,
    gives: Gives,
}

impl Selector {
    pub fn new(
        patterns: impl IntoIterator<Item = (Root, Pattern)>,
        options: &ReadOptions,
        sieve: Sieve,
    ) -> Self {
        let (recursive, include_hidden) = (options.recursive, options.include_hidden);
        let mut selector =
            Self { nodes: Vec::new(), roots: BTreeMap::new(), recursive, include_hidden, sieve };
        patterns.into_iter().for_each(|(root, pattern)| selector.add(root, pattern));
        selector
    }

    fn add(&mut self, root: Root, mut pattern: Pattern) {
        let only_folders = pattern.pop_if(|last| *last == Segment::Name(String::new())).is_some();
        let mut at = *self.roots.entry(root).or_insert(self.nodes.len());
        if at == self.nodes.len() {
            self.nodes.push(Node::default());
        }
        for segment in pattern {
            let (fresh, node) = (self.nodes.len(), &mut self.nodes[at]);
            let repeats = segment == Segment::AnyDepth;
            at = *match segment {
                Segment::Name(name) => {
                    node.starts.extend([format!("{name}/"), name.clone()]);
                    node.names.entry(name).or_insert(fresh)
                }
                Segment::Wildcard(wildcard) => {
                    let start = wildcard.prefix();
                    node.lengths.insert(start.len());
                    node.wildcards.entry(start).or_default().entry(wildcard).or_insert(fresh)
                }
                Segment::AnyDepth => node.any_depth.get_or_insert(fresh),
            };
            if at == fresh {
                self.nodes.push(Node { repeats, ..Node::default() });
            }
        }
        self.nodes[at].takes_folder = true;
        self.nodes[at].takes_file |= !only_folders;
    }

    /// Starts a walk over keys of `root`, which is fastest if they come in order.
    pub fn walk<'a>(&'a self, root: &'a Root) -> Walk<'a> {
        let progress = self.start(root);
        let partitions = self.sieve.partitions(root, "");
        let open = self.sieve.may_pass_below(root, "", &partitions) && self.is_open(&progress);
        let scopes = vec![Scope { end: 0, progress, partitions, open }];
        Walk { selector: self, root, folder: String::new(), scopes, tally: Tally::default() }
    }

    /// Whether the paths take from the folder `other` all that they take from `folder`.
    pub fn takes_as_much(&self, root: &Root, other: &str, folder: &str) -> bool {
        let progress = |folder: &str| {
            let enter = |above, name| self.enter(&above, name, self.hides(name));
            folder.split_terminator('/').fold(self.start(root), enter)
        };
        let (theirs, ours) = (progress(other), progress(folder));
        let is_followed = |node: &usize| theirs.nodes.contains(node) || !self.leads_on(*node);
        theirs.gives == Gives::Everything
            || theirs.gives >= ours.gives && ours.nodes.iter().all(is_followed)
    }

    fn hides(&self, name: &str) -> bool {
        if self.include_hidden { name.starts_with(STAGING_PREFIX) } else { is_bookkeeping(name) }
    }

    fn start(&self, root: &Root) -> Progress {
        self.arrive(self.roots.get(root).copied().into_iter().collect(), false)
    }

    fn enter(&self, above: &Progress, name: &str, hidden: bool) -> Progress {
        let mut nodes = Vec::new();
        for &at in &above.nodes {
            nodes.extend(self.children(at, name, hidden));
            nodes.extend((self.nodes[at].repeats && !hidden).then_some(at));
        }
        self.arrive(nodes, above.gives == Gives::Everything && !hidden)
    }

    fn arrive(&self, mut nodes: Vec<usize>, below_match: bool) -> Progress {
        for position in 0..nodes.len() {
            nodes.extend(self.nodes[nodes[position]].any_depth);
        }
        nodes.sort_unstable();
        nodes.dedup();
        let matched = below_match || nodes.iter().any(|&at| self.nodes[at].takes_folder);
        let gives = match (matched, self.recursive) {
            (false, _) => Gives::Nothing,
            (true, false) => Gives::OwnFiles,
            (true, true) => Gives::Everything,
        };
        Progress { nodes, gives }
    }

    /// Where `name` leads from a node. A hidden name must be spelt out, or at least its dot.
    fn children(&self, at: usize, name: &str, hidden: bool) -> impl Iterator<Item = usize> {
        let node = &self.nodes[at];
        let may_show = move |wildcard: &Wildcard| {
            !hidden || wildcard.starts_with_dot() && !name.starts_with(STAGING_PREFIX)
        };
        let matching =
            node.wildcards_for(name).filter(move |(w, _)| may_show(w) && w.matches(name));
        node.names.get(name).into_iter().chain(matching.map(|(_, child)| child)).copied()
    }

    fn leads_on(&self, at: usize) -> bool {
        let node = &self.nodes[at];
        node.repeats || !node.names.is_empty() || !node.wildcards.is_empty()
    }

    fn is_open(&self, progress: &Progress) -> bool {
        progress.gives > Gives::Nothing || progress.nodes.iter().any(|&at| self.leads_on(at))
    }

    fn takes_file(&self, progress: &Progress, name: &str, hidden: bool) -> bool {
        let takes = |&at| self.children(at, name, hidden).any(|child| self.nodes[child].takes_file);
        progress.gives > Gives::Nothing && !hidden || progress.nodes.iter().any(takes)
    }

    /// Whether any name at all may lead to a file.
    fn is_wide(&self, progress: &Progress) -> bool {
        progress.gives > Gives::Nothing || progress.nodes.iter().any(|&at| self.nodes[at].repeats)
    }

    /// Inside a folder: a text from `from` up, below which nothing is taken.
    fn seek(&self, progress: &Progress, from: &str) -> Option<String> {
        if self.is_wide(progress) {
            return Some(from.into());
        }
        let nodes = progress.nodes.iter().map(|&at| &self.nodes[at]);
        let candidates = nodes.flat_map(|node| {
            let named = node.starts.range::<str, _>((Included(from), Unbounded)).next();
            let later = node.wildcards.range::<str, _>((Excluded(from), Unbounded)).next();
            let fixed = named.into_iter().chain(later.map(|(start, _)| start)).cloned();
            node.wildcards_for(from).filter_map(|(wildcard, _)| wildcard.seek(from)).chain(fixed)
        });
        candidates.min()
    }
}

/// What a walk has met besides the files that it took.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub(super) struct Tally {
    /// Bookkeeping, and the subfolders of a lookup that is not recursive.
    pub skipped: u64,
    /// Files in a manifest that do not exist, with `ignoreMissingFiles`.
    pub missing: u64,
    /// The paths matched something, though it may have been empty or turned down.
    pub matched: bool,
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.skipped += other.skipped;
        self.missing += other.missing;
        self.matched |= other.matched;
    }

    pub fn report(&self, metrics: &Metrics) {
        metrics.skipped.add(self.skipped);
        metrics.missing.add(self.missing);
    }
}

/// Remembers the folders of the last key, which the next one mostly shares.
pub(super) struct Walk<'a> {
    selector: &'a Selector,
    root: &'a Root,
    folder: String,
    /// From the root down to `folder`. Only the last may be shut.
    scopes: Vec<Scope>,
    pub tally: Tally,
}

struct Scope {
    /// The length of this folder's key.
    end: usize,
    progress: Progress,
    partitions: Partitions,
    /// Something below it may be taken.
    open: bool,
}

/// Where a listing goes on.
pub(super) struct Resume {
    pub from: String,
    /// The shut folder that was stepped over, if its neighbours must be looked at one by one.
    pub over: Option<String>,
}

impl Walk<'_> {
    /// Those of `objects` that are taken.
    pub fn taken(&mut self, objects: Vec<Object>) -> Result<Vec<Object>> {
        let judge = |object| self.takes(&object).map(|taken| taken.then_some(object)).transpose();
        objects.into_iter().filter_map(judge).collect()
    }

    pub fn takes(&mut self, object: &Object) -> Result<bool> {
        let (folder, name) = split_name(&object.key);
        if !self.enters(folder) {
            return Ok(false);
        }
        let (selector, scope) = (self.selector, &self.scopes[self.scopes.len() - 1]);
        if name.is_empty() {
            self.tally.skipped += u64::from(scope.progress.gives > Gives::Nothing);
            return Ok(false);
        }
        let hidden = selector.hides(name);
        let taken = selector.takes_file(&scope.progress, name, hidden);
        let skipped = !taken && hidden && selector.takes_file(&scope.progress, name, false);
        self.tally.add(Tally { skipped: skipped.into(), matched: taken || skipped, missing: 0 });
        Ok(taken && selector.sieve.passes(self.root, object, &scope.partitions)?)
    }

    /// Moves to `folder`, and says whether anything below it may be taken.
    pub fn enters(&mut self, folder: &str) -> bool {
        let selector = self.selector;
        while !folder.starts_with(&self.folder) {
            self.scopes.pop();
            self.folder.truncate(self.scope().end);
        }
        for name in folder[self.folder.len()..].split_terminator('/') {
            let above = &self.scopes[self.scopes.len() - 1];
            if !above.open {
                break;
            }
            self.folder.extend([name, "/"]);
            let hidden = selector.hides(name);
            let progress = selector.enter(&above.progress, name, hidden);
            let partitions = match name.contains('=') {
                true => selector.sieve.partitions(self.root, &self.folder),
                false => above.partitions.clone(),
            };
            let wanted = selector.is_open(&progress);
            let skipped = !wanted
                && (above.progress.gives > Gives::Nothing
                    || hidden && selector.is_open(&selector.enter(&above.progress, name, false)));
            let matched = progress.gives > Gives::Nothing;
            self.tally.add(Tally { skipped: skipped.into(), matched, missing: 0 });
            let open =
                wanted && selector.sieve.may_pass_below(self.root, &self.folder, &partitions);
            self.scopes.push(Scope { end: self.folder.len(), progress, partitions, open });
        }
        self.scope().open
    }

    /// What every name that matters in `folder` starts with.
    pub fn shared_start(&mut self, folder: &str) -> String {
        let selector = self.selector;
        if !self.enters(folder) || selector.is_wide(&self.scope().progress) {
            return String::new();
        }
        let nodes = self.scope().progress.nodes.iter().map(|&at| &selector.nodes[at]);
        let starts = nodes.flat_map(|node| {
            let (names, wildcards) = (node.names.keys(), node.wildcards.keys());
            [names.clone().next(), names.max(), wildcards.clone().next(), wildcards.max()]
                .into_iter()
                .flatten()
        });
        starts.map(String::as_str).reduce(common_prefix).unwrap_or_default().into()
    }

    /// Steps from `from` over the keys that cannot be taken. `None` if no later one can.
    pub fn seek(&mut self, mut from: String) -> Option<Resume> {
        let mut over = None;
        loop {
            let (folder, name) = split_name(&from);
            let open = self.enters(folder);
            match open.then(|| self.selector.seek(&self.scope().progress, name)).flatten() {
                Some(next) if next == name => return Some(Resume { from, over }),
                Some(next) => (from, over) = (format!("{folder}{next}"), None),
                None => {
                    from = past_prefix(&self.folder)?;
                    over = (!open).then(|| self.folder.clone());
                }
            }
        }
    }

    fn scope(&self) -> &Scope {
        &self.scopes[self.scopes.len() - 1]
    }
}
