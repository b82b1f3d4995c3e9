//! Line plots.

use super::frame::{BOTTOM, DIGIT, Frame, PlotAxis, TOP};
use super::page::Figure;
use super::scale::Scale;

/// Longer series keep only the lowest and the highest point of each of this many stretches.
const MOST_STRETCHES: usize = 800;

pub struct Series<'a> {
    pub name: &'a str,
    pub points: Vec<(f64, f64)>,
    pub is_dashed: bool,
}

#[derive(Default)]
pub struct Lines<'a> {
    pub x_name: &'a str,
    pub series: Vec<Series<'a>>,
    pub is_logarithmic: bool,
    pub is_wide: bool,
    /// Named places along x.
    pub marks: Vec<(f64, &'a str)>,
}

impl Lines<'_> {
    pub fn draw(&self, caption: String) -> Figure {
        let points = || self.series.iter().flat_map(|series| series.points.iter().copied());
        let heights = points().map(|point| point.1);
        let y = if self.is_logarithmic {
            Scale::logarithmic_around(heights)
        } else {
            Scale::around(heights)
        };
        let x = PlotAxis { name: self.x_name, scale: Scale::around(points().map(|point| point.0)) };
        let mut frame = Frame::new(
            x,
            PlotAxis { name: "", scale: y.padded() },
            if self.is_wide { 1200.0 } else { 400.0 },
            24.0,
        );
        frame.draw_ticks();

        let mut free_from = 0.0;
        for &(at, name) in &self.marks {
            let (x, _) = frame.locate(at, 1.0);
            frame.segment("mark", (x, TOP), (x, BOTTOM));
            if x >= free_from {
                frame.text(x + 4.0, BOTTOM - 6.0, "start", name);
                free_from = x + 4.0 + DIGIT * name.len() as f64;
            }
        }
        let mut legend = frame.left;
        for (index, series) in self.series.iter().enumerate() {
            let mut path = trace(&frame, &series.points);
            if self.series.len() > 1 {
                path += &format!("M{legend} 12h20");
                frame.text(legend + 26.0, 16.0, "start", series.name);
                legend += 44.0 + DIGIT * series.name.chars().count() as f64;
            }
            let class = if series.is_dashed { "series dashed" } else { "series" };
            frame.drawing += &format!(
                "<path class=\"{class}\" style=\"stroke:var(--series-{index})\" d=\"{path}\"/>\n"
            );
        }
        frame.finish(caption)
    }
}

/// The path through the points, broken where one cannot be drawn.
fn trace(frame: &Frame, points: &[(f64, f64)]) -> String {
    let (mut path, mut is_drawing) = (String::new(), false);
    for stretch in points.chunks(points.len().div_ceil(MOST_STRETCHES).max(1)) {
        let by_height = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        let mut extremes: Vec<_> = stretch
            .iter()
            .min_by(by_height)
            .into_iter()
            .chain(stretch.iter().max_by(by_height))
            .collect();
        extremes.sort_by(|a, b| a.0.total_cmp(&b.0));
        extremes.dedup();
        for &(x, y) in extremes {
            let (x, y) = frame.locate(x, y);
            if y.is_finite() {
                // The empty stroke makes a dot of a point that stands alone.
                path += &if is_drawing {
                    format!("L{x:.1} {y:.1}")
                } else {
                    format!("M{x:.1} {y:.1}h0")
                };
            }
            is_drawing = y.is_finite();
        }
    }
    path
}
