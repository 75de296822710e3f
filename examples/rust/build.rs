//! Builds the kernels with make, and tells Cargo to link them and kiln's loader.

use std::env;
use std::process::{Command, Stdio};

fn output_of(command: &mut Command) -> String {
    let done = command.stderr(Stdio::inherit()).output();
    let done = done.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let text = String::from_utf8_lossy(&done.stdout).into_owned();
    assert!(done.status.success(), "{command:?} failed:\n{text}");
    text
}

fn main() {
    let out = env::var("OUT_DIR").unwrap();
    let jobs = env::var("CARGO_MAKEFLAGS").unwrap_or_default();
    // Make takes no blanks in the build folder's path, though the project's own may have some.
    let project = env::var("CARGO_MANIFEST_DIR").unwrap() + "/";
    let build = format!("KILN_BUILD={}", out.strip_prefix(&project).unwrap_or(&out));
    output_of(Command::new("make").args(["kernels", &build]).env("MAKEFLAGS", jobs));

    println!("cargo:rustc-link-search=native={out}/embed");
    for archive in ["ops_ffi", "ops"] {
        println!("cargo:rustc-link-lib=static={archive}");
    }
    for flag in output_of(Command::new("pkg-config").args(["--libs", "kiln"])).split_whitespace() {
        println!("cargo:rustc-link-arg={flag}");
    }
    // rustc's own -lc comes before those flags.
    println!("cargo:rustc-link-arg=-lc");

    // Only make knows every header and tool that the kernels depend on. Cargo runs this script on
    // every build if a file that it names is missing, and make then does nothing unless it must.
    println!("cargo:rerun-if-changed={out}/always");
}
