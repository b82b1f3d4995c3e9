//! A body's values on the samples of many cells, through one whole point.

use hcpinn_problem::expr::Interval;
use hcpinn_problem::points::Points;

use super::cells::Sample;
use super::{Formula, Grid, Setting, Source, unmoved_rows};

pub struct Sampled<'a, S: Source> {
    body: &'a Formula<S::Reader>,
    source: &'a S,
    setting: Setting<'a>,
    point: &'a [f64],
    /// The value of each of the body's nonlocal terms that is the same in every cell.
    constants: Vec<Option<f64>>,
}

impl<'a, S: Source> Sampled<'a, S> {
    pub fn new(
        body: &'a Formula<S::Reader>,
        source: &'a S,
        setting: Setting<'a>,
        point: &'a [f64],
        free: &[usize],
    ) -> Self {
        let here = Points::new(point.len(), point.to_vec());
        let constants = body.parts.iter().map(|part| {
            let is_constant = free.iter().all(|axis| !part.variables.contains(axis));
            is_constant.then(|| part.evaluate(source, setting, &here, Interval::ANY)[0])
        });
        Self { constants: constants.collect(), body, source, setting, point }
    }

    /// For each sample, the body's outputs point by point.
    pub fn values(&self, samples: &[&Sample]) -> Vec<Vec<f64>> {
        let inputs = self.setting.domain.dimension();
        let (mut grids, mut scattered) = (Vec::new(), Points::new(inputs, Vec::new()));
        for sample in samples {
            match sample {
                Sample::Grid(grid) => grids.push(grid),
                Sample::Scattered(points) => {
                    points.iter().for_each(|it| scattered.extend(&it[..inputs]))
                }
            }
        }
        let rows = match &self.body.reader {
            Some(reader) => [
                self.source.rows_on_grids(reader, &grids, inputs),
                self.source.rows(reader, &scattered),
            ],
            None => [Grid::points(&grids, inputs), scattered]
                .map(|points| unmoved_rows(&points, inputs)),
        };
        let values = rows.map(|rows| self.of_rows(&rows));
        let [mut on_grids, mut on_others] = values.each_ref().map(Vec::as_slice);
        let outputs = self.body.program.outputs.len();
        let of_sample = |sample: &&Sample| {
            let (rest, count) = match sample {
                Sample::Grid(grid) => (&mut on_grids, grid.count()),
                Sample::Scattered(points) => (&mut on_others, points.count()),
            };
            rest.split_off(..count * outputs).unwrap_or_default().to_vec()
        };
        samples.iter().map(of_sample).collect()
    }

    fn of_rows(&self, rows: &Points) -> Vec<f64> {
        let Self { body, source, setting, point, .. } = *self;
        if body.parts.is_empty() && body.extras.is_empty() {
            return body.program.evaluate(rows);
        }
        let inputs = setting.domain.dimension();
        let whole = Points::from_fn(point.len(), rows.count(), |index, column| {
            if column < inputs { rows.point(index)[column] } else { point[column] }
        });
        let parts =
            Vec::from_iter(body.parts.iter().zip(&self.constants).map(|(part, constant)| {
                let varying = || part.evaluate(source, setting, &whole, Interval::ANY);
                constant.map_or_else(varying, |value| vec![value; rows.count()])
            }));
        let mut columns = Vec::with_capacity(rows.count() * body.program.inputs);
        for (index, row) in rows.iter().enumerate() {
            columns.extend(row);
            columns.extend(body.extras.iter().map(|&extra| point[extra]));
            columns.extend(parts.iter().map(|values| values[index]));
        }
        body.program.evaluate(&Points::new(body.program.inputs, columns))
    }
}
