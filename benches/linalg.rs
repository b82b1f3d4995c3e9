//! GEMM and tanh on each SIMD path. GEMM's "elements" are floating-point operations.

use std::any::type_name;
use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use hcpinn::internals::{Float, Isa, Matrix, Update, gemm, tanh_in_place};

fn filled<T: Float>(rows: usize, columns: usize) -> Matrix<T> {
    let mut matrix = Matrix::zeros(rows, columns);
    for row in 0..rows {
        for (column, entry) in matrix.row_mut(row).iter_mut().enumerate() {
            *entry = T::from_f64(((row * 31 + column * 17) % 101) as f64 / 25.0 - 2.0);
        }
    }
    matrix
}

/// A layer of 500 neurons on 100 points in 1D, and on 400 in 2D.
fn products<T: Float>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("gemm/{}", type_name::<T>()));
    group.sample_size(10);
    for isa in Isa::available() {
        isa.choose();
        for columns in [300, 1600] {
            let a = filled::<T>(500, 500);
            let b = filled(500, columns);
            let mut c = filled(500, columns);
            group.throughput(Throughput::Elements(2 * 500 * 500 * columns as u64));
            group.bench_function(format!("{}/500x500x{columns}", isa.name()), |bencher| {
                // On a thread of the pool, as the command runs it.
                bencher.iter_custom(|repeats| {
                    rayon::scope(|_| {
                        let started = std::time::Instant::now();
                        (0..repeats)
                            .for_each(|_| gemm(c.view_mut(), Update::Replace, a.view(), b.view()));
                        started.elapsed()
                    })
                });
            });
        }
    }
}

fn tanh<T: Float>(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group(format!("tanh/{}", type_name::<T>()));
    let inputs = filled::<T>(1, 2048);
    let mut values = filled::<T>(1, 2048);
    let inputs = inputs.row(0);
    let values = values.row_mut(0);
    group.throughput(Throughput::Elements(inputs.len() as u64));
    for isa in Isa::available() {
        isa.choose();
        group.bench_function(isa.name(), |bencher| {
            bencher.iter(|| {
                values.copy_from_slice(inputs);
                tanh_in_place(black_box(&mut *values));
            });
        });
    }
    group.bench_function("core", |bencher| {
        bencher.iter(|| {
            values
                .iter_mut()
                .zip(black_box(inputs))
                .for_each(|(value, &x)| *value = hcpinn_core::tanh(x));
        });
    });
}

criterion_group!(benches, products::<f32>, products::<f64>, tanh::<f32>, tanh::<f64>);
criterion_main!(benches);
