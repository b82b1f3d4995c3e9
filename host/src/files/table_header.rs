//! Finds a table's header, its delimiter, and the column of each name.

use std::cmp::Reverse;
use std::sync::Arc;

use hcpinn_problem::Scope;
use hcpinn_problem::error::{Error, Place, Result, SAVE_AS_UTF_8, Source, UNREADABLE, quoted_list};

use super::table_layout::{DELIMITERS, Record, Records, SPACES, line_at};

pub(super) const MOST_TITLE_ROWS: usize = 100;
const SAMPLE_ROWS: usize = 20;
/// What a first column with no name is called.
const INDEX: &str = "index";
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
    /// Whether it would be, if the delimiter that ends each row stands before an empty cell.
    pub may_have_row_names: bool,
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
                let may_be_garbled = header.cells.iter().any(|cell| {
                    cell.contains(UNREADABLE)
                        && (!name.is_ascii() || cell.trim_matches(UNREADABLE) == *name)
                });
                let help = if may_be_garbled { SAVE_AS_UTF_8.into() } else { wanted };
                Err(header.place.error(format!("there is no column `{name}`")).help(help))
            }),
            Some((name, _)) => Err(header
                .place
                .error(format!("more than one column could be `{name}`"))
                .help("rename or remove the others")),
        }
    }

    /// The same where `t`, if no column has that name, may be an index of times that has none.
    pub fn find_timed(source: &Arc<Source>, names: &[&str]) -> Result<Self> {
        Self::find(source, names).or_else(|refusal| {
            let index = |&name| if Scope::is_time(name) { INDEX } else { name };
            let header = Self::find(source, &Vec::from_iter(names.iter().map(index))).ok();
            let is_timed = |header: &Self| {
                header.columns_named(INDEX, &[]) == [0]
                    && header.index_has_values(source)
                    && !header.cells.iter().any(|cell| Scope::is_time(&cell.to_lowercase()))
            };
            header.filter(is_timed).ok_or(refusal)
        })
    }

    /// For a table that has no header above this row.
    pub fn above(
        source: &Arc<Source>,
        row: &Record,
        delimiter: u8,
        cells: Vec<String>,
        columns: Vec<usize>,
    ) -> Self {
        let place = line_at(source, row.start);
        let (has_row_names, may_have_row_names) = (false, false);
        Self { place, end: row.start, delimiter, cells, has_row_names, may_have_row_names, columns }
    }

    pub fn name(&self, column: usize) -> &str {
        match self.cells[column].as_str() {
            "" if column == 0 => INDEX,
            name => name,
        }
    }

    /// Enough rows to show what the columns hold.
    pub fn first_rows(&self, source: &Source) -> Vec<Record> {
        let rows = Records::from(source, self.end, self.delimiter);
        rows.filter(|row| !row.is_blank() && !row.starts_as_remark()).take(SAMPLE_ROWS).collect()
    }

    /// Whether the first column holds more than whole numbers and words, such as dates or fractions.
    pub fn index_has_values(&self, source: &Source) -> bool {
        self.first_rows(source)
            .iter()
            .map(|row| row.cell(0))
            .any(|cell| cell.contains(|c: char| c.is_ascii_digit()) && cell.parse::<i64>().is_err())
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
            let header = Self::of(source, &record, delimiter, names);
            found.extend(header.map(|header| (record.start, header)));
        }
        found
    }

    /// None for words between spaces that do not fit the row below them.
    pub fn of(
        source: &Arc<Source>,
        record: &Record,
        delimiter: u8,
        names: &[&str],
    ) -> Option<Self> {
        let end = record.end;
        let is_spaced = delimiter == SPACES;
        let is_mark = |&(column, cell): &(usize, &str)| is_spaced && column == 0 && cell == "#";
        let cells = record.cells().enumerate().filter(|cell| !is_mark(cell));
        let cells = Vec::from_iter(cells.map(|(_, cell)| as_name(cell).to_owned()));
        let mut header = Self { end, ..Self::above(source, record, delimiter, cells, Vec::new()) };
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
        let rows = header.first_rows(source);
        if record.starts_with_quote(source)
            && rows.iter().any(|row| has_label(source, row, delimiter, width))
        {
            header.has_row_names = true;
            header.cells.insert(0, String::new());
            header.locate(names);
        } else if header.could_hide_a_cell(source, record, &rows) {
            header.may_have_row_names = true;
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

    /// Whether the rows start as row names do, and end in a delimiter that the header's line lacks.
    fn could_hide_a_cell(&self, source: &Source, line: &Record, rows: &[Record]) -> bool {
        let is_open_ended = |row: &Record| row.text(source).ends_with(char::from(self.delimiter));
        let width = self.cells.len() + usize::from(self.delimiter != SPACES);
        let has_name =
            |row: &Record| row.starts_with_quote(source) && row.cell(0).parse::<u64>().is_ok();
        !is_open_ended(line)
            && !rows.is_empty()
            && rows.iter().all(|row| row.width() == width && is_open_ended(row) && has_name(row))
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
            return Some(Ok(Self::above(source, &row, delimiter, vec![names[0].into()], vec![0])));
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
        if !exact.is_empty() {
            return exact;
        }
        let alike =
            those(&|cell| cell.to_lowercase() == name.to_lowercase() && !all_names.contains(&cell));
        let has_index = self.cells.first().is_some_and(String::is_empty)
            && self.cells.iter().any(|cell| !cell.is_empty());
        if alike.is_empty() && name == INDEX && has_index { vec![0] } else { alike }
    }

    /// The header that has this name, and its other names.
    pub fn columns_beside(source: &Arc<Source>, name: &str) -> Result<(Place, Vec<String>)> {
        let Self { place, mut cells, columns, .. } = Self::find(source, &[name])?;
        cells.remove(columns[0]);
        cells.retain(|cell| !cell.is_empty());
        if cells.iter().any(|cell| cell.contains(UNREADABLE)) {
            return Err(place
                .error("a name has a character that is not UTF-8")
                .help(SAVE_AS_UTF_8));
        }
        Ok((place, cells))
    }
}

/// Whether a row is as R's are: one cell wider than the header, and with a name in quotes first,
/// while its numbers have none.
fn has_label(source: &Source, row: &Record, delimiter: u8, header_width: usize) -> bool {
    let mut later = row.text(source).split(char::from(delimiter)).skip(1);
    row.starts_with_quote(source)
        && row.width() == header_width + 1
        && row.is_wider_than(header_width, source)
        && later.any(|cell| !cell.contains('"'))
}

/// NumPy puts a `#` before its header, and a quote that follows a space is not removed.
pub(super) fn as_name(cell: &str) -> &str {
    cell.trim_start_matches('#').trim().trim_matches('"')
}
