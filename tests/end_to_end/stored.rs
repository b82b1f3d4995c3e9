//! What an earlier release stored still opens. The fixtures are never written again.

use crate::support::{Scratch, path};

fn fixture(name: &str) -> String {
    path(&format!("tests/stored/{name}"))
}

#[test]
fn a_model_in_format_1_gives_the_same_bits() {
    let (model, values) = (fixture("model-1/model.safetensors"), fixture("model-1/values.csv"));
    let columns = ["--column", "u", "--column", "u_xy", "--column", "residual"];
    let printed = Scratch::new().run(&[&["eval", &model, "--grid", "4"], &columns[..]].concat());
    assert_eq!(printed.exits(0).stdout, std::fs::read_to_string(values).unwrap());
}

#[test]
fn a_model_from_a_later_release_says_so() {
    let (scratch, mut bytes) =
        (Scratch::new(), std::fs::read(fixture("model-1/model.safetensors")).unwrap());
    let mark = br#"format\":1"#;
    let at = bytes.windows(mark.len()).position(|window| window == mark).unwrap();
    bytes[at + mark.len() - 1] = b'9';
    scratch.write("later", bytes);
    scratch.run(&["eval", "later", "--grid", "2"]).exits(2).says("format 9").says("newer hcpinn");
}
