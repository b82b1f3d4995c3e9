//! `study`.

use crate::support::{Scratch, Table, path};

/// Their full sizes are quick, so `--quick` judges them too.
const ALWAYS_JUDGED: [&str; 2] = ["trial-kernel", "residual-kernel"];

/// Each takes from ten minutes to an hour of one core.
const LONGEST: [&str; 3] = ["diffusion-1d", "diffusion-2d", "diffusion-3d"];

/// A study's claims, each with the status that it has at its full size.
fn pinned(study: &str) -> Vec<[String; 2]> {
    let rows = Table::read(path("tests/reference/claims.csv")).0.into_iter();
    rows.filter(|row| row[0] == study).map(|row| [row[1].clone(), row[2].clone()]).collect()
}

#[track_caller]
fn assert_claims(scratch: &Scratch, folder: &str, study: &str) {
    let found = scratch.table(&format!("{folder}/claims.csv"));
    let found = found.cells("claim").into_iter().zip(found.cells("status"));
    assert_eq!(pinned(study), Vec::from_iter(found.map(<[&str; 2]>::from)), "{study}");
}

fn studies() -> Vec<String> {
    let list = Scratch::new().run(&["study"]).exits(0).stdout;
    list.lines().filter_map(|line| line.split(' ').next().map(String::from)).collect()
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn every_study_runs_quickly_and_gives_the_same_files_in_shards() {
    let studies = studies();
    assert!(studies.len() >= 18);
    for name in studies.iter().map(String::as_str) {
        let scratch = Scratch::new();
        let study =
            |more: &[&str]| scratch.run(&[&["study", name, "--quick"], more].concat()).exits(0);
        study(&["--out", "whole"]);
        if ALWAYS_JUDGED.contains(&name) {
            assert_claims(&scratch, "whole", name);
        } else {
            let claims = scratch.table("whole/claims.csv");
            assert!(!pinned(name).is_empty(), "no claim of {name} is pinned");
            let mut statuses = claims.cells("status");
            statuses.dedup();
            assert_eq!(statuses, ["not-run"], "{name}");
        }
        let report = scratch.text("whole/report.html");
        assert!(
            report.contains("<svg") && !report.contains("NaN") && !report.contains("http"),
            "{name}"
        );

        study(&["--out", "shared", "--shard", "1/2", "--threads", "1"]);
        study(&["--out", "shared", "--shard", "2/2", "--threads", "3"]);
        assert!(study(&["--out", "shared"]).stdout.contains(" 0 done now"), "{name}");
        assert_eq!(scratch.text("shared/run.json"), scratch.text("whole/run.json"), "{name}");
    }
}

/// `HCPINN_STUDIES` names the ones to run, with spaces between. By default they are all but the longest.
#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn at_full_size_every_claim_has_its_pinned_status() {
    let names = match std::env::var("HCPINN_STUDIES") {
        Ok(names) => names.split_whitespace().map(String::from).collect(),
        Err(_) => Vec::from_iter(studies().into_iter().filter(|name| !LONGEST.contains(&&**name))),
    };
    for name in names {
        let scratch = Scratch::new();
        scratch.run_on_one_thread(&["study", &name, "--out", "out"]).exits(0);
        assert_claims(&scratch, "out", &name);
    }
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn seeds_gives_the_published_trace_and_effective_rank() {
    let scratch = Scratch::new();
    scratch.run_on_one_thread(&["study", "seeds", "--out", "out"]).exits(0);
    assert_claims(&scratch, "out", "seeds");
    let seeds = scratch.table("out/seeds.csv");
    for (key, published) in [("trace", 7950.0), ("effective_rank", 1.114)] {
        let mean = seeds.numbers(key).iter().sum::<f64>() / 1000.0;
        assert!((mean / published - 1.0).abs() < 0.02, "{key}: {mean}");
    }
}

#[test]
fn an_unknown_study_is_refused_with_the_nearest() {
    Scratch::new().run(&["study", "widhts"]).exits(2).says("did you mean `widths`?");
}
