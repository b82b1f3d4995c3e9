//! Parts from Gmsh meshes. Those in `tests/fuzz/mesh` are a quarter of a pipe of height 1, whose layers `inner` and
//! `outer` lie between the radii 1, 1.5 and 2.

use std::f64::consts::PI;

use crate::support::{Scratch, assert_converged, assert_outputs, assert_warns, number, path};

const PLANE: &str = "plane-4.1";
const SOLIDS: [&str; 3] =
    ["bricks-and-prisms-4.1-binary", "serendipity-2.2", "tetrahedra-2.2-binary"];

/// With that pipe as `part.msh`.
fn beside(pipe: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("part.msh", std::fs::read(path(&format!("tests/fuzz/mesh/{pipe}.msh"))).unwrap());
    scratch
}

/// Unit squares of two triangles each, by their lowest corners, which are from 0 to 2.
fn squares(corners: &[[usize; 2]]) -> Scratch {
    let nodes = (0..16).map(|node| format!("{} {} {} 0\n", node + 1, node % 4, node / 4));
    let triangles = corners.iter().flat_map(|[x, y]| {
        let first = 1 + x + 4 * y;
        [[first, first + 1, first + 5], [first, first + 5, first + 4]]
    });
    let triangles = triangles.zip(1..).map(|([a, b, c], tag)| format!("{tag} 2 0 {a} {b} {c}\n"));
    let (nodes, triangles) = (String::from_iter(nodes), String::from_iter(triangles));
    let scratch = Scratch::new();
    scratch.write(
        "part.msh",
        format!(
            "$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n16\n{nodes}$EndNodes\n$Elements\n{}\n{triangles}$EndElements\n",
            2 * corners.len()
        ),
    );
    scratch
}

const LAYERS: &str = "equation = 'div(k*grad(u)) = 0'
    domain = { mesh = 'part.msh', scale = 0.5 }
    regions = { inner = { k = 2 }, outer = { k = 5 } }
    training.tolerance = 1e-4
    [conditions]
    bore = 'u = 1'
    'outer skin' = '-k*u_n = 4*u'
    'inner | outer' = '-k*u_n = jump(u)/0.3'
    boundary = 'u_n = 0'
    [outputs]
    heat = 'mean(4*u, outer_skin)'
    step = 'mean(jump(u), inner | outer)'";

/// Through the skin of `LAYERS`, from the resistances in series.
fn heat_flux() -> f64 {
    1.0 / (libm::log(1.5) / 2.0 + 0.3 / 0.75 + libm::log(1.0 / 0.75) / 5.0 + 0.25)
}

#[test]
fn a_known_solution_is_found_on_every_figure() {
    let text = "equation = 'laplacian(u) = 0'\nexact = 'g'\ndomain.mesh = 'part.msh'\ntraining.tolerance = 3e-6
        parameters.g = 'exp(x/2)*sin(y/2)'
        conditions = { bore = 'u = g', boundary = 'u_n + u = dot(grad(g), n) + g' }
        outputs = { there = 'at(u, x = 1.2, y = 0.9)' }";
    let summary = beside(PLANE).solve_text(text, &[]);
    assert_converged(&summary, 1e-5);
    assert_outputs(&summary, &[("there", libm::exp(0.6) * libm::sin(0.45))], 1e-3);
    for pipe in SOLIDS {
        let overrides =
            ["parameters.g=exp(x/2)*sin(0.3*y + 0.4*z)", "outputs={}", "training.tolerance=1e-3"];
        let summary = beside(pipe).solve_text(text, &overrides);
        let estimate = number(&summary["estimated_error"]);
        assert!(number(&summary["relative_l2_error"]) < estimate.min(1e-3), "{summary:#}");
    }
}

/// The mesh's parabolas miss the circles by about 1e-4.
#[test]
fn two_layers_and_their_contact_resist_in_series() {
    for pipe in [PLANE, SOLIDS[0]] {
        let summary = beside(pipe).solve_text(LAYERS, &[]);
        for (name, expected) in [("heat", heat_flux()), ("step", 0.4 * heat_flux())] {
            assert!(
                (number(&summary["outputs"][name]) / expected - 1.0).abs() < 5e-4,
                "{summary:#}"
            );
        }
    }
}

#[test]
fn a_pipe_under_pressure_has_lame_s_stress() {
    let text = "unknowns = ['u', 'v']\nequation = 'div(stress) = 0'\ndomain.mesh = 'part.msh'\ntraining.tolerance = 1e-4
        parameters = { strain = 'sym(grad([u, v]))', stress = '160*strain + 120*trace(strain)*identity' }
        [conditions]
        bore = 'dot(stress, n) = -3*n'
        'x = 0' = 'dot([u, v], n) = 0'
        'y = 0' = 'v = 0'
        boundary = 'dot(stress, n) = 0'
        [outputs]
        pull = 'integral(stress[x, x], x = 0)'
        hoop = 'mean(trace(stress) + 3, bore)'";
    let summary = beside(PLANE).solve_text(text, &[]);
    assert_outputs(&summary, &[("pull", 3.0)], 1e-2);
    assert!((number(&summary["outputs"]["hoop"]) - 5.0).abs() < 0.02, "{summary:#}");
}

#[test]
fn a_mesh_in_a_plane_may_be_a_body_of_revolution() {
    let text = "equation = 'laplacian(u) + 4 = 0'\nexact = '1 - r^2'
        domain = { mesh = 'part.msh', geometry = 'cylindrical' }
        conditions = { 'r = 1' = 'u = 0', boundary = 'u_n = 0' }
        outputs = { heat = 'integral(-u_n, r = 1)', hottest = 'maximum(u)' }";
    let summary = squares(&[[0, 0]]).solve_text(text, &[]);
    assert_converged(&summary, 1e-9);
    assert_outputs(&summary, &[("heat", 4.0 * PI), ("hottest", 1.0)], 1e-6);
}

#[test]
fn the_steepest_slope_at_a_notch_has_no_value() {
    let text = "equation = '-laplacian(u) = 1'\ndomain.mesh = 'part.msh'\nconditions.boundary = 'u = 0'
        outputs = { total = 'integral(u)', steepest = 'maximum(norm(grad(u)))' }\ntraining.tolerance = 1e-3";
    let summary = squares(&[[0, 0], [1, 0], [0, 1]]).solve_text(text, &[]);
    assert_outputs(&summary, &[("total", 0.2140758036)], 1e-2);
    assert!(summary["outputs"]["steepest"].is_null(), "{summary:#}");
    assert_warns(&summary, "singular at x = 1, y = 1");
}

#[test]
fn a_region_s_value_is_fitted_to_data() {
    let scratch = squares(&[[0, 0], [1, 0]]);
    scratch.write("data.csv", "x,y,u\n0.5,0.5,0.125\n1,0.2,0.16666666667\n1.5,0.9,0.125\n");
    let text = "equation = '-div(k*grad(u)) = 1'\ndata = 'data.csv'\ndomain.mesh = 'part.msh'
        parameters.k = { guess = 1 }\nconditions = { 'x = 0' = 'u = 0', 'x = 2' = 'u = 0', boundary = 'u_n = 0' }";
    let summary = scratch.solve_text(text, &[]);
    assert!((number(&summary["fitted"]["k"]["value"]) - 3.0).abs() < 1e-6, "{summary:#}");
}

#[test]
fn a_model_and_its_folder_need_no_mesh_file() {
    let scratch = beside(PLANE);
    scratch.solve_text(LAYERS, &[]);
    std::fs::remove_file(scratch.path("part.msh")).unwrap();
    let flux = scratch.at("x=0.6,y=0", "-k*u_x");
    assert!((flux * 0.6 / heat_flux() - 1.0).abs() < 5e-3, "{flux}");
    assert!(scratch.at("x=0.1,y=0.1", "u").is_nan());
    scratch.run(&["verify", "out"]).exits(0);
    scratch.refuses(LAYERS, "cannot read `part.msh`");
}

#[test]
fn a_mesh_cools_in_time_for_a_range_of_rates() {
    let text = "equation = 'u_t = a*laplacian(u)'\ndomain = { mesh = 'part.msh', t = [0, 0.1] }\nparameters.a = [0.5, 1]
        exact = 'cos(pi*x)*cos(pi*y)*exp(-2*a*pi^2*t)'\ntraining.tolerance = 2e-5
        conditions = { 't = 0' = 'u = cos(pi*x)*cos(pi*y)', boundary = 'u_n = 0' }";
    assert_converged(&squares(&[[0, 0], [1, 0], [0, 1]]).solve_text(text, &[]), 3e-5);
}

#[test]
fn a_mesh_is_driven_above_its_first_resonance() {
    let text =
        "equation = 'laplacian(u) + 25*u = 0'\ndomain.mesh = 'part.msh'\nexact = 'sin(3*x + 4*y)'
        conditions.boundary = 'u = sin(3*x + 4*y)'\ntraining.tolerance = 1e-6";
    assert_converged(&squares(&[[0, 0], [1, 0], [0, 1]]).solve_text(text, &[]), 1e-5);
}

#[test]
fn a_mesh_slides_on_slanted_rollers() {
    let scratch = Scratch::new();
    let nodes = "$Nodes\n3\n1 0 0 0\n2 2 1 0\n3 2 -1 0\n$EndNodes";
    let elements = "$Elements\n1\n1 2 0 1 3 2\n$EndElements";
    scratch
        .write("part.msh", format!("$MeshFormat\n2.2 0 8\n$EndMeshFormat\n{nodes}\n{elements}\n"));
    // An even pressure shrinks a wedge towards its tip.
    let text = "unknowns = ['u', 'v']\nequation = 'div(stress) = 0'\ndomain.mesh = 'part.msh'
        exact = { u = '-x/100', v = '-y/100' }
        parameters = { strain = 'sym(grad([u, v]))', stress = '160*strain + 120*trace(strain)*identity' }
        [conditions]
        'x = 2' = 'dot(stress, n) = -4*n'
        boundary = ['dot([u, v], n) = 0', 'dot([-n_y, n_x], dot(stress, n)) = 0']";
    assert_converged(&scratch.solve_text(text, &[]), 1e-6);
}

#[test]
fn what_a_mesh_cannot_go_with_is_refused() {
    let scratch = beside(PLANE);
    let text =
        "equation = 'laplacian(u) = 1'\ndomain.mesh = 'part.msh'\nconditions.boundary = 'u = 0'";
    scratch.refuses(&format!("{text}\nnetwork.hidden = [8]"), "one network cannot take a mesh");
    scratch.refuses(&text.replace("laplacian(u)", "u_xxxx + u_yyyy"), "a mesh cannot go with");
    let whole = scratch.bytes("part.msh");
    scratch.write("part.msh", &whole[..whole.len() / 2]);
    scratch.refuses(text, "cut short");
}

/// The mesh's own shape is good to about 5e-4.
#[test]
#[ignore = "slow"]
fn a_bearing_s_housing_has_its_reference_values() {
    let summary = Scratch::new().solve(&path("tests/reference/parts/housing.toml"), &[]);
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    for (name, expected) in [("bore_mean", 63.72), ("into_frame", 107.40)] {
        assert!((number(&summary["outputs"][name]) / expected - 1.0).abs() < 2e-3, "{summary:#}");
    }
}
