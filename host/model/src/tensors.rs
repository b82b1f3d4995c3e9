//! A network's weights in the safetensors format.

use std::collections::{BTreeMap, HashMap};

use hcpinn_problem::error::{Error, Result};
use hcpinn_problem::{Problem, check_size};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensorError, SafeTensors};

use crate::Architecture;

pub(super) struct Tensors<'a> {
    /// What errors call the file.
    pub name: &'a str,
    pub tensors: BTreeMap<String, TensorView<'a>>,
    pub metadata: HashMap<String, String>,
}

/// A network's sizes and its weights.
pub(super) type Chain = (Vec<usize>, Vec<f64>);

/// What the names of each unknown's tensors start with.
pub(crate) fn prefixes(problem: &Problem) -> impl Iterator<Item = String> {
    let names = problem.unknowns();
    names.iter().map(|name| if names.len() > 1 { format!("{name}.") } else { String::new() })
}

pub(crate) fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("`{name}` is not a whole model: {cause}"))
        .help("give a `model.safetensors` that `hcpinn solve` wrote; if this is one, it was cut off or changed, so copy it again")
}

/// Each network comes with what its tensors' names start with.
pub fn write<'a, const BYTES: usize>(
    networks: impl Iterator<Item = (String, &'a Architecture, &'a [f64])>,
    metadata: HashMap<String, String>,
    to_bytes: impl Fn(f64) -> [u8; BYTES],
) -> Vec<u8> {
    let (mut tensors, dtype) = (Vec::new(), if BYTES == 4 { Dtype::F32 } else { Dtype::F64 });
    for (prefix, architecture, weights) in networks {
        for (index, layer) in architecture.layers().enumerate() {
            for (part, shape, range) in [
                ("weight", vec![layer.outputs, layer.inputs], layer.matrix()),
                ("bias", vec![layer.outputs], layer.biases()),
            ] {
                let bytes =
                    Vec::from_iter(weights[range].iter().flat_map(|&weight| to_bytes(weight)));
                tensors.push((format!("{prefix}layers.{index}.{part}"), dtype, shape, bytes));
            }
        }
    }
    serialize(&tensors, metadata)
}

/// A name, a type, a shape and the bytes.
pub(crate) type Tensor = (String, Dtype, Vec<usize>, Vec<u8>);

pub(crate) fn of_doubles(name: &str, shape: &[usize], values: &[f64]) -> Tensor {
    (
        name.to_owned(),
        Dtype::F64,
        shape.to_vec(),
        values.iter().copied().flat_map(f64::to_le_bytes).collect(),
    )
}

pub(crate) fn of_bytes(name: &str, bytes: Vec<u8>) -> Tensor {
    (name.to_owned(), Dtype::U8, vec![bytes.len()], bytes)
}

impl Tensors<'_> {
    /// A tensor's shape and its numbers, if it is there, in F64, and all finite.
    pub fn finite(&self, name: &str) -> Option<(&[usize], Vec<f64>)> {
        let tensor = self.tensors.get(name).filter(|tensor| tensor.dtype() == Dtype::F64)?;
        let values = numbers(tensor)?;
        values.iter().all(|value| value.is_finite()).then_some((tensor.shape(), values))
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        Some(self.tensors.get(name).filter(|tensor| tensor.dtype() == Dtype::U8)?.data())
    }
}

pub(crate) fn serialize(tensors: &[Tensor], metadata: HashMap<String, String>) -> Vec<u8> {
    let views = tensors.iter().map(|(name, dtype, shape, bytes)| {
        let view = TensorView::new(*dtype, shape.clone(), bytes);
        (name, view.expect("each shape counts its numbers"))
    });
    safetensors::serialize(views, Some(metadata))
        .expect("the limits on a problem keep the header small")
}

/// `None` unless they are in F32 or F64.
pub(crate) fn numbers(tensor: &TensorView) -> Option<Vec<f64>> {
    let single = |&bytes: &[u8; 4]| f64::from(f32::from_le_bytes(bytes));
    let double = |&bytes: &[u8; 8]| f64::from_le_bytes(bytes);
    match tensor.dtype() {
        Dtype::F32 => Some(tensor.data().as_chunks().0.iter().map(single).collect()),
        Dtype::F64 => Some(tensor.data().as_chunks().0.iter().map(double).collect()),
        _ => None,
    }
}

impl<'a> Tensors<'a> {
    pub fn read(bytes: &'a [u8], name: &'a str) -> Result<Self> {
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
        Ok(Self { name, tensors: file.tensors().into_iter().collect(), metadata })
    }

    /// The layers under each prefix, within the solver's limits.
    pub fn networks(&self, prefixes: impl Iterator<Item = String>) -> Result<Vec<Chain>> {
        let name = self.name;
        let network = |prefix: String| {
            let (sizes, weights) = self.chain(&prefix)?;
            check_size(&sizes, |message| Error::input(format!("in `{name}`, {message}")))?;
            Ok((sizes, weights))
        };
        prefixes.map(network).collect()
    }

    /// Reads the layers whose names start with `prefix` and end in `N.weight` and `N.bias`, in the
    /// order of N. The numbers may skip, as in an `nn.Sequential`.
    pub fn chain(&self, prefix: &str) -> Result<Chain> {
        let name = self.name;
        let misfit = |cause: String| {
            Error::input(format!("`{name}` does not hold a plain network: {cause}"))
                .help("it needs `N.weight` and `N.bias` in F32 or F64 for each of a chain of linear layers; in a system, after the name of their unknown")
        };

        let mut layers = BTreeMap::new();
        for (key, tensor) in self.tensors.iter().filter(|(key, _)| key.starts_with(prefix)) {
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
        let mut sizes = Vec::new();
        let mut weights = Vec::new();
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
                let wrong_type = || misfit(format!("layer {number} is in {}", tensor.dtype()));
                weights.extend(numbers(tensor).ok_or_else(wrong_type)?);
            }
        }
        if sizes.is_empty() {
            return Err(misfit(format!("it has no `{prefix}layers.0.weight`")));
        }
        if weights.iter().any(|weight| !weight.is_finite()) {
            return Err(damaged(name, "a weight is not a finite number"));
        }
        Ok((sizes, weights))
    }
}
