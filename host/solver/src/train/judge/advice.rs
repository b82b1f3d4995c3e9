//! What to try after a run that did not converge.

use hcpinn_problem::error::quoted_list;
use hcpinn_problem::{Boundary, Method, Problem};

use crate::method::MOST_TILED_COORDINATES;
use crate::train::Trained;
use crate::train::policy::TUNING;

pub(super) fn what_to_try(problem: &Problem, trained: &Trained) -> String {
    let course = &trained.course;
    let uses_gauss_newton =
        course.history.iter().any(|record| record.method.is_some_and(Method::is_gauss_newton));
    let mut keys = problem.keys_for_one_network();
    keys.extend((!problem.training.adapt).then(|| "training.adapt".into()));
    if course.was_interrupted {
        "go on from this model with `--weights`".into()
    } else if problem
        .training
        .tolerance
        .is_some_and(|tolerance| course.holdout_residual <= tolerance)
    {
        "training stopped at `training.tolerance`; lower it, or remove it".into()
    } else if problem.has_soft_constraints() {
        "remove `trial.constraints`, so that the conditions are built in; or try another `training.penalty`, or more steps".into()
    } else if problem.network.spacing.is_some() && course.holdout_residual > TUNING.plateau {
        "a sum of shortcuts is bounded, and may not reach the solution's size: add shortcuts or width, keep `network.inputs` scaled, or remove `network.shortcuts`".into()
    } else if problem.training.stages.is_some() && !uses_gauss_newton {
        "remove `training.stages` to use the default optimizers, which reach far more digits; or add steps, or change the rate".into()
    } else if trained.overfit > TUNING.overfit {
        format!(
            "the residual is far larger between the training points than on them: try `--set training.points={}`",
            4 * course.points
        )
    } else if problem.trial.iter().any(|trial| !matches!(trial.b, Boundary::Built)) {
        "remove your choice of B: one that does not vanish in proportion to the distance from a face cannot fit a slope there".into()
    } else if course.holdout_residual > TUNING.plateau
        && problem.evolution_axis().is_none()
        && problem.is_nonlinear()
    {
        "a nonlinear equation may have a false minimum, or no solution: \
            give an `a` under [trial] that meets the conditions and has roughly the answer's shape"
            .into()
    } else if let keys @ [_, ..] = &keys[..]
        && problem.domain.coordinates() <= MOST_TILED_COORDINATES
    {
        format!(
            "remove {}, so that `solve` may use tiles; or go on with `--weights`, another `training.seed` or a wider `network.hidden`",
            quoted_list(keys.iter().map(String::as_str))
        )
    } else {
        format!(
            "one network reached its limit of work: {}; or go on from this model with `--weights`",
            problem.training.budget.offer_more_work()
        )
    }
}
