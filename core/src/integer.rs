//! Models for a chip with no floating point. Each is a table, which `hcpinn export --precision fixed` writes.
//!
//! That table is scaled so that no input makes a sum wrap. No table can make these functions panic.

/// A value between two operations is within ± this.
const FULL: i32 = 1 << 15;
/// A program begins with tanh, every sixteenth from 0 to 6.
const TANH_SEGMENTS: i32 = 48;

/// Runs a program on its inputs, each of which saturates at its range. `slots` needs the room that the export states.
///
/// `docs/microcontrollers.md` gives the operations. It returns `None` for a program that does not fit the slices.
pub fn run_integers(
    program: &[i16],
    inputs: &[i32],
    slots: &mut [i32],
    outputs: &mut [i32],
) -> Option<()> {
    let (tanh, mut code) = program.split_at_checked(2 * TANH_SEGMENTS as usize + 1)?;
    for (slot, &input) in slots.iter_mut().zip(inputs) {
        let &[shift, half, low_a, low_b, high_a, high_b] = take(&mut code)?;
        let low = wide(low_a, low_b);
        let above = input.min(wide(high_a, high_b)).max(low).wrapping_sub(low);
        *slot = rounded(above, shift).wrapping_add(half.into());
    }
    let mut next = inputs.len();
    for output in outputs {
        loop {
            let &[operation, a, b, c] = take(&mut code)?;
            let first = *slots.get(a as usize)?;
            let value = match operation {
                0 => rounded(first.wrapping_mul(*slots.get(b as usize)?), c),
                1 => {
                    let nodes = code.split_off(..c as usize)?;
                    curve(nodes, first.wrapping_add(FULL).wrapping_shl(b as u32))?
                }
                _ => {
                    let &[bias_a, bias_b] = take(&mut code)?;
                    let terms = code.split_off(..b as usize)?;
                    let add = |sum: i32, slot: &i32, weight: i16| {
                        sum.wrapping_add(slot.wrapping_mul(weight.into()) >> 8)
                    };
                    let mut sum = wide(bias_a, bias_b);
                    if operation == 3 {
                        for (&weight, slot) in terms.iter().zip(slots.get(a as usize..)?) {
                            sum = add(sum, slot, weight);
                        }
                    } else {
                        for &[slot, weight] in terms.as_chunks().0 {
                            sum = add(sum, slots.get(slot as usize)?, weight);
                        }
                    }
                    sum.wrapping_shr(c as u32)
                }
            };
            *slots.get_mut(next)? = match operation {
                3 => curve(tanh, value.saturating_abs().min(TANH_SEGMENTS << 12))? * value.signum(),
                4 => {
                    *output = value;
                    break;
                }
                _ => value.clamp(-FULL, FULL),
            };
            next += 1;
        }
        next = inputs.len();
    }
    Some(())
}

/// Holds the signals for one step, each saturated at its range, and gives the outputs at its end.
///
/// `scratch` needs room for the signals and twice the states. It returns `None` for a table that does not fit the slices.
pub fn step_integers(
    mut table: &[i32],
    states: &mut [i64],
    signals: &[i32],
    scratch: &mut [i32],
    outputs: &mut [i32],
) -> Option<()> {
    let (known, gaps) = scratch.split_at_mut_checked(signals.len() + states.len())?;
    let (centred, wholes) = known.split_at_mut_checked(signals.len())?;
    for (centred, &signal) in centred.iter_mut().zip(signals) {
        let &[low, high, middle] = take(&mut table)?;
        *centred = signal.min(high).max(low).wrapping_sub(middle);
    }
    // A state has 29 bits on either side of its point, so the smallest changes still add up.
    for ((state, whole), gap) in states.iter_mut().zip(wholes).zip(&mut *gaps) {
        *state = (*state).clamp(-1 << 58, 1 << 58);
        *whole = (*state >> 29) as i32;
        *gap = (sum(&mut table, centred)? as i32).wrapping_sub(*whole);
    }
    for output in outputs {
        let &[offset] = take(&mut table)?;
        *output = sum(&mut table, known)?
            .wrapping_add(offset.into())
            .clamp(i32::MIN.into(), i32::MAX.into()) as i32;
    }
    for state in states {
        let &[first, count] = take(&mut table)?;
        *state = state
            .wrapping_add(sum(&mut table, gaps.get(first as usize..)?.get(..count as usize)?)?);
    }
    Some(())
}

fn take<'a, T, const COUNT: usize>(table: &mut &'a [T]) -> Option<&'a [T; COUNT]> {
    table.split_off(..COUNT)?.first_chunk()
}

fn wide(low: i16, high: i16) -> i32 {
    i32::from(high) << 16 | i32::from(low as u16)
}

fn rounded(value: i32, shift: i16) -> i32 {
    value.wrapping_add(1i32.wrapping_shl(shift as u32) >> 1).wrapping_shr(shift as u32)
}

/// A parabola through each three nodes, which span 4,096 places.
fn curve(nodes: &[i16], place: i32) -> Option<i32> {
    let segment = place.saturating_sub(1).max(0) >> 12;
    let along = (place - (segment << 12)).max(0);
    let [start, middle, end] = nodes.get(2 * segment as usize..)?.first_chunk()?.map(i32::from);
    let bend = 2 * (start - 2 * middle + end);
    let slope = end - start - bend + ((bend * along) >> 12);
    Some(start + ((slope * along + 2048) >> 12))
}

/// The table gives a shift, and a factor for each value.
fn sum(table: &mut &[i32], values: &[i32]) -> Option<i64> {
    let &[shift] = take(table)?;
    let terms = table.split_off(..values.len())?.iter().zip(values);
    let products = terms.map(|(&factor, &value)| i64::from(factor) * i64::from(value));
    Some(products.fold(0, i64::wrapping_add).wrapping_shr(shift as u32))
}
