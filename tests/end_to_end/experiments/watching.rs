//! `training.kernel_every`.

use crate::support::{Scratch, assert_close, example, number, sets};

const COLUMNS: [&str; 4] = ["kr_effective_rank", "kr_trace", "kr_lambda_max", "kr_cka"];

#[test]
fn watching_changes_no_bit_of_a_run() {
    let first_order = "training.stages=[{optimizer='adam',steps=30},{optimizer='lbfgs',steps=9}]";
    let cases: [(&str, &[&str]); 3] = [
        ("catenary", &[]),
        ("fin", &["trial.constraints=soft", "training.precision=f32", first_order]),
        ("kovasznay", &["training.points=40", "network.hidden=[5]", first_order]),
    ];
    for (name, overrides) in cases {
        let [plain, watched] = [&[][..], &["training.kernel_every=4"]].map(|more| {
            let scratch = Scratch::new();
            scratch.solve(&example(name), &[overrides, more].concat());
            (scratch.table("out/history.csv"), scratch.text("out/solution.csv"), scratch)
        });
        assert!(plain.1 == watched.1, "{name}");
        let shared = Vec::from_iter(watched.0.0.iter().map(|row| row[..row.len() - 4].to_vec()));
        assert_eq!(plain.0.0, shared, "{name}");
        for column in COLUMNS {
            for (step, cell) in watched.0.cells(column).into_iter().enumerate() {
                assert_eq!(cell.is_empty(), step % 4 != 0, "{name}: {column} at {step}");
            }
        }
        assert!(watched.2.text("out/report.html").contains("alignment with its start"));
    }
}

#[test]
fn the_first_and_the_last_row_are_what_kernel_gives() {
    for constraints in ["trial.constraints=hard", "trial.constraints=soft"] {
        let scratch = Scratch::new();
        let stages = "training.stages=[{optimizer='adam',steps=40,rate=1e-2}]";
        let overrides = [constraints, stages, "training.points=60", "training.kernel_every=40"];
        let problem = example("burgers");
        scratch.solve(&problem, &overrides);
        let history = scratch.table("out/history.csv");
        let calls = [[&[&*problem][..], &sets(&overrides)].concat(), vec!["out/model.safetensors"]];
        let kernels = Vec::from_iter(calls.into_iter().zip([0, 40]).map(|(call, step)| {
            let summary = scratch
                .run_on_one_thread(&[&["kernel", "--json", "--out", "k"], &call[..]].concat())
                .json();
            for column in &COLUMNS[..3] {
                let found = history.cells(column)[step].parse().unwrap();
                assert_close(&[found], &[number(&summary["kr"][&column[3..]])], 1e-10);
            }
            centred(scratch.table("k/kr.csv").entries())
        }));
        let dot = |a: usize, b: usize| {
            kernels[a].iter().zip(&kernels[b]).map(|(x, y)| x * y).sum::<f64>()
        };
        let cka = dot(0, 1) / (dot(0, 0) * dot(1, 1)).sqrt();
        let found = [0, 40].map(|step| history.cells("kr_cka")[step].parse().unwrap());
        assert!(cka < 0.999);
        assert_close(&found, &[1.0, cka], 1e-10);
    }
}

fn centred(kernel: Vec<f64>) -> Vec<f64> {
    let size = kernel.len().isqrt();
    let means =
        Vec::from_iter(kernel.chunks(size).map(|row| row.iter().sum::<f64>() / size as f64));
    let overall = means.iter().sum::<f64>() / size as f64;
    (0..kernel.len()).map(|at| kernel[at] - means[at / size] - means[at % size] + overall).collect()
}
