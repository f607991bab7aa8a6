//! Dates, times and timestamps, between ticks of a unit and the forms that Rust types speak.

use std::io::Write;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::{ascii, excerpt};
use crate::error::{Error, Result, error};
use crate::schema::shape::CalendarForm;
use crate::schema::{LogicalType, TimeUnit};

const DAY: i64 = 86_400;
const SECOND: u32 = 1_000_000_000;

/// A time since the epoch or since midnight, whatever its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub(crate) seconds: i64,
    /// Counted forwards, also before the epoch.
    pub(crate) nanos: u32,
}

#[inline]
fn unit(logical: LogicalType) -> Option<TimeUnit> {
    match logical {
        LogicalType::Time(unit)
        | LogicalType::Timestamp(unit)
        | LogicalType::LocalTimestamp(unit) => Some(unit),
        _ => None,
    }
}

/// `ticks` of one unit in another, floored.
pub(crate) fn convert_ticks(ticks: i64, from: LogicalType, to: LogicalType) -> Result<i64> {
    if from == to { Ok(ticks) } else { Moment::from_ticks(ticks, from).to_ticks(to) }
}

impl Moment {
    #[inline]
    pub(crate) fn from_ticks(ticks: i64, logical: LogicalType) -> Self {
        let split = |per_second: u32| Self {
            seconds: ticks.div_euclid(per_second.into()),
            nanos: ticks.rem_euclid(per_second.into()) as u32 * (SECOND / per_second),
        };
        match unit(logical) {
            Some(TimeUnit::Millis) => split(1_000),
            Some(TimeUnit::Micros) => split(1_000_000),
            Some(TimeUnit::Nanos) => split(SECOND),
            None => Self { seconds: ticks.saturating_mul(DAY), nanos: 0 },
        }
    }

    pub(crate) fn from_nanos(nanos: i128) -> Option<Self> {
        let seconds = nanos.div_euclid(SECOND.into()).try_into().ok()?;
        Some(Self { seconds, nanos: nanos.rem_euclid(SECOND.into()) as u32 })
    }

    pub(crate) fn to_nanos(self) -> i128 {
        i128::from(self.seconds) * i128::from(SECOND) + i128::from(self.nanos)
    }

    /// Floors to the unit of `logical`.
    #[inline]
    pub(crate) fn to_ticks(self, logical: LogicalType) -> Result<i64> {
        let join = |per_second: u32| {
            i128::from(self.seconds) * i128::from(per_second)
                + i128::from(self.nanos / (SECOND / per_second))
        };
        let ticks = match unit(logical) {
            Some(TimeUnit::Millis) => join(1_000),
            Some(TimeUnit::Micros) => join(1_000_000),
            Some(TimeUnit::Nanos) => join(SECOND),
            None => self.seconds.div_euclid(DAY).into(),
        };
        match logical {
            LogicalType::Date | LogicalType::Time(TimeUnit::Millis) => {
                i32::try_from(ticks).map(i64::from)
            }
            _ => i64::try_from(ticks),
        }
        .map_err(|_| self.out_of_range(&logical))
    }

    #[cold]
    pub(crate) fn out_of_range(self, of: &dyn std::fmt::Display) -> Error {
        error!(InvalidValue, "a time of {} seconds is out of range for {of}", self.seconds)
    }

    /// As a date and time. A time of day falls on 1970-01-01.
    pub(crate) fn to_civil(self, logical: LogicalType) -> Result<NaiveDateTime> {
        if matches!(logical, LogicalType::Time(_)) && !(0..DAY).contains(&self.seconds) {
            return Err(self.out_of_range(&"a time of day"));
        }
        let instant = DateTime::from_timestamp(self.seconds, self.nanos);
        Ok(instant.ok_or_else(|| self.out_of_range(&"the calendar"))?.naive_utc())
    }

    /// A leap second counts as the last instant of the second before it.
    #[inline]
    pub(crate) fn from_civil(civil: NaiveDateTime) -> Self {
        Self { seconds: civil.and_utc().timestamp(), nanos: civil.nanosecond().min(SECOND - 1) }
    }

    pub(crate) fn from_time(time: NaiveTime) -> Self {
        Self::from_civil(DateTime::UNIX_EPOCH.date_naive().and_time(time))
    }

    /// As ISO 8601.
    pub(crate) fn to_text(self, logical: LogicalType) -> Result<String> {
        let mut text = Vec::with_capacity(32);
        self.append_text(logical, &mut text).map(|()| ascii(text))
    }

    /// As [`Self::to_text`]. After an error, nothing has been appended.
    pub(crate) fn append_text(self, logical: LogicalType, out: &mut Vec<u8>) -> Result<()> {
        let civil = self.to_civil(logical)?;
        let (date, time) = (civil.date(), civil.time());
        match (logical, date.year()) {
            (LogicalType::Time(_), _) => return Ok(write!(out, "{time}")?),
            // Every library takes a signed year of six digits, and some take no other.
            (_, year @ ..0) => write!(out, "{year:07}-{:02}-{:02}", date.month(), date.day())?,
            _ => write!(out, "{date}")?,
        }
        if logical != LogicalType::Date {
            write!(out, "T{time}")?;
        }
        out.extend(matches!(logical, LogicalType::Timestamp(_)).then_some(b'Z'));
        Ok(())
    }

    /// From ISO 8601, with `T` or a space. An instant needs an offset, and a local time has none.
    pub(crate) fn from_text(text: &str, logical: LogicalType) -> Result<Self> {
        let (parsed, example) = match logical {
            LogicalType::Date => {
                (text.parse().map(|date: NaiveDate| Self::from_civil(date.into())), "2024-12-31")
            }
            LogicalType::Time(_) => (text.parse().map(Self::from_time), "23:59:59.5"),
            LogicalType::LocalTimestamp(_) => {
                let spaced = |_| NaiveDateTime::parse_from_str(text, "%Y-%m-%d %H:%M:%S%.f");
                (text.parse().or_else(spaced).map(Self::from_civil), "2024-12-31T23:59:59.5")
            }
            _ => {
                let instant = DateTime::parse_from_rfc3339(text).or_else(|_| text.parse());
                let instant = instant.or_else(|cause| with_offset_seconds(text).ok_or(cause));
                let moment = instant.map(|instant| Self::from_civil(instant.naive_utc()));
                (moment, "2024-12-31T23:59:59.5Z")
            }
        };
        parsed.map_err(|cause| {
            error!(InvalidValue, "{:?} is not a {logical} like {example}: {cause}", excerpt(text))
        })
    }

    /// As [`Self::from_text`], but refuses nonzero digits beyond nanoseconds, which that drops.
    pub(crate) fn from_exact_text(text: &str, logical: LogicalType) -> Result<Self> {
        let moment = Self::from_text(text, logical)?;
        let fraction = text.bytes().skip_while(|&byte| byte != b'.').skip(1);
        if fraction.take_while(u8::is_ascii_digit).skip(9).any(|digit| digit != b'0') {
            return Err(Self::too_precise(text, logical));
        }
        Ok(moment)
    }

    #[cold]
    pub(crate) fn too_precise(text: &str, logical: LogicalType) -> Error {
        error!(InvalidValue, "{:?} is too precise for {logical}", excerpt(text))
    }

    /// The numbers of a type that serde sees as a struct or a tuple.
    pub(crate) fn to_parts(self, form: CalendarForm, logical: LogicalType) -> Result<Vec<i64>> {
        let CalendarForm::Tuple { offset } = form else {
            return match self.seconds {
                0.. => Ok(vec![self.seconds, self.nanos.into()]),
                _ => Err(error!(
                    InvalidValue,
                    "serde refuses a SystemTime before 1970: add \
                     #[serde(with = \"avro_serde::direct\")] to the field"
                )),
            };
        };
        let civil = self.to_civil(logical)?;
        let clock = [civil.ordinal(), civil.hour(), civil.minute(), civil.second(), self.nanos];
        let parts = [civil.year().into()].into_iter().chain(clock.map(i64::from)).chain([0; 3]);
        Ok(match logical {
            LogicalType::Date => parts.take(2).collect(),
            LogicalType::Time(_) => parts.skip(2).take(4).collect(),
            _ => parts.take(if offset { 9 } else { 6 }).collect(),
        })
    }

    /// The reverse of [`Self::to_parts`].
    pub(crate) fn from_parts(
        parts: &[i64],
        form: CalendarForm,
        logical: LogicalType,
    ) -> Option<Self> {
        let small = |part: i64| u32::try_from(part).ok();
        let date = |year: i64, day| NaiveDate::from_yo_opt(year.try_into().ok()?, small(day)?);
        let time = |[hour, minute, second, nano]: [i64; 4]| {
            NaiveTime::from_hms_nano_opt(small(hour)?, small(minute)?, small(second)?, small(nano)?)
        };
        Some(match (logical, parts) {
            (LogicalType::Timestamp(_), &[seconds, nanos]) if form == CalendarForm::SystemTime => {
                Self { seconds, nanos: small(nanos)? }
            }
            _ if form == CalendarForm::SystemTime => return None,
            (LogicalType::Date, &[year, day]) => Self::from_civil(date(year, day)?.into()),
            (LogicalType::Time(_), &[hour, minute, second, nano]) => {
                Self::from_time(time([hour, minute, second, nano])?)
            }
            (
                LogicalType::Timestamp(_) | LogicalType::LocalTimestamp(_),
                &[year, day, hour, minute, second, nano, ref offset @ ..],
            ) => {
                if !matches!((logical, offset), (_, []) | (LogicalType::Timestamp(_), [_, _, _])) {
                    return None;
                }
                let civil = date(year, day)?.and_time(time([hour, minute, second, nano])?);
                let east = offset
                    .iter()
                    .try_fold(0, |sum: i64, &part| sum.checked_mul(60)?.checked_add(part))?;
                let local = Self::from_civil(civil);
                Self { seconds: local.seconds.checked_sub(east)?, ..local }
            }
            _ => return None,
        })
    }
}

/// The `time` crate's human-readable form, whose offset has seconds: `... +01:00:00`.
fn with_offset_seconds(text: &str) -> Option<DateTime<FixedOffset>> {
    let (head, seconds) = text.rsplit_once(':')?;
    let instant: DateTime<FixedOffset> = head.parse().ok()?;
    let sign = if head.rsplit(' ').next()?.starts_with('-') { -1 } else { 1 };
    instant.checked_sub_signed(chrono::TimeDelta::seconds(
        sign * i64::from(seconds.parse::<u8>().ok()?),
    ))
}
