//! The layout of the HTML page.

use super::escape::escape_html;
use super::plot::{Plot, PlotData};
use crate::table::Table;
use anyhow::{Context, Result};
use std::fmt::{self, Display, Formatter};
use std::fs;
use std::path::Path;

const CSS: &str = include_str!("page.css");

/// The fields are in display order.
pub struct Page<'a> {
    pub title: &'a str,
    pub summary: &'a str,
    pub main_table: &'a Table,
    pub plots: &'a [Plot],
    pub plot_data: PlotData<'a>,
    /// Tables with their headings.
    pub detail_tables: &'a [(String, Table)],
}

impl Page<'_> {
    pub fn write_file(&self, path: &Path) -> Result<()> {
        fs::write(path, self.to_string()).with_context(|| path.display().to_string())
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (title, summary) = (escape_html(self.title), escape_html(self.summary));
        write!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{CSS}</style>
<h1>{title}</h1>
<p>{summary}</p>
"#
        )?;
        write_table(f, None, self.main_table)?;
        write!(f, r#"<div><div class="legend">"#)?;
        self.plot_data.write_legend(f)?;
        writeln!(f, r#"</div><div class="plots">"#)?;
        self.plots.iter().try_for_each(|plot| plot.write_figure(f, &self.plot_data))?;
        writeln!(f, "</div></div>")?;
        self.detail_tables
            .iter()
            .try_for_each(|(heading, table)| write_table(f, Some(heading), table))
    }
}

fn write_table(f: &mut Formatter<'_>, heading: Option<&str>, table: &Table) -> fmt::Result {
    write!(f, "<section>")?;
    if let Some(heading) = heading {
        write!(f, "<h2>{}</h2>", escape_html(heading))?;
    }
    write!(f, "<table{}>", if table.is_numeric { r#" class="numeric""# } else { "" })?;
    for (row_index, row) in table.rows.iter().enumerate() {
        let tag = if row_index == 0 { "th" } else { "td" };
        let is_group_heading = row[1..].iter().all(String::is_empty);
        write!(f, "\n<tr{}>", if is_group_heading { r#" class="group""# } else { "" })?;
        row.iter().try_for_each(|cell| write!(f, "<{tag}>{}</{tag}>", escape_html(cell)))?;
    }
    writeln!(f, "</table></section>")
}
