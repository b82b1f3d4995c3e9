//! The columns of a VTK file: numbers as they are, and vectors in x, y and z.

use hcpinn_core::{Math, Real};
use hcpinn_model::{Columns, Model, column_parts, scope_of_columns};
use hcpinn_problem::Precision;
use hcpinn_problem::Scope;
use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::expr::{Expr, Graph};
use hcpinn_problem::points::Points;

use super::Request;
use crate::space::{GridLine, Placement, SystemVector};

pub struct Array {
    pub name: String,
    /// 1 or 3.
    pub components: usize,
    pub values: Vec<f64>,
}

impl Array {
    pub fn of_numbers(name: &str, values: Vec<f64>) -> Self {
        Self { name: name.into(), components: 1, values }
    }
}

struct Column {
    name: String,
    /// A vector has one for each axis of space.
    roots: Vec<Expr>,
    is_vector: bool,
}

impl Column {
    fn number((name, root): &(String, Expr)) -> Self {
        Self { name: name.clone(), roots: vec![*root], is_vector: false }
    }
}

pub struct Arrays<'a> {
    model: &'a Model,
    graph: Graph,
    precision: Precision,
    at_points: Vec<Column>,
    /// The outputs that are the same all over the mesh.
    of_whole: Vec<Column>,
}

impl<'a> Arrays<'a> {
    pub fn new(model: &'a Model, request: &Request, lines: &[GridLine]) -> Result<Self> {
        let problem = &model.problem;
        let scope = scope_of_columns(problem);
        let mut at_points = Vec::new();
        let mut of_whole = Vec::new();
        for text in &request.columns {
            at_points.extend(read(model, &scope, text)?);
        }
        if request.columns.is_empty() {
            let unknowns = problem.unknowns().entries();
            at_points.extend(unknowns.map(|(unknown, name)| {
                Column::number(&(name.clone(), scope.graph.unknown(unknown)))
            }));
            for output in &problem.outputs {
                let inputs = problem.inputs_of(output.1);
                let varies = lines.iter().any(|line| inputs.contains(&line.axis));
                if varies { &mut at_points } else { &mut of_whole }.push(Column::number(output));
            }
        }
        for SystemVector { mut name, components, .. } in SystemVector::all_in(model) {
            let roots =
                Vec::from_iter(components.iter().map(|component| scope.graph.unknown(component.1)));
            if at_points.iter().any(|column| column.name == name) {
                name += " vector";
            }
            if roots.iter().all(|&root| at_points.iter().any(|column| column.roots == [root])) {
                at_points.push(Column { name, roots, is_vector: true });
            }
        }
        Ok(Self { model, graph: scope.graph, precision: request.precision, at_points, of_whole })
    }

    /// Those with a value at each point, and those with one for the whole mesh.
    pub fn evaluate(&self, points: &Points, placement: &Placement) -> (Vec<Array>, Vec<Array>) {
        let first = points.part(0..points.count().min(1));
        (
            self.arrays(&self.at_points, points, placement),
            self.arrays(&self.of_whole, &first, placement),
        )
    }

    fn arrays(&self, columns: &[Column], points: &Points, placement: &Placement) -> Vec<Array> {
        let roots = Vec::from_iter(columns.iter().flat_map(|column| column.roots.iter().copied()));
        if roots.is_empty() {
            return Vec::new();
        }
        let rows = match self.precision {
            Precision::F32 => self.rows::<f32>(&roots, points),
            Precision::F64 => self.rows::<f64>(&roots, points),
        };
        let axes = &self.model.problem.domain.axes;
        let space = (0..axes.len()).filter(|&axis| axes[axis].is_spatial());
        let mut next = 0;
        let array = |column: &Column| {
            let first = next;
            next += column.roots.len();
            let cells = rows.chunks(roots.len()).map(|row| &row[first..next]);
            if !column.is_vector {
                return Array::of_numbers(&column.name, cells.map(|cell| cell[0]).collect());
            }
            let vectors = points.iter().zip(cells).flat_map(|(point, parts)| {
                placement.vector(point, space.clone().zip(parts.iter().copied()))
            });
            Array { name: column.name.clone(), components: 3, values: vectors.collect() }
        };
        columns.iter().map(array).collect()
    }

    fn rows<T: Real>(&self, roots: &[Expr], points: &Points) -> Vec<f64> {
        let columns = Columns::<T>::compile(self.model, &self.graph, roots, Math::Exact);
        points.parts().flat_map(|part| columns.evaluate(&part)).map(T::to_f64).collect()
    }
}

/// One column, or two if it is complex.
fn read(model: &Model, scope: &Scope, text: &Text) -> Result<Vec<Column>> {
    let whole = scope.any_expression(text)?;
    let components = scope.components(whole, &text.place)?.into_iter();
    let parts = components
        .map(|component| column_parts(model, scope, text, component))
        .collect::<Result<Vec<_>>>()?;
    let names = parts.iter().max_by_key(|parts| parts.len()).into_iter().flatten();
    let column = |(part, (name, _)): (usize, &(String, Expr))| {
        let root = |component: &Vec<(String, Expr)>| {
            component.get(part).map_or(scope.graph.constant(0.0), |named| named.1)
        };
        Column {
            name: name.clone(),
            roots: parts.iter().map(root).collect(),
            is_vector: scope.is_vector(whole),
        }
    };
    Ok(names.enumerate().map(column).collect())
}
