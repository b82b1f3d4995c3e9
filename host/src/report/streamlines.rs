//! Evenly spaced streamlines, after Jobard and Lefer: each starts clear of the others, and ends when it nears one.
//!
//! They are traced on the page, in pixels, so a disc's seam and a shape's holes need no care.

use hcpinn_algebra::statistics::extent;

use super::contours::{Pixel, push_line};
use crate::space::Mesh;

const STEP: f64 = 1.0;
/// The side of the squares that lines take up.
const SQUARE: f64 = 2.0;
/// In squares: how far from any other line one starts, and how near it may come.
const START_GAP: isize = 6;
const END_GAP: isize = 2;
/// A line that is back within `END_GAP` of where it was this many steps before has closed, or is winding in.
const LAP: usize = 24;
const MOST_STEPS: usize = 1500;
const FEWEST_STEPS: usize = 24;
const ARROWHEAD: f64 = 4.0;
/// Slower than this beside the fastest, a fluid is at rest, and its direction is only its error.
const AT_REST: f64 = 1e-6;

/// A value at each node of a square grid.
struct Raster<T> {
    columns: usize,
    cells: Vec<T>,
}

impl<T: Clone> Raster<T> {
    fn new(pixels: &[Pixel], empty: T) -> Self {
        let count = |high: f64| (high / SQUARE) as usize + 2;
        let columns = count(extent(pixels.iter().map(|pixel| pixel.0)).1);
        let rows = count(extent(pixels.iter().map(|pixel| pixel.1)).1);
        Self { columns, cells: vec![empty; columns * rows] }
    }

    fn index(&self, column: isize, row: isize) -> Option<usize> {
        let column = usize::try_from(column).ok().filter(|&column| column < self.columns)?;
        Some(usize::try_from(row).ok()? * self.columns + column)
            .filter(|&index| index < self.cells.len())
    }

    fn around(&self, pixel: Pixel, reach: isize) -> impl Iterator<Item = &T> {
        let (column, row) = square(pixel);
        let squares = (-reach..=reach)
            .flat_map(move |i| (-reach..=reach).map(move |j| (column + i, row + j)));
        squares.filter_map(|(column, row)| Some(&self.cells[self.index(column, row)?]))
    }
}

fn square((x, y): Pixel) -> (isize, isize) {
    ((x / SQUARE).floor() as isize, (y / SQUARE).floor() as isize)
}

fn length((x, y): Pixel) -> f64 {
    (x * x + y * y).sqrt()
}

struct Tracer {
    /// Beside the fastest. None outside the mesh.
    velocities: Raster<Option<Pixel>>,
    is_taken: Raster<bool>,
}

/// The lines with their arrowheads.
pub fn path(mesh: &Mesh, pixels: &[Pixel], velocities: &[Pixel]) -> String {
    let mut tracer = Tracer {
        velocities: spread(mesh, pixels, velocities),
        is_taken: Raster::new(pixels, false),
    };
    let columns = tracer.velocities.columns;
    let mut seeds = Vec::from_iter(tracer.velocities.cells.iter().enumerate().filter_map(
        |(index, velocity)| {
            let (column, row) = (index % columns, index / columns);
            let seed = (column as f64 * SQUARE, row as f64 * SQUARE);
            (column % 2 + row % 2 == 0).then_some((length((*velocity)?), seed))
        },
    ));
    // The lines through the fastest places are the ones to draw whole.
    seeds.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut path = String::new();
    for (_, seed) in seeds {
        if tracer.is_taken.around(seed, START_GAP).any(|&is_taken| is_taken) {
            continue;
        }
        let line = tracer.line_through(seed);
        if line.len() >= FEWEST_STEPS {
            tracer.take(&line);
            push_line(&mut path, &line);
            push_line(&mut path, &arrowhead(line[line.len() / 2], line[line.len() / 2 + 1]));
        }
    }
    path
}

/// From the corners of the triangles to the nodes of a raster.
fn spread(mesh: &Mesh, pixels: &[Pixel], velocities: &[Pixel]) -> Raster<Option<Pixel>> {
    let (low, high) = extent(velocities.iter().flat_map(|velocity| [velocity.0, velocity.1]));
    let fastest = high.max(-low);
    let mut raster = Raster::new(pixels, None);
    for cell in mesh.cells() {
        let corners = [0, 1, 2].map(|corner| pixels[cell[corner]]);
        let [columns, rows] =
            [corners.map(|corner| corner.0), corners.map(|corner| corner.1)].map(|ends| {
                let (low, high) = extent(ends);
                (low / SQUARE).ceil() as isize..=(high / SQUARE).floor() as isize
            });
        for (column, row) in columns.flat_map(|column| rows.clone().map(move |row| (column, row))) {
            let offsets =
                corners.map(|(x, y)| (x - column as f64 * SQUARE, y - row as f64 * SQUARE));
            let areas = [(1, 2), (2, 0), (0, 1)]
                .map(|(a, b)| offsets[a].0 * offsets[b].1 - offsets[a].1 * offsets[b].0);
            let shares = areas.map(|area| area / areas.iter().sum::<f64>());
            if shares.iter().all(|&share| share > -1e-9)
                && let Some(index) = raster.index(column, row)
            {
                let each = cell
                    .iter()
                    .zip(shares)
                    .map(|(&point, share)| (velocities[point], share / fastest));
                raster.cells[index] = Some(weighted_sum(each));
            }
        }
    }
    raster
}

fn weighted_sum(each: impl Iterator<Item = (Pixel, f64)>) -> Pixel {
    each.fold((0.0, 0.0), |sum, (vector, weight)| {
        (sum.0 + weight * vector.0, sum.1 + weight * vector.1)
    })
}

impl Tracer {
    fn direction(&self, pixel: Pixel) -> Option<Pixel> {
        let (column, row) = square(pixel);
        let (right, down) = (pixel.0 / SQUARE - column as f64, pixel.1 / SQUARE - row as f64);
        let node = |i, j| self.velocities.cells[self.velocities.index(column + i, row + j)?];
        let nodes = [
            (node(0, 0)?, (1.0 - right) * (1.0 - down)),
            (node(1, 0)?, right * (1.0 - down)),
            (node(0, 1)?, (1.0 - right) * down),
            (node(1, 1)?, right * down),
        ];
        let velocity = weighted_sum(nodes.into_iter());
        let speed = length(velocity);
        (speed > AT_REST).then_some((velocity.0 / speed, velocity.1 / speed))
    }

    /// By the midpoint rule. There is none where the flow turns back.
    fn step(&self, from: Pixel, size: f64) -> Option<Pixel> {
        let moved = |direction: Pixel, size: f64| {
            (from.0 + size * direction.0, from.1 + size * direction.1)
        };
        let first = self.direction(from)?;
        let second = self.direction(moved(first, size / 2.0))?;
        let to = moved(second, size);
        let last = self.direction(to)?;
        (first.0 * last.0 + first.1 * last.1 > 0.0).then_some(to)
    }

    /// In the direction of the flow.
    fn line_through(&self, seed: Pixel) -> Vec<Pixel> {
        let mut line = vec![seed];
        for size in [-STEP, STEP] {
            line.reverse();
            while let Some(next) = self.step(line[line.len() - 1], size) {
                let earlier = line[..line.len().saturating_sub(LAP)].iter();
                let mut gaps = earlier.map(|point| length((point.0 - next.0, point.1 - next.1)));
                if line.len() == MOST_STEPS
                    || self.is_taken.around(next, END_GAP).any(|&is_taken| is_taken)
                    || gaps.any(|gap| gap < END_GAP as f64 * SQUARE)
                {
                    break;
                }
                line.push(next);
            }
        }
        line
    }

    fn take(&mut self, line: &[Pixel]) {
        for (column, row) in line.iter().copied().map(square) {
            if let Some(index) = self.is_taken.index(column, row) {
                self.is_taken.cells[index] = true;
            }
        }
    }
}

fn arrowhead(from: Pixel, tip: Pixel) -> [Pixel; 3] {
    let back = ((from.0 - tip.0) * ARROWHEAD / STEP, (from.1 - tip.1) * ARROWHEAD / STEP);
    let barb = |side: f64| (tip.0 + back.0 - side * back.1, tip.1 + back.1 + side * back.0);
    [barb(0.5), tip, barb(-0.5)]
}

#[cfg(test)]
mod tests {
    use super::super::drawn::{UNIT, lines, square};
    use super::*;

    /// Each line, and then its arrowhead.
    fn traced(flow: impl Fn(f64, f64) -> Pixel) -> Vec<Vec<[f64; 2]>> {
        let (mesh, pixels) = square(24);
        let velocities = Vec::from_iter(mesh.points.iter().map(|point| flow(point[0], point[1])));
        lines(&path(&mesh, &pixels, &velocities))
    }

    /// `stream` is constant along the flow, and its slope is at most 1.
    fn assert_follows(flow: fn(f64, f64) -> Pixel, stream: fn(f64, f64) -> f64) {
        let found = traced(flow);
        assert!(found.len() > 12);
        for [line, head] in found.as_chunks().0 {
            let (low, high) = extent(line.iter().map(|&[x, y]| stream(x, y)));
            assert!(UNIT * (high - low) < 0.3, "{line:?}");
            let direction = [0, 1].map(|k| head[1][k] - (head[0][k] + head[2][k]) / 2.0);
            let (u, v) = flow(head[1][0], head[1][1]);
            assert!(
                direction[0] * u + direction[1] * v
                    > 0.98 * length(direction.into()) * length((u, v))
            );
        }
    }

    #[test]
    fn lines_keep_to_the_stream_function_and_their_arrows_point_downstream() {
        assert_follows(|x, y| (-y, x), libm::hypot);
        assert_follows(|x, y| (1e-9 * x, -1e-9 * y), |x, y| x * y / 2.0);
    }

    #[test]
    fn lines_are_evenly_spaced_and_only_where_the_fluid_moves() {
        let found = traced(|_, y| (y.max(0.0) + 1e-9, 0.0));
        let mut heights = Vec::from_iter(found.iter().step_by(2).map(|line| UNIT * line[0][1]));
        heights.sort_by(f64::total_cmp);
        assert!(
            (-2.0..16.0).contains(&heights[0]) && heights[heights.len() - 1] > 90.0,
            "{heights:?}"
        );
        assert!(
            heights.windows(2).all(|pair| (12.0..20.0).contains(&(pair[1] - pair[0]))),
            "{heights:?}"
        );
        assert!(traced(|_, _| (0.0, 0.0)).is_empty());
    }
}
