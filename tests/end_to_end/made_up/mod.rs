//! Made-up problems, which cross the language's features in pairs. Each must come out right, or
//! `failed`, or refused. docs/architecture.md says how to run many.

mod bodies;
mod case;
mod derived;
mod devices;
mod draw;
mod equations;
mod expr;
mod families;
mod features;
mod frequency;
mod ill_posed;
mod in_time;
mod judge;
mod materials;
mod modes;
mod pairs;
mod parts;
mod paths;
mod shapes;
mod signals;
mod solution;
mod sudden;
mod trial;
mod units;
mod wells;

use std::sync::Mutex;
use std::{env, fs, thread};

use features::{Features, LAYOUTS};
use trial::Finding::{BrokenPromise, NeedlessFailure};
use trial::Trial;

use crate::support::{Scratch, path};

#[derive(Default)]
struct Counts {
    cases: usize,
    broken_promises: usize,
    needless_failures: usize,
}

/// Prints a line for each case that is not right, and keeps its files.
fn run(cases: Vec<(u64, Features)>, jobs: usize, is_guarded: bool) -> Counts {
    let (queue, counts) = (Mutex::new(cases.into_iter()), Mutex::new(Counts::default()));
    let next = || queue.lock().unwrap().next();
    let work = || {
        while let Some((seed, features)) = next() {
            let trial = Trial { scratch: Scratch::new(), is_guarded };
            let finding = judge::judge(&trial, &features, seed);
            let mut counts = counts.lock().unwrap();
            counts.cases += 1;
            let (count, kind, text) = match finding {
                Some(BrokenPromise(text)) => (&mut counts.broken_promises, "BROKEN", text),
                Some(NeedlessFailure(text)) => (&mut counts.needless_failures, "needless", text),
                None => continue,
            };
            *count += 1;
            println!("{kind} {seed} {:?} {text:.240}", features.0);
            keep(&trial.scratch, seed);
        }
    };
    thread::scope(|scope| (0..jobs).for_each(|_| _ = scope.spawn(work)));
    counts.into_inner().unwrap()
}

fn keep(scratch: &Scratch, seed: u64) {
    for folder in ["case", "twin"].into_iter().filter(|folder| scratch.path(folder).exists()) {
        let kept = path(&format!("target/made-up/{seed}/{folder}"));
        // The seed may have had other files before.
        _ = fs::remove_dir_all(&kept);
        fs::create_dir_all(&kept).unwrap();
        for name in scratch.list(folder).into_iter().filter(|name| name != "out") {
            fs::copy(scratch.path(folder).join(&name), format!("{kept}/{name}")).unwrap();
        }
    }
}

fn assert_no_broken_promise(counts: &Counts) {
    let Counts { cases, broken_promises, needless_failures } = counts;
    println!(
        "{cases} cases: {broken_promises} broken promises, {needless_failures} needless failures"
    );
    assert_eq!(*broken_promises, 0, "their files are in target/made-up");
}

#[test]
fn every_pair_of_features_comes_up_in_2000_seeds() {
    let mut missing = pairs::pairs_on(LAYOUTS);
    for (_, features) in pairs::features_by_seed().take(2000) {
        missing.retain(|pair| !features.has_both(pair));
    }
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn a_sample_breaks_no_promise() {
    let counts = run(pairs::features_by_seed().take(48).collect(), 1, false);
    assert_no_broken_promise(&counts);
    // Failing every case would keep every promise.
    assert!(4 * counts.needless_failures < counts.cases, "too many cases fail");
}

/// A kink that moves along a range, a step in time that hardly moves a temperature, and a load between the points of a beam's small tile.
#[test]
fn errors_that_both_solutions_can_miss_are_stated() {
    let cases = pairs::features_by_seed().take(12515);
    let counts =
        run(cases.filter(|case| [12038, 12373, 12514].contains(&case.0)).collect(), 1, false);
    assert_no_broken_promise(&counts);
    assert_eq!([counts.cases, counts.needless_failures], [3, 0]);
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn a_range_of_seeds_breaks_no_promise() {
    let seeds = env::var("HCPINN_CASES").unwrap_or("0..300".into());
    let ends = seeds.split_once("..").and_then(|(a, b)| a.parse().ok().zip(b.parse().ok()));
    let (first, end) = ends.expect("HCPINN_CASES should be a range, such as 0..2000");
    let jobs = env::var("HCPINN_JOBS").map_or(Ok(1), |jobs| jobs.parse());
    let mut cases = Vec::from_iter(pairs::features_by_seed().take(end).skip(first));
    if let Ok(wanted) = env::var("HCPINN_FEATURE") {
        cases.retain(|(_, features)| features.0.iter().any(|f| format!("{f:?}") == wanted));
    }
    assert_no_broken_promise(&run(cases, jobs.expect("HCPINN_JOBS should be a count"), true));
}
