//! Bytes that the core's `StoredModel` loads.

use std::any::type_name;

use hcpinn_core::{Real, Trial, write_blob};
use hcpinn_problem::error::{Error, Result};

use super::{Exported, dependency_line};
use crate::{Footprint, Surrogate};

pub fn export<T: Real>(surrogate: &Surrogate<T>) -> Result<Exported> {
    let trials = surrogate.outputs.iter().map(|output| {
        let network = output.architecture.with_weights(&output.weights)?;
        Trial::new(output.trial.tape()?.with_math(surrogate.math), network)
    });
    let mut bytes = Vec::new();
    let written = trials.collect::<std::result::Result<Vec<_>, _>>().and_then(|trials| {
        let scratch = trials.iter().map(Trial::scratch_len).max().unwrap_or(0);
        let outside = surrogate.heading.outside;
        Ok((write_blob(&surrogate.ranges, outside, &trials, |part| bytes.extend(part))?, scratch))
    });
    let ([weights, ops, indices], scratch) = written.map_err(|cause| {
        Error::input(format!("this model cannot be a blob: {cause}"))
            .help("use `--to rust` or `--to c`")
    })?;
    let storage = format!(
        "StoredModel<{}, {weights}, {ops}, {indices}>, and a scratch of {scratch} numbers",
        type_name::<T>()
    );
    Ok(Exported {
        footprint: Some(Footprint::of_blob(surrogate, bytes.len(), scratch)),
        usage: vec![("dependency", dependency_line(None)), ("storage", storage)],
        ..Exported::of(vec![("bin", bytes)])
    })
}
