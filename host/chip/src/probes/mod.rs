//! The points at which an export is checked. Points that are spread evenly miss whatever is narrow, in the fit and in its check
//! alike. So these also follow what the model knows: each of its tiles, and the narrow features of its expressions.

mod features;
mod spread;

pub use spread::spread;

use hcpinn_algebra::random::Random;
use hcpinn_model::Model;
use hcpinn_model::formula::Source;
use hcpinn_model::tiled::{OnTiles, WIDE_RANGE};
use hcpinn_problem::expr::{Expr, Interval};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, Role};
use hcpinn_solver::Field;

/// How far a local search first steps from a point: as a share of the domain, and of a tile or another small box.
const REACH_IN_DOMAIN: f64 = 0.05;
const REACH_IN_BOX: f64 = 0.25;
/// Each tile gets its share of the points, within these.
const POINTS_PER_TILE: (usize, usize) = (16, 1024);
const POINTS_PER_FEATURE: usize = 4;
/// A local search tries so many points, and then halves its reach.
const TRIES: usize = 8;

/// A multistart random search for a function's local maxima.
#[derive(Clone, Copy)]
pub struct LocalSearch {
    /// From so many of the evenly spread points, and as many of the others.
    pub starts: usize,
    /// For each thousand points, so many more start at lower values, apart from the rest. A fit's error has many maxima of
    /// about one size, and the points may have missed the greatest. Half of these drop out at each halving.
    pub extra_starts: usize,
    pub halvings: i32,
}

impl LocalSearch {
    /// For the value of a maximum that the points have come near.
    pub const FOR_A_MAXIMUM: Self = Self { starts: 24, extra_starts: 10, halvings: 7 };
    /// For the very point at which something smooth is largest.
    const FOR_ITS_PLACE: Self = Self { starts: 2, extra_starts: 0, halvings: 36 };
}

pub struct Probes {
    pub points: Points,
    /// For each point and axis, how far a local search first steps.
    reaches: Points,
    /// So many of the first points are spread evenly.
    spread: usize,
}

impl Probes {
    /// For these roots, which depend on these inputs. About `count` are spread evenly, and as many again may follow the tiles.
    pub fn new(model: &Model, roots: &[Expr], inputs: &[usize], count: usize) -> Self {
        let domain = &model.problem.domain;
        let mut probes = Self::evenly(model, count);
        let mut random = Random::new(0);
        let tiles = tiles(model, inputs);
        let per_tile = (count / tiles.len().max(1)).clamp(POINTS_PER_TILE.0, POINTS_PER_TILE.1);
        probes.fill(domain, &tiles, per_tile, &mut random);
        let features = features::boxes(model, roots, inputs);
        probes.fill(domain, &features, POINTS_PER_FEATURE, &mut random);
        // No interval bounds the solution. But a narrow feature in it, as in exp(−((u − 1)/w)²), has a smooth argument.
        for argument in features::arguments_in_the_solution(model.problem.graph(), roots) {
            let values = |points: &Points| Field::values(&model, argument, points);
            let few = Self::evenly(model, count / 32);
            probes.add(&few.extremes(
                domain,
                &values(&few.points),
                LocalSearch::FOR_ITS_PLACE,
                values,
            ));
        }
        probes
    }

    fn evenly(model: &Model, count: usize) -> Self {
        let axes = &model.problem.domain.axes;
        let points = spread(model, count.max(1), 1);
        let reaches = Points::from_fn(axes.len(), points.count(), |_, axis| {
            REACH_IN_DOMAIN * axes[axis].length()
        });
        Self { spread: points.count(), points, reaches }
    }

    /// Adds points in each box, which crowd towards its faces as a polynomial's extremes do.
    fn fill(
        &mut self,
        domain: &Domain,
        boxes: &[Vec<Interval>],
        count: usize,
        random: &mut Random,
    ) {
        let [mut points, mut reaches] = [Vec::new(), Vec::new()];
        for (index, spans) in boxes.iter().flat_map(|spans| (0..count).map(move |i| (i, spans))) {
            for (span, axis) in spans.iter().zip(&domain.axes) {
                let share = 0.5 + libm::sin(random.within(std::f64::consts::FRAC_PI_2)) / 2.0;
                let ratio = span.high / span.low;
                // The tiles take a wide range by its logarithm.
                let is_logarithmic = axis.role == Role::Parameter && ratio >= WIDE_RANGE;
                let (value, width) = if is_logarithmic && span.low > 0.0 && index % 2 == 0 {
                    let value = span.low * libm::pow(ratio, share);
                    (value, value)
                } else {
                    (span.low + share * span.width(), span.width())
                };
                points.push(value.clamp(axis.low, axis.high));
                reaches.push(REACH_IN_BOX * width);
            }
        }
        let [points, reaches] = [points, reaches].map(|all| Points::new(domain.dimension(), all));
        let is_in = domain.in_shape(&points);
        self.points.append(&points.filter(|index| is_in[index]));
        self.reaches.append(&reaches.filter(|index| is_in[index]));
    }

    pub fn add(&mut self, other: &Self) {
        self.points.append(&other.points);
        self.reaches.append(&other.reaches);
    }

    /// Where a function is least and where it is greatest, given what was `found` of it at these points.
    pub fn extremes(
        &self,
        domain: &Domain,
        found: &[f64],
        search: LocalSearch,
        values: impl Fn(&Points) -> Vec<f64>,
    ) -> Self {
        let [mut least, greatest] = [-1.0, 1.0].map(|sign| {
            let height = |value: &f64| if value.is_finite() { sign * value } else { f64::MIN };
            let heights = |values: &[f64]| Vec::from_iter(values.iter().map(height));
            self.maxima(domain, &heights(found), search, |points| heights(&values(points))).1
        });
        least.add(&greatest);
        least
    }

    /// Searches from the greatest of the heights `found` at the points. Returns the height and the place at which each search ended.
    pub fn maxima(
        &self,
        domain: &Domain,
        found: &[f64],
        search: LocalSearch,
        heights: impl Fn(&Points) -> Vec<f64>,
    ) -> (Vec<f64>, Self) {
        let greatest = |places: std::ops::Range<usize>| {
            let mut order = Vec::from_iter(places);
            order.sort_by(|&a, &b| found[b].total_cmp(&found[a]));
            self.starts_among(order, search)
        };
        let starts = [greatest(0..self.spread), greatest(self.spread..found.len())].concat();
        let mut iterates = Vec::from_iter(starts.into_iter().map(|start| Iterate {
            height: found[start],
            place: self.points.point(start).to_vec(),
            reach: self.reaches.point(start).to_vec(),
        }));
        let mut random = Random::new(0);
        for halving in 0..search.halvings {
            let tries = iterates.iter().flat_map(|iterate| [iterate; TRIES]);
            let tries = tries.flat_map(|iterate| iterate.nearby(&domain.axes, &mut random));
            let points = Points::new(domain.dimension(), tries.collect());
            let tried = heights(&points).into_iter().zip(points.iter());
            for (index, ((height, place), is_in)) in tried.zip(domain.in_shape(&points)).enumerate()
            {
                let iterate = &mut iterates[index / TRIES];
                if is_in && height > iterate.height {
                    (iterate.height, iterate.place) = (height, place.to_vec());
                }
            }
            iterates
                .iter_mut()
                .flat_map(|iterate| &mut iterate.reach)
                .for_each(|step| *step /= 2.0);
            if halving > 0 && iterates.len() > 2 * search.starts {
                iterates.sort_by(|a, b| b.height.total_cmp(&a.height));
                iterates.truncate((iterates.len() / 2).max(2 * search.starts));
            }
        }
        let gathered = |part: fn(&Iterate) -> &[f64]| {
            Points::new(domain.dimension(), iterates.iter().flat_map(part).copied().collect())
        };
        let ends = Self {
            points: gathered(|iterate| &iterate.place),
            reaches: gathered(|iterate| &iterate.reach),
            spread: 0,
        };
        (iterates.iter().map(|iterate| iterate.height).collect(), ends)
    }

    /// The first few of these points, and after them the extra starts.
    fn starts_among(&self, points: Vec<usize>, search: LocalSearch) -> Vec<usize> {
        let wanted = search.starts + search.extra_starts * points.len() / 1000;
        let mut starts = Vec::new();
        for point in points {
            let is_near = |&start: &usize| {
                let pairs = self.points.point(start).iter().zip(self.points.point(point));
                pairs.zip(self.reaches.point(start)).all(|((a, b), reach)| (a - b).abs() <= *reach)
            };
            if starts.len() == wanted {
                break;
            } else if starts.len() < search.starts || !starts.iter().any(is_near) {
                starts.push(point);
            }
        }
        starts
    }
}

struct Iterate {
    height: f64,
    place: Vec<f64>,
    reach: Vec<f64>,
}

impl Iterate {
    fn nearby(&self, axes: &[Axis], random: &mut Random) -> Vec<f64> {
        let each = self.place.iter().zip(&self.reach).zip(axes);
        each.map(|((x, &reach), axis)| (x + random.within(reach)).clamp(axis.low, axis.high))
            .collect()
    }
}

/// The model's tiles as these inputs see them, as far as they lie in an export's ranges, and the pieces of each range. A network counts as one tile.
fn tiles(model: &Model, inputs: &[usize]) -> Vec<Vec<Interval>> {
    let domain = &model.problem.domain;
    let mut boxes = vec![domain.spans()];
    for patch in model.patches() {
        let mut spans = domain.spans();
        for &input in inputs.iter().filter(|&&input| input < patch.bounds.len()) {
            let (axis, Interval { low, high }) = (&domain.axes[input], patch.bounds[input]);
            spans[input] = Interval {
                low: axis.of_tiles(low).max(axis.low),
                high: axis.of_tiles(high).min(axis.high),
            };
        }
        boxes.extend(Some(spans).filter(|spans| spans.iter().all(|span| span.width() > 0.0)));
    }
    if let Some(tiled) = model.tiled() {
        for &input in inputs.iter().filter(|&&input| domain.axes[input].role == Role::Parameter) {
            let mut cuts = OnTiles { tiled, axes: &domain.axes }.cuts(input, &domain.spans());
            cuts.sort_by(f64::total_cmp);
            for ends in cuts.windows(2).filter(|ends| ends[0] < ends[1]) {
                let mut spans = domain.spans();
                spans[input] = Interval::of([ends[0], ends[1]]);
                boxes.push(spans);
            }
        }
    }
    let mut seen = std::collections::HashSet::new();
    let bits = |span: &Interval| [span.low.to_bits(), span.high.to_bits()];
    boxes.retain(|spans| seen.insert(Vec::from_iter(spans.iter().map(bits))));
    boxes
}

/// The places of the largest few, the largest first.
pub fn worst(errors: &[f64], count: usize) -> Vec<usize> {
    let mut order = Vec::from_iter(0..errors.len());
    order.sort_by(|&a, &b| errors[b].abs().total_cmp(&errors[a].abs()));
    order.truncate(count);
    order
}
