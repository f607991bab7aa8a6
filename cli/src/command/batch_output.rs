//! The records of container files as an Arrow IPC stream or a Parquet file.

use std::io::{self, BufWriter, Write};

use anyhow::{Result, anyhow, bail, ensure};
use arrow_ipc::writer::StreamWriter;
use avro_serde::Schema;
use avro_serde::container::{Loss, Reader};
use avro_serde_arrow::BatchReaderBuilder;
use avro_serde_arrow::arrow_array::RecordBatch;
use avro_serde_arrow::arrow_schema::{ArrowError, DataType, Field, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;

use super::input::Input;
use super::output::Output;

const BATCH_ROWS: u64 = 8192;
/// A row group is held in memory until it is complete.
const ROW_GROUP_BYTES: usize = 32 << 20;
/// The start of an IPC message whose 8 bytes never come.
const CUT_MESSAGE: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 8, 0, 0, 0];

pub struct BatchOutput<'a> {
    /// The schema that every file is read with.
    schema: Schema,
    options: BatchReaderBuilder,
    writer: FormatWriter<'a>,
    /// How many more records may be written.
    remaining: u64,
}

enum FormatWriter<'a> {
    Arrow(Box<StreamWriter<BufWriter<&'a mut Output>>>),
    Parquet(Box<ArrowWriter<&'a mut Output>>),
}

impl<'a> BatchOutput<'a> {
    /// Starts an Arrow IPC stream of at most `limit` records.
    pub fn arrow(
        output: &'a mut Output,
        schema: Schema,
        options: BatchReaderBuilder,
        limit: u64,
    ) -> Result<Self> {
        let columns = options.arrow_schema(&schema)?;
        let stream = StreamWriter::try_new_buffered(output, &columns).map_err(arrow_error)?;
        let writer = FormatWriter::Arrow(Box::new(stream));
        Ok(Self { schema, options, writer, remaining: limit })
    }

    /// Starts a Parquet file of at most `limit` records.
    pub fn parquet(
        output: &'a mut Output,
        schema: Schema,
        options: BatchReaderBuilder,
        limit: u64,
    ) -> Result<Self> {
        let options = options.unions_as_structs(true).enums_as_text(true);
        let columns = SchemaRef::new(options.arrow_schema(&schema)?);
        ensure!(!columns.fields().is_empty(), "Parquet cannot hold a record with no fields");
        columns.fields().iter().try_for_each(|field| check_for_parquet(field, field.name()))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            // Parquet requires the names `element` and `key_value` inside lists and maps.
            .set_coerce_types(true)
            .set_max_row_group_bytes(Some(ROW_GROUP_BYTES))
            .build();
        let file = ArrowWriter::try_new(output, columns, Some(properties))?;
        Ok(Self {
            schema,
            options,
            writer: FormatWriter::Parquet(Box::new(file)),
            remaining: limit,
        })
    }

    pub fn is_full(&self) -> bool {
        self.remaining == 0
    }

    /// Fails unless records of `schema` have the columns of this output.
    pub fn ensure_same_columns(&self, schema: &Schema) -> Result<()> {
        let columns =
            |schema| self.options.arrow_schema(schema).map(|it| DataType::Struct(it.fields));
        ensure!(
            schema.canonical_form() == self.schema.canonical_form()
                && columns(schema)?.equals_datatype(&columns(&self.schema)?),
            "its schema differs from the first file's: give --reader-schema to resolve them all to one"
        );
        Ok(())
    }

    /// Adds the records of `file`, and then calls `report` with what salvage has skipped.
    pub fn append(&mut self, file: Reader<Input>, report: impl FnOnce(&[Loss])) -> Result<()> {
        let options = self.options.clone().reader_schema(&self.schema);
        let mut batches =
            options.batch_size(self.remaining.min(BATCH_ROWS) as usize).build(file)?;
        let mut outcome = Ok(());
        while outcome.is_ok()
            && !self.is_full()
            && let Some(batch) = batches.next()
        {
            outcome = batch.map_err(arrow_error).and_then(|batch| self.write(&batch));
        }
        report(batches.losses());
        outcome
    }

    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let rows = self.remaining.min(batch.num_rows() as u64);
        self.remaining -= rows;
        let batch = batch.slice(0, rows as usize);
        match &mut self.writer {
            FormatWriter::Arrow(stream) => stream.write(&batch).map_err(arrow_error),
            FormatWriter::Parquet(file) => file.write(&batch).map_err(parquet_error),
        }
    }

    /// Ends the output. If `outcome` is an error, it ends in a way that readers reject.
    pub fn finish(self, outcome: Result<()>) -> Result<()> {
        match (self.writer, outcome) {
            (FormatWriter::Arrow(mut stream), Ok(())) => {
                stream.finish().and_then(|()| stream.flush()).map_err(arrow_error)
            }
            (FormatWriter::Parquet(file), Ok(())) => file.close().map(drop).map_err(parquet_error),
            (FormatWriter::Arrow(mut stream), failure) => {
                // Readers accept a stream that stops between two messages as complete.
                _ = stream.get_mut().write_all(&CUT_MESSAGE).and(stream.get_mut().flush());
                failure
            }
            // It has no footer.
            (FormatWriter::Parquet(_), failure) => failure,
        }
    }
}

/// The `parquet` crate refuses these types without naming the field.
fn check_for_parquet(field: &Field, path: &str) -> Result<()> {
    let what = match field.data_type() {
        DataType::Interval(_) => "a duration",
        DataType::FixedSizeBinary(0) => "a fixed of size 0",
        DataType::Struct(fields) if fields.is_empty() => "a record with no fields",
        DataType::Struct(fields) => {
            return fields.iter().try_for_each(|field| {
                check_for_parquet(field, &format!("{path}.{}", field.name()))
            });
        }
        DataType::List(item) | DataType::Map(item, _) => return check_for_parquet(item, path),
        _ => return Ok(()),
    };
    bail!("{path}: {what} cannot be written as Parquet: leave it out with --fields")
}

/// Unwraps the cause, so that a closed pipe is recognised and a bad record has its number.
fn arrow_error(error: ArrowError) -> anyhow::Error {
    match error {
        ArrowError::IoError(_, cause) => cause.into(),
        ArrowError::ExternalError(cause) => match cause.downcast() {
            Ok(cause) => with_record_number(*cause, 0),
            Err(cause) => anyhow!(cause),
        },
        other => other.into(),
    }
}

fn parquet_error(error: ParquetError) -> anyhow::Error {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(|cause| anyhow!(cause), |it| (*it).into())
        }
        other => other.into(),
    }
}

/// The library counts rows from 0, after `earlier` others. The command counts records from 1.
pub fn with_record_number(error: avro_serde::Error, earlier: u64) -> anyhow::Error {
    let Some(row) = error.row() else { return error.into() };
    let message = error.to_string().replacen(&format!("in row {row}, "), "", 1);
    anyhow!("record {}: {message}", earlier + row + 1)
}
