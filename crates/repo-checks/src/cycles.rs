//! Finds and describes the cycles in a graph of imports.

use pathfinding::directed::bfs::bfs_loop;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

#[derive(Clone)]
pub struct SourceFile {
    pub path: PathBuf,
    /// The Rust module that the file defines, starting with `crate`. Empty for a header.
    pub module_path: Vec<String>,
}

/// A dependency of one file on another.
pub struct Import {
    pub from: SourceFile,
    pub to: SourceFile,
    /// The Rust path or header name, as `from` spells it.
    pub name: String,
}

impl fmt::Display for Import {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { from, to, name } = self;
        write!(formatter, "{} imports `{name}` from {}", from.path.display(), to.path.display())
    }
}

/// Returns one report for each cycle between files.
pub fn describe_file_cycles(imports: &[Import]) -> Vec<String> {
    let mut graph = Graph::default();
    for import in imports {
        let [from, to] = [&import.from, &import.to].map(|file| file.path.display().to_string());
        graph.add_edge(from, to, import);
    }
    graph.find_cycles().iter().map(|cycle| graph.describe_cycle("file", cycle)).collect()
}

/// Returns one report for each cycle between the children of a module, where a child includes all
/// of its descendants. Omits the cycles that are also file cycles.
pub fn describe_module_cycles(imports: &[Import]) -> Vec<String> {
    let mut graphs_by_parent = BTreeMap::<_, Graph>::new();
    for import in imports {
        let (from, to) = (&import.from.module_path, &import.to.module_path);
        let parent_depth = from.iter().zip(to).take_while(|(left, right)| left == right).count();
        let [from_child, to_child] =
            [from, to].map(|path| path[..path.len().min(parent_depth + 1)].join("::"));
        let graph = graphs_by_parent.entry(&from[..parent_depth]).or_default();
        graph.add_edge(from_child, to_child, import);
    }
    let mut reports = Vec::new();
    for graph in graphs_by_parent.values() {
        let cycles = graph.find_cycles().into_iter().filter(|cycle| !graph.is_file_cycle(cycle));
        reports.extend(cycles.map(|cycle| graph.describe_cycle("module", &cycle)));
    }
    reports
}

/// A directed graph that stores, for each edge, the first import that caused it.
#[derive(Default)]
struct Graph<'a> {
    edges: BTreeMap<String, BTreeMap<String, &'a Import>>,
}

impl<'a> Graph<'a> {
    fn add_edge(&mut self, from: String, to: String, import: &'a Import) {
        if from != to {
            self.edges.entry(from).or_default().entry(to).or_insert(import);
        }
    }

    /// Returns the shortest cycle through each node that is on one. A cycle starts and ends with
    /// its smallest node, so that its rotations are equal.
    fn find_cycles(&self) -> BTreeSet<Vec<&String>> {
        let list_successors =
            |node: &&String| self.edges.get(*node).into_iter().flat_map(BTreeMap::keys);
        let normalize_cycle = |mut cycle: Vec<_>| {
            cycle.pop();
            let start_index = (0..cycle.len()).min_by_key(|&index| cycle[index]).unwrap_or(0);
            cycle.rotate_left(start_index);
            cycle.push(cycle[0]);
            cycle
        };
        let cycles = self.edges.keys().filter_map(|node| bfs_loop(&node, list_successors));
        cycles.map(normalize_cycle).collect()
    }

    fn list_imports(&self, cycle: &[&String]) -> Vec<&Import> {
        cycle.array_windows().map(|&[from, to]| self.edges[from][to]).collect()
    }

    fn is_file_cycle(&self, cycle: &[&String]) -> bool {
        let imports = self.list_imports(cycle);
        let next_imports = imports.iter().cycle().skip(1);
        imports.iter().zip(next_imports).all(|(import, next)| import.to.path == next.from.path)
    }

    fn describe_cycle(&self, node_kind: &str, cycle: &[&String]) -> String {
        let nodes: Vec<_> = cycle.iter().map(|node| node.as_str()).collect();
        let imports: String =
            self.list_imports(cycle).iter().map(|import| format!("\n    {import}")).collect();
        format!("{node_kind} cycle: {}{imports}", nodes.join(" -> "))
    }
}
