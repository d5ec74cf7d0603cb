//! Runs the examples in the docs. `WRITE_DOCS=1` updates their recorded output.

use crate::support::{ClusterFixture, WorkingDirectory};
use std::{env, fs};

const DOCS_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

fn read_page(name: &str) -> String {
    fs::read_to_string(format!("{DOCS_DIRECTORY}/{name}")).unwrap()
}

fn extract_code_blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let all_blocks = page.split("```").skip(1).step_by(2);
    let blocks: Vec<_> =
        all_blocks.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect();
    assert!(!blocks.is_empty(), "the page has no {language} block");
    blocks
}

#[test]
fn transcripts_match_command_output() {
    let page = read_page("cli.md");
    let directory = WorkingDirectory::new()
        .with_file("halfopen.toml", extract_code_blocks(&page, "toml")[0])
        .with_file("calls.csv", include_str!("../data/calls.csv"));
    let mut updated_page = page.clone();
    for block in extract_code_blocks(&page, "console") {
        let command_line = block.lines().next().unwrap();
        let output = directory.run_text(command_line.strip_prefix("$ halfopen").unwrap());
        updated_page = updated_page.replace(block, &format!("{command_line}\n{output}"));
    }
    if env::var_os("WRITE_DOCS").is_some() {
        return fs::write(format!("{DOCS_DIRECTORY}/cli.md"), updated_page).unwrap();
    }
    assert!(updated_page == page, "docs/cli.md is out of date: run `make cli-docs`");
}

#[test]
fn cluster_examples_succeed() {
    let cluster = ClusterFixture::new();
    let _node = cluster.start_node("pod-a");
    for command_line in extract_code_blocks(&read_page("cli.md"), "sh")[0].lines() {
        let args = command_line.strip_prefix("halfopen").unwrap();
        WorkingDirectory::new().run_text(&format!("{args} --cluster {}", cluster.url));
    }
}

#[test]
fn import_example_produces_valid_config() {
    let page = read_page("migrating.md");
    let mut blocks = extract_code_blocks(&page, "sh").into_iter();
    let example = blocks.find_map(|block| block.strip_prefix("halfopen")).unwrap();
    let (args, output_name) = example.trim().split_once(" > ").unwrap();
    let directory = WorkingDirectory::new()
        .with_file("application.yml", include_str!("../data/application.yml"));
    let toml = directory.run_text(args);
    directory.with_file(output_name, toml).run_text(&format!("check {output_name}"));
}
