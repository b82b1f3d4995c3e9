//! Rates of convergence on fixed meshes, against manufactured solutions.

use hcpinn_problem::Problem;
use hcpinn_problem::error::Source;
use hcpinn_problem::expr::Derivative;

use super::discretisation::{Basis, System, guess};
use super::solving::{Stopping, solve_instances};
use super::*;
use crate::geometry::{Layout, Mesh};
use crate::ranges::Instances;
use crate::work::{Unwatched, Work};

/// A nonlinear system, solved by u = sin 2x·eʸ and v = cos(x + 2y).
const PROBLEM: &str = "unknowns = ['u', 'v']
    equation = ['u_xx + u_yy + u*v = sin(2*x)*exp(y)*(cos(x + 2*y) - 3)',
                'v_xx + v_yy - u = -5*cos(x + 2*y) - sin(2*x)*exp(y)']
    domain = { x = [0, 1], y = [0, 1] }
    conditions.boundary = ['u = sin(2*x)*exp(y)', 'v = cos(x + 2*y)']";

/// The largest of either unknown, with so many tiles along each axis.
fn error(tiles: usize, degree: usize) -> f64 {
    let problem = Problem::parse(&Source::new("test", PROBLEM), &[]).unwrap();
    let statement = &Statement::new(&problem).unwrap();
    let basis = Basis::new(vec![degree; 2], &statement.orders);
    let method = LeastSquares { basis, ..LeastSquares::new(statement) };
    let (instances, work) = (&Instances::new(&statement.domain, &[], &[]), &Work::default());
    let task = Task {
        instances,
        tolerance: 1e-12,
        work,
        most_work: f64::INFINITY,
        allowances: Allowances::default(),
        effort: 1.0,
        places: &[],
        inherited: None,
        watcher: &Unwatched,
    };
    let context = method.context(task);
    let planes = Vec::from_iter((1..tiles).map(|cut| cut as f64 / tiles as f64));
    let mesh = Mesh::along(&[planes.clone(), planes], &statement.bounds());
    let layout = &Layout::new(&statement.geometry, mesh, statement.bounds());
    let system = &System::new(context, layout, None).unwrap();
    let stopping = Stopping { most_factorisations: 12, finds_gain: false };
    let start = |_| guess(statement, context.basis, layout, &instances.all[0]);
    let solved = solve_instances(context, system, &[], &statement.sizes_of_data, stopping, start);
    let mut largest = 0.0;
    for (blocks, weights) in system.blocks.each.iter().zip(&solved[0].weights) {
        let [x, y] = [0, 1].map(|axis| &blocks[0].located.points[axis]);
        for (unknown, weights) in weights.chunks(context.basis.functions()).enumerate() {
            for (at, value) in
                blocks[0].sample.values(weights, Derivative::Value).iter().enumerate()
            {
                let exact =
                    [libm::sin(2.0 * x[at]) * libm::exp(y[at]), libm::cos(x[at] + 2.0 * y[at])];
                largest = crate::weights::worse(largest, (value - exact[unknown]).abs());
            }
        }
    }
    largest
}

#[test]
fn the_error_falls_exponentially_with_the_degree() {
    let errors = [4, 6, 8, 10].map(|degree| error(1, degree));
    assert!(errors.windows(2).all(|pair| pair[1] < pair[0] / 30.0), "{errors:?}");
}

#[test]
fn the_error_falls_as_the_tiles_width_to_the_degree() {
    for degree in [4, 6] {
        let order = libm::log2(error(2, degree) / error(4, degree));
        assert!(order > degree as f64 - 0.5, "degree {degree} has order {order}");
    }
}
