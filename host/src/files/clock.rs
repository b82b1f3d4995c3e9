//! Turns the dates of a problem's files into seconds from one epoch.

use hcpinn_problem::Value;
use hcpinn_problem::error::Result;
use jiff::Timestamp;
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};

use super::dates::{ZONES, as_date, as_duration};
use super::numerals::Refusal;
use super::table_row::Row;

const SPELLINGS: &str = "write dates in ISO 8601, like `2024-03-31T14:30:00` or `2024-03-31 14:30`, or like `31.03.2024 14:30`; \
    an offset such as `+02:00`, or `UTC`, or a zone such as `[Europe/Berlin]` may follow";
const ONE_KIND: &str = "write dates in all the rows, or numbers";
const NAME_THE_ZONE: &str = "give every date an offset, or none; or name the zone of those that have none under [domain], \
    as in `epoch = \"2025-03-01T00:00[Europe/Berlin]\"`";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Moment {
    timestamp: Timestamp,
    /// A date with no offset and no zone. It is counted as UTC, but only against its like.
    is_local: bool,
}

#[derive(Default)]
pub struct Clock {
    /// Unless the problem gives it, the first date that was read.
    epoch: Option<Moment>,
    /// That of the dates which name none.
    zone: Option<TimeZone>,
    earliest: Option<Moment>,
}

impl Clock {
    /// From a problem's `epoch`, if it has one.
    pub fn of(document: &Value) -> Result<Self> {
        let Some(text) = document.epoch()? else { return Ok(Self::default()) };
        let refuse = |Refusal { cause, help }| text.error(format!("the epoch {cause}")).help(help);
        let date =
            as_date(text.value.trim()).ok_or(Refusal { cause: "is not a date", help: SPELLINGS });
        let date = date.map_err(refuse)?;
        let zone = zone_of(&date).map_err(refuse)?;
        Ok(Self { epoch: Some(moment(&date, None).map_err(refuse)?), zone, earliest: None })
    }

    /// In the same zone, from the next date that is read.
    pub(super) fn restarted(self) -> Self {
        Self { zone: self.zone, ..Self::default() }
    }

    /// Of the dates that were read, as an `epoch` is written.
    pub fn earliest(&self) -> Option<String> {
        self.earliest.map(|Moment { timestamp, is_local }| match is_local {
            true => Offset::UTC.to_datetime(timestamp).to_string(),
            false => timestamp.to_string(),
        })
    }

    pub(super) fn seconds(&mut self, date: &Pieces) -> std::result::Result<f64, Refusal> {
        let moment = moment(date, self.zone.as_ref())?;
        let epoch = *self.epoch.get_or_insert(moment);
        if moment.is_local != epoch.is_local {
            let cause = match moment.is_local {
                true => "has no offset or zone, while the epoch or another row has one",
                false => "has an offset or a zone, while the epoch or another row has none",
            };
            return Err(Refusal { cause, help: NAME_THE_ZONE });
        }
        if self.earliest.is_none_or(|earliest| moment < earliest) {
            self.earliest = Some(moment);
        }
        Ok(moment.timestamp.duration_since(epoch.timestamp).as_secs_f64())
    }
}

fn zone_of(date: &Pieces) -> std::result::Result<Option<TimeZone>, Refusal> {
    date.to_time_zone_with(&ZONES).map_err(|_| Refusal {
        cause: "names an unknown time zone",
        help: "use a name such as `[Europe/Berlin]`, or an offset such as `+01:00`",
    })
}

fn moment(date: &Pieces, usual_zone: Option<&TimeZone>) -> std::result::Result<Moment, Refusal> {
    let refuse = |cause, help| Err(Refusal { cause, help });
    let time = date.date().to_datetime(date.time().unwrap_or_default());
    let zone = zone_of(date)?;
    let offset = match (date.to_numeric_offset(), zone.as_ref().or(usual_zone)) {
        (None, Some(zone)) => match zone.to_ambiguous_timestamp(time).offset() {
            AmbiguousOffset::Unambiguous { offset } => Some(offset),
            AmbiguousOffset::Gap { .. } => {
                return refuse(
                    "is a time that was skipped when the clocks were put forward",
                    "check the zone; for a clock that keeps winter time all year, use its offset in place of the zone, as in `[+01:00]`",
                );
            }
            AmbiguousOffset::Fold { .. } => {
                return refuse(
                    "is a time that was repeated when the clocks were put back",
                    "add the offset that says which of the two it is, as in `02:30+02:00` and then `02:30+01:00`",
                );
            }
        },
        (offset, _) => offset,
    };
    let Ok(timestamp) = offset.unwrap_or(Offset::UTC).to_timestamp(time) else {
        return refuse("is too far from the present", "check its year");
    };
    // `Z` fixes the moment, and says nothing of the local time.
    let stated = date.offset().filter(|&offset| offset != PiecesOffset::Zulu);
    if let (Some(stated), Some(zone)) = (stated, zone)
        && zone.to_offset(timestamp) != stated.to_numeric_offset()
    {
        return refuse(
            "has an offset that its zone did not have then",
            "keep the one that is right",
        );
    }
    Ok(Moment { timestamp, is_local: offset.is_none() })
}

/// A column that holds numbers and durations, or else dates.
pub(super) struct TimeColumn<'a> {
    clock: &'a mut Clock,
    /// As the first row has shown.
    is_dated: Option<bool>,
}

impl<'a> TimeColumn<'a> {
    pub fn new(clock: &'a mut Clock) -> Self {
        Self { clock, is_dated: None }
    }

    pub fn read(&mut self, row: &mut Row, index: usize) -> Result<f64> {
        let text = row.text(index);
        // The quick way for numbers, of which a log may have millions.
        if self.is_dated == Some(false)
            && let Ok(number) = row.number(index)
        {
            return Ok(number);
        }
        let date = as_date(text);
        let is_dated = *self.is_dated.get_or_insert(date.is_some());
        let resembles_date = text.contains(|c: char| c.is_ascii_digit())
            && (text.contains([':', '/']) || text.matches(['.', '-', ' ']).count() > 1);
        let refusal = match date {
            Some(date) if is_dated => {
                return self.clock.seconds(&date).map_err(|refusal| row.refuse(index, refusal));
            }
            Some(_) => {
                Refusal { cause: "is a date, while the first row's is a number", help: ONE_KIND }
            }
            None => match as_duration(text).map_or_else(|| row.number(index), Ok) {
                Ok(number) if !is_dated => return Ok(number),
                Ok(_) => Refusal {
                    cause: "is a number, while the first row's is a date",
                    help: ONE_KIND,
                },
                Err(_) if resembles_date && !text.starts_with('#') => Refusal {
                    cause: "is neither a number nor a date that can be read in only one way",
                    help: SPELLINGS,
                },
                Err(error) => return Err(error),
            },
        };
        Err(row.refuse(index, refusal))
    }
}
