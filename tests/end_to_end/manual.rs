//! What the manual shows works as shown.

use std::fs;
use std::process::Command;

use crate::renew::assert_current;
use crate::support::{BINARY, Finished, Scratch, Table, path};

const FIRMWARE_TUTORIAL: &str = "docs/sensor-tutorial.md";

/// The text of each block in a page that is fenced as this language.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(path(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    fenced
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n').map(String::from))
        .collect()
}

fn pages() -> Vec<String> {
    let docs = Scratch::new().list(&path("docs")).into_iter().filter(|name| name.ends_with(".md"));
    let readmes = ["README.md", "firmware-example/README.md"].map(String::from);
    readmes.into_iter().chain(docs.map(|name| format!("docs/{name}"))).collect()
}

/// What a script prints, in a folder with the examples and with `hcpinn` on the path.
fn in_a_shell(scratch: &Scratch, script: &str) -> String {
    std::os::unix::fs::symlink(path("examples"), scratch.path("examples")).ok();
    let search =
        format!("{}:{}", BINARY.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let output = Command::new("bash")
        .args(["-euc", script])
        .env("PATH", search)
        .current_dir(scratch.path(""))
        .output();
    Finished::from(output.unwrap()).exits(0).stdout
}

/// Runs a page's `sh` blocks, and returns how many things it says that they print.
fn follow_the_page(scratch: &Scratch, page: &str) -> usize {
    let printed = in_a_shell(scratch, &blocks(page, "sh").concat());
    let text = fs::read_to_string(path(page)).unwrap();
    let quotes = text.split("It prints `").skip(1).filter_map(|rest| rest.split_once('`'));
    quotes
        .map(|(quote, _)| assert!(printed.contains(quote), "{page}: no `{quote}` in\n{printed}"))
        .count()
}

/// A block is fenced as `bash` where it needs the reader's own files, a cluster or a build.
#[test]
fn every_sh_block_runs_and_prints_what_its_page_says() {
    let mut quotes = 0;
    for page in pages().into_iter().filter(|page| page != FIRMWARE_TUTORIAL) {
        quotes += follow_the_page(&Scratch::new(), &page);
    }
    assert!(quotes >= 2);
}

#[test]
fn the_checked_in_cell_of_the_firmware_is_what_its_tutorial_makes() {
    let scratch = Scratch::new();
    assert!(follow_the_page(&scratch, FIRMWARE_TUTORIAL) >= 1);
    assert_current("firmware-example/model/cell.rs", &scratch.bytes("chip/cell.rs"));
    let [found, expected] = [
        scratch.table("watched.csv"),
        Table::read(path("tests/reference/answers/watched_cell.csv")),
    ]
    .map(|it| it.numbers("core"));
    assert!(
        found.len() == 721 && found.iter().zip(expected).skip(12).all(|(a, b)| (a - b).abs() < 0.2)
    );
}

#[test]
fn every_link_leads_to_a_file() {
    for page in pages() {
        let text = fs::read_to_string(path(&page)).unwrap();
        let file = std::path::PathBuf::from(path(&page));
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(file.with_file_name(target).exists(), "{page}: {target}");
        }
    }
}

#[test]
fn the_python_snippet_gives_what_eval_gives() {
    let scratch = Scratch::new();
    scratch.write("load.py", blocks("docs/files.md", "python").concat());
    in_a_shell(
        &scratch,
        &format!(
            "hcpinn solve examples/diffusion2d.toml --set 'network.hidden=[20,20]'; '{}' load.py >found",
            path("target/python-tools/bin/python")
        ),
    );
    scratch.write("at.csv", "x,y\n0.3,0.6\n");
    let expected = scratch
        .run(&["eval", "out/diffusion2d-solve/model.safetensors", "--at", "at.csv"])
        .table()
        .numbers("u")[0];
    assert!((scratch.text("found").trim().parse::<f64>().unwrap() - expected).abs() < 1e-13);
}

#[test]
fn the_checked_in_copy_of_the_examples_is_current() {
    let names = Scratch::new().list(&path("examples"));
    let file = |name: &String| {
        format!("=== {name}\n{}", fs::read_to_string(path(&format!("examples/{name}"))).unwrap())
    };
    assert_current(
        "host/src/starter/examples.txt",
        names.iter().map(file).collect::<String>().as_bytes(),
    );
}

#[test]
fn new_writes_each_example_with_comments_and_replaces_nothing() {
    let scratch = Scratch::new();
    let names = scratch.list(&path("examples"));
    for example in names.iter().filter_map(|name| name.strip_suffix(".toml")) {
        let mine = format!("my \"{example}\".toml");
        let original = crate::support::example(example);
        scratch.run(&["new", &mine, "--from", example]).exits(0);
        assert!(scratch.text(&mine).contains("# Each coordinate with its range"));
        if crate::examples::COSTLY.contains(&example) {
            continue;
        }
        let needs_tiles =
            ["wall", "drum", "blasius", "memory", "hidden_conductivity", "cell"].contains(&example);
        let needs_tiles =
            needs_tiles || example == "lagged_wire" || scratch.text(&mine).contains("[regions]");
        let quick = if needs_tiles { "training.tolerance=1" } else { "training.stages=[]" };
        let [found, expected] =
            [&mine, &original].map(|problem| scratch.solve(problem, &[quick])["loss"].clone());
        assert_eq!(found, expected, "{example}");
    }
    scratch.write("rod.toml", "mine");
    scratch.run(&["new", "rod"]).exits(2).says("is there already");
    scratch.run(&["new", "bar", "--from", "haet"]).exits(2).says("did you mean `heat`?");
    assert_eq!(scratch.text("rod.toml"), "mine");
}

#[test]
fn bash_completes_a_flag() {
    let script = "source <(hcpinn completions bash); COMP_WORDS=(hcpinn solve --req); COMP_CWORD=2
        _hcpinn hcpinn --req solve; [[ ${COMPREPLY[*]} == --require ]]";
    in_a_shell(&Scratch::new(), script);
}
