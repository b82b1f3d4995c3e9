//! Problems with signals: `eval --signals` and `export --step`, against independent answers.

use std::f64::consts::PI;

use libm::{cos, exp, expm1, sin};

use crate::chip::{FOR_M4F, on_host};
use crate::devices::assert_same_bits_everywhere;
use crate::export::MODEL;
use crate::rows::{Exported, csv};
use crate::support::{Scratch, Table, assert_close, example, number, path};

fn cell() -> Scratch {
    let scratch = Scratch::new();
    assert_eq!(scratch.solve(&example("cell"), &[])["verdict"], "converged");
    scratch
}

fn follow(scratch: &Scratch, log: &str, more: &[&str]) -> Table {
    scratch.run(&[&["eval", MODEL, "--signals", log], more].concat()).table()
}

/// Rows of the time and the signals, which jump about within these ranges.
fn log(scratch: &Scratch, header: &str, step: f64, ranges: &[[f64; 2]]) -> Vec<Vec<f64>> {
    let row = |row: usize| {
        let signal = |(place, [low, high]): (usize, &[f64; 2])| {
            low + (high - low) * ((row / (7 + 6 * place) + 1).pow(2) % 11) as f64 / 10.0
        };
        [step * row as f64].into_iter().chain(ranges.iter().enumerate().map(signal)).collect()
    };
    let rows = Vec::from_iter((0..200).map(row));
    scratch.write("log.csv", csv(header, &rows));
    rows
}

#[test]
fn the_cell_follows_its_log_in_every_precision() {
    let scratch = cell();
    let expected = Table::read(path("tests/reference/answers/cell.csv"));
    for (precision, kelvin) in [("f64", 1e-7), ("f32", 1e-4), ("fixed", 1e-4)] {
        let found = follow(&scratch, &path("examples/cell.csv"), &["--precision", precision]);
        assert_eq!(found.0[0], expected.0[0]);
        for name in ["t", "core", "skin"] {
            let pairs = found.numbers(name).into_iter().zip(expected.numbers(name));
            assert_eq!(pairs.len(), 721);
            pairs.for_each(|(found, expected)| {
                assert!((found - expected).abs() < kelvin, "{precision}: {found}, not {expected}")
            });
        }
    }
}

#[test]
fn every_chip_steps_the_cell_with_the_host_s_bits() {
    let scratch = cell();
    for (precision, shim) in [("f32", "steps!(f32);"), ("fixed", "steps!(i32);")] {
        let exported = Exported::new(&scratch, precision, &["--step", "5"]);
        assert_same_bits_everywhere(&exported, shim, "t,power,air");
        assert!(precision == "fixed" || (50..300).contains(&exported.instructions(FOR_M4F, &[])));
    }
    scratch.run(&["verify", "c"]).exits(0);
}

#[test]
fn a_looser_bound_takes_fewer_states_and_still_holds() {
    let scratch = cell();
    let expected = Table::read(path("tests/reference/answers/cell.csv")).numbers("core");
    let states = ["1e-2", "1e-4", "1e-6"].map(|bound| {
        let exported = Exported::new(&scratch, "f64", &["--step", "5", "--max-error", bound]);
        let found = follow(&scratch, &path("examples/cell.csv"), &exported.flags).numbers("core");
        assert_close(&found, &expected, 2.0 * bound.parse::<f64>().unwrap());
        number(&exported.summary["states"])
    });
    assert!(states[0] < states[1] && states[1] < states[2], "{states:?}");
}

/// Each step moves the slowest state by two millionths of its gap, which a plain sum in `f32` would lose.
#[test]
fn a_million_short_steps_do_not_drift() {
    let scratch = cell();
    scratch.write("log.csv", "t,power,air\n0,7,55\n1000,7,55\n");
    let expected = follow(&scratch, "log.csv", &[]).numbers("core")[1];
    for precision in ["f32", "fixed"] {
        let found = follow(&scratch, "log.csv", &["--precision", precision, "--step", "0.001"]);
        assert!(
            (found.numbers("core")[1] - expected).abs() < 1e-3,
            "{:?}, not {expected}",
            found.0
        );
    }

    let [narrow, wide] = ["f32", "f64"].map(|precision| {
        let exported = Exported::new(&scratch, precision, &["--step", "5", "--max-error", "1e-5"]);
        let flags = ["-O2", "-DPOINTS=1000000L", "-DPRINTED=100", "c/model.c"];
        exported.values(&on_host(&scratch, "cc", "print_rows.c", precision, &flags)).concat()
    });
    assert_eq!(narrow.len(), 400);
    assert_close(&narrow, &wide, 1e-5);
}

/// The inner surface and the interface of two layers, by finite volumes with so many cells in each, and explicit steps of RK2.
fn wall_by_volumes(cells: usize, log: &[Vec<f64>]) -> Vec<f64> {
    let layers = [(0.1, 1.0, 1.8e6), (0.05, 0.04, 3e5)];
    let (conductances, capacities): (Vec<f64>, Vec<f64>) = layers
        .iter()
        .flat_map(|&(width, k, c)| {
            vec![(k * cells as f64 / width, c * width / cells as f64); cells]
        })
        .unzip();
    let last = 2 * cells;
    let rates = |u: &[f64], row: &[f64]| {
        Vec::from_iter((0..=last).map(|node| {
            let (mut flow, mut capacity) = (0.0, 0.0);
            for (link, other) in [(node.wrapping_sub(1), node.wrapping_sub(1)), (node, node + 1)] {
                if link < last {
                    flow += conductances[link] * (u[other] - u[node]);
                    capacity += capacities[link] / 2.0;
                }
            }
            flow += if node == 0 { 8.0 * (row[1] - u[0]) } else { 0.0 };
            flow += if node == last { 20.0 * (row[2] - u[last]) } else { 0.0 };
            flow / capacity
        }))
    };
    let substeps = 4 * cells * cells;
    let step = log[1][0] / substeps as f64;
    let moved = |u: &[f64], by: f64, rates: Vec<f64>| {
        Vec::from_iter(u.iter().zip(rates).map(|(u, rate)| u + by * rate))
    };
    let mut u = vec![15.0; last + 1];
    let mut found = Vec::new();
    for row in log {
        found.extend([u[0], u[cells]]);
        for _ in 0..substeps {
            u = moved(&u, step, rates(&moved(&u, step / 2.0, rates(&u, row)), row));
        }
    }
    found
}

#[test]
fn a_wall_of_two_layers_agrees_with_finite_volumes() {
    let scratch = Scratch::new();
    let text = "equation = 'c*u_t = diff(k*u_x, x)'\ndomain = { x = [0, 0.15], t = [0, 4e5] }
        conditions = { 'x = 0' = 'k*u_x = 8*(u - room)', 'x = 0.15' = '-k*u_x = 20*(u - air)', 't = 0' = 'u = 15' }
        outputs = { surface = 'at(u, x = 0)', between = 'at(u, x = 0.1)' }
        [parameters]\nk = 'if(x < 0.1, 1, 0.04)'\nc = 'if(x < 0.1, 1.8e6, 3e5)'
        room = { signal = [10, 30] }\nair = { signal = [-20, 40] }";
    assert_eq!(scratch.solve_text(text, &[])["verdict"], "converged");
    let rows = log(&scratch, "t,room,air", 1800.0, &[[10.0, 30.0], [-20.0, 40.0]]);
    let [coarse, fine] = [4, 8].map(|cells| wall_by_volumes(cells, &rows));
    let expected =
        Vec::from_iter(coarse.iter().zip(fine).map(|(coarse, fine)| fine + (fine - coarse) / 3.0));
    for precision in ["f64", "fixed"] {
        let found = follow(&scratch, "log.csv", &["--precision", precision]);
        let rows = found.numbers("surface").into_iter().zip(found.numbers("between"));
        assert_close(&Vec::from_iter(rows.flat_map(<[f64; 2]>::from)), &expected, 2e-4);
    }
}

/// The sum of modes that each decay at a rate and are driven by an amount of the first signal, at each row.
fn by_modes(log: &[Vec<f64>], modes: &[[f64; 2]]) -> Vec<f64> {
    let mut states = vec![0.0; modes.len()];
    let advance = |row: &Vec<f64>| {
        let sum = states.iter().sum();
        for (state, [rate, amount]) in states.iter_mut().zip(modes) {
            *state += (amount * row[1] / rate - *state) * -expm1(-rate * log[1][0]);
        }
        sum
    };
    log.iter().map(advance).collect()
}

fn follows_on_a_square(source: &str, modes: &[[f64; 2]]) {
    let scratch = Scratch::new();
    let text = format!(
        "equation = 'u_t = laplacian(u) + power*({source})'\ndomain = {{ x = [0, 1], y = [0, 1], t = [0, 1] }}
        conditions = {{ boundary = 'u = 0', 't = 0' = 'u = 0' }}\nparameters.power = {{ signal = [0, 100] }}
        outputs.middle = 'at(u, x = 0.5, y = 0.5)'"
    );
    assert_eq!(scratch.solve_text(&text, &[])["verdict"], "converged");
    let expected = by_modes(&log(&scratch, "t,power", 0.01, &[[0.0, 100.0]]), modes);
    for precision in ["f64", "fixed"] {
        assert_close(
            &follow(&scratch, "log.csv", &["--precision", precision]).numbers("middle"),
            &expected,
            1e-4,
        );
    }
}

#[test]
fn a_plate_follows_its_two_modes() {
    let modes = [[2.0 * PI * PI, 1.0], [10.0 * PI * PI, -4.0]];
    follows_on_a_square("sin(pi*y)*(sin(pi*x) + 4*sin(3*pi*x))", &modes);
}

#[test]
#[ignore = "slow"]
fn an_evenly_heated_plate_follows_its_fourier_series() {
    let odd = || (0..200).map(|n| (f64::from(2 * n + 1) * PI, f64::from(1 - 2 * (n % 2))));
    let mode = |(a, sign): (f64, f64)| {
        odd().map(move |(b, other)| [a * a + b * b, 16.0 * sign * other / (a * b)])
    };
    follows_on_a_square("1", &Vec::from_iter(odd().flat_map(mode)));
}

#[test]
fn a_damped_spring_rings_as_it_should_between_uneven_rows() {
    let scratch = Scratch::new();
    let text = "equation = 'u_tt + 0.6*u_t + 25.09*u = force'\ndomain.t = [0, 20]
        conditions.'t = 0' = ['u = 1', 'u_t = -0.3']\nparameters.force = { signal = [-30, 30] }";
    scratch.solve_text(text, &[]);
    scratch.write("log.csv", "t,force\n0,0\n0.37,0\n1,25.09\n1.9,25.09\n7.25,0\n");
    let ringing = |t: f64| exp(-0.3 * t) * cos(5.0 * t);
    let pushed = |t: f64| {
        if t > 0.0 { 1.0 - ringing(t) - 0.06 * exp(-0.3 * t) * sin(5.0 * t) } else { 0.0 }
    };
    let found = follow(&scratch, "log.csv", &[]);
    let expected =
        Vec::from_iter(found.numbers("t").into_iter().map(|t| ringing(t) + pushed(t - 1.0)));
    assert_close(&found.numbers("u"), &expected, 1e-8);
    scratch
        .run(&["eval", MODEL, "--signals", "log.csv", "--step", "0.5", "--precision", "fixed"])
        .exits(2)
        .says("no whole number of steps");
    scratch.run(&["export", MODEL, "--to", "c"]).exits(2).says("add `--step DT`");
}

#[test]
fn what_no_device_can_be_is_refused_with_the_reason() {
    let scratch = Scratch::new();
    let rod = |equation: &str, start: &str, more: &str| {
        format!(
            "equation = '{equation}'\ndomain = {{ x = [0, 1], t = [0, 1] }}\nconditions = {{ boundary = 'u = 0', 't = 0' = 'u = {start}' }}
            parameters.q = {{ signal = [0, 1] }}\n{more}"
        )
    };
    let middle = "outputs.middle = 'at(u, x = 0.5)'";
    for (equation, words) in [
        ("u_t = (1 + t)*u_xx + q", "must be the same at all times"),
        ("u_t = u_xx + diff(q, t)", "the rate of a signal"),
    ] {
        scratch.refuses(&rod(equation, "0", middle), words);
    }
    let heated = "u_t = u_xx + q";
    scratch.refuses(&rod(heated, "q*x*(1 - x)", middle), "the start cannot depend on the signal");
    scratch.refuses(&rod(heated, "0", ""), "needs an output that depends on no place");
    let ranged = format!("parameters.k = [1, 2]\n{middle}");
    scratch.refuses(&rod("u_t = k*u_xx + q", "0", &ranged), "cannot have a ranged parameter");
    let lumped = |equation: &str, axis: &str, start: &str| {
        format!(
            "equation = '{equation}'\ndomain.{axis} = [0, 1]\nconditions.'{axis} = 0' = {start}\nparameters.q = {{ signal = [0, 1] }}"
        )
    };
    scratch.refuses(&lumped("u_x = q - u", "x", "'u = 0'"), "the problem has no time");
    assert_eq!(
        scratch.solve_text(&lumped("u_t = q + u", "t", "'u = 0'"), &[])["verdict"],
        "failed"
    );
}
