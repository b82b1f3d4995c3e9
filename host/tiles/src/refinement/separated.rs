//! A family as a model stores it: its fields, with their amounts as polynomials on pieces of time and of each range.

use hcpinn_algebra::{add_scaled, norm};
use hcpinn_model::tiled::{Along, Expansion, Scale, Separated};
use hcpinn_problem::Domain;
use rayon::prelude::*;

use super::family::{Course, Family};
use crate::interpolation::{Line, transform};
use crate::ranges::Instances;
use crate::statement::Timetable;
use crate::weights::Weights;

/// That of a piece of time. It is at least the formulas' order, so that a piece holds any one step.
const DEGREE: usize = 7;
/// A piece may miss a moment by this share of the family's aim.
const OF_THE_AIM: f64 = 0.05;

/// Fits pieces of time to the courses of a grid of instances.
struct Fit<'a> {
    courses: Vec<&'a Course>,
    line: Line,
    /// By unknown.
    tolerances: Vec<f64>,
}

impl Fit<'_> {
    /// By function and by unknown, one course's weights on a piece.
    fn weights(&self, course: &Course, ends: [f64; 2]) -> Vec<Weights> {
        let scale = Scale::between(ends, DEGREE);
        let values =
            Vec::from_iter(self.line.nodes.iter().map(|&node| course.at(scale.value_at(node))));
        let of_function = |function: usize| {
            let each = values
                .iter()
                .enumerate()
                .map(|(node, values)| (self.line.cardinals().row(node)[function], values));
            sum_of(each)
        };
        (0..=DEGREE).map(of_function).collect()
    }

    /// A moment at which a piece must be cut, to follow each course.
    fn cut_in(&self, ends: [f64; 2]) -> Option<f64> {
        let scale = Scale::between(ends, DEGREE);
        self.courses.iter().find_map(|course| {
            let moments = Some(course.within(ends)).filter(|moments| !moments.is_empty())?;
            let weights = self.weights(course, ends);
            // A kink may lie between the last moment and an end.
            let times = Vec::from_iter(
                moments
                    .iter()
                    .map(|moment| moment.time)
                    .chain(ends.map(|end| scale.value_at(0.999 * scale.place_of(end)))),
            );
            let functions = self
                .line
                .family
                .at(&Vec::from_iter(times.iter().map(|&time| scale.place_of(time))), 0);
            let is_missed = |(index, &time): (usize, &f64)| {
                let terms = weights
                    .iter()
                    .enumerate()
                    .map(|(function, weights)| (functions.row(function)[index], weights));
                let misses = sum_of(terms.chain([(-1.0, &course.at(time))]));
                misses.iter().zip(&self.tolerances).any(|(miss, &tolerance)| norm(miss) > tolerance)
            };
            times.iter().enumerate().any(is_missed).then(|| moments[moments.len() / 2].time)
        })
    }

    /// The ends of the pieces that a stretch needs, but for its own.
    fn breaks_in(&self, ends @ [from, to]: [f64; 2]) -> Vec<f64> {
        let Some(cut) = self.cut_in(ends) else { return Vec::new() };
        [self.breaks_in([from, cut]), vec![cut], self.breaks_in([cut, to])].concat()
    }
}

fn sum_of<'a>(mut terms: impl Iterator<Item = (f64, &'a Weights)>) -> Weights {
    let (factor, first) = terms.next().expect("there is a term");
    let mut sum: Weights =
        first.iter().map(|it| it.iter().map(|amount| factor * amount).collect()).collect();
    for (factor, term) in terms {
        sum.iter_mut().zip(term).for_each(|(sum, term)| add_scaled(sum, factor, term));
    }
    sum
}

/// From a family and the courses of its grid of instances. `sizes` are what each unknown's errors count against.
pub fn separated(
    domain: &Domain,
    timetable: Option<&Timetable>,
    (family, grid): (&Family, &[Course]),
    sizes: &[f64],
    instances: &Instances,
) -> Separated {
    let fit = Fit {
        courses: (0..instances.all.len())
            .map(|index| grid.get(index).unwrap_or(&family.courses[0]))
            .collect(),
        line: Line::new(DEGREE),
        tolerances: sizes.iter().map(|size| OF_THE_AIM * family.aim * size).collect(),
    };
    let ends = timetable.map_or(Vec::new(), |timetable| {
        let mut stops = [&[timetable.span.low], &timetable.stops[..]].concat();
        // A solution that ends in a window of time is held beyond that.
        stops.extend(
            domain.time().map(|it| domain.axes[it].high).filter(|&it| it > timetable.span.high),
        );
        let later = stops
            .par_windows(2)
            .flat_map_iter(|ends| fit.breaks_in([ends[0], ends[1]]).into_iter().chain([ends[1]]));
        [stops[0]].into_par_iter().chain(later).collect()
    });
    // By function in time, and then by instance.
    let amounts: Vec<Vec<Weights>> = match ends.is_empty() {
        true => vec![fit.courses.iter().map(|course| course.at(0.0)).collect()],
        false => (ends.par_windows(2))
            .flat_map_iter(|ends| {
                let each = Vec::from_iter(
                    fit.courses.iter().map(|course| fit.weights(course, [ends[0], ends[1]])),
                );
                (0..=DEGREE).map(move |function| {
                    each.iter().map(|weights| weights[function].clone()).collect()
                })
            })
            .collect(),
    };
    let expansion = |(unknown, fields): (usize, &Vec<Vec<f64>>)| {
        let finite = |number: f64| if number.is_finite() { number } else { 0.0 };
        let along_the_ranges = |by_instance: &Vec<Weights>| {
            let of_field = |field: usize| {
                let values =
                    Vec::from_iter(by_instance.iter().map(|amounts| amounts[unknown][field]));
                transform(&values, instances.ranges.iter().map(|range| &range.cardinals))
            };
            let each = Vec::from_iter((0..fields.len()).map(of_field));
            Vec::from_iter(
                (0..by_instance.len())
                    .flat_map(|function| each.iter().map(move |it| finite(it[function]))),
            )
        };
        Expansion {
            fields: fields.iter().flatten().copied().map(finite).collect(),
            amounts: amounts.par_iter().flat_map_iter(along_the_ranges).collect(),
        }
    };
    let times = ends.get(1..ends.len().saturating_sub(1)).map(|breaks| (DEGREE, breaks.to_vec()));
    let ranges =
        instances.divisions().into_iter().map(|division| (division.degree, division.breaks));
    let along = Along::inputs(domain).zip(times.into_iter().chain(ranges));
    Separated {
        degrees: family.degrees.clone(),
        along: along
            .map(|(input, (degree, breaks))| Along {
                input,
                axis: domain.axes[input].clone(),
                degree,
                breaks,
            })
            .collect(),
        unknowns: family.fields.iter().enumerate().map(expansion).collect(),
    }
}
