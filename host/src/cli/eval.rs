//! `hcpinn eval`.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args};
use hcpinn_chip::{Arithmetic, Function, Origin, Request, chosen};
use hcpinn_core::{Math, Outside, Real};
use hcpinn_model::{Admitted, Columns, Model};
use hcpinn_problem::error::{Error, Place, Result, Text};
use hcpinn_problem::expr::Geometry;
use hcpinn_problem::points::Points;
use hcpinn_problem::{Domain, Precision, sampling};
use hcpinn_solver::{AnyColumns, stored};

use super::chip::Chip;
use super::{Exit, console, inline};
use crate::files::{self, CacheFolder, Input};
use crate::paraview;
use crate::runs::{export, signals};

/// Evaluate a model, or any expression in its solution, as CSV on standard output or for ParaView
#[derive(Args)]
#[command(
    group = ArgGroup::new("points").required(true),
    after_help = "Example:\n  hcpinn eval out/diffusion2d-solve/model.safetensors --grid 11 --column u --column u_x"
)]
pub struct Eval {
    /// A model.safetensors that `solve` wrote
    model: PathBuf,
    /// A CSV file with a column for each coordinate and ranged parameter; or one point, as in x=0.5,t=2
    #[arg(long, group = "points", value_name = "CSV")]
    at: Option<PathBuf>,
    /// An even grid with N points along each axis, or as in x=101,t=5; faces included, less those outside a shape
    #[arg(long, group = "points", value_name = "N")]
    grid: Option<String>,
    /// For a model with signals: a CSV file with `t` and each signal, each row held until the next
    #[arg(long, group = "points", value_name = "CSV")]
    signals: Option<PathBuf>,
    /// Which mode of an eigenproblem, counted from 1 [default: 1]
    #[arg(long, value_name = "N")]
    mode: Option<usize>,
    /// An expression such as `u_x` or `-k*u_x`, an output, or `residual`; repeatable [default: the unknowns]
    #[arg(long = "column", value_name = "EXPR", allow_hyphen_values = true)]
    columns: Vec<String>,
    /// The precision to evaluate in
    #[arg(long, default_value = "f64", value_parser = super::choices::precision())]
    precision: Arithmetic,
    #[command(flatten, next_help_heading = "To get the bits of an export with these flags")]
    chip: Chip,
    /// The format; `vtk` is for ParaView, and needs --grid and --out
    #[arg(long, value_name = "FORMAT", default_value = "csv", value_parser = ["csv", "vtk"])]
    to: String,
    /// With `--to vtk`: the file, NAME.vtu; or NAME.pvd for a series over time, modes or a range
    #[arg(long, value_name = "FILE", required_if_eq("to", "vtk"))]
    out: Option<PathBuf>,
    #[arg(from_global)]
    quiet: bool,
}

impl Eval {
    pub(super) fn run(self) -> Result<Exit> {
        let input = Input::model(&self.model)?;
        let model = Model::from_bytes(&input.bytes, &input.name)?;
        let model =
            self.mode.map(|number| model.numbered_mode(number)).transpose()?.unwrap_or(model);
        model.warnings_for_use().iter().for_each(|warning| console::warn(warning));
        if model.problem.signals.is_some() && self.signals.is_none() {
            model.check_field()?;
            console::warn(
                "this is where the solution settles with its signals held for ever; for its course in time, use `--signals`",
            );
        }
        if let Some(out) = &self.out {
            return self.write_vtk(&model, out);
        }
        let request = self.chip.request(self.precision);
        if let Some(log) = &self.signals {
            return self.print_course(&model, log, request).map(|()| Exit::Done);
        }
        match self.precision {
            Arithmetic::F32 if model.interpolants().is_some() => {
                self.print_function(&model, request)
            }
            _ if request.is_searched() || request.step.is_some() => {
                self.print_function(&model, request)
            }
            Arithmetic::F32 => self.print_in_f32(&model, &request),
            _ => self.print_in_f64(&model),
        }?;
        Ok(Exit::Done)
    }

    fn write_vtk(&self, model: &Model, out: &Path) -> Result<Exit> {
        let Some(grid) = self.grid.as_deref().filter(|_| self.to == "vtk") else {
            return Err(Error::input("`--out` needs both `--to vtk` and `--grid`").help(
                "CSV goes to standard output; for a file of it, end the call with `> FILE`",
            ));
        };
        model.check_field()?;
        let counts = inline::grid(grid, &model.problem.domain)?;
        let columns =
            self.columns.iter().map(|column| Text::standalone("--column", column.trim())).collect();
        if self.chip.request(self.precision).is_searched() {
            return Err(Error::input("ParaView gets the model itself, and no export of it")
                .help("leave out `--precision fixed`, `--smallest` and `--output`; an output can be a `--column`"));
        }
        let precision =
            if self.precision == Arithmetic::F32 { Precision::F32 } else { Precision::F64 };
        let request = paraview::Request { counts, columns, precision, out };
        let written = paraview::write(model, &request, &CacheFolder::beside(&self.model))?;
        written.warnings.iter().for_each(|warning| console::warn(warning));
        if !self.quiet {
            console::print(format!("{}\n", written.path.display()).as_bytes())?;
        }
        Ok(Exit::Done)
    }

    fn names(&self) -> Vec<String> {
        self.columns.iter().map(|column| column.trim().to_owned()).collect()
    }

    /// A chip has the network that is fitted to tiles, and never the tiles themselves.
    fn print_in_f32(&self, model: &Model, request: &Request) -> Result<()> {
        // A mistake in a column should not wait for the fit.
        Columns::<f32>::new(model, &self.texts(model))?;
        let function = exported(model, request, &self.model)?;
        let (names, columns) = Columns::<f32>::new(
            function.fitted_model.as_ref().unwrap_or(model),
            &self.texts(model),
        )?;
        self.print(&function.domain(), &names, |points| columns.evaluate(points))
    }

    fn texts(&self, model: &Model) -> Vec<Text> {
        let names = Some(self.names()).filter(|names| !names.is_empty());
        let names = names.unwrap_or_else(|| model.problem.unknowns().to_vec());
        names.iter().map(|name| Text::standalone("--column", name)).collect()
    }

    /// Columns that depend on ranges alone need no other inputs. With a field, any others are still read and printed if they are there.
    fn print_in_f64(&self, model: &Model) -> Result<()> {
        let (columns, domain) =
            (AnyColumns::new(model, &self.texts(model))?, &model.problem.domain);
        let needed = Vec::from_iter((0..domain.dimension()).filter(|&input| columns.needs[input]));
        let has_begun = Cell::new(false);
        let print_all = || {
            self.print(domain, &columns.names, |points| {
                has_begun.set(true);
                columns.evaluate(points)
            })
        };
        let print_ranges = || {
            let (axes, centre) = (
                needed.iter().map(|&input| domain.axes[input].clone()).collect(),
                sampling::centre(domain),
            );
            self.print(
                &Domain { axes, geometry: Geometry::Cartesian, shape: None },
                &columns.names,
                |points| {
                    let value = |row: usize, input: usize| {
                        needed
                            .binary_search(&input)
                            .map_or(centre.point(0)[input], |at| points.point(row)[at])
                    };
                    columns.evaluate(&Points::from_fn(domain.dimension(), points.count(), value))
                },
            )
        };
        match needed.first().is_some_and(|&first| first >= domain.coordinates()) {
            true if model.interpolants().is_some() => print_ranges(),
            true if self.at.is_some() => print_all()
                .or_else(|error| if has_begun.get() { Err(error) } else { print_ranges() }),
            _ => print_all(),
        }?;
        columns.doubt.get().into_iter().for_each(|doubt| console::warn(doubt));
        Ok(())
    }

    /// The values of an export. Its columns can only be what it exports.
    fn print_function(&self, model: &Model, mut request: Request) -> Result<()> {
        if request.outputs.is_empty() && chosen(&self.names(), model.problem.unknowns()).is_err() {
            request.outputs = self.names();
        }
        let function = exported(model, &request, &self.model)?;
        let picked = Picked::new(&self.names(), function.outputs())?;
        let domain = function.domain();
        match request.precision {
            Arithmetic::F32 => self.print(&domain, &picked.names, |points| {
                picked.of(&function.jets::<f32>(0, Math::Exact, points))
            }),
            Arithmetic::F64 => self.print(&domain, &picked.names, |points| {
                picked.of(&function.jets::<f64>(0, Math::Exact, points))
            }),
            Arithmetic::Fixed => {
                let integers = function.integers()?;
                self.print(&domain, &picked.names, |points| picked.of(&integers.values(points)))
            }
        }
    }

    fn print_course(&self, model: &Model, path: &Path, request: Request) -> Result<()> {
        signals::of(model)?;
        let [columns, _] = files::log_columns(&model.problem);
        let log = files::read_log(&Input::table(path)?.text()?, &model.problem)?;
        let followed = signals::follow(model, &log, request)?;
        let picked = Picked::new(&self.names(), &followed.names)?;
        let times = Points::from_fn(1, log.count(), |row, _| log.point(row)[0]);
        let values = picked.of(&followed.values);
        console::print(&files::header(
            columns[..1].iter().copied().chain(picked.names.iter().map(String::as_str)),
        ))?;
        console::print(&match self.precision {
            Arithmetic::F32 => {
                files::rows(&times, &Vec::from_iter(values.into_iter().map(f32::from_f64)))
            }
            _ => files::rows(&times, &values),
        })?;
        followed.warnings.iter().for_each(|warning| console::warn(warning));
        Ok(())
    }

    fn print<T: Real>(
        &self,
        domain: &Domain,
        names: &[String],
        evaluate: impl Fn(&Points) -> Vec<T>,
    ) -> Result<()> {
        let mut header =
            files::header(domain.names().into_iter().chain(names.iter().map(String::as_str)));
        let outside = self.chip.request(self.precision).outside();
        let mut not_finite = None;
        let strays = self.each_part(domain, |points| {
            console::print(&std::mem::take(&mut header))?;
            let admitted = Admitted::new(domain, &points, outside);
            let values = admitted.blanked(evaluate(&admitted.points));
            not_finite = not_finite.take().or_else(|| admitted.not_finite(domain, names, &values));
            console::print(&files::rows(&points, &values))
        })?;
        // A coarse grid may have no point in the shape.
        console::print(&header)?;
        if let Some(Strays { how_many, first }) = strays {
            let consequence = Admitted::consequence(domain, outside);
            let fix = if outside == Outside::Nan {
                "; `--outside extrapolate` gives unchecked values"
            } else {
                ""
            };
            console::warn(&format!("{how_many} outside the domain, {consequence}{first}{fix}"));
        }
        not_finite.iter().for_each(|warning| console::warn(warning));
        Ok(())
    }

    fn each_part(
        &self,
        domain: &Domain,
        mut visit: impl FnMut(Points) -> Result<()>,
    ) -> Result<Option<Strays>> {
        let Some(path) = &self.at else {
            let counts = inline::grid(self.grid.as_deref().unwrap_or_default(), domain)?;
            return sampling::closed_grid_of(domain, counts)
                .try_for_each(&mut visit)
                .map(|()| None);
        };
        if let Some(text) = path.to_str().filter(|text| text.contains('=') && !path.exists()) {
            let point = inline::point(text, domain)?;
            let strays = Admitted::describe_stray(domain, &point)
                .map(|how| Strays { how_many: "the point lies".into(), first: format!(": {how}") });
            return visit(Points::new(point.len(), point)).map(|()| strays);
        }
        let mut count = 0;
        let mut outside = 0;
        let mut first = None;
        let check = |point: &[f64], row: &dyn Fn() -> Place| {
            count += 1;
            if let Some(how) = Admitted::describe_stray(domain, point) {
                outside += 1;
                first.get_or_insert_with(|| format!("; first at {}: {how}", row().file_and_line()));
            }
            Ok(())
        };
        files::stream_points(path, &domain.names(), check, visit)?;
        Ok(first
            .map(|first| Strays { how_many: format!("{outside} of {count} points lie"), first }))
    }
}

/// The parts of a warning of points outside the domain.
struct Strays {
    how_many: String,
    first: String,
}

/// The function that `export` makes of this request. What that would say against it is a warning here.
fn exported<'a>(model: &'a Model, request: &Request, path: &Path) -> Result<Function<'a>> {
    let assessment = stored::assessment(model)?;
    let function =
        Function::new(model, request, Math::Exact, assessment, &CacheFolder::beside(path))?;
    let heading =
        function.heading(Origin { assessment, sha256: String::new(), name: String::new() });
    export::doubt(request, &heading).iter().for_each(|warning| console::warn(warning));
    Ok(function)
}

/// Some of the outputs that there are.
struct Picked {
    names: Vec<String>,
    places: Vec<usize>,
    among: usize,
}

impl Picked {
    /// With none wanted, all.
    fn new(wanted: &[String], known: &[String]) -> Result<Self> {
        let each = wanted.iter().map(|name| chosen(std::slice::from_ref(name), known));
        let places = if wanted.is_empty() {
            chosen(wanted, known)?
        } else {
            each.collect::<Result<Vec<_>>>()?.concat()
        };
        Ok(Self {
            names: places.iter().map(|&place| known[place].clone()).collect(),
            places,
            among: known.len(),
        })
    }

    fn of<T: Copy>(&self, values: &[T]) -> Vec<T> {
        values
            .chunks(self.among)
            .flat_map(|row| self.places.iter().map(|&place| row[place]))
            .collect()
    }
}
