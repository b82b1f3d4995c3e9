//! Parameters that are tables. Whoever has the files puts their rows into the document, which a model then stores.

use crate::document::{Kind, Table, Value};
use crate::domain::{Site, sampling};
use crate::error::{Result, Text};
use crate::expr::{Graph, Interpolation, Leaf, Tabulated};
use crate::problem::Problem;

const KEYS: [&str; 5] = ["table", "columns", "interpolation", "beyond", "rows"];

/// A file that a parameter names.
pub struct TableFile {
    pub path: Text,
    /// Of the argument and of the value.
    pub columns: Option<[Text; 2]>,
}

impl Value {
    /// Gives each table the rows that `read` finds in its file.
    pub fn with_tables(
        mut self,
        mut read: impl FnMut(&TableFile) -> Result<Vec<[f64; 2]>>,
    ) -> Result<Self> {
        let Kind::Table(top) = &mut self.kind else { return Ok(self) };
        let parameters = top.iter_mut().filter(|entry| entry.0.value == "parameters");
        for (_, value) in parameters.flat_map(|(_, value)| value.entries_mut()) {
            let Some(file) = value.table().ok().map(file_of).transpose()?.flatten() else {
                continue;
            };
            let at = |kind| Value { kind, place: file.path.place.clone() };
            let row = |row: [f64; 2]| at(Kind::List(row.map(Kind::Number).map(at).into()));
            let rows = at(Kind::List(read(&file)?.into_iter().map(row).collect()));
            if let Kind::Table(entries) = &mut value.kind {
                entries.retain(|entry| entry.0.value != "rows");
                entries.push((Text { value: "rows".into(), place: file.path.place.clone() }, rows));
            }
        }
        Ok(self)
    }
}

fn file_of(table: Table) -> Result<Option<TableFile>> {
    let Some(path) = table.read("table", Value::text)? else { return Ok(None) };
    table.allow_only(&KEYS, "a table")?;
    let columns = table.read("columns", |value| match value.one_or_many() {
        [argument, value] => Ok([argument.text()?, value.text()?]),
        _ => Err(value.expected("the names of two columns", "[\"kelvin\", \"k\"]")),
    })?;
    Ok(Some(TableFile { path, columns }))
}

pub(super) fn is_table(table: Table) -> bool {
    KEYS.iter().any(|key| table.get(key).is_some())
}

pub(super) fn read(value: &Value, graph: &Graph) -> Result<Tabulated> {
    let table = value.table()?;
    table.allow_only(&KEYS, "a table")?;
    let options = [
        ("linear", Interpolation::Linear),
        ("cubic", Interpolation::Cubic),
        ("previous", Interpolation::Previous),
    ];
    let interpolation = table.choice("interpolation", "interpolation", &options)?;
    let holds = table.choice("beyond", "value of `beyond`", &[("hold", ())])?;
    let given = table
        .get("rows")
        .ok_or_else(|| value.expected("the table's file", "{ table = \"log.csv\" }"))?;
    let row = |row: &Value| match row.one_or_many() {
        [argument, value] => Some([argument.number()?, value.number()?]),
        _ => None,
    };
    let rows = given.one_or_many().iter().map(row).collect::<Option<Vec<_>>>();
    let rows =
        rows.filter(|rows| rows.len() > 1 && rows.is_sorted_by(|a, b| a[0] < b[0])).ok_or_else(
            || given.expected("two rows or more, in ascending order", "[[0, 1.5], [10, 2]]"),
        )?;
    let mut tabulated =
        Tabulated::new(graph, &rows, interpolation.unwrap_or(Interpolation::Linear));
    tabulated.may_be_exceeded = holds.is_some();
    Ok(tabulated)
}

/// Refuses a table that is needed past its ends, where that is known before the solve. An `if` may keep it within them.
pub(super) fn check_ranges(problem: &Problem) -> Result<()> {
    let graph = problem.graph();
    let domain = &problem.domain;
    let everywhere = std::cell::LazyCell::new(|| {
        let mut points = sampling::spanning(domain);
        for face in domain.open_faces() {
            points.append(
                &sampling::centre(domain).with_coordinate(face.axis, face.outward() * 1e30),
            );
        }
        points
    });
    let equations = problem.written_equations().map(|(text, root)| (text, root, None));
    let conditions =
        problem.conditions.iter().map(|set| (&set.text, set.mismatch, Some(&set.site)));
    for (text, root, site) in equations.chain(conditions) {
        for (name, table) in problem.scope.tables().filter(|(_, table)| !table.may_be_exceeded) {
            let mut arguments = table.arguments_in(graph, &[root]);
            arguments.retain(|&argument| graph.is_known(argument));
            if arguments.is_empty() {
                continue;
            }
            let points = match site {
                None => everywhere.clone(),
                Some(&Site::Face(face)) => {
                    everywhere.clone().with_coordinate(face.axis, domain.position(face))
                }
                Some(site) => sampling::on_site(domain, site),
            };
            let [whole, broken] = [root, table.broken_outside(graph, root)].map(|root| {
                let stand_in = |leaf| {
                    matches!(leaf, Leaf::Unknown(..) | Leaf::Nonlocal(_))
                        .then(|| graph.constant(0.61))
                };
                graph.values(graph.substitute(root, stand_in), &points)
            });
            let needed = arguments
                .into_iter()
                .flat_map(|argument| graph.values(argument, &points).into_iter().enumerate());
            let worst = needed
                .filter(|&(point, _)| broken[point].is_nan() && !whole[point].is_nan())
                .max_by(|a, b| table.excess(a.1).total_cmp(&table.excess(b.1)));
            if let Some((_, value)) = worst {
                return Err(table.not_covered(name, value, &text.place));
            }
        }
    }
    Ok(())
}
