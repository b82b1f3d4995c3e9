//! Networks that follow a reference, one for each of its roots.

use hcpinn_core::{Math, Outside, Real};
use hcpinn_model::{Assessment, Model, NetworkColumns, Unknown};
use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::points::Points;
use hcpinn_problem::{Axis, Domain, Precision, Role, sampling};
use hcpinn_solver::{FitCache, stored};

use crate::fit::{self, Found};
use crate::probes::spread;
use crate::reference::Reference;
use crate::{Arithmetic, Heading, Integers, Origin, OutputError, Request};

const GOLDEN_POINTS: usize = 3;
/// A local search may end below a maximum by this share.
const SHORT_OF_A_MAXIMUM: f64 = 0.01;

pub struct Function<'a> {
    pub(crate) reference: Reference<'a>,
    pub(crate) networks: Vec<Unknown>,
    /// Whether they are other networks than the model's own.
    pub(crate) is_fitted: bool,
    /// What a search came to, for each.
    pub(crate) found: Vec<Found>,
    /// Those of each, in the arithmetic that was asked for.
    pub errors: Vec<OutputError>,
    /// The networks as a whole model, where they were fitted to tiles with no search.
    pub fitted_model: Option<Model>,
    pub(crate) outside: Outside,
}

impl<'a> Function<'a> {
    pub fn new(
        model: &'a Model,
        request: &Request,
        math: Math,
        assessment: Assessment,
        cache: &dyn FitCache,
    ) -> Result<Self> {
        request.check(model)?;
        let reference = Reference::new(model, &request.outputs, assessment)?;
        request.bounds(&reference.names, &reference.errors)?;
        let is_wide = request.precision == Arithmetic::F64;
        let (networks, found, fitted_model) = if request.is_searched() {
            let (networks, found) =
                fit::search(&reference, request, math, cache)?.into_iter().unzip();
            (networks, found, None)
        } else {
            let precision = if is_wide { Precision::F64 } else { Precision::F32 };
            let fitted = stored::network_for_tiles(model, precision, cache)?;
            (fitted.as_ref().unwrap_or(model).networks().to_vec(), Vec::<Found>::new(), fitted)
        };
        let error = |(root, network): (usize, &Unknown)| {
            let (of_export, place) = match found.get(root) {
                Some(found) => (found.error, found.place.clone()),
                None if is_wide => measured::<f64>(&reference, root, network, math),
                None => {
                    let (error, place) = measured::<f32>(&reference, root, network, math);
                    (error + reference.last_digit(root, Arithmetic::F32), place)
                }
            };
            OutputError { of_export, place: Some(place), ..reference.errors[root] }
        };
        Ok(Self {
            errors: networks.iter().enumerate().map(error).collect(),
            is_fitted: request.is_searched() || fitted_model.is_some(),
            outside: request.outside(),
            reference,
            networks,
            found,
            fitted_model,
        })
    }

    pub fn inputs(&self) -> Vec<Axis> {
        self.reference.axes.clone()
    }

    /// The model's, less the inputs that it does not depend on, and with an end to each unbounded axis.
    pub fn domain(&self) -> Domain {
        let whole = &self.reference.model.problem.domain;
        let has_all = self.reference.inputs.len() == whole.dimension();
        Domain {
            axes: self.inputs().into_iter().map(|axis| Axis { open: None, ..axis }).collect(),
            geometry: whole.geometry,
            shape: whole.shape.clone().filter(|_| has_all),
        }
    }

    pub fn outputs(&self) -> &[String] {
        &self.reference.names
    }

    /// For each point and output: its value, and up to this order its gradient and its Hessian.
    pub fn jets<T: Real>(&self, order: usize, math: Math, points: &Points) -> Vec<T> {
        NetworkColumns::<T>::jet(&self.networks, order, math).evaluate(points)
    }

    /// It must have been made for fixed point.
    pub fn integers(&self) -> Result<Integers> {
        let codes = self.found.iter().map(|found| found.code.as_ref()).collect::<Option<Vec<_>>>();
        let error = Error::input("this function is too steep for integers")
            .help("shorten its ranges, or use `--precision f32`");
        Ok(Integers::of(&self.inputs(), &codes.ok_or(error)?))
    }

    /// Those of an export's self-test.
    pub(crate) fn golden_points(&self) -> Points {
        let domain = &self.reference.model.problem.domain;
        self.reference.projected(&sampling::held_out(domain, GOLDEN_POINTS))
    }

    pub fn weights(&self) -> usize {
        self.networks
            .iter()
            .map(|network| network.weights.len())
            .chain(self.found.iter().map(|it| it.folded[0]))
            .sum()
    }

    pub fn multiply_adds(&self) -> usize {
        self.networks
            .iter()
            .flat_map(|network| network.architecture.layers())
            .map(|layer| layer.matrix().len())
            .chain(self.found.iter().map(|it| it.folded[1]))
            .sum()
    }

    pub fn hidden_layers(&self) -> Vec<&[usize]> {
        self.networks.iter().map(|network| network.architecture.hidden()).collect()
    }

    /// The unknowns whose conditions could not be built into it.
    pub fn without_conditions(&self) -> impl Iterator<Item = &str> {
        self.found
            .iter()
            .zip(self.outputs())
            .filter(|(found, _)| found.drops_conditions)
            .map(|(_, name)| name.as_str())
    }

    /// The entries of a multilinear table with this error.
    pub fn table_entries(&self, error: f64) -> f64 {
        let points = spread(self.reference.model, self.reference.affordable(2000), 0);
        self.reference.table_entries(error.max(1e-12), &points)
    }

    pub fn heading(&self, origin: Origin) -> Heading {
        let domain = &self.reference.model.problem.domain;
        let probes = self.reference.projected(&self.reference.probes.points);
        let has_a_jump = self.networks.iter().enumerate().any(|(root, network)| {
            self.reference.counted(root, &network.trial).at_a_jump(&probes).contains(&true)
        });
        Heading {
            has_a_jump,
            has_a_shape: self.domain().shape.is_some() && domain.mesh().is_none(),
            origin,
            inputs: self.inputs(),
            outputs: self.reference.names.clone(),
            errors: self.errors.clone(),
            outside: self.outside,
            step: None,
            has_time_and_ranges: domain.time().is_some()
                && domain.axes.iter().any(|axis| axis.role == Role::Parameter),
        }
    }
}

/// The largest error of a network that no search has checked, and where it is.
fn measured<T: Real>(
    reference: &Reference,
    root: usize,
    network: &Unknown,
    math: Math,
) -> (f64, String) {
    let values = |points: &Points| fit::in_floats::<T>(network, math, points);
    let misses = reference.check(root, &network.trial, values);
    let points = reference.for_rounding(root, &network.trial);
    let pairs =
        values(&points).into_iter().zip(fit::in_floats::<f64>(network, Math::Exact, &points));
    let rounding = pairs.map(|(found, exact)| (found - exact).abs()).fold(0.0, f64::max);
    let unseen = fit::UNSEEN_ROUNDING * rounding / reference.errors[root].scale;
    (misses.largest + unseen.max(SHORT_OF_A_MAXIMUM * misses.largest), misses.place)
}
