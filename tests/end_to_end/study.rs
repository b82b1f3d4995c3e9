//! `study`.

use crate::support::Scratch;

/// Their full sizes are quick, so `--quick` judges them too.
const ALWAYS_JUDGED: [&str; 2] = ["trial-kernel", "residual-kernel"];

#[test]
fn every_study_runs_quickly_and_gives_the_same_files_in_shards() {
    let list = Scratch::new().run(&["study"]).exits(0).stdout;
    assert!(list.lines().count() >= 15);
    for name in list.lines().filter_map(|line| line.split(' ').next()) {
        let scratch = Scratch::new();
        let study =
            |more: &[&str]| scratch.run(&[&["study", name, "--quick"], more].concat()).exits(0);
        study(&["--out", "whole"]);
        let claims = scratch.table("whole/claims.csv");
        let is_judged = |status: &&str| ["reproduced", "differs"].contains(status);
        assert!(!claims.cells("status").is_empty());
        assert!(
            claims
                .cells("status")
                .iter()
                .all(|status| is_judged(status) == ALWAYS_JUDGED.contains(&name)),
            "{name}"
        );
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
    scratch.run(&["study", "seeds", "--out", "out"]).exits(0);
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
