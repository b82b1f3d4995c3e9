//! Reads a model from bytes that nobody vouches for.

use heapless::Vec;

use super::{
    ACTIVATIONS, BINARY, CHECKSUM, LOOKUPS, MAGIC, MATHS, MOST_INPUTS, MOST_OUTPUTS, OUTSIDES,
    PLAIN, Part, StoredModel, UNARY, WITH_OUTSIDE, WITH_SHORTCUTS, WITH_TABLES,
};
use crate::{Error, Op, Outside, Real};

impl<T: Real, const WEIGHTS: usize, const OPS: usize, const INDICES: usize>
    StoredModel<T, WEIGHTS, OPS, INDICES>
{
    /// Takes the model at the start of `bytes`, which may go on with padding.
    ///
    /// Bytes that fail the checksum, or are of another version or precision, or do not fit, leave
    /// the present model as it is. Bytes that pass all that and still make no sense leave none.
    pub fn load(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (version, mut reader) = Reader::checked(bytes)?;
        if reader.count()? != size_of::<T>() {
            return Err(Error::Precision);
        }
        for capacity in [INDICES, OPS, WEIGHTS] {
            (reader.count()? <= capacity).then_some(()).ok_or(Error::Capacity)?;
        }
        let inputs = reader.count()?;
        let outputs = reader.count()?;
        if inputs > MOST_INPUTS || outputs > MOST_OUTPUTS {
            return Err(Error::Capacity);
        }
        self.fill(reader, version, inputs, outputs).inspect_err(|_| self.clear())
    }

    fn clear(&mut self) {
        self.ranges.clear();
        self.parts.clear();
        self.sizes.clear();
        self.slots.clear();
        self.ops.clear();
        self.weights.clear();
    }

    fn fill(
        &mut self,
        mut reader: Reader,
        version: u32,
        inputs: usize,
        outputs: usize,
    ) -> Result<(), Error> {
        self.clear();
        for _ in 0..inputs {
            push(&mut self.ranges, [reader.real()?, reader.real()?])?;
        }
        for output in 0..outputs {
            let activation = reader.choice(&ACTIVATIONS)?;
            let math = reader.choice(&MATHS)?;
            let [spacing] = if version >= WITH_SHORTCUTS { reader.take()? } else { [0] };
            let ends = [
                reader.list(&mut self.sizes, Reader::count)?,
                reader.list(&mut self.slots, Reader::word)?,
                reader.list(&mut self.ops, Reader::op)?,
                reader.list(&mut self.weights, Reader::real)?,
            ];
            push(&mut self.parts, Part { activation, math, spacing, ends })?;
            self.trial(output)?;
        }
        if version >= WITH_TABLES {
            reader.list(&mut self.weights, Reader::real)?;
        }
        self.outside =
            if version >= WITH_OUTSIDE { reader.choice(&OUTSIDES)? } else { Outside::Nan };
        if reader.0.is_empty() && outputs > 0 { Ok(()) } else { Err(Error::Damaged) }
    }
}

fn push<I, const CAPACITY: usize>(list: &mut Vec<I, CAPACITY>, item: I) -> Result<(), Error> {
    list.push(item).map_err(|_| Error::Capacity)
}

/// The bytes that are left.
struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// The version, and a reader from after the length to before the checksum.
    fn checked(bytes: &'a [u8]) -> Result<(u32, Self), Error> {
        let mut head = Self(bytes);
        if head.take()? != MAGIC {
            return Err(Error::Damaged);
        }
        let version = head.word()?;
        let length = head.count()?;
        let (body, checksum) =
            bytes.get(..length).and_then(<[u8]>::split_last_chunk).ok_or(Error::Damaged)?;
        if CHECKSUM.checksum(body) != u32::from_le_bytes(*checksum) {
            Err(Error::Damaged)
        } else if !(PLAIN..=WITH_SHORTCUTS).contains(&version) {
            Err(Error::Version)
        } else {
            body.get(bytes.len() - head.0.len()..)
                .map(|rest| (version, Self(rest)))
                .ok_or(Error::Damaged)
        }
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (taken, rest) = self.0.split_first_chunk().ok_or(Error::Damaged)?;
        self.0 = rest;
        Ok(*taken)
    }

    fn word(&mut self) -> Result<u32, Error> {
        self.take().map(u32::from_le_bytes)
    }

    fn count(&mut self) -> Result<usize, Error> {
        self.word()?.try_into().map_err(|_| Error::Capacity)
    }

    fn real<T: Real>(&mut self) -> Result<T, Error> {
        let wide = if size_of::<T>() == 4 {
            f32::from_le_bytes(self.take()?).into()
        } else {
            f64::from_le_bytes(self.take()?)
        };
        Ok(T::from_f64(wide))
    }

    /// A code that this version lacks is from a later one.
    fn choice<I: Copy>(&mut self, options: &[I]) -> Result<I, Error> {
        let [code] = self.take()?;
        options.get(usize::from(code)).copied().ok_or(Error::Version)
    }

    fn op<T: Real>(&mut self) -> Result<Op<T>, Error> {
        Ok(match self.take()? {
            [0] => Op::Input(self.word()?),
            [1] => Op::Constant(self.real()?),
            [2] => Op::Unary(self.choice(&UNARY)?, self.word()?),
            [3] => Op::Binary(self.choice(&BINARY)?, self.word()?, self.word()?),
            [4] => Op::Lookup(self.choice(&LOOKUPS)?, self.word()?, self.word()?),
            _ => return Err(Error::Version),
        })
    }

    /// Appends a counted list, and returns where it ends.
    fn list<I, const CAPACITY: usize>(
        &mut self,
        list: &mut Vec<I, CAPACITY>,
        item: impl Fn(&mut Self) -> Result<I, Error>,
    ) -> Result<usize, Error> {
        for _ in 0..self.count()? {
            push(list, item(self)?)?;
        }
        Ok(list.len())
    }
}
