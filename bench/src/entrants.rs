//! Each contestant on its fastest path. None is timed before it has given the expected result.

use std::fmt::Display;
use std::hint::black_box;

use apache_avro::reader::datum::GenericDatumReader;
use apache_avro::writer::datum::GenericDatumWriter;
use avro_serde::{AvroSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::harness::{APACHE, FAST, OURS, Pass, Suite};

/// The records of one workload, encoded, and its schema as each library has it.
pub struct Workload {
    pub schema: Schema,
    pub fast: serde_avro_fast::Schema,
    pub apache: apache_avro::Schema,
    /// Each in a slice of exactly its own length, as a Kafka consumer has them.
    pub datums: Vec<Box<[u8]>>,
}

pub fn json<T: Serialize>(values: &[T]) -> Vec<Json> {
    values.iter().map(|value| serde_json::to_value(value).unwrap()).collect()
}

/// Keeps a peer that cannot do a workload out of it, and says so. Our own failure is fatal.
fn admit<'a>(
    name: &'static str,
    check: Result<(), String>,
    pass: impl FnMut() + 'a,
) -> Option<Pass<'a>> {
    match check {
        Ok(()) => Some((name, Box::new(pass))),
        Err(why) if name == FAST || name == APACHE => {
            eprintln!("{name} is left out of the next row: {why:.150}");
            None
        }
        Err(why) => panic!("{name}: {why}"),
    }
}

impl Workload {
    pub fn of<T: AvroSchema + Serialize>(values: &[T]) -> Self {
        Self::under(&Schema::of::<T>().unwrap().to_string(), values)
    }

    pub fn under<T: AvroSchema + Serialize>(text: &str, values: &[T]) -> Self {
        let schema = text.parse().unwrap();
        Self {
            datums: values
                .iter()
                .map(|value| avro_serde::to_vec(value, &schema).unwrap()[..].into())
                .collect(),
            schema,
            fast: text.parse().unwrap(),
            apache: apache_avro::Schema::parse_str(text).unwrap(),
        }
    }

    pub fn len(&self) -> usize {
        self.datums.len()
    }

    /// A pass that does `work` on each datum, and drops the result.
    pub fn pass<'a, T>(
        &'a self,
        name: &'static str,
        mut work: impl FnMut(&'a [u8]) -> T + 'a,
    ) -> Pass<'a> {
        (name, Box::new(move || self.datums.iter().for_each(|datum| _ = black_box(&work(datum)))))
    }

    pub fn reader<'a, T: Serialize, E: Display>(
        &'a self,
        name: &'static str,
        expected: &[Json],
        read: impl Fn(&'a [u8]) -> Result<T, E> + 'a,
    ) -> Option<Pass<'a>> {
        let check = self.datums.iter().zip(expected).try_for_each(|(datum, expected)| {
            let found =
                serde_json::to_value(read(datum).map_err(|error| error.to_string())?).unwrap();
            if found == *expected {
                Ok(())
            } else {
                Err(format!("read {found}, expected {expected}"))
            }
        });
        admit(name, check, self.pass(name, read).1)
    }

    /// Ours and `serde_avro_fast`, which can both borrow.
    pub fn borrowing_readers<'a, T>(&'a self, expected: &[Json]) -> Vec<Pass<'a>>
    where
        T: AvroSchema + Deserialize<'a> + Serialize,
    {
        let ours =
            self.reader(OURS, expected, |datum| avro_serde::from_slice::<T>(datum, &self.schema));
        let fast = self.reader(FAST, expected, |datum| {
            serde_avro_fast::from_datum_slice::<T>(datum, &self.fast)
        });
        ours.into_iter().chain(fast).collect()
    }

    pub fn apache_reader<T: DeserializeOwned + Serialize>(
        &self,
        expected: &[Json],
    ) -> Option<Pass<'_>> {
        let reader = GenericDatumReader::builder(&self.apache).build().unwrap();
        self.reader(APACHE, expected, move |mut datum| reader.read_deser::<T>(&mut datum))
    }

    /// `apache-avro` resolves schemas only through its `Value`.
    pub fn apache_resolver<'a, T: DeserializeOwned + Serialize>(
        &'a self,
        reader: &'a apache_avro::Schema,
        expected: &[Json],
    ) -> Option<Pass<'a>> {
        let reader =
            GenericDatumReader::builder(&self.apache).reader_schema(reader).build().unwrap();
        self.reader(APACHE, expected, move |mut datum| {
            apache_avro::from_value::<T>(&reader.read_value(&mut datum)?)
        })
    }

    /// A pass that writes each value into one reused buffer.
    pub fn writer<'a, T, E: Display>(
        &self,
        name: &'static str,
        values: &'a [T],
        mut write: impl FnMut(&mut Vec<u8>, &'a T) -> Result<(), E> + 'a,
    ) -> Option<Pass<'a>> {
        let mut buffer = Vec::new();
        let check = values.iter().zip(&self.datums).try_for_each(|(value, expected)| {
            buffer.clear();
            write(&mut buffer, value).map_err(|error| error.to_string())?;
            if buffer == **expected {
                Ok(())
            } else {
                Err(format!("wrote {buffer:?}, expected {expected:?}"))
            }
        });
        admit(name, check, move || {
            for value in values {
                buffer.clear();
                black_box((write(&mut buffer, value).is_ok(), &buffer));
            }
        })
    }

    pub fn our_writer<'a, T: AvroSchema + Serialize>(
        &'a self,
        values: &'a [T],
    ) -> Option<Pass<'a>> {
        self.writer(OURS, values, |buffer, value| {
            avro_serde::extend_vec(buffer, value, &self.schema)
        })
    }

    pub fn fast_writer<'a, T: Serialize>(&'a self, values: &'a [T]) -> Option<Pass<'a>> {
        let mut config = serde_avro_fast::ser::SerializerConfig::new(&self.fast);
        self.writer(FAST, values, move |buffer, value| {
            serde_avro_fast::to_datum(value, buffer, &mut config).map(drop)
        })
    }

    pub fn writers<'a, T: AvroSchema + Serialize>(&'a self, values: &'a [T]) -> Vec<Pass<'a>> {
        let apache = GenericDatumWriter::builder(&self.apache).build().unwrap();
        let apache = self
            .writer(APACHE, values, move |buffer, value| apache.write_ser(buffer, value).map(drop));
        [self.our_writer(values), self.fast_writer(values), apache].into_iter().flatten().collect()
    }
}

impl Suite {
    /// A row for decoding the values that `make` gives, and one for encoding them.
    pub fn both_ways<T: AvroSchema + Serialize + DeserializeOwned>(
        &mut self,
        name: &str,
        make: impl FnOnce() -> Vec<T>,
    ) {
        if self.wants_any(name, &[""]) {
            let values = make();
            let (data, expected) = (Workload::of(&values), json(&values));
            let mut readers = data.borrowing_readers::<T>(&expected);
            readers.extend(data.apache_reader::<T>(&expected));
            self.contest(&format!("decode {name}"), data.len(), readers);
            self.contest(&format!("encode {name}"), data.len(), data.writers(&values));
        }
    }
}
