//! The options of `depth`, as run.json records them.

use hcpinn_analysis::depth::{Lessons, Scaling};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Settings {
    pub name: String,
    pub target: String,
    pub classify: bool,
    pub raw: bool,
    pub width: Option<usize>,
    pub shortcuts: Option<usize>,
    pub spacing: usize,
    pub scaling: Scaling,
    pub wide: usize,
    pub activation: String,
    pub paper_init: bool,
    pub lessons: Lessons,
    pub seed: u64,
}
