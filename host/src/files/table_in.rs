//! Reads CSV as people save it: columns by name, any common delimiter, titles and blank rows.

use std::sync::Arc;

use hcpinn_problem::Scope;
use hcpinn_problem::error::{Place, Result, Source, quoted_list};
use hcpinn_problem::points::Points;

use super::clock::{Clock, TimeColumn};
use super::dates::as_date;
use super::numerals::{Numerals, is_missing};
use super::table_header::Header;
use super::table_layout::{Record, Records, SPACES, line_at};
use super::table_row::{Cell, Row, refuse};

/// The named columns as points. `check` may refuse a point, given its row.
pub fn read_points(
    source: &Arc<Source>,
    names: &[&str],
    check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
) -> Result<Points> {
    let header = Header::find(source, names)?;
    let mut numerals = Numerals::new();
    let points = header.points_in(source, true, names, &mut numerals, check)?;
    header.finish(numerals, points.count()).map(|()| points)
}

/// For each of `measured` that has a column, the points at which it has a value, with that value last.
pub fn read_measured(
    source: &Arc<Source>,
    names: &[&str],
    measured: &[&str],
    clock: &mut Clock,
    mut check: impl FnMut(&[f64], &dyn Fn() -> Place) -> Result<()>,
) -> Result<Vec<Points>> {
    let header = Header::find_timed(source, names)?;
    let all = [names, measured].concat();
    let present = Vec::from_iter(
        (0..measured.len())
            .filter(|&index| !header.columns_named(measured[index], &all).is_empty()),
    );
    if present.is_empty() {
        let error = header.place.error("there is no column of measurements");
        return Err(error.help(format!(
            "name one after what it measures: {}",
            quoted_list(measured.iter().copied())
        )));
    }
    let columns =
        Vec::from_iter(names.iter().copied().chain(present.iter().map(|&index| measured[index])));
    let mut found = vec![Points::new(names.len() + 1, Vec::new()); measured.len()];
    let mut times = TimeColumn::new(clock);
    Header::find_timed(source, &columns)?.each_row(source, &columns, |row| {
        if (0..columns.len()).all(|column| is_missing(row.text(column))) {
            return Ok(());
        }
        let coordinate = |index: usize| match Scope::is_time(names[index]) {
            true => times.read(row, index),
            false => row.number(index),
        };
        let point = (0..names.len()).map(coordinate).collect::<Result<Vec<_>>>()?;
        for (column, &index) in (names.len()..).zip(&present) {
            if !is_missing(row.text(column)) {
                found[index].extend(&[&point[..], &[row.number(column)?]].concat());
            }
        }
        check(&point, &|| line_at(source, row.start))
    })?;
    Ok(found)
}

/// Shows the clock the dates in a file of measurements. Its mistakes are left for `read_measured` to name.
pub fn read_dates(source: &Arc<Source>, coordinates: &[&str], clock: &mut Clock) {
    let Some(time) = coordinates.iter().position(|name| Scope::is_time(name)) else { return };
    let Ok(header) = Header::find_timed(source, coordinates) else { return };
    for row in Records::from(source, header.end, header.delimiter) {
        if let Some(date) =
            as_date(row.cell(header.columns[time])).filter(|_| !header.is_remark(&row))
        {
            clock.seconds(&date).ok();
        }
    }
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
        self.finish(numerals, count)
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
        let mut records =
            Records::from(source, if has_header { self.end } else { 0 }, self.delimiter);
        let mut record = Record::default();
        let mut count = 0;
        // If the last column is read, it is not the empty one.
        if self.may_have_row_names && !self.columns.contains(&(self.cells.len() - 1)) {
            return Err(self
                .place
                .error("the rows could start with R's row names, and end in an empty cell")
                .help(
                    "from R, write with `row.names = FALSE`; or end the header as the rows end",
                ));
        }
        while records.read(&mut record) {
            let start = record.start;
            if record.is_unclosed(source, self.delimiter) {
                let error = line_at(source, start).error("a quote in this row is never closed");
                return Err(error.help("close it, or remove it"));
            }
            if record.is_blank() || self.is_remark(&record) {
                continue;
            }
            self.check_width(source, &record)?;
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

    fn is_remark(&self, row: &Record) -> bool {
        // In a column that is not read, a cell such as `#3` may be a label.
        let may_be_row = || !self.columns.contains(&0) && row.width() > 1 && row.cell(0) != "#";
        row.starts_as_remark() && !may_be_row()
    }

    /// After the last of `count` rows, refuses what only the whole file shows.
    pub fn finish(&self, numerals: Numerals<Cell>, count: usize) -> Result<()> {
        match numerals.doubt((self.cells.len() > 1).then_some(self.delimiter)) {
            Some((cell, refusal)) => Err(refuse(cell, refusal)),
            None if count == 0 => Err(self
                .place
                .error("there are no rows below the header")
                .help("add a row for each point")),
            None => Ok(()),
        }
    }

    /// A row with a cell too many would be read out of place, and so would one that is short where
    /// no cell can be empty.
    fn check_width(&self, source: &Arc<Source>, row: &Record) -> Result<()> {
        let width = self.cells.len();
        let named = width - usize::from(self.has_row_names);
        let (message, help) = if row.is_wider_than(width, source) {
            let help = match self.delimiter {
                b',' => {
                    "with decimal commas, separate the columns by semicolons; from R, write with `row.names = FALSE`"
                }
                _ => "give each column one name; from R, write with `row.names = FALSE`",
            };
            (format!("this row has more cells than the header's {named}"), help)
        } else if row.width() < width && (self.delimiter == SPACES || self.has_row_names) {
            (format!("this row has fewer than {width} cells"), "write `NA` where there is no value")
        } else {
            return Ok(());
        };
        Err(line_at(source, row.start).error(message).help(help))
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
        let files: [&[u8]; _] = [
            b"x,t\n0.5,-1.25\n2,0.3\n",
            b"\xef\xbb\xbft, note, x\r\n-1.25, \"a\", 0.5\r\n\r\n.3,,2",
            b"Run 4, 20 \xb0C\n\nX;T;\n0,5;-1,250;\n;;\n2;0,3;\n",
            b"sep=;\nx;t\n0.5;-1.25\n2;0.3\n",
            b"x,t\r\"0,5\",\"-1,25\"\r2,\"0,3\"\r",
            b"# x,t\n0.5,-1.25\n# a remark\n2,0.3\n",
            b",x,T,t\n0,0.5,9,-1.25\n1,2,9,0.3\n",
            &utf16,
            // R's write.csv, write.csv2, write.table, and write.table with commas.
            b"\"\",\"x\",\"t\"\n\"1\",0.5,-1.25\n\"2\",2,0.3\n",
            b"\"\";\"x\";\"t\"\n\"1\";0,5;-1,25\n\"2\";2;0,3\n",
            b"\"x\" \"a note\" \"t\"\n\"1\" 0.5 \"a b\" -1.25\n\"2\" 2 NA 0.3\n",
            b"\"x\",\"t\"\n\"7\",0.5,-1.25\n\"9\",2,0.3\n",
            b"\"x\" \"t\" \"note\"\n\"1\" 0.5 -1.25 \"\"\n\"2\" 2 0.3 \"\"\n",
            b"\"a\" \"x\" \"b\" \"t\"\n\"1\" \"\" 0.5 \"\"\"\" -1.25\n\"2\" \" \" 2 \"\" 0.3\n",
            b"\"x\",\"t\",\"note\"\n\"1\",0.5,-1.25,\"\"\n\"2\",2,0.3,\"\"\n",
            b"\"x\"\t\"t\"\t\"note\"\n\"1\"\t0.5\t-1.25\t\n\"2\"\t2\t0.3\t7\n",
            // numpy.savetxt.
            b"# x t\n5.000e-01 -1.250e+00\n2.000e+00 3.000e-01\n# the end\n",
            b"# x,t\n0.5 -1.25\n2 0.3\n",
            b"# x t\n0.5,-1.25\n2,0.3\n",
            b"# t against x\n# n x t\n# - m s\n1 0.5 -1.25\n# x t\n2 2 0.3\n",
            b"Values of x and t\n     x      t\n   0.5  -1.25 \n\n     2    0.3\n",
            b"x t\nx,t\n0.5,-1.25\n2,0.3\n",
            b"\"x\",\"t\"\n\"0.5\",-1.25,\n\"2\",0.3,\n",
        ];
        for file in files {
            assert_eq!(
                read(file, &["x", "t"]).unwrap(),
                [0.5, -1.25, 2.0, 0.3],
                "{}",
                String::from_utf8_lossy(file)
            );
        }
    }

    #[test]
    fn a_lone_column_is_read_with_decimal_commas_row_names_or_no_header() {
        let files = [
            "x\n5\n1,250\n0,5\n",
            "\"x\"\n\"1\",5\n\"2\",1.25\n\"3\",0.5\n",
            "\"x\"\n\"1\" 5\n\"2\" 1.25\n\"3\" 0.5\n",
            "5e0\n1.25\n0.5\n",
            "# x\n5\n1.25\n0.5\n",
        ];
        for file in files {
            assert_eq!(read(file.as_bytes(), &["x"]).unwrap(), [5.0, 1.25, 0.5], "{file}");
        }
        for file in ["x (mm)\n5\n", "# t\n5\n", "0\n5\n", "1 2\n", "x [m],t\n1, 5\n"] {
            assert!(read(file.as_bytes(), &["x"]).is_err(), "{file}");
        }
    }

    #[test]
    fn what_is_marked_as_missing_is_not_measured() {
        let file = "x,u,v\n1,NA,4\n2,3,NaN\n3,nan,#N/A\nNA,NA,NA\n4,,5\n";
        let source = Source::new("data.csv", file);
        let found =
            read_measured(&source, &["x"], &["u", "v"], &mut Clock::default(), |_, _| Ok(()))
                .unwrap();
        let rows = |unknown: usize| Vec::from_iter(found[unknown].iter());
        assert_eq!(rows(0), [[2.0, 3.0]]);
        assert_eq!(rows(1), [[1.0, 4.0], [4.0, 5.0]]);
    }

    #[test]
    fn what_is_unclear_is_refused_with_its_line() {
        let cases = [
            ("x,y\n1,2\n", "no column `t`", 1),
            ("0.5,1\n", "such as `x,t`", 1),
            ("0.5 1\n2 3\n", "header=\"x t\"", 1),
            ("x t\n1 0.5 2\n", "row.names = FALSE", 2),
            ("x t n\n1 2 3\n1 3\n", "fewer than 3 cells", 3),
            ("\"x\",\"t\"\n\"1\",2,3\n2,3\n", "fewer than 3 cells", 3),
            ("\"x\",\"t\"\n\"1\",\"2\",\"3\"\n", "more cells", 2),
            ("x,t\ninf,2\n", "not a finite number", 2),
            ("x,t,x\n1,2,3\n", "more than one column", 1),
            ("x,t\n", "no rows", 1),
            ("x,t\n1,2\n\n3,\n", "`t` is empty", 4),
            ("x,t\n1,2 s\n", "not a finite number", 2),
            ("x,t\nNaN,2\n", "`x` is marked as missing", 2),
            ("x,t\n0,5,0,25\n", "more cells", 2),
            ("x\tt\n1\t2\n1,250\t2\n", "decimals or thousands", 3),
            ("x;t\n800;1\n1.200;2\n950;3\n", "point that could mark decimals or thousands", 3),
            ("x\tt\n800\t1\n1.200\t2\n", "point that could mark decimals or thousands", 3),
            ("\"x\" \"t\" \"n\"\n\"4\" 0 8 \n\"7\" 1 9 \n", "row names", 1),
            ("x,t,n\n1,2,a\n1,2,\"5 inch\n3,4,b\n", "never closed", 3),
            ("x,t,n\n1,2,\"a\n3,4,b\"\"\n", "never closed", 2),
            ("x,t\n1,#DIV/0!\n", "spreadsheet's error", 2),
            ("x,t\n1,\u{fffd}2\n", "as UTF-8", 2),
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
