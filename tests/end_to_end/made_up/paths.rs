//! Made-up paths of a narrow source over an insulated plate, against the sum of its heat kernels and their images.

use std::f64::consts::PI;

use hcpinn_algebra::gauss;
use libm::{exp, pow, sin};

use super::draw::Draw;
use crate::export::MODEL;
use crate::rows::csv;
use crate::support::{Scratch, number};

const SIDES: [f64; 2] = [2.0, 1.0];
const DIFFUSIVITY: f64 = 0.01;

/// u_t = DIFFUSIVITY·laplacian(u) − loss·u + a Gaussian of unit integral, for t from 0 to 1.
#[derive(Debug)]
struct Path {
    width: f64,
    /// It goes along x, and weaves along y by this much.
    length: f64,
    weave: f64,
    /// It is switched off then.
    end: f64,
    loss: f64,
}

impl Path {
    fn draw(draw: &mut Draw) -> Self {
        Self {
            width: draw.magnitude(0.025, 0.05),
            length: draw.magnitude(0.8, 1.6),
            weave: if draw.chance(0.5) { draw.magnitude(0.03, 0.2) } else { 0.0 },
            end: if draw.chance(0.4) { draw.magnitude(0.5, 0.9) } else { 2.0 },
            loss: if draw.chance(0.5) { draw.magnitude(0.5, 5.0) } else { 0.0 },
        }
    }

    fn text(&self) -> String {
        let Self { width, length, weave, end, loss } = self;
        format!(
            "equation = 'u_t = {DIFFUSIVITY}*laplacian(u) - {loss}*u + if(t < {end}, spot, 0)'
            parameters.spot = 'exp(-((x - 0.2 - {length}*t)^2 + (y - 0.45 - {weave}*sin(7*t))^2)/{width}^2)/(pi*{width}^2)'
            domain = {{ x = [0, {}], y = [0, {}], t = [0, 1] }}
            conditions = {{ 't = 0' = 'u = 0', boundary = 'u_n = 0' }}
            outputs = {{ heat = 'at(integral(u), t = 1)', probe = 'at(u, x = 0.7, y = 0.5, t = 0.9)' }}",
            SIDES[0], SIDES[1]
        )
    }

    fn centre(&self, time: f64) -> [f64; 2] {
        [0.2 + self.length * time, 0.45 + self.weave * sin(7.0 * time)]
    }

    /// Over the times at which the source has been on.
    fn integral_until(&self, time: f64, of: impl Fn(f64) -> f64) -> f64 {
        const PIECES: usize = 100;
        let (length, rule) = (time.min(self.end) / PIECES as f64, gauss(6));
        let whole: f64 = rule.iter().map(|&(_, weight)| weight).sum();
        let each = (0..PIECES).flat_map(|piece| rule.iter().map(move |&node| (piece, node)));
        each.map(|(piece, (place, weight))| {
            let then = length * (piece as f64 + (1.0 + place) / 2.0);
            length * weight / whole * exp(-self.loss * (time - then)) * of(then)
        })
        .sum()
    }

    fn exact(&self, point: &[f64]) -> f64 {
        self.integral_until(point[2], |then| {
            let square = self.width * self.width + 4.0 * DIFFUSIVITY * (point[2] - then);
            let along = |axis: usize| {
                let centre = self.centre(then)[axis];
                let images = [centre, -centre, 2.0 * SIDES[axis] - centre];
                images.map(|image| exp(-pow(point[axis] - image, 2.0) / square)).iter().sum::<f64>()
            };
            along(0) * along(1) / (PI * square)
        })
    }
}

fn assert_it_keeps_its_promises(seed: u64, tolerance: &str) {
    let (draw, scratch) = (&mut Draw::new(seed), Scratch::new());
    let path = Path::draw(draw);
    let summary = scratch.solve_text(&path.text(), &[&format!("training.tolerance={tolerance}")]);
    assert_ne!(summary["verdict"], "failed", "{path:?}");
    let outputs =
        [("heat", path.integral_until(1.0, |_| 1.0)), ("probe", path.exact(&[0.7, 0.5, 0.9]))];
    for (name, exact) in outputs {
        let error = (number(&summary["outputs"][name]) - exact).abs();
        assert!(
            error <= number(&summary["output_errors"][name]),
            "{name}: {error:e}, {path:?}, {summary:#}"
        );
    }
    // Half of the points lie in the source's wake, where the errors are largest.
    let points = Vec::from_iter((0..600).map(|index| {
        let time = draw.between(0.0, 1.0);
        let wake =
            path.centre(time * draw.between(0.7, 1.0)).map(|at| at + draw.between(-0.05, 0.05));
        let [x, y] = if index % 2 == 0 { wake } else { SIDES.map(|side| draw.between(0.0, side)) };
        vec![x, y, time]
    }));
    scratch.write("at.csv", csv("x,y,t", &points));
    let found = scratch.run(&["eval", MODEL, "--at", "at.csv"]).table().numbers("u");
    let exact = Vec::from_iter(points.iter().map(|point| path.exact(point)));
    let largest = found.iter().zip(&exact).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    let error = largest / exact.iter().copied().fold(0.0, f64::max);
    assert!(
        error <= 3.0 * number(&summary["estimated_max_error"]),
        "{error:e}, {path:?}, {summary:#}"
    );
}

#[test]
fn the_elements_follow_a_made_up_path() {
    assert_it_keeps_its_promises(0, "1e-3");
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn the_elements_follow_many_paths() {
    (1..9).for_each(|seed| assert_it_keeps_its_promises(seed, ["1e-3", "3e-5"][seed as usize % 2]));
}
