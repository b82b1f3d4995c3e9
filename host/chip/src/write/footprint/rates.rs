//! What each part of an export takes, in bytes. The figures are fitted to builds of fourteen models of one to
//! five inputs for a Cortex-M4F, so that the flash is seldom understated, and the stack in none of them.

pub struct Rates {
    /// With the routines for `f64`, which that chip lacks.
    pub fixed_code: usize,
    /// Sine, cosine and tangent share most of their code.
    pub trigonometry: usize,
    pub other_function: usize,
    /// The code for an operation of A, B or φ, and for a term of a neuron's sum.
    pub value_op: usize,
    pub value_term: usize,
    /// With derivatives: for each number that stands for a value, for an operation, and for each such number of a term.
    pub jet_entry: usize,
    pub jet_op: usize,
    pub jet_term_entry: usize,
    pub self_test: usize,
    pub fixed_stack: usize,
    pub trigonometry_stack: usize,
    /// How many times the compiler holds each layer on the stack.
    pub copies_of_neurons: f64,
    /// The share of the operations whose results it keeps there longer than it must.
    pub share_of_ops: f64,
    pub shortcuts: DeepRates,
}

/// The code that a network with shortcuts adds for its many narrow layers. It is fitted to eight of them, in `f32`.
pub struct DeepRates {
    pub value_layer: usize,
    /// In its place, for each weight of a layer that the compiler writes out whole.
    pub value_weight: usize,
    pub jet_layer: usize,
    pub jet_neuron: usize,
}

/// The widest such layer.
pub const WIDEST_WRITTEN_OUT: usize = 9;
const SHORTCUTS_IN_C: DeepRates =
    DeepRates { value_layer: 0, value_weight: 0, jet_layer: 200, jet_neuron: 0 };
const SHORTCUTS_IN_RUST: DeepRates =
    DeepRates { value_layer: 300, value_weight: 26, jet_layer: 0, jet_neuron: 75 };

pub const C_SINGLE: Rates = Rates {
    fixed_code: 600,
    trigonometry: 4000,
    other_function: 1710,
    value_op: 12,
    value_term: 56,
    jet_entry: 160,
    jet_op: 117,
    jet_term_entry: 0,
    self_test: 0,
    fixed_stack: 50,
    trigonometry_stack: 20,
    copies_of_neurons: 1.37,
    share_of_ops: 0.05,
    shortcuts: SHORTCUTS_IN_C,
};

pub const C_DOUBLE: Rates = Rates {
    fixed_code: 4900,
    trigonometry: 3500,
    other_function: 2760,
    value_op: 44,
    value_term: 60,
    jet_entry: 183,
    jet_op: 101,
    jet_term_entry: 4,
    self_test: 0,
    fixed_stack: 160,
    trigonometry_stack: 40,
    copies_of_neurons: 1.43,
    share_of_ops: 0.0,
    shortcuts: SHORTCUTS_IN_C,
};

pub const RUST_SINGLE: Rates = Rates {
    fixed_code: 2700,
    trigonometry: 9370,
    other_function: 920,
    value_op: 16,
    value_term: 12,
    jet_entry: 21,
    jet_op: 44,
    jet_term_entry: 13,
    self_test: 2600,
    fixed_stack: 130,
    trigonometry_stack: 25,
    copies_of_neurons: 2.29,
    share_of_ops: 0.0,
    shortcuts: SHORTCUTS_IN_RUST,
};

pub const RUST_DOUBLE: Rates = Rates {
    fixed_code: 5500,
    trigonometry: 6140,
    other_function: 2500,
    value_op: 31,
    value_term: 78,
    jet_entry: 297,
    jet_op: 113,
    jet_term_entry: 41,
    self_test: 3900,
    fixed_stack: 30,
    trigonometry_stack: 515,
    copies_of_neurons: 2.39,
    share_of_ops: 0.58,
    shortcuts: SHORTCUTS_IN_RUST,
};

/// The code for a function from `micromath`.
pub const FAST_FUNCTION: usize = 300;
/// The self-test's own frame, beside its results.
pub const SELF_TEST_STACK: usize = 200;

/// The core's reader and interpreter, which link every function that a blob could name.
pub struct Interpreter {
    pub value_code: usize,
    pub jet_code: usize,
    pub jet_entry: usize,
}

pub const INTERPRETER_SINGLE: Interpreter =
    Interpreter { value_code: 37_900, jet_code: 36_600, jet_entry: 400 };
pub const INTERPRETER_DOUBLE: Interpreter =
    Interpreter { value_code: 53_700, jet_code: 53_700, jet_entry: 900 };
pub const INTERPRETER_STACK: usize = 750;
/// The values that it holds beside its scratch.
pub const INTERPRETER_VALUES: usize = 24;

/// The instructions of a value in C, in `f32` with tanh. They are fitted to counts in QEMU for
/// fifteen networks, with and without shortcuts, and are within 4% of each.
pub struct Instructions {
    pub fixed: f64,
    pub op: f64,
    /// For a term of a neuron's sum: written out, and in a loop.
    pub unrolled_term: f64,
    pub looped_term: f64,
    pub hidden_neuron: f64,
    /// For each value that a shortcut adds to the output.
    pub shortcut_term: f64,
}

pub const C_INSTRUCTIONS: Instructions = Instructions {
    fixed: 60.0,
    op: 1.0,
    unrolled_term: 3.18,
    looped_term: 5.99,
    hidden_neuron: 30.7,
    shortcut_term: 4.28,
};
