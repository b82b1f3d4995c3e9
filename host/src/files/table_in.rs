//! Reads CSV as people save it: columns by name, any common delimiter, titles and blank rows.

use std::sync::Arc;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::numerals::{Numerals, Refusal};
use crate::error::{Error, Place, Result, Source, quoted_list};
use crate::points::Points;

/// Semicolons come first, so that a lone column keeps its decimal commas.
const DELIMITERS: [u8; 3] = [b';', b'\t', b','];
const MOST_TITLE_ROWS: usize = 100;

/// The named columns as points. `check` may refuse a point, given its row.
pub fn read_points(
    source: &Arc<Source>,
    names: &[&str],
    mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
) -> Result<Points> {
    let header = Header::find(source, names)?;
    let (mut points, mut point, mut numerals) =
        (Points::new(names.len(), Vec::new()), Vec::new(), Numerals::new());
    let refuse = |(start, name): (usize, &str), Refusal { cause, help }| {
        line_at(source, start).error(format!("the cell in column `{name}` {cause}")).help(help)
    };
    for (start, record) in records(source, header.delimiter).skip(header.index + 1) {
        let is_comment = record.get(0).is_some_and(is_remark) && header.columns.contains(&0);
        if is_comment || record.iter().all(str::is_empty) {
            continue;
        }
        if record.iter().skip(header.width).any(|cell| !cell.is_empty()) {
            let error = line_at(source, start)
                .error(format!("this row has more cells than the header's {}", header.width));
            return Err(error.help("with decimal commas, separate the columns by semicolons"));
        }
        point.clear();
        for (&column, &name) in header.columns.iter().zip(names) {
            let value = numerals.read(record.get(column).unwrap_or_default(), (start, name));
            point.push(value.map_err(|refusal| refuse((start, name), refusal))?);
        }
        check(&point, &|| line_at(source, start))?;
        points.extend(&point);
    }
    if let Some((cell, refusal)) = numerals.doubt(header.delimiter == b';' && header.width > 1) {
        return Err(refuse(cell, refusal));
    }
    if points.count() == 0 {
        return Err(line_at(source, header.start)
            .error("there are no rows below the header")
            .help("add a row for each point"));
    }
    Ok(points)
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

/// Each record with the byte at which it starts.
fn records(source: &Source, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    // Text in memory, with rows of any length, leaves the reader nothing to fail on.
    let records =
        builder.from_reader(source.text.as_bytes()).into_records().map_while(|record| record.ok());
    records.map(|record| (record.position().map_or(0, |position| position.byte() as usize), record))
}

/// The first line with anything in it, from a byte on.
fn line_at(source: &Arc<Source>, start: usize) -> Place {
    let rest = source.text.get(start..).unwrap_or_default().trim_start_matches('\n');
    let start = source.text.len() - rest.len();
    source.place(start..start + rest.find('\n').unwrap_or(rest.len()))
}

struct Header {
    delimiter: u8,
    /// Its place among the records, and in the text.
    index: usize,
    start: usize,
    width: usize,
    /// The column of each name.
    columns: Vec<usize>,
}

impl Header {
    /// The first row that has all the names.
    fn find(source: &Arc<Source>, names: &[&str]) -> Result<Self> {
        let rows = DELIMITERS.into_iter().flat_map(|delimiter| {
            records(source, delimiter).take(MOST_TITLE_ROWS).enumerate().map(
                move |(index, (start, record))| {
                    let matches: Vec<_> =
                        names.iter().map(|name| columns_named(&record, name, names)).collect();
                    let columns =
                        matches.iter().filter_map(|found| found.first().copied()).collect();
                    (Self { delimiter, index, start, width: record.len(), columns }, matches)
                },
            )
        });
        let best =
            rows.min_by_key(|(header, _)| (names.len() - header.columns.len(), header.start));
        let wanted = format!(
            "the header must name {}, with commas, semicolons or tabs between them",
            quoted_list(names.iter().copied())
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

/// The columns with this name: in exact letter case, or else in any case that names nothing else.
fn columns_named(record: &StringRecord, name: &str, all_names: &[&str]) -> Vec<usize> {
    // NumPy puts a `#` before its header, and a quote that follows a space is not removed.
    let cells = || {
        record.iter().map(|cell| cell.trim_start_matches('#').trim().trim_matches('"')).enumerate()
    };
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
