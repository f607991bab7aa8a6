//! Record batches from an Arrow IPC stream, an Arrow file or a Parquet file.

use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use arrow_ipc::reader::{FileReader, StreamReader};
use avro_serde::Limits;
use avro_serde::container;
use avro_serde_arrow::arrow_array::{RecordBatch, RecordBatchReader};
use avro_serde_arrow::arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use avro_serde_arrow::{BatchEncoder, BatchWriter};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as PhysicalType;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader as _, SerializedFileReader};

use super::arrow_limits::{self, LimitedStream};
use super::batch_output::with_record_number;
use super::input::Input;
use super::output::Output;
use super::parquet_limits::LimitedFile;
use super::parquet_types;

const STREAM_START: &[u8] = &[0xff; 4];
const FILE_MAGIC: &[u8] = b"ARROW1";
const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

pub struct BatchInput {
    /// With its metadata, which the batches of a Parquet file lack.
    pub schema: SchemaRef,
    batches: Box<dyn RecordBatchReader>,
    has_legacy_calendar: bool,
}

impl BatchInput {
    /// Reads Arrow's stream or file format, as the first bytes say.
    pub fn arrow(input: Input, limits: Limits) -> Result<Self> {
        let (mut input, mut start) = (input.binary()?, Vec::new());
        input.by_ref().take(FILE_MAGIC.len() as u64).read_to_end(&mut start)?;
        let batches: Box<dyn RecordBatchReader> = if start == FILE_MAGIC {
            let mut input = input.seekable(&start)?;
            arrow_limits::check_file(&mut input, limits)?;
            Box::new(FileReader::try_new_buffered(input, None)?)
        } else if start.starts_with(STREAM_START) {
            let whole = BufReader::new(std::io::Cursor::new(start).chain(input));
            Box::new(StreamReader::try_new(LimitedStream::new(whole, limits), None)?)
        } else {
            bail!("this is neither an Arrow IPC stream nor an Arrow file")
        };
        Ok(Self { schema: batches.schema(), batches, has_legacy_calendar: false })
    }

    pub fn parquet(input: Input, limits: Limits) -> Result<Self> {
        let file = LimitedFile::new(input.binary()?.seekable(&[])?.file()?.try_clone()?, limits)?;
        let mut builder = ParquetRecordBatchReaderBuilder::try_new(file.clone())?;
        let columns = builder.parquet_schema().columns();
        let has_int96 = columns.iter().any(|column| column.physical_type() == PhysicalType::INT96);
        let has_legacy_calendar = has_legacy_calendar(builder.schema(), has_int96);
        let stated = builder.metadata().file_metadata().schema_descr_ptr();
        let mut options = ArrowReaderOptions::new();
        if let Some(plain) = parquet_types::without_intervals(&stated)? {
            options = options.with_parquet_schema(plain);
            builder = ParquetRecordBatchReaderBuilder::try_new_with_options(
                file.clone(),
                options.clone(),
            )?;
        }
        if has_int96 {
            let options = options.with_schema(with_int96_units(builder.schema(), file.clone())?);
            builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)?;
        }
        let schema = parquet_types::arrow_schema(builder.schema(), &stated);
        let batches = Box::new(parquet_types::convert_batches(builder.build()?, schema.clone()));
        Ok(Self { schema, batches, has_legacy_calendar })
    }

    /// Adds every row to `file`.
    pub fn append_to(self, out: &mut BatchWriter<Output>) -> Result<()> {
        let file = out.get_ref();
        // Encoding for the legacy calendar refuses exactly the values that the two calendars differ on.
        let legacy = self.has_legacy_calendar.then(|| file.schema().with_legacy_calendar(true));
        let legacy = legacy.transpose()?.filter(|schema| !schema.same_data_as(file.schema()));
        let legacy = legacy.map(|schema| BatchEncoder::new(&schema).with_limits(*file.limits()));
        // Columns that do not match the fields are an error even if there are no rows.
        let empty = Ok(RecordBatch::new_empty(self.schema));
        let mut earlier = 0;
        for batch in [empty].into_iter().chain(self.batches) {
            let batch = batch.with_context(|| format!("cannot be read after {earlier} records"))?;
            let written = match &legacy {
                Some(encoder) => {
                    encoder.for_each(&batch, |datum| out.get_mut().append_datum(datum))
                }
                None => out.write(&batch),
            };
            written.map_err(|error| with_record_number(error, earlier))?;
            earlier += batch.num_rows() as u64;
        }
        Ok(())
    }
}

/// Parquet's INT96 timestamps have a marker of their own, and Spark 3.0 always rebased them.
fn has_legacy_calendar(schema: &Schema, has_int96: bool) -> bool {
    let metadata = schema.metadata();
    let has_legacy_int96 = metadata.contains_key("org.apache.spark.legacyINT96")
        || metadata.get("org.apache.spark.version").is_some_and(|it| it.starts_with("3.0."));
    container::has_legacy_calendar(|key| metadata.get(key)) || (has_int96 && has_legacy_int96)
}

/// `schema`, with a unit for each INT96 timestamp that holds all its values. The default of
/// nanoseconds wraps around outside the years 1677 to 2262, and Spark's are instants in UTC.
fn with_int96_units(schema: &Schema, file: LimitedFile) -> Result<SchemaRef> {
    let file = SerializedFileReader::new(file)?;
    let mut units = Vec::new();
    for (index, column) in
        file.metadata().file_metadata().schema_descr().columns().iter().enumerate()
    {
        let is_int96 = column.physical_type() == PhysicalType::INT96;
        let unit = is_int96.then(|| int96_unit(&file, index)).transpose();
        units.push(unit.with_context(|| column.path().string())?);
    }
    let is_utc = schema.metadata().contains_key(SPARK_SCHEMA_KEY);
    let mut units = units.into_iter();
    Ok(parquet_types::map_leaves(schema, |leaf| match (units.next().flatten(), leaf.data_type()) {
        (Some(unit), DataType::Timestamp(_, zone)) => {
            let zone = zone.clone().or(is_utc.then(|| "+00:00".into()));
            leaf.with_data_type(DataType::Timestamp(unit, zone))
        }
        _ => leaf,
    }))
}

/// Microseconds, unless a value of the column has finer digits.
fn int96_unit(file: &SerializedFileReader<LimitedFile>, column: usize) -> Result<TimeUnit> {
    let (mut has_nanos, mut fits_nanos) = (false, true);
    for group in 0..file.num_row_groups() {
        let ColumnReader::Int96ColumnReader(mut reader) =
            file.get_row_group(group)?.get_column_reader(column)?
        else {
            continue;
        };
        loop {
            let (mut definitions, mut repetitions, mut values) = (vec![], vec![], vec![]);
            let (records, ..) = reader.read_records(
                8192,
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            if records == 0 {
                break;
            }
            for value in values {
                has_nanos |= value.to_nanos() != value.to_micros().wrapping_mul(1000);
                fits_nanos &= value.to_micros().checked_mul(1000).is_some();
            }
        }
    }
    ensure!(
        fits_nanos || !has_nanos,
        "no Avro timestamp holds both nanoseconds and years outside 1677 to 2262"
    );
    Ok(if has_nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond })
}
