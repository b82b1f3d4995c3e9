//! The two tables of `depth`, ready for the kernels.

use std::collections::{BTreeMap, BTreeSet};

use hcpinn_algebra::statistics::standardisation;
use hcpinn_analysis::depth::{Samples, Targets};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;

use super::settings::Settings;
use crate::files::{Dataset, Input};

const MOST_TRAINING_ROWS: usize = 4000;
const MOST_TEST_ROWS: usize = 1_000_000;
const MOST_CLASSES: usize = 200;
/// A target of no more whole numbers than this may be meant as classes.
const FEW_VALUES: usize = 10;

pub struct Data {
    pub features: Vec<String>,
    pub train: Samples,
    pub test: Samples,
    /// Their names, for a classification: the training file's, and then those that only the test file has.
    pub classes: Option<Vec<String>>,
    /// What the networks train on: the targets or the classes' numbers, standardised like the features.
    pub training_targets: Vec<f64>,
    /// If there is just one: its name, and its values in the test file.
    pub only_feature: Option<(String, Vec<f64>)>,
    pub warnings: Vec<String>,
}

impl Data {
    /// Only given weights tie the features to the order of the file.
    pub fn read(
        train_file: &Input,
        test_file: &Input,
        settings: &Settings,
        keeps_order: bool,
    ) -> Result<Self> {
        let mut train =
            Dataset::read(&train_file.text()?, &settings.target, None, MOST_TRAINING_ROWS)?;
        if !keeps_order {
            train.sort_features();
        }
        let test =
            Dataset::read(&test_file.text()?, &settings.target, Some(&train), MOST_TEST_ROWS)?;
        if train.labels.len() < 2 {
            return Err(Error::input(format!("`{}` has only one row", train_file.name))
                .help("give at least two to train on"));
        }
        let mut warnings = Vec::new();
        // A stray word among numbers is a mistake, and no reason to classify.
        let (classes, [train_targets, test_targets]) = if settings.classify
            || 2 * train.numeric_labels <= train.labels.len()
        {
            let (classes, targets) = classify(&train, &test, &settings.target, &mut warnings)?;
            (Some(classes), targets)
        } else {
            let [train, test] = [train.numbers.clone()?, test.numbers.clone()?];
            let values = BTreeSet::from_iter(train.iter().map(|value| value.to_bits())).len();
            if train.iter().all(|value| value.fract() == 0.0)
                && (2..=FEW_VALUES.min(train.len() / 4)).contains(&values)
            {
                warnings.push(format!("`{}` takes {values} whole values, and is regressed; if they are classes, add `--classify`", settings.target));
            }
            (None, [train, test].map(Targets::Numbers))
        };

        let scaling =
            |values: &[f64]| if settings.raw { (0.0, 1.0) } else { standardisation(values) };
        let apply = |value: f64, (centre, spread): (f64, f64)| (value - centre) / spread;
        let column =
            |points: &Points, axis: usize| Vec::from_iter(points.iter().map(|point| point[axis]));
        let scalings: Vec<_> =
            (0..train.features.len()).map(|axis| scaling(&column(&train.points, axis))).collect();
        let scaled = |points: &Points| {
            Points::from_fn(scalings.len(), points.count(), |row, axis| {
                apply(points.point(row)[axis], scalings[axis])
            })
        };
        let numbers = train_targets.numbers();
        let of_target = scaling(&train_targets.numbers());
        Ok(Self {
            training_targets: numbers.iter().map(|&value| apply(value, of_target)).collect(),
            only_feature: (train.features.len() == 1)
                .then(|| (train.features[0].clone(), column(&test.points, 0))),
            train: Samples { points: scaled(&train.points), targets: train_targets },
            test: Samples { points: scaled(&test.points), targets: test_targets },
            features: train.features,
            classes,
            warnings,
        })
    }
}

fn classify(
    train: &Dataset,
    test: &Dataset,
    target: &str,
    warnings: &mut Vec<String>,
) -> Result<(Vec<String>, [Targets; 2])> {
    // As numbers, `1` and `1.0` are one class.
    let [train, test] = match (&train.numbers, &test.numbers) {
        (Ok(train), Ok(test)) => [train, test]
            .map(|numbers| numbers.iter().copied().map(hcpinn_problem::format::exact).collect()),
        _ => [train.labels.clone(), test.labels.clone()],
    };
    let known = BTreeSet::from_iter(&train);
    let unseen = BTreeSet::from_iter(test.iter().filter(|label| !known.contains(label)));
    if known.len() + unseen.len() > MOST_CLASSES {
        let error = Error::input(format!("`{target}` has more than {MOST_CLASSES} classes"));
        return Err(error.help("check `--target`; if these are numbers, write them with no units"));
    }
    if known.len() > FEW_VALUES.max(train.len() / 2) {
        warnings.push(format!("most values of `{target}` occur once, yet it is classified; if they are numbers, write them with no units"));
    }
    let plain = |label: &&String| {
        label
            .chars()
            .filter(|c| c.is_alphanumeric() || "+-".contains(*c))
            .collect::<String>()
            .to_lowercase()
    };
    let mut spellings = BTreeMap::new();
    if let Some((first, second)) = known
        .iter()
        .find_map(|label| spellings.insert(plain(label), label).zip(Some(label)))
        .filter(|pair| pair.0.parse::<f64>().is_err())
    {
        warnings.push(format!(
            "`{first}` and `{second}` count as two classes; if they are one, spell them alike"
        ));
    }
    if let Some(first) = unseen.first() {
        warnings.push(format!(
            "the test file has {} classes that the training file lacks, such as `{first}`",
            unseen.len()
        ));
    }
    let classes: Vec<String> = known.into_iter().chain(unseen).cloned().collect();
    let numbered = |labels: &Vec<String>| {
        Targets::Classes(
            labels
                .iter()
                .filter_map(|label| classes.iter().position(|class| class == label))
                .collect(),
        )
    };
    let targets = [&train, &test].map(numbered);
    Ok((classes, targets))
}
