//! A second run in a folder loses neither the user's edits nor a better model.

use crate::signals::{start_endless, stop};
use crate::support::{Finished, Scratch, example};

const MODEL: &str = "out/model.safetensors";

fn solve(scratch: &Scratch, more: &[&str]) -> Finished {
    scratch.run(&[&["solve", &example("poisson1d"), "--out", "out"], more].concat())
}

fn solved() -> Scratch {
    let scratch = Scratch::new();
    solve(&scratch, &[]).exits(0);
    scratch
}

/// The files in a folder, without its subfolders.
fn files(scratch: &Scratch, folder: &str) -> Vec<(String, Vec<u8>)> {
    let read =
        |name: String| Some((name.clone(), std::fs::read(scratch.path(folder).join(name)).ok()?));
    scratch.list(folder).into_iter().filter_map(read).collect()
}

fn edit(scratch: &Scratch, file: &str) {
    scratch.write(file, [scratch.bytes(file), b"# mine\n".into()].concat());
}

/// Edits each of these files in turn, and expects a run that changes nothing.
fn assert_refuses_each(scratch: &Scratch, call: &[&str], names: &[&str]) {
    for name in names {
        let file = format!("out/{name}");
        let written = scratch.bytes(&file);
        edit(scratch, &file);
        let before = files(scratch, "out");
        scratch.run(call).exits(2).says(&format!("{name}` has been changed")).says("move it");
        assert!(files(scratch, "out") == before, "{name}");
        scratch.write(&file, written);
    }
    scratch.run(call).exits(0);
}

#[test]
fn no_command_replaces_a_file_that_was_edited() {
    let problem = example("poisson1d");
    let calls: [&[&str]; 3] = [
        &["solve", &problem, "--out", "out"],
        &["kernel", &problem, "--out", "out"],
        &["sweep", &problem, "--vary", "training.seed=1", "--out", "out"],
    ];
    for call in calls {
        let scratch = Scratch::new();
        scratch.run(call).exits(0);
        let names = files(&scratch, "out").into_iter().map(|file| file.0);
        let names = Vec::from_iter(names.filter(|name| name != "run.json"));
        assert!(names.len() >= 4);
        assert_refuses_each(&scratch, call, &Vec::from_iter(names.iter().map(String::as_str)));
    }
}

#[test]
fn an_edited_export_is_not_replaced_after_another_has_joined_it() {
    let scratch = Scratch::new();
    scratch.run(&["solve", &example("poisson1d"), "--out", "in"]).exits(0);
    let export =
        |name| ["export", "in/model.safetensors", "--to", "c", "--name", name, "--out", "out"];
    for name in ["first", "second", "third"] {
        scratch.run(&export(name)).exits(0);
    }
    assert_refuses_each(&scratch, &export("first"), &["first.c"]);
}

#[test]
fn a_file_that_is_no_longer_needed_is_removed_unless_it_was_edited() {
    for is_edited in [false, true] {
        let scratch = solved();
        solve(&scratch, &["--weights", MODEL]).exits(0);
        if is_edited {
            edit(&scratch, "out/input.safetensors");
        }
        solve(&scratch, &[]).exits(0);
        assert_eq!(scratch.path("out/input.safetensors").exists(), is_edited);
    }
}

#[test]
fn an_edited_copy_of_the_problem_can_be_solved_and_stays_the_user_s() {
    let scratch = solved();
    edit(&scratch, "out/input.toml");
    for _ in 0..2 {
        scratch.run(&["solve", "out/input.toml", "--out", "out"]).exits(0);
    }
    scratch.run(&["verify", "out"]).exits(0);
    solve(&scratch, &[]).exits(2).says("input.toml` was not written by hcpinn");
    assert!(scratch.text("out/input.toml").ends_with("# mine\n"));
}

#[test]
fn an_edit_during_a_run_loses_neither_the_edit_nor_the_run() {
    let scratch = Scratch::new();
    solve(&scratch, &["--set", "training.stages=[]"]).exits(1);
    let mut expected = files(&scratch, "out");
    let child = start_endless(&scratch, &[]);
    scratch.write("out/solution.csv", "mine");
    stop(child, "TERM").exits(3).says("solution.csv` has been changed").says("out/unplaced-1");
    expected.iter_mut().find(|file| file.0 == "solution.csv").unwrap().1 = "mine".into();
    assert!(files(&scratch, "out") == expected);
    assert_eq!(scratch.list("out/unplaced-1").len(), expected.len());
    scratch.run(&["eval", "out/unplaced-1/model.safetensors", "--grid", "3"]).exits(0);
}

#[test]
fn a_kill_amid_the_renames_is_not_taken_for_an_edit() {
    let scratch = solved();
    let earlier = ["out/run.json", MODEL].map(|file| scratch.bytes(file));
    solve(&scratch, &["--set", "training.seed=1"]).exits(0);
    scratch.write("out/.hcpinn-unfinished-0.replaced", &earlier[0]);
    scratch.write(MODEL, &earlier[1]);
    solve(&scratch, &[]).exits(0);
    assert!(scratch.list("out").iter().all(|name| !name.starts_with('.')));
}

#[test]
fn a_run_that_dies_on_a_nan_leaves_a_good_model_in_place() {
    let scratch = solved();
    let before = files(&scratch, "out");
    let settings =
        ["equation=u_xx = log(u - 100)", "training.stages=[{optimizer='sgd',steps=9,rate=1e300}]"];
    for (setting, aside) in settings.into_iter().zip(["out/diverged-1", "out/diverged-2"]) {
        let finished = solve(&scratch, &["--set", setting]).exits(1).says(aside);
        assert!(finished.stdout.contains(&format!("{aside}/report.html")));
        assert!(files(&scratch, "out") == before);
        assert_eq!(scratch.json(&format!("{aside}/summary.json"))["verdict"], "failed");
        scratch.run(&["verify", aside]).exits(0);
    }
}

#[test]
fn a_worse_or_an_interrupted_run_is_written_and_the_better_one_is_kept() {
    let scratch = solved();
    let first = files(&scratch, "out");
    solve(&scratch, &["--set", "training.stages=[]"]).exits(1).says("out/earlier-1/model");
    assert_eq!(scratch.json("out/summary.json")["verdict"], "failed");

    assert_eq!(solve(&scratch, &["--set", "training.seed=1"]).exits(0).stderr, "");
    let second = files(&scratch, "out");
    stop(start_endless(&scratch, &[]), "INT").exits(130).says("out/earlier-2/model");
    assert_eq!(scratch.json("out/run.json")["settings"]["interrupted"], true);
    assert!(
        files(&scratch, "out/earlier-1") == first && files(&scratch, "out/earlier-2") == second
    );
}
