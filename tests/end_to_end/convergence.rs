//! How fast the true error falls on tiles, for smooth solutions that are chosen first.
//!
//! A tighter tolerance splits tiles and keeps their degree. In d coordinates the error then falls
//! as weights^(-order/d), with an order near that degree. A wrong join or condition lowers it.

use libm::log;

use crate::support::{Scratch, number};

/// Under the degree in time, which is the lowest, and far above a finite difference's 2 or 4.
const LEAST_ORDER: f64 = 9.0;
/// The errors must span this much, for their slope to mean something.
const LEAST_GAIN: f64 = 1e3;

#[derive(Debug)]
struct Solved {
    error: f64,
    weights: f64,
}

/// A factor with a kink in one equation of each problem changes nothing, and makes sure of tiles.
#[track_caller]
fn assert_converges(problem: &str, coordinates: f64, tolerances: [f64; 3]) {
    let scratch = Scratch::new();
    let [coarse, middle, fine] = tolerances.map(|tolerance| {
        let summary = scratch.solve_text(problem, &[&format!("training.tolerance={tolerance:e}")]);
        let error = number(&summary["relative_l2_error"]);
        assert!(summary["verdict"] == "converged" && error < tolerance, "{summary:#}");
        let weights = *scratch.table("out/history.csv").numbers("weights").last().unwrap();
        Solved { error, weights }
    });
    assert!(coarse.error >= middle.error && middle.error >= fine.error, "{middle:?}");
    let gain = coarse.error / fine.error;
    let order = coordinates * log(gain) / log(fine.weights / coarse.weights);
    assert!(gain > LEAST_GAIN && order > LEAST_ORDER, "order {order}: {coarse:?} to {fine:?}");
}

#[test]
fn a_nonlinear_equation_converges_at_a_high_order() {
    let problem = "exact = 'g'\ndomain.x = [0, 1]\nconditions.boundary = 'u = g'
        equation = '(1 + abs(x - 0.4))*(diff((2 + x)*diff(u - g, x), x) - u^3 + g^3) = 0'
        parameters.g = 'sin(60*x)/(1 + 25*x^2) + tanh(80*(x - 0.7))'";
    assert_converges(problem, 1.0, [1e-4, 1e-6, 1e-10]);
}

#[test]
fn a_nonlinear_system_converges_at_a_high_order() {
    let problem = "unknowns = ['p', 'q']\nexact = { p = 'f', q = 'g' }
        equation = ['(1 + abs(x - 0.4))*(diff(p - f, x, 2) + p*q - f*g) = 0',
                    'diff(q - g, x, 2) = diff(p - f, x)']
        domain.x = [0, 1]\nconditions.boundary = ['p = f', 'q = g']
        parameters = { f = 'sin(90*x^2)', g = '1/(1 + 2000*(x - 0.6)^2)' }";
    assert_converges(problem, 1.0, [1e-4, 1e-8, 1e-10]);
}

#[test]
fn a_system_in_two_coordinates_converges_at_a_high_order() {
    let problem = "unknowns = ['p', 'q']\nexact = { p = 'f', q = 'g' }
        equation = ['(1 + abs(x - 0.4))*(laplacian(p - f) + q - g) = 0',
                    'laplacian(q - g) = diff(p - f, x)']
        domain = { x = [0, 1], y = [0, 1] }\nconditions.boundary = ['p = f', 'q = g']
        parameters = { f = 'sin(12*x + 5*y)', g = '1/(1 + 9*(x - y)^2)' }";
    assert_converges(problem, 2.0, [1e-2, 1e-4, 1e-6]);
}

#[test]
fn a_problem_in_time_converges_at_a_high_order() {
    let problem = "exact = 'g'\ndomain = { x = [0, 1], t = [0, 1] }
        equation = '(1 + abs(x - 0.4))*(diff(u - g, t) - diff(u - g, x, 2)/10) = 0'
        conditions = { boundary = 'u = g', 't = 0' = 'u = g' }
        parameters.g = 'sin(14*x - 9*t)/(1 + 9*(x - t)^2)'";
    assert_converges(problem, 2.0, [1e-4, 1e-6, 1e-8]);
}
