//! Evaluates a model in Rust with nothing around it, for `time_python.py` to compare with.
//!
//! Its arguments are a model, a column, a file of points as `f64` in this machine's byte order, a
//! number of threads, and how many times to evaluate them.

use std::error::Error;
use std::hint::black_box;
use std::{env, fs};

use hcpinn::internals::{Columns, Model, Points, Text, with_threads};

/// The command's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let [model, column, points, threads, times] = &arguments[..] else {
        return Err("this is run by benches/time_python.py".into());
    };
    let model = Model::from_bytes(&fs::read(model)?, model)?;
    let (_, columns) = Columns::<f64>::new(&model, &[Text::standalone("column", column)])?;
    let bytes = fs::read(points)?;
    let coordinates = bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes);
    let points = Points::new(model.problem.domain.dimension(), coordinates.collect());
    let times: usize = times.parse()?;
    with_threads(threads.parse()?, || {
        (0..times).for_each(|_| drop(black_box(columns.evaluate(&points))));
        Ok(())
    })?;
    Ok(())
}
