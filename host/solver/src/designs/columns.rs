//! Expressions in any model. One of many designs holds no field, so it solves each design that the points ask for.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use hcpinn_core::{Math, Outside};
use hcpinn_model::{Admitted, Columns, Model, Verdict, VerdictWords, scope_of_columns};
use hcpinn_problem::error::{Result, Text};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Designs, Problem};
use rayon::prelude::*;

use crate::Unobserved;
use crate::solve::on_tiles;

/// So many designs are in memory at once.
const AT_ONCE: usize = 8;

pub struct AnyColumns {
    /// One that is complex has two.
    pub names: Vec<String>,
    /// For each input, whether any of them depends on it.
    pub needs: Vec<bool>,
    /// Those that the model itself gives, and for each name whether it is among them.
    direct: Columns<f64>,
    is_direct: Vec<bool>,
    by_design: Option<(Arc<Designs>, Vec<Text>)>,
    /// What is wrong with the first design that it is not all right with.
    pub doubt: OnceLock<String>,
}

/// `residual` and `exact` need every input.
fn inputs_of(problem: &Problem, text: &Text) -> Vec<usize> {
    problem
        .scope
        .any_expression(text)
        .map_or_else(|_| (0..problem.domain.dimension()).collect(), |root| problem.inputs_of(root))
}

impl AnyColumns {
    pub fn new(model: &Model, texts: &[Text]) -> Result<Self> {
        let (problem, graph) = (&model.problem, model.problem.graph());
        let mut needs = vec![false; problem.domain.dimension()];
        let Some(designs) = problem.designs.as_ref() else {
            let (names, direct) = Columns::new(model, texts)?;
            texts
                .iter()
                .flat_map(|text| inputs_of(problem, text))
                .for_each(|input| needs[input] = true);
            return Ok(Self {
                is_direct: vec![true; names.len()],
                names,
                needs,
                direct,
                by_design: None,
                doubt: OnceLock::new(),
            });
        };
        let (mut names, mut roots, mut is_direct, mut of_fields) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let middle = designs.design(&designs.middle())?;
        for text in texts {
            // Its own integrals would be over the box round all the designs.
            let is_known = |&root: &_| {
                let parts = graph.with_bodies(&[root]);
                graph.derivatives_in(&parts).is_empty()
                    && graph.as_constant(root).is_none_or(f64::is_finite)
                    && !reads_in_space(problem, root)
            };
            let known = problem.scope.expression(text).ok();
            let scope = scope_of_columns(&middle);
            let parts = scope
                .any_expression(text)
                .and_then(|root| scope.named_parts(&text.value, root, &text.place));
            match (known.filter(is_known), parts) {
                (Some(root), _) => {
                    problem.inputs_of(root).into_iter().for_each(|input| needs[input] = true);
                    names.push(text.value.clone());
                    is_direct.push(true);
                    roots.push(root);
                }
                (None, parts) => {
                    needs[problem.domain.coordinates()..].fill(true);
                    inputs_of(&middle, text).into_iter().for_each(|input| needs[input] = true);
                    names.extend(parts?.into_iter().map(|part| part.0));
                    is_direct.resize(names.len(), false);
                    of_fields.push(text.clone());
                }
            }
        }
        let by_design = (!of_fields.is_empty()).then(|| (designs.clone(), of_fields));
        Ok(Self {
            names,
            needs,
            direct: Columns::compile(model, graph, &roots, Math::Exact),
            is_direct,
            by_design,
            doubt: OnceLock::new(),
        })
    }

    /// Point by point.
    pub fn evaluate(&self, points: &Points) -> Vec<f64> {
        let Some((designs, texts)) = &self.by_design else { return self.direct.evaluate(points) };
        let (width, coordinates) = (self.names.len(), points.dimension() - designs.ranges.len());
        let columns = |is_direct: bool| {
            Vec::from_iter((0..width).filter(|&column| self.is_direct[column] == is_direct))
        };
        let mut values = vec![f64::NAN; points.count() * width];
        let mut put = |rows: &[usize], columns: &[usize], found: Vec<f64>| {
            let places =
                rows.iter().flat_map(|row| columns.iter().map(move |column| row * width + column));
            places.zip(found).for_each(|(place, value)| values[place] = value);
        };
        if self.is_direct.contains(&true) {
            put(&Vec::from_iter(0..points.count()), &columns(true), self.direct.evaluate(points));
        }
        let mut groups = BTreeMap::<Vec<u64>, Vec<usize>>::new();
        points.iter().enumerate().for_each(|(row, point)| {
            groups
                .entry(point[coordinates..].iter().map(|it| it.to_bits()).collect())
                .or_default()
                .push(row)
        });
        let of_group = |rows: &Vec<usize>| {
            let design = &points.point(rows[0])[coordinates..];
            let given =
                Points::from_fn(coordinates, rows.len(), |row, axis| points.point(rows[row])[axis]);
            let (found, doubt) = self
                .in_a_design(designs, design, texts, &given)
                .unwrap_or_else(|error| (Vec::new(), Some(error.brief())));
            (
                found,
                doubt.map(|doubt| {
                    format!("with {}, and perhaps other designs, {doubt}", designs.describe(design))
                }),
            )
        };
        for some in Vec::from_iter(groups.into_values()).chunks(AT_ONCE) {
            for (rows, (found, doubt)) in
                some.iter().zip(some.par_iter().map(of_group).collect::<Vec<_>>())
            {
                put(rows, &columns(false), found);
                doubt.into_iter().for_each(|doubt| _ = self.doubt.set(doubt));
            }
        }
        values
    }

    fn in_a_design(
        &self,
        designs: &Designs,
        design: &[f64],
        texts: &[Text],
        points: &Points,
    ) -> Result<(Vec<f64>, Option<String>)> {
        let mut problem = designs.design(design)?;
        problem.outputs.clear();
        let (solution, _) = on_tiles(&problem, &Unobserved)?;
        let (verdict, model) = (solution.judgement.verdict, &solution.model);
        let doubt = (verdict != Verdict::Converged)
            .then(|| format!("the solve's verdict is `{}`", verdict.name()));
        if verdict == Verdict::Failed {
            return Ok((Vec::new(), doubt));
        }
        let outside = if self.needs[..points.dimension()].contains(&true) {
            Outside::Nan
        } else {
            Outside::Extrapolate
        };
        let (domain, admitted) =
            (&model.problem.domain, Admitted::new(&model.problem.domain, points, outside));
        let values =
            admitted.blanked(Columns::<f64>::new(model, texts)?.1.evaluate(&admitted.points));
        Ok((
            values,
            doubt.or(admitted.warning(domain, points, outside).filter(|_| outside == Outside::Nan)),
        ))
    }
}

fn reads_in_space(problem: &Problem, root: hcpinn_problem::expr::Expr) -> bool {
    let (graph, coordinates) = (problem.graph(), 0..problem.domain.coordinates());
    let all = graph.nonlocals_in(&graph.with_bodies(&[root]));
    all.iter().any(|(_, nonlocal)| {
        coordinates.clone().any(|axis| nonlocal.binds(hcpinn_problem::expr::Leaf::Input(axis)))
    })
}
