//! A training step, the kernels and a whole solve.

use std::any::type_name;

use criterion::{Criterion, criterion_group, criterion_main};
use hcpinn::internals::{
    Draw, Engine, Factors, Float, Kernels, Kind, Method, Network, Plan, Points, Probe, Problem,
    Scaling, Setup, Shortcuts, Source, Stage, Trial, Unobserved, prepare, start_optimizer,
    with_threads,
};
use hcpinn::internals::{EquationId, Id};

/// The command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const DIFFUSION_1D: &str = include_str!("../examples/diffusion1d.toml");
const DIFFUSION_2D: &str = include_str!("../examples/diffusion2d.toml");

/// The name, the problem, the width and the points.
const SHAPES: [(&str, &str, usize, usize); 3] =
    [("1d", DIFFUSION_1D, 500, 100), ("2d", DIFFUSION_2D, 500, 400), ("2d", DIFFUSION_2D, 32, 400)];

/// On threads like the command's, as many as `RAYON_NUM_THREADS` says.
fn as_the_command<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    with_threads(rayon::current_num_threads(), || Ok(work())).unwrap()
}

fn problem(text: &str, overrides: &[String]) -> (Problem, Trial) {
    let problem = Problem::parse(&Source::new("benchmark", text), overrides).unwrap();
    let trial = Trial::build(&problem).unwrap();
    (problem, trial)
}

/// The first paper's network, on an even grid.
fn wide_problem(text: &str, width: usize, points: usize) -> (Problem, Trial) {
    let network =
        format!("network = {{ hidden = [{width}, {width}], inputs = 'raw', init = 'pytorch' }}");
    problem(text, &[network, format!("training = {{ points = {points}, sampling = 'uniform' }}")])
}

/// The last of `SHAPES`, with ten times the points.
const MANY_POINTS: (&str, &str, usize, usize) = ("2d-tenfold", DIFFUSION_2D, 32, 4000);

fn adam_step<T: Float>(criterion: &mut Criterion) {
    for (name, text, width, points) in SHAPES.into_iter().chain([MANY_POINTS]) {
        let (problem, trial) = wide_problem(text, width, points);
        let setup = Setup::new(&problem, &trial, None, None);
        let plan = Plan::for_training(
            problem.graph(),
            &trial,
            trial.residual(&problem, EquationId::FIRST),
        );
        let mut engine = Engine::<T>::new(&setup.networks, plan, &setup.points);
        let mut weights: Vec<T> = setup.weights.into_iter().map(T::from_f64).collect();
        let name = format!("adam-step/{}/{name}-2x{width}", type_name::<T>());
        criterion.bench_function(&name, |bencher| {
            bencher.iter_custom(|steps| {
                as_the_command(|| {
                    let mut adam = start_optimizer(&Stage::of(Method::Adam), &mut engine, &weights);
                    let started = std::time::Instant::now();
                    for _ in 0..steps {
                        adam.step(&mut engine, &mut weights);
                    }
                    started.elapsed()
                })
            });
        });
    }
}

fn residual_kernel(criterion: &mut Criterion) {
    for (name, text, width, points) in SHAPES {
        criterion.bench_function(&format!("kernel/f64/{name}-2x{width}"), |bencher| {
            bencher.iter_custom(|repeats| {
                as_the_command(|| {
                    let (problem, trial) = wide_problem(text, width, points);
                    let setup = Setup::new(&problem, &trial, None, None);
                    let probe = Probe::new(&problem, &trial, &setup.networks, &setup.weights);
                    let started = std::time::Instant::now();
                    for _ in 0..repeats {
                        Kernels { probe, points: &setup.points }.matrix(Kind::Residual).unwrap();
                    }
                    started.elapsed()
                })
            });
        });
    }
}

/// NTK_d of 1,000 images with themselves and with 1,000 more. The time does not depend on the pixels.
fn depth_kernel(criterion: &mut Criterion) {
    let images = Points::from_fn(784, 1000, |image, pixel| {
        ((image * 31 + pixel * pixel) % 256) as f64 / 255.0
    });
    let shape = Shortcuts { width: 30, count: 200, spacing: 2, scaling: Scaling::Root };
    let network = Network::deep(784, shape, hcpinn_core::Activation::Tanh, Draw::PAPER_DEEP, 0);
    criterion.benchmark_group("depth-kernel").sample_size(10).bench_function("30x400", |bencher| {
        bencher.iter(|| {
            as_the_command(|| {
                let [train, test] = [(); 2].map(|()| Factors::of(&network, &images));
                (train.gram(), test.against(&train))
            })
        });
    });
}

fn solve(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("solve");
    group.sample_size(10);
    for (name, text) in [("diffusion1d", DIFFUSION_1D), ("diffusion2d", DIFFUSION_2D)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                as_the_command(|| {
                    let (problem, trial) = problem(text, &[]);
                    prepare(&problem, &trial, Setup::new(&problem, &trial, None, None), true)
                        .unwrap()
                        .solve(&Unobserved)
                })
            });
        });
    }
}

criterion_group!(benches, adam_step::<f32>, adam_step::<f64>, residual_kernel, depth_kernel, solve);
criterion_main!(benches);
