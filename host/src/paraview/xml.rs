//! VTK's XML formats: an unstructured grid (`.vtu`), and a series of them (`.pvd`).

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use hcpinn_problem::format::exact;

use super::arrays::Array;
use crate::report::escape;
use crate::space::{Mesh, Placement};

/// VTK's number for a kind of cell, and the mesh's corners in VTK's order.
fn cell_kind(mesh: &Mesh, placement: &Placement) -> (u8, &'static [usize]) {
    let is_mirrored = mesh.axes[..].try_into().is_ok_and(|axes| placement.is_mirrored(axes));
    match (mesh.axes.len(), mesh.corners, is_mirrored) {
        (1, ..) => (3, &[0, 1]),
        (2, 3, _) => (5, &[0, 1, 2]),
        (2, ..) => (9, &[0, 1, 3, 2]),
        (_, 4, false) => (10, &[0, 1, 2, 3]),
        (_, 4, true) => (10, &[1, 0, 2, 3]),
        (.., false) => (12, &[0, 1, 3, 2, 4, 5, 7, 6]),
        (.., true) => (12, &[4, 5, 7, 6, 0, 1, 3, 2]),
    }
}

pub fn grid(mesh: &Mesh, placement: &Placement, at_points: &[Array], of_whole: &[Array]) -> String {
    let positions = mesh.points.iter().flat_map(|point| placement.position(point));
    let positions =
        floats(&Array { name: "Points".into(), components: 3, values: positions.collect() });
    let (kind, order) = cell_kind(mesh, placement);
    let cells = mesh.cells().len();
    let corners = mesh.cells().flat_map(|cell| order.iter().map(|&corner| cell[corner]));
    let topology = [
        integers("connectivity", corners),
        integers("offsets", (1..=cells).map(|cell| cell * mesh.corners)),
        data_array("type=\"UInt8\" Name=\"types\"", &vec![kind; cells]),
    ];
    // ParaView colours by the first, and its glyphs and stream tracers take the second.
    let active = [("Scalars", 1), ("Vectors", 3)].map(|(role, components)| {
        let first = at_points.iter().find(|array| array.components == components);
        first.map(|array| format!(" {role}=\"{}\"", escape(&array.name))).unwrap_or_default()
    });
    format!(
        "<VTKFile type=\"UnstructuredGrid\" version=\"1.0\" byte_order=\"LittleEndian\" \
         header_type=\"UInt64\" compressor=\"vtkZLibDataCompressor\">\n<UnstructuredGrid>\n\
         <FieldData>\n{}</FieldData>\n<Piece NumberOfPoints=\"{}\" NumberOfCells=\"{cells}\">\n\
         <Points>\n{positions}</Points>\n<Cells>\n{}</Cells>\n<PointData{}>\n{}</PointData>\n\
         </Piece>\n</UnstructuredGrid>\n</VTKFile>\n",
        String::from_iter(of_whole.iter().map(floats)),
        mesh.points.count(),
        topology.concat(),
        active.concat(),
        String::from_iter(at_points.iter().map(floats)),
    )
}

/// Each step is its time and its file.
pub fn series(steps: impl Iterator<Item = (f64, String)>) -> String {
    let entries = steps.map(|(time, file)| {
        format!("<DataSet timestep=\"{}\" part=\"0\" file=\"{}\"/>\n", exact(time), escape(&file))
    });
    format!(
        "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>\n{}</Collection>\n</VTKFile>\n",
        String::from_iter(entries)
    )
}

fn floats(Array { name, components, values }: &Array) -> String {
    let mut attributes = format!(
        "type=\"Float64\" Name=\"{}\" NumberOfTuples=\"{}\"",
        escape(name),
        values.len() / components
    );
    if *components > 1 {
        attributes += &format!(" NumberOfComponents=\"{components}\"");
    }
    data_array(&attributes, &Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes())))
}

fn integers(name: &str, values: impl Iterator<Item = usize>) -> String {
    let bytes = Vec::from_iter(values.flat_map(|value| (value as u64).to_le_bytes()));
    data_array(&format!("type=\"Int64\" Name=\"{name}\""), &bytes)
}

/// In binary, since VTK's reader of text takes no NaN. The bytes are one compressed block.
fn data_array(attributes: &str, bytes: &[u8]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
    let block = encoder.write_all(bytes).and_then(|()| encoder.finish());
    let block = block.expect("memory takes any bytes");
    // The count of blocks, the size of each and of the last, and each one's compressed size.
    let header = [1, bytes.len(), bytes.len(), block.len()].map(|size| (size as u64).to_le_bytes());
    let [header, block] = [header.concat(), block].map(|bytes| BASE64_STANDARD.encode(bytes));
    format!("<DataArray {attributes} format=\"binary\">{header}{block}</DataArray>\n")
}
