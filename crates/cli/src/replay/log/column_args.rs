//! The flags that describe a log's columns, and column detection for fields without a flag.

use super::columns::{Column, Columns, Field, TimeUnit};
use crate::format::format_name_list;
use anyhow::{Result, bail};

#[derive(clap::Args)]
#[command(next_help_heading = "Columns")]
pub struct ColumnArgs {
    /// The column of start times, in RFC 3339 or Unix time. In JSON, a.b is a nested field
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// The column of results: an HTTP status, or success, failure, timeout or ignored
    #[arg(long, visible_alias = "outcome", value_name = "NAME")]
    status: Option<String>,
    /// The column of call durations. An empty name disables it
    #[arg(long, value_name = "NAME")]
    duration: Option<String>,
    /// The column of keys (tenant, host or route), each with its own breaker. An empty name disables it
    #[arg(long, value_name = "NAME")]
    key: Option<String>,
    /// The time column contains end times
    #[arg(long)]
    pub time_is_end: bool,
    /// The unit of numeric times that are not Unix times after 2001
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<TimeUnit>,
    /// A strptime format for the time column, such as '%d/%b/%Y:%H:%M:%S %z'
    #[arg(long, value_name = "FORMAT")]
    pub time_format: Option<String>,
    /// The unit of numeric durations, if the column name has none
    #[arg(long, value_name = "UNIT")]
    pub duration_unit: Option<TimeUnit>,
    /// Status values to count as successes
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_negative_numbers = true)]
    pub success: Vec<String>,
    /// Status values to count as failures
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_negative_numbers = true)]
    pub failure: Vec<String>,
    /// Status values from 0 to 16 are gRPC codes
    #[arg(long)]
    pub grpc: bool,
}

impl ColumnArgs {
    /// Counts the fields that match any of `names`, to distinguish a header row from a title row.
    pub fn count_matching_fields(&self, names: &[String]) -> usize {
        Field::ALL.iter().filter(|&&field| !self.find_candidates(field, names).is_empty()).count()
    }

    /// Selects each field's column from `names`. Fails if one is missing or ambiguous.
    pub fn select_columns(&self, names: &[String]) -> Result<Columns> {
        let mut columns = Columns::default();
        for field in Field::ALL {
            columns.0[field as usize] = self.select_column(field, names)?;
        }
        Ok(columns)
    }

    fn select_column(&self, field: Field, names: &[String]) -> Result<Option<Column>> {
        let (flag, all_names) = (field.get_name(), format_name_list(names));
        match (&self.find_candidates(field, names)[..], self.get_explicit_name(field)) {
            ([column], _) => Ok(Some(column.clone())),
            ([], None | Some("")) if field.is_optional() => Ok(None),
            ([], None) => bail!("no {flag} column detected; set --{flag} to one of: {all_names}"),
            ([], Some(name)) => bail!("no column named {name:?}; available columns: {all_names}"),
            (candidates, _) => {
                let names = format_name_list(candidates.iter().map(|column| &column.name));
                bail!("the {flag} column is ambiguous; set --{flag} to one of: {names}")
            }
        }
    }

    fn get_explicit_name(&self, field: Field) -> Option<&str> {
        match field {
            Field::Time => self.time.as_deref(),
            Field::Status => self.status.as_deref(),
            Field::Duration => self.duration.as_deref(),
            Field::Key => self.key.as_deref(),
        }
    }

    /// Returns the columns that match the field's flag or, without the flag, the first matching
    /// group of known names.
    fn find_candidates(&self, field: Field, names: &[String]) -> Vec<Column> {
        let columns = (names.iter().enumerate())
            .filter(|(_, name)| !name.is_empty())
            .map(|(index, name)| Column { index, name: name.clone() });
        if let Some(name) = self.get_explicit_name(field) {
            return columns
                .filter(|column| column.name.eq_ignore_ascii_case(name.trim()))
                .collect();
        }
        let explicit_names = Field::ALL.map(|other| self.get_explicit_name(other));
        let unassigned = columns.filter(|column| !explicit_names.contains(&Some(&column.name)));
        let find_matches = |group: &&[&str]| -> Vec<_> {
            unassigned.clone().filter(|column| group.contains(&&*column.get_base_name())).collect()
        };
        let mut groups = field.get_known_names().iter().map(find_matches);
        groups.find(|matches| !matches.is_empty()).unwrap_or_default()
    }
}
