//! Reads CSV as people save it: columns by name, any common delimiter, titles and blank rows.

use std::sync::Arc;

use csv::{Reader, ReaderBuilder, StringRecord, Trim};
use hcpinn_problem::error::{Error, Place, Result, Source, quoted_list};
use hcpinn_problem::points::Points;

use super::numerals::{Numerals, Refusal};

/// Semicolons come first, so that a lone column keeps its decimal commas.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];
const MOST_TITLE_ROWS: usize = 100;

/// The named columns as points. `check` may refuse a point, given its row.
pub fn read_points(
    source: &Arc<Source>,
    names: &[&str],
    check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
) -> Result<Points> {
    let header = Header::find(source, names)?;
    let mut numerals = Numerals::new();
    let points = header.points_in(source, true, names, &mut numerals, check)?;
    header.finish(source, numerals, points.count()).map(|()| points)
}

/// For each of `measured` that has a column, the points at which it has a value, with that value last.
pub fn read_measured(
    source: &Arc<Source>,
    names: &[&str],
    measured: &[&str],
    mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
) -> Result<Vec<Points>> {
    let header = Header::find(source, names)?;
    let all = [names, measured].concat();
    let present = Vec::from_iter(
        (0..measured.len())
            .filter(|&index| !columns_named(&header.record, measured[index], &all).is_empty()),
    );
    if present.is_empty() {
        let error = line_at(source, header.start).error("there is no column of measurements");
        return Err(error.help(format!(
            "name one after what it measures: {}",
            quoted_list(measured.iter().copied())
        )));
    }
    let columns =
        Vec::from_iter(names.iter().copied().chain(present.iter().map(|&index| measured[index])));
    let mut found = vec![Points::new(names.len() + 1, Vec::new()); measured.len()];
    Header::find(source, &columns)?.each_row(source, &columns, |row| {
        let point = (0..names.len()).map(|index| row.number(index)).collect::<Result<Vec<_>>>()?;
        for (column, &index) in (names.len()..).zip(&present) {
            if !row.text(column).is_empty() {
                found[index].extend(&[&point[..], &[row.number(column)?]].concat());
            }
        }
        check(&point, &|| line_at(source, row.start))
    })?;
    Ok(found)
}

/// A cell's row, and its column's name.
type Cell<'a> = (Place, &'a str);

/// A row, whose cells go by the index of their names.
pub(super) struct Row<'a, 'b> {
    /// Its first byte.
    pub start: usize,
    source: &'b Arc<Source>,
    names: &'b [&'a str],
    columns: &'b [usize],
    record: &'b StringRecord,
    numerals: &'b mut Numerals<Cell<'a>>,
}

impl<'b> Row<'_, 'b> {
    pub fn text(&self, index: usize) -> &'b str {
        self.record.get(self.columns[index]).unwrap_or_default().trim()
    }

    pub fn number(&mut self, index: usize) -> Result<f64> {
        let cell = || (line_at(self.source, self.start), self.names[index]);
        self.numerals.read(self.text(index), cell).map_err(|refusal| refuse(cell(), refusal))
    }
}

fn refuse((row, name): Cell, Refusal { cause, help }: Refusal) -> Error {
    row.error(format!("the cell in column `{name}` {cause}")).help(help)
}

/// A spreadsheet's errors begin with `#` too, in any language: `#N/A`, `#DIV/0!`, `#WERT!`.
fn is_remark(cell: &str) -> bool {
    let is_error = |word: &str| {
        word.starts_with(|c: char| !c.is_whitespace())
            && !word.contains(char::is_lowercase)
            && word.contains(char::is_uppercase)
    };
    cell.strip_prefix('#').is_some_and(|rest| !is_error(rest) && !rest.starts_with("####"))
}

/// Text in memory, with rows of any length, leaves this reader nothing to fail on.
fn reader(source: &Source, delimiter: u8, trim: Trim) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(trim).delimiter(delimiter);
    builder.from_reader(source.text.as_bytes())
}

fn first_byte(record: &StringRecord) -> usize {
    record.position().map_or(0, |position| position.byte() as usize)
}

/// Each record, trimmed, with the byte at which it starts.
fn records(source: &Source, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let records = reader(source, delimiter, Trim::All).into_records();
    records.map_while(|record| record.ok()).map(|record| (first_byte(&record), record))
}

/// The first line with anything in it, from a byte on.
pub(super) fn line_at(source: &Arc<Source>, start: usize) -> Place {
    let rest = source.text.get(start..).unwrap_or_default().trim_start_matches('\n');
    let start = source.text.len() - rest.len();
    source.place(start..start + rest.find('\n').unwrap_or(rest.len()))
}

pub(super) struct Header {
    delimiter: u8,
    /// Its first byte.
    start: usize,
    record: StringRecord,
    /// The column of each name.
    columns: Vec<usize>,
}

impl Header {
    /// Visits each row below the header, of which there must be one.
    pub fn each_row<'a>(
        &self,
        source: &Arc<Source>,
        names: &[&'a str],
        visit: impl FnMut(&mut Row<'a, '_>) -> Result<()>,
    ) -> Result<()> {
        let mut numerals = Numerals::new();
        let count = self.rows_in(source, true, names, &mut numerals, visit)?;
        self.finish(source, numerals, count)
    }

    /// The points in one part of a file, which may be the one that `has_header`.
    pub fn points_in<'a>(
        &self,
        source: &Arc<Source>,
        has_header: bool,
        names: &[&'a str],
        numerals: &mut Numerals<Cell<'a>>,
        mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
    ) -> Result<Points> {
        let mut coordinates = Vec::new();
        self.rows_in(source, has_header, names, numerals, |row| {
            for index in 0..names.len() {
                coordinates.push(row.number(index)?);
            }
            check(&coordinates[coordinates.len() - names.len()..], &|| line_at(source, row.start))
        })?;
        Ok(Points::new(names.len(), coordinates))
    }

    /// Visits the rows in one part of a file, and counts them.
    fn rows_in<'a>(
        &self,
        source: &Arc<Source>,
        has_header: bool,
        names: &[&'a str],
        numerals: &mut Numerals<Cell<'a>>,
        mut visit: impl FnMut(&mut Row<'a, '_>) -> Result<()>,
    ) -> Result<usize> {
        // One record serves every row. The reader's own trimming would allocate for each.
        let mut reader = reader(source, self.delimiter, Trim::None);
        let mut record = StringRecord::new();
        let mut count = 0;
        while reader.read_record(&mut record).unwrap_or(false) {
            let start = first_byte(&record);
            let cells = || record.iter().map(str::trim);
            if has_header && start <= self.start {
                continue;
            }
            let is_comment = cells().next().is_some_and(is_remark) && self.columns.contains(&0);
            if is_comment || cells().all(str::is_empty) {
                continue;
            }
            if cells().skip(self.record.len()).any(|cell| !cell.is_empty()) {
                let error = line_at(source, start).error(format!(
                    "this row has more cells than the header's {}",
                    self.record.len()
                ));
                return Err(error.help("with decimal commas, separate the columns by semicolons"));
            }
            visit(&mut Row {
                start,
                source,
                names,
                columns: &self.columns,
                record: &record,
                numerals,
            })?;
            count += 1;
        }
        Ok(count)
    }

    /// After the last of `count` rows, refuses what only the whole file shows.
    pub fn finish(
        &self,
        source: &Arc<Source>,
        numerals: Numerals<Cell>,
        count: usize,
    ) -> Result<()> {
        match numerals.doubt(self.delimiter == b';' && self.record.len() > 1) {
            Some((cell, refusal)) => Err(refuse(cell, refusal)),
            None if count == 0 => Err(line_at(source, self.start)
                .error("there are no rows below the header")
                .help("add a row for each point")),
            None => Ok(()),
        }
    }

    /// The header that has this name, and its other names.
    pub fn columns_beside(source: &Arc<Source>, name: &str) -> Result<(Place, Vec<String>)> {
        let header = Self::find(source, &[name])?;
        let others = header
            .record
            .iter()
            .map(as_name)
            .enumerate()
            .filter(|&(column, cell)| column != header.columns[0] && !cell.is_empty());
        Ok((line_at(source, header.start), others.map(|(_, cell)| cell.to_owned()).collect()))
    }

    /// The first row that has all the names.
    pub fn find(source: &Arc<Source>, names: &[&str]) -> Result<Self> {
        let rows = DELIMITERS.into_iter().flat_map(|delimiter| {
            records(source, delimiter).take(MOST_TITLE_ROWS).enumerate().map(
                move |(index, (start, record))| {
                    // A row of numbers is no header, and comparing it with many names would be slow.
                    let is_data =
                        record.iter().all(|cell| cell.parse::<f64>().is_ok()) && index > 0;
                    let columns_of = |name: &&str| {
                        if is_data { Vec::new() } else { columns_named(&record, name, names) }
                    };
                    let matches: Vec<_> = names.iter().map(columns_of).collect();
                    let columns =
                        matches.iter().filter_map(|found| found.first().copied()).collect();
                    (Self { delimiter, start, record, columns }, matches)
                },
            )
        });
        let best =
            rows.min_by_key(|(header, _)| (names.len() - header.columns.len(), header.start));
        let wanted = format!(
            "the header must name {}, with commas, semicolons or tabs between them",
            quoted_list(names.iter().copied().take(20))
        );
        let Some((header, matches)) = best else {
            return Err(Error::input(format!("`{}` is empty", source.name)).help(wanted));
        };
        let error = |message: String| line_at(source, header.start).error(message);
        match names.iter().zip(matches).find(|(_, found)| found.len() != 1) {
            Some((name, found)) if found.is_empty() => {
                Err(error(format!("there is no column `{name}`")).help(wanted))
            }
            Some((name, _)) => Err(error(format!("more than one column could be `{name}`"))
                .help("rename or remove the others")),
            None => Ok(header),
        }
    }
}

/// NumPy puts a `#` before its header, and a quote that follows a space is not removed.
fn as_name(cell: &str) -> &str {
    cell.trim_start_matches('#').trim().trim_matches('"')
}

/// The columns with this name: in exact letter case, or else in any case that names nothing else.
fn columns_named(record: &StringRecord, name: &str, all_names: &[&str]) -> Vec<usize> {
    let cells = || record.iter().map(as_name).enumerate();
    let exact: Vec<usize> =
        cells().filter(|(_, cell)| *cell == name).map(|(column, _)| column).collect();
    let is_loosely =
        |cell: &str| cell.to_lowercase() == name.to_lowercase() && !all_names.contains(&cell);
    if exact.is_empty() {
        cells().filter(|(_, cell)| is_loosely(cell)).map(|(column, _)| column).collect()
    } else {
        exact
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Input;

    fn read(bytes: &[u8], names: &[&str]) -> Result<Vec<f64>> {
        let source = Input { name: "points.csv".into(), bytes: bytes.to_vec() }.text()?;
        Ok(read_points(&source, names, |_, _| Ok(()))?.iter().flatten().copied().collect())
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        let utf16: Vec<u8> = "\u{feff}x\tt\r\n0,5\t-1,25\r\n2\t3e-1\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let files: [&[u8]; 8] = [
            b"x,t\n0.5,-1.25\n2,0.3\n",
            b"\xef\xbb\xbft, note, x\r\n-1.25, \"a\", 0.5\r\n\r\n.3,,2",
            b"Run 4, 20 \xb0C\n\nX;T;\n0,5;-1,250;\n;;\n2;0,3;\n",
            b"sep=;\nx;t\n0.5;-1.25\n2;0.3\n",
            b"x,t\r\"0,5\",\"-1,25\"\r2,\"0,3\"\r",
            b"# x,t\n0.5,-1.25\n# a remark\n2,0.3\n",
            b",x,T,t\n0,0.5,9,-1.25\n1,2,9,0.3\n",
            &utf16,
        ];
        for file in files {
            assert_eq!(
                read(file, &["x", "t"]).unwrap(),
                [0.5, -1.25, 2.0, 0.3],
                "{}",
                String::from_utf8_lossy(file)
            );
        }
        assert_eq!(read(b"x\n0,5\n1,250\n", &["x"]).unwrap(), [0.5, 1.25]);
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_line() {
        let cases = [
            ("x,y\n1,2\n", "no column `t`", 1),
            ("0.5,1\n", "no column `x`", 1),
            ("x,t,x\n1,2,3\n", "more than one column", 1),
            ("x,t\n", "no rows", 1),
            ("x,t\n1,2\n\n3,\n", "`t` is empty", 4),
            ("x,t\n1,2 s\n", "not a finite number", 2),
            ("x,t\nNaN,2\n", "not a finite number", 2),
            ("x,t\n0,5,0,25\n", "more cells", 2),
            ("x\tt\n1\t2\n1,250\t2\n", "decimals or thousands", 3),
            ("x;t\n1.250;2\n0,5;2\n", "other numbers have a point", 3),
        ];
        for (file, cause, line) in cases {
            let message = read(file.as_bytes(), &["x", "t"]).unwrap_err().to_string();
            assert!(
                message.contains(cause) && message.contains(&format!("points.csv:{line}:")),
                "{message}"
            );
        }
    }
}
