//! Instants, dates and times of each library, with and without the `direct` adapter.

use std::time::{Duration, SystemTime};

use avro_serde::direct::Direct;
use pretty_assertions::assert_eq;
use serde_json::json;

use crate::check::*;
use crate::tagging::survives_buffering;

types! {
    #[serde(bound = "T: Direct")]
    pub struct Fast<T>(#[serde(with = "avro_serde::direct")] pub T);
}

/// `value` is `ticks` of the logical type `name`, in every position.
#[track_caller]
fn is_ticks<T: Typed + Direct + Clone>(value: T, name: &str, ticks: i64) {
    round_trip(value.clone(), logical(name), &long(ticks));
    round_trip_by_hints(Fast(value.clone()), logical(name), &long(ticks));
    let list = [&[4, 2][..], &long(ticks), &[0, 0]].concat();
    encodes(&Fast(vec![Some(value.clone()), None]), &list);
    survives_buffering((value.clone(), Fast(value.clone())), &long(ticks).repeat(2));
    assert_eq!(serde_json::to_value(Fast(value.clone())).unwrap(), json!(value));
    assert_eq!(serde_json::from_value::<Fast<T>>(json!(value)).unwrap().0, value);
}

/// `value` is 1.234567891 seconds after the epoch, or before it if `sign` is negative.
#[track_caller]
fn takes_any_unit<T: Typed + Clone>(value: T, kind: &str, sign: i64) {
    let floored = |ticks: i64| long(sign * ticks + sign.min(0));
    let nanos = logical(&format!("{kind}-nanos"));
    assert_eq!(read::<T>(nanos.clone(), &long(sign * 1_234_567_891)).unwrap(), value);
    assert_eq!(write(&value, nanos).unwrap(), long(sign * 1_234_567_891));
    for (unit, ticks, factor) in [("micros", 1_234_567, 1_000), ("millis", 1_234, 1_000_000)] {
        let schema = logical(&format!("{kind}-{unit}"));
        assert_eq!(write(&value, schema.clone()).unwrap(), floored(ticks));
        let coarse: T = read(schema, &long(sign * ticks)).unwrap();
        assert_eq!(
            write(&coarse, logical(&format!("{kind}-nanos"))).unwrap(),
            long(sign * ticks * factor)
        );
    }
}

#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
#[track_caller]
fn converts<T: Typed + Direct + Clone>(kind: &str, after: T, before: T) {
    takes_any_unit(after.clone(), kind, 1);
    takes_any_unit(before.clone(), kind, -1);
    takes_any_unit(Fast(after), kind, 1);
    takes_any_unit(Fast(before), kind, -1);
}

#[test]
fn system_time() {
    let (epoch, offset) = (SystemTime::UNIX_EPOCH, Duration::new(1, 234_567_891));
    is_ticks(epoch + Duration::from_micros(1_500_000), "timestamp-micros", 1_500_000);
    round_trip_by_hints(epoch, logical("timestamp-micros"), &[0]);
    takes_any_unit(epoch + offset, "timestamp", 1);
    takes_any_unit(Fast(epoch - offset), "timestamp", -1);
    fails(read::<SystemTime>(logical("timestamp-micros"), &[1]), "avro_serde::direct");
}

#[test]
fn a_time_needs_a_unit_from_one_side() {
    types! {
        #[avro(logical = "timestamp-millis")]
        struct Stated(SystemTime);
    }
    let second = SystemTime::UNIX_EPOCH + Duration::from_secs(1);
    fails(read::<SystemTime>("long", &[2]), "#[avro(logical");
    fails(write(&second, "long"), "the schema needs long");
    round_trip(Stated(second), logical("timestamp-millis"), &long(1000));
    assert_eq!(read::<Stated>("long", &long(1000)).unwrap().0, second);
    assert_eq!(write(&Stated(second), "long").unwrap(), long(1000));
    let precise: Stated = read(logical("timestamp-nanos"), &long(1_000_000_001)).unwrap();
    assert_eq!(precise.0, second + Duration::from_nanos(1));
}

#[test]
fn unrelated_logical_types_are_refused() {
    for other in ["date", "time-micros", "local-timestamp-micros"] {
        fails(read::<SystemTime>(logical(other), &[0]), other);
        fails(write(&SystemTime::UNIX_EPOCH, logical(other)), other);
        fails(write(&Fast(SystemTime::UNIX_EPOCH), logical(other)), other);
    }
}

/// The tests that each library shares. Its values are made from text by chrono's rules.
#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
macro_rules! library {
    ($instant:expr, $local:expr, $date:expr, $time:expr) => {
        #[test]
        fn instants() {
            is_ticks(
                $instant("2024-02-29T12:00:00.000001Z"),
                "timestamp-micros",
                1_709_208_000_000_001,
            );
            is_ticks($instant("1969-12-31T23:59:59.5Z"), "timestamp-micros", -500_000);
            converts(
                "timestamp",
                $instant("1970-01-01T00:00:01.234567891Z"),
                $instant("1969-12-31T23:59:58.765432109Z"),
            );
            fails(
                write(&$instant("2300-01-01T00:00:00Z"), logical("timestamp-nanos")),
                "out of range",
            );
        }

        #[test]
        fn local_times() {
            is_ticks($local("1970-01-02T00:00:00"), "local-timestamp-micros", 86_400_000_000);
            converts(
                "local-timestamp",
                $local("1970-01-01T00:00:01.234567891"),
                $local("1969-12-31T23:59:58.765432109"),
            );
        }

        #[test]
        fn dates() {
            is_ticks($date("2022-01-08"), "date", 19_000);
            is_ticks($date("0001-01-01"), "date", -719_162);
            let beyond = read(logical("date"), &long(i32::MAX.into()));
            fails(beyond.map(|date| [date, $date("2022-01-08")]), "out of range");
            let before_year_one = read(logical("date"), &long(-800_000));
            let [date, _] = [before_year_one.unwrap(), $date("2022-01-08")];
            assert_eq!(write(&date, logical("date")).unwrap(), long(-800_000));
        }

        #[test]
        fn times_of_day() {
            let time = $time("23:59:59.999999");
            is_ticks(time, "time-micros", 86_399_999_999);
            assert_eq!(write(&time, logical("time-millis")).unwrap(), long(86_399_999));
            assert_eq!(read(logical("time-millis"), &long(1_500)).ok(), Some($time("00:00:01.5")));
            let beyond = read(logical("time-millis"), &long(86_400_000));
            fails(beyond.map(|late| [late, time]), "out of range");
            let beyond = read(logical("time-millis"), &long(-1));
            fails(beyond.map(|early| [early, Fast(time)]), "seconds");
        }
    };
}

#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
fn parsed<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[cfg(feature = "chrono")]
mod chrono_types {
    use chrono::{DateTime, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Utc};
    use pretty_assertions::assert_eq;

    use super::*;

    library!(
        parsed::<DateTime<Utc>>,
        parsed::<NaiveDateTime>,
        parsed::<NaiveDate>,
        parsed::<NaiveTime>
    );

    #[test]
    fn an_offset_is_applied() {
        let at: DateTime<FixedOffset> = parsed("1970-01-01T01:00:01+01:00");
        round_trip_by_hints(at, logical("timestamp-micros"), &long(1_000_000));
        encodes(&Fast(at), &long(1_000_000));
    }

    #[test]
    fn dates_as_keys_and_weekdays_are_text() {
        let days = std::collections::BTreeMap::from([(
            parsed::<NaiveDate>("2022-01-08"),
            chrono::Weekday::Sat,
        )]);
        round_trip_by_hints(days, map("string"), b"\x02\x142022-01-08\x06Sat\0");
    }

    #[test]
    fn chronos_own_adapters_state_their_unit() {
        types! {
            struct Stamps {
                #[serde(with = "chrono::serde::ts_milliseconds")]
                #[avro(logical = "timestamp-millis")]
                at: DateTime<Utc>,
                #[serde(with = "chrono::serde::ts_milliseconds_option")]
                #[avro(logical = "timestamp-millis")]
                until: Option<DateTime<Utc>>,
            }
        }
        let at = parsed("1970-01-01T00:00:00.001Z");
        let (stamps, millis, micros) = (
            Stamps { at, until: Some(at) },
            logical("timestamp-millis"),
            logical("timestamp-micros"),
        );
        round_trip(
            stamps.clone(),
            record!("Stamps", at: millis, until: ["null", millis] + {"default": null}),
            &[2, 2, 2],
        );
        let finer = record!("Stamps", at: micros, until: micros);
        assert_eq!(write(&stamps, finer.clone()).unwrap(), long(1000).repeat(2));
        assert_eq!(read::<Stamps>(finer, &long(1000).repeat(2)).unwrap(), stamps);
    }
}

#[cfg(feature = "jiff")]
mod jiff_types {
    use jiff::civil::{Date, DateTime, Time};
    use pretty_assertions::assert_eq;

    use super::*;

    library!(parsed::<jiff::Timestamp>, parsed::<DateTime>, parsed::<Date>, parsed::<Time>);

    #[test]
    fn zones_and_spans_keep_their_text() {
        let at: jiff::ZonedDateTime = parsed("1970-01-01T00:00:00+01:00[+01:00]");
        round_trip_by_hints(at, "string", b"\x421970-01-01T00:00:00+01:00[+01:00]");
        round_trip_by_hints(jiff::SignedDuration::from_secs(1), "string", b"\x08PT1S");
    }
}

#[cfg(feature = "time")]
mod time_types {
    use chrono::{Datelike, Timelike};
    use pretty_assertions::assert_eq;
    use time::{Date, OffsetDateTime, PrimitiveDateTime, Time, UtcDateTime, UtcOffset};

    use super::*;

    fn date(text: &str) -> Date {
        let date: chrono::NaiveDate = parsed(text);
        Date::from_ordinal_date(date.year(), date.ordinal() as u16).unwrap()
    }

    fn time(text: &str) -> Time {
        let time: chrono::NaiveTime = parsed(text);
        Time::MIDNIGHT + Duration::new(time.num_seconds_from_midnight().into(), time.nanosecond())
    }

    fn local(text: &str) -> PrimitiveDateTime {
        date(&text[..10]).with_time(time(&text[11..]))
    }

    fn instant(text: &str) -> OffsetDateTime {
        local(text.trim_end_matches('Z')).assume_utc()
    }

    library!(instant, local, date, time);

    #[test]
    fn an_offset_is_applied() {
        for seconds in [3_723, -3_723, -30] {
            let at = instant("1970-01-01T00:00:01Z")
                .to_offset(UtcOffset::from_whole_seconds(seconds).unwrap());
            is_ticks(at, "timestamp-micros", 1_000_000);
            let encoder = avro_serde::Encoder::new(&parse(logical("local-timestamp-micros")));
            fails(encoder.encode(&at), "local-timestamp-micros");
        }
    }

    #[test]
    fn a_parsed_schema_needs_no_adapter() {
        round_trip_by_hints(
            instant("1970-01-01T00:00:01Z"),
            logical("timestamp-micros"),
            &long(1_000_000),
        );
        round_trip_by_hints(
            local("1970-01-01T00:00:01"),
            logical("local-timestamp-micros"),
            &long(1_000_000),
        );
        round_trip_by_hints(date("1970-01-03"), logical("date"), &long(2));
        round_trip_by_hints(time("00:00:01"), logical("time-micros"), &long(1_000_000));
    }

    #[test]
    fn utc_date_time() {
        is_ticks(
            UtcDateTime::from(instant("1969-12-31T23:59:59Z")),
            "timestamp-micros",
            -1_000_000,
        );
    }
}
