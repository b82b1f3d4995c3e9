//! Heat maps, as one path for each colour.

use hcpinn_algebra::View;
use hcpinn_algebra::statistics::extent;

use super::colours::Colours;
use super::frame::{Frame, NARROW, PlotAxis};
use super::page::Figure;
use super::scale::Scale;

/// Odd, so that zero has a colour of its own.
const LEVELS: usize = 65;
/// A larger matrix is shown by this many of its rows and columns.
const MATRIX_CELLS: usize = 128;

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
        let colours = Colours::new(self.values.iter().copied(), self.is_signed, LEVELS);
        let mut frame = Frame::new(self.x, self.y, NARROW, colours.room());
        frame.draw_ticks();
        let cells = Vec::from_iter(self.values.iter().map(|&value| colours.level_of(value)));
        let span = [frame.left, frame.right];
        colours.paint(&mut frame, &cells, self.columns, span);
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
        colours.draw_bar(&mut frame);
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
