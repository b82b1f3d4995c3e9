//! Heat maps, as one path for each colour.

use hcpinn_algebra::View;
use hcpinn_algebra::statistics::extent;

use super::frame::{BOTTOM, Frame, NARROW, PlotAxis, TOP, VERTICAL_TICKS, up};
use super::page::Figure;
use super::scale::Scale;

/// Odd, so that zero has a colour of its own.
const LEVELS: usize = 65;
/// A larger matrix is shown by this many of its rows and columns.
const MATRIX_CELLS: usize = 128;
/// Stops of viridis, and of ColorBrewer's red–blue.
const SEQUENTIAL: &[u32] =
    &[0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725];
const DIVERGING: &[u32] =
    &[0x2166ac, 0x4393c3, 0x92c5de, 0xd1e5f0, 0xf7f7f7, 0xfddbc7, 0xf4a582, 0xd6604d, 0xb2182b];

pub struct HeatMap<'a> {
    pub x: PlotAxis<'a>,
    pub y: PlotAxis<'a>,
    /// Row by row, from the bottom. Cells that are not finite stay blank.
    pub values: &'a [f64],
    pub columns: usize,
    /// Whether zero is the middle of the colours.
    pub is_signed: bool,
    /// Boxes to draw over it, each as its range along x and along y.
    pub outlines: &'a [[[f64; 2]; 2]],
}

impl HeatMap<'_> {
    pub fn draw(self, caption: String) -> Figure {
        let (low, high) = extent(self.values.iter().copied());
        let (colours, stops) = match self.is_signed {
            true => (Scale::linear(low.min(-high), high.max(-low)), DIVERGING),
            false => (Scale::linear(low, high), SEQUENTIAL),
        };
        let mut frame = Frame::new(
            self.x,
            self.y,
            NARROW,
            36.0 + PlotAxis::new("", colours).label_width().max(45.0),
        );
        frame.draw_ticks();
        let level = |&value: &f64| {
            value
                .is_finite()
                .then(|| ((colours.fraction(value) * LEVELS as f64) as usize).min(LEVELS - 1))
        };
        let cells: Vec<_> = self.values.iter().map(level).collect();
        frame.drawing += &paint(&cells, self.columns, stops, frame.left, frame.right);
        frame.drawing += &paint(
            &Vec::from_iter((0..LEVELS).map(Some)),
            1,
            stops,
            frame.right + 14.0,
            frame.right + 26.0,
        );
        if !self.outlines.is_empty() {
            let outline = |&[x, y]: &[[f64; 2]; 2]| {
                let [(left, bottom), (right, top)] = [0, 1].map(|end| frame.locate(x[end], y[end]));
                format!("M{left:.1} {bottom:.1}H{right:.1}V{top:.1}H{left:.1}z")
            };
            let path = String::from_iter(self.outlines.iter().map(outline));
            frame.drawing += &format!(
                "<path fill=\"none\" stroke=\"#444\" stroke-opacity=\"0.55\" stroke-width=\"0.5\" d=\"{path}\"/>\n"
            );
        }
        for (fraction, label) in colours.ticks(VERTICAL_TICKS) {
            frame.text(frame.right + 30.0, up(fraction) + 4.0, "start", &label);
        }
        frame.finish(caption)
    }
}

/// A square matrix, with its first row at the bottom. `names` label its rows, or else their numbers do.
pub fn matrix_map(
    caption: &str,
    matrix: View<f64>,
    axis_name: &str,
    names: Option<&[String]>,
) -> Figure {
    let size = matrix.rows();
    let columns = matrix.rows().min(MATRIX_CELLS);
    let entry =
        |cell: usize| matrix.row(cell / columns * size / columns)[cell % columns * size / columns];
    let values: Vec<f64> = (0..columns * columns).map(entry).collect();
    let (low, high) = extent(values.iter().copied());
    let axis = || match names {
        Some(names) => PlotAxis::of_categories(axis_name, names),
        None => PlotAxis::new(axis_name, Scale::linear(-0.5, size as f64 - 0.5)),
    };
    HeatMap {
        x: axis(),
        y: axis(),
        values: &values,
        columns,
        is_signed: low < 0.0 && high > 0.0,
        outlines: &[],
    }
    .draw(caption.into())
}

/// Fills the frame's height between `left` and `right` with cells, merging runs of one colour.
fn paint(cells: &[Option<usize>], columns: usize, stops: &[u32], left: f64, right: f64) -> String {
    let mut paths = vec![String::new(); LEVELS];
    for (row, cells) in cells.chunks(columns).enumerate() {
        let mut column = 0;
        for run in cells.chunk_by(|a, b| a == b) {
            if let Some(level) = run[0] {
                for (command, number) in [('M', column), (' ', row), ('h', run.len())] {
                    paths[level].push(command);
                    paths[level].push_str(itoa::Buffer::new().format(number));
                }
            }
            column += run.len();
        }
    }
    let width = (right - left) / columns as f64;
    let height = (TOP - BOTTOM) / (cells.len() / columns) as f64;
    // The strokes overlap a little, so that no seam shows between rows.
    let mut group = format!(
        "<g transform=\"matrix({width:.5} 0 0 {height:.5} {left} {:.2})\" stroke-width=\"1.05\" shape-rendering=\"crispEdges\">\n",
        BOTTOM + height / 2.0
    );
    for (level, path) in paths.iter().enumerate().filter(|(_, path)| !path.is_empty()) {
        group += &format!("<path stroke=\"#{:06x}\" d=\"{path}\"/>\n", colour(stops, level));
    }
    group + "</g>\n"
}

fn colour(stops: &[u32], level: usize) -> u32 {
    let position = (level * (stops.len() - 1)) as f64 / (LEVELS - 1) as f64;
    let below = stops[position.floor() as usize];
    let above = stops[position.ceil() as usize];
    let channel = |shift: u32| {
        let below = f64::from((below >> shift) & 0xff);
        let above = f64::from((above >> shift) & 0xff);
        ((below + position.fract() * (above - below)).round() as u32) << shift
    };
    channel(16) | channel(8) | channel(0)
}
