//! The coefficients of the rational function from which tanh is made.

/// tanh(x/2) ≈ x·P(x²)/Q(x²) up to `limit`, with the highest power first.
///
/// The coefficients are a minimax fit of the relative error weighted by sech x, the factor by
/// which the doubling formula passes it on: 1.1e-8 for `f32` and 2e-18 for `f64`.
#[derive(Debug)]
pub struct Rational<T: 'static> {
    pub numerator: &'static [T],
    pub denominator: &'static [T],
    pub limit: T,
}

pub(crate) const SINGLE: Rational<f32> = Rational {
    numerator: &[5.652_577_2e-5, 0.014_859_32, 0.5],
    denominator: &[1.203_429_4e-6, 0.001_200_759_3, 0.113_051_93, 1.0],
    limit: 10.0,
};

pub(crate) const DOUBLE: Rational<f64> = Rational {
    numerator: &[
        1.0188253782761363e-17,
        2.0225381730805562e-13,
        5.627119334098215e-10,
        4.909399626264882e-7,
        0.00015974247877999307,
        0.018240508731936257,
        0.5,
    ],
    denominator: &[
        2.068425828243562e-15,
        1.2632138266107303e-11,
        1.888291917344779e-8,
        1.0006329646422073e-5,
        0.001970680857327164,
        0.11981435079720583,
        1.0,
    ],
    limit: 21.0,
};
