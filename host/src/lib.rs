pub mod linalg;
pub mod random;
#[cfg(test)]
mod testing;
