//! `hcpinn depth`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Args, value_parser};
use hcpinn_analysis::depth::{Lessons, Scaling};
use hcpinn_problem::error::Result;
use hcpinn_problem::table::Cell;

use super::output::{Output, listing, location};
use super::progress::Progress;
use super::{Exit, console};
use crate::files::Input;
use crate::runs::depth::{self, Settings};

/// Kernel regression or classification on your data, with the depth- and the width-induced kernel
#[derive(Args)]
#[command(after_help = "Example:\n  hcpinn depth --train train.csv --test test.csv --target price")]
pub struct Depth {
    /// The rows to fit: numeric features, and the target
    #[arg(long, value_name = "CSV")]
    train: PathBuf,
    /// The rows to score on, with the same columns
    #[arg(long, value_name = "CSV")]
    test: PathBuf,
    /// The column to predict: numbers are regressed, and text is classified
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// Take a numeric target as classes
    #[arg(long)]
    classify: bool,
    /// Leave the columns unstandardised
    #[arg(long)]
    raw: bool,
    /// The deep network's width [default: 30]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    width: Option<u32>,
    /// K, the number of shortcuts; the depth is K·ħ [default: 10]
    #[arg(long, value_name = "K", value_parser = value_parser!(u32).range(1..))]
    shortcuts: Option<u32>,
    /// ħ, the layers from one shortcut to the next
    #[arg(long, value_name = "H", default_value_t = 2, value_parser = value_parser!(u32).range(1..))]
    spacing: u32,
    /// The factor before the sum of the M values that reach the output
    #[arg(long, default_value = "root", value_parser = super::choices::scaling())]
    scaling: Scaling,
    /// The width of the plain network's two layers
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(1..))]
    wide: u32,
    /// tanh, sigmoid, relu, leaky-relu, elu or selu
    #[arg(long, default_value = "tanh")]
    activation: String,
    /// How the weights are drawn: so that each sum varies by about 1, or with the paper's variances
    #[arg(long, default_value = "auto", value_parser = ["auto", "paper"])]
    init: String,
    /// The deep network's W and b, as safetensors
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Train both networks for this many epochs before taking their kernels
    #[arg(long, value_name = "N", default_value_t = 0)]
    epochs: u32,
    /// What trains them, in batches of 32
    #[arg(long, default_value = "adam", value_parser = ["adam", "sgd"])]
    optimizer: String,
    /// Its learning rate
    #[arg(long, default_value = "1e-3", value_parser = super::positive_number)]
    rate: f64,
    /// Draws the weights, and shuffles the batches
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    output: Output,
}

impl Depth {
    pub(super) fn run(self) -> Result<Exit> {
        let mut inputs = BTreeMap::from([
            (depth::TRAIN.into(), Input::table(&self.train)?),
            (depth::TEST.into(), Input::table(&self.test)?),
        ]);
        if let Some(path) = &self.weights {
            inputs.insert(depth::WEIGHTS.into(), Input::model(path)?);
        }
        let settings = Settings {
            name: self.train.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            target: self.target,
            classify: self.classify,
            raw: self.raw,
            width: self.width.map(|width| width as usize),
            shortcuts: self.shortcuts.map(|count| count as usize),
            spacing: self.spacing as usize,
            scaling: self.scaling,
            wide: self.wide as usize,
            activation: self.activation,
            paper_init: self.init == "paper",
            lessons: Lessons {
                rate: self.rate,
                is_adam: self.optimizer == "adam",
                ..Lessons::standard(self.epochs as usize)
            },
            seed: self.seed,
        };
        let out = self.output.folder(&settings.name, "depth");
        let (summary, table) =
            depth::run(&settings, &inputs, &out, &Progress::start(self.output.quiet))?;
        let cka = summary["cka"].as_f64().map_or("none".into(), |cka| Cell::from(cka).rounded());
        let rows = [
            ("CKA", cka),
            location("predictions", &out, "predictions.csv"),
            location("report", &out, "report.html"),
        ];
        self.output.print(&summary, &format!("{}\n{}", console::table(&table), listing(&rows)))?;
        Ok(Exit::Done)
    }
}
