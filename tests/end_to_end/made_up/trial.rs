//! Runs hcpinn on a case, and tells an answer from a failure, a refusal and a crash.

use std::fs::File;
use std::time::{Duration, Instant};

use serde_json::Value as Json;

use super::case::Input;
use super::units::Unit;
use crate::support::{Finished, Scratch, Table};

pub enum Finding {
    BrokenPromise(String),
    NeedlessFailure(String),
}

use Finding::{BrokenPromise, NeedlessFailure};

pub struct Trial {
    pub scratch: Scratch,
    /// Whether a command that does not end is ended.
    pub is_guarded: bool,
}

const GUARD_SECONDS: u64 = 4;

/// A solve with a good verdict.
pub struct Solved<'a> {
    trial: &'a Trial,
    folder: &'static str,
    pub summary: Json,
    /// The relative error that its verdict promises.
    pub promise: f64,
}

impl Trial {
    /// The run, if it ended with 0 or 1.
    fn run(&self, arguments: &[&str]) -> Result<Finished, Finding> {
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|name| File::create(self.scratch.path(name)).unwrap());
        let mut command = self.scratch.command(arguments);
        command.args(["--threads", "1"]).stdout(stdout).stderr(stderr);
        let (mut child, start) = (command.spawn().unwrap(), Instant::now());
        let no_end = || NeedlessFailure(format!("no end: `{}` met the guard", arguments[0]));
        // `--max-seconds` is under test too, and only `solve` has it.
        while self.is_guarded && child.try_wait().unwrap().is_none() {
            if start.elapsed().as_secs() >= GUARD_SECONDS + 6 {
                child.kill().and_then(|()| child.wait()).unwrap();
                return Err(no_end());
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = child.wait().unwrap();
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.scratch.text(name));
        let message = Vec::from_iter(stderr.split_whitespace()).join(" ");
        match status.code() {
            // A solve that was stopped keeps the promise of its verdict too.
            code @ Some(0 | 1 | 130) => Ok(Finished { code, stdout, stderr }),
            Some(2) if !message.is_empty() => Err(NeedlessFailure(format!("refused: {message}"))),
            _ => Err(BrokenPromise(format!("crash: {status}: {message}"))),
        }
    }

    /// Solves in a folder of this name. The inner error is the advice of a `failed` verdict.
    pub fn solve(
        &self,
        folder: &'static str,
        input: &Input,
    ) -> Result<Result<Solved<'_>, String>, Finding> {
        let [problem, out] = ["problem.toml", "out"].map(|name| format!("{folder}/{name}"));
        self.scratch.write(&problem, input.problem());
        for (name, text) in &input.files {
            self.scratch.write(&format!("{folder}/{name}"), text);
        }
        let guard = format!("--max-seconds={GUARD_SECONDS}");
        let mut arguments = vec!["solve", &problem, "--out", &out, "--json"];
        arguments.extend(self.is_guarded.then_some(&*guard));
        let finished = self.run(&arguments)?;
        let summary: Json = serde_json::from_str(&finished.stdout)
            .map_err(|_| BrokenPromise(format!("crash: no summary: {}", finished.stderr)))?;
        let promise = match summary["verdict"].as_str() {
            Some("converged") => 1e-4,
            Some("approximate") => 5e-2,
            _ => return Ok(Err(summary["advice"].to_string())),
        };
        Ok(Ok(Solved { trial: self, folder, summary, promise }))
    }
}

impl Solved<'_> {
    /// What `eval` prints for the rows of `points.csv` or `signals.csv`.
    pub fn eval(&self, rows: &str, flags: &[&str]) -> Result<Table, Finding> {
        let flag = if rows == "signals.csv" { "--signals" } else { "--at" };
        self.eval_with(&[&[flag, &format!("{}/{rows}", self.folder)], flags].concat())
    }

    pub fn eval_with(&self, flags: &[&str]) -> Result<Table, Finding> {
        let model = format!("{}/out/model.safetensors", self.folder);
        let finished = self.trial.run(&[&["eval", &model], flags].concat())?;
        if finished.code == Some(1) {
            return Err(NeedlessFailure(format!("eval failed: {:?}", finished.stderr)));
        }
        Ok(finished.table())
    }

    /// An output and its stated error, scaled.
    pub fn output(&self, unit: Unit) -> Estimate {
        let [value, error] = ["outputs", "output_errors"].map(|key| &self.summary[key][unit.name]);
        Estimate::new(unit, value, error)
    }
}

pub struct Estimate {
    pub value: f64,
    pub error: Option<f64>,
}

impl Estimate {
    pub fn new(unit: Unit, value: &Json, error: &Json) -> Self {
        Self {
            value: unit.to_scaled(value.as_f64().unwrap_or(f64::NAN)),
            error: error.as_f64().map(|error| error / unit.scale),
        }
    }
}
