//! The labelled images that a study classifies.

use std::path::Path;

use hcpinn_analysis::depth::{Samples, Targets};
use hcpinn_problem::error::{Error, Result};

use crate::files::{read_images, sha256};

/// Where Debian's `dataset-fashion-mnist` puts the files.
const DEFAULT_FOLDER: &str = "/usr/share/datasets/fashion-mnist";

pub struct Images {
    pub train: Samples,
    pub test: Samples,
}

impl Images {
    pub fn read(folder: Option<&Path>, is_quick: bool) -> Result<Self> {
        let read = |set| {
            let (points, classes) = read_images(
                folder.unwrap_or(Path::new(DEFAULT_FOLDER)),
                set,
                if is_quick { 100 } else { 1000 },
            )?;
            Ok::<_, Error>(Samples { points, targets: Targets::Classes(classes) })
        };
        let train = read("train")?;
        let test = read("t10k")?;
        if train.points.dimension() != test.points.dimension() {
            return Err(Error::input("the training and the test images differ in size")
                .help("give `--data` a folder with one set"));
        }
        Ok(Self { train, test })
    }

    pub fn hash(&self) -> String {
        let numbers = [&self.train, &self.test]
            .into_iter()
            .flat_map(|set| set.points.iter().flatten().copied().chain(set.targets.numbers()));
        sha256(&Vec::from_iter(numbers.flat_map(f64::to_le_bytes)))
    }
}
