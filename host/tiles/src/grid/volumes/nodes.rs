//! A grid with a volume round each node, and the balances of those as a linear system.

use super::Setting;
use super::band::Band;
use super::paths::Paths;
use crate::grid::columns::{Columns, zipped};
use crate::statement::{AtNodes, Entry, Inputs, Rows};

/// A switch on an end of the line is read this share of an element inside it.
const INWARDS: f64 = 1e-6;
const WORK_AN_ENTRY: f64 = 25.0;
const WORK_A_ROW: f64 = 250.0;

pub struct Nodes<'a> {
    setting: Setting<'a>,
    form: &'a AtNodes,
    pub places: Vec<f64>,
    /// Of the volume round each node.
    pub widths: Vec<f64>,
    middles: Vec<f64>,
    halves: Halves,
    /// Where each node's first unknown stands in the system. Across a period, the nodes are taken from both ends in turn.
    firsts: Vec<usize>,
}

/// The left half of each element, and then the right half of each.
struct Halves {
    middles: Vec<f64>,
    /// The widths of their elements.
    spacings: Vec<f64>,
    /// −1 on the left, and 1 on the right.
    sides: Vec<f64>,
}

/// The unknowns at each node.
#[derive(Clone, Copy, Default)]
pub struct State<'a> {
    pub time: f64,
    /// As in `Inputs`.
    pub gains: [f64; 3],
    pub values: &'a [Vec<f64>],
    pub rates: &'a [Vec<f64>],
    pub accelerations: &'a [Vec<f64>],
    pub ramps: &'a [f64],
}

impl<'a> Nodes<'a> {
    pub fn new(setting: Setting<'a>, form: &'a AtNodes, places: Vec<f64>) -> Self {
        let elements = places.len() - 1;
        let within =
            |share: f64| zipped(&places, &places[1..], |low, high| low + share * (high - low));
        let spacings = zipped(&places, &places[1..], |low, high| high - low);
        let mut widths =
            zipped(&[&[0.0], &spacings[..]].concat(), &[&spacings[..], &[0.0]].concat(), |a, b| {
                a + b
            });
        widths.iter_mut().for_each(|width| *width /= 2.0);
        let position = |node: usize| match setting.form.is_periodic {
            true => (2 * (node % elements)).min(2 * (elements - node % elements) - 1),
            false => node,
        };
        Self {
            setting,
            form,
            widths,
            middles: within(0.5),
            halves: Halves {
                middles: [within(0.25), within(0.75)].concat(),
                spacings: spacings.repeat(2),
                sides: [vec![-1.0; elements], vec![1.0; elements]].concat(),
            },
            firsts: (0..=elements).map(|node| position(node) * setting.form.unknowns).collect(),
            places,
        }
    }

    /// Each node's values, for each half in turn.
    pub fn by_half(&self, of_nodes: &[Vec<f64>]) -> Columns {
        of_nodes.iter().map(|it| [&it[..it.len() - 1], &it[1..]].concat()).collect()
    }

    /// With the halves' places.
    pub fn in_halves(&self) -> Inputs<'_> {
        let Halves { middles: places, spacings, sides } = &self.halves;
        Inputs { places, spacings, sides, ..Inputs::default() }
    }

    /// Adds to each node's amount what its halves hold of a density.
    pub fn add_halves(&self, amounts: &mut [f64], densities: &[f64]) {
        let (left, right) = densities.split_at(self.middles.len());
        for (element, ((left, right), spacing)) in
            left.iter().zip(right).zip(&self.halves.spacings).enumerate()
        {
            amounts[element] += spacing / 2.0 * left;
            amounts[element + 1] += spacing / 2.0 * right;
        }
    }

    /// Newton's step, which is to be subtracted. The conditions that hold a value read the state `held`, and `stored` adds to each balance.
    pub fn step(&self, paths: &Paths, [state, held]: [State; 2], stored: &[Vec<f64>]) -> Columns {
        let (Setting { form, task, .. }, elements) = (self.setting, self.middles.len());
        let reach = if form.is_periodic { 3 } else { 2 } * form.unknowns - 1;
        let size = (elements + usize::from(!form.is_periodic)) * form.unknowns;
        let mut band = Band::new(size, reach);
        let slope = |it: &Vec<f64>| {
            zipped(
                &zipped(it, &it[1..], |low, high| high - low),
                &self.halves.spacings,
                |rise, run| rise / run,
            )
        };
        let slopes = Vec::from_iter(state.values.iter().map(slope));
        let [values, rates, accelerations] =
            [state.values, state.rates, state.accelerations].map(|it| self.by_half(it));
        let (values, rates, accelerations) = (&values, &rates, &accelerations);
        let State { time, gains, ramps, .. } = state;
        let twice = Vec::from_iter(slopes.iter().map(|it| it.repeat(2)));
        let inputs = Inputs {
            time,
            gains,
            ramps,
            values,
            slopes: &twice,
            rates,
            accelerations,
            ..self.in_halves()
        };
        let found = self.setting.run(&self.form.halves.program, inputs);
        for (&entry, found) in self.form.halves.entries.iter().zip(&found) {
            for (node, found) in found.chunks(elements).enumerate() {
                self.add(&mut band, entry, [node, 1 - node], found);
            }
        }
        let [lows, highs] = [0, 1].map(|end| {
            Vec::from_iter(state.values.iter().map(|it| it[end..elements + end].to_vec()))
        });
        let inputs = Inputs {
            places: &self.middles,
            time,
            values: &lows,
            slopes: &slopes,
            ..Inputs::default()
        };
        let means = paths.mean(&self.form.along, inputs, &highs);
        for (unknown, (fluxes, carried)) in means.iter().zip(&means[form.unknowns..]).enumerate() {
            let mut amounts =
                stored.get(unknown).cloned().unwrap_or_else(|| vec![0.0; elements + 1]);
            for (element, ((flux, carried), spacing)) in
                fluxes.iter().zip(carried).zip(&self.halves.spacings).enumerate()
            {
                amounts[element] += spacing / 2.0 * carried - flux;
                amounts[element + 1] += spacing / 2.0 * carried + flux;
            }
            self.add(&mut band, Entry { row: (0, unknown), column: None }, [0; 2], &amounts);
        }
        for end in 0..2 {
            self.add_an_end(&mut band, end, &self.form.ends[end], state);
            form.held[end]
                .entries
                .iter()
                .for_each(|entry| band.clear(self.firsts[end * elements] + entry.row.1));
            self.add_an_end(&mut band, end, &form.held[end], held);
        }
        task.work.add(
            WORK_AN_ENTRY * (2 * elements * found.len()) as f64
                + WORK_A_ROW * (size * reach) as f64,
        );
        let change = band.solved();
        (0..form.unknowns)
            .map(|unknown| self.firsts.iter().map(|first| change[first + unknown]).collect())
            .collect()
    }

    /// One entry of some points in a row, the first of which lies by `nodes[0]`, in the element that reaches to `nodes[1]`.
    fn add(&self, band: &mut Band, Entry { row, column }: Entry, nodes: [usize; 2], found: &[f64]) {
        let places = |(node, unknown): (usize, usize)| {
            self.firsts[nodes[node]..].iter().map(move |first| first + unknown)
        };
        let each = places(row).zip(found);
        match column {
            None => each.for_each(|(row, value)| band.right[row] += value),
            // The root of a zero has a value, and a step can still be taken from there.
            Some(column) => (each.zip(places(column)).filter(|((_, slope), _)| slope.is_finite()))
                .for_each(|((row, &slope), column)| band.add(row, column, slope)),
        }
    }

    fn add_an_end(&self, band: &mut Band, end: usize, rows: &Rows, state: State) {
        if rows.entries.is_empty() {
            return;
        }
        let nodes @ [node, other] =
            if end == 0 { [0, 1] } else { [self.middles.len(), self.middles.len() - 1] };
        let inwards = self.places[other] - self.places[node];
        let [values, rates, accelerations] = [state.values, state.rates, state.accelerations]
            .map(|it| Vec::from_iter(it.iter().map(|it| vec![it[node]])));
        let inputs = Inputs {
            places: &[self.places[node] + INWARDS * inwards],
            time: state.time,
            spacings: &[inwards.abs()],
            sides: &[-inwards.signum()],
            gains: state.gains,
            values: &values,
            slopes: &Vec::from_iter(
                state.values.iter().map(|it| vec![(it[other] - it[node]) / inwards]),
            ),
            rates: &rates,
            accelerations: &accelerations,
            ramps: state.ramps,
        };
        for (&entry, found) in rows.entries.iter().zip(self.setting.run(&rows.program, inputs)) {
            self.add(band, entry, nodes, &found);
        }
    }
}
