//! Which unknown, which equation and which network. Each has a type of its own, since their counts
//! need not agree, and the first unknown need have nothing to do with the first equation.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

pub trait Id: Copy + 'static {
    const FIRST: Self;

    fn at(position: usize) -> Self;

    /// Counted from 0.
    fn position(self) -> usize;

    /// The first `count` of them.
    fn all(
        count: usize,
    ) -> impl DoubleEndedIterator<Item = Self> + ExactSizeIterator + Clone + use<Self> {
        (0..count).map(Self::at)
    }
}

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(usize);

        impl Id for $name {
            const FIRST: Self = Self(0);

            fn at(position: usize) -> Self {
                Self(position)
            }

            fn position(self) -> usize {
                self.0
            }
        }
    )*};
}

ids!(UnknownId, EquationId, NetworkId);

/// A `T` for each `I`. It reads as a slice, but only an `I` indexes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Each<I, T>(Vec<T>, PhantomData<I>);

impl<I: Id, T> Each<I, T> {
    pub fn ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + Clone + use<I, T> {
        I::all(self.len())
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (I, &T)> + Clone {
        self.ids().zip(&self.0)
    }

    pub fn map<U>(&self, of: impl FnMut(&T) -> U) -> Each<I, U> {
        self.iter().map(of).collect()
    }

    pub fn push(&mut self, item: T) -> I {
        self.0.push(item);
        I::at(self.len() - 1)
    }
}

impl<I, T> Default for Each<I, T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<I, T> From<Vec<T>> for Each<I, T> {
    fn from(items: Vec<T>) -> Self {
        Self(items, PhantomData)
    }
}

impl<I, T> FromIterator<T> for Each<I, T> {
    fn from_iter<Items: IntoIterator<Item = T>>(items: Items) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'a, I, T> IntoIterator for &'a Each<I, T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter()
    }
}

impl<I, T> Deref for Each<I, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<I, T> DerefMut for Each<I, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I: Id, T> Index<I> for Each<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.position()]
    }
}

impl<I: Id, T> IndexMut<I> for Each<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.position()]
    }
}
