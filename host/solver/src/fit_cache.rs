//! Where a network that was fitted to a model is kept, so that it need not be fitted again.

use hcpinn_model::Model;

/// `settings` must tell apart any two fits to one model that could end differently.
pub trait FitCache {
    fn read(&self, model: &Model, settings: &str) -> Option<Vec<f64>>;
    fn write(&self, model: &Model, settings: &str, numbers: &[f64]);
}

pub struct NoCache;

impl FitCache for NoCache {
    fn read(&self, _: &Model, _: &str) -> Option<Vec<f64>> {
        None
    }

    fn write(&self, _: &Model, _: &str, _: &[f64]) {}
}
