//! Networks that follow a truth, one for each of its roots.

use hcpinn_core::{Math, Real};
use hcpinn_model::{Assessment, Model, NetworkColumns, Unknown};
use hcpinn_problem::error::Result;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, Precision, Role};
use hcpinn_solver::stored;

use crate::fit::{self, Found};
use crate::truth::Truth;
use crate::{Arithmetic, Heading, Origin, Request};

pub struct Function<'a> {
    pub(crate) truth: Truth<'a>,
    pub(crate) networks: Vec<Unknown>,
    /// Whether they are other networks than the model's own.
    pub(crate) is_fitted: bool,
    /// What a search came to, for each.
    pub(crate) found: Vec<Found>,
    pub(crate) estimate: f64,
}

impl<'a> Function<'a> {
    pub fn new(
        model: &'a Model,
        request: &Request,
        math: Math,
        assessment: Assessment,
    ) -> Result<Self> {
        request.check(model)?;
        let truth = Truth::new(model, &request.outputs)?;
        let estimate = truth.estimate(assessment);
        if request.is_searched() {
            let (networks, found) =
                fit::search(&truth, request, math, estimate)?.into_iter().unzip();
            return Ok(Self { truth, networks, is_fitted: true, found, estimate });
        }
        let precision =
            if request.precision == Arithmetic::F64 { Precision::F64 } else { Precision::F32 };
        let fitted = stored::network_for_tiles(model, precision)?;
        let networks = fitted.as_ref().unwrap_or(model).unknowns.to_vec();
        Ok(Self { truth, networks, is_fitted: fitted.is_some(), found: Vec::new(), estimate })
    }

    pub fn inputs(&self) -> Vec<Axis> {
        self.truth
            .inputs
            .iter()
            .map(|&axis| self.truth.model.problem.domain.axes[axis].clone())
            .collect()
    }

    /// The model's, less the inputs that it does not depend on.
    pub fn domain(&self) -> Domain {
        let whole = &self.truth.model.problem.domain;
        let has_all = self.truth.inputs.len() == whole.dimension();
        Domain {
            axes: self.inputs(),
            geometry: whole.geometry,
            shape: whole.shape.clone().filter(|_| has_all),
        }
    }

    pub fn outputs(&self) -> &[String] {
        &self.truth.names
    }

    /// For each point and output: its value, and up to this order its gradient and its Hessian.
    pub fn jets<T: Real>(&self, order: usize, math: Math, points: &Points) -> Vec<T> {
        NetworkColumns::<T>::jet(&self.networks, order, math).evaluate(points)
    }

    pub fn weights(&self) -> usize {
        self.networks.iter().map(|own| own.weights.len()).sum()
    }

    pub fn multiply_adds(&self) -> usize {
        self.networks
            .iter()
            .flat_map(|own| own.architecture.layers())
            .map(|layer| layer.matrix().len())
            .sum()
    }

    pub fn hidden_layers(&self) -> Vec<&[usize]> {
        self.networks.iter().map(|own| own.architecture.hidden()).collect()
    }

    /// The unknowns whose conditions could not be built into it.
    pub fn without_conditions(&self) -> impl Iterator<Item = &str> {
        self.found
            .iter()
            .zip(self.outputs())
            .filter(|found| found.0.drops_conditions)
            .map(|found| found.1.as_str())
    }

    /// The entries of a multilinear table with this error.
    pub fn table_entries(&self, error: f64) -> f64 {
        let points = fit::spread(self.truth.model, self.truth.affordable(2000), 0);
        self.truth.table_entries(error.max(1e-12), &points)
    }

    /// The errors are those on some points, which a search's own may exceed.
    pub(crate) fn heading(&self, origin: Origin, own_error: f64, absolute_error: f64) -> Heading {
        let domain = &self.truth.model.problem.domain;
        Heading {
            origin,
            inputs: self.inputs(),
            outputs: self.truth.names.clone(),
            estimate: self.estimate,
            own_error: self.found.iter().map(|found| found.error).fold(own_error, f64::max),
            absolute_error: self
                .found
                .iter()
                .map(|found| found.error * found.largest)
                .fold(absolute_error, f64::max),
            step: None,
            has_time_and_ranges: domain.time().is_some()
                && domain.axes.iter().any(|axis| axis.role == Role::Parameter),
        }
    }
}
