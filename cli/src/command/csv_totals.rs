//! Recognises a spreadsheet's last row of totals, which would otherwise become a record.

use anyhow::{Error, anyhow};
use csv::StringRecord;

use super::numeral::Numeral;

/// The labels that spreadsheets give such a row, in some common languages.
const LABELS: [&str; 12] = [
    "total",
    "totals",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "ergebnis",
    "totale",
    "totaal",
    "合計",
    "итого",
];

pub fn total_row_error(line: usize) -> Error {
    anyhow!(
        "line {line}: the last row looks like a total of the others: give --footer-rows 1 to leave \
         it out, or --footer-rows 0 to keep it"
    )
}

/// What each column has held in the rows so far.
pub struct Totals(Vec<Column>);

#[derive(Clone, Default)]
struct Column {
    sum: f64,
    /// How many of its numbers are not zero.
    addends: u64,
    has_text: bool,
    has_blank: bool,
}

impl Totals {
    pub fn new(width: usize) -> Self {
        Self(vec![Column::default(); width])
    }

    /// Notes a trimmed `cell`, with its number if it is one.
    pub fn add(&mut self, position: usize, cell: &str, number: Option<&Numeral<'_>>) {
        let column = &mut self.0[position];
        match number.map(Numeral::to_double) {
            Some(number) => {
                column.sum += number;
                column.addends += u64::from(number != 0.0);
            }
            None if cell.is_empty() => column.has_blank = true,
            None => column.has_text = true,
        }
    }

    /// Whether `row` holds the totals of the rows so far. One sign is not enough, since a company
    /// can be named Total, and 3 can follow 1 and 2. So two of these must hold: the row has a label
    /// such as `Total`, it has sums, and it does not have the form of the other rows.
    pub fn are_in(&self, row: &StringRecord) -> bool {
        let cells = self.0.iter().zip(row.iter().map(str::trim));
        let mut filled = cells.clone().filter(|(_, cell)| !cell.is_empty()).peekable();
        let label = filled.next_if(|(_, cell)| Numeral::parse(cell).is_none());
        let has_label = label.is_some_and(|(_, cell)| {
            let cell = cell.to_lowercase();
            cell.split(|it: char| !it.is_alphanumeric()).any(|word| LABELS.contains(&word))
        });
        let is_unlike_others = label
            .is_some_and(|(column, _)| !column.has_text && column.addends > 0)
            || cells.clone().any(|(column, cell)| cell.is_empty() && !column.has_blank);
        let is_sum = |(column, cell): (&Column, &str)| {
            let is_near =
                |it: Numeral<'_>| (it.to_double() - column.sum).abs() <= column.sum.abs() * 1e-9;
            column.addends > u64::from(!has_label) && Numeral::parse(cell).is_some_and(is_near)
        };
        let has_sum = filled.clone().any(is_sum);
        match has_label {
            true if has_sum => true,
            true => is_unlike_others && filled.all(|(_, cell)| Numeral::parse(cell).is_some()),
            false => has_sum && is_unlike_others && filled.all(is_sum),
        }
    }
}
