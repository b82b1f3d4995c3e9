//! When the surroundings fail: a clear message, no torn file, and no earlier result lost.

use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::support::{BINARY, Finished, Scratch, example};

fn contents(scratch: &Scratch) -> Vec<(String, Vec<u8>)> {
    scratch
        .list("out")
        .into_iter()
        .map(|name| (name.clone(), scratch.bytes(&format!("out/{name}"))))
        .collect()
}

#[test]
fn a_write_that_fails_halfway_leaves_the_earlier_result() {
    let scratch = Scratch::new();
    let problem = example("heat");
    scratch.solve(&problem, &["training.stages=[]"]);
    let before = contents(&scratch);
    // Past this limit on a file's size, a write fails as it does on a full disk.
    let script = "trap '' XFSZ; ulimit -f 200; exec \"$0\" solve \"$1\" --out out";
    let output = Command::new("sh")
        .args(["-c", script, BINARY.to_str().unwrap(), &problem])
        .current_dir(scratch.path(""))
        .output();
    Finished::from(output.unwrap()).exits(3).says("cannot write to `out`").says("free space");
    assert!(contents(&scratch) == before);
}

#[test]
fn a_folder_that_cannot_be_written_is_refused_before_training() {
    Scratch::new()
        .run(&["solve", &example("burgers"), "--out", "/proc/self"])
        .exits(3)
        .says("cannot write to");
}

#[test]
fn a_kill_at_any_moment_leaves_whole_files_and_a_folder_that_works() {
    let scratch = Scratch::new();
    let problem = example("heat");
    let arguments =
        |seed| ["solve", &problem, "--out", "out", "--set", "training.stages=[]", "--set", seed];
    let whole = ["training.seed=1", "training.seed=2"]
        .map(|seed| {
            scratch.run(&arguments(seed));
            contents(&scratch)
        })
        .concat();
    for delay in 0..25 {
        let mut child = scratch
            .command(&arguments(["training.seed=1", "training.seed=2"][delay % 2]))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(3 * delay as u64));
        child.kill().and_then(|()| child.wait()).unwrap();
        let found =
            Vec::from_iter(contents(&scratch).into_iter().filter(|file| !file.0.starts_with('.')));
        assert_eq!(found.len(), whole.len() / 2);
        assert!(
            found.iter().all(|file| whole.contains(file)
                || (file.0 == "summary.json" && file.1.ends_with(b"}\n")))
        );
    }
    scratch.run(&arguments("training.seed=1"));
    scratch.run(&["verify", "out"]).exits(0);
    assert_eq!(scratch.list("out").len(), whole.len() / 2);
}

#[test]
fn a_closed_pipe_and_a_full_output_are_no_panic() {
    let scratch = Scratch::new();
    scratch.solve(&example("heat"), &["training.stages=[]"]);
    let eval = || scratch.command(&["eval", "out/model.safetensors", "--grid", "2000"]);
    let mut child = eval().stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let full = eval().stdout(File::create("/dev/full").unwrap()).output();
    for output in [child.wait_with_output(), full] {
        Finished::from(output.unwrap()).exits(3).says("cannot write to standard output");
    }
}

#[test]
fn a_large_table_is_read_in_parts_as_a_small_one_is_whole() {
    let scratch = Scratch::new();
    scratch.solve(&example("poisson1d"), &["training.stages=[]"]);
    let eval = |file: &str| scratch.run(&["eval", "out/model.safetensors", "--at", file]);
    let rows = String::from_iter((0..1000).map(|row| format!("\"a\r\nb\";5\" pipe;0,{row}1\r\n")));
    scratch.write("small.csv", format!("Run 4\r\nnote;part;X\r\n{rows}"));
    let small = eval("small.csv").exits(0).stdout;
    let large = format!("\u{feff}Run 4\r\nnote;part;X\r\n{}", rows.repeat(120));
    let expected = format!("x,u\n{}", small.strip_prefix("x,u\n").unwrap().repeat(120));
    for bytes in [
        large.clone().into_bytes(),
        large.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        large.replace("\r\n", "\r").into_bytes(),
    ] {
        scratch.write("large.csv", bytes);
        assert!(eval("large.csv").exits(0).stdout == expected);
    }
    for (last, words) in [(";;oops", "large.csv:240003:"), (";;0.5", "other numbers have a point")]
    {
        scratch.write("large.csv", format!("{large}{last}"));
        assert_eq!(eval("large.csv").exits(2).says(words).stdout, "");
    }
}
