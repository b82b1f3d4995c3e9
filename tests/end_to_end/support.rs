//! A scratch folder to run the command in, and readers for what it writes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

use serde_json::Value as Json;
use tempfile::TempDir;

/// A path from the repository's root.
pub fn path(relative: &str) -> String {
    format!("{}/../{relative}", env!("CARGO_MANIFEST_DIR"))
}

pub fn example(name: &str) -> String {
    path(&format!("examples/{name}.toml"))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(path(""));
    // Some build scripts watch what Cargo sets for a running test, and would start everything anew.
    for (name, _) in std::env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Cargo builds no other package's binary for a test, so it is asked to here.
fn build(flags: &[&str]) -> PathBuf {
    let built = cargo().args(["build", "--locked", "--message-format=json"]).args(flags).output();
    let built = Finished::from(built.unwrap()).exits(0);
    let messages = built.stdout.lines().map(|line| serde_json::from_str::<Json>(line).unwrap());
    let mut of_hcpinn = messages.filter(|message| message["target"]["name"] == "hcpinn");
    of_hcpinn.find_map(|message| message["executable"].as_str().map(PathBuf::from)).unwrap()
}

/// It checks for overflow. Asking for this test too gives each dependency the features that the
/// tests were built with, so that none is compiled again.
pub fn debug_binary() -> PathBuf {
    build(&["--workspace", "--bin=hcpinn", "--test=end-to-end"])
}

/// The release build, unless `HCPINN_BINARY` has the full path of another.
pub static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    std::env::var_os("HCPINN_BINARY").map_or_else(|| build(&["--release"]), PathBuf::from)
});

/// The paths that this processor runs, as the refusal of an unknown one lists them.
pub fn simd_paths() -> Vec<String> {
    let refusal = Command::new(&*BINARY)
        .args(["solve", "none.toml"])
        .env("HCPINN_ISA", "none")
        .output()
        .unwrap()
        .stderr;
    let refusal = String::from_utf8(refusal).unwrap();
    let list = refusal.split_once("choose from").unwrap().1;
    list.split('`').skip(1).step_by(2).map(Into::into).collect()
}

pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Json {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> Table {
        Table::parse(&self.text(name))
    }

    /// The names in a folder, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&*BINARY);
        command.args(arguments).current_dir(&self.0).env_remove("HCPINN_ISA");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        self.command(arguments).output().unwrap().into()
    }

    /// For long work whose threads are not what is tested. The tests fill the cores already, and a
    /// second thread would double the cost by polling for the first.
    pub fn run_on_one_thread(&self, arguments: &[&str]) -> Finished {
        self.run(&[arguments, &["--threads", "1"]].concat())
    }

    /// Solves into `out`, with `--set` for each override, and returns the summary.
    pub fn solve(&self, problem: &str, overrides: &[&str]) -> Json {
        let arguments = [&["solve", problem, "--out", "out", "--json"], &sets(overrides)[..]];
        self.run_on_one_thread(&arguments.concat()).json()
    }

    /// The same for the text of a problem.
    pub fn solve_text(&self, text: &str, overrides: &[&str]) -> Json {
        self.write("p.toml", text);
        self.solve("p.toml", overrides)
    }

    /// Asserts that the text of a problem is refused as bad input, with these words.
    #[track_caller]
    pub fn refuses(&self, text: &str, words: &str) {
        self.write("p.toml", text);
        self.run(&["solve", "p.toml", "--out", "refused"]).exits(2).says(words);
    }

    /// One column of the model in `out`, at a point such as `x=0.5,t=2`.
    pub fn at(&self, point: &str, column: &str) -> f64 {
        self.eval(["--at", point], &[column]).0[1].last().unwrap().parse().unwrap()
    }

    /// Columns of the model in `out`, at the points that these flags give.
    pub fn eval(&self, points: [&str; 2], columns: &[&str]) -> Table {
        let columns = Vec::from_iter(columns.iter().flat_map(|&column| ["--column", column]));
        self.run(&[&["eval", "out/model.safetensors"], &points[..], &columns].concat()).table()
    }
}

pub fn sets<'a>(overrides: &[&'a str]) -> Vec<&'a str> {
    overrides.iter().flat_map(|&assignment| ["--set", assignment]).collect()
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Finished {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{:.2000}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "no `{words}` in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{}", self.stderr))
    }

    #[track_caller]
    pub fn table(self) -> Table {
        Table::parse(&self.exits(0).stdout)
    }
}

/// The rows of a CSV file, its header among them.
pub struct Table(pub Vec<Vec<String>>);

impl Table {
    pub fn parse(text: &str) -> Self {
        let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        Self(
            reader
                .into_records()
                .map(|row| row.unwrap().iter().map(Into::into).collect())
                .collect(),
        )
    }

    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::parse(&fs::read_to_string(path).unwrap())
    }

    /// The numbers of a table with no header, row by row.
    pub fn entries(&self) -> Vec<f64> {
        self.0.concat().iter().map(|cell| cell.parse().unwrap()).collect()
    }

    #[track_caller]
    pub fn cells(&self, name: &str) -> Vec<&str> {
        let column = self.0[0].iter().position(|cell| cell == name);
        let column = column.unwrap_or_else(|| panic!("no `{name}` in {:?}", self.0[0]));
        self.0[1..].iter().map(|row| row[column].as_str()).collect()
    }

    #[track_caller]
    pub fn numbers(&self, name: &str) -> Vec<f64> {
        self.cells(name).into_iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

/// Asserts that a summary has the verdict `converged`, and an error under a target.
#[track_caller]
pub fn assert_converged(summary: &Json, target: f64) {
    assert_eq!(summary["verdict"], "converged", "{summary:#}");
    assert!(number(&summary["relative_l2_error"]) < target, "{summary:#}");
}

/// Asserts that each output is within its estimated error of the reference, and that this error is
/// under a share of the reference.
#[track_caller]
pub fn assert_outputs(summary: &Json, expected: &[(&str, f64)], share: f64) {
    for &(name, reference) in expected {
        let [value, error] = ["outputs", "output_errors"].map(|key| number(&summary[key][name]));
        let is_within = (value - reference).abs() <= error + 1e-14 * reference.abs();
        assert!(
            is_within && error < share * reference.abs(),
            "{name} is not {reference}: {summary:#}"
        );
    }
}

#[track_caller]
pub fn assert_warns(summary: &Json, words: &str) {
    assert!(summary["warnings"].to_string().contains(words), "no `{words}` in {summary:#}");
}

pub fn relative_error(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let missed: f64 = found.iter().zip(expected).map(|(a, b)| (a - b) * (a - b)).sum();
    (missed / expected.iter().map(|b| b * b).sum::<f64>()).sqrt()
}

#[track_caller]
pub fn number(json: &Json) -> f64 {
    json.as_f64().unwrap_or_else(|| panic!("{json} is not a number"))
}

/// Asserts that the values agree to `tolerance` times the largest expected one.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    let allowed = tolerance * expected.iter().fold(0.0, |largest, x| x.abs().max(largest));
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!((found - expected).abs() <= allowed, "entry {index}: {found}, not {expected}");
    }
}
