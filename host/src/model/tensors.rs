//! A network's weights in the safetensors format.

use std::collections::{BTreeMap, HashMap};

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use super::damaged;
use crate::engine::Architecture;
use crate::error::{Error, Result};
use crate::problem::check_size;

pub(super) struct Tensors {
    pub sizes: Vec<usize>,
    pub weights: Vec<f64>,
    pub metadata: HashMap<String, String>,
}

pub(super) fn write<const BYTES: usize>(
    architecture: &Architecture,
    weights: &[f64],
    metadata: HashMap<String, String>,
    to_bytes: impl Fn(f64) -> [u8; BYTES],
) -> Vec<u8> {
    let bytes: Vec<u8> = weights.iter().flat_map(|&weight| to_bytes(weight)).collect();
    let dtype = if BYTES == 4 { Dtype::F32 } else { Dtype::F64 };
    let tensors = architecture.layers().enumerate().flat_map(|(index, layer)| {
        let parts = [
            ("weight", vec![layer.outputs, layer.inputs], layer.matrix()),
            ("bias", vec![layer.outputs], layer.biases()),
        ];
        parts.map(|(part, shape, range)| {
            let view =
                TensorView::new(dtype, shape, &bytes[BYTES * range.start..BYTES * range.end]);
            (format!("layers.{index}.{part}"), view.expect("a layer's shape matches its range"))
        })
    });
    safetensors::serialize(tensors, Some(metadata))
        .expect("the limits on a problem keep the header small")
}

impl Tensors {
    /// Reads a network with one output, within the solver's limits.
    pub fn read(bytes: &[u8], name: &str) -> Result<Self> {
        let tensors = Self::read_any(bytes, name)?;
        check_size(&tensors.sizes, |message| Error::input(format!("in `{name}`, {message}")))?;
        if tensors.sizes.last() != Some(&1) {
            return Err(Error::input(format!(
                "the network in `{name}` does not end in one output"
            ))
            .help("its last layer must have one neuron"));
        }
        Ok(tensors)
    }

    /// Reads layers named `PREFIX.N.weight` and `PREFIX.N.bias` in the order of N, where the
    /// prefix may be absent and the numbers may skip, as in an `nn.Sequential`.
    pub fn read_any(bytes: &[u8], name: &str) -> Result<Self> {
        let unreadable = |cause| match cause {
            SafeTensorError::HeaderTooLarge => damaged(name, "it is not a safetensors file"),
            SafeTensorError::HeaderTooSmall
            | SafeTensorError::InvalidHeaderLength
            | SafeTensorError::MetadataIncompleteBuffer => {
                damaged(name, "its length is not what its header says")
            }
            cause => damaged(name, cause),
        };
        let file = SafeTensors::deserialize(bytes).map_err(unreadable)?;
        let metadata = SafeTensors::read_metadata(bytes)
            .map_err(unreadable)?
            .1
            .metadata()
            .clone()
            .unwrap_or_default();
        let misfit = |cause: String| {
            Error::input(format!("`{name}` does not hold a plain network: {cause}"))
                .help("it needs `N.weight` and `N.bias` in F32 or F64 for each of a chain of linear layers")
        };

        let mut layers = BTreeMap::new();
        for (key, tensor) in file.tensors().into_iter().collect::<BTreeMap<_, _>>() {
            let mut parts = key.rsplit('.');
            let part = parts
                .next()
                .and_then(|part| ["weight", "bias"].iter().position(|&known| known == part));
            let slot = parts.next().and_then(|number| number.parse::<usize>().ok()).zip(part);
            let is_new = slot.is_some_and(|(number, part)| {
                layers.entry(number).or_insert([None, None])[part].replace(tensor).is_none()
            });
            if !is_new {
                return Err(misfit(format!("the tensor {key:?} has no place in one")));
            }
        }
        let (mut sizes, mut weights) = (Vec::new(), Vec::new());
        for (number, layer) in layers {
            let [Some(matrix), Some(biases)] = layer else {
                return Err(misfit(format!("layer {number} lacks its weight or its bias")));
            };
            match (matrix.shape(), biases.shape()) {
                (&[outputs, inputs], &[count])
                    if count == outputs
                        && outputs.min(inputs) > 0
                        && sizes.pop().is_none_or(|last| last == inputs) =>
                {
                    sizes.extend([inputs, outputs]);
                }
                _ => return Err(misfit(format!("the shapes of layer {number} do not fit"))),
            }

            for tensor in [matrix, biases] {
                match tensor.dtype() {
                    Dtype::F32 => weights.extend(
                        tensor
                            .data()
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&bytes| f64::from(f32::from_le_bytes(bytes))),
                    ),
                    Dtype::F64 => weights.extend(
                        tensor.data().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)),
                    ),
                    other => return Err(misfit(format!("layer {number} is in {other}"))),
                }
            }
        }
        if sizes.is_empty() {
            return Err(misfit("it has no layers".into()));
        }
        if weights.iter().any(|weight| !weight.is_finite()) {
            return Err(damaged(name, "a weight is not a finite number"));
        }
        Ok(Self { sizes, weights, metadata })
    }
}
