//! Datums of any schema, and their encodings, made without the crate's encoder.

use avro_serde::schema::{LogicalType, Type, TypeKind};
use integer_encoding::VarInt;

use super::{Source, exact};

/// Floats are their bits, so that equality is exact.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    Null,
    Boolean(bool),
    /// An `int`, a `long`, or the index of a symbol.
    Number(i64),
    Float(u32),
    Double(u64),
    /// `bytes` or a `string`.
    Prefixed(Vec<u8>),
    Fixed(Vec<u8>),
    Array(Vec<Datum>),
    Map(Vec<(String, Datum)>),
    Record(Vec<Datum>),
    Branch(usize, Box<Datum>),
}

pub(super) fn varint(number: i64) -> Vec<u8> {
    number.encode_var_vec()
}

impl Datum {
    /// Nothing if no small value turned up, as for a record that must contain itself.
    pub fn generate(ty: Type<'_>, source: &mut Source<'_>) -> Option<Self> {
        Maker { source, values_left: 400 }.datum(ty, 0)
    }

    /// The one encoding that the crate writes.
    pub fn encode(&self) -> Vec<u8> {
        self.encode_freely(&mut Source::new(&[]))
    }

    /// Any valid encoding: collections may be split into blocks, which may state their sizes.
    pub fn encode_freely(&self, source: &mut Source<'_>) -> Vec<u8> {
        exact(self.encoding(source))
    }

    fn encoding(&self, source: &mut Source<'_>) -> Vec<u8> {
        match self {
            Self::Null => Vec::new(),
            Self::Boolean(flag) => vec![u8::from(*flag)],
            Self::Number(number) => varint(*number),
            Self::Float(bits) => bits.to_le_bytes().into(),
            Self::Double(bits) => bits.to_le_bytes().into(),
            Self::Prefixed(bytes) => prefixed(bytes),
            Self::Fixed(bytes) => bytes.clone(),
            Self::Record(fields) => fields.iter().flat_map(|f| f.encoding(source)).collect(),
            Self::Branch(index, content) => {
                [varint(*index as i64), content.encoding(source)].concat()
            }
            Self::Array(items) => {
                blocks(items.iter().map(|item| item.encoding(source)).collect(), source)
            }
            Self::Map(entries) => {
                let entry = |(key, value): &(String, Self)| {
                    [prefixed(key.as_bytes()), value.encoding(source)].concat()
                };
                blocks(entries.iter().map(entry).collect(), source)
            }
        }
    }

    /// The content of a `big-decimal`.
    pub fn big_decimal(digits: &[u8], scale: i64) -> Vec<u8> {
        [prefixed(digits), varint(scale)].concat()
    }
}

fn prefixed(bytes: &[u8]) -> Vec<u8> {
    [&varint(bytes.len() as i64), bytes].concat()
}

fn blocks(items: Vec<Vec<u8>>, source: &mut Source<'_>) -> Vec<u8> {
    let (mut out, mut rest) = (Vec::new(), &items[..]);
    while !rest.is_empty() {
        let count = rest.len() - if source.one_in(3) { source.below(rest.len()) } else { 0 };
        let content = rest.split_off(..count).unwrap().concat();
        out.extend(match source.one_in(3) {
            true => [varint(-(count as i64)), prefixed(&content)].concat(),
            false => [varint(count as i64), content].concat(),
        });
    }
    out.push(0);
    out
}

struct Maker<'a, 's> {
    source: &'a mut Source<'s>,
    values_left: usize,
}

impl Maker<'_, '_> {
    fn datum(&mut self, ty: Type<'_>, depth: usize) -> Option<Datum> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| depth < 24)?;
        let (source, winds_down) = (&mut *self.source, depth > 8 || self.values_left < 200);
        Some(match (ty.kind(), ty.logical_type()) {
            (TypeKind::Null, _) => Datum::Null,
            (TypeKind::Boolean, _) => Datum::Boolean(source.one_in(2)),
            (TypeKind::Int, _) => Datum::Number((source.long() as i32).into()),
            (TypeKind::Long, _) => Datum::Number(source.long()),
            (TypeKind::Float, _) => Datum::Float((float(source) as f32).to_bits()),
            (TypeKind::Double, _) => Datum::Double(float(source).to_bits()),
            (TypeKind::String, Some(_)) if !source.one_in(8) => {
                let text = format!("00112233-4455-6677-8899-aabb{:08x}", source.any::<u32>());
                Datum::Prefixed(text.into())
            }
            (TypeKind::Bytes, Some(LogicalType::BigDecimal)) if !source.one_in(8) => {
                Datum::Prefixed(Datum::big_decimal(&digits(source), source.below(9) as i64 - 2))
            }
            (TypeKind::Bytes, _) if source.one_in(2) => Datum::Prefixed(digits(source)),
            (TypeKind::Bytes | TypeKind::String, _) => Datum::Prefixed(source.text().into()),
            (TypeKind::Fixed(size @ ..=64), _) => {
                let (random, sign) = (source.below(size + 1), source.pick(&[0, 0xff]));
                Datum::Fixed([vec![sign; size - random], source.bytes(random)].concat())
            }
            (TypeKind::Fixed(_), _) => return None,
            (TypeKind::Enum, _) => {
                let count = Some(ty.symbols().len()).filter(|&count| count > 0)?;
                Datum::Number(source.below(count) as i64)
            }
            (TypeKind::Union, _) => {
                let null = ty.branches().position(|branch| branch.kind() == TypeKind::Null);
                let any = source.below(ty.branches().len());
                let index = null.filter(|_| winds_down).unwrap_or(any);
                Datum::Branch(index, self.datum(ty.branches().nth(index)?, depth + 1)?.into())
            }
            (TypeKind::Record, _) => Datum::Record(
                ty.fields()
                    .map(|field| self.datum(field.ty(), depth + 1))
                    .collect::<Option<_>>()?,
            ),
            (kind, _) => {
                let most = if winds_down { 0 } else { source.pick(&[4, 4, 4, 4, 12, 70]) };
                let (count, item) = (source.below(most), ty.items()?);
                let mut items = Vec::new();
                while items.len() < count && self.values_left > 200 {
                    items.push(self.datum(item, depth + 1)?);
                }
                match kind {
                    TypeKind::Array => Datum::Array(items),
                    _ => Datum::Map(items.into_iter().map(|v| (self.source.text(), v)).collect()),
                }
            }
        })
    }
}

fn float(source: &mut Source<'_>) -> f64 {
    match source.below(4) {
        0 => f64::from(source.any::<i8>()) / 8.0,
        1 => source.pick(&[-0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.1]),
        2 => source.any::<f32>().into(),
        _ => source.any(),
    }
}

fn digits(source: &mut Source<'_>) -> Vec<u8> {
    let length = source.pick(&[1, 1, 2, 3, 0, 8, 16, 17]);
    source.bytes(length)
}
