//! The report of a part: its views, its cuts, its regions and its table of flows.

use std::f64::consts::FRAC_PI_2;

use crate::report::{between, figure, report_of};
use crate::support::{Scratch, assert_close, path};

/// A heated block on a plate, with a contact between them and a very thin film in the plate. Heat flows along z alone.
pub const STACK: &str = "unknowns = ['T']
    equation = 'div(k*grad(T)) + q = 0'
    domain = { x = [0, 2], y = [0, 1], z = [0, 1] }
    parameters.q = 0
    [regions]
    air.void = true
    plate = { inside = ['x < 1', 'z < 0.4'], k = 2 }
    film = { inside = ['x < 1', '0.3 < z < 0.300001'], k = 2 }
    block = { inside = ['x < 1', 'z > 0.4'], k = 3, q = 10 }
    [conditions]
    'z = 0' = 'T = 0'
    'block | plate' = '-k*T_n = jump(T)/0.5'
    boundary = 'T_n = 0'";

/// A quarter of a pipe with the radii 1, 1.5 and 2, in bricks and prisms. Heat flows outwards, through a contact.
pub fn pipe() -> String {
    format!(
        "equation = 'laplacian(u) = 0'\ntraining.tolerance = 1e-3\ndomain.mesh = '{}'
        regions = {{ inner = {{}}, outer = {{}} }}
        [conditions]
        bore = 'u_n = 1'\nouter_skin = 'u = 0'\n'inner | outer' = '-u_n = jump(u)'\nboundary = 'u_n = 0'",
        path("tests/fuzz/mesh/bricks-and-prisms-4.1-binary.msh")
    )
}

/// Each row's name and its numbers.
fn flows(report: &str) -> Vec<(&str, Vec<f64>)> {
    let rows = between(report, "<tr><td>", "</td></tr>").into_iter().map(|row| {
        let mut cells = row.split("</td><td>");
        (cells.next().unwrap(), cells.map(|cell| cell.parse().unwrap_or(0.0)).collect())
    });
    rows.collect()
}

#[track_caller]
fn assert_flows(report: &str, expected: &[(&str, &[f64])]) {
    let (names, values): (Vec<_>, Vec<_>) = flows(report).into_iter().unzip();
    let (expected_names, expected): (Vec<_>, Vec<_>) = expected.iter().copied().unzip();
    assert_eq!(names, expected_names);
    assert_close(&values.concat(), &expected.concat(), 1e-5);
}

/// What Python's standard library reads in a figure's PNG file: how many pixels have each colour, most first.
fn colours(figure: &str) -> Vec<(String, usize)> {
    let script = "import base64, collections, struct, sys, zlib
file, chunks = base64.b64decode(open('view.txt').read())[8:], {}
while file:
    length, = struct.unpack('>I', file[:4])
    assert file[8 + length:12 + length] == struct.pack('>I', zlib.crc32(file[4:8 + length]))
    chunks[file[4:8]], file = file[8:8 + length], file[12 + length:]
width, height = struct.unpack('>II', chunks[b'IHDR'][:8])
data, row, counts = zlib.decompress(chunks[b'IDAT']), [0] * width, collections.Counter()
assert len(data) == (width + 1) * height
for start in range(1, len(data), width + 1):
    row = [(above + step) % 256 for above, step in zip(row, data[start:start + width])]
    counts.update(row)
for index, count in counts.most_common():
    print(chunks[b'PLTE'][3 * index:][:3].hex(), count)";
    let scratch = Scratch::new();
    scratch.write("view.txt", between(figure, "base64,", "\"")[0]);
    let mut python = std::process::Command::new("python3");
    let read = python.args(["-c", script]).current_dir(scratch.path("")).output().unwrap();
    let printed = crate::support::Finished::from(read).exits(0).stdout;
    let each = printed.lines().map(|line| line.split_once(' ').unwrap());
    each.map(|(colour, count)| (colour.into(), count.parse().unwrap())).collect()
}

#[test]
fn a_part_has_views_and_cuts_through_its_hottest_place_with_its_thinnest_layer() {
    let report = report_of(STACK, &[]);
    let captions = between(&report, "<figcaption>", "<");
    let starts = ["T from", "T from", "regions from", "T at z = 1", "T at y", "T at x"];
    let starts = [&starts[..], &["regions at y", "regions at x", "loss curve"]].concat();
    assert_eq!(captions.len(), starts.len(), "{captions:?}");
    assert!(captions.iter().zip(starts).all(|(all, start)| all.starts_with(start)), "{captions:?}");
    assert!(captions[..3].iter().all(|it| it.ends_with("with thin layers drawn thicker")));
    for index in [2, 6, 7] {
        let legend = between(figure(&report, index), "<li", "</li>").into_iter();
        let names = Vec::from_iter(legend.map(|key| key.split_once('>').unwrap().1));
        assert_eq!(names, ["plate", "film", "block"]);
    }

    // The film is the second region, and so orange.
    let is_orange =
        |(colour, _): &&(String, usize)| colour[..2] > colour[2..4] && &colour[4..] < "10";
    let seen = colours(figure(&report, 2));
    assert!(
        seen.iter().filter(is_orange).map(|(_, count)| count).sum::<usize>() > 1000,
        "{seen:?}"
    );
    let film = between(figure(&report, 6), "--series-1)\" fill-rule=\"evenodd\" d=\"M", "\"")[0];
    let heights = film.split(' ').skip(1).step_by(2).map(|it| it.parse::<f64>().unwrap());
    let heights = Vec::from_iter(heights);
    assert!(heights.iter().any(|height| (height - heights[0]).abs() > 4.0), "{film}");
    assert!(colours(figure(&report, 0)).len() > 20 && report.len() < 100_000);

    let rows: [(_, &[f64]); 5] = [
        ("z = 0", &[-6.0]),
        ("boundary", &[0.0]),
        ("sources", &[6.0]),
        ("block | plate", &[6.0]),
        ("balance", &[0.0]),
    ];
    assert_flows(&report, &rows);
}

#[test]
fn a_mesh_has_the_same_pictures_and_the_flows_through_its_named_surfaces() {
    let report = report_of(&pipe(), &[]);
    let captions = between(&report, "<figcaption>", "<");
    let starts = ["u from", "u from", "regions from", "u at z", "u at y", "u at x", "regions at z"];
    assert!(captions.iter().zip(starts).all(|(all, start)| all.starts_with(start)), "{captions:?}");
    // Cells that did not share their points would each have an outline.
    let outline = between(figure(&report, 3), "class=\"outline\" d=\"", "\"")[0];
    assert_eq!(outline.matches('M').count(), 2, "{outline}");
    let (names, values): (Vec<_>, Vec<_>) = flows(&report).into_iter().unzip();
    assert_eq!(names, ["bore", "outer_skin", "boundary", "inner | outer", "balance"]);
    assert_close(&values.concat(), &[1.0, -1.0, 0.0, 1.0, 0.0].map(|it| it * FRAC_PI_2), 1e-2);
}

#[test]
fn flows_keep_their_sign_and_their_units_however_the_equation_is_written() {
    for equation in ["5*laplacian(T) + 4 = 0", "div(-5*grad(T)) = 4", "-div(5*grad(T)) = 4"] {
        let text = format!(
            "unknowns = ['T']\nequation = '{equation}'\ndomain = {{ x = [0, 1], y = [0, 2] }}
            regions = {{ left = {{}}, right.inside = 'x > 0.5' }}
            [conditions]
            'y = 0, x < 0.25' = '5*T_n = 2'\n'y = 0' = '-T_n = -0.4'
            'y = 2' = 'T = 1'\nboundary = 'T_n = 0'"
        );
        let report = report_of(&text, &[]);
        assert_eq!(between(&report, "<figcaption>", "<")[..2], ["T", "regions"]);
        let rows: [(_, &[f64]); 6] = [
            ("y = 0, x &lt; 0.25", &[0.5]),
            ("y = 0", &[1.5]),
            ("y = 2", &[-10.0]),
            ("boundary", &[0.0]),
            ("sources", &[8.0]),
            ("balance", &[0.0]),
        ];
        assert_flows(&report, &rows);
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn a_solid_is_drawn_deformed_with_the_forces_on_it() {
    let bar = "unknowns = ['u', 'v', 'w']\nequation = 'div(stress) = 0'
        domain = { x = [0, 4], y = [0, 1], z = [0, 1] }
        regions = { steel = {}, air = { inside = 'z > 0.5', void = true } }
        parameters.strain = 'sym(grad([u, v, w]))'
        parameters.stress = '200/1.3 * (strain + 0.75*trace(strain)*identity)'
        [conditions]
        'x = 0' = ['u = 0', 'stress[x, y] = 0', 'stress[x, z] = 0']
        'y = 0' = ['v = 0', 'stress[x, y] = 0', 'stress[y, z] = 0']
        'z = 0' = ['w = 0', 'u_z = 0', 'v_z = 0']
        'x = 4' = 'dot(stress, n) = [6, 0, 0]'\nboundary = 'dot(stress, n) = 0'";
    let report = report_of(bar, &[]);
    assert!(between(&report, "<figcaption>", "<")[0].ends_with("drawn 3 times its size"));
    assert!(report.contains("<h2>Forces</h2>") && report.contains("<th>force along z</th>"));
    let rows: [(_, &[f64]); 6] = [
        ("x = 0", &[-3.0, 0.0, 0.0]),
        ("y = 0", &[0.0; 3]),
        ("z = 0", &[0.0; 3]),
        ("x = 4", &[3.0, 0.0, 0.0]),
        ("boundary", &[0.0; 3]),
        ("balance", &[0.0; 3]),
    ];
    assert_flows(&report, &rows);
}
