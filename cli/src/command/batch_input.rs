//! Record batches from an Arrow IPC stream, an Arrow file or a Parquet file.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use arrow_ipc::reader::{FileReader, StreamReader};
use avro_serde::container::WriterBuilder;
use avro_serde_arrow::BatchWriter;
use avro_serde_arrow::arrow_array::{RecordBatch, RecordBatchReader};
use avro_serde_arrow::arrow_schema::{DataType, Schema, SchemaRef, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type as PhysicalType;
use parquet::column::reader::ColumnReader;
use parquet::file::reader::{FileReader as _, SerializedFileReader};

use super::batch_output::with_record_number;
use super::input::Input;
use super::output::Output;
use super::parquet_types;

const STREAM_START: &[u8] = &[0xff; 4];
const FILE_MAGIC: &[u8] = b"ARROW1";
const SPARK_LEGACY_KEY: &str = "org.apache.spark.legacyDateTime";
const SPARK_SCHEMA_KEY: &str = "org.apache.spark.sql.parquet.row.metadata";

pub struct BatchInput {
    /// With its metadata, which the batches of a Parquet file lack.
    pub schema: SchemaRef,
    batches: Box<dyn RecordBatchReader>,
    has_legacy_calendar: bool,
}

impl BatchInput {
    /// Reads Arrow's stream or file format, as the first bytes say.
    pub fn arrow(input: Input) -> Result<Self> {
        let (mut input, mut start) = (input.binary()?, Vec::new());
        input.by_ref().take(FILE_MAGIC.len() as u64).read_to_end(&mut start)?;
        let batches: Box<dyn RecordBatchReader> = if start == FILE_MAGIC {
            Box::new(FileReader::try_new_buffered(input.seekable(&start)?, None)?)
        } else if start.starts_with(STREAM_START) {
            let whole = BufReader::new(std::io::Cursor::new(start).chain(input));
            Box::new(StreamReader::try_new(whole, None)?)
        } else {
            bail!("this is neither an Arrow IPC stream nor an Arrow file")
        };
        Ok(Self { schema: batches.schema(), batches, has_legacy_calendar: false })
    }

    pub fn parquet(input: Input) -> Result<Self> {
        let mut file = input.binary()?.seekable(&[])?.file()?.try_clone()?;
        let mut builder = ParquetRecordBatchReaderBuilder::try_new(file.try_clone()?)?;
        let columns = builder.parquet_schema().columns();
        let has_int96 = columns.iter().any(|column| column.physical_type() == PhysicalType::INT96);
        let has_legacy_calendar = has_legacy_calendar(builder.schema(), has_int96);
        let stated = builder.metadata().file_metadata().schema_descr_ptr();
        let mut options = ArrowReaderOptions::new();
        if let Some(plain) = parquet_types::without_intervals(&stated)? {
            options = options.with_parquet_schema(plain);
            builder = ParquetRecordBatchReaderBuilder::try_new_with_options(
                file.try_clone()?,
                options.clone(),
            )?;
        }
        if has_int96 {
            file.rewind()?;
            let options =
                options.with_schema(with_int96_units(builder.schema(), file.try_clone()?)?);
            builder = ParquetRecordBatchReaderBuilder::try_new_with_options(file, options)?;
        }
        let schema = parquet_types::arrow_schema(builder.schema(), &stated);
        let batches = Box::new(parquet_types::convert_batches(builder.build()?, schema.clone()));
        Ok(Self { schema, batches, has_legacy_calendar })
    }

    /// Adds every row to `file`.
    pub fn append_to(self, file: &mut BatchWriter<Output>) -> Result<()> {
        // A writer in the legacy calendar refuses exactly the values that the two calendars differ on.
        let mut calendar_check = None;
        if self.has_legacy_calendar {
            let schema = avro_serde_arrow::from_arrow_schema(&self.schema)?;
            let options = WriterBuilder::new(&schema).metadata(SPARK_LEGACY_KEY, "");
            calendar_check = Some(BatchWriter::new(options.build(std::io::sink())?)?);
        }
        // Columns that do not match the fields are an error even if there are no rows.
        let empty = Ok(RecordBatch::new_empty(self.schema));
        let mut earlier = 0;
        for batch in [empty].into_iter().chain(self.batches) {
            let batch = batch.with_context(|| format!("cannot be read after {earlier} records"))?;
            let checked = calendar_check.as_mut().map_or(Ok(()), |check| check.write(&batch));
            let written = checked.and_then(|()| file.write(&batch));
            written.map_err(|error| with_record_number(error, earlier))?;
            earlier += batch.num_rows() as u64;
        }
        Ok(())
    }
}

/// Whether Spark wrote a Parquet file in its legacy calendar, which is Julian before October 1582.
fn has_legacy_calendar(schema: &Schema, has_int96: bool) -> bool {
    let metadata = schema.metadata();
    let version = metadata.get("org.apache.spark.version").map_or("", String::as_str);
    let has_legacy_int96 =
        version.starts_with("3.0.") || metadata.contains_key("org.apache.spark.legacyINT96");
    version.starts_with("2.")
        || metadata.contains_key(SPARK_LEGACY_KEY)
        || (has_int96 && has_legacy_int96)
}

/// `schema`, with a unit for each INT96 timestamp that holds all its values. The default of
/// nanoseconds wraps around outside the years 1677 to 2262, and Spark's are instants in UTC.
fn with_int96_units(schema: &Schema, file: File) -> Result<SchemaRef> {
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
fn int96_unit(file: &SerializedFileReader<File>, column: usize) -> Result<TimeUnit> {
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
