//! Quadrature of high order in what slanted and curved surfaces leave of a tile, on its faces, and on those surfaces.

use std::collections::BTreeMap;

use hcpinn_algebra::{gauss_in_unit, norm};
use hcpinn_model::formula::{Level, Stretch, changes_sign, stretches};
use hcpinn_model::tiled::Patch;
use hcpinn_problem::expr::Interval;

use super::cloud::Cloud;
use super::curves::{Class, Geometry, THINNEST};
use super::mesh::OFF_CENTRE;

/// A point's side is read this far from it: beside its tile, and at least beside the box.
const BESIDE: [f64; 2] = [1e-9, 2e-11];
/// A patch's box is that of a rule of so many points, widened by this share of itself.
const POINTS_FOR_BOUNDS: usize = 4;
const MARGIN: f64 = 0.15;
/// A surface is a graph along an axis where at least this share of its level's change is along that.
const STEEP_ENOUGH: f64 = 0.1;

/// A piece of a surface, or of a tile's face, between two classes.
pub struct Sheet {
    /// The normal points from the first to the second.
    pub classes: [Class; 2],
    /// Weighted by their areas.
    pub points: Cloud,
    /// By axis. None on a tile's face.
    pub normals: Vec<Vec<f64>>,
    /// One of its points, moved just into each class.
    pub beside: [Vec<f64>; 2],
}

impl Geometry {
    fn through(&self, bounds: &[Interval], with_gates: bool) -> Vec<&Level> {
        let each = self.oblique.iter().filter(|surface| with_gates || !surface.is_a_gate);
        each.map(|it| &it.level).filter(|level| changes_sign(level.bounds(bounds)[0])).collect()
    }

    /// The axes along which some surface through a tile varies.
    pub fn axes_of_cuts(&self, tile: &[Interval]) -> Vec<usize> {
        let jets = Vec::from_iter(self.through(tile, false).iter().map(|level| level.bounds(tile)));
        let varies = |&axis: &usize| jets.iter().any(|jet| jet[1 + axis].magnitude() > 0.0);
        (0..tile.len()).filter(varies).collect()
    }

    /// The axes along which a tile must be halved, until each surface in it is a graph along some axis.
    pub fn axes_of_folds(&self, tile: &[Interval]) -> Vec<usize> {
        let mut axes = Vec::new();
        for surface in &self.oblique {
            let jet = surface.level.bounds(tile);
            let slopes = || jet[1..].iter().zip(tile);
            let most =
                Vec::from_iter(slopes().map(|(slope, span)| slope.magnitude() * span.width()));
            let least = slopes().map(|(slope, span)| slope.low.max(-slope.high) * span.width());
            let is_a_graph = least.fold(0.0, f64::max) >= STEEP_ENOUGH * most.iter().sum::<f64>();
            if changes_sign(jet[0]) && !is_a_graph {
                let largest = most.iter().copied().fold(0.0, f64::max);
                axes.extend((0..tile.len()).filter(|&axis| most[axis] >= 0.5 * largest));
            }
        }
        axes.sort_unstable();
        axes.dedup();
        axes
    }

    /// A tile's patches, and whether a surface cuts it.
    pub fn cut_patches(&self, tile: &[Interval]) -> (Vec<Patch>, bool) {
        if self.through(tile, false).is_empty() {
            let class = self.classes(1, |_, axis| tile[axis].low + OFF_CENTRE * tile[axis].width());
            let whole = class[0].map(|material| Patch { bounds: tile.to_vec(), material });
            return (Vec::from_iter(whole), false);
        }
        let clouds = self.volumes(tile, POINTS_FOR_BOUNDS);
        let is_cut = clouds.len() > 1;
        let patch = |(class, cloud): (Class, Cloud)| {
            let span = |(places, whole): (Vec<f64>, &Interval)| {
                let hull = Interval::of(places);
                let margin = if is_cut { MARGIN * hull.width() } else { whole.width() };
                let [low, high] = [hull.low - margin, hull.high + margin];
                (hull.width() > THINNEST * whole.width())
                    .then(|| Interval { low: low.max(whole.low), high: high.min(whole.high) })
            };
            let bounds = cloud.axes.into_iter().zip(tile).map(span).collect::<Option<_>>()?;
            Some(Patch { bounds, material: class? })
        };
        (clouds.into_iter().filter_map(patch).collect(), is_cut)
    }

    /// For each class in a tile, points that are weighted by their volumes.
    pub fn volumes(&self, tile: &[Interval], points: usize) -> BTreeMap<Class, Cloud> {
        let (axes, nodes) = (Vec::from_iter(0..tile.len()), gauss_in_unit(points));
        let all = stretches(tile, &axes, None, &self.through(tile, false), &nodes);
        let inner = Vec::from_iter(all.iter().map(inner_point));
        let mut clouds = BTreeMap::new();
        for (stretch, class) in all.iter().zip(self.classes(all.len(), |at, axis| inner[at][axis]))
        {
            push(clouds.entry(class).or_insert_with(|| Cloud::empty(tile.len())), stretch, &nodes);
        }
        clouds
    }

    /// The parts of a face of a tile that has this width across it. On the boundary, those are also split where a condition switches.
    pub fn sheets_of_a_face(
        &self,
        face: &[Interval],
        (axis, width): (usize, f64),
        outward: f64,
        points: usize,
    ) -> Vec<Sheet> {
        let levels = self.through(face, true);
        let is_of_the_box = !(self.domain.axes[axis].low < face[axis].low
            && face[axis].low < self.domain.axes[axis].high);
        // With an odd number, a line of points could be the very line in which a cylinder touches the face.
        let nodes = gauss_in_unit(points.next_multiple_of(2));
        let free = Vec::from_iter((0..face.len()).filter(|&other| other != axis));
        let all = stretches(face, &free, None, &levels, &nodes);
        let step = outward * self.step(axis, width);
        let beside = Vec::from_iter(all.iter().map(|stretch| {
            [-step, step].map(|step| {
                let mut point = inner_point(stretch);
                point[axis] += step;
                point
            })
        }));
        let mut sheets = BTreeMap::new();
        for ((stretch, classes), beside) in all.iter().zip(self.classes_of(&beside)).zip(beside) {
            let classes = [classes[0], classes[1].filter(|_| !is_of_the_box)];
            let key = (classes, self.signs_of_gates(classes, &beside[0]));
            let sheet = sheets.entry(key).or_insert_with(|| Sheet::empty(classes, beside));
            push(&mut sheet.points, stretch, &nodes);
        }
        sheets.into_values().collect()
    }

    /// The pieces of the surfaces in a tile, each with the class of the solid first.
    pub fn sheets_within(&self, tile: &[Interval], points: usize) -> Vec<Sheet> {
        let (axes, nodes) = (Vec::from_iter(0..tile.len()), gauss_in_unit(points));
        let (surfaces, all) = (self.through(tile, false), self.through(tile, true));
        let step = axes.iter().map(|&axis| self.step(axis, tile[axis].width())).fold(0.0, f64::max);
        let (mut sheets, mut slots) = (BTreeMap::new(), Vec::new());
        for (index, &surface) in surfaces.iter().enumerate() {
            let others = all.iter().copied().filter(|&other| !std::ptr::eq(other, surface));
            let mut zeros = stretches(tile, &axes, Some(surface), &Vec::from_iter(others), &nodes);
            // One surface may be written in two ways.
            zeros.retain(|zero| {
                let mut jets = surfaces[..index].iter().map(|it| it.jet(&zero.point, &mut slots));
                jets.all(|jet| jet[0].abs() > step * norm(&jet[1..]))
            });
            let jets =
                Vec::from_iter(zeros.iter().map(|zero| surface.jet(&zero.point, &mut slots)));
            let beside = Vec::from_iter(zeros.iter().zip(&jets).map(|(zero, jet)| {
                let each = || zero.point.iter().zip(&jet[1..]);
                [-step, step]
                    .map(|step| each().map(|(at, up)| at + step * up / norm(&jet[1..])).collect())
            }));
            let each = zeros.iter().zip(&jets).zip(self.classes_of(&beside)).zip(beside);
            for (((zero, jet), mut classes), mut beside) in each {
                let sign = if classes[0] > classes[1] { 1.0 } else { -1.0 };
                if classes[0] == classes[1] {
                    continue;
                } else if sign < 0.0 {
                    classes.reverse();
                    beside.reverse();
                }
                let border = classes[1].is_none().then(|| self.border_at(&beside[0])).flatten();
                let key = (index, classes, border, self.signs_of_gates(classes, &beside[0]));
                let sheet = sheets.entry(key).or_insert_with(|| Sheet {
                    normals: vec![Vec::new(); tile.len()],
                    ..Sheet::empty(classes, beside)
                });
                let slope = norm(&jet[1..]);
                sheet.points.push(zero.point.iter().copied(), zero.weight * slope);
                let each = sheet.normals.iter_mut().zip(&jet[1..]);
                each.for_each(|(normals, up)| normals.push(sign * up / slope));
            }
        }
        sheets.into_values().collect()
    }

    fn step(&self, axis: usize, width: f64) -> f64 {
        let whole = &self.domain.axes[axis];
        let rounding = 64.0 * f64::EPSILON * whole.span().magnitude();
        (BESIDE[0] * width).max(BESIDE[1] * whole.length()).max(rounding)
    }

    fn classes_of(&self, pairs: &[[Vec<f64>; 2]]) -> Vec<[Class; 2]> {
        let classes = self.classes(2 * pairs.len(), |at, axis| pairs[at / 2][at % 2][axis]);
        classes.as_chunks().0.to_vec()
    }

    /// A condition may switch on a border's or an interface's level too.
    fn signs_of_gates(&self, classes: [Class; 2], point: &[f64]) -> Vec<bool> {
        let gates = self.oblique.iter().filter(|_| classes[1].is_none());
        gates.map(|gate| gate.level.at(point, 0, &mut Vec::new())[0] > 0.0).collect()
    }
}

impl Sheet {
    fn empty(classes: [Class; 2], beside: [Vec<f64>; 2]) -> Self {
        Self { classes, points: Cloud::empty(beside[0].len()), normals: Vec::new(), beside }
    }
}

fn inner_point(stretch: &Stretch) -> Vec<f64> {
    let mut point = stretch.point.clone();
    point[stretch.axis] = stretch.span.low + OFF_CENTRE * stretch.span.width();
    point
}

fn push(cloud: &mut Cloud, stretch: &Stretch, nodes: &[(f64, f64)]) {
    for (place, weight) in stretch.nodes(nodes) {
        let each = stretch.point.iter().enumerate();
        cloud.push(each.map(|(axis, &at)| if axis == stretch.axis { place } else { at }), weight);
    }
}
