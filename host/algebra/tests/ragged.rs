//! Runs the unsafe routines on sizes that fill no line or tile, in memory with no room to spare.
//!
//! `tests/run` runs this under Valgrind too, which sees a step past either end of a heap block on
//! the scalar and AVX2 paths. Valgrind has no AVX-512, so each operand is also put just before a
//! page that may not be touched, where a step past the end is a fault on any path.

#![cfg(unix)]
#![allow(unsafe_code)]

use std::{ptr, slice};

use hcpinn_algebra::{
    Float, Isa, Matrix, Qr, Update, View, ViewMut, add_scaled, cholesky, cholesky_solve, dot, dots,
    gemm, product, syrk, tanh_in_place,
};

/// A multiple of every system's page, and more than any operand here.
const ROOM_BYTES: usize = 1 << 18;

/// Where operands are put.
trait Place<T> {
    fn hold(&mut self, values: &[T]) -> &mut [T];
}

#[derive(Default)]
struct OnHeap<T>(Box<[T]>);

impl<T: Float> Place<T> for OnHeap<T> {
    fn hold(&mut self, values: &[T]) -> &mut [T] {
        self.0 = values.into();
        &mut self.0
    }
}

/// The first byte that may not be touched. Its pages last until the process ends.
struct BeforeGuard(*mut u8);

impl Default for BeforeGuard {
    fn default() -> Self {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: the mapping is new, and only its own first half is opened.
        unsafe {
            let start = libc::mmap(ptr::null_mut(), 2 * ROOM_BYTES, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(start, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(start, ROOM_BYTES, libc::PROT_READ | libc::PROT_WRITE), 0);
            Self(start.cast::<u8>().add(ROOM_BYTES))
        }
    }
}

impl<T: Float> Place<T> for BeforeGuard {
    fn hold(&mut self, values: &[T]) -> &mut [T] {
        assert!(size_of_val(values) <= ROOM_BYTES);
        // SAFETY: these floats lie in the open pages, which stay borrowed through `self`.
        let held = unsafe {
            slice::from_raw_parts_mut(self.0.cast::<T>().sub(values.len()), values.len())
        };
        held.copy_from_slice(values);
        held
    }
}

/// Small whole numbers, whose sums and products are exact in any order.
fn numbers<T: Float>(count: usize) -> Vec<T> {
    (0..count).map(|index| T::from_f64((index % 7) as f64 - 3.0)).collect()
}

/// Lengths on both sides of each count of lines that a tile can have.
fn lengths<T: Float>() -> impl Iterator<Item = usize> {
    (1..=T::LINE).chain((1..=5).flat_map(|lines| [lines * T::LINE + 1, (lines + 1) * T::LINE - 1]))
}

fn plain_dot<T: Float>(a: &[T], b: &[T]) -> T {
    a.iter().zip(b).fold(T::ZERO, |sum, (&a, &b)| sum + a * b)
}

/// `c` + `a`·`b`, for flat matrices.
fn plain_product<T: Float>(mut c: Vec<T>, columns: usize, a: &[T], b: View<T>) -> Vec<T> {
    for (c, a) in c.chunks_mut(columns).zip(a.chunks(b.rows())) {
        for (row, &a) in a.iter().enumerate() {
            c.iter_mut().zip(b.row(row)).for_each(|(c, &b)| *c = *c + a * b);
        }
    }
    c
}

fn check_products<T: Float>([a, b, c]: &mut [impl Place<T>; 3]) {
    const DEPTH: usize = 3;
    // These make bands of every height, and end on each.
    for (rows, columns) in
        [1, 2, 4, 6, 7].into_iter().flat_map(|rows| lengths::<T>().map(move |n| (rows, n)))
    {
        let a = &*a.hold(&numbers(rows * DEPTH));
        let start = numbers(rows * columns);
        let padded = columns.next_multiple_of(T::LINE);

        let whole_lines = View::new(b.hold(&numbers(DEPTH * padded)), padded);
        let found = c.hold(&start);
        product(ViewMut::new(found, columns), Update::Add, View::new(a, DEPTH), whole_lines);
        assert_eq!(found, plain_product(start.clone(), columns, a, whole_lines));

        let ragged = View::new(b.hold(&numbers(DEPTH * columns)), columns);
        let found = c.hold(&start);
        gemm(ViewMut::new(found, columns), Update::Add, View::new(a, DEPTH), ragged);
        assert_eq!(found, plain_product(start, columns, a, ragged));
    }
}

/// A tall transposed factor goes in slices, and a product this large is shared among threads.
fn check_a_large_product<T: Float>([a, b, c]: &mut [impl Place<T>; 3]) {
    let [rows, columns, depth] = [261, 41, 53];
    let a = &*a.hold(&numbers(depth * rows));
    let b = &*b.hold(&numbers(depth * columns));
    let c = c.hold(&vec![T::ONE; rows * columns]);
    let transposed = View::new(a, rows).transposed();
    gemm(ViewMut::new(c, columns), Update::Replace, transposed, View::new(b, columns));
    let last_row = Vec::from_iter(a.chunks(rows).map(|row| row[rows - 1]));
    let expected = plain_product(vec![T::ZERO; columns], columns, &last_row, View::new(b, columns));
    assert_eq!(c[(rows - 1) * columns..], expected);
}

fn check_transposes<T: Float>([source, target, _]: &mut [impl Place<T>; 3]) {
    let sides = [1, T::LINE - 1, T::LINE, T::LINE + 1, 2 * T::LINE + 3];
    for (rows, columns) in sides.into_iter().flat_map(|rows| sides.map(|columns| (rows, columns))) {
        let source = &*source.hold(&numbers(rows * columns));
        let target = target.hold(&vec![T::ZERO; rows * columns]);
        ViewMut::new(target, rows).copy_from(View::new(source, columns).transposed());
        assert!(
            (0..source.len()).all(|at| target[at % columns * rows + at / columns] == source[at])
        );
    }
}

fn check_vectors<T: Float>([a, b, c]: &mut [impl Place<T>; 3]) {
    for length in lengths::<T>() {
        let values = numbers(length);
        let a = &*a.hold(&values);
        let b = b.hold(&values);
        assert_eq!(dot(a, b), plain_dot(a, b));
        let c = c.hold(&[T::ZERO]);
        dots(ViewMut::new(c, 1), Update::Replace, View::new(a, length), View::new(b, length));
        assert_eq!(c, [plain_dot(a, b)]);
        add_scaled(b, -T::ONE, a);
        assert_eq!(b, vec![T::ZERO; length]);
    }
    let line = a.hold(&vec![T::ONE; T::LINE]);
    tanh_in_place(line);
    assert!(line.iter().all(|value| (value.to_f64() - libm::tanh(1.0)).abs() < 1e-6));
}

/// These work in matrices of their own, which only Valgrind watches.
fn check_factors<T: Float>([a, b, _]: &mut [impl Place<T>; 3]) {
    for size in [1, 5, 17, 35] {
        let length = size + 2;
        let mut vectors = numbers::<T>(size * length);
        vectors.iter_mut().step_by(length + 1).for_each(|entry| *entry = T::from_f64(200.0));
        let vectors = View::new(a.hold(&vectors), length);
        let qr = Qr::pivoted(vectors, 1e-3);
        assert_eq!(qr.rank(), size);

        let mut gram = Matrix::zeros(size, size);
        syrk(gram.view_mut(), Update::Replace, vectors);
        let first_column = b.hold(gram.row(0));
        cholesky(&mut gram).unwrap();
        cholesky_solve(gram.view(), first_column);
        let is_unit = |(row, x): (usize, &T)| (x.to_f64() - f64::from(row == 0)).abs() < 1e-5;
        assert!(first_column.iter().enumerate().all(is_unit));
    }
}

fn check<T: Float, P: Place<T> + Default>() {
    let places = &mut <[P; 3]>::default();
    check_products(places);
    check_a_large_product(places);
    check_transposes(places);
    check_vectors(places);
    check_factors(places);
}

/// One test, since the choice of path holds for the whole process.
#[test]
fn no_routine_steps_outside_its_operands_on_any_path() {
    for isa in Isa::available() {
        println!("path {}", isa.name());
        isa.choose();
        check::<f32, OnHeap<_>>();
        check::<f64, OnHeap<_>>();
        check::<f32, BeforeGuard>();
        check::<f64, BeforeGuard>();
    }
}
