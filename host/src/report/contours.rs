//! Lines of equal value on triangles, and the regions that they enclose.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::space::Mesh;

/// How far a path may stray from its points, in pixels.
const TOLERANCE: f64 = 0.1;

pub type Pixel = (f64, f64);
/// Where a contour crosses the edge between two points, of which the first is above it; or one point, twice.
type Node = [usize; 2];

/// The edges that only one triangle has.
pub fn rim(mesh: &Mesh) -> Vec<[usize; 2]> {
    let edges = mesh.cells().flat_map(sides).map(|[a, b]| [a.min(b), a.max(b)]);
    let mut edges = Vec::from_iter(edges);
    edges.sort_unstable();
    edges.chunk_by(|a, b| a == b).filter(|run| run.len() == 1).map(|run| run[0]).collect()
}

fn sides(triangle: &[usize]) -> [[usize; 2]; 3] {
    [[0, 1], [1, 2], [2, 0]].map(|side| side.map(|corner| triangle[corner]))
}

/// The path along some edges.
pub fn outline(edges: impl Iterator<Item = [usize; 2]>, pixels: &[Pixel]) -> String {
    joined(edges.map(|edge| edge.map(|point| [point; 2])), |[point, _]| pixels[point])
}

pub struct Contour<'a> {
    pub pixels: &'a [Pixel],
    /// NaN is below every level.
    pub values: &'a [f64],
    pub level: f64,
}

impl Contour<'_> {
    fn is_above(&self, point: usize) -> bool {
        self.values[point] >= self.level
    }

    fn crossing(&self, [a, b]: [usize; 2]) -> Option<Node> {
        (self.is_above(a) != self.is_above(b))
            .then(|| if self.is_above(a) { [a, b] } else { [b, a] })
    }

    pub fn segment_in(&self, triangle: &[usize]) -> Option<[Node; 2]> {
        let mut crossings = sides(triangle).into_iter().filter_map(|side| self.crossing(side));
        Some([crossings.next()?, crossings.next()?])
    }

    pub fn path(&self, segments: impl Iterator<Item = [Node; 2]>) -> String {
        joined(segments, |[above, below]| {
            let share =
                (self.values[above] - self.level) / (self.values[above] - self.values[below]);
            let share = if share.is_finite() { share } else { 0.0 };
            let [from, to] = [above, below].map(|point| self.pixels[point]);
            (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1))
        })
    }

    /// The loops round all that is above the level, to be filled by the even–odd rule.
    pub fn region(&self, mesh: &Mesh, rim: &[[usize; 2]]) -> String {
        let along_rim = rim.iter().filter_map(|&[a, b]| match self.crossing([a, b]) {
            Some(crossing) => Some([[crossing[0]; 2], crossing]),
            None => self.is_above(a).then_some([[a; 2], [b; 2]]),
        });
        self.path(mesh.cells().filter_map(|triangle| self.segment_in(triangle)).chain(along_rim))
    }
}

/// Joins segments end to end.
fn joined(segments: impl Iterator<Item = [Node; 2]>, pixel: impl Fn(Node) -> Pixel) -> String {
    let mut neighbours = BTreeMap::<Node, Vec<Node>>::new();
    for [a, b] in segments {
        neighbours.entry(a).or_default().push(b);
        neighbours.entry(b).or_default().push(a);
    }
    // An open line must be started at one of its ends.
    let mut starts =
        Vec::from_iter(neighbours.iter().map(|(&node, adjacent)| (adjacent.len() % 2 == 0, node)));
    starts.sort_unstable();
    let mut path = String::new();
    for (_, mut node) in starts {
        let mut line = vec![pixel(node)];
        while let Some(next) = neighbours.get_mut(&node).and_then(Vec::pop) {
            neighbours.entry(next).or_default().retain(|&other| other != node);
            line.push(pixel(next));
            node = next;
        }
        push_line(&mut path, &line);
    }
    path
}

/// Leaves out the points that make no difference.
pub fn push_line(path: &mut String, line: &[Pixel]) {
    if let [(x, y), _, ..] = line {
        write!(path, "M{x:.1} {y:.1}").unwrap_or_default();
        push_rest(path, line);
    }
}

/// By Douglas and Peucker's rule.
fn push_rest(path: &mut String, line: &[Pixel]) {
    let [first, last] = [line[0], line[line.len() - 1]];
    let chord = (last.0 - first.0, last.1 - first.1);
    let length = (chord.0 * chord.0 + chord.1 * chord.1).max(f64::MIN_POSITIVE);
    let squared_distance = |index: usize| {
        let offset = (line[index].0 - first.0, line[index].1 - first.1);
        let share = ((offset.0 * chord.0 + offset.1 * chord.1) / length).clamp(0.0, 1.0);
        let (x, y) = (offset.0 - share * chord.0, offset.1 - share * chord.1);
        (x * x + y * y, index)
    };
    match (1..line.len() - 1).map(squared_distance).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((distance, index)) if distance > TOLERANCE * TOLERANCE => {
            push_rest(path, &line[..=index]);
            push_rest(path, &line[index..]);
        }
        _ => write!(path, " {:.1} {:.1}", last.0, last.1).unwrap_or_default(),
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use hcpinn_testing::assert_close;

    use super::super::drawn::{UNIT, lines, square};
    use super::*;

    fn loops(function: fn(f64, f64) -> f64, level: f64) -> Vec<Vec<[f64; 2]>> {
        let (mesh, pixels) = square(40);
        let values = Vec::from_iter(mesh.points.iter().map(|point| function(point[0], point[1])));
        lines(&Contour { pixels: &pixels, values: &values, level }.region(&mesh, &rim(&mesh)))
    }

    fn areas(loops: &[Vec<[f64; 2]>]) -> Vec<f64> {
        let area = |line: &Vec<[f64; 2]>| {
            assert_eq!(line.first(), line.last());
            let twice =
                line.windows(2).map(|ends| ends[0][0] * ends[1][1] - ends[0][1] * ends[1][0]);
            twice.sum::<f64>().abs() / 2.0
        };
        let mut areas = Vec::from_iter(loops.iter().map(area));
        areas.sort_by(f64::total_cmp);
        areas
    }

    #[test]
    fn a_hill_s_contour_is_its_circle_to_a_quarter_of_a_pixel() {
        let found = loops(|x, y| -x * x - y * y, -0.25);
        assert_close(&areas(&found), &[PI / 4.0], 1e-2);
        assert!(found[0].iter().all(|&[x, y]| UNIT * (libm::hypot(x, y) - 0.5).abs() < 0.25));
    }

    #[test]
    fn a_region_closes_along_the_rim_and_keeps_its_holes() {
        assert_close(&areas(&loops(|x, y| x + 2.0 * y, 1.0)), &[1.0], 1e-9);
        assert_close(&areas(&loops(|x, y| x * x + y * y, 0.25)), &[PI / 4.0, 4.0], 2e-3);
        let beyond_a_hyperbola = 0.75 + 0.25 * libm::log(0.25);
        assert_close(&areas(&loops(|x, y| x * y, 0.25)), &[beyond_a_hyperbola; 2], 1e-2);
    }

    #[test]
    fn what_is_not_a_number_stays_blank() {
        assert_close(&areas(&loops(|x, _| (x + 0.01).sqrt(), f64::MIN)), &[2.0], 1e-9);
        assert!(loops(|_, _| f64::NAN, f64::MIN).is_empty());
    }
}
