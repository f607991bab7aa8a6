//! The commands, one in each module, above the input and output that they share.

mod cat;
mod check;
mod concat;
mod decode;
mod generate;
mod info;
mod schema;
mod write;

mod formats;
mod input;
mod json_input;
mod output;
mod printer;
mod settings;
mod survey;
mod table;
mod terminal;

use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use clap::CommandFactory;

use settings::Settings;

/// As with `diff`, 1 is an answer: `check` gives it.
const TROUBLE: u8 = 2;

/// Look inside Apache Avro data, write it, check schemas, and generate Rust types.
///
/// `-` or no file is standard input. Wherever a schema is asked for, a container file will do.
#[derive(clap::Parser)]
#[command(name = "avro-serde", version, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    settings: Settings,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the records of container files, as one JSON line each
    Cat(cat::Cat),
    /// Print the schema of a container file or a schema file
    Schema(schema::ShowSchema),
    /// Describe a container file without decoding its records
    Info(info::Info),
    /// Turn JSON lines or a JSON array into a container file
    Write(write::Write),
    /// Join or recompress container files
    Concat(concat::Concat),
    /// Print bare datums or framed messages as JSON
    Decode(decode::Decode),
    /// Report whether one schema can read the data of another; exit 1 if not
    Check(check::Check),
    /// Print Rust types for schemas
    Generate(generate::Generate),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will run it
        shell: clap_complete::Shell,
    },
}

impl Arguments {
    pub fn run(self) -> ExitCode {
        // The main thread's stack cannot grow with `--max-depth`.
        let thread = thread::Builder::new().stack_size(self.settings.stack_size());
        let outcome =
            thread.spawn(move || self.dispatch()).context("no stack for this --max-depth");
        match outcome
            .and_then(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        {
            Ok(code) => code,
            Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
            Err(error) => {
                terminal::report(settings::with_flags(&format!("{error:#}")));
                ExitCode::from(TROUBLE)
            }
        }
    }

    fn dispatch(self) -> Result<ExitCode> {
        let settings = &self.settings;
        match self.command {
            Command::Cat(command) => command.run(settings),
            Command::Schema(command) => command.run(settings),
            Command::Info(command) => command.run(settings),
            Command::Write(command) => command.run(settings),
            Command::Concat(command) => command.run(settings),
            Command::Decode(command) => command.run(settings),
            Command::Check(command) => return command.run(settings),
            Command::Generate(command) => command.run(settings),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "avro-serde", &mut script);
                terminal::print_bytes(&script)
            }
        }?;
        Ok(ExitCode::SUCCESS)
    }
}
