//! Finds a table's header, its delimiter, and the column of each name.

use std::cmp::Reverse;
use std::sync::Arc;

use hcpinn_problem::error::{Error, Place, Result, Source, quoted_list};

use super::function_table::as_time;
use super::table_layout::{DELIMITERS, Record, Records, SPACES, line_at};

const MOST_TITLE_ROWS: usize = 100;
const MOST_NAMES_SHOWN: usize = 20;

pub(super) struct Header {
    pub place: Place,
    /// The byte at which the rows start.
    pub end: usize,
    /// The rows' delimiter.
    pub delimiter: u8,
    /// The name of each of the rows' columns.
    pub cells: Vec<String>,
    /// Whether the first column is R's row names, for which the header itself has no cell.
    pub has_row_names: bool,
    /// The column of each name that was sought.
    pub columns: Vec<usize>,
}

impl Header {
    /// The first row that has all the names.
    pub fn find(source: &Arc<Source>, names: &[&str]) -> Result<Self> {
        let mut best = None;
        for delimiter in DELIMITERS {
            for (start, header) in Self::candidates(source, delimiter, names) {
                // Spaces also part the words of a title, so they come last, and the lowest line wins.
                let line = if delimiter == SPACES { Err(Reverse(start)) } else { Ok(start) };
                let rank = (names.len() - header.columns.len(), !header.has_row_names, line);
                if best.as_ref().is_none_or(|(best, _)| rank < *best) {
                    best = Some((rank, header));
                }
            }
        }
        let wanted = format!(
            "the header must name {}, with commas, semicolons, tabs or spaces between them",
            quoted_list(names.iter().copied().take(MOST_NAMES_SHOWN))
        );
        let Some((_, header)) = best else {
            return Err(Error::input(format!("`{}` is empty", source.name)).help(wanted));
        };
        let mut counts = names.iter().map(|name| (name, header.columns_named(name, names).len()));
        match counts.find(|&(_, count)| count != 1) {
            None => Ok(header),
            Some((name, 0)) => Self::absent(source, names).unwrap_or_else(|| {
                Err(header.place.error(format!("there is no column `{name}`")).help(wanted))
            }),
            Some((name, _)) => Err(header
                .place
                .error(format!("more than one column could be `{name}`"))
                .help("rename or remove the others")),
        }
    }

    /// For the first two columns that have names, or just the first two if there is no header.
    pub fn of_the_first_two(source: &Arc<Source>) -> Result<Self> {
        let is_value =
            |cell: &str| cell.replace(',', ".").parse::<f64>().is_ok() || as_time(cell).is_some();
        let starts_the_values = |row: &Record| {
            row.width() > 1 && !row.starts_as_remark() && row.cells().take(2).any(is_value)
        };
        let found = DELIMITERS.into_iter().find_map(|delimiter| {
            let mut rows = Vec::from_iter(
                Records::from(source, 0, delimiter)
                    .take(MOST_TITLE_ROWS)
                    .filter(|row| !row.is_blank()),
            );
            // A title may hold a number too.
            let is_first = |index: &usize| {
                rows[*index..]
                    .iter()
                    .filter(|row| !row.starts_as_remark())
                    .take(2)
                    .all(starts_the_values)
            };
            rows.truncate(
                1 + (0..rows.len())
                    .filter(|&index| starts_the_values(&rows[index]))
                    .find(is_first)?,
            );
            Some((delimiter, rows.pop()?, rows))
        });
        let Some((delimiter, first, above)) = found else {
            let error = Error::input(format!("`{}` has no rows of two numbers", source.name));
            return Err(error.help("put the argument in the first column and the value in the second, or name them with `columns = [\"t\", \"f\"]`"));
        };
        let named = above.iter().rev().find_map(|row| {
            let names =
                Vec::from_iter(row.cells().map(as_name).filter(|name| !name.is_empty()).take(2));
            Self::find(source, &names).ok().filter(|header| {
                names.len() == 2
                    && header.delimiter == delimiter
                    && header.cells.len() >= first.width()
            })
        });
        let place = line_at(source, first.start);
        match named {
            Some(header) => Ok(header),
            None if first.cells().eq(["0", "1"]) => Err(place
                .error("this line could be a row, or the header that pandas gives columns with no names")
                .help("put a line such as `t,value` first")),
            None => {
                let cells = Vec::from_iter((1..=first.width()).map(|column| column.to_string()));
                Ok(Self { place, end: first.start, delimiter, cells, has_row_names: false, columns: vec![0, 1] })
            }
        }
    }

    /// Each of the first rows as a header, with the byte at which it starts.
    fn candidates(source: &Arc<Source>, delimiter: u8, names: &[&str]) -> Vec<(usize, Self)> {
        let mut records = Records::from(source, 0, delimiter);
        let mut found = Vec::new();
        for index in 0..MOST_TITLE_ROWS {
            let Some(record) = records.next() else { break };
            // A row of numbers is no header, and comparing it with many names would be slow.
            match (record.is_numbers() && !record.is_blank(), delimiter) {
                (true, SPACES) if !found.is_empty() => break,
                (true, _) if index > 0 => continue,
                _ => {}
            }
            let header = Self::of(source, &record, records.end(), delimiter, names);
            found.extend(header.map(|header| (record.start, header)));
        }
        found
    }

    /// None for words between spaces that do not fit the row below them.
    fn of(
        source: &Arc<Source>,
        record: &Record,
        end: usize,
        delimiter: u8,
        names: &[&str],
    ) -> Option<Self> {
        let place = line_at(source, record.start);
        let is_spaced = delimiter == SPACES;
        let is_mark = |&(column, cell): &(usize, &str)| is_spaced && column == 0 && cell == "#";
        let cells = record.cells().enumerate().filter(|cell| !is_mark(cell));
        let cells = Vec::from_iter(cells.map(|(_, cell)| as_name(cell).to_owned()));
        let mut header =
            Self { place, end, delimiter, cells, has_row_names: false, columns: Vec::new() };
        header.locate(names);
        if header.columns.is_empty() {
            return (!is_spaced).then_some(header);
        }
        let first_row = |delimiter| {
            let mut rows = Records::from(source, end, delimiter);
            rows.find(|row| !row.is_blank() && !row.starts_as_remark()).unwrap_or_default()
        };
        let width = header.cells.len();
        let row = first_row(delimiter);
        let is_quoted = |row: &Record| line_at(source, row.start).text().starts_with('"');
        if row.width() == width + 1 && is_quoted(record) && has_label(source, &row, delimiter) {
            header.has_row_names = true;
            header.cells.insert(0, String::new());
            header.locate(names);
        } else if record.starts_as_remark() && row.width() == 1 && width > 1 {
            // NumPy writes the header that it is given, whatever it puts between the numbers.
            let fits =
                |other: &u8| first_row(*other).width() == width && first_row(*other).is_numbers();
            header.delimiter = DELIMITERS.into_iter().find(fits).unwrap_or(delimiter);
        }
        let is_title = is_spaced
            && (header.place.text().contains([',', ';', '\t'])
                || first_row(header.delimiter).width() < width);
        (!is_title).then_some(header)
    }

    /// For a table that starts with numbers. Only a lone column can do without a name.
    fn absent(source: &Arc<Source>, names: &[&str]) -> Option<Result<Self>> {
        let (delimiter, row) = DELIMITERS.into_iter().find_map(|delimiter| {
            let row = Records::from(source, 0, delimiter).find(|row| !row.is_blank())?;
            row.is_numbers().then_some((delimiter, row))
        })?;
        let place = line_at(source, row.start);
        // pandas calls a column with no name `0`.
        if names.len() == 1 && row.width() == 1 && row.cell(0) != "0" {
            let cells = vec![names[0].into()];
            let columns = vec![0];
            return Some(Ok(Self {
                place,
                end: 0,
                delimiter,
                cells,
                has_row_names: false,
                columns,
            }));
        }
        let mut example = Vec::from_iter(names.iter().copied().take(MOST_NAMES_SHOWN));
        example.extend((row.width() > names.len()).then_some("..."));
        let example = example.join(&char::from(delimiter).to_string());
        Some(Err(place.error("there is no header to say which column is which").help(format!(
            "add a first line that names the columns in their order, such as `{example}`; \
             in `numpy.savetxt`, that is `header={example:?}`"
        ))))
    }

    fn locate(&mut self, names: &[&str]) {
        let first = |name: &&str| self.columns_named(name, names).first().copied();
        self.columns = names.iter().filter_map(first).collect();
    }

    /// The columns with this name: in exact letter case, or else in any case that names nothing else.
    pub fn columns_named(&self, name: &str, all_names: &[&str]) -> Vec<usize> {
        let those = |is_named: &dyn Fn(&str) -> bool| {
            Vec::from_iter((0..self.cells.len()).filter(|&column| is_named(&self.cells[column])))
        };
        let exact = those(&|cell| cell == name);
        if exact.is_empty() {
            those(&|cell| cell.to_lowercase() == name.to_lowercase() && !all_names.contains(&cell))
        } else {
            exact
        }
    }

    /// The header that has this name, and its other names.
    pub fn columns_beside(source: &Arc<Source>, name: &str) -> Result<(Place, Vec<String>)> {
        let Self { place, mut cells, columns, .. } = Self::find(source, &[name])?;
        cells.remove(columns[0]);
        cells.retain(|cell| !cell.is_empty());
        Ok((place, cells))
    }
}

/// Whether a row starts as R's do: with a name in quotes, while its numbers have none.
fn has_label(source: &Arc<Source>, row: &Record, delimiter: u8) -> bool {
    let line = line_at(source, row.start);
    let mut later = line.text().split(char::from(delimiter)).skip(1);
    line.text().starts_with('"')
        && !row.cell(row.width() - 1).is_empty()
        && later.any(|cell| !cell.contains('"'))
}

/// NumPy puts a `#` before its header, and a quote that follows a space is not removed.
fn as_name(cell: &str) -> &str {
    cell.trim_start_matches('#').trim().trim_matches('"')
}
