//! `avro-serde check`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use avro_serde::{Compatibility, CompatibilityMode, Decoder, Protocol, Schema, Version};
use avro_serde_registry::Verdict;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde_json::json;

use super::answer::{Answer, AnswerFormat};
use super::settings::Settings;
use super::{files, history};

#[derive(clap::Args)]
pub struct Check {
    /// A writer's schema and a reader's, or a client's protocol and a server's. Or a history, oldest
    /// first, whose last schema is checked against the others: files, folders or patterns
    #[arg(required = true)]
    schemas: Vec<PathBuf>,
    /// How to check a history, as a registry would [default: backward-transitive]
    #[arg(long, value_parser = modes(), ignore_case = true)]
    mode: Option<CompatibilityMode>,
    /// Ask the registry whether it would accept the schema as a new version of this subject
    #[arg(long, conflicts_with_all = ["mode", "explain"])]
    subject: Option<String>,
    /// Also print what happens to each field
    #[arg(long, conflicts_with = "json")]
    explain: bool,
    #[command(flatten)]
    format: AnswerFormat,
}

/// Also accepts a registry's own spelling, such as `FULL_TRANSITIVE`.
fn modes() -> impl TypedValueParser<Value = CompatibilityMode> {
    let value = |mode: &CompatibilityMode| {
        PossibleValue::new(mode.name()).alias(&*mode.name().replace('-', "_").leak())
    };
    PossibleValuesParser::new(CompatibilityMode::ALL.iter().map(value)).try_map(|it| it.parse())
}

impl Check {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let has_many = self.schemas.iter().any(|path| files::is_folder_or_pattern(path));
        let answer = match (&self.subject, &self.schemas[..]) {
            (Some(subject), schemas) => {
                ensure!(schemas.len() == 1, "--subject takes one schema");
                ask_registry(subject, &settings.schema(&schemas[0])?, settings)?
            }
            (None, [writer, reader]) if self.mode.is_none() && !has_many => {
                self.compare(writer, reader, settings)?
            }
            (None, schemas) => {
                ensure!(
                    schemas.len() > 1 || has_many || self.mode.is_some(),
                    "give a writer's schema and a reader's, a history, or --subject"
                );
                self.check_history(settings)?
            }
        };
        answer.print(&self.format)
    }

    fn compare(&self, writer: &Path, reader: &Path, settings: &Settings) -> Result<Answer> {
        let (writer, reader) = (settings.schema_file(writer)?, settings.schema_file(reader)?);
        // Protocols that only hold types are compared as schemas, since no call could fail.
        let (report, programs) = match (writer.1.protocol(), reader.1.protocol()) {
            (Some(client), Some(server)) if client.messages().len() > 0 => (
                Compatibility::protocols(client, server),
                self.explain.then(|| call_programs(client, server)),
            ),
            _ => {
                let (writer, reader) = (settings.schema_in(writer)?, settings.schema_in(reader)?);
                let program = self.explain.then(|| format!("\n\n{}", program(&writer, &reader)));
                (avro_serde::compatibility(&writer, &reader), program)
            }
        };
        let text = report.to_string().trim_end().to_owned() + &programs.unwrap_or_default();
        Ok(Answer { is_positive: report.is_compatible(), text, json: json!(report) })
    }

    fn check_history(&self, settings: &Settings) -> Result<Answer> {
        ensure!(!self.explain, "--explain takes two schemas, and no history or --mode");
        let mode = self.mode.unwrap_or(CompatibilityMode::BackwardTransitive);
        let (paths, new_path) = history::versions(&self.schemas)?;
        let load = |path: &PathBuf| {
            let (name, file) = settings.schema_file(path)?;
            ensure!(
                file.protocol().is_none_or(|protocol| protocol.messages().len() == 0),
                "{name}: a history is of schemas: choose a type with #NAME, or check two protocols"
            );
            settings.schema_in((name, file))
        };
        let history = paths.iter().map(load).collect::<Result<Vec<_>>>()?;
        let report = Compatibility::in_mode(mode, &load(&new_path)?, &history);

        let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
        let (new_name, count) = (new_path.display().to_string(), names.len());
        let mut text = with_file_names(&report, &names);
        text += &format!("{new_name} was checked in mode {mode}; earlier versions: {count}");
        let mut json = json!(report);
        (json["mode"], json["schema"]) = (mode.name().into(), new_name.into());
        for (key, findings) in [("problems", report.problems()), ("warnings", report.warnings())] {
            for (at, finding) in findings.iter().enumerate() {
                if let Some(Version::Writer(index) | Version::Reader(index)) = finding.version {
                    json[key][at]["version"]["file"] = names[index].clone().into();
                }
            }
        }
        json["history"] = names.into();
        Ok(Answer { is_positive: report.is_compatible(), text, json })
    }
}

/// The text of `report`, with each `history[N]` that ends a line replaced by the name of its file.
fn with_file_names(report: &Compatibility, names: &[String]) -> String {
    let renamed = |line: &str| {
        let (start, index) = line.strip_suffix("])")?.rsplit_once("history[")?;
        Some(format!("{start}{})\n", names.get(index.parse::<usize>().ok()?)?))
    };
    let text = report.to_string();
    text.lines().map(|line| renamed(line).unwrap_or_else(|| format!("{line}\n"))).collect()
}

/// The registry's verdict, and its reasons.
fn ask_registry(subject: &str, schema: &Schema, settings: &Settings) -> Result<Answer> {
    let registry = settings.registry.client(settings.limits())?;
    let Verdict { is_compatible, messages, .. } = registry.check_compatibility(subject, schema)?;
    let heading = if is_compatible { "compatible" } else { "incompatible" };
    Ok(Answer {
        is_positive: is_compatible,
        json: json!({"compatible": is_compatible, "messages": messages}),
        text: [vec![heading.to_owned()], messages].concat().join("\n"),
    })
}

fn program(writer: &Schema, reader: &Schema) -> String {
    match Decoder::new(writer, reader) {
        Ok(decoder) => decoder.program().to_string(),
        Err(_) => "There is no program, since no datum could be read.".to_owned(),
    }
}

/// The programs for the request, the response and the errors of each message that both sides have.
fn call_programs(client: &Protocol, server: &Protocol) -> String {
    let pairs =
        client.messages().filter_map(|called| Some((called, server.message(called.name())?)));
    let parts = pairs.flat_map(|(called, served)| {
        [
            ("request", program(called.request(), served.request())),
            ("response", program(served.response(), called.response())),
            ("errors", program(served.errors(), called.errors())),
        ]
        .map(|(part, program)| format!("\n\n{}.{part}:\n{}", called.name(), program.trim_end()))
    });
    parts.collect()
}
