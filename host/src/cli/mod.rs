//! The command line: arguments in, files out.

mod advise;
mod chip;
mod choices;
mod completions;
mod console;
mod depth;
mod eval;
mod export;
mod inline;
mod interrupt;
mod kernel;
mod new;
mod output;
mod progress;
mod solve;
mod study;
mod sweep;
mod verify;

pub use progress::Progress;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use hcpinn_algebra::Isa;
use hcpinn_problem::error::{Error, Fault, Result, quoted_list};

const ISA_VARIABLE: &str = "HCPINN_ISA";

/// Solves differential equations, with elements or hard-constrained networks, and puts the result on a microcontroller.
#[derive(Parser)]
#[command(
    name = "hcpinn",
    version,
    after_help = "Example:\n  hcpinn new plate\n  hcpinn solve plate.toml"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// Threads to use; the results are the same bits for any number [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print only results that were asked for, warnings and errors
    #[arg(long, global = true)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    New(new::New),
    Solve(solve::Solve),
    Eval(eval::Eval),
    Kernel(kernel::KernelCommand),
    Advise(advise::Advise),
    Sweep(sweep::Sweep),
    Study(study::Study),
    Depth(depth::Depth),
    Export(export::Export),
    Verify(verify::Verify),
    Completions(completions::Completions),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Exit {
    Done = 0,
    CheckFailed = 1,
    WrongInput = 2,
    SurroundingsFailed = 3,
    Interrupted = 130,
}

/// Runs the command in this process's arguments.
pub fn main() -> ExitCode {
    ExitCode::from(command(std::env::args_os().collect()))
}

/// Runs the command in these arguments, of which the first is its name, and returns its exit code.
/// It may take over the signals, and it ends the process after `--help` or a wrong flag.
pub fn command(arguments: Vec<OsString>) -> u8 {
    let arguments = Arguments::parse_from(arguments);
    let exit = crate::panics::as_errors(|| run(arguments)).unwrap_or_else(|error| {
        console::tell(&error.to_string());
        match error.fault() {
            Fault::Input => Exit::WrongInput,
            Fault::Surroundings => Exit::SurroundingsFailed,
            Fault::Interrupted => Exit::Interrupted,
        }
    });
    exit as u8
}

fn run(Arguments { command, threads, .. }: Arguments) -> Result<Exit> {
    choose_isa()?;
    let threads = threads.map_or_else(crate::threads::cores, usize::from);
    crate::threads::with_threads(threads, || match command {
        Command::New(new) => new.run(),
        Command::Completions(completions) => completions.run(),
        Command::Solve(solve) => solve.run(),
        Command::Eval(eval) => eval.run(),
        Command::Kernel(kernel) => kernel.run(),
        Command::Advise(advise) => advise.run(),
        Command::Sweep(sweep) => sweep.run(),
        Command::Study(study) => study.run(),
        Command::Depth(depth) => depth.run(),
        Command::Export(export) => export.run(),
        Command::Verify(verify) => verify.run(),
    })
}

fn choose_isa() -> Result<()> {
    let Some(wanted) = std::env::var_os(ISA_VARIABLE).filter(|name| !name.is_empty()) else {
        return Ok(());
    };
    Isa::available()
        .find(|isa| wanted.eq_ignore_ascii_case(isa.name()))
        .map(Isa::choose)
        .ok_or_else(|| {
            Error::input(format!("{ISA_VARIABLE} is {wanted:?}, which this processor does not run"))
                .help(format!(
                    "unset it, or choose from {}",
                    quoted_list(Isa::available().map(Isa::name))
                ))
        })
}

fn positive_number(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("give a number above zero, as in `1e-3`")
}
