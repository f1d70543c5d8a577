//! Times and dates as points on one scale, so that the distance between two can be compared.

use chrono::{NaiveDate, NaiveTime};

use crate::text::regex;

const HOUR: i64 = 60 * 60;
const DAY: i64 = 24 * HOUR;
/// How much longer a cell may have taken its author than it takes here, in seconds.
const SLOWNESS: i64 = 30;

#[derive(Clone, Debug)]
pub struct Moment {
    /// Seconds since 1970. A time with no zone is read as UTC, the zone in which steps run.
    pub seconds: i64,
    /// The digits after the seconds.
    fraction: String,
    clock: Clock,
    /// The length in seconds of the smallest unit that is written: a day, a minute or a second.
    precision: i64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Clock {
    Local,
    Universal,
}

impl Moment {
    /// Reads a time since 1970, ISO 8601, or the `repr` of Python's `date` or `datetime`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Some(found) =
            regex!(r"^([0-9]{10})((?:[0-9]{3}){0,3}|\.[0-9]+)(?:\.[0-9]+)?$").captures(text)
        {
            let fraction = found[2].trim_start_matches('.').into();
            return Some(Self {
                seconds: found[1].parse().ok()?,
                fraction,
                clock: Clock::Universal,
                precision: 1,
            });
        }
        let zone = regex!(r":.*?(Z|([+-])([0-9]{2}):?([0-9]{2}))$").captures(text);
        let end =
            zone.as_ref().and_then(|zone| zone.get(1)).map_or(text.len(), |zone| zone.start());
        let fields: Vec<&str> =
            regex!("[0-9]+").find_iter(&text[..end]).map(|it| it.as_str()).collect();
        let field =
            |place: usize| fields.get(place).map_or(Some(0), |field| field.parse::<u32>().ok());
        let year = fields.first().filter(|year| year.len() == 4)?.parse().ok()?;
        let time = NaiveTime::from_hms_opt(field(3)?, field(4)?, field(5)?)?;
        let seconds = NaiveDate::from_ymd_opt(year, field(1)?, field(2)?)?
            .and_time(time)
            .and_utc()
            .timestamp();
        let offset = zone.as_ref().and_then(|zone| {
            let size = zone.get(3)?.as_str().parse::<i64>().ok()? * HOUR
                + zone[4].parse::<i64>().ok()? * 60;
            Some(if &zone[2] == "-" { -size } else { size })
        });
        Some(Self {
            seconds: seconds - offset.unwrap_or(0),
            fraction: fields.get(6).copied().unwrap_or("").into(),
            clock: if zone.is_some() { Clock::Universal } else { Clock::Local },
            precision: match fields.len() {
                ..=3 => DAY,
                4 | 5 => 60,
                _ => 1,
            },
        })
    }

    /// Whether the day, minute or second that this names overlaps `first..=last`, in seconds since 1970.
    pub fn is_within(&self, first: i64, last: i64) -> bool {
        self.seconds <= last && self.seconds + self.precision > first
    }

    pub fn is_date(&self) -> bool {
        self.precision == DAY
    }

    /// Whether both times have the same microseconds, and so were computed from one reading of the clock.
    pub fn shares_reading_with(&self, other: &Self) -> bool {
        self.fraction.len() >= 6 && self.fraction == other.fraction
    }
}

/// A moment of this run, and the one that the page stores in its place.
#[derive(Clone)]
pub struct MomentPair {
    pub own: Moment,
    pub stored: Moment,
}

impl MomentPair {
    /// Whether both moments name their zone, or neither does.
    pub fn has_one_form(&self) -> bool {
        self.own.clock == self.stored.clock
    }

    /// By how many whole days the distance between the two stored moments differs from the distance
    /// between this run's two moments.
    pub fn days_adrift_from(&self, other: &Self) -> i64 {
        self.drift_from(other) / DAY
    }

    fn drift_from(&self, other: &Self) -> i64 {
        ((self.own.seconds - other.own.seconds) - (self.stored.seconds - other.stored.seconds))
            .abs()
    }

    /// Whether the two stored moments are as far apart as this run's two moments.
    pub fn keeps_distance_from(&self, other: &Self) -> bool {
        let drift = self.drift_from(other);
        match (self.own.is_date(), other.own.is_date()) {
            (true, true) => drift == 0,
            // A stored date is in the author's time zone, which may be up to 14 hours from UTC.
            (true, false) | (false, true) if self.stored.clock != other.stored.clock => {
                drift < DAY + 14 * HOUR
            }
            (true, false) | (false, true) => {
                let days = |one: &Moment, other: &Moment| {
                    one.seconds.div_euclid(DAY) - other.seconds.div_euclid(DAY)
                };
                days(&self.own, &other.own) == days(&self.stored, &other.stored)
            }
            // One stored time is in the author's zone, whose offset is whole quarter hours, up to 14 hours.
            _ if self.stored.clock != other.stored.clock => {
                drift <= 14 * HOUR + SLOWNESS && (drift + SLOWNESS) % (HOUR / 4) <= 2 * SLOWNESS
            }
            _ if self.own.shares_reading_with(&other.own) => drift == 0,
            _ => drift <= SLOWNESS.max(self.own.precision).max(other.own.precision),
        }
    }
}
