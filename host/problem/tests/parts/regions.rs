use hcpinn_problem::expr::Leaf;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Pieces, Problem, Site, sampling};

use super::{read, value_at};

const CUBE: &str = "unknowns = ['T']\nequation = 'div(k*grad(T)) = 0'
    domain = { x = [0, 1], y = [0, 1], z = [0, 1] }\n";

fn depth(problem: &Problem, point: [f64; 3]) -> f64 {
    problem.domain.shape.as_ref().unwrap().depths(&Points::new(3, point.to_vec()))[0]
}

fn borders(problem: &Problem) -> Vec<&str> {
    let borders = &problem.domain.shape.as_ref().unwrap().borders;
    let mut names = Vec::from_iter(borders.iter().map(|border| border.name.as_str()));
    names.sort_unstable();
    names
}

/// The conditions that hold at a point of the boundary, given the way into the solid.
fn conditions_at(problem: &Problem, point: [f64; 3], inwards: [f64; 3]) -> Vec<&str> {
    let (graph, domain) = (problem.graph(), &problem.domain);
    let inner = [0, 1, 2].map(|axis| point[axis] + 1e-7 * inwards[axis]);
    let value = |root, at: [f64; 3]| graph.values(root, &Points::new(3, at.to_vec()))[0];
    let is_here = |site: &Site| match *site {
        Site::Face(face) => point[face.axis] == domain.position(face),
        Site::Border(index) => {
            let level = domain.shape.as_ref().unwrap().borders[index].level();
            value(level, point).abs() < 1e-12 && value(level, inner) > 0.0
        }
        Site::Point(_) => false,
    };
    let here = problem.conditions.iter().filter(|set| is_here(&set.site));
    let holding = here.filter(|set| set.part.is_none_or(|part| value(part, inner) > 0.0));
    holding.map(|set| set.text.value.as_str()).collect()
}

#[test]
fn a_later_region_covers_an_earlier_one_and_lends_it_no_nan() {
    let problem = read(&format!(
        "{CUBE}parameters.k = 7\nconditions.boundary = 'T = 0'\n[regions]
        left = {{ inside = 'x < 0.5', k = '1 + sqrt(0.5 - x)' }}
        slab = {{ inside = 'z > 0.8 or not y > 0.1', k = 3 }}
        plain = {{ inside = '0 < x < 0.1 and y > 0.9' }}"
    ));
    let cases = [
        ([0.25, 0.5, 0.5], 1.5),
        ([0.7, 0.5, 0.5], 7.0),
        ([0.25, 0.0, 0.5], 3.0),
        ([0.0, 1.0, 1.0], 7.0),
    ];
    for (point, k) in cases {
        assert_eq!(value_at(&problem, "k", &point), k, "{point:?}");
    }
    assert!(problem.domain.shape.is_none());
    assert_eq!(Pieces::of(&problem).unwrap().planes, [vec![0.1, 0.5], vec![0.1, 0.9], vec![0.8]]);
}

#[test]
fn solids_that_touch_have_no_gap_and_voids_that_touch_no_skin() {
    let problem = read(&format!(
        "{CUBE}parameters.k = 1\nconditions.boundary = 'T = 0'\n[regions]
        left = {{ inside = 'x < 0.7', void = true }}\nright = {{ inside = 'x > 0.7', void = true }}
        base = {{ inside = 'z < 0.1 + 0.2' }}\ndie = {{ inside = ['z > 0.3', 'x < 0.4'] }}"
    ));
    assert!(depth(&problem, [0.2, 0.5, 0.3]) > 1e-5);
    assert!(depth(&problem, [0.7, 0.5, 0.6]) < -1e-5);
    assert!(depth(&problem, [0.6, 0.5, 0.3]).abs() < 1e-15);
    assert_eq!(borders(&problem), ["x = 0.4", "z = 0.3"]);
}

#[test]
fn min_and_max_are_taken_apart_into_borders() {
    let shaped = |inside: &str| {
        read(&format!(
            "equation = 'laplacian(u) = 0'\nconditions.boundary = 'u = 0'
            domain = {{ x = [0, 1], y = [0, 1], z = [0, 1], inside = '{inside}' }}"
        ))
    };
    for inside in ["min(z - 0.2, max(x, y) - 0.5) < 0", "z < 0.2 or (x < 0.5 and not y > 0.5)"] {
        assert_eq!(borders(&shaped(inside)), ["x = 0.5", "y = 0.5", "z = 0.2"]);
    }
    let rounded = shaped("max(x - 0.5, 0)^2 + max(y - 0.5, 0)^2 < 0.04");
    assert_eq!(borders(&rounded)[1..], ["x = 0.7", "y = 0.7"]);
    assert!(depth(&rounded, [0.6, 0.6, 0.5]) > 0.0 && depth(&rounded, [0.66, 0.66, 0.5]) < 0.0);
}

#[test]
fn a_key_comes_before_a_void_and_a_void_before_boundary() {
    let problem = read(&format!(
        "{CUBE}[regions]\nwall = {{ k = 1 }}
        room = {{ inside = 'y > 0.2', void = true }}\nduct = {{ inside = 'y > 0.2 and x > 0.9', void = true }}
        bar = {{ inside = ['0.4 < x < 0.6', 'y < 0.6'], k = 50 }}
        [conditions]\nboundary = 'T_n = 0'\nroom = '-k*T_n = T'\n'y = 0.6' = 'T = 1'\n'room, z > 0.9' = 'T = 2'"
    ));
    let down = [0.0, -1.0, 0.0];
    assert_eq!(conditions_at(&problem, [0.2, 0.2, 0.5], down), ["-k*T_n = T"]);
    assert_eq!(conditions_at(&problem, [0.95, 0.2, 0.5], down), ["T_n = 0"]);
    assert_eq!(conditions_at(&problem, [0.5, 0.6, 0.5], down), ["T = 1"]);
    assert_eq!(conditions_at(&problem, [0.2, 0.2, 0.95], down), ["T = 2"]);
    assert_eq!(conditions_at(&problem, [0.6, 0.4, 0.5], [-1.0, 0.0, 0.0]), ["-k*T_n = T"]);
    assert_eq!(conditions_at(&problem, [0.5, 0.4, 0.0], [0.0, 0.0, 1.0]), ["T_n = 0"]);
}

#[test]
fn a_thin_part_is_sampled_on_every_side() {
    let problem = read(&format!(
        "{CUBE}parameters.k = 1\nconditions.boundary = 'T = 0'\n[regions]\nair = {{ void = true }}
        foil = {{ inside = '0.5 < z < 0.50001' }}
        wire = {{ inside = ['(x - 0.3)^2 + (y - 0.3)^2 < 1e-6', '0.5 < z < 0.9'] }}"
    ));
    let domain = &problem.domain;
    assert_eq!(borders(&problem).len(), 4);
    assert!(domain.in_shape(&sampling::held_out(domain, 100)).into_iter().all(|is_in| is_in));
    for site in domain.sites() {
        let points = sampling::on_site(domain, &site);
        assert_eq!(points.count(), 128);
        if let Site::Border(_) = site {
            let depths = domain.shape.as_ref().unwrap().depths(&points);
            assert!(depths.into_iter().all(|depth| depth.abs() < 1e-12));
        }
    }
}

#[test]
fn a_grid_of_copies_costs_its_rows_and_columns() {
    let problem = read(&format!(
        "{CUBE}conditions.boundary = '-k*T_n = T'\n[regions]\nair = {{ void = true }}
        base = {{ inside = 'z < 0.1', k = 1 }}
        pins = {{ inside = ['0 < x < 0.1', '0 < y < 0.1'], k = 2, repeat = [{{ x = 0.18, count = 6 }}, {{ y = 0.3, count = 4 }}] }}"
    ));
    assert_eq!(borders(&problem).len(), 10 + 6 + 1);
    assert_eq!(value_at(&problem, "k", &[1.0, 0.35, 0.5]), 2.0);
    assert!(depth(&problem, [0.15, 0.35, 0.5]) < 0.0);
    assert!(problem.graph().walk(&problem.residuals).len() < 200);
}

#[test]
fn only_a_curve_between_two_solids_is_an_interface() {
    let problem = read(&format!(
        "{CUBE}conditions.boundary = 'T = 0'\n[regions]\nair = {{ void = true }}
        base = {{ inside = 'z < 0.5', k = 1 }}
        pin = {{ inside = ['x^2 + y^2 < 0.04', 'z > 0.5'], k = 2 }}
        core = {{ inside = 'x^2 + y^2 < 0.01', k = 3 }}
        cap = {{ inside = ['sqrt(x^2 + y^2) - 0.2 < 0', 'z > 0.9'], k = 4 }}"
    ));
    assert_eq!(borders(&problem), ["x^2 + y^2 = 0.04", "z = 0.5"]);
    assert_eq!(Pieces::of(&problem).unwrap().curves.len(), 1);
}

#[test]
fn a_contact_and_an_accuracy_are_read() {
    let problem = read(&format!(
        "{CUBE}parameters.k = 1\nregions = {{ base = {{}}, die = {{ inside = 'z > 0.5' }} }}
        conditions = {{ boundary = 'T = 0', 'die | base' = '-k*T_n = jump(T)/2' }}
        outputs = {{ a = 'mean(T, die)', b = 'integral(jump(T), die | base, x < 0.25)' }}\naccuracy.b = 0.1"
    ));
    let leaves = problem.graph().leaves(&problem.contacts[0].relations);
    assert!(leaves.iter().any(|leaf| matches!(leaf, Leaf::Jump(_))));
    assert!(leaves.contains(&Leaf::Outward(2)));
    assert_eq!(problem.contacts[0].regions, [1, 0]);
    assert_eq!(problem.accuracy, [(1, 0.1)]);
    assert_eq!(problem.beyond_one_network(), Some("a contact"));
    assert_eq!(Pieces::of(&problem).unwrap().planes, [vec![0.25], vec![], vec![0.5]]);
}

#[test]
fn only_a_sharp_inner_edge_is_reentrant() {
    let text = "equation = 'laplacian(u) = u'\n[domain]\nx = [0, 1]\ny = [0, 1]\nz = [0, 1]
            inside = ['x < 0.5 or z < 0.5', 'y < 0.8', 'x^2 + z^2 > 0.01']";
    let domain = read(text).domain;
    let cases = [
        ([0.5, 0.3, 0.5], true),
        ([0.5, 0.8, 0.5], true),
        ([0.5, 0.0, 0.5], true),
        ([0.5, 0.8, 0.7], false),
        ([0.06, 0.3, 0.08], false),
        ([0.3, 0.3, 0.3], false),
    ];
    for (place, expected) in cases {
        assert_eq!(domain.is_reentrant(&place), expected, "{place:?}");
    }
}
