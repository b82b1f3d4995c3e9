//! `study`.

use crate::support::{Scratch, Table, path};

/// Their full sizes are quick, so `--quick` judges them too.
const ALWAYS_JUDGED: [&str; 2] = ["trial-kernel", "residual-kernel"];

/// Asserts that a folder has the study's claims in `tests/claims.csv`, each with its status there.
#[track_caller]
fn assert_claims(scratch: &Scratch, folder: &str, study: &str) {
    let found = scratch.table(&format!("{folder}/claims.csv"));
    let found = Vec::from_iter(found.cells("claim").into_iter().zip(found.cells("status")));
    let pinned = Table::read(path("tests/claims.csv"));
    let pinned = pinned.0.iter().filter(|row| row[0] == study);
    assert_eq!(found, Vec::from_iter(pinned.map(|row| (&*row[1], &*row[2]))), "{study}");
}

#[test]
fn every_study_runs_quickly_and_gives_the_same_files_in_shards() {
    let list = Scratch::new().run(&["study"]).exits(0).stdout;
    assert!(list.lines().count() >= 15);
    for name in list.lines().filter_map(|line| line.split(' ').next()) {
        let scratch = Scratch::new();
        let study =
            |more: &[&str]| scratch.run(&[&["study", name, "--quick"], more].concat()).exits(0);
        study(&["--out", "whole"]);
        if ALWAYS_JUDGED.contains(&name) {
            assert_claims(&scratch, "whole", name);
        } else {
            let claims = scratch.table("whole/claims.csv");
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

#[test]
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
