//! The axes that every plot is drawn in.

use super::page::{Figure, escape};
use super::scale::Scale;

const HEIGHT: f64 = 320.0;
pub const TOP: f64 = 26.0;
pub const BOTTOM: f64 = HEIGHT - 44.0;
/// About the width of a digit.
pub const DIGIT: f64 = 7.5;

pub struct PlotAxis<'a> {
    pub name: &'a str,
    pub scale: Scale,
}

pub struct Frame<'a> {
    x: PlotAxis<'a>,
    y: PlotAxis<'a>,
    width: f64,
    pub left: f64,
    pub right: f64,
    pub drawing: String,
}

impl<'a> Frame<'a> {
    /// `spare` is the room to leave on the right.
    pub fn new(x: PlotAxis<'a>, y: PlotAxis<'a>, width: f64, spare: f64) -> Self {
        let left = if y.name.is_empty() { 12.0 } else { 28.0 } + label_width(y.scale);
        Self { x, y, width, left, right: width - spare, drawing: String::new() }
    }

    pub fn locate(&self, x: f64, y: f64) -> (f64, f64) {
        (self.across(self.x.scale.fraction(x)), up(self.y.scale.fraction(y)))
    }

    fn across(&self, fraction: f64) -> f64 {
        self.left + fraction * (self.right - self.left)
    }

    pub fn text(&mut self, x: f64, y: f64, anchor: &str, text: &str) {
        self.drawing += &format!(
            "<text x=\"{x:.1}\" y=\"{y:.1}\" text-anchor=\"{anchor}\">{}</text>\n",
            escape(text)
        );
    }

    pub fn segment(&mut self, class: &str, from: (f64, f64), to: (f64, f64)) {
        self.drawing += &format!(
            "<path class=\"{class}\" d=\"M{:.1} {:.1}L{:.1} {:.1}\"/>\n",
            from.0, from.1, to.0, to.1
        );
    }

    /// Draws the ticks with their grid lines, to lie under what is drawn next.
    pub fn draw_ticks(&mut self) {
        let room = (self.right - self.left) / (label_width(self.x.scale) + 14.0);
        for (fraction, label) in self.x.scale.ticks((room as usize).clamp(2, 8)) {
            let x = self.across(fraction);
            self.segment("grid", (x, TOP), (x, BOTTOM + 4.0));
            self.text(x, BOTTOM + 18.0, "middle", &label);
        }
        for (fraction, label) in self.y.scale.ticks(VERTICAL_TICKS) {
            self.segment("grid", (self.left - 4.0, up(fraction)), (self.right, up(fraction)));
            self.text(self.left - 7.0, up(fraction) + 4.0, "end", &label);
        }
    }

    pub fn finish(mut self, caption: String) -> Figure {
        let (left, right) = (self.left, self.right);
        self.drawing +=
            &format!("<path class=\"frame\" d=\"M{left} {TOP}H{right}V{BOTTOM}H{left}Z\"/>\n");
        self.text(self.across(0.5), HEIGHT - 7.0, "middle", self.x.name);
        self.drawing += "<g transform=\"rotate(-90)\">";
        self.text(-up(0.5), 13.0, "middle", self.y.name);
        Figure { caption, width: self.width, height: HEIGHT, drawing: self.drawing + "</g>\n" }
    }
}

pub const VERTICAL_TICKS: usize = 7;

pub fn up(fraction: f64) -> f64 {
    BOTTOM + fraction * (TOP - BOTTOM)
}

/// The room that a scale's longest label takes.
pub fn label_width(scale: Scale) -> f64 {
    DIGIT * scale.ticks(VERTICAL_TICKS).iter().map(|tick| tick.1.len()).max().unwrap_or(0) as f64
}
