//! `depth`.

use crate::reference::{TOLERANCE, file};
use crate::support::{Finished, Scratch, Table, assert_close, number};

/// Numbers in [0, 1) that look random, and differ by `salt`.
fn spread(index: usize, salt: f64) -> f64 {
    (1e6 * libm::sin((index + 1) as f64 * salt.sqrt()).abs()).fract()
}

/// Rows 0 to 200 to train on, and 400 more to test on.
fn with_tables(header: &str, row: impl Fn(usize) -> String) -> Scratch {
    let scratch = Scratch::new();
    for (name, rows) in [("train.csv", 0..200), ("test.csv", 200..600)] {
        scratch
            .write(name, rows.fold(format!("{header}\n"), |text, index| text + &row(index) + "\n"));
    }
    scratch
}

fn sine() -> Scratch {
    with_tables("x,y", |index| {
        format!("{},{}", 3.0 * spread(index, 2.0), libm::sin(3.0 * spread(index, 2.0)))
    })
}

fn depth(scratch: &Scratch, more: &[&str]) -> Finished {
    scratch.run(
        &[
            &[
                "depth",
                "--train",
                "train.csv",
                "--test",
                "test.csv",
                "--target",
                "y",
                "--out",
                "out",
                "--json",
            ],
            more,
        ]
        .concat(),
    )
}

#[test]
fn the_kernel_agrees_with_the_reference() {
    let scratch = Scratch::new();
    let points = file("depth", "points.csv");
    let weights = file("depth", "weights.safetensors");
    let flags = "--target y --spacing 2 --activation tanh --epochs 0 --raw --out out";
    scratch
        .run(&Vec::from_iter(
            ["depth", "--train", &points, "--test", &points, "--weights", &weights]
                .into_iter()
                .chain(flags.split(' ')),
        ))
        .exits(0);
    assert_close(
        &scratch.table("out/kernel_depth.csv").entries(),
        &Table::read(file("depth", "kernel_depth.csv")).entries(),
        TOLERANCE,
    );
    assert_close(&[scratch.table("out/shares.csv").numbers("share").iter().sum()], &[1.0], 1e-14);
}

#[test]
#[ignore = "takes seconds; `tests/run --slow` runs it"]
fn both_kernels_fit_a_sine_with_the_same_bits_on_any_threads() {
    let scratch = sine();
    for more in [
        &[][..],
        &["--init", "paper", "--epochs", "5", "--shortcuts", "100"],
        &["--scaling", "mean", "--epochs", "2", "--optimizer", "sgd"],
    ] {
        let summary = depth(&scratch, more).exits(0).json();
        assert!(
            ["depth", "width"].iter().all(|kernel| number(&summary[kernel]["rmse"]) < 1e-2),
            "{summary:#}"
        );
        scratch
            .command(&["verify", "out", "--threads", "3"])
            .env("HCPINN_ISA", "scalar")
            .output()
            .map(Finished::from)
            .unwrap()
            .exits(0);
    }
}

#[test]
fn the_bands_cover_noisy_targets() {
    let scratch = with_tables("a,b,y", |index| {
        let [a, b, noise] = [2.0, 3.0, 7.0].map(|salt| spread(index, salt));
        format!("{},{b},{}", 1e6 + 1e3 * a, 50.0 + a * b + 0.1 * (noise - 0.5))
    });
    let summary = depth(&scratch, &[]).json();
    let predictions = scratch.table("out/predictions.csv");
    for kernel in ["depth", "width"] {
        let [target, low, high] = ["target", &format!("{kernel}_low"), &format!("{kernel}_high")]
            .map(|column| predictions.numbers(column));
        let covered = (0..400).filter(|&row| (low[row]..=high[row]).contains(&target[row])).count()
            as f64
            / 400.0;
        assert!(
            (0.9..0.995).contains(&covered) && covered == number(&summary[kernel]["coverage"]),
            "{summary:#}"
        );
        assert!(number(&summary[kernel]["rmse"]) < 0.035, "the noise alone is 0.029: {summary:#}");
    }
}

#[test]
fn text_is_classified_whatever_duplicates_and_constant_columns_there_are() {
    let row = |index| {
        let [a, b] = [2.0, 3.0].map(|salt| spread(index, salt) - 0.5);
        format!("{a},{},7,{b}", if a * a + b * b < 0.12 { "=<in>" } else { "out" })
    };
    let scratch = with_tables("a,y,same,b", row);
    let summary = depth(&scratch, &[]).exits(0).json();
    assert!(
        ["depth", "width"].iter().all(|kernel| number(&summary[kernel]["accuracy"]) > 0.9),
        "a guess gives 0.62: {summary:#}"
    );
    let first = scratch.text("out/predictions.csv");
    assert!(first.contains("'=<in>") && !scratch.text("out/report.html").contains("<in>"));

    scratch.write(
        "train.csv",
        (0..200).fold(scratch.text("train.csv"), |text, index| text + &row(index) + "\n"),
    );
    assert_eq!(depth(&scratch, &[]).json()["train_rows"], 400);
    assert_eq!(scratch.text("out/predictions.csv"), first);
}

#[test]
fn ten_thousand_layers_stay_finite_and_a_collapse_is_reported() {
    let scratch = sine();
    let deep =
        depth(&scratch, &["--shortcuts", "2500", "--spacing", "4", "--width", "8"]).exits(0).json();
    assert!(
        number(&deep["depth"]["rmse"]) < 0.1 && deep["depth"]["collapsed"] == false,
        "{deep:#}"
    );
    let flat = depth(&scratch, &["--shortcuts", "2", "--spacing", "200", "--init", "paper"])
        .exits(0)
        .says("collapsed to a constant")
        .json();
    assert!(
        flat["depth"]["collapsed"] == true
            && flat["cka"].is_null()
            && flat["width"]["collapsed"] == false
    );
}

#[test]
fn a_wrong_table_is_refused_with_its_line_and_column() {
    const GOOD: &str = "a,b,y\n1,2,3\n4,5,6\n7,8,9\n";
    let cases = [
        ("a,b,z\n1,2,3\n", GOOD, "train.csv:1", "no column `y`"),
        (GOOD, "a,b\n1,2\n", "test.csv:1", "no column `y`"),
        ("a,b,y\n1,2,3\n4,tall,6\n", GOOD, "train.csv:3", "column `b` is not a finite number"),
        (GOOD, "a,b,y\n1,2,3\n,5,6\n", "test.csv:3", "column `a` is empty"),
        ("a,b,y\n1,2,cat\n4,5,\n", GOOD, "train.csv:3", "column `y` is empty"),
        (
            "a,b,y\n1,2,3\n4,5,6\n7,8,n/a\n",
            GOOD,
            "train.csv:4",
            "column `y` is not a finite number",
        ),
        (GOOD, "a,y\n1,2\n", "test.csv:1", "no column `b`"),
        (GOOD, "a,b,c,y\n1,2,3,4\n", "test.csv:1", "`c` is not in the training file"),
        (GOOD, "a,A,b,y\n1,2,3,4\n", "test.csv:1", "`A` is not in the training file"),
        ("a,a,y\n1,2,3\n", GOOD, "train.csv:1", "more than one column could be `a`"),
    ];
    for (train, test, place, words) in cases {
        let scratch = Scratch::new();
        scratch.write("train.csv", train);
        scratch.write("test.csv", test);
        depth(&scratch, &[]).exits(2).says(place).says(words);
        assert!(!scratch.path("out").exists());
    }
}

#[test]
fn the_order_of_the_columns_changes_nothing_and_near_twins_among_classes_are_named() {
    let scratch = Scratch::new();
    scratch.write("test.csv", "a,b,y\n1,2,cat\n");
    let kernels =
        ["a,b,y\n1,2,cat\n4,7,Cat\n2,9,dog\n", "y;b;a\ncat;2;1\nCat;7;4\ndog;9;2\n"].map(|train| {
            scratch.write("train.csv", train);
            depth(&scratch, &[]).exits(0).says("`Cat` and `cat` count as two classes");
            scratch.text("out/kernel_depth.csv")
        });
    assert_eq!(kernels[0], kernels[1]);
}

#[test]
fn classes_that_look_like_numbers_match_between_the_files() {
    let scratch = Scratch::new();
    scratch.write("train.csv", "a,y\n1,01\n1.1,01\n5,other\n5.1,other\n");
    scratch.write("test.csv", "a,y\n1.05,01\n");
    assert_eq!(depth(&scratch, &[]).json()["depth"]["accuracy"], 1.0);
}

#[test]
fn missing_images_say_how_to_get_them() {
    let scratch = Scratch::new();
    scratch.run(&["study", "depth-images", "--data", "."]).exits(2).says("dataset-fashion-mnist");
    assert!(scratch.list("").is_empty());
}
