//! Writes the results in `target/bench` into `docs/performance.md`, its chart and the README.

use crate::results::read_rows;
use crate::{headline, table};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

const REPOSITORY_ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// Each has a `target/bench/{language}.csv`.
const LANGUAGES: [&str; 3] = ["rust", "go", "java"];
/// Each is copied verbatim from `target/bench/{section}.md`.
const MARKDOWN_SECTIONS: [&str; 4] = ["machine", "latency", "registry", "cli"];

pub fn update_docs() -> Result<()> {
    let root = Path::new(REPOSITORY_ROOT);
    let (results_directory, page) = (root.join("target/bench"), root.join("docs/performance.md"));
    let mut rows_by_language = BTreeMap::new();
    for language in LANGUAGES {
        let rows = read_rows(&results_directory.join(format!("{language}.csv")))?;
        rows_by_language.insert(language, rows);
    }
    // Precedes all writes, because it fails on the results of a filtered run.
    let headline_rows = headline::select_rows(&rows_by_language)?;
    fs::write(page.with_extension("svg"), headline::render_chart(&headline_rows)?)?;
    replace_section(&root.join("README.md"), "headline", &headline::render_table(&headline_rows)?)?;
    for (language, rows) in &rows_by_language {
        replace_section(&page, language, &table::render_table(language, rows)?)?;
    }
    for section in MARKDOWN_SECTIONS {
        replace_section(
            &page,
            section,
            &read_text(&results_directory.join(format!("{section}.md")))?,
        )?;
    }
    Ok(())
}

/// Replaces the text between `<!-- name -->` and `<!-- /name -->` in the file at `path`.
fn replace_section(path: &Path, name: &str, contents: &str) -> Result<()> {
    let mut text = read_text(path)?;
    let (start_marker, end_marker) = (format!("<!-- {name} -->\n"), format!("<!-- /{name} -->"));
    let (start, end) = (text.find(&start_marker).zip(text.find(&end_marker)))
        .with_context(|| format!("{} has no markers for the section {name}", path.display()))?;
    text.replace_range(start + start_marker.len()..end, contents);
    Ok(fs::write(path, text)?)
}

fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
