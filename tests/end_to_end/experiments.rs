//! The experiments that go on from the two papers.
