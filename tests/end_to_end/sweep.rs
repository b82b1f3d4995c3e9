//! `sweep`.

use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{BINARY, Finished, Scratch, example, number};

const GRID: [&str; 4] = ["--vary", "network.hidden=[6,6],[10]", "--vary", "training.seed=0..3"];

fn sweep(scratch: &Scratch, more: &[&str]) -> Finished {
    scratch.run(&[&["sweep", &example("catenary"), "--out", "out"], more].concat())
}

fn finished_runs(scratch: &Scratch) -> usize {
    let names = if scratch.path("out").exists() { scratch.list("out") } else { Vec::new() };
    names.iter().filter(|name| scratch.path(&format!("out/{name}/untrained.json")).exists()).count()
}

#[test]
fn a_row_is_what_solve_and_kernel_give_for_its_settings() {
    let scratch = Scratch::new();
    let problem = example("catenary");
    sweep(&scratch, &GRID).exits(0);
    let runs = scratch.table("out/runs.csv");
    assert_eq!(runs.cells("training.seed"), ["0", "1", "2", "3", "0", "1", "2", "3"]);
    assert_eq!(runs.cells("network.hidden")[5], "[10]");
    let same = ["--json", "--set", "network.hidden=[10]", "--set", "training={seed=1,adapt=false}"];
    let [solved, kernel] = ["solve", "kernel"]
        .map(|command| scratch.run(&[&[command, &problem], &same[..]].concat()).json());
    assert_eq!(runs.numbers("relative_l2_error")[5], number(&solved["relative_l2_error"]));
    assert_eq!(runs.numbers("kr_effective_rank")[5], number(&kernel["kr"]["effective_rank"]));
    assert_eq!(
        scratch.json(&format!("out/{}/summary.json", runs.cells("run")[5]))["loss"],
        solved["loss"]
    );
}

#[test]
fn a_run_that_fails_is_a_row_with_its_reason() {
    let scratch = Scratch::new();
    sweep(&scratch, &["--vary", "trial.b=(x + 0.5)*(1 - x),-x^2 - 1,=<b>"]).exits(0);
    let runs = scratch.table("out/runs.csv");
    assert_eq!(runs.cells("verdict")[1..], ["failed", "failed"]);
    assert!(runs.cells("reason")[1].contains("does not vanish"));
    assert_eq!(runs.cells("trial.b")[2], "'=<b>");
    assert!(!scratch.text("out/report.html").contains("<b>"));
}

#[test]
fn a_mistake_in_the_call_writes_nothing() {
    let scratch = Scratch::new();
    let cases: [(&[&str], &str); 5] = [
        (&["--vary", "training.sed=1,2"], "did you mean `seed`?"),
        (&["--vary", "parameters.none=1,2"], "no parameter `none`"),
        (&["--vary", "training.seed=0..200", "--vary", "training.points=1..200"], "at most 10000"),
        (&["--vary", "training.seed=1", "--vary", "training.seed=2"], "twice"),
        (&["--vary", "training.seed=1", "--shard", "0/2"], "from 1 to N"),
    ];
    cases
        .iter()
        .for_each(|(arguments, words)| drop(sweep(&scratch, arguments).exits(2).says(words)));
    assert!(scratch.list("").is_empty());
}

#[test]
fn after_a_kill_or_ctrl_c_no_finished_run_is_repeated() {
    let slow = [
        "--vary",
        "training.seed=0..7",
        "--set",
        "training.stages=[{optimizer='adam',steps=3000}]",
    ];
    let whole = Scratch::new();
    sweep(&whole, &slow).exits(0);
    for (signal, code) in [("KILL", None), ("INT", Some(130))] {
        let scratch = Scratch::new();
        // Whatever started the tests may have ignored SIGINT.
        let mut command = Command::new("env");
        command.arg("--default-signal").arg(&*crate::support::BINARY).current_dir(scratch.path(""));
        command.args(["sweep", &example("catenary"), "--out", "out", "--threads", "1"]);
        let mut child = command.args(slow).stderr(Stdio::null()).spawn().unwrap();
        while finished_runs(&scratch) == 0 {
            std::thread::sleep(Duration::from_millis(5));
        }
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), code);
        let done = finished_runs(&scratch);
        let tally = format!("{} done now, {done} found finished", 8 - done);
        assert!(sweep(&scratch, &slow).exits(0).stdout.contains(&tally));
        assert_eq!(scratch.text("out/run.json"), whole.text("out/run.json"));
    }
}

#[test]
fn changed_settings_and_lost_files_are_noticed() {
    let scratch = Scratch::new();
    let seeds =
        |range, more: &[&str]| sweep(&scratch, &[&["--vary", range], more].concat()).exits(0);
    seeds("training.seed=0..1", &[]);
    let first = scratch.table("out/runs.csv");
    std::fs::remove_file(scratch.path(&format!("out/{}/model.safetensors", first.cells("run")[0])))
        .unwrap();
    assert!(seeds("training.seed=0..2", &[]).stdout.contains("2 done now, 1 found finished"));

    scratch.write("points.csv", "x\n0.1\n0.2\n0.3\n");
    let from_file = format!("training.points='{}'", scratch.path("points.csv").display());
    assert!(
        seeds("training.seed=0..1", &["--set", &from_file])
            .says("settings have changed")
            .stdout
            .contains("2 done now")
    );
    scratch.write("points.csv", "x\n0.1\n0.2\n0.4\n");
    assert!(seeds("training.seed=0..1", &["--set", &from_file]).stdout.contains("2 done now"));
}

#[test]
fn the_order_of_flags_and_a_new_comment_repeat_nothing_and_still_verify() {
    let scratch = Scratch::new();
    let text = std::fs::read_to_string(example("catenary")).unwrap();
    let seeds = "--vary=training.seed=0,1";
    let points = "--vary=training.points=20,missing.csv";
    scratch.write("in/a.toml", &text);
    scratch.write("in/b.toml", text + "# a remark\n");
    scratch.run(&["sweep", "in/a.toml", seeds, points, "--out", "out"]).exits(0);
    let again = scratch.run(&[
        "sweep",
        "in/b.toml",
        points,
        seeds,
        "--set=training.adapt=false",
        "--out",
        "out",
    ]);
    assert!(
        again.stdout.contains("0 done now, 4 found finished") && again.stderr.is_empty(),
        "{again:?}"
    );
    scratch.run(&["verify", "out"]).exits(0);
}

#[test]
fn shards_under_gnu_parallel_merge_into_the_same_results() {
    let whole = Scratch::new();
    let shared = Scratch::new();
    sweep(&whole, &GRID).exits(0);
    let mut parallel = Command::new("parallel");
    parallel.current_dir(shared.path("")).args(["--quote", "--jobs", "3"]).arg(&*BINARY);
    parallel
        .args(["sweep", &example("catenary"), "--out", "out"])
        .args(GRID)
        .args(["--shard", "{}/3", ":::", "1", "2", "3"]);
    Finished::from(parallel.output().expect("tests/run installs GNU parallel")).exits(0);
    assert!(!shared.path("out/runs.csv").exists());
    assert!(sweep(&shared, &GRID).stdout.contains("0 done now, 8 found finished"));
    assert_eq!(shared.text("out/run.json"), whole.text("out/run.json"));
}

#[test]
fn over_a_key_the_tables_have_the_median_and_the_quartiles() {
    let scratch = Scratch::new();
    let vary =
        ["--vary", "training.seed=0..3", "--vary", "trial.b=(x + 0.5)*(1 - x),=\\input{a_b}%&"];
    let brief = ["--set", "training.stages=[{optimizer='lm',steps=3}]", "--threads", "1"];
    let over = |key: &str| sweep(&scratch, &[&vary[..], &brief, &["--over", key]].concat());
    over("training.sed").exits(2).says("did you mean `training.seed`?");
    over("training.seed").exits(0);

    let runs = scratch.table("out/runs.csv");
    let errors = runs.cells("relative_l2_error").into_iter().step_by(2);
    let mut errors = Vec::from_iter(errors.map(|cell| cell.parse::<f64>().unwrap()));
    errors.sort_by(f64::total_cmp);
    let [a, b, c, d] = errors[..] else { panic!("{errors:?}") };
    let table = scratch.table("out/table.csv");
    for (name, expected) in
        [("median", (b + c) / 2.0), ("q1", (a + 3.0 * b) / 4.0), ("q3", (3.0 * c + d) / 4.0)]
    {
        let found = table.numbers(&format!("relative_l2_error_{name}"));
        assert!(
            (found[0] / expected - 1.0).abs() < 1e-14 && found[1] == f64::INFINITY,
            "{found:?}"
        );
    }
    assert_eq!((table.cells("runs"), table.cells("failed")[1]), (vec!["4", "4"], "4"));
    assert_eq!(table.cells("trial.b")[1], "'=\\input{a_b}%&");
    let latex = scratch.text("out/table.tex");
    assert!(latex.contains(r"=\textbackslash{}input\{a\_b\}\%\& & 4 & 4 & $\infty$"), "{latex}");
    scratch.run(&["verify", "out"]).exits(0);
}
