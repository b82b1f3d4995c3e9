//! At which rates a linear problem's fields are found, and how many it needs. Rates are over the span of time.

/// The first rate suits the later times. The last is so many times that, or suits the briefest stretch as that one does the span.
const FIRST_RATE: f64 = 12.0;
const LEAST_RATIO: f64 = 60.0;
/// With a wider ratio, a third lies between them.
const WIDEST_RATIO: f64 = 2000.0;
/// Past so many links in each chain, the whole system is stepped through instead.
pub const MOST_LINKS: usize = 120;
/// The last fields that were added may have changed the solution by this share of the aim.
const OF_THE_AIM: f64 = 0.5;

/// `briefest` is the share of the span that the briefest stretch of interest takes. There is room for the factors of so many.
pub fn rates(briefest: f64, room: usize) -> Vec<f64> {
    let ratio = (1.0 / briefest).max(LEAST_RATIO);
    let powers: &[f64] = match room {
        ..2 => &[0.4],
        _ if room == 2 || ratio < WIDEST_RATIO => &[0.0, 1.0],
        _ => &[0.0, 0.5, 1.0],
    };
    powers.iter().map(|&power| FIRST_RATE * libm::pow(ratio, power)).collect()
}

/// How many links each of so many chains has when the solution is next looked at.
pub fn links_after(links: usize, chains: usize, aim: f64) -> usize {
    const FOR_A_DIGIT: f64 = 2.5;
    match links {
        0 => (FOR_A_DIGIT * libm::log10(1.0 / aim) / chains as f64).ceil().max(2.0) as usize,
        _ => links + (links / 3).max(2),
    }
}

pub fn has_converged(change: f64, aim: f64) -> bool {
    change <= OF_THE_AIM * aim
}
