//! Classifies Fashion-MNIST with NTK_d, beside other kernels.

use hcpinn_algebra::{Matrix, Update, View, dot, gemm};
use hcpinn_analysis::depth::{Draw, KernelFit, Network, Scaling, Shortcuts};
use hcpinn_core::Activation::Tanh;
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_problem::table::Table;
use hcpinn_solver::{Observer, Unobserved};
use serde::Serialize;

use super::over_seeds::{Estimate, with_spread};
use crate::report::{Figure, Plot};
use crate::study::claims::Claim;
use crate::study::images::Images;
use crate::study::{Findings, Halt, Lab, Study};

pub const STUDY: Study = Study {
    name: "depth-images",
    about: "Fashion-MNIST by NTK_d against K and ħ, beside NTK_w, a linear and an RBF kernel",
    conduct,
};

const DEEP_WIDTH: usize = 30;
const WIDE_WIDTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Serialize)]
enum Contender {
    /// K and ħ.
    Depth(usize, usize),
    Width,
    Linear,
    Rbf,
}

const BASELINES: [(Contender, &str); 3] =
    [(Contender::Width, "NTK_w"), (Contender::Linear, "linear"), (Contender::Rbf, "RBF")];

impl Images {
    /// The accuracy, and whether the kernel has collapsed.
    fn classify(
        &self,
        kernel: Contender,
        seed: u64,
        observer: &dyn Observer,
    ) -> Result<(f64, bool)> {
        let Self { train, test } = self;
        let inputs = self.train.points.dimension();
        let by_network = |network| KernelFit::by_network(&network, train, &test.points, observer);
        let fit = match kernel {
            Contender::Depth(count, spacing) => by_network(Network::deep(
                inputs,
                Shortcuts { width: DEEP_WIDTH, count, spacing, scaling: Scaling::Root },
                Tanh,
                Draw::PAPER_DEEP,
                seed,
            )),
            Contender::Width => {
                by_network(Network::wide(inputs, WIDE_WIDTH, Tanh, Draw::PAPER_WIDE, seed))
            }
            Contender::Linear => self.by_formula(|product, _| product),
            Contender::Rbf => {
                let mut distances =
                    pairwise(&train.points, &train.points, |_, distance| distance).entries();
                distances.sort_by(f64::total_cmp);
                self.by_formula(|_, distance| {
                    libm::exp(-distance / distances[distances.len() / 2].max(f64::MIN_POSITIVE))
                })
            }
        }?;
        Ok((fit.accuracy(&test.targets.numbers()), fit.is_collapsed))
    }

    fn by_formula(&self, formula: impl Fn(f64, f64) -> f64) -> Result<KernelFit> {
        let with_training = |points: &Points| pairwise(points, &self.train.points, &formula);
        KernelFit::by_kernel(
            with_training(&self.train.points),
            &self.train,
            &self.test.points,
            &Unobserved,
            |points| (with_training(points), Vec::new()),
        )
    }
}

/// A function of each pair's inner product and squared distance.
fn pairwise(left: &Points, right: &Points, formula: impl Fn(f64, f64) -> f64) -> Matrix<f64> {
    let [a, b] = [left, right].map(|points| Vec::from_iter(points.iter().flatten().copied()));
    let [of_left, of_right] =
        [left, right].map(|points| Vec::from_iter(points.iter().map(|point| dot(point, point))));
    let mut products = Matrix::zeros(left.count(), right.count());
    gemm(
        products.view_mut(),
        Update::Replace,
        View::new(&a, left.dimension()),
        View::new(&b, right.dimension()).transposed(),
    );
    Matrix::from_fn(left.count(), right.count(), |i, j| {
        formula(products.row(i)[j], of_left[i] + of_right[j] - 2.0 * products.row(i)[j])
    })
}

fn conduct(lab: &Lab) -> std::result::Result<Findings, Halt> {
    let images = lab.images.as_ref().expect("this study is given its images");
    let (depth, spacings, counts, seeds): (usize, &[usize], &[usize], usize) =
        lab.size((400, &[1, 2, 4, 10, 40], &[1, 5, 25, 200], 3), (20, &[1, 2, 10], &[1, 10], 2));
    let by_spacing: Vec<Contender> =
        spacings.iter().map(|&spacing| Contender::Depth(depth / spacing, spacing)).collect();
    let by_count: Vec<Contender> = counts.iter().map(|&count| Contender::Depth(count, 2)).collect();
    let mut kernels = by_spacing.clone();
    kernels.extend(
        by_count
            .iter()
            .copied()
            .filter(|kernel| !by_spacing.contains(kernel))
            .chain(BASELINES.map(|other| other.0)),
    );
    let hash = images.hash();
    let settings: Vec<_> = kernels
        .iter()
        .map(|&kernel| {
            (
                kernel,
                if matches!(kernel, Contender::Linear | Contender::Rbf) { 1 } else { seeds as u64 },
                &hash,
            )
        })
        .collect();
    let results = lab.measure_all(&settings, |&(kernel, seeds, _), observer| {
        (0..seeds).map(|seed| images.classify(kernel, seed, observer)).collect::<Result<Vec<_>>>()
    })?;
    let accuracies = |wanted: Contender| {
        Vec::from_iter(
            kernels
                .iter()
                .zip(&results)
                .filter(|(kernel, _)| **kernel == wanted)
                .flat_map(|(_, seeds)| seeds)
                .map(|seed| seed.0),
        )
    };

    let setting = format!(
        "The first {} images to train and as many to test (Xiao, Rasul and Vollgraf, 2017), with pixels from 0 to 1, for {seeds} seeds. \
         Classes come from ridge regression of one-hot targets on the untrained kernel. The deep network has width {}, and the wide one two layers of {}. \
         Ours: tanh, the draws of the paper's sine experiment, and the RBF kernel's scale, the median squared distance. \
         This part of the paper is missing from our copy. ± is a standard error.",
        images.train.points.count(),
        DEEP_WIDTH,
        WIDE_WIDTH
    );
    let mut findings = Findings::new(setting, !lab.is_quick);
    let [deep, wide, linear, rbf] =
        [Contender::Depth(depth / 2, 2), Contender::Width, Contender::Linear, Contender::Rbf]
            .map(|kernel| Estimate::of(&accuracies(kernel)));
    let measured = format!("NTK_d {deep}; NTK_w {wide}; linear {}; RBF {}", linear.mean, rbf.mean);
    findings.claims([Claim::statement("accuracy at depth 400 and ħ = 2", "NTK_d is comparable to NTK_w, on the sine", measured, "within 0.03", (deep.mean - wide.mean).abs() <= 0.03)
        .differs_because("the first layer squeezes each image into 30 numbers, and for ħ above 1 NTK_d sees only those")]);

    findings.table("accuracy.csv", tabulate(&kernels, &results));

    findings.figures(
        "Accuracy on the test images",
        [
            plot(format!("against ħ, at depth {depth}"), "ħ", spacings, &by_spacing, &accuracies),
            plot("against K, at ħ = 2".into(), "K", counts, &by_count, &accuracies),
        ],
    );
    Ok(findings)
}

/// `results` has each seed's accuracy, and whether its kernel collapsed.
fn tabulate(kernels: &[Contender], results: &[Vec<(f64, bool)>]) -> Table {
    let rows = Vec::from_iter(kernels.iter().zip(results));
    let part = |kernel: &Contender, which: usize| {
        if let Contender::Depth(count, spacing) = *kernel {
            [count, spacing][which] as f64
        } else {
            f64::NAN
        }
    };
    let accuracy =
        |seeds: &[(f64, bool)]| Estimate::of(&Vec::from_iter(seeds.iter().map(|seed| seed.0)));
    Table::of(&rows)
        .column("kernel", |row| {
            BASELINES.iter().find(|other| other.0 == *row.0).map_or("NTK_d", |other| other.1)
        })
        .column("shortcuts", |row| part(row.0, 0))
        .column("spacing", |row| part(row.0, 1))
        .column("accuracy", |row| accuracy(row.1).mean)
        .column("accuracy_error", |row| accuracy(row.1).standard_error)
        .column("collapsed_seeds", |row| row.1.iter().filter(|seed| seed.1).count())
        .finish()
}

fn plot(
    caption: String,
    axis: &str,
    places: &[usize],
    series: &[Contender],
    accuracies: &dyn Fn(Contender) -> Vec<f64>,
) -> Figure {
    let plot = with_spread(
        Plot::new(caption, axis, "accuracy").log_x(true),
        "NTK_d",
        places,
        &Vec::from_iter(series.iter().map(|&kernel| accuracies(kernel))),
    );
    let level = |kernel| {
        [places[0], places[places.len() - 1]]
            .map(|place| (place as f64, Estimate::of(&accuracies(kernel)).mean))
    };
    BASELINES.iter().fold(plot, |plot, &(kernel, name)| plot.line(name, level(kernel))).draw()
}
