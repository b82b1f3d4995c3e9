//! Made-up devices: a rod with features drawn at random, against finite volumes that share nothing with hcpinn.

use hcpinn_algebra::random::Random;
use libm::{exp, pow};

use crate::export::MODEL;
use crate::rows::csv;
use crate::support::{Scratch, number};

const ROWS: usize = 40;
const GAP: f64 = 0.05;
const OUTPUTS: [&str; 3] = ["middle", "end", "average"];

/// c·u_t = div(k·grad u) + source on 0 < x < 1, whose end is cooled by a fan.
#[derive(Debug)]
struct Rod {
    /// 0 for a slab, 1 for a cylinder and 2 for a sphere.
    power_of_radius: i32,
    /// It is stated in a plane, with nothing that varies across.
    is_a_strip: bool,
    /// A signal holds x = 0. Otherwise that is insulated.
    is_held: bool,
    /// The outer half is of another material.
    is_layered: bool,
    /// The air is a lump that the rod warms.
    has_a_lump: bool,
    /// The source grows with the mean, and not with the value at each point.
    is_nonlocal: bool,
    /// Each of these is zero in half of the rods.
    conductivity: f64,
    capacity: f64,
    resistance: f64,
    blown: f64,
    radiation: f64,
}

impl Rod {
    fn draw(random: &mut Random) -> Self {
        let mut chance = |share: f64| random.within(0.5) + 0.5 < share;
        let power_of_radius = if chance(0.6) { 0 } else { 1 + i32::from(chance(0.5)) };
        let [is_a_strip, is_held] = [0.2, 0.5].map(|share| chance(share) && power_of_radius == 0);
        let [is_layered, has_a_lump, is_nonlocal] = [0.3, 0.3, 0.3].map(chance);
        let [conductivity, capacity, resistance, blown, radiation] = [0.4, 0.4, 0.3, 6.0, 0.3]
            .map(|most| (random.within(most).max(0.0) * 1e3).round() / 1e3);
        Self {
            power_of_radius,
            is_a_strip,
            is_held,
            is_layered,
            has_a_lump,
            is_nonlocal,
            conductivity,
            capacity,
            resistance,
            blown,
            radiation,
        }
    }

    fn text(&self) -> String {
        let Self { conductivity, capacity, resistance, blown, radiation, .. } = self;
        let (x, geometry) = [("x", "cartesian"), ("r", "cylindrical"), ("r", "spherical")]
            [self.power_of_radius as usize];
        let choose = |is_so: bool, yes: &str, no: &str| if is_so { yes } else { no }.to_owned();
        let (across, strip) = (
            choose(self.is_a_strip, ", y = 0.1", ""),
            choose(self.is_a_strip, ", y = [0, 0.3]", ""),
        );
        let lump = choose(
            self.has_a_lump,
            &format!(", 'w_t = 2*(at(u, {x} = 1{across}) - w) + 3*(air - w)'"),
            "",
        );
        let left = choose(
            self.is_held,
            "'x = 0' = 'u = left'",
            &choose(self.power_of_radius == 0, "'x = 0' = 'u_x = 0'", ""),
        );
        format!(
            "unknowns = ['u'{}]\nequation = ['c*u_t = div(k*grad(u)) + current^2*exp({resistance}*{})'{lump}]
            domain = {{ geometry = '{geometry}', {x} = [0, 1]{strip}, t = [0, 2] }}
            [conditions]\n{left}\n{}\n't = 0' = ['u = 0.5'{}]
            '{x} = 1' = '-k*u_{x} = (2 + {blown}*fan^0.8)*(u - near) + {radiation}*((1 + u)^4 - (1 + near)^4)/10'
            [parameters]\nnear = '{}'\nk = '{}*(1 + {conductivity}*u)'\nc = '{}*(1 + {capacity}*u)'
            current = {{ signal = [-0.7, 1] }}\nfan = {{ signal = [0, 1] }}\nair = {{ signal = [0, 1] }}\n{}
            [outputs]\nmiddle = 'at(u, {x} = 0.25{across})'\nend = 'at(u, {x} = 1{across})'\naverage = 'mean(u)'",
            choose(self.has_a_lump, ", 'w(t)'", ""),
            choose(self.is_nonlocal, "mean(u)", "u"),
            choose(self.is_a_strip, "'y = 0' = 'u_y = 0'\n'y = 0.3' = 'u_y = 0'", ""),
            choose(self.has_a_lump, ", 'w = 0.2'", ""),
            choose(self.has_a_lump, "w", "air"),
            choose(self.is_layered, &format!("if({x} < 0.5, 1, 0.4)"), "1"),
            choose(self.is_layered, &format!("if({x} < 0.5, 1, 2)"), "1"),
            choose(self.is_held, "left = { signal = [0, 1] }", ""),
        )
    }

    /// The `OUTPUTS` at each row but the first, with so many cells, by the explicit midpoint rule. The last of a state is the lump.
    fn by_volumes(&self, cells: usize, log: &[Vec<f64>]) -> Vec<f64> {
        let (width, power) = (1.0 / cells as f64, f64::from(self.power_of_radius));
        let within = |at: f64| pow((at * width).clamp(0.0, 1.0), power + 1.0) / (power + 1.0);
        let layer =
            |at: f64, outer: f64| if self.is_layered && at * width > 0.5 { outer } else { 1.0 };
        let halves = |node: f64, outer: f64| {
            [node - 0.25, node + 0.25]
                .map(|at| layer(at, outer) * (within(at + 0.25) - within(at - 0.25)))
                .iter()
                .sum::<f64>()
        };
        let [volumes, capacities] = [1.0, 2.0]
            .map(|outer| Vec::from_iter((0..=cells).map(|node| halves(node as f64, outer))));
        let conductances = Vec::from_iter(
            (0..cells)
                .map(|link| link as f64 + 0.5)
                .map(|at| layer(at, 0.4) * pow(at * width, power) / width),
        );
        let mean = |u: &[f64]| {
            (power + 1.0) * volumes.iter().zip(u).map(|(volume, u)| volume * u).sum::<f64>()
        };
        let rates = |u: &[f64], row: &[f64]| {
            let (&[_, current, fan, air, _], lump, average) = (row, u[cells + 1], mean(u)) else {
                unreachable!()
            };
            let mut rates = Vec::from_iter((0..=cells).map(|node| {
                volumes[node]
                    * current
                    * current
                    * exp(self.resistance * if self.is_nonlocal { average } else { u[node] })
            }));
            for link in 0..cells {
                let flow = conductances[link]
                    * (1.0 + self.conductivity * (u[link] + u[link + 1]) / 2.0)
                    * (u[link + 1] - u[link]);
                (rates[link], rates[link + 1]) = (rates[link] + flow, rates[link + 1] - flow);
            }
            let (end, near) = (u[cells], if self.has_a_lump { lump } else { air });
            rates[cells] -= (2.0 + self.blown * pow(fan, 0.8)) * (end - near)
                + self.radiation * (pow(1.0 + end, 4.0) - pow(1.0 + near, 4.0)) / 10.0;
            (0..=cells)
                .for_each(|node| rates[node] /= capacities[node] * (1.0 + self.capacity * u[node]));
            rates[0] *= f64::from(!self.is_held);
            rates.push(2.0 * (end - lump) + 3.0 * (air - lump));
            rates
        };
        let substeps = (GAP * (4.0 + 3.0 * power) * (cells * cells) as f64).ceil();
        let moved = |u: &[f64], by: f64, rates: Vec<f64>| {
            Vec::from_iter(u.iter().zip(rates).map(|(u, rate)| u + by * GAP / substeps * rate))
        };
        let (mut u, mut found) = ([vec![0.5; cells + 1], vec![0.2]].concat(), Vec::new());
        for row in &log[..log.len() - 1] {
            u[0] = if self.is_held { row[4] } else { u[0] };
            for _ in 0..substeps as usize {
                u = moved(&u, 1.0, rates(&moved(&u, 0.5, rates(&u, row)), row));
            }
            found.extend([u[cells / 4], u[cells], mean(&u)]);
        }
        found
    }
}

/// Whether it had a good verdict. Every error that is stated must hold, in the model and on a chip.
fn keeps_its_promises(seed: u64) -> bool {
    let mut random = Random::new(seed);
    let (rod, scratch) = (Rod::draw(&mut random), Scratch::new());
    let summary = scratch.solve_text(&rod.text(), &["training.tolerance=1e-3"]);
    if summary["verdict"] == "failed" {
        return false;
    }
    let (mut signals, mut log) = ([0.5; 4], Vec::new());
    for row in 0..ROWS {
        signals = signals.map(|it| {
            if random.within(1.0) > 0.4 { (0.5 + random.within(0.7)).clamp(0.0, 1.0) } else { it }
        });
        log.push(vec![
            GAP * row as f64,
            (1.7 * signals[0] - 0.7).min(1.0),
            signals[1],
            signals[2],
            signals[3],
        ]);
    }
    scratch.write("log.csv", csv("t,current,fan,air,left", &log));
    let [coarse, middling, fine] = [8, 16, 32].map(|cells| rod.by_volumes(cells, &log));
    let extrapolated =
        |coarse: &[f64], fine: &[f64], at: usize| fine[at] + (fine[at] - coarse[at]) / 3.0;
    let on_a_chip = ["--precision", "f32", "--step", "0.05"];
    let exported = scratch
        .run(&[&["export", MODEL, "--to", "c", "--json"][..], &on_a_chip].concat())
        .exits(0)
        .json();
    for (flags, stated) in [(&[][..], &summary), (&on_a_chip, &exported)] {
        let found =
            scratch.run(&[&["eval", MODEL, "--signals", "log.csv"], flags].concat()).table();
        for (place, name) in OUTPUTS.into_iter().enumerate() {
            let each = || (place..fine.len()).step_by(OUTPUTS.len());
            let doubt = each()
                .map(|at| {
                    (extrapolated(&middling, &fine, at) - extrapolated(&coarse, &middling, at))
                        .abs()
                        / 4.0
                })
                .fold(0.0, f64::max);
            let allowed = number(&stated["output_errors"][name]) + doubt;
            for (at, found) in each().zip(&found.numbers(name)[1..]) {
                let error = (found - extrapolated(&middling, &fine, at)).abs();
                assert!(
                    error <= allowed,
                    "seed {seed}, {flags:?}: {name} is off by {error:.1e}, over {allowed:.1e}, in {rod:?}"
                );
            }
        }
    }
    true
}

#[test]
fn a_made_up_device_keeps_its_promises() {
    assert!(keeps_its_promises(2));
}

#[test]
#[ignore = "takes minutes; `tests/run --slow` runs it"]
fn many_devices_keep_their_promises() {
    let failed = Vec::from_iter((3..23).filter(|&seed| !keeps_its_promises(seed)));
    assert!(failed.len() <= 2, "{failed:?}");
}
