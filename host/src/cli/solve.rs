//! `hcpinn solve`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use serde_json::json;

use super::progress::Progress;
use super::solve_files::{self, OUTPUTS};
use super::{Exit, console};
use crate::error::Result;
use crate::files::{self, Folder, Input, Run};
use crate::model;
use crate::points::Points;
use crate::problem::{PointSource, Problem};
use crate::train::{self, Setup, Solution, Verdict};
use crate::trial::Trial;

/// Train a network on a problem, and write the model, the solution and a report
#[derive(Args)]
#[command(
    after_help = "Example:\n  hcpinn solve examples/diffusion2d.toml --set training.seed=3 --require converged"
)]
pub struct Solve {
    /// A problem file (TOML)
    problem: PathBuf,
    /// Start from a model, or from the state dict of a PyTorch nn.Sequential
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Exit with 1 unless the verdict is at least this
    #[arg(long, value_name = "VERDICT", default_value = "approximate")]
    require: Verdict,
    /// Override a key of the problem file; repeatable
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// The folder for the results [default: out/PROBLEM-solve]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print summary.json, and nothing else, on standard output
    #[arg(long)]
    json: bool,
}

impl Solve {
    pub(super) fn run(self, quiet: bool) -> Result<Exit> {
        let started = Instant::now();
        let problem_file = Input::problem(&self.problem)?;
        let problem = Problem::parse(&problem_file.text()?, &self.overrides)?;
        let trial = Trial::build(&problem)?;
        let (points_file, points) = self.read_points(&problem)?.unzip();
        let weights_file = self.weights.as_deref().map(Input::model).transpose()?;
        let start = weights_file
            .as_ref()
            .map(|file| model::read_start(&file.bytes, &file.name, &problem, &trial))
            .transpose()?;
        let setup = Setup::new(&problem, start, points);

        let name = self.problem.file_stem().unwrap_or_default().to_string_lossy();
        let out =
            self.out.clone().unwrap_or_else(|| Path::new("out").join(format!("{name}-solve")));
        let inputs = [
            ("input.toml", Some(&problem_file)),
            ("input.csv", points_file.as_ref()),
            ("input.safetensors", weights_file.as_ref()),
        ];
        let inputs = inputs.into_iter().filter_map(|(copy, file)| Some((copy, file?))).collect();
        let training = train::prepare(&problem, &trial, setup)?;
        let progress = Progress::start(quiet);
        let folder = Folder::claim(&out, Run { command: "solve", inputs, outputs: &OUTPUTS })?;
        let solution = training.solve(&progress);
        drop(progress);

        let settings = json!({ "name": name, "set": self.overrides, "resolved": solve_files::resolved_settings(&problem, &solution) });
        let outputs = solve_files::render(&name, problem, &trial, &solution, started)?;
        folder.commit(settings, &outputs.files)?;

        solution.warnings().for_each(console::warn);
        if self.json {
            console::print(outputs.summary.as_bytes())?;
        } else if !quiet {
            console::print(describe(&solution, &out, started).as_bytes())?;
        }
        Ok(self.exit(&solution, quiet))
    }

    fn read_points(&self, problem: &Problem) -> Result<Option<(Input, Points)>> {
        let PointSource::File(path) = &problem.training.points else { return Ok(None) };
        let file = Input::table(&self.problem.with_file_name("").join(&path.value)).map_err(|error| {
            error.at(&path.place).help("give a number of points, or the path of a CSV file from the problem file's folder")
        })?;
        let mut count = 0;
        let points = files::read_points(&file.text()?, &problem.domain.names(), |point, row| {
            count += 1;
            if count > PointSource::MOST {
                return Err(row()
                    .error(format!("there are more than {} training points", PointSource::MOST))
                    .help("keep fewer rows"));
            }
            let Some(how) = problem.domain.describe_outside(point) else { return Ok(()) };
            Err(row()
                .error("a training point lies outside the domain")
                .label(how)
                .help("remove it, or check its units against [domain]"))
        })?;
        Ok(Some((file, points)))
    }

    fn exit(&self, solution: &Solution, quiet: bool) -> Exit {
        let verdict = solution.judgement.verdict;
        if solution.trained.was_interrupted {
            return Exit::Interrupted;
        }
        if verdict >= self.require {
            return Exit::Done;
        }
        if quiet || self.json || verdict != Verdict::Failed {
            let advice = solution.judgement.advice.as_deref().unwrap_or_default();
            console::tell(&format!(
                "error: the verdict is `{}`\n  = help: {advice}",
                verdict.name()
            ));
        }
        Exit::CheckFailed
    }
}

fn describe(solution: &Solution, out: &Path, started: Instant) -> String {
    let verdict = solution.judgement.verdict;
    let mut rows = solution.facts();
    rows.push(("time", format!("{:.2} s", started.elapsed().as_secs_f64())));
    rows.push(("model", out.join(OUTPUTS[0]).display().to_string()));
    rows.push(("report", out.join(OUTPUTS[4]).display().to_string()));
    rows.extend(solution.judgement.advice.clone().map(|advice| ("what to try", advice)));
    let rows: String = rows.iter().map(|(name, value)| format!("  {name:<19}{value}\n")).collect();
    format!("{}: {}\n{rows}", verdict.name(), verdict.meaning())
}
