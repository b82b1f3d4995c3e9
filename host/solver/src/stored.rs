//! From a stored model back to networks that the engine can work on.

use hcpinn_model::{Architecture, Assessment, Kind, Model, Networks, Weighted, Weights};
use hcpinn_problem::error::{Error, Result, Text};
use hcpinn_problem::format::name_of;
use hcpinn_problem::ids::Each;
use hcpinn_problem::{ACTIVATIONS, Inputs, PointSource, Precision, Problem};

use crate::trial::{Part, Trial};

pub use crate::surrogate::{
    for_tiles as network_for_tiles, on_tiles as points_on_tiles, size_of_network,
};
use crate::{FitCache, NoCache, solve, state_dict, surrogate, train};

/// The assessment that a model has stored, or else a new one.
pub fn assessment(model: &Model) -> Result<Assessment> {
    if let Some(stored) = model.assessment {
        return Ok(stored);
    }
    let (problem, trial, networks) = reopen(model, &[])?;
    Ok(train::judge_as_they_are(&problem, &trial, networks)?.assessment())
}

/// The problem, the stored trial function and the networks, for the engine to work on. For tiles, those of a network fitted to them.
pub fn reopen(model: &Model, overrides: &[String]) -> Result<(Problem, Trial, Weighted)> {
    reopen_with(model, overrides, &NoCache)
}

pub fn reopen_with(
    model: &Model,
    overrides: &[String],
    cache: &dyn FitCache,
) -> Result<(Problem, Trial, Weighted)> {
    if model.problem.beyond_one_network().is_some() {
        model.problem.check_jumps()?;
    }
    if let Some(fitted) = surrogate::for_tiles(model, Precision::F64, cache)? {
        return reopen(&fitted, overrides);
    }
    if let Some(fixed) =
        overrides.iter().find(|assignment| !assignment.trim_start().starts_with("training"))
    {
        let error =
            Text::standalone("--set", fixed).place.error("a model's problem and network are fixed");
        return Err(error.help("only keys under `training` can be set here; for the others, give the problem file and `--weights`"));
    }
    let mut problem = Problem::from_document(model.problem.document.clone().with(overrides)?)?;
    // A model does not keep the conditions' units, which its Kr needs if it has their rows.
    let soft = problem.has_soft_constraints().then(|| Trial::build(&problem)).transpose()?;
    problem.scope.graph.set_fitted(model.problem.fitted_values());
    if let PointSource::File(path) = &problem.training.points
        && !matches!(&model.problem.training.points, PointSource::File(stored) if stored.value == path.value)
    {
        let error = path.place.error("a model has no folder for this path to start from");
        return Err(error.help("give the points with `--at`"));
    }
    let Kind::Networks { unknowns, residual_units } = &model.kind else {
        unreachable!("networks were fitted to any tiles")
    };
    let found = unknowns.map(|unknown| problem.graph().decompile(&unknown.trial));
    let mut trial = Trial::without_parts(&problem)?;
    for (unknown, found) in unknowns.iter().zip(&found) {
        let network = trial.features.push(found[2..].to_vec());
        trial.parts.push(Part { a: found[0], b: found[1], network, scale: unknown.scale });
    }
    trial.units = residual_units.clone();
    trial.imposed_units = soft.map_or(trial.imposed_units, |built| built.imposed_units);
    Ok((problem, trial, weighted(model)))
}

fn weighted(model: &Model) -> Weighted {
    let each = model.networks().iter().map(|unknown| unknown.architecture.clone()).collect();
    let weights = model.networks().iter().flat_map(|unknown| &unknown.weights).copied();
    let networks = Networks { each, fitted: model.problem.fitted.len() };
    (networks, weights.chain(model.problem.fitted_weights()).collect())
}

/// The networks in a model or in a bare state dict, as a start for training on `problem`. Tiles give one only if the problem that they solved suits it.
pub fn read_start(
    bytes: &[u8],
    name: &str,
    problem: &Problem,
    trial: &mut Trial,
) -> Result<Option<Weighted>> {
    let file = Weights::read(bytes, name, problem)?;
    if file.networks.is_empty() {
        if let Some(network) = file.model.as_ref().and_then(solve::deferred_network) {
            return read_start(&network.to_bytes(), name, problem, trial);
        }
        trial.start_warnings = vec![
            "`--weights` holds tiles, which are not gone on from, so this solve starts afresh"
                .into(),
        ];
        return Ok(None);
    }
    let mismatch = |what: String, help: String| {
        Err(Error::input(format!("the network in `{name}` {what}")).help(help))
    };
    let mut networks = Networks { each: Each::default(), fitted: problem.fitted.len() };
    let mut weights = Vec::new();
    let spacing = file.model.as_ref().and_then(|model| model.networks()[0].architecture.spacing);
    if spacing != problem.network.spacing {
        return match spacing {
            Some(spacing) => mismatch(
                format!("has a shortcut after every {spacing} of its layers"),
                "give [network] the `shortcuts`, `spacing` and `hidden` that it was trained with"
                    .into(),
            ),
            None => mismatch(
                "has no shortcuts".into(),
                "remove `network.shortcuts` and `network.spacing`".into(),
            ),
        };
    }
    for ((mut sizes, stored), features) in file.networks.into_iter().zip(&trial.features) {
        sizes.extend(spacing.map(|_| 1));
        if sizes.last() != Some(&1) {
            return mismatch(
                "does not end in one output".into(),
                "its last layer must have one neuron".into(),
            );
        }
        let found = Architecture { sizes, activation: problem.network.activation, spacing };
        networks.each.push(found.clone());
        if found.sizes[0] != features.len() {
            let help = format!(
                "this problem needs one with {}: one for each coordinate and ranged parameter, and one more for each axis with a flux or a period",
                features.len()
            );
            return mismatch(format!("has {} inputs", found.sizes[0]), help);
        }
        if found.hidden() != problem.network.hidden.as_deref().unwrap_or(networks.hidden()) {
            return mismatch(format!("has hidden layers {:?}", found.hidden()), "remove `network.hidden`, or make it the same; a system's networks all have the same layers".into());
        }
        weights.extend(stored);
    }
    weights.extend(problem.fitted_weights());
    let Some(model) = file.model else {
        trial.start_warnings = state_dict::keep_function(problem, trial, &networks, &mut weights);
        return Ok(Some((networks, weights)));
    };
    let settings = |problem: &Problem| {
        [
            ("activation", name_of(problem.network.activation, ACTIVATIONS)),
            ("inputs", name_of(problem.network.inputs, Inputs::NAMES)),
        ]
    };
    if let Some(((key, stored), _)) =
        settings(&model.problem).into_iter().zip(settings(problem)).find(|(a, b)| a != b)
    {
        return mismatch(
            format!("was trained with `{key} = \"{stored}\"`"),
            format!("add `--set network.{key}={stored}`"),
        );
    }
    carry_over(&model, problem, trial, &networks, &mut weights);
    Ok(Some((networks, weights)))
}

/// Gives the weights the model's B·N and its fitted values, as other parameters may have changed their units.
fn carry_over(
    model: &Model,
    problem: &Problem,
    trial: &mut Trial,
    networks: &Networks,
    weights: &mut [f64],
) {
    for (stored, part) in model.networks().iter().zip(trial.parts.iter_mut()) {
        if networks.spacing().is_none() {
            networks.scale_output(weights, part.network, stored.scale / part.scale);
        } else if part.scale != stored.scale {
            // Shortcuts have no output layer to take up the change.
            part.b = problem.graph().scale(stored.scale, part.unscaled_b(problem.graph()));
            part.scale = stored.scale;
        }
    }
    for (weight, fitted) in weights[networks.fitted_weights()].iter_mut().zip(&problem.fitted) {
        let stored =
            model.problem.fitted.iter().position(|stored| stored.name.value == fitted.name.value);
        *weight =
            stored.map_or(*weight, |index| model.problem.graph().fitted_value(index) / fitted.unit);
    }
}
