//! A small table of words and numbers, for a CSV file or a report.

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    /// NaN is an empty cell.
    Number(f64),
}

impl Cell {
    /// For people to read.
    pub fn rounded(&self) -> String {
        match *self {
            Self::Text(ref text) => text.clone(),
            Self::Number(number) if number.is_nan() => String::new(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e6 => {
                number.to_string()
            }
            Self::Number(number) => crate::format::rounded(number, 4),
        }
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// A table with a row for each item, and no columns yet.
    pub fn of<T>(items: &[T]) -> Columns<'_, T> {
        Columns { items, table: Self { columns: Vec::new(), rows: vec![Vec::new(); items.len()] } }
    }

    /// The table with only these of its columns.
    pub fn select(&self, keep: impl Fn(&str) -> bool) -> Self {
        let kept: Vec<usize> =
            (0..self.columns.len()).filter(|&index| keep(&self.columns[index])).collect();
        Self {
            columns: kept.iter().map(|&index| self.columns[index].clone()).collect(),
            rows: self
                .rows
                .iter()
                .map(|row| kept.iter().map(|&index| row[index].clone()).collect())
                .collect(),
        }
    }
}

/// Builds a table column by column.
pub struct Columns<'a, T> {
    items: &'a [T],
    table: Table,
}

impl<'a, T> Columns<'a, T> {
    pub fn column<C: Into<Cell>>(
        mut self,
        name: impl Into<String>,
        cell: impl Fn(&'a T) -> C,
    ) -> Self {
        self.table.columns.push(name.into());
        self.table
            .rows
            .iter_mut()
            .zip(self.items)
            .for_each(|(row, item)| row.push(cell(item).into()));
        self
    }

    /// A column for each key, named with the prefix before it.
    pub fn columns<C: Into<Cell>>(
        self,
        prefix: &str,
        keys: &[&str],
        cell: impl Fn(&'a T, &str) -> C,
    ) -> Self {
        keys.iter().fold(self, |columns, key| {
            columns.column(format!("{prefix}{key}"), |item| cell(item, key))
        })
    }

    /// A column that counts the rows from `first`.
    pub fn count(mut self, name: &str, first: usize) -> Self {
        self.table.columns.push(name.into());
        self.table.rows.iter_mut().zip(first..).for_each(|(row, number)| row.push(number.into()));
        self
    }

    pub fn finish(self) -> Table {
        self.table
    }
}
