//! Reads a table's numbers, whose decimal mark may be a point or a comma.

/// Why a cell is refused, and what to do about it.
pub(super) struct Refusal {
    pub cause: &'static str,
    pub help: &'static str,
}

const FILL_IN: &str = "fill it in, or remove the row";
const NO_GROUPS: &str =
    "save the numbers with one kind of decimal mark, and no marks between thousands";

/// Whether a cell is empty, or has what R, NumPy, pandas or a spreadsheet writes for no value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "NA", "NaN", "-NaN", "<NA>", "#N/A"].iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Remembers the decimal marks that a file has used, each with the first cell that used it.
pub(super) struct Numerals<Cell> {
    point: Option<Cell>,
    /// A comma that can only be a decimal mark, as in `0,5`.
    comma: Option<Cell>,
    /// A comma that may separate thousands, as in `1,250`.
    doubtful_comma: Option<Cell>,
}

impl<Cell> Numerals<Cell> {
    pub fn new() -> Self {
        Self { point: None, comma: None, doubtful_comma: None }
    }

    pub fn read(&mut self, text: &str, cell: impl Fn() -> Cell) -> Result<f64, Refusal> {
        let value = text
            .parse()
            .or_else(|_| text.trim_start_matches('\'').replace(',', ".").replace('−', "-").parse());
        let value = value.ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| match text {
            "" => Refusal { cause: "is empty", help: FILL_IN },
            _ if is_missing(text) => Refusal { cause: "is marked as missing", help: FILL_IN },
            _ => Refusal {
                cause: "is not a finite number",
                help: "write it like `0.5` or `1e-3`, with no unit and no marks between thousands",
            },
        })?;
        match text.trim_start_matches(['-', '−', '+', '\'']).split_once(',') {
            Some((whole, rest))
                if (1..=3).contains(&whole.len()) && !whole.starts_with('0') && rest.len() == 3 =>
            {
                self.doubtful_comma.get_or_insert_with(cell);
            }
            Some(_) => drop(self.comma.get_or_insert_with(cell)),
            None if text.contains('.') => drop(self.point.get_or_insert_with(cell)),
            None => {}
        }
        Ok(value)
    }

    /// After the last cell: one that could have been meant another way. Semicolons between the
    /// cells show that commas are decimal marks.
    pub fn doubt(self, has_semicolons: bool) -> Option<(Cell, Refusal)> {
        let (cell, cause) = match (self.point, self.comma, self.doubtful_comma) {
            (Some(_), Some(cell), _) | (Some(_), None, Some(cell)) => {
                (cell, "has a comma, while other numbers have a point")
            }
            (None, None, Some(cell)) if !has_semicolons => {
                (cell, "has a comma that could mark decimals or thousands")
            }
            _ => return None,
        };
        Some((cell, Refusal { cause, help: NO_GROUPS }))
    }
}
