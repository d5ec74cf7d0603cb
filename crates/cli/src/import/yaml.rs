//! Flattens YAML into a list of properties with line numbers, as Spring does.

use anyhow::{Result, anyhow, bail, ensure};
use std::collections::HashMap;
use std::str::Chars;
use yaml_rust2::parser::{Event, Parser};

const MAX_PROPERTIES: usize = 1_000_000;
/// A property is visited once per nesting level, and this allows for 8 levels on average.
const MAX_PROPERTY_VISITS: usize = 8 * MAX_PROPERTIES;
const MAX_DEPTH: usize = 64;
/// The parser's anchor id for a node that has no anchor.
const NO_ANCHOR: usize = 0;

#[derive(Clone, Default)]
pub struct Property {
    pub path: Vec<String>,
    /// The items of a sequence are joined with commas. An empty mapping has an empty value.
    pub value: String,
    pub line_number: usize,
    /// Whether it came from a `<<` merge key, in which case the mapping may override it.
    pub is_merged: bool,
}

impl Property {
    /// Returns the path, joined with dots.
    pub fn get_key(&self) -> String {
        self.path.join(".")
    }
}

/// Returns the properties of each document. An error message starts with its line number.
pub fn parse_documents(text: &str) -> Result<Vec<Vec<Property>>> {
    let parser = Parser::new_from_str(text);
    let mut reader = PropertyReader { parser, anchors: HashMap::new(), visit_count: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.read_event()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart | Event::DocumentEnd, _) => {}
            (event, line_number) => documents.push(reader.read_node(event, line_number, 0)?),
        }
    }
}

struct PropertyReader<'a> {
    parser: Parser<Chars<'a>>,
    anchors: HashMap<usize, Vec<Property>>,
    visit_count: usize,
}

impl PropertyReader<'_> {
    /// Returns the next event and its line number.
    fn read_event(&mut self) -> Result<(Event, usize)> {
        match self.parser.next_token() {
            Ok((event, marker)) => Ok((event, marker.line())),
            Err(error) => Err(anyhow!("{}: {}", error.marker().line(), error.info())),
        }
    }

    /// Returns the properties of the node that `event` starts, with paths relative to that node.
    fn read_node(
        &mut self,
        event: Event,
        line_number: usize,
        depth: usize,
    ) -> Result<Vec<Property>> {
        ensure!(depth < MAX_DEPTH, "{line_number}: nesting exceeds {MAX_DEPTH} levels");
        let (anchor, mut properties) = match event {
            Event::Scalar(value, _, anchor, _) => {
                (anchor, vec![Property { value, line_number, ..Property::default() }])
            }
            Event::Alias(anchor) => {
                (NO_ANCHOR, self.anchors.get(&anchor).cloned().unwrap_or_default())
            }
            Event::SequenceStart(anchor, _) => (anchor, self.read_sequence(depth)?),
            Event::MappingStart(anchor, _) => (anchor, self.read_mapping(depth)?),
            _ => bail!("{line_number}: expected a value"),
        };
        if properties.is_empty() {
            properties.push(Property { line_number, ..Property::default() });
        }
        // Nested aliases expand exponentially.
        self.visit_count += properties.len();
        ensure!(
            self.visit_count < MAX_PROPERTY_VISITS,
            "{line_number}: more than {MAX_PROPERTIES} properties"
        );
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, properties.clone());
        }
        Ok(properties)
    }

    fn read_sequence(&mut self, depth: usize) -> Result<Vec<Property>> {
        let mut items = Vec::new();
        loop {
            match self.read_event()? {
                (Event::SequenceEnd, _) => break,
                (event, line_number) => {
                    items.push(self.read_node(event, line_number, depth + 1)?)
                }
            }
        }
        if items.iter().flatten().any(|property| !property.path.is_empty()) {
            // Reversed, because the first mapping under `<<` takes precedence.
            return Ok(items.into_iter().rev().flatten().collect());
        }
        let joined = items.into_iter().flatten().reduce(|mut joined, item| {
            joined.value.extend([",", &item.value]);
            joined
        });
        Ok(joined.into_iter().collect())
    }

    fn read_mapping(&mut self, depth: usize) -> Result<Vec<Property>> {
        let (mut merged, mut explicit) = (Vec::new(), Vec::new());
        loop {
            let (key, line_number) = match self.read_event()? {
                (Event::MappingEnd, _) => return Ok([merged, explicit].concat()),
                (Event::Scalar(key, ..), line_number) => (key, line_number),
                (_, line_number) => bail!("{line_number}: a mapping key must be a scalar"),
            };
            let (event, _) = self.read_event()?;
            let properties = self.read_node(event, line_number, depth + 1)?.into_iter();
            if key == "<<" {
                merged.extend(properties.map(|property| Property { is_merged: true, ..property }));
                continue;
            }
            explicit.extend(properties.map(|property| Property {
                line_number: if property.path.is_empty() {
                    line_number
                } else {
                    property.line_number
                },
                path: [split_key(&key), property.path].concat(),
                ..property
            }));
        }
    }
}

/// Splits `key` at each dot outside brackets: `instances[api.example]` has two segments.
fn split_key(key: &str) -> Vec<String> {
    let parts = key.split(['[', ']']).enumerate();
    // Parts with an odd index are inside brackets.
    let segments = parts.flat_map(|(index, part)| part.split(move |c| c == '.' && index % 2 == 0));
    segments.filter(|segment| !segment.is_empty()).map(str::to_owned).collect()
}
