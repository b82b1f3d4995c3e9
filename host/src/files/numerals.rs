//! Reads a table's numbers, whose decimal mark may be a point or a comma.

use hcpinn_problem::error::{SAVE_AS_UTF_8, UNREADABLE};

/// Why a cell is refused, and what to do about it.
pub(super) struct Refusal {
    pub cause: &'static str,
    pub help: &'static str,
}

const FILL_IN: &str = "fill it in, or remove the row";
const NO_GROUPS: &str =
    "save the numbers with one kind of decimal mark, and no marks between thousands";

pub(super) const NOT_UTF_8: Refusal =
    Refusal { cause: "has a character that is not UTF-8", help: SAVE_AS_UTF_8 };

/// Whether a cell is empty, or has what R, NumPy, pandas or a spreadsheet writes for no value.
pub(super) fn is_missing(text: &str) -> bool {
    ["", "NA", "NaN", "-NaN", "NaT", "<NA>", "#N/A"]
        .iter()
        .any(|mark| mark.eq_ignore_ascii_case(text))
}

/// 1 for `True` and 0 for `False`, in any letter case.
pub(super) fn as_boolean(text: &str) -> Option<f64> {
    ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text)).map(|bit| bit as f64)
}

/// Whether the mark in a number such as `1,250` or `1.250` may separate thousands.
fn may_group(whole: &str, rest: &str) -> bool {
    rest.len() == 3
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0')
        && rest.bytes().all(|byte| byte.is_ascii_digit())
}

pub(super) fn may_have_groups(text: &str) -> bool {
    text.split_once(['.', ',']).is_some_and(|(whole, rest)| may_group(whole, rest))
}

/// Remembers the decimal marks that a file has used, each with the first cell that used it.
pub(super) struct Numerals<Cell> {
    /// A point that can only be a decimal mark, as in `0.5`.
    point: Option<Cell>,
    /// A point that may separate thousands, as in `1.250`.
    doubtful_point: Option<Cell>,
    /// Whether such a number ends in a zero, which only a fixed count of decimals would keep.
    has_padded_point: bool,
    /// Whether a number has three digits and no mark, as in `800`.
    has_hundreds: bool,
    /// A comma that can only be a decimal mark, as in `0,5`.
    comma: Option<Cell>,
    /// A comma that may separate thousands, as in `1,250`.
    doubtful_comma: Option<Cell>,
}

impl<Cell> Numerals<Cell> {
    pub fn new() -> Self {
        Self {
            point: None,
            doubtful_point: None,
            has_padded_point: false,
            has_hundreds: false,
            comma: None,
            doubtful_comma: None,
        }
    }

    pub fn read(&mut self, text: &str, cell: impl Fn() -> Cell) -> Result<f64, Refusal> {
        let value = text
            .parse()
            .or_else(|_| text.trim_start_matches('\'').replace(',', ".").replace('−', "-").parse());
        let value = value.ok().filter(|value: &f64| value.is_finite()).ok_or_else(|| match text {
            "" => Refusal { cause: "is empty", help: FILL_IN },
            _ if is_missing(text) => Refusal { cause: "is marked as missing", help: FILL_IN },
            _ if text.contains(UNREADABLE) => NOT_UTF_8,
            _ if text.starts_with('#') => Refusal {
                cause: "holds a spreadsheet's error",
                help: "correct its formula, or for `####` widen its column, and save again; or remove the row",
            },
            _ if as_boolean(text).is_some() => Refusal {
                cause: "is not a finite number",
                help: "only a signal, a table's value or a feature can be true or false; check the column",
            },
            _ => Refusal {
                cause: "is not a finite number",
                help: "write it like `0.5` or `1e-3`, with no unit and no marks between thousands",
            },
        })?;
        let digits = text.trim_start_matches(['-', '−', '+', '\'']);
        let Some(at) = digits.bytes().position(|byte| byte == b'.' || byte == b',') else {
            self.has_hundreds |= digits.len() == 3;
            return Ok(value);
        };
        let first = match (&digits[at..=at], may_group(&digits[..at], &digits[at + 1..])) {
            (",", true) => &mut self.doubtful_comma,
            (",", false) => &mut self.comma,
            (_, true) => {
                self.has_padded_point |= digits.ends_with('0');
                &mut self.doubtful_point
            }
            (_, false) => &mut self.point,
        };
        first.get_or_insert_with(cell);
        Ok(value)
    }

    /// After the last cell: one that could have been meant another way. Semicolons between the
    /// cells go with decimal commas, and commas with decimal points. A lone column has no `delimiter`.
    pub fn doubt(self, delimiter: Option<u8>) -> Option<(Cell, Refusal)> {
        let has_semicolons = delimiter == Some(b';');
        let points_may_group = has_semicolons
            || (matches!(delimiter, None | Some(b'\t'))
                && self.has_padded_point
                && self.has_hundreds);
        let has_points = self.point.is_some() || self.doubtful_point.is_some();
        let (cell, cause, help) = match (self.comma, self.doubtful_comma, self.doubtful_point) {
            (Some(cell), ..) | (_, Some(cell), _) if has_points => {
                (cell, "has a comma, while other numbers have a point", NO_GROUPS)
            }
            (None, Some(cell), _) if !has_semicolons => {
                (cell, "has a comma that could mark decimals or thousands", NO_GROUPS)
            }
            (.., Some(cell)) if points_may_group && self.point.is_none() => (
                cell,
                "has a point that could mark decimals or thousands",
                "save the numbers with no marks between thousands; if the points do mark decimals, put commas between the columns, or add a zero to this number's end",
            ),
            _ => return None,
        };
        Some((cell, Refusal { cause, help }))
    }
}
