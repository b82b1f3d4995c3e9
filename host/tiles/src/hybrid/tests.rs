//! The elements' rates of convergence, with no adaptivity.

use hcpinn_problem::Problem;
use hcpinn_problem::error::Source;

use super::Hybrid;
use crate::geometry::{Layout, Mesh};
use crate::statement::Statement;

/// The root mean square of the error, with each first tile halved so often along each axis.
fn error(shape: &str, halvings: usize, degree: usize) -> f64 {
    let text = format!(
        "equation = 'laplacian(u) = 0'\ndomain = {{ x = [0, 1], y = [0, 1]{shape} }}\nconditions.boundary = 'u = exp(3*x)*sin(3*y)'"
    );
    let problem =
        Problem::parse(&Source::new("test", &text), &[]).unwrap_or_else(|it| panic!("{it}"));
    let statement = Statement::new(&problem).unwrap_or_else(|error| panic!("{error}"));
    let form = statement.weak_form.as_ref().unwrap();
    let probe = super::Probe { fitted: &[], watcher: &crate::work::Unwatched };
    let hybrid = Hybrid::new(&statement, form, probe);
    let mut mesh = hybrid.first_layout.mesh.clone();
    (0..halvings)
        .for_each(|_| mesh.refine(&statement.bounds(), &mut |it| Mesh::halved(&[0, 1], it)));
    let layout = Layout::by(|tile| statement.geometry.cut_patches(tile), mesh, statement.bounds());
    hybrid.with_a_task(probe, 1e-12, |task| {
        let degrees = vec![degree; layout.patches().len()];
        let system = hybrid.system(task, &hybrid.spaces, &layout, &degrees).unwrap();

        let solved = system
            .solve(
                system.setting.instance,
                &system.projected(&hybrid.start(system.setting.instance))[0],
                &mut None,
            )
            .unwrap();
        let squares = system.cells.iter().zip(&solved.weights).map(|(cell, weights)| {
            let space = &cell.element.space;
            let points = cell.element.locate(&space.places).0.points;
            let exact = points[0]
                .iter()
                .zip(&points[1])
                .map(|(x, y)| libm::exp(3.0 * x) * libm::sin(3.0 * y));
            let misses = space.values(&weights[cell.of_unknown(0)]).into_iter().zip(exact);
            cell.element.volume
                * space.mean(&Vec::from_iter(misses.map(|(a, b)| (a - b) * (a - b))))
        });
        squares.sum::<f64>().sqrt()
    })
}

#[test]
fn the_error_falls_as_the_width_to_two_more_than_the_degree() {
    for shape in ["", ", inside = ['x^2 + y^2 < 0.93']"] {
        for degree in 1..=3 {
            let order = libm::log2(error(shape, 2, degree) / error(shape, 3, degree));
            assert!((order - (degree + 2) as f64).abs() < 0.5, "{shape} {degree}: {order}");
        }
    }
}
