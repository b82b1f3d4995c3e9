//! What a check returns when it finds that nothing bounds the error.

/// A warning that says why, and what to try.
pub type Doubt = (String, String);
