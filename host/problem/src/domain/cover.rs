//! Boxes that hold a set closely, or its part of a surface. They find a piece however thin it is, and spread points over it.

use std::collections::VecDeque;

use super::sequences::halton;
use super::{Set, Surfaces, TOUCHING};
use crate::expr::Interval;
use crate::points::Points;

/// How many boxes may follow what is curved: in a volume, and on a surface. Planes are followed exactly.
const BOXES_IN_A_VOLUME: usize = 1024;
const BOXES_ON_A_SURFACE: usize = 64;
/// How many points look for a set in boxes that it may not fill: at first, and then.
const TRIES: [usize; 2] = [32, 4096];

/// Where a set is looked for.
#[derive(Clone, Copy)]
pub(crate) enum Locus {
    Volume,
    /// An axis, and a place along it.
    Plane(usize, f64),
    /// One of the surfaces that is no plane.
    Curve(usize),
}

#[derive(Clone)]
pub(crate) struct Cover {
    set: Set,
    locus: Locus,
    /// Those that the boxes differ along.
    pub axes: Vec<usize>,
    pub boxes: Vec<Vec<Interval>>,
    /// The share of the whole box, or of the plane, that the boxes up to each one fill.
    shares: Vec<f64>,
    has_a_full_box: bool,
}

impl Surfaces {
    pub fn locus(&self, surface: usize) -> Locus {
        self.list[surface].plane.map_or(Locus::Curve(surface), |(axis, at)| Locus::Plane(axis, at))
    }

    /// Whether a set has a volume, or an area on a surface.
    pub fn finds(&self, set: &Set, locus: Locus) -> bool {
        self.cover(set.clone(), locus).is_occupied(self)
    }

    pub fn cover(&self, set: Set, locus: Locus) -> Cover {
        let mut whole = self.whole_box();
        let mut used = set.surfaces();
        let mut axes = Vec::new();
        match locus {
            Locus::Volume => {}
            Locus::Plane(axis, at) => {
                whole[axis] = Interval::of([at]);
                axes.push(axis);
            }
            Locus::Curve(surface) => used.extend([surface]),
        }
        axes.extend(used.into_iter().flat_map(|surface| &self.list[surface].axes));
        axes.sort_unstable();
        axes.dedup();
        let (boxes, has_a_full_box) = self.boxes_round(&set, locus, &whole);
        let share = |bounds: &Vec<Interval>| {
            let along = bounds.iter().zip(&whole).filter(|(_, whole)| whole.width() > 0.0);
            along.map(|(part, whole)| part.width() / whole.width()).product::<f64>()
        };
        let running = boxes.iter().map(share).scan(0.0, |total, share| {
            *total += share;
            Some(*total)
        });
        Cover { shares: running.collect(), set, locus, axes, boxes, has_a_full_box }
    }

    /// Along an unbounded axis, it reaches past every plane.
    fn whole_box(&self) -> Vec<Interval> {
        let mut whole = Vec::from_iter(self.axes.iter().map(|axis| axis.span()));
        for (axis, at) in self.list.iter().filter_map(|surface| surface.plane) {
            let [range, reach] = [self.axes[axis].whole(), self.axes[axis].span()];
            let round = [at - reach.width(), at + reach.width()];
            whole[axis] =
                whole[axis].hull(Interval::of(round.map(|end| end.clamp(range.low, range.high))));
        }
        whole
    }

    /// Cuts at planes and then bisects, breadth first, and drops each box that bounds rule out. Also whether the set fills one.
    fn boxes_round(
        &self,
        set: &Set,
        locus: Locus,
        whole: &[Interval],
    ) -> (Vec<Vec<Interval>>, bool) {
        let curve = if let Locus::Curve(surface) = locus { Some(surface) } else { None };
        let most = if let Locus::Volume = locus { BOXES_IN_A_VOLUME } else { BOXES_ON_A_SURFACE };
        let mut pending = VecDeque::from([(whole.to_vec(), set.clone())]);
        let (mut boxes, mut partly_filled) = (Vec::new(), 0);
        while let Some((bounds, set)) = pending.pop_front() {
            if curve.is_some_and(|curve| !self.list[curve].level.bounds(&bounds).contains(0.0)) {
                continue;
            }
            let set = set.given(&|surface| self.is_positive_in(surface, &bounds));
            if set == Set::NOTHING {
                continue;
            }
            let open = Vec::from_iter(set.surfaces().into_iter().chain(curve));
            let planes = Vec::from_iter(open.iter().filter_map(|&at| self.list[at].plane));
            let share = |axis: usize| bounds[axis].width() / whole[axis].width();
            let longest = (open.iter().flat_map(|&at| self.list[at].axes.iter().copied()))
                .filter(|&axis| share(axis) > TOUCHING && partly_filled + pending.len() < most)
                .max_by(|&a, &b| share(a).total_cmp(&share(b)));
            let halving = longest.map(|axis| (axis, bounds[axis].middle()));
            let Some((axis, at)) = planes.get(planes.len() / 2).copied().or(halving) else {
                partly_filled += usize::from(!open.is_empty());
                boxes.push(bounds);
                continue;
            };
            let [mut below, mut above] = [bounds.clone(), bounds];
            (below[axis].high, above[axis].low) = (at, at);
            pending.extend([(below, set.clone()), (above, set)]);
        }
        let has_a_full_box = boxes.len() > partly_filled;
        (boxes, has_a_full_box)
    }
}

impl Cover {
    /// That of all the boxes.
    pub fn share(&self) -> f64 {
        self.shares.last().copied().unwrap_or(0.0)
    }

    pub fn is_occupied(&self, surfaces: &Surfaces) -> bool {
        (self.has_a_full_box && surfaces.polygon.is_none())
            || TRIES.into_iter().any(|count| self.probed(surfaces, count).count() > 0)
    }

    /// Those of so many evenly spread points in the boxes that are in the set.
    pub fn probed(&self, surfaces: &Surfaces, count: usize) -> Points {
        let place = |index, axis: usize| surfaces.axes[axis].at(halton(index, axis));
        self.gathered(surfaces, Points::from_fn(surfaces.axes.len(), count, place))
    }

    /// Moves points of the whole box into the boxes, evenly, and keeps those that are then in the set.
    pub fn gathered(&self, surfaces: &Surfaces, mut points: Points) -> Points {
        if self.boxes.is_empty() {
            return points.first(0);
        }
        points.iter_mut().for_each(|point| self.move_into_a_box(surfaces, point));
        if let Locus::Curve(surface) = self.locus {
            points = surfaces.list[surface].level.zeros_near(&surfaces.axes, points);
        }
        let depths = surfaces.depths(&self.set, &points);
        let is_in_polygon = |point| surfaces.polygon.iter().all(|it| it.depth(point) > TOUCHING);
        points.filter(|index| depths[index] > TOUCHING && is_in_polygon(points.point(index)))
    }

    /// The first coordinate chooses the box, and what is left of it is the place within that.
    fn move_into_a_box(&self, surfaces: &Surfaces, point: &mut [f64]) {
        let fraction = |axis: usize, value: f64| {
            (value - surfaces.axes[axis].low) / surfaces.axes[axis].length()
        };
        let Some(&first) = self.axes.first() else { return };
        let share = self.share() * fraction(first, point[first]);
        let chosen = self.shares.partition_point(|&end| end < share).min(self.boxes.len() - 1);
        let before = chosen.checked_sub(1).map_or(0.0, |before| self.shares[before]);
        let left = ((share - before) / (self.shares[chosen] - before)).clamp(0.0, 1.0);
        for &axis in &self.axes {
            let within = if axis == first { left } else { fraction(axis, point[axis]) };
            point[axis] = self.boxes[chosen][axis].low + within * self.boxes[chosen][axis].width();
        }
    }
}
