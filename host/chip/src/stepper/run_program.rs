// Runs a step's program of integers. The host compiles this file, and each export in Rust holds a copy.

/// The first word of each operation. All but a product and a curve go on with a count, a shift, and so many values with their factors.
pub const SUM: i32 = 0;
pub const STATE: i32 = 1;
pub const OUTPUT: i32 = 2;
/// Its range follows.
pub const FLAG: i32 = 3;
/// Two values, and a shift.
pub const PRODUCT: i32 = 4;
/// A value, a count, and for each of so many pieces its start, its result there, its slope and that one's shift.
pub const CURVE: i32 = 5;

/// The values start with 1 and the signals, of which there are so many. Returns whether anything is past a limit.
pub fn run_program(
    mut words: &[i32],
    signals: usize,
    values: &mut [i32],
    states: &mut [i64],
    outputs: &mut [i32],
) -> Option<bool> {
    const MOST: i64 = 1 << 58;
    *values.first_mut()? = 1 << 28;
    // A state has 29 bits on either side of its point, so the smallest changes still add up.
    for (state, value) in states.iter_mut().zip(values.get_mut(1 + signals..)?) {
        *state = (*state).clamp(-MOST, MOST);
        *value = (*state >> 29) as i32;
    }
    let (mut next, mut states, mut outputs, mut is_outside) =
        (1 + signals + states.len(), states.iter_mut(), outputs.iter_mut(), false);
    while let Some((&[kind, first, second], rest)) = words.split_first_chunk() {
        words = rest;
        let value = |place: i32| values.get(place as usize).map(|&value| i64::from(value));
        let result = match kind {
            PRODUCT => value(first)?
                .wrapping_mul(value(second)?)
                .wrapping_shr(*words.split_off_first()? as u32),
            CURVE => {
                let (pieces, at) =
                    (words.split_off(..4 * second as usize)?.as_chunks().0, value(first)?);
                let after =
                    pieces.partition_point(|&[start, ..]: &[i32; 4]| i64::from(start) <= at);
                let [start, result, slope, shift] =
                    pieces.get(after.saturating_sub(1))?.map(i64::from);
                result.wrapping_add((at - start).wrapping_mul(slope).wrapping_shr(shift as u32))
            }
            _ => {
                let mut sum: i64 = 0;
                for &[place, factor] in words.split_off(..2 * first as usize)?.as_chunks().0 {
                    sum = sum.wrapping_add(value(place)? * i64::from(factor));
                }
                if second < 0 {
                    sum.wrapping_shl(second.unsigned_abs())
                } else {
                    sum.wrapping_shr(second as u32)
                }
            }
        };
        match kind {
            STATE => {
                states.next().into_iter().for_each(|state| *state = state.wrapping_add(result))
            }
            OUTPUT => outputs
                .next()
                .into_iter()
                .for_each(|output| *output = result.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
            FLAG => {
                let &[low, high] = words.split_off(..2)?.first_chunk()?;
                is_outside |= result < low.into() || result > high.into();
            }
            _ => {
                *values.get_mut(next)? = result as i32;
                next += 1;
            }
        }
    }
    Some(is_outside)
}
