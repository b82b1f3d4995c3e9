//! Problems on a mesh of a quarter of a pipe. Its regions are `inner`, `outer` and `the pipe`, and its surfaces
//! `bore`, `outer skin`, `seam` between the two layers, and one with no name at y = 0.

use hcpinn_problem::error::{Result, Source};
use hcpinn_problem::expr::Leaf;
use hcpinn_problem::{ElementMesh, Problem, Value, sampling};

const PIPE: &str = "equation = 'div(k*grad(u)) = 0'
    domain = { mesh = 'pipe.msh', scale = 0.01 }
    regions = { inner = { k = 2 }, outer = { k = 5 } }
    conditions = { bore = 'u = 1', 'outer skin' = '-k*u_n = u', 'z = 0.01' = 'u = 3', boundary = 'u_n = 0' }";

fn on_mesh(file: &[u8], text: &str, overrides: &[&str]) -> Result<Problem> {
    let overrides = Vec::from_iter(overrides.iter().map(|&it| it.to_owned()));
    let document = Value::read(&Source::new("test", text), &overrides)?;
    let document =
        document.with_mesh(|path, scale| ElementMesh::from_gmsh(file, &path.value, scale));
    let problem = Problem::from_document(document?)?;
    problem.check_meaning().map(|()| problem)
}

fn pipe(overrides: &[&str]) -> Result<Problem> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fuzz/mesh");
    on_mesh(&std::fs::read(format!("{folder}/serendipity-2.2.msh")).unwrap(), PIPE, overrides)
}

#[test]
fn each_border_has_the_condition_of_its_name_or_its_plane() {
    let problem = pipe(&[]).unwrap();
    let mut found =
        Vec::from_iter(problem.conditions.iter().map(|set| set.describe(&problem.domain)));
    found.sort();
    let expected = [
        "`-k*u_n = u` on outer_skin",
        "`u = 1` on bore",
        "`u = 3` on z = 0.01",
        "`u_n = 0` on surface_7",
        "`u_n = 0` on x = 0",
        "`u_n = 0` on z = 0",
    ];
    assert_eq!(found, expected);
    assert!(problem.graph().is_linear(&problem.relations()));
    assert!(problem.in_divergence_form().is_some());
}

#[test]
fn a_region_s_value_and_the_normal_are_known_at_any_point() {
    let problem = pipe(&["conditions.'inner | outer'=-k*u_n = jump(u)"]).unwrap();
    let (graph, domain) = (problem.graph(), &problem.domain);
    let points = sampling::held_out(domain, 300);
    let in_outer = graph.values(problem.contacts[0].sides[1], &points);
    for (point, is_in) in points.iter().zip(in_outer) {
        let radius = libm::hypot(point[0], point[1]);
        assert!((radius - 0.015).abs() < 1e-5 || is_in == f64::from(radius > 0.015));
    }
    let sides =
        |group| problem.contacts[0].sides.map(|it| graph.as_constant(problem.in_group(it, group)));
    assert!(sides(0) != sides(1) && sides(0).contains(&Some(0.0)) && sides(0).contains(&Some(1.0)));
    let bore = domain.sites().find(|site| domain.describe_site(site) == "bore").unwrap();
    let points = sampling::on_site(domain, &bore);
    let normals = graph.values(graph.leaf(Leaf::Outward(0)), &points);
    assert!(points.iter().zip(normals).all(|(point, n_x)| (n_x + point[0] / 0.01).abs() < 0.01));
    assert!(domain.describe_outside(&[0.001, 0.001, 0.005]).is_some());
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let cases = [
        ("regions.iner.k=1", "no region `iner`; did you mean `inner`?"),
        ("regions.the_pipe.k=1", "`inner` is covered"),
        ("regions.outer={}", "`k` has no value in the region `outer`"),
        ("regions.outer.inside=x > 0", "cannot go with `inside`"),
        ("regions.outer={void = true}", "cannot go with `void`"),
        ("domain.inside=x > 0", "cannot go with `inside`"),
        ("domain.scale=-1", "a number above zero"),
        ("domain.geometry=cylindrical", "cannot go with that `geometry`"),
        ("conditions.periodic=z", "a periodic axis"),
        ("conditions.boer=u = 0", "did you mean `bore`?"),
        ("conditions.seam=u = 0", "lies inside the solid"),
        ("conditions.inner=u = 0", "not a surface that a condition can stand on"),
        ("conditions.'z = 0.005'=u = 0", "nowhere on the boundary"),
        ("conditions.'bore, outer'=u = 0", "nowhere on the boundary"),
        ("conditions.'x^2 + y^2 = 1e-4'=u = 0", "only a plane across an axis"),
        ("conditions.'the pipe | inner'=jump(u) = u_n", "overlap"),
        ("equation=k*laplacian(u) = 1", "two meanings"),
        ("outputs.a=integral(u_n, seam)", "differs between its two sides"),
        ("outputs.a=integral(u_n)", "only on a face"),
        ("outputs.a=mean(u, z = 1)", "nowhere"),
        ("outputs.a=mean(u, bor)", "did you mean `bore`?"),
        ("outputs.a=integral(u, z, 0, 0.01)", "along one variable"),
        ("outputs.a=at(u, x = 0, y = 0, z = 0)", "outside the solid"),
        ("outputs.a=mean(u_xxx)", "above the second"),
        ("exact=n_x", "only on a face"),
    ];
    for (assignment, cause) in cases {
        let message = pipe(&[assignment]).err().map(|error| error.brief()).unwrap_or_default();
        assert!(message.contains(cause), "{assignment}: {message}");
    }
}

#[test]
fn a_piece_that_nothing_holds_is_free_to_float() {
    let two_triangles =
        b"$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$Nodes\n6\n1 0 0 0\n2 1 0 0\n3 0 1 0
        4 2 0 0\n5 3 0 0\n6 2 1 0\n$EndNodes\n$Elements\n2\n1 2 0 1 2 3\n2 2 0 4 5 6\n$EndElements";
    let text = "equation = 'laplacian(u) = 1'\ndomain.mesh = 'two.msh'
        conditions = { 'x = 0' = 'u = 0', boundary = 'u_n = 0' }";
    let message = on_mesh(two_triangles, text, &[]).err().unwrap().brief();
    assert!(message.contains("round x = 2.333, y = 0.3333 is free to float"), "{message}");
    assert!(on_mesh(two_triangles, text, &["conditions.'x = 2'=u = 0"]).is_ok());
}
