use hcpinn_problem::{Problem, Site};

use super::{read, value_at};

fn space(domain: &str, parameters: &str) -> Problem {
    read(&format!("equation = 'u = 0'\ndomain = {{ {domain} }}\nparameters = {{ {parameters} }}"))
}

fn assert_values(problem: &Problem, point: &[f64], cases: &[(&str, f64)]) {
    for &(expression, expected) in cases {
        let value = value_at(problem, expression, point);
        assert!((value - expected).abs() < 1e-11 * (1.0 + expected.abs()), "{expression}: {value}");
    }
}

#[test]
fn the_algebra_has_its_usual_meaning() {
    let problem = space("x = [0, 9], y = [0, 9]", "a = '[[1, 2], [3, 5]]', b = '[x, y]', norm = 4");
    let cases = [
        ("dot(a, b)[y]", 21.0),
        ("dot(b, a)[y]", 19.0),
        ("dot(a, a)[x, y]", 12.0),
        ("inner(a, transpose(a))", 38.0),
        ("sym(a)[y, x]", 2.5),
        ("dev(a)[x, x] + trace(identity)", 0.0),
        ("norm(a)^2 + norm", 43.0),
        ("grad([x*y^2, 0])[x, y]", 12.0),
        ("div([[x^2, x*y], [0, 0]])[x]", 6.0),
        ("if(x > 1, b, 0)[y] + diff(b, y)[y]", 4.0),
    ];
    assert_values(&problem, &[2.0, 3.0], &cases);
}

/// What does not depend on the coordinates, of one field and of a tensor that is not symmetric.
#[test]
fn curved_coordinates_agree_with_straight_ones() {
    let invariants = [
        "div(w)",
        "inner(grad(w), grad(w))",
        "trace(dot(grad(w), grad(w)))",
        "dot(laplacian(w), w)",
        "dot(div(dot(grad(w), sym(grad(w)))), w)",
        "norm(div(transpose(grad(w))) - grad(div(w)))",
    ];
    let general = "w = 'X*Y*grad(Z) + Z^2*grad(X*Y) + X^3*grad(Y)'";
    let axial = "w = 'Z^2*grad(X^2 + Y^2) + (X^2 + Y^2)^2*grad(Z)'";
    let radial = "w = 'grad((X^2 + Y^2 + Z^2)^2)'";
    let (r, theta, phi): (f64, f64, f64) = (1.3, 0.7, 0.4);
    let [sine, cosine] = [libm::sin(theta), libm::cos(theta)];
    let cylinder = "geometry = 'cylindrical', r = [1, 2]";
    let sphere = "geometry = 'spherical', r = [1, 2]";
    let cases = [
        (
            general,
            format!("{cylinder}, theta = [0, 1], z = [0, 1]"),
            "X = 'r*cos(theta)', Y = 'r*sin(theta)', Z = 'z'",
            vec![r, theta, phi],
            [r * cosine, r * sine, phi],
        ),
        (
            general,
            format!("{sphere}, theta = [0, 1], phi = [0, 1]"),
            "X = 'r*sin(theta)*cos(phi)', Y = 'r*sin(theta)*sin(phi)', Z = 'r*cos(theta)'",
            vec![r, theta, phi],
            [r * sine * libm::cos(phi), r * sine * libm::sin(phi), r * cosine],
        ),
        (
            axial,
            format!("{cylinder}, z = [0, 1]"),
            "X = 'r', Y = 0, Z = 'z'",
            vec![r, phi],
            [r, 0.0, phi],
        ),
        (
            axial,
            format!("{sphere}, theta = [0, 1]"),
            "X = 'r*sin(theta)', Y = 0, Z = 'r*cos(theta)'",
            vec![r, theta],
            [r * sine, 0.0, r * cosine],
        ),
        (radial, sphere.into(), "X = 'r', Y = 0, Z = 0", vec![r], [r, 0.0, 0.0]),
    ];
    for (field, domain, axes, point, same_point) in cases {
        let straight = space(
            "x = [0, 2], y = [0, 2], z = [0, 2]",
            &format!("{field}, X = 'x', Y = 'y', Z = 'z'"),
        );
        let expected = invariants.map(|each| (each, value_at(&straight, each, &same_point)));
        assert_values(&space(&domain, &format!("{field}, {axes}")), &point, &expected);
    }
}

const ELASTIC: &str = "equation = 'div(stress) = 0'
    parameters.stress = 'sym(grad(shift)) + 2*div(shift)*identity'\n";

#[test]
fn each_component_of_a_traction_is_about_its_own_unknown() {
    let problem = read(&format!(
        "{ELASTIC}unknowns = ['u', 'v', 'w']\nparameters.shift = '[u, v, w]'
        domain = {{ x = [0, 1], y = [0, 1], z = [0, 1], inside = 'x^2 + y^2 + z^2 > 0.25' }}
        [conditions]\nboundary = 'dot(stress, n) = 0'\n'x = 0' = 'u = 0'\n'y = 0' = 'stress[x, y] = 1'
        'z = 0' = ['dot(shift, n) = 1', 'shift - dot(shift, n)*n = 0']\n'x^2 + y^2 + z^2 = 0.25' = 'v = 0'"
    ));
    for site in problem.domain.sites() {
        let on_site = problem.conditions.iter().filter(|set| set.site == site);
        let mut unknowns = Vec::from_iter(on_site.map(|set| set.unknown));
        unknowns.sort();
        assert!(unknowns.into_iter().eq(problem.unknowns().ids()), "{site:?}");
    }
    let shear = problem.conditions.iter().find(|set| set.text.value == "stress[x, y] = 1");
    assert_eq!(problem.unknowns()[shear.unwrap().unknown], "u");
    assert_eq!(problem.residuals.len(), 3);
}

#[test]
fn a_radial_component_vanishes_on_the_axis() {
    let problem = read(&format!(
        "{ELASTIC}unknowns = ['u', 'w']\nparameters.shift = '[u, w]'\nconditions.boundary = 'shift = 0'
        domain = {{ geometry = 'cylindrical', r = [0, 1], z = [0, 1] }}"
    ));
    let axis = Site::Face(problem.domain.centre().unwrap());
    let implied = problem.conditions.iter().filter(|set| set.site == axis);
    assert_eq!(Vec::from_iter(implied.map(|set| &set.text.value)), ["u = 0", "w_r = 0"]);
}
