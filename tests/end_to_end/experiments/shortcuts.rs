//! `network.shortcuts`: the deep, narrow network as N.

use hcpinn_core::StoredModel;

use crate::chip::{FOR_M4F, assert_same_bits, call, jets_on_chip, jets_on_host, rust_library};
use crate::export::{ALLOW, MODEL, beside_the_core, export, model_with};
use crate::footprint::assert_as_built;
use crate::support::{Scratch, Table, assert_close, assert_converged, example, number, path, sets};

const DEEP: [&str; 3] = ["network.hidden=[6]", "network.shortcuts=3", "network.spacing=2"];
/// The second has sums too long to be written out.
const SHAPES: [&str; 2] =
    ["hidden = [5], shortcuts = 2, spacing = 3", "hidden = [33], shortcuts = 2, spacing = 1"];

#[test]
fn it_trains_and_is_gone_on_from() {
    let scratch = Scratch::new();
    let problem = example("poisson1d");
    let trained = scratch.solve(&problem, &DEEP);
    assert_converged(&trained, 1e-10);
    assert_eq!(
        scratch.table("out/history.csv").cells("weights")[0],
        (2 * 6 + 5 * 7 * 6).to_string()
    );
    let again = |overrides: &[&str]| {
        let call = [
            "solve",
            &problem,
            "--weights",
            MODEL,
            "--out",
            "again",
            "--json",
            "--set",
            "training.stages=[]",
        ];
        scratch.run_on_one_thread(&[&call[..], &sets(overrides)].concat())
    };
    assert_eq!(again(&DEEP).json()["relative_l2_error"], trained["relative_l2_error"]);
    again(&[]).exits(2).says("has a shortcut after every 2 of its layers");
}

/// Here N is about six times what the scale of a plain network expects, and a sum of shortcuts cannot grow.
#[test]
fn its_scale_leaves_room_for_a_large_n() {
    let brief = ["training.points=150", "training.stages=[{optimizer='lm',steps=40}]"];
    let summary = Scratch::new().solve(&example("heat"), &[&DEEP[..], &brief].concat());
    assert!(number(&summary["relative_l2_error"]) < 1e-3, "{summary:#}");
}

#[test]
fn kernel_adds_kd_only_with_shortcuts() {
    let scratch = Scratch::new();
    let kernel = |overrides: &[&str]| {
        let call = ["kernel", &example("poisson1d"), "--json", "--out", "k"];
        scratch.run_on_one_thread(&[&call[..], &sets(overrides)].concat()).json()
    };
    let trace = number(&kernel(&DEEP)["kd"]["trace"]);
    let diagonal = scratch.table("k/kd.csv").entries().into_iter().step_by(129).sum();
    assert_close(
        &[diagonal, scratch.table("k/spectrum.csv").numbers("kd").iter().sum()],
        &[trace; 2],
        1e-10,
    );
    assert!(kernel(&[])["kd"].is_null() && !scratch.path("k/kd.csv").exists());
}

#[test]
fn c_gives_the_core_s_bits() {
    for (shape, precision) in SHAPES.into_iter().zip(["f32", "f64"]) {
        let scratch = model_with("x*y", shape);
        export(&scratch, "c", &["--precision", precision]);
        let printed = jets_on_host(&scratch, "cc", precision, &["-std=c99", "-O1", "c/model.c"]);
        let [found, expected] = beside_the_core(&scratch, precision, &["x", "y"], &printed);
        assert_same_bits(&found, &expected);
        scratch.write(
            "main.c",
            "#include \"c/model.c\"\nint main(void) { return !model_self_test(); }\n",
        );
        call(&scratch, "cc", &["main.c", "-o", "main"]);
        call(&scratch, scratch.path("main").to_str().unwrap(), &[]);
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn on_a_chip_c_and_rust_give_the_core_s_bits_in_the_room_that_they_state() {
    for shape in [SHAPES[1], "hidden = [12], shortcuts = 4", "hidden = [6], shortcuts = 7"] {
        let scratch = model_with("x*y", shape);
        export(&scratch, "c", &[]);
        call(
            &scratch,
            "arm-none-eabi-gcc",
            &Vec::from_iter(FOR_M4F.split(' ').chain(["-c", "c/model.c"])),
        );
        let printed =
            scratch.run(&["export", MODEL, "--to", "rust", "--out", "rust", ALLOW]).exits(0).stdout;
        let library = rust_library(
            &scratch,
            "rust",
            &printed,
            "shim.rs",
            "type Real = f32;",
            &["clippy", "build"],
        );
        for (folder, built) in [("c", "model.o"), ("rust", &library)] {
            let printed = jets_on_chip(&scratch, "f32", built);
            let [found, expected] = beside_the_core(&scratch, "f32", &["x", "y"], &printed);
            assert_same_bits(&found, &expected);
            assert_as_built(&scratch, folder, built);
        }
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn the_study_s_instructions_are_those_of_an_emulated_chip() {
    let scratch = Scratch::new();
    scratch.run(&["study", "deep-or-wide", "--quick", "--out", "study"]).exits(0);
    let stated = scratch.table("study/seeds.csv").numbers("instructions");
    scratch.write(
        "points.h",
        "typedef float Number; static const Number points[][2] = {{0.3f, 0.6f}, {0.8f, 0.1f}};\n",
    );
    let shapes: [&[&str]; 2] =
        [&["network.hidden=[21,21]"], &["network.hidden=[8]", "network.shortcuts=4"]];
    for (shape, stated) in shapes.into_iter().zip([stated[0], stated[2]]) {
        scratch.solve(&example("diffusion2d"), &[shape, &["training.stages=[]"]].concat());
        export(&scratch, "c", &[]);
        let [driver, board, script, headers] =
            ["benches/count.c", "tests/chip/board.c", "tests/chip/board.ld", "tests/chip"]
                .map(path);
        let flags =
            format!("{FOR_M4F} -nostartfiles -DCALL=model_eval(in,out) -I. -o count.elf c/model.c");
        let files = [&*driver, &board, "-T", &script, "-I", &headers];
        call(&scratch, "arm-none-eabi-gcc", &Vec::from_iter(flags.split(' ').chain(files)));
        let flags = "-M mps2-an386 -display none -icount shift=0 -semihosting -kernel count.elf";
        let counted = call(&scratch, "qemu-system-arm", &Vec::from_iter(flags.split(' '))).stderr;
        assert_close(&[stated], &[counted.trim().parse().unwrap()], 0.05);
    }
}

#[test]
fn a_model_in_format_7_and_its_blob_in_version_4_give_the_same_bits() {
    let fixture = |name: &str| path(&format!("tests/stored/{name}"));
    let model = fixture("model-7/shortcuts.safetensors");
    let printed =
        Scratch::new().run(&["eval", &model, "--grid", "4", "--column", "u", "--column", "u_xt"]);
    assert_eq!(
        printed.exits(0).stdout,
        std::fs::read_to_string(fixture("model-7/shortcuts.csv")).unwrap()
    );

    let mut room = StoredModel::<f32, 105, 60>::new();
    room.load(&std::fs::read(fixture("blob-4/model.bin")).unwrap()).unwrap();
    for row in &Table::read(fixture("blob-4/values.csv")).0[1..] {
        let [x, t, u] = [0, 1, 2].map(|column| row[column].parse::<f32>().unwrap());
        assert_eq!(room.trial(0).unwrap().eval(&[x, t], &mut [0.0; 70]), Ok(u));
    }
}

#[test]
fn a_shape_that_it_cannot_have_is_refused() {
    for (network, words) in [
        ("spacing = 2", "and there are none"),
        ("shortcuts = 2, hidden = [4, 4]", "write `hidden = [4]`"),
        ("shortcuts = 40", "it has 80 layers of 10"),
    ] {
        let text = format!("equation = 'u_x = u'\ndomain.x = [0, 1]\nnetwork = {{ {network} }}");
        Scratch::new().refuses(&text, words);
    }
}
