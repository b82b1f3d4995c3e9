//! Finds an evolution that is ill-posed: one in which ever shorter waves grow ever faster.
//!
//! With its coefficients frozen at a point, the equations let a wave exp(st + ik·x) through where a
//! determinant vanishes. That is the dispersion relation, a polynomial in s, and the real parts of its roots are rates of growth.

use hcpinn_algebra::complex::{Complex, length, times};
use hcpinn_problem::expr::Leaf;
use hcpinn_problem::format::exact;
use hcpinn_problem::ids::Id;
use hcpinn_problem::points::Points;
use hcpinn_tiles::Evolution;

use crate::{Doubt, Field};

/// Waves of these many radians across the domain are tried. Growth that is bounded is the same for both.
const RADIANS: [f64; 2] = [1e4, 1e5];
/// Growth by e to this power over the whole time turns rounding into the answer.
const FATAL: f64 = 40.0;

/// From the constant up.
type Polynomial = Vec<Complex>;

pub fn check(field: &dyn Field, points: &Points) -> Result<(), Doubt> {
    let problem = field.problem();
    let graph = problem.graph();
    let axes = &problem.domain.axes[..problem.domain.coordinates()];
    let Some(Evolution { axis: time, origin }) =
        hcpinn_tiles::evolution(problem).filter(|_| axes.len() > 1)
    else {
        return Ok(());
    };
    let terms = Vec::from_iter(problem.residuals.entries().flat_map(|(equation, &residual)| {
        graph.derivatives_in(&[residual]).into_iter().map(move |term| (equation, term))
    }));
    let slopes = Vec::from_iter(terms.iter().map(|&(equation, (unknown, derivative))| {
        graph.partial(problem.residuals[equation], Leaf::Unknown(unknown, derivative))
    }));
    let slopes = field.columns(&slopes, points);
    let count = problem.unknowns().len();
    // Along each axis of space, and then along none of them.
    for (point, along) in (0..points.count()).flat_map(|point| {
        (0..=axes.len()).filter(|&along| along != time).map(move |along| (point, along))
    }) {
        let span = if points.point(point)[time] > origin || origin == axes[time].low {
            axes[time].high - origin
        } else {
            axes[time].low - origin
        };
        let [long, short] = RADIANS.map(|radians| {
            let mut matrix = vec![vec![Polynomial::new(); count]; count];
            for (&(equation, (unknown, derivative)), slopes) in terms.iter().zip(&slopes) {
                let factor = |axis: usize| match axis {
                    _ if axis == time => [1.0 / span, 0.0],
                    _ => [
                        0.0,
                        f64::from(along == axis || along == axes.len()) * radians
                            / axes[axis].length(),
                    ],
                };
                let mut term = vec![[0.0; 2]; derivative.order_along(time)];
                term.push(derivative.axes().map(factor).fold([slopes[point], 0.0], times));
                add_product(
                    &mut matrix[equation.position()][unknown.position()],
                    &term,
                    &[[1.0, 0.0]],
                );
            }
            fastest_growth(determinant(&matrix))
        });
        if short > FATAL && short > 3.0 * long {
            let start = format!("{} = {}", axes[time].name, exact(origin));
            return Err((
                format!("the problem is ill-posed from {start}: at {}, the shorter a wave is the faster it grows, so the least change in the data changes the answer entirely", problem.domain.describe_point(points.point(point))),
                "check the sign of the highest derivative in space; a diffusion cannot run backwards, and an elliptic equation needs a condition at each end".into(),
            ));
        }
    }
    Ok(())
}

fn over(a: Complex, b: Complex) -> Complex {
    times(a, [b[0] / length(b), -b[1] / length(b)]).map(|part| part / length(b))
}

fn add_product(sum: &mut Polynomial, a: &[Complex], b: &[Complex]) {
    sum.resize(sum.len().max((a.len() + b.len()).saturating_sub(1)), [0.0; 2]);
    for ((i, &a), (j, &b)) in
        a.iter().enumerate().flat_map(|a| b.iter().enumerate().map(move |b| (a, b)))
    {
        sum[i + j] = [0, 1].map(|part| sum[i + j][part] + times(a, b)[part]);
    }
}

/// By the minors of the first rows, for each set of columns.
fn determinant(matrix: &[Vec<Polynomial>]) -> Polynomial {
    let mut minors = vec![vec![[1.0, 0.0]]];
    for columns in 1usize..1 << matrix.len() {
        let mut minor = Polynomial::new();
        for column in (0..matrix.len()).filter(|column| columns >> column & 1 == 1) {
            let sign = if (columns >> column).count_ones() % 2 == 1 { 1.0 } else { -1.0 };
            let entry = Vec::from_iter(
                matrix[columns.count_ones() as usize - 1][column]
                    .iter()
                    .map(|term| term.map(|part| sign * part)),
            );
            add_product(&mut minor, &entry, &minors[columns ^ 1 << column]);
        }
        minors.push(minor);
    }
    minors.pop().unwrap_or_default()
}

/// The largest real part of a root, by the method of Durand and Kerner.
fn fastest_growth(mut polynomial: Polynomial) -> f64 {
    while polynomial.pop_if(|leading| *leading == [0.0; 2]).is_some() {}
    let Some(leading) = polynomial.pop() else { return 0.0 };
    let degree = polynomial.len();
    let lower = Vec::from_iter(polynomial.iter().map(|&term| over(term, leading)));
    let radius = lower
        .iter()
        .enumerate()
        .map(|(power, &term)| libm::pow(length(term), 1.0 / (degree - power) as f64))
        .fold(0.0, f64::max);
    let spiral = std::iter::successors(Some([radius, 0.0]), |&root| Some(times(root, [0.4, 0.9])));
    let mut roots = Vec::from_iter(spiral.skip(1).take(degree));
    for index in (0..degree).cycle().take(if degree > 1 { 100 * degree } else { 1 }) {
        let root = roots[index];
        let value = lower
            .iter()
            .rev()
            .fold([1.0, 0.0], |sum, term| [0, 1].map(|part| times(sum, root)[part] + term[part]));
        let others = roots.iter().enumerate().filter(|other| other.0 != index);
        let step = over(
            value,
            others
                .map(|(_, other)| [root[0] - other[0], root[1] - other[1]])
                .fold([1.0, 0.0], times),
        );
        roots[index] =
            if length(step).is_finite() { [root[0] - step[0], root[1] - step[1]] } else { root };
    }
    // A repeated root is found only roughly, so a wave that hardly grows for its frequency does not count.
    let least = if degree > 1 { 0.05 } else { 1e-9 };
    roots
        .iter()
        .filter(|root| root[0] > least * length(**root) && length(**root) > 1e-9 * radius)
        .map(|root| root[0])
        .fold(0.0, f64::max)
}
