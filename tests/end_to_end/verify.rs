//! `verify`.

use crate::support::{Scratch, example};

fn replace(scratch: &Scratch, file: &str, from: &str, to: &str) {
    assert!(scratch.text(file).contains(from));
    scratch.write(file, scratch.text(file).replacen(from, to, 1));
}

fn solved() -> Scratch {
    let scratch = Scratch::new();
    scratch.solve(&example("catenary"), &[]);
    scratch
}

#[test]
fn every_command_s_folder_verifies_with_its_inputs_gone() {
    let scratch = Scratch::new();
    scratch.write("in/p.toml", std::fs::read(example("poisson1d")).unwrap());
    scratch.write("in/a.csv", "x\n0.1\n0.3\n0.5\n0.7\n0.9\n");
    scratch.write("in/b.csv", "x\n0.2\n0.5\n0.8\n");
    scratch.run(&["solve", "in/p.toml", "--out", "in/first"]).exits(0);
    let model = "in/first/model.safetensors";
    let calls: [&[&str]; 7] = [
        &["solve", "in/p.toml", "--weights", model, "--set", "training.points=a.csv"],
        &["kernel", model, "--at", "in/b.csv", "--rate", "1e-4"],
        &["advise", "in/p.toml", "--set", "training.points=a.csv"],
        &[
            "sweep",
            "in/p.toml",
            "--vary",
            "training.points=a.csv,b.csv",
            "--vary",
            "network.activation=tanh,relu",
        ],
        &["study", "layers", "--quick"],
        &["export", model, "--to", "c", "--name", "a b"],
        &["export", model, "--to", "blob", "--math", "fast"],
    ];
    for (index, call) in calls.iter().enumerate() {
        scratch.run(&[call, &["--out", &index.to_string()][..]].concat()).exits(0);
    }
    std::fs::remove_dir_all(scratch.path("in")).unwrap();
    let runs = scratch
        .table("3/runs.csv")
        .cells("run")
        .iter()
        .map(|run| format!("3/{run}"))
        .collect::<Vec<_>>();
    for folder in (0..calls.len()).map(|index| index.to_string()).chain(runs) {
        assert!(
            scratch
                .run(&["verify", &folder, "--threads", "3"])
                .exits(0)
                .stdout
                .starts_with("verified")
        );
    }
}

#[test]
fn a_difference_names_the_file_and_the_iteration() {
    let scratch = solved();
    let loss = scratch.table("out/history.csv").cells("loss")[7].to_owned();
    replace(&scratch, "out/report.html", "converged", "failed");
    scratch.run(&["verify", "out"]).exits(1).says("report.html differs");
    replace(&scratch, "out/summary.json", "\"converged\"", "\"failed\"");
    scratch.run(&["verify", "out"]).exits(1).says("summary.json differs at `verdict`");
    std::fs::remove_file(scratch.path("out/model.safetensors")).unwrap();
    scratch.run(&["verify", "out"]).exits(1).says("model.safetensors is missing");
    replace(&scratch, "out/history.csv", &loss, "0.5");
    scratch.run(&["verify", "out"]).exits(1).says("history.csv differs at iteration 7");
    replace(&scratch, "out/input.toml", "2*sqrt", "3*sqrt");
    scratch.run(&["verify", "out"]).exits(1).says("input.toml` has changed");
}

#[test]
fn a_difference_in_a_sweep_names_the_run() {
    let scratch = Scratch::new();
    scratch
        .run(&["sweep", &example("catenary"), "--vary", "training.seed=0,1", "--out", "out"])
        .exits(0);
    let run = scratch.table("out/runs.csv").cells("run")[1].to_owned();
    replace(&scratch, &format!("out/{run}/solution.csv"), "\n-0.5,", "\n-0.4,");
    scratch
        .run(&["verify", "out"])
        .exits(1)
        .says(&format!("in {run}, solution.csv differs at line 2"));
}

#[test]
fn another_version_is_named_and_what_cannot_be_repeated_says_why() {
    let scratch = solved();
    replace(&scratch, "out/run.json", env!("CARGO_PKG_VERSION"), "0.0.1");
    scratch.run(&["verify", "out"]).exits(0).says("from version 0.0.1");
    std::fs::remove_file(scratch.path("out/input.toml")).unwrap();
    scratch.run(&["verify", "out"]).exits(3).says("cannot be read");
    scratch.run(&["verify", "."]).exits(2).says("has no run.json");
    scratch.run(&["study", "layers", "--quick", "--shard", "1/2", "--out", "part"]).exits(0);
    scratch.run(&["verify", "part"]).exits(3).says("not finished");
}

#[test]
fn every_export_in_a_shared_folder_is_checked() {
    let scratch = Scratch::new();
    let export = |seed: usize, to: &str, name: &str| {
        let solved = format!("solved-{seed}");
        let seed = format!("training.seed={seed}");
        scratch.run(&["solve", &example("poisson1d"), "--set", &seed, "--out", &solved]).exits(0);
        let model = format!("{solved}/model.safetensors");
        scratch.run(&["export", &model, "--to", to, "--name", name, "--out", "all"]).exits(0);
    };
    let copies =
        || scratch.list("all").iter().filter(|name| name.starts_with("input-model")).count();
    let verify = || scratch.run(&["verify", "all"]);
    export(0, "c", "first");
    export(1, "rust", "first");
    export(1, "blob", "second");
    export(2, "c", "third");
    verify().exits(0);
    assert_eq!(copies(), 3);
    for file in ["first.c", "first.h", "first.rs", "second.bin", "third.c"] {
        let path = format!("all/{file}");
        let whole = scratch.bytes(&path);
        scratch.write(&path, &whole[..whole.len() - 1]);
        verify().exits(1).says(&format!("{file} differs"));
        scratch.write(&path, whole);
    }

    // An export that is replaced or deleted takes its model's copy with it.
    export(2, "c", "first");
    assert_eq!(copies(), 2);
    for file in ["all/first.rs", "all/second.bin"] {
        std::fs::remove_file(scratch.path(file)).unwrap();
    }
    verify().exits(1).says("second.bin is missing");
    export(2, "c", "first");
    assert_eq!(copies(), 1);
    verify().exits(0);

    // Earlier releases kept the files, and no record of them.
    let mut manifest = scratch.json("all/run.json");
    manifest["settings"].as_object_mut().unwrap().remove("earlier").unwrap();
    scratch.write("all/run.json", manifest.to_string());
    verify().exits(3).says("no record of the export that wrote `third.c`");
}
