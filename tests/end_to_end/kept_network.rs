//! A network that is fitted to a model is kept beside it, and changes no result.

use std::fs;
use std::process::Stdio;

use sha2::{Digest, Sha256};

use crate::export::MODEL;
use crate::support::{Scratch, number};

const CACHE: &str = "out/.hcpinn-cache";
const CHECKSUM: usize = 64;
const SMALLEST: [&str; 3] = ["--smallest", "--max-error", "1e-3"];
/// With this heating, u is so near to x that a network reaches rounding in a few steps.
const FAINT: f64 = 1e-12;

fn solved(heating: f64) -> Scratch {
    let scratch = Scratch::new();
    solve(&scratch, heating);
    scratch
}

fn solve(scratch: &Scratch, heating: f64) {
    let rod = "domain.x = [0, 1]\nconditions.boundary = 'u = x'";
    let text = format!("equation = 'u_xx = {heating:e}*if(x < 0.5, 1, 2)'\n{rod}");
    assert!(number(&scratch.solve_text(&text, &[])["tiles"]) > 1.0);
}

fn export<'a>(out: &'a str, flags: &[&'a str]) -> Vec<&'a str> {
    [&["export", MODEL, "--to", "c", "--allow-failed", "--threads", "1", "--out", out], flags]
        .concat()
}

fn source(scratch: &Scratch, flags: &[&str]) -> String {
    scratch.run(&export("chip", flags)).exits(0);
    scratch.text("chip/model.c")
}

fn entries(scratch: &Scratch) -> Vec<String> {
    scratch.list(CACHE).into_iter().filter(|name| name != ".gitignore").collect()
}

/// Changes the last weight of an entry, and gives it the checksum to match.
fn replace_a_weight(scratch: &Scratch, name: &str) {
    let path = format!("{CACHE}/{name}");
    let mut numbers = scratch.bytes(&path).split_off(CHECKSUM);
    numbers.splice(numbers.len() - 8.., 1e20f64.to_le_bytes());
    let digest = Sha256::digest([name.as_bytes(), &numbers].concat());
    let checksum = String::from_iter(digest.iter().map(|byte| format!("{byte:02x}")));
    scratch.write(&path, [checksum.as_bytes(), &numbers].concat());
}

#[test]
fn a_kept_network_gives_the_same_bytes_and_a_damaged_one_is_fitted_again() {
    for (heating, flags) in [(FAINT, &[][..]), (1.0, &SMALLEST)] {
        let scratch = solved(heating);
        let at_once = ["a", "b"].map(|out| {
            scratch.command(&export(out, flags)).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
        });
        assert!(
            at_once
                .map(|child| child.unwrap().wait().unwrap())
                .iter()
                .all(|status| status.success())
        );
        let expected = source(&scratch, flags);
        assert!(scratch.text("a/model.c") == expected && scratch.text("b/model.c") == expected);

        let [name] = &entries(&scratch)[..] else { panic!("{:?}", entries(&scratch)) };
        let path = format!("{CACHE}/{name}");
        let whole = scratch.bytes(&path);
        let mut flipped = whole.clone();
        flipped[whole.len() - 2] ^= 1;
        for damaged in [&whole[..10], &whole[..whole.len() - 8], &flipped] {
            scratch.write(&path, damaged);
            assert!(source(&scratch, flags) == expected && scratch.bytes(&path) == whole);
        }
        scratch.run(&["verify", "out"]).exits(0);
        scratch.run(&["verify", "chip"]).exits(0);

        // Unlike a folder's permissions, a file in its place stops even root.
        fs::remove_dir_all(scratch.path(CACHE)).unwrap();
        scratch.write(CACHE, "mine");
        assert!(source(&scratch, flags) == expected && scratch.text(CACHE) == "mine");
    }
}

#[test]
fn an_entry_is_used_but_its_error_is_measured_and_verify_fits_again() {
    let scratch = solved(FAINT);
    for flags in [&[][..], &["--output", "u"]] {
        fs::remove_dir_all(scratch.path(CACHE)).ok();
        source(&scratch, flags);
        replace_a_weight(&scratch, &entries(&scratch)[0]);
        source(&scratch, flags);
        assert!(number(&scratch.json("chip/summary.json")["max_error"]) > 0.1);
        scratch.run(&["verify", "chip"]).exits(1);
    }
}

#[test]
fn commands_share_an_entry_but_other_models_and_settings_do_not() {
    let scratch = solved(FAINT);
    let eval = || {
        let arguments = ["eval", MODEL, "--grid", "9", "--precision", "f32", "--column", "u_xx"];
        scratch.run_on_one_thread(&arguments).exits(0).stdout
    };
    assert_eq!(eval(), eval());
    let first = source(&scratch, &[]);
    assert_eq!(entries(&scratch).len(), 1);

    source(&scratch, &["--precision", "f64"]);
    scratch.run_on_one_thread(&["kernel", MODEL, "--out", "kernel"]).exits(0);
    scratch.run_on_one_thread(&["verify", "kernel"]).exits(0);
    assert_eq!(entries(&scratch).len(), 2);

    source(&scratch, &SMALLEST);
    source(&scratch, &["--smallest", "--max-error", "2e-2"]);
    solve(&scratch, -FAINT);
    assert!(source(&scratch, &[]) != first);
    assert_eq!(entries(&scratch).len(), 5);
}
