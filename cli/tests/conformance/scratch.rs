//! Compiles and runs generated code, in packages that share one target folder.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

const DEPENDENCIES: &str = r#"
bigdecimal = "0.4"
chrono = { version = "0.4", default-features = false }
hex = "0.4"
jiff = { version = "1", default-features = false }
rust_decimal = { version = "1", default-features = false }
serde = { version = "1", features = ["derive"] }
time = "0.3"
uuid = "1"
"#;

const FEATURES: [&str; 7] =
    ["derive", "bigdecimal", "chrono", "jiff", "rust_decimal", "time", "uuid"];

/// A program that has a module for each piece of generated code, and may not warn.
pub struct Scratch {
    name: &'static str,
    modules: Vec<String>,
    statements: String,
    build_script: Option<&'static str>,
    has_clippy: bool,
}

impl Scratch {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            modules: Vec::new(),
            statements: String::new(),
            build_script: None,
            has_clippy: false,
        }
    }

    pub fn folder(name: &str) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated").join(name)
    }

    /// Clippy may find nothing either.
    pub fn with_clippy(self) -> Self {
        Self { has_clippy: true, ..self }
    }

    /// Writes files for the build script. Those of an earlier test run are removed from `schemas`.
    pub fn with_schemas(self, files: &[(&str, &str)]) -> Self {
        let folder = Self::folder(self.name);
        for old in avro_serde_cli::schema_files(folder.join("schemas")).into_iter().flatten() {
            if old.is_file() && !files.iter().any(|(name, _)| old.ends_with(name)) {
                std::fs::remove_file(old).unwrap();
            }
        }
        files.iter().for_each(|(name, text)| self.write(name, text));
        self
    }

    /// A file that stays as it is needs no compiling.
    fn write(&self, file: &str, text: &str) {
        let path = Self::folder(self.name).join(file);
        if std::fs::read_to_string(&path).ok().as_deref() != Some(text) {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
    }

    /// The script can use the generator, without the command.
    pub fn with_build_script(self, code: &'static str) -> Self {
        Self { build_script: Some(code), ..self }
    }

    /// `statement` runs in `main`, with `ROOT` for the type that `code` has at the path `root`.
    pub fn add(&mut self, code: String, root: &str, statement: &str) {
        let root = format!("case_{}::{root}", self.modules.len());
        writeln!(self.statements, "    {};", statement.replace("ROOT", &root)).unwrap();
        self.modules.push(code);
    }

    /// The lines that the program prints. `functions` are for its statements to call.
    pub fn run(self, functions: &str) -> Vec<String> {
        let mut main = String::new();
        for (index, code) in self.modules.iter().enumerate() {
            self.write(&format!("src/case_{index}.rs"), code);
            writeln!(main, r#"mod case_{index} {{ include!("case_{index}.rs"); }}"#).unwrap();
        }
        let program = format!("{main}{functions}\nfn main() {{\n{}}}\n", self.statements);
        self.run_program(&program).unwrap_or_else(|errors| panic!("{errors}"))
    }

    /// The lines that `program` prints, or else Cargo's errors.
    pub fn run_program(&self, program: &str) -> Result<Vec<String>, String> {
        let (name, folder) = (self.name, Self::folder(self.name));
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let write = |file: &str, text: &str| self.write(file, text);
        write("src/main.rs", &format!("#![deny(warnings)]\n{program}"));
        let build_dependencies = self.build_script.map_or(String::new(), |code| {
            write("build.rs", code);
            let path = env!("CARGO_MANIFEST_DIR");
            format!(
                "avro_serde = {{ path = {library:?}, default-features = false }}\n\
                avro_serde_cli = {{ path = {path:?}, default-features = false }}"
            )
        });
        let rpc = library.join("rpc");
        write(
            "Cargo.toml",
            &format!(
                "[workspace]\n[package]\nname = {name:?}\nedition = \"2024\"\n\
                [profile.dev]\ndebug = false\nincremental = false\n[dependencies]{DEPENDENCIES}\
                avro_serde = {{ path = {library:?}, default-features = false, features = {FEATURES:?} }}\n\
                avro_serde_rpc = {{ path = {rpc:?} }}\n\
                [build-dependencies]\n{build_dependencies}\n"
            ),
        );
        std::fs::copy(library.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
        let cargo = |command| {
            let mut cargo = Command::new(env!("CARGO"));
            cargo.args([command, "--quiet", "--target-dir"]).arg(Self::folder("target"));
            let output = cargo.current_dir(&folder).output().unwrap();
            match output.status.success() {
                true => Ok(String::from_utf8(output.stdout).unwrap()),
                false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
            }
        };
        if self.has_clippy {
            cargo("clippy")?;
        }
        Ok(cargo("run")?.lines().map(str::to_owned).collect())
    }
}
