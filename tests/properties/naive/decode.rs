//! Decodes a byte at a time.

use avro_serde::schema::{Type, TypeKind};

use crate::generate::Datum;

/// The datum at the start of `bytes`, and what follows it. Nothing if it is invalid or enormous.
pub fn decode<'b>(ty: Type<'_>, bytes: &'b [u8]) -> Option<(Datum, &'b [u8])> {
    let mut input = Input { rest: bytes, values_left: 100_000 };
    Some((input.datum(ty, 0)?, input.rest))
}

struct Input<'b> {
    rest: &'b [u8],
    values_left: usize,
}

impl Input<'_> {
    fn take(&mut self, count: usize) -> Option<Vec<u8>> {
        self.rest.split_off(..count).map(Vec::from)
    }

    fn number(&mut self, bits: u32) -> Option<i64> {
        let mut raw = 0u128;
        for shift in (0..bits).step_by(7) {
            let byte = *self.rest.split_off_first()?;
            raw |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return (raw >> bits == 0).then_some((raw >> 1) as i64 ^ -((raw & 1) as i64));
            }
        }
        None
    }

    fn count(&mut self) -> Option<usize> {
        self.number(64)?.try_into().ok()
    }

    fn prefixed(&mut self) -> Option<Vec<u8>> {
        let length = self.count()?;
        self.take(length)
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.prefixed()?).ok()
    }

    fn blocks<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = Vec::new();
        while let count @ (..=-1 | 1..) = self.number(64)? {
            let size = if count < 0 { Some(self.count()?) } else { None };
            let before = self.rest.len();
            for _ in 0..count.unsigned_abs() {
                items.push(item(self)?);
            }
            if size.is_some_and(|size| size != before - self.rest.len()) {
                return None;
            }
        }
        Some(items)
    }

    fn datum(&mut self, ty: Type<'_>, depth: usize) -> Option<Datum> {
        self.values_left = self.values_left.checked_sub(1).filter(|_| depth < 200)?;
        let inner = |input: &mut Self, ty| input.datum(ty, depth + 1);
        Some(match ty.kind() {
            TypeKind::Null => Datum::Null,
            TypeKind::Boolean => Datum::Boolean(*[false, true].get(usize::from(self.take(1)?[0]))?),
            TypeKind::Int => Datum::Number(self.number(32)?),
            TypeKind::Long => Datum::Number(self.number(64)?),
            TypeKind::Float => Datum::Float(u32::from_le_bytes(self.take(4)?.try_into().ok()?)),
            TypeKind::Double => Datum::Double(u64::from_le_bytes(self.take(8)?.try_into().ok()?)),
            TypeKind::Bytes => Datum::Prefixed(self.prefixed()?),
            TypeKind::String => Datum::Prefixed(self.text()?.into()),
            TypeKind::Fixed(size) => Datum::Fixed(self.take(size)?),
            TypeKind::Enum => {
                Datum::Number(self.count().filter(|&index| index < ty.symbols().len())? as i64)
            }
            TypeKind::Array => Datum::Array(self.blocks(|input| inner(input, ty.items()?))?),
            TypeKind::Map => {
                Datum::Map(self.blocks(|input| Some((input.text()?, inner(input, ty.items()?)?)))?)
            }
            TypeKind::Union => {
                let index = self.count()?;
                Datum::Branch(index, inner(self, ty.branches().nth(index)?)?.into())
            }
            TypeKind::Record => {
                Datum::Record(ty.fields().map(|f| inner(self, f.ty())).collect::<Option<_>>()?)
            }
        })
    }
}
