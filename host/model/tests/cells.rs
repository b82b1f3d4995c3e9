//! Integrals and maxima in three coordinates, on tiles that hold u = x·y + z² exactly.

use std::f64::consts::PI;

use hcpinn_algebra::LeastSquares;
use hcpinn_model::formula::{Formula, Grid, Setting};
use hcpinn_model::tiled::{
    Family, Jets, Materials, Node, OnTiles, Patch, TileReader, Tiled, Tiling,
};
use hcpinn_problem::error::{Source, Text};
use hcpinn_problem::expr::{Derivative, Interval};
use hcpinn_problem::ids::{Id, UnknownId};
use hcpinn_problem::{Problem, sampling};

const DEGREE: usize = 4;

fn cube(rest: &str) -> Problem {
    let text = format!(
        "equation = 'laplacian(u) = 2'\ndomain.x = [0, 1]\ndomain.y = [0, 1]\ndomain.z = [0, 1]\n{rest}"
    );
    Problem::parse(&Source::new("cube", text), &[]).unwrap_or_else(|error| panic!("{error}"))
}

/// Halves a box along each axis in turn, while `splits` says so, given its depth.
fn add_tiles(
    tiling: &mut Tiling,
    bounds: Vec<Interval>,
    depth: usize,
    splits: &dyn Fn(&[Interval], usize) -> bool,
) {
    let node = tiling.nodes.len();
    tiling.nodes.push(Node::Tile(tiling.patches.len()..tiling.patches.len() + 1));
    if !splits(&bounds, depth) {
        return tiling.patches.push(Patch { bounds, material: 0 });
    }
    let (axis, at) = (depth % 3, bounds[depth % 3].middle());
    let [mut below, mut above] = [bounds.clone(), bounds];
    (below[axis].high, above[axis].low) = (at, at);
    add_tiles(tiling, below, depth + 1, splits);
    tiling.nodes[node] = Node::Cut { axis, at, high: tiling.nodes.len() };
    add_tiles(tiling, above, depth + 1, splits);
}

/// The weights of a product of functions, one of each ξ.
fn product(factors: [&dyn Fn(f64) -> f64; 3]) -> Vec<f64> {
    let places = Vec::from_iter((0..=20).map(|step| libm::cos(f64::from(step) * PI / 20.0)));
    let basis = Family::new(DEGREE).at(&places, 0);
    factors.into_iter().fold(vec![1.0], |weights, factor| {
        let values = Vec::from_iter(places.iter().map(|&place| factor(place)));
        let along = LeastSquares::new(basis.view(), &values).amounts;
        weights.iter().flat_map(|weight| along.iter().map(move |next| weight * next)).collect()
    })
}

fn tiles(problem: &Problem, splits: &dyn Fn(&[Interval], usize) -> bool) -> Tiled {
    let mut tiling = Tiling::default();
    add_tiles(&mut tiling, problem.domain.bounds(), 0, splits);
    let weights = tiling.patches.iter().flat_map(|patch| {
        let [x, y, z] = [0, 1, 2].map(|axis| move |place| patch.value_at(axis, place));
        let square = product([&|_| 1.0, &|_| 1.0, &|place| z(place) * z(place)]);
        product([&x, &y, &|_| 1.0]).into_iter().zip(square).map(|(a, b)| a + b)
    });
    Tiled {
        mesh: None,
        separated: None,
        elements: hcpinn_model::tiled::Elements::default(),
        weights: weights.collect(),
        tiling,
        materials: Materials(problem.graph().compile(&[], &problem.graph().coordinates(3))),
        degrees: vec![DEGREE; 3],
        breaks: Vec::new(),
    }
}

fn assert_values(problem: &Problem, tiled: &Tiled, cases: &[(&str, f64)], tolerance: f64) {
    let domain = &problem.domain;
    for &(text, expected) in cases {
        let root = problem.scope.expression(&Text::standalone("test", text));
        let root = root.unwrap_or_else(|error| panic!("{error}"));
        let reader = |terms| TileReader::new(problem, problem, terms, Jets::new);
        let setting = Setting { domain, fitted: &[], tolerance: 0.0, is_check: false };
        let source = OnTiles { tiled, axes: &domain.axes };
        let formula = Formula::new(problem.graph(), domain, &[root], &reader);
        let found = formula.evaluate(&source, setting, &sampling::centre(domain))[0];
        assert!(
            (found - expected).abs() < tolerance * expected.abs(),
            "{text}: {found}, not {expected}"
        );
    }
}

#[test]
fn blocks_are_integrated_and_searched_wherever_their_sides_lie() {
    let problem = cube(
        "[regions]\nair = { void = true }\nbase = { inside = 'z < 0.25', k = 2 }
        die = { inside = ['x < 0.3', 'z > 0.25'], k = 5 }",
    );
    let cases = [
        ("integral(k)", 0.5 + 5.0 * 0.3 * 0.75),
        ("mean(u, die)", 0.075 + (1.0 - 1.0 / 64.0) / 3.0 / 0.75),
        ("mean(u, y > 0.9, base)", 0.475 + 1.0 / 48.0),
        ("integral(k*u_n, air)", 2.0 * 0.5 * 0.7 + 5.0 * 0.5 * 0.75),
        ("integral(k*u_n, air, z = 0.25)", 2.0 * 0.5 * 0.7),
        ("integral(k*u_n + jump(u), die | base)", -5.0 * 0.5 * 0.3),
        ("integral(k*u_n, z = 0.25)", 1.0),
        ("integral(k*u_n, z = 0.25, die)", -5.0 * 0.5 * 0.3),
        ("integral(1, z = 1)", 0.3),
        ("mean((u_x - at(u_x, x = 0, y = 0.5, z = 0))^2)", 1.0 / 12.0),
        ("integral(exp(-1e8*(x - 0.61)^2))", 0.25e-4 * PI.sqrt()),
        ("maximum(u)", 1.3),
        ("maximum(u, base)", 1.0625),
        ("minimum(k + u, die)", 5.0625),
        ("maximum(k*u_n, air)", 5.0),
        ("maximum(u - (x - 0.2)^2 - y^2, z = 0)", 0.04 / 3.0),
    ];
    assert_values(&problem, &tiles(&problem, &|_, depth| depth < 6), &cases, 1e-8);
}

#[test]
fn curved_surfaces_cut_tiles() {
    let problem = cube(
        "domain.inside = 'x^2 + y^2 + z^2 < 0.81'\nregions.gas = { inside = 'x^2 + y^2 + z^2 < 0.25', void = true }",
    );
    let shell = |power: f64| (libm::pow(0.9, power) - libm::pow(0.5, power)) / power;
    let cases = [
        ("integral(1)", PI / 2.0 * shell(3.0)),
        ("integral(u)", (1.0 / 3.0 + PI / 6.0) * shell(5.0)),
        ("integral(u_n, gas)", -2.0 * (1.0 / 3.0 + PI / 6.0) * 0.125),
        ("integral(1, x^2 + y^2 + z^2 = 0.81)", PI / 2.0 * 0.81),
        ("integral(1, z = 0)", PI / 4.0 * 0.56),
        ("maximum(u, z = 0)", 0.405),
        ("maximum(x + 2*y + 2*z)", 2.7),
        ("maximum(u_x + u_y + u_z, gas)", 0.5 * libm::sqrt(6.0)),
    ];
    assert_values(&problem, &tiles(&problem, &|_, depth| depth < 6), &cases, 1e-7);
}

#[test]
fn a_flat_border_may_lie_in_the_faces_of_tiles() {
    let problem = cube("domain.inside = ['z < 0.5', '(x - 0.5)^2 < 1/16']");
    let cases = [
        ("integral(u_n, z = 0.5)", 0.5),
        ("maximum(u, z = 0.5)", 1.0),
        ("maximum(u, (x - 0.5)^2 = 1/16)", 1.0),
    ];
    assert_values(&problem, &tiles(&problem, &|_, depth| depth < 6), &cases, 1e-7);
}

#[test]
fn a_switch_on_the_solution_is_followed() {
    let problem = cube("");
    let cases = [("integral(1, x = 0, u_z > 0.6)", 0.7), ("integral(abs(u_x - 0.3), z = 1)", 0.29)];
    assert_values(&problem, &tiles(&problem, &|_, depth| depth < 3), &cases, 1e-6);
}

#[test]
fn a_peak_in_a_tiny_tile_is_found() {
    let problem = cube("");
    let holds_the_peak = |bounds: &[Interval]| bounds.iter().all(|span| span.contains(0.3));
    let mut tiled = tiles(&problem, &|bounds, depth| depth < 60 && holds_the_peak(bounds));
    let patch = tiled.tiling.locate(&[0.3; 3], 0);
    let bump = product([&|place| 1.0 - place * place; 3]);
    tiled.weights[patch * bump.len()..]
        .iter_mut()
        .zip(&bump)
        .for_each(|(it, bump)| *it += 2.0 * bump);
    assert_values(&problem, &tiled, &[("maximum(u)", 2.18)], 1e-6);
}

#[test]
fn a_grid_has_the_values_of_its_points_with_their_corrections() {
    let problem = cube("conditions = { 'x = 0' = 'u = y', 'z = 0' = 'u_n + 2*u = x' }");
    let tiled = tiles(&problem, &|_, depth| depth < 3);
    let terms = [Derivative::Value, Derivative::First(0), Derivative::Second(1, 2)];
    let jets = Jets::new(&problem, terms.map(|term| (UnknownId::FIRST, term)).into());
    let grids = [0.0, 0.5].map(|start| Grid {
        axes: vec![vec![start, start + 0.2], vec![0.6, 0.7, 0.9], vec![0.1, 0.2, 0.3, 0.4]],
    });
    let grids = Vec::from_iter(&grids);
    let expected = jets.rows(&tiled, &Grid::points(&grids, 3));
    let found = jets.rows_on_grids(&tiled, &grids);
    assert_eq!(found.count(), expected.count());
    assert!(
        found.iter().flatten().zip(expected.iter().flatten()).all(|(a, b)| (a - b).abs() < 1e-11)
    );
}
