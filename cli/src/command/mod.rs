//! The subcommands, one in each module, and the input and output code that they share.

mod cat;
mod check;
mod concat;
mod count;
mod decode;
mod diff;
mod encode;
mod generate;
mod idl;
mod info;
mod random;
mod rpc;
mod schema;
mod verify;
mod write;

mod answer;
mod arrow_limits;
mod batch_input;
mod batch_output;
mod csv_cells;
mod csv_dialect;
mod csv_inference;
mod csv_input;
mod csv_output;
mod csv_rows;
mod csv_totals;
mod definitions;
mod delimited;
mod files;
mod formats;
mod framing;
mod hex_input;
mod history;
mod input;
mod inputs;
mod json_extent;
mod json_inference;
mod json_input;
mod json_paths;
mod kcat;
mod lookahead;
mod numeral;
mod output;
mod parquet_limits;
mod parquet_types;
mod pretty;
mod printer;
mod registry;
mod rejects;
mod replacement;
mod schema_walk;
mod selection;
mod settings;
mod table;
mod temporary;
mod terminal;
mod writer_schemas;

use std::process::ExitCode;
use std::thread;

use anyhow::{Context, Result};
use clap::CommandFactory;

use output::Output;
use settings::Settings;

/// The exit status for an error. As with `diff`, 1 is kept for a negative answer, from `check`.
const ERROR_STATUS: u8 = 2;

/// Look inside Apache Avro data, write it, check schemas, and generate Rust types.
///
/// `-` or no file is standard input. Wherever a schema is asked for, a container file, a protocol or
/// an IDL file will do, and `FILE#NAME` chooses one of their types.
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
    /// Print the records of container files, as JSON lines, a table, CSV, Arrow or Parquet
    Cat(cat::Cat),
    /// Print the schema of a container file or a schema file
    Schema(schema::ShowSchema),
    /// Describe container files without decoding their records
    Info(info::Info),
    /// Print how many records container files hold in all, without decompressing them
    Count(count::Count),
    /// Decode container files whole, and report each damaged range; exit 1 if there is one
    Verify(verify::Verify),
    /// Turn JSON, CSV, Arrow or Parquet into a container file
    Write(write::Write),
    /// Join, recompress, sample or repair container files
    Concat(concat::Concat),
    /// Print bare datums or framed messages as JSON
    Decode(decode::Decode),
    /// Turn JSON lines into bare datums or framed messages
    Encode(encode::Encode),
    /// Report whether a schema reads another's data, or a client can call a server; exit 1 if not
    Check(check::Check),
    /// List what changed between two schemas; exit 1 if old data is lost or unreadable
    Diff(diff::Diff),
    /// Make seeded, valid records for a schema
    Random(random::Random),
    /// Print Rust types for schemas
    Generate(generate::Generate),
    /// Print the JSON of an IDL file's protocol or schema
    Idl(idl::Idl),
    /// Call or serve the messages of a protocol
    Rpc(rpc::Rpc),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will run it
        shell: clap_complete::Shell,
    },
}

/// What is left to do when a command has run.
enum Outcome {
    Exit(ExitCode),
    Commit(Output),
}

impl Arguments {
    pub fn run(self) -> ExitCode {
        // The main thread's stack cannot grow with `--max-depth`.
        let thread = thread::Builder::new().stack_size(self.settings.stack_size());
        let outcome =
            thread.spawn(move || self.dispatch()).context("no stack for this --max-depth");
        let outcome = outcome
            .and_then(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        // Signals are delivered to the main thread. Committing here means that a Ctrl-C which cut
        // the input short has been seen by now.
        let code = outcome.and_then(|outcome| match outcome {
            Outcome::Exit(code) => Ok(code),
            Outcome::Commit(output) => output.commit().map(|()| ExitCode::SUCCESS),
        });
        match code {
            Ok(code) => code,
            Err(error) if terminal::is_closed_pipe(&error) => ExitCode::SUCCESS,
            Err(error) => {
                let message = settings::with_flags(&format!("{error:#}"));
                match error.is::<avro_serde_idl::Error>() {
                    true => terminal::report_lines(&message),
                    false => terminal::report(message),
                }
                ExitCode::from(ERROR_STATUS)
            }
        }
    }

    fn dispatch(self) -> Result<Outcome> {
        let settings = &self.settings;
        match self.command {
            Command::Cat(command) => return command.run(settings).map(Outcome::Commit),
            Command::Schema(command) => command.run(settings),
            Command::Info(command) => command.run(settings),
            Command::Count(command) => command.run(settings),
            Command::Verify(command) => return command.run(settings).map(Outcome::Exit),
            Command::Write(command) => return command.run(settings).map(Outcome::Commit),
            Command::Concat(command) => return command.run(settings).map(Outcome::Commit),
            Command::Decode(command) => command.run(settings),
            Command::Encode(command) => command.run(settings),
            Command::Check(command) => return command.run(settings).map(Outcome::Exit),
            Command::Diff(command) => return command.run(settings).map(Outcome::Exit),
            Command::Random(command) => return command.run(settings).map(Outcome::Commit),
            Command::Generate(command) => command.run(settings),
            Command::Idl(command) => command.run(settings),
            Command::Rpc(command) => return command.run(settings).map(Outcome::Exit),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "avro-serde", &mut script);
                terminal::print_bytes(&script)
            }
        }?;
        Ok(Outcome::Exit(ExitCode::SUCCESS))
    }
}
