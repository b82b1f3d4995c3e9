//! `hcpinn._native`: converts values at the border, and frees the GIL. `_native.pyi` has the types.
//!
//! Arrays cross as bytes, since the stable ABI of Python 3.10 has no buffers.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use hcpinn::Outside;
use hcpinn::internals::{self, Error, Fault, Given, Input, Points, Request};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

pyo3::import_exception!(hcpinn._errors, InputError);
pyo3::import_exception!(hcpinn._errors, SurroundingsError);

/// A file's name and contents.
type Named = (String, PyBackedBytes);

fn input((name, bytes): Named) -> Input {
    Input { name, bytes: bytes.to_vec() }
}

/// Runs `work` without the GIL.
fn detached<R: Send>(py: Python, work: impl FnOnce() -> Result<R, Error> + Send) -> PyResult<R> {
    py.detach(work).map_err(|error| match error.fault() {
        Fault::Input => InputError::new_err(error.to_string()),
        Fault::Surroundings | Fault::Interrupted => SurroundingsError::new_err(error.to_string()),
    })
}

fn to_bytes<'py>(py: Python<'py>, values: &[f64]) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, size_of_val(values), |bytes| {
        let cells = bytes.as_chunks_mut().0.iter_mut();
        cells.zip(values).for_each(|(cell, value)| *cell = value.to_ne_bytes());
        Ok(())
    })
}

#[pyfunction]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| internals::command(arguments))
}

#[pyclass(frozen)]
struct Solving(internals::Solving);

#[pymethods]
impl Solving {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn new(
        py: Python,
        path: Option<PathBuf>,
        text: String,
        overrides: Vec<String>,
        tables: Vec<Named>,
        weights: Option<ModelFile>,
        max_seconds: Option<f64>,
        threads: Option<usize>,
    ) -> PyResult<Self> {
        detached(py, || {
            let request = Request {
                problem: path.map_or(Given::Text(text), Given::Path),
                overrides,
                tables: tables.into_iter().map(input).collect(),
                weights: weights.map(ModelFile::read).transpose()?,
                max_seconds,
                threads,
            };
            internals::Solving::start(request).map(Self)
        })
    }

    fn wait(&self, py: Python, milliseconds: u64) -> PyResult<Option<Solved>> {
        let solved = detached(py, || self.0.wait(Duration::from_millis(milliseconds)))?;
        Ok(solved
            .map(|solved| (solved.model, solved.summary, solved.report, solved.was_interrupted)))
    }

    fn progress(&self) -> String {
        self.0.progress()
    }

    fn stop(&self) {
        self.0.stop();
    }
}

type Solved = (Vec<u8>, String, String, bool);

/// A model or a state dict.
#[derive(FromPyObject)]
enum ModelFile {
    Memory(Named),
    Path(PathBuf),
}

impl ModelFile {
    fn read(self) -> Result<Input, Error> {
        match self {
            Self::Memory(named) => Ok(input(named)),
            Self::Path(path) => Input::model(&path),
        }
    }
}

#[pyclass(frozen)]
struct Opened(internals::Opened);

#[pymethods]
impl Opened {
    #[new]
    fn new(py: Python, source: ModelFile) -> PyResult<Self> {
        detached(py, || internals::Opened::new(source.read()?).map(Self))
    }

    fn file(&self) -> (&str, &[u8]) {
        (&self.0.file.name, &self.0.file.bytes)
    }

    fn inputs(&self) -> Vec<(String, (f64, f64))> {
        self.0.inputs.clone()
    }

    fn unknowns(&self) -> Vec<String> {
        self.0.unknowns.clone()
    }

    fn has_signals(&self) -> bool {
        self.0.has_signals
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        detached(py, || self.0.save(&path))
    }

    fn mode(&self, py: Python, number: usize) -> PyResult<Self> {
        detached(py, || self.0.mode(number).map(Self))
    }

    fn column(&self, py: Python, expression: &str) -> PyResult<Column> {
        detached(py, || self.0.column(expression).map(Column))
    }

    fn summary(&self, py: Python, threads: Option<usize>) -> PyResult<String> {
        detached(py, || self.0.summary(threads))
    }

    fn picture(&self, py: Python, threads: Option<usize>) -> PyResult<Option<String>> {
        detached(py, || self.0.picture(threads))
    }

    fn kernels<'py>(
        &self,
        py: Python<'py>,
        points: Option<Named>,
        threads: Option<usize>,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let kernels = detached(py, || self.0.kernels(points.map(input), threads))?;
        kernels.iter().map(|entries| to_bytes(py, entries)).collect()
    }
}

#[pyclass(frozen)]
struct Column(internals::Column);

#[pymethods]
impl Column {
    fn stand_ins(&self) -> Vec<Option<f64>> {
        self.0.stand_ins.clone()
    }

    fn is_complex(&self) -> bool {
        self.0.names.len() > 1
    }

    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        points: &[u8],
        outside: Option<&str>,
        threads: Option<usize>,
    ) -> PyResult<(Bound<'py, PyBytes>, [Option<String>; 2])> {
        let outside = match outside {
            Some("clamp") => Outside::Clamp,
            Some("extrapolate") => Outside::Extrapolate,
            _ => Outside::Nan,
        };
        let (values, warnings) = detached(py, || {
            let coordinates = points.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
            self.0.evaluate(
                &Points::new(self.0.stand_ins.len(), coordinates.collect()),
                outside,
                threads,
            )
        })?;
        Ok((to_bytes(py, &values)?, warnings))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Column, Opened, Solving, command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
