//! `[domain] epoch`: the date from which a problem's dated rows count their seconds. Whoever has
//! the files reads the date, and fills it in where it is left out.

use super::Value;
use super::inputs::{EPOCH, coordinates, is_epoch};
use crate::error::{Result, Text};

impl Value {
    pub fn epoch(&self) -> Result<Option<Text>> {
        let found = self.table()?.table("domain")?.0.iter().find(|entry| is_epoch(entry));
        let text = |value: &Value| {
            value.text().map_err(|_| value.expected("a date", "epoch = \"2025-03-01T00:00\""))
        };
        found.map(|(_, value)| text(value)).transpose()
    }

    /// For a document that has none yet.
    pub fn with_epoch(self, date: &str) -> Result<Self> {
        if let Some(range) = self.table()?.table("domain")?.get(EPOCH) {
            let error = range.error("with dated rows, `epoch` cannot be a coordinate");
            return Err(error.help("give the coordinate another name"));
        }
        self.with(&[format!("domain.{EPOCH}='{date}'")])
    }

    /// The path of `data`, and the coordinates that name its columns.
    pub fn data_and_coordinates(&self) -> Option<(Text, Vec<&str>)> {
        let top = self.table().ok()?;
        let coordinates = coordinates(top.table("domain").ok()?).ok()?;
        let names = coordinates.into_iter().map(|(name, _)| name.value.as_str());
        Some((top.get("data")?.text().ok()?, names.collect()))
    }
}
