//! What a published package, and a checkout on Windows, hold.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Finished, Scratch, cargo, path};

#[test]
fn every_package_has_its_licences_and_a_readme() {
    let run =
        |arguments: &[&str]| Finished::from(cargo().args(arguments).output().unwrap()).exits(0);
    let metadata = run(&["metadata", "--no-deps", "--format-version=1"]).json();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let published = packages.filter(|package| package["publish"].is_null());
    let names = Vec::from_iter(published.map(|package| package["name"].as_str().unwrap()));
    assert!(names.contains(&"hcpinn") && names.contains(&"hcpinn-core"));
    for name in names {
        let listed = run(&["package", "--list", "--allow-dirty", "--package", name]).stdout;
        for file in ["LICENSE-APACHE", "LICENSE-MIT", "README.md"] {
            assert!(listed.lines().any(|line| line == file), "{name} lacks {file}");
        }
    }
}

/// Other features in one shared crate would make `tests/run` compile all that is above it again.
#[test]
fn the_wheel_is_the_commands_build_and_pyo3_which_the_command_does_without() {
    let [command, wheel] = ["hcpinn", "hcpinn-python"].map(|package| {
        let tree = "tree --locked --edges=no-dev --prefix=none --no-dedupe --format={lib}:{f}";
        let output = cargo().args(tree.split(' ')).args(["--package", package]).output();
        let listed = Finished::from(output.unwrap()).exits(0).stdout;
        BTreeSet::from_iter(listed.lines().map(String::from))
    });
    let has_pyo3 = |crates: &BTreeSet<String>| crates.iter().any(|name| name.starts_with("pyo3:"));
    assert!(has_pyo3(&wheel) && !has_pyo3(&command));
    let changed = Vec::from_iter(command.difference(&wheel));
    assert!(changed.is_empty(), "give these PyO3's features in host/Cargo.toml: {changed:?}");
}

#[test]
fn autocrlf_changes_no_file_in_a_checkout() {
    let files = [
        ".gitattributes",
        "host/src/starter/examples.txt",
        "tests/run",
        "tests/stored/sweep-1/runs.csv",
    ];
    let scratch = Scratch::new();
    files.iter().for_each(|file| scratch.write(file, std::fs::read(path(file)).unwrap()));
    let script =
        "git init . && git add . && git -c core.autocrlf=true checkout-index --all --prefix=copy/";
    let mut git = Command::new("sh");
    // Under a git hook, these would name the project's own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    Finished::from(git.args(["-c", script]).current_dir(scratch.path("")).output().unwrap())
        .exits(0);
    for file in files {
        assert!(scratch.bytes(&format!("copy/{file}")) == scratch.bytes(file), "{file}");
    }
}
