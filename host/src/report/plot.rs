//! Plots of lines and dots.

use hcpinn_algebra::statistics::extent;

use super::frame::{DIGIT, Frame, NARROW, PlotAxis, TOP};
use super::page::{Figure, WIDE};
use super::scale::Scale;

/// Within one pixel's width, a line keeps only its lowest and its highest point.
const PIXEL: f64 = 1.0;
/// As many as the style sheet has.
const COLOURS: usize = 8;
const GREY: usize = 7;
/// Its colours after those, which run from cold to warm.
const SHADES: usize = 6;
const HISTOGRAM_BINS: usize = 30;

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Line,
    Dashed,
    Dots,
    /// Dots on a line.
    Linked,
}

struct Series {
    name: String,
    style: Style,
    colour: usize,
    points: Curve,
}

#[derive(Default)]
pub struct Plot {
    caption: String,
    x_name: String,
    y_name: String,
    is_log_x: bool,
    is_log_y: bool,
    is_wide: bool,
    categories: Option<Vec<String>>,
    series: Vec<Series>,
    /// Named places along x.
    marks: Vec<(f64, String)>,
}

pub type Curve = Vec<(f64, f64)>;

/// The points of a line or of a set of dots.
pub trait Trace: IntoIterator<Item = (f64, f64)> {}

impl<T: IntoIterator<Item = (f64, f64)>> Trace for T {}

impl Plot {
    pub fn new(caption: impl Into<String>, x_name: &str, y_name: &str) -> Self {
        Self {
            caption: caption.into(),
            x_name: x_name.into(),
            y_name: y_name.into(),
            ..Self::default()
        }
    }

    pub fn log_x(self, is_log_x: bool) -> Self {
        Self { is_log_x, ..self }
    }

    pub fn log_y(self, is_log_y: bool) -> Self {
        Self { is_log_y, ..self }
    }

    /// Takes a whole row of the page.
    pub fn wide(self) -> Self {
        Self { is_wide: true, ..self }
    }

    /// Names the places 0, 1, … along x.
    pub fn categories(self, names: &[String]) -> Self {
        Self { categories: Some(names.to_vec()), ..self }
    }

    pub fn mark(mut self, x: f64, name: &str) -> Self {
        self.marks.push((x, name.into()));
        self
    }

    pub fn line(self, name: &str, points: impl Trace) -> Self {
        self.with(name, Style::Line, 1, points)
    }

    pub fn dashed(self, name: &str, points: impl Trace) -> Self {
        self.with(name, Style::Dashed, 1, points)
    }

    /// Dashes in the colour of the series before.
    pub fn echo(self, points: impl Trace) -> Self {
        self.with("", Style::Dashed, 0, points)
    }

    /// Named lines that have an order.
    pub fn family(mut self, members: Vec<(String, Curve)>) -> Self {
        let gaps = members.len().max(2) - 1;
        for (index, (name, points)) in members.into_iter().enumerate() {
            let colour = COLOURS + index * (SHADES - 1) / gaps;
            self.series.push(Series { name, style: Style::Line, colour, points });
        }
        self
    }

    /// Grey dashes, to hold the other series against.
    pub fn guide(mut self, points: impl Trace) -> Self {
        let points = points.into_iter().collect();
        self.series.push(Series {
            name: String::new(),
            style: Style::Dashed,
            colour: GREY,
            points,
        });
        self
    }

    /// Dots in the colour of the series before.
    pub fn beads(self, points: impl Trace) -> Self {
        self.with("", Style::Dots, 0, points)
    }

    pub fn dots(self, name: &str, points: impl Trace) -> Self {
        self.with(name, Style::Dots, 1, points)
    }

    pub fn linked(self, name: &str, points: impl Trace) -> Self {
        self.with(name, Style::Linked, 1, points)
    }

    /// Adds named series in one style, such as `Plot::line`.
    pub fn each<T: Trace>(
        self,
        add: fn(Self, &str, T) -> Self,
        series: impl IntoIterator<Item = (impl AsRef<str>, T)>,
    ) -> Self {
        series.into_iter().fold(self, |plot, (name, points)| add(plot, name.as_ref(), points))
    }

    fn with(mut self, name: &str, style: Style, colour_step: usize, points: impl Trace) -> Self {
        let colour = self.series.last().map_or(0, |last| (last.colour + colour_step) % COLOURS);
        self.series.push(Series {
            name: name.into(),
            style,
            colour,
            points: points.into_iter().collect(),
        });
        self
    }

    pub fn draw(self) -> Figure {
        let points = || self.series.iter().flat_map(|series| series.points.iter().copied());
        let has_dots =
            self.series.iter().any(|series| [Style::Dots, Style::Linked].contains(&series.style));
        let x = Scale::around(points().map(|point| point.0), self.is_log_x);
        let x = match &self.categories {
            Some(names) => PlotAxis::of_categories(&self.x_name, names),
            None => PlotAxis::new(&self.x_name, if has_dots { x.padded() } else { x }),
        };
        let y = PlotAxis::new(
            &self.y_name,
            Scale::around(points().map(|point| point.1), self.is_log_y).padded(),
        );
        let mut frame = Frame::new(x, y, if self.is_wide { WIDE } else { NARROW }, 24.0);
        frame.draw_ticks();

        let mut free_from = 0.0;
        for (at, name) in &self.marks {
            let (x, _) = frame.locate(*at, 1.0);
            frame.segment("mark", (x, TOP), (x, frame.bottom));
            if x >= free_from {
                frame.text(x + 4.0, frame.bottom - 6.0, "start", name);
                free_from = x + 4.0 + DIGIT * name.len() as f64;
            }
        }
        for Series { style, colour, points, .. } in &self.series {
            let places: Vec<_> = points.iter().map(|&(x, y)| frame.locate(x, y)).collect();
            let mut draw = |class: &str, path: String| {
                frame.drawing += &format!(
                    "<path class=\"series {class}\" style=\"stroke:var(--series-{colour})\" d=\"{path}\"/>\n"
                );
            };
            if *style != Style::Dots {
                draw(if *style == Style::Dashed { "dashed" } else { "line" }, trace(&places));
            }
            if [Style::Dots, Style::Linked].contains(style) {
                draw("dots", places.iter().filter(|place| is_drawable(place)).map(dot).collect());
            }
        }
        let named =
            self.series.iter().filter(|series| !series.name.is_empty() && self.series.len() > 1);
        let legend = named.map(|series| (series.name.clone(), series.colour)).collect();
        Figure { legend, ..frame.finish(self.caption.clone()) }
    }
}

/// How many of the values fall in each of equal bins.
pub fn histogram(name: &str, values: &[f64]) -> Figure {
    let (low, high) = extent(values.iter().copied());
    let (low, high) = if high > low { (low, high) } else { (low - 1.0, high + 1.0) };
    let width = (high - low) / HISTOGRAM_BINS as f64;
    let mut counts = [0.0; HISTOGRAM_BINS];
    for value in values.iter().filter(|value| value.is_finite()) {
        counts[(((value - low) / width) as usize).min(HISTOGRAM_BINS - 1)] += 1.0;
    }
    let tops = (0..)
        .zip(counts)
        .flat_map(|(bin, count)| [bin, bin + 1].map(|edge| (low + f64::from(edge) * width, count)));
    Plot::new(name, "", "count")
        .line("", [(low, 0.0)].into_iter().chain(tops).chain([(high, 0.0)]))
        .draw()
}

fn is_drawable(place: &(f64, f64)) -> bool {
    (place.0 + place.1).is_finite()
}

/// An empty stroke, which its round ends make a dot.
fn dot(&(x, y): &(f64, f64)) -> String {
    format!("M{x:.1} {y:.1}h0")
}

/// The path through the places, broken where one cannot be drawn.
fn trace(places: &[(f64, f64)]) -> String {
    let mut path = String::new();
    for piece in places.split(|place| !is_drawable(place)).filter(|piece| !piece.is_empty()) {
        path += &dot(&piece[0]);
        for column in piece.chunk_by(|a, b| (a.0 / PIXEL).floor() == (b.0 / PIXEL).floor()) {
            let by_height = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
            let mut kept = Vec::from_iter(
                (0..column.len())
                    .min_by(by_height)
                    .into_iter()
                    .chain((0..column.len()).max_by(by_height)),
            );
            kept.sort_unstable();
            kept.dedup();
            path.extend(
                kept.into_iter()
                    .map(|index| format!("L{:.1} {:.1}", column[index].0, column[index].1)),
            );
        }
    }
    path
}
