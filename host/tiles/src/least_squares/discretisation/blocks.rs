//! The rows of each patch: where its equations, its conditions and its joins are tested.

use std::sync::Arc;

use hcpinn_model::tiled::Patch;
use hcpinn_problem::Role;
use hcpinn_problem::expr::Interval;
use rayon::prelude::*;

use super::basis::Basis;
use super::sample::Sample;
use crate::geometry::{Cloud, Crossings, Curve, Layout};
use crate::statement::{Located, Place, Relations, Statement};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Inside,
    Condition,
    /// What the slab before ended with.
    Start,
    /// One side of one of the joins.
    Join(usize),
}

/// Some relations on some points of a patch. Its rows run through the points, for each relation in turn.
pub struct Block<'a> {
    pub kind: Kind,
    pub relations: &'a Relations,
    pub sample: Arc<Sample>,
    pub located: Located,
    /// How much of the patch, or of a face of it, the points stand for.
    pub share: f64,
}

impl Block<'_> {
    pub fn rows(&self) -> usize {
        self.relations.count() * self.sample.count()
    }

    /// The mean of some values at its points.
    pub fn mean(&self, values: impl IntoIterator<Item = f64>) -> f64 {
        values.into_iter().zip(&self.sample.roots).map(|(value, root)| value * root * root).sum()
    }

    /// How many times its width a patch lies from zero, along the axes on which the relations vary. A point's rounding grows with that.
    pub fn remoteness(&self, bounds: &[Interval]) -> f64 {
        let spans = self.relations.varies_along.iter().map(|&axis| bounds[axis]);
        spans.map(|span| span.magnitude() / span.width()).sum()
    }

    /// Those along which its points do not spread.
    pub fn flat_axes(&self) -> Vec<usize> {
        let axes = &self.sample.places.axes;
        let is_flat = |&axis: &usize| axes[axis].iter().all(|&place| place == axes[axis][0]);
        (0..axes.len()).filter(is_flat).collect()
    }
}

pub struct Blocks<'a> {
    /// By patch. The first of each is `Inside`.
    pub each: Vec<Vec<Block<'a>>>,
    /// For each join, its two sides: a patch, and its place among that one's blocks.
    pub joins: Vec<[(usize, usize); 2]>,
}

/// One side of a join that has no number yet.
type Side<'a> = (usize, Block<'a>);

struct Builder<'a, 'b> {
    statement: &'a Statement,
    basis: &'b Basis,
    layout: &'b Layout,
    /// Where a slab goes on from another: the axis and the place.
    start: Option<(usize, f64)>,
}

impl<'a> Blocks<'a> {
    pub fn new(
        statement: &'a Statement,
        basis: &Basis,
        layout: &Layout,
        start: Option<(usize, f64)>,
    ) -> Self {
        let builder = Builder { statement, basis, layout, start };
        let patches = (0..layout.patches().len()).into_par_iter();
        let (mut each, mut pairs): (Vec<_>, Vec<_>) =
            patches.map(|patch| (builder.unshared(patch), builder.joins_above(patch))).unzip();
        let on_curves: Vec<_> = layout
            .tiles
            .par_iter()
            .filter(|tile| tile.is_cut)
            .flat_map_iter(|tile| {
                let crossings =
                    statement.geometry.crossings(&tile.bounds, &basis.rules).into_iter();
                crossings.map(|crossings| {
                    (
                        statement.geometry.curves[crossings.curve],
                        builder.on_curve(tile.patches.clone(), &crossings),
                    )
                })
            })
            .collect();
        for (curve, sides) in on_curves {
            match curve {
                Curve::Border => {
                    sides.into_iter().for_each(|(patch, block)| each[patch].push(block))
                }
                Curve::Interface => pairs.push(Vec::from_iter(sides.try_into().ok())),
            }
        }
        let number = |(join, sides): (usize, [Side<'a>; 2])| {
            sides.map(|(patch, block)| {
                each[patch].push(Block { kind: Kind::Join(join), ..block });
                (patch, each[patch].len() - 1)
            })
        };
        let joins = pairs.into_iter().flatten().enumerate().map(number).collect();
        Self { each, joins }
    }
}

impl<'a> Builder<'a, '_> {
    /// The equations, the conditions on flat faces, and the start.
    fn unshared(&self, index: usize) -> Vec<Block<'a>> {
        let Statement { equations, conditions, joins, .. } = self.statement;
        let patch = &self.layout.patches()[index];
        let within = |kind, relations, held: &[(usize, f64)]| {
            self.block(kind, relations, index, &self.points(index, &patch.bounds, held), held)
        };
        let middle = Vec::from_iter((0..patch.bounds.len()).map(|axis| patch.value_at(axis, 0.0)));
        let mut blocks = Vec::from_iter(within(Kind::Inside, equations, &[]));
        for (place, relations) in conditions {
            let held = match place {
                Place::Plane(plane) if plane.side_of(patch, &middle).is_some() => {
                    vec![(plane.axis, plane.position)]
                }
                Place::Point(held) if self.holds(index, held) => held.clone(),
                _ => continue,
            };
            blocks.extend(within(Kind::Condition, relations, &held));
        }
        for (axis, span) in patch.bounds.iter().enumerate() {
            let tile = &self.layout.tile_of(index).bounds;
            let whole = self.layout.bounds[axis];
            let is_inner = |place: &f64| {
                [tile[axis].low, tile[axis].high].contains(place)
                    && whole.low < *place
                    && *place < whole.high
            };
            for place in [span.low, span.high].into_iter().filter(is_inner) {
                let border = self.statement.geometry.border_in_face(&patch.bounds, axis, place);
                let is_set = |set: &&(Place, _)| matches!(set.0, Place::Curve(curve) if Some(curve) == border);
                let relations = conditions.iter().find(is_set).map(|set| &set.1);
                blocks.extend(
                    relations.and_then(|set| within(Kind::Condition, set, &[(axis, place)])),
                );
            }
        }
        if let Some((axis, place)) =
            self.start.filter(|&(axis, place)| patch.bounds[axis].contains(place))
        {
            blocks.extend(within(Kind::Start, &joins[axis], &[(axis, place)]));
        }
        blocks
    }

    fn holds(&self, index: usize, held: &[(usize, f64)]) -> bool {
        let patch = &self.layout.patches()[index];
        let coordinate = |axis: usize| {
            held.iter().find(|held| held.0 == axis).map_or(patch.value_at(axis, 0.0), |held| held.1)
        };
        let mut point = Vec::from_iter((0..patch.bounds.len()).map(coordinate));
        patch.nudge(&mut point);
        let is_of_material = || {
            self.statement.geometry.classes(1, |_, axis| point[axis])[0]
                .is_none_or(|material| material == patch.material)
        };
        held.iter().all(|&(axis, value)| {
            patch.bounds.get(axis).is_none_or(|bounds| bounds.contains(value))
        }) && is_of_material()
    }

    /// With the patches that lie against its high faces.
    fn joins_above(&self, index: usize) -> Vec<[Side<'a>; 2]> {
        let Self { statement, layout, .. } = self;
        let patch = &layout.patches()[index];
        let mut joins = Vec::new();
        for (axis, relations) in
            statement.joins.iter().enumerate().filter(|(_, relations)| relations.count() > 0)
        {
            let here = patch.bounds[axis].high;
            let there = match statement.domain.axes[axis].role {
                _ if here != layout.tile_of(index).bounds[axis].high => continue,
                _ if here < layout.bounds[axis].high => here,
                Role::Periodic => layout.bounds[axis].low,
                _ => continue,
            };
            let mut face = patch.bounds.clone();
            face[axis] = Interval::of([there]);
            for other in layout.overlapping(&face) {
                let Patch { bounds, material } = &layout.patches()[other];
                let overlap = |(a, b): (&Interval, &Interval)| Interval {
                    low: a.low.max(b.low),
                    high: a.high.min(b.high),
                };
                let mut shared = Vec::from_iter(patch.bounds.iter().zip(bounds).map(overlap));
                shared[axis] = patch.bounds[axis];
                let is_cut = [index, other].map(|side| layout.tile_of(side).is_cut);
                let is_matched = *material == patch.material || is_cut == [false; 2];
                if bounds[axis].low == there
                    && is_matched
                    && shared.iter().all(|span| span.width() > 0.0)
                {
                    let points = if is_cut[1] {
                        self.cut_points(index, &shared, &[(axis, here)])
                    } else {
                        self.points(index, &shared, &[(axis, here)])
                    };
                    let side = |patch: usize, place: f64| {
                        let block =
                            self.block(Kind::Join(0), relations, patch, &points, &[(axis, place)]);
                        Some((patch, block?))
                    };
                    joins.extend(side(index, here).zip(side(other, there)).map(<[_; 2]>::from));
                }
            }
        }
        joins
    }

    fn points(&self, index: usize, within: &[Interval], held: &[(usize, f64)]) -> Region {
        if self.layout.tile_of(index).is_cut {
            self.cut_points(index, within, held)
        } else {
            Region::Whole(within.to_vec())
        }
    }

    fn cut_points(&self, index: usize, within: &[Interval], held: &[(usize, f64)]) -> Region {
        Region::Cut(self.statement.geometry.fill(
            within,
            held,
            self.layout.patches()[index].material,
            &self.basis.rules,
        ))
    }

    fn block(
        &self,
        kind: Kind,
        relations: &'a Relations,
        index: usize,
        region: &Region,
        held: &[(usize, f64)],
    ) -> Option<Block<'a>> {
        let patch = &self.layout.patches()[index];
        let held_at = |axis: usize| {
            held.iter().find(|held| held.0 == axis).map(|held| patch.place_of(axis, held.1))
        };
        let free = || (0..patch.bounds.len()).filter(|&axis| held_at(axis).is_none());
        let sample = match (region, held) {
            (Region::Cut(points), _) if points.count() == 0 => return None,
            (Region::Cut(points), _) => {
                let mut places =
                    points.map(|axis, value| held_at(axis).unwrap_or(patch.place_of(axis, value)));
                let size: f64 = free().map(|axis| patch.bounds[axis].width()).product();
                places.weights.iter_mut().for_each(|weight| *weight /= size);
                Arc::new(self.basis.sample(places))
            }
            (Region::Whole(_), []) => self.basis.inside.clone(),
            (Region::Whole(within), &[(axis, _)])
                if free().all(|other| within[other] == patch.bounds[other])
                    && held_at(axis).is_some_and(|place| place.abs() == 1.0) =>
            {
                self.basis.faces[axis][usize::from(held_at(axis) == Some(1.0))].clone()
            }
            (Region::Whole(within), _) => {
                let along = |axis: usize| {
                    held_at(axis).map_or_else(
                        || {
                            let [low, high] = [within[axis].low, within[axis].high]
                                .map(|end| patch.place_of(axis, end));
                            let half = (high - low) / 2.0;
                            self.basis
                                .rules
                                .along(axis, 1)
                                .iter()
                                .map(|&(place, share)| (low + half + half * place, half * share))
                                .collect()
                        },
                        |place| vec![(place, 1.0)],
                    )
                };
                Arc::new(
                    self.basis
                        .sample(Cloud::grid(&Vec::from_iter((0..patch.bounds.len()).map(along)))),
                )
            }
        };
        let share = sample.places.weights.iter().sum();
        Some(Block {
            kind,
            relations,
            located: Located::in_patch(patch, &sample.places),
            sample,
            share,
        })
    }

    /// The conditions of a border, or the two sides of an interface.
    fn on_curve(&self, patches: std::ops::Range<usize>, crossings: &Crossings) -> Vec<Side<'a>> {
        let Statement { interfaces, conditions, .. } = self.statement;
        let set = conditions
            .iter()
            .find(|set| matches!(set.0, Place::Curve(curve) if curve == crossings.curve));
        let Some(relations) = interfaces
            .get(crossings.curve)
            .or(set.map(|set| &set.1))
            .filter(|relations| relations.count() > 0)
        else {
            return Vec::new();
        };
        let side = |(class, sides): (&Option<u32>, &Cloud)| {
            let index = patches
                .clone()
                .find(|&index| Some(self.layout.patches()[index].material) == *class)?;
            let patch = &self.layout.patches()[index];
            let sample = Arc::new(
                self.basis.sample(crossings.points.map(|axis, value| patch.place_of(axis, value))),
            );
            let located =
                Located { points: crossings.points.axes.clone(), sides: sides.axes.clone() };
            Some((index, Block { kind: Kind::Condition, relations, sample, located, share: 1.0 }))
        };
        crossings.classes.iter().zip(&crossings.sides).filter_map(side).collect()
    }
}

enum Region {
    Whole(Vec<Interval>),
    Cut(Cloud),
}
