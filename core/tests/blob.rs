//! A model survives the trip through bytes, and no other bytes get in.

use hcpinn_core::{
    Activation, Binary, Dual, Error, Math, Mlp, Number, Op, Outside, StoredModel, Tape, Trial,
    Unary, write_blob,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Room = StoredModel<f32, 16, 12>;

const OPS: [Op<f32>; 4] =
    [Op::Input(0), Op::Constant(0.7), Op::Unary(Unary::Sin, 0), Op::Binary(Binary::Power, 0, 1)];
const WEIGHTS: [f32; 7] = [0.5, -1.5, 0.1, 0.2, 2.0, 3.0, -0.25];

fn trials() -> [Trial<'static, f32>; 2] {
    let tape = |slots| Tape::new(1, &OPS, slots).unwrap();
    [
        Trial::new(tape(&[2, 3, 0]), Mlp::new(&[1, 2, 1], &WEIGHTS, Activation::Elu).unwrap()),
        Trial::new(
            tape(&[3, 2, 2]).with_math(Math::Fast),
            Mlp::new(&[1, 1], &WEIGHTS[..2], Activation::Tanh).unwrap(),
        ),
    ]
    .map(Result::unwrap)
}

fn blob() -> Vec<u8> {
    blob_with(Outside::Nan)
}

fn blob_with(outside: Outside) -> Vec<u8> {
    let mut bytes = Vec::new();
    let needs = write_blob(&[[0.0, 2.0]], outside, &trials(), |part| bytes.extend(part));
    assert_eq!(needs, Ok([9, 8, 6]));
    bytes
}

fn jet(trial: Trial<f32>) -> Result<Dual<f32, 1>, Error> {
    jet_at(trial, 0.8)
}

fn jet_at(trial: Trial<f32>, x: f32) -> Result<Dual<f32, 1>, Error> {
    trial.eval(&Dual::variables([x]), &mut [Dual::constant(0.0); 64])
}

/// Makes the checksum fit bytes that were changed.
fn reseal(bytes: &mut [u8]) {
    let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
    *checksum = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(body).to_le_bytes();
}

#[test]
fn a_loaded_model_gives_the_same_bits_whatever_padding_follows() {
    let mut room = Room::new();
    room.load(&[blob(), vec![0xff; 100]].concat()).unwrap();
    assert_eq!((room.ranges(), room.outputs()), (&[[0.0, 2.0]][..], 2));
    for (output, trial) in trials().into_iter().enumerate() {
        assert_eq!(jet(room.trial(output).unwrap()).unwrap(), jet(trial).unwrap());
    }
}

#[test]
fn outside_its_range_a_loaded_model_does_as_its_blob_says() {
    let mut room = Room::new();
    let mut at = |outside, x| {
        room.load(&blob_with(outside)).unwrap();
        jet_at(room.trial(0).unwrap(), x).unwrap()
    };
    let unlimited = |x| jet_at(trials()[0], x).unwrap();
    assert_eq!(at(Outside::Clamp, 2.5), unlimited(2.0));
    assert_eq!(at(Outside::Extrapolate, 2.5), unlimited(2.5));
    assert_eq!(at(Outside::Nan, 2f32.next_up()), unlimited(2.0));
    for (outside, x) in [(Outside::Nan, 2.001), (Outside::Clamp, f32::INFINITY)] {
        let jet = at(outside, x);
        assert!([jet.value, jet.gradient[0], jet.hessian[0][0]].iter().all(|part| part.is_nan()));
    }
}

#[test]
fn any_cut_or_flipped_bit_is_refused_and_keeps_the_present_model() {
    let whole = blob();
    let mut room = Room::new();
    room.load(&whole).unwrap();
    for bit in 0..8 * whole.len() {
        let mut flipped = whole.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        assert_eq!([room.load(&flipped), room.load(&whole[..bit / 8])], [Err(Error::Damaged); 2]);
    }
    assert_eq!(jet(room.trial(0).unwrap()), jet(trials()[0]));
}

#[test]
fn a_model_of_another_size_precision_or_version_says_which() {
    assert_eq!(StoredModel::<f32, 9, 8, 6>::new().load(&blob()), Ok(()));
    assert_eq!(StoredModel::<f32, 8, 8, 6>::new().load(&blob()), Err(Error::Capacity));
    assert_eq!(StoredModel::<f32, 9, 7, 6>::new().load(&blob()), Err(Error::Capacity));
    assert_eq!(StoredModel::<f32, 9, 8, 5>::new().load(&blob()), Err(Error::Capacity));
    assert_eq!(StoredModel::<f64, 99, 99>::new().load(&blob()), Err(Error::Precision));
    let mut later = blob();
    later[4] = 5;
    reseal(&mut later);
    assert_eq!(Room::new().load(&later), Err(Error::Version));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20_000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn nonsense_with_a_right_checksum_is_an_error_or_a_model_that_runs(
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop_oneof![0..20u8, any::<u8>()]), 1..4),
    ) {
        let mut bytes = blob();
        let mut room = Room::new();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        reseal(&mut bytes);
        prop_assert_eq!(room.load(&bytes).is_ok(), room.outputs() > 0);
        for output in 0..room.outputs() {
            prop_assert!(jet(room.trial(output).unwrap()).is_ok());
        }
    }
}
