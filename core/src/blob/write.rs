//! Writes a model as bytes. It stands beside the reader, so that the two cannot drift apart.

use super::{
    ACTIVATIONS, BINARY, CHECKSUM, LOOKUPS, MAGIC, MATHS, MOST_INPUTS, MOST_OUTPUTS, OUTSIDES,
    PLAIN, UNARY, WITH_OUTSIDE, WITH_SHORTCUTS, WITH_TABLES,
};
use crate::{Error, Op, Outside, Real, Trial};

/// Gives the bytes to `sink`, and returns the `WEIGHTS`, `OPS` and `INDICES` that reading needs.
pub fn write_blob<T: Real>(
    ranges: &[[T; 2]],
    outside: Outside,
    trials: &[Trial<T>],
    mut sink: impl FnMut(&[u8]),
) -> Result<[usize; 3], Error> {
    let is_too_deep = trials.iter().any(|trial| trial.network.spacing > u8::MAX.into());
    if ranges.len() > MOST_INPUTS || trials.len() > MOST_OUTPUTS || is_too_deep {
        return Err(Error::Capacity);
    }
    let total = |count: fn(&Trial<T>) -> usize| trials.iter().map(count).sum::<usize>();
    let indices =
        total(|trial| trial.network.sizes.len()).max(total(|trial| trial.tape.outputs.len()));
    let needs = [
        total(|trial| trial.network.weights.len()) + tables(trials).len(),
        total(|trial| trial.tape.ops.len()),
        indices,
    ];

    let mut length = size_of::<u32>();
    Writer(&mut |bytes| length += bytes.len()).model(0, needs, ranges, outside, trials);
    let mut digest = CHECKSUM.digest();
    let mut summing = |bytes: &[u8]| {
        digest.update(bytes);
        sink(bytes);
    };
    Writer(&mut summing).model(length, needs, ranges, outside, trials);
    sink(&digest.finalize().to_le_bytes());
    Ok(needs)
}

/// Those tapes that have tables must have the same.
fn tables<'a, T>(trials: &[Trial<'a, T>]) -> &'a [T] {
    trials
        .iter()
        .map(|trial| trial.tape.tables)
        .max_by_key(|tables| tables.len())
        .unwrap_or_default()
}

struct Writer<'a>(&'a mut dyn FnMut(&[u8]));

impl Writer<'_> {
    fn model<T: Real>(
        &mut self,
        length: usize,
        [weights, ops, indices]: [usize; 3],
        ranges: &[[T; 2]],
        outside: Outside,
        trials: &[Trial<T>],
    ) {
        self.0(&MAGIC);
        let tables = tables(trials);
        let version = match outside {
            _ if trials.iter().any(|trial| trial.network.spacing > 0) => WITH_SHORTCUTS,
            Outside::Nan if tables.is_empty() => PLAIN,
            Outside::Nan => WITH_TABLES,
            _ => WITH_OUTSIDE,
        };
        self.word(version);
        for count in [length, size_of::<T>(), indices, ops, weights, ranges.len(), trials.len()] {
            self.count(count);
        }
        ranges.as_flattened().iter().for_each(|&end| self.real(end));
        for Trial { tape, network, .. } in trials {
            self.choice(network.activation, &ACTIVATIONS);
            self.choice(tape.math, &MATHS);
            if version >= WITH_SHORTCUTS {
                self.0(&[network.spacing as u8]);
            }
            self.list(network.sizes, Self::count);
            self.list(tape.outputs, Self::word);
            self.list(tape.ops, Self::op);
            self.list(network.weights, Self::real);
        }
        if version >= WITH_TABLES {
            self.list(tables, Self::real);
        }
        if version >= WITH_OUTSIDE {
            self.choice(outside, &OUTSIDES);
        }
    }

    fn word(&mut self, word: u32) {
        self.0(&word.to_le_bytes());
    }

    fn count(&mut self, count: usize) {
        self.word(count as u32);
    }

    fn real<T: Real>(&mut self, value: T) {
        let value = value.to_f64();
        if size_of::<T>() == 4 {
            self.0(&(value as f32).to_le_bytes())
        } else {
            self.0(&value.to_le_bytes())
        }
    }

    fn choice<I: PartialEq>(&mut self, chosen: I, options: &[I]) {
        self.0(&[options.iter().take_while(|&option| *option != chosen).count() as u8]);
    }

    fn op<T: Real>(&mut self, op: Op<T>) {
        match op {
            Op::Input(input) => {
                self.0(&[0]);
                self.word(input);
            }
            Op::Constant(value) => {
                self.0(&[1]);
                self.real(value);
            }
            Op::Unary(function, a) => {
                self.0(&[2]);
                self.choice(function, &UNARY);
                self.word(a);
            }
            Op::Binary(function, a, b) => {
                self.0(&[3]);
                self.choice(function, &BINARY);
                self.word(a);
                self.word(b);
            }
            Op::Lookup(lookup, start, a) => {
                self.0(&[4]);
                self.choice(lookup, &LOOKUPS);
                self.word(start);
                self.word(a);
            }
        }
    }

    fn list<I: Copy>(&mut self, items: &[I], write: impl Fn(&mut Self, I)) {
        self.count(items.len());
        items.iter().for_each(|&item| write(self, item));
    }
}
