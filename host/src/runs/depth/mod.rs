//! Runs `depth`.

mod data;
mod settings;

pub use settings::Settings;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use hcpinn_analysis::Spectrum;
use hcpinn_analysis::depth::{Draw, KernelFit, Network, Shortcuts, train};
use hcpinn_model::read_layers;
use hcpinn_problem::error::{Error, Result, Text};
use hcpinn_problem::table::{Cell, Table};
use hcpinn_problem::{ACTIVATIONS, choose};
use hcpinn_solver::Observer;
use serde_json::{Value as Json, json};

use crate::files::{self, Folder, Input};
use crate::report::{DepthResults, depth_report};
use data::Data;

/// The names of the inputs' copies.
pub const TRAIN: &str = "input-train.csv";
pub const TEST: &str = "input-test.csv";
pub const WEIGHTS: &str = "input.safetensors";
const OUTPUTS: [&str; 7] = [
    "predictions.csv",
    "kernel_depth.csv",
    "kernel_width.csv",
    "spectrum.csv",
    "shares.csv",
    "summary.json",
    "report.html",
];
const NAMES: [&str; 2] = ["depth", "width"];
const DEFAULT_WIDTH: usize = 30;
const DEFAULT_SHORTCUTS: usize = 10;
const MOST_LAYERS: usize = 100_000;
const MOST_WEIGHTS: f64 = 4e7;

/// `inputs` are by the names of their copies. Returns the summary, and the main figures as a table.
pub fn run(
    settings: &Settings,
    inputs: &BTreeMap<String, Input>,
    out: &Path,
    observer: &dyn Observer,
) -> Result<(Json, Table)> {
    let started = Instant::now();
    let (train_file, test_file) = inputs
        .get(TRAIN)
        .zip(inputs.get(TEST))
        .ok_or_else(|| Error::input("a table is missing"))?;
    let data = Data::read(train_file, test_file, settings, inputs.contains_key(WEIGHTS))?;
    let networks = networks(settings, data.train.points.dimension(), inputs.get(WEIGHTS))?;
    networks
        .iter()
        .try_for_each(|network| KernelFit::check_memory(network, data.train.points.count()))?;
    let mut fits = Vec::new();
    let mut spectra = Vec::new();
    for mut network in networks {
        train(
            &mut network,
            &data.train.points,
            &data.training_targets,
            settings.lessons,
            settings.seed,
            observer,
        )?;
        let fit = KernelFit::by_network(&network, &data.train, &data.test.points, observer)?;
        spectra.push(Spectrum::of(fit.kernel.view(), &mut [])?);
        fits.push(fit);
    }

    let test_targets = data.test.targets.numbers();
    let (summary, warnings) = summarise(&data, &test_targets, &fits, &spectra);
    let shown: &[&str] = if data.classes.is_some() { &["accuracy"] } else { &["rmse", "coverage"] };
    let table = Table::of(&NAMES)
        .column("kernel", |&name| name)
        .columns(
            "",
            &[shown, &["ridge", "effective_rank", "numerical_rank"]].concat(),
            |&name, key| summary[name][key].as_f64().unwrap_or(f64::NAN),
        )
        .finish();

    let mut folder = Folder::claim(out, "depth", &OUTPUTS)?;
    inputs.iter().try_for_each(|(copy, input)| folder.add_input(copy, input))?;
    add_tables(&mut folder, &data, &fits, &spectra)?;
    let results = DepthResults {
        fits: &fits,
        spectra: &spectra,
        test_targets: &test_targets,
        training_targets: &data.training_targets,
        classes: data.classes.as_deref(),
        only_feature: data.only_feature.as_ref(),
    };
    folder.add(
        "report.html",
        depth_report(&settings.name, &settings.target, &table, &warnings, results),
    )?;
    let summary = folder.add_summary(summary, started)?;
    folder.commit(json!(settings))?;
    Ok((summary, table))
}

/// What goes into summary.json, and its warnings.
fn summarise(
    data: &Data,
    test_targets: &[f64],
    fits: &[KernelFit],
    spectra: &[Spectrum],
) -> (Json, Vec<String>) {
    let mut warnings = data.warnings.clone();
    let mut summary = json!({
        "task": if data.classes.is_some() { "classification" } else { "regression" },
        "train_rows": data.train.points.count(),
        "test_rows": test_targets.len(),
        "features": data.features,
    });
    for ((name, fit), spectrum) in NAMES.into_iter().zip(fits).zip(spectra) {
        let mut of_kernel = match data.classes {
            Some(_) => json!({ "accuracy": fit.accuracy(test_targets) }),
            None => {
                json!({ "rmse": fit.rmse(test_targets), "coverage": fit.coverage(test_targets) })
            }
        };
        let rest = [
            json!({ "ridge": fit.ridge, "leave_one_out_error": fit.leave_one_out_error, "collapsed": fit.is_collapsed }),
            json!(spectrum.summary),
        ];
        rest.iter()
            .filter_map(Json::as_object)
            .flatten()
            .for_each(|(key, value)| of_kernel[key] = value.clone());
        summary[name] = of_kernel;
        if fit.is_collapsed {
            warnings.push(format!(
                "the {name} kernel has collapsed to a constant, so it predicts the same everywhere: \
                 the inputs do not vary, or the network forgets them; try a smaller `--spacing`, or another `--activation`"
            ));
        }
    }
    summary["cka"] = fits[0].alignment(&fits[1]).into();
    summary["warnings"] = json!(warnings);
    (summary, warnings)
}

/// The deep one, and the wide one.
fn networks(settings: &Settings, inputs: usize, weights: Option<&Input>) -> Result<[Network; 2]> {
    let activation =
        choose(&Text::standalone("--activation", &settings.activation), "activation", ACTIVATIONS)?;
    let &Settings { spacing, scaling, wide, seed, .. } = settings;
    let width = settings.width.unwrap_or(DEFAULT_WIDTH);
    let count = settings.shortcuts.unwrap_or(DEFAULT_SHORTCUTS);
    let weights_of = |width: usize, layers: usize| {
        width as f64 * (inputs as f64 + (layers - 1) as f64 * width as f64)
    };
    if count * spacing > MOST_LAYERS
        || weights_of(width, count * spacing).max(weights_of(wide, 2)) > MOST_WEIGHTS
    {
        return Err(Error::input("the network is too large")
            .help(format!("the limits are {MOST_LAYERS} layers and {MOST_WEIGHTS} weights")));
    }
    let draws = if settings.paper_init {
        [Draw::PAPER_DEEP, Draw::PAPER_WIDE]
    } else {
        [Draw::Balanced; 2]
    };
    let deep = match weights {
        None => Network::deep(
            inputs,
            Shortcuts { width, count, spacing, scaling },
            activation,
            draws[0],
            seed,
        ),
        Some(file) => {
            let (sizes, weights) = read_layers(&file.bytes, &file.name)?;
            let layers = sizes.len() - 1;
            let misfit = |what: String, help: &str| {
                Err(Error::input(format!("the network in `{}` {what}", file.name)).help(help))
            };
            if sizes[0] != inputs {
                return misfit(
                    format!("has {} inputs, and the data has {inputs} features", sizes[0]),
                    "give the columns that it was made for",
                );
            } else if !layers.is_multiple_of(spacing) {
                return misfit(
                    format!("has {layers} layers"),
                    "choose a `--spacing` that divides them",
                );
            } else if settings.shortcuts.is_some_and(|count| count * spacing != layers)
                || settings.width.is_some_and(|width| width != sizes[1])
            {
                return misfit(
                    format!("has {layers} layers, of width {}", sizes[1]),
                    "leave out `--width` and `--shortcuts`",
                );
            }
            Network::with_shortcuts(&sizes, weights, spacing, scaling, activation)
        }
    };
    Ok([deep, Network::wide(inputs, wide, activation, draws[1], seed)])
}

fn add_tables(
    folder: &mut Folder,
    data: &Data,
    fits: &[KernelFit],
    spectra: &[Spectrum],
) -> Result<()> {
    let cell = |value: f64| {
        data.classes
            .as_ref()
            .map_or(value.into(), |classes| Cell::from(classes[value as usize].as_str()))
    };
    let test_targets = data.test.targets.numbers();
    let ranks = Vec::from_iter(0..data.train.points.count());
    let rows = Vec::from_iter(0..test_targets.len());
    let mut predictions = Table::of(&rows).column("target", |&row| cell(test_targets[row]));
    let mut eigenvalues = Table::of(&ranks).count("index", 0);
    for ((name, fit), spectrum) in NAMES.into_iter().zip(fits).zip(spectra) {
        predictions = predictions.column(name, |&row| cell(fit.predictions[row]));
        for (end, side) in
            [("low", -1.0), ("high", 1.0)].into_iter().filter(|_| data.classes.is_none())
        {
            predictions = predictions.column(format!("{name}_{end}"), |&row| {
                fit.predictions[row] + side * fit.half_widths[row]
            });
        }
        eigenvalues = eigenvalues.column(name, |&rank| spectrum.values[rank]);
        folder.add(&format!("kernel_{name}.csv"), files::bare_matrix(fit.kernel.view()))?;
    }
    folder.add("predictions.csv", files::to_csv(&predictions.finish()))?;
    folder.add("spectrum.csv", files::to_csv(&eigenvalues.finish()))?;
    folder.add(
        "shares.csv",
        files::to_csv(
            &Table::of(&fits[0].shares)
                .count("shortcut", 1)
                .column("share", |&share| share)
                .finish(),
        ),
    )
}
