//! Reading a column of times: dates, times since 1970, or lengths of time from the start.

use super::cell::looks_numeric;
use super::error::{FileError, place};
use super::heading;
use super::hints::{DateOrder, Decimal, Hints};
use super::layout::is_value;
use super::numbers::{self, Number, Numbers};
use super::row::{Cell, Row};
use super::sheet::Sheet;
use super::timestamps::{Day, Stamp, Zone};
use crate::units::{HOUR, LONGEST, MILLISECOND, Nanos, SECOND, seconds};

/// Seconds since 1970 that are taken for dates: the years 1989 to 2103.
const EPOCH_SECONDS: std::ops::Range<f64> = 6e8..4.2e9;

/// Nanoseconds since 1970, or since whatever else a file counts from.
pub type Moment = i64;

fn first_value<'a>(sheet: &'a Sheet, column: usize) -> Option<Cell<'a>> {
    sheet.examples(column).find(|cell| is_value(cell.text))
}

/// A column's first value, if it is a date or a time of day.
pub fn first_stamp<'a>(sheet: &'a Sheet, column: usize) -> Option<Stamp<'a>> {
    Stamp::parse(first_value(sheet, column)?.text)
}

/// Whether a column's first value could be a time since 1970.
pub fn holds_epochs(sheet: &Sheet, column: usize) -> bool {
    let number = |decimal| Number::read(first_value(sheet, column)?, decimal).ok();
    number(Decimal::Point).or(number(Decimal::Comma)).and_then(|n| epoch_unit(n.value)).is_some()
}

/// The unit in which a number is a plausible time since 1970. At most one is.
fn epoch_unit(value: f64) -> Option<Nanos> {
    let units = [SECOND, MILLISECOND, 1_000, 1];
    units.into_iter().find(|&unit| EPOCH_SECONDS.contains(&(value * seconds(unit))))
}

/// How a column writes its times. Its first value decides.
#[derive(Clone, Copy)]
enum Form<'a> {
    Stamps { has_day: bool, zone: Zone<'a> },
    Epoch(Nanos),
    Lengths(Option<Nanos>),
}

/// Reads the time of each row.
pub struct Times<'a> {
    sheet: &'a Sheet<'a>,
    /// The column of dates and that of times of day, which are mostly the same one.
    columns: [usize; 2],
    form: Form<'a>,
    numbers: Numbers<'a>,
    order: Option<DateOrder>,
    /// Whether these times are set against others, so that their gaps are not all that counts.
    pub is_compared: bool,
    previous: Option<Moment>,
    /// The earliest time and the latest, each with its line.
    ends: Option<[(Moment, u64); 2]>,
}

impl<'a> Times<'a> {
    /// A reader of one column or two. `unit` is that of bare numbers, unless the file says.
    pub fn new(
        sheet: &'a Sheet,
        columns: &[usize],
        hints: Hints,
        unit: Option<Nanos>,
    ) -> Result<Self, FileError> {
        let columns @ [column, clocks] = [columns[0], columns[columns.len() - 1]];
        let mut numbers = Numbers::new(sheet, column, hints.decimal);
        let form = match (first_stamp(sheet, column), first_stamp(sheet, clocks)) {
            (Some(date), Some(clock)) => {
                Form::Stamps { has_day: date.day.is_some(), zone: clock.zone }
            }
            _ => {
                let first =
                    first_value(sheet, column).map(|cell| numbers.read(cell)).transpose()?;
                let unit = sheet.time_unit(column)?.or(unit);
                let epoch = first.and_then(|number| epoch_unit(number.value));
                let epoch = epoch.filter(|&epoch| unit.is_none_or(|unit| unit == epoch));
                epoch.map_or(Form::Lengths(unit), Form::Epoch)
            }
        };
        let (order, is_compared) = (hints.date_order, false);
        Ok(Self { sheet, columns, form, numbers, order, is_compared, previous: None, ends: None })
    }

    /// Whether the times have dates and no zone, and so may follow summer time.
    pub fn is_local(&self) -> bool {
        matches!(self.form, Form::Stamps { has_day: true, zone: Zone::Local("") })
    }

    /// Whether the times are offsets from the start, which need not be the earliest of them.
    pub fn counts_from_zero(&self) -> bool {
        let name = heading::name_and_unit(&self.sheet.headings[self.columns[0]]).0;
        matches!(self.form, Form::Lengths(_)) && ["at", "offset"].contains(&name.as_str())
    }

    /// The last of the columns.
    pub fn column(&self) -> usize {
        self.columns[1]
    }

    pub fn read(&mut self, row: &Row) -> Result<Moment, FileError> {
        if let Some(&column) = self.columns.iter().find(|&&c| row.cell(c).text.is_empty()) {
            let name = self.sheet.list(&[column]);
            let cause = format!("{name} is empty; fill it in or remove the row");
            return Err(FileError::at(row.line, cause));
        }
        let cell = row.cell(self.columns[0]);
        let time = match self.form {
            Form::Stamps { has_day, zone } => self.read_stamp(row, has_day, zone)?,
            _ if !looks_numeric(cell.text) => return Err(not_a_time(cell)),
            Form::Epoch(unit) => self.read_epoch(cell, unit)?,
            Form::Lengths(None) if !numbers::has_unit(cell.text) && !self.counts_from_zero() => {
                return Err(cell.error(
                    "is neither a date nor a time since 1970; head the column `at_s` if it is \
                     seconds from the start, or format a spreadsheet's day numbers as dates",
                ));
            }
            Form::Lengths(unit) => self.numbers.duration(cell, unit)?.into(),
        };
        // Half of the range is left, so that sums and differences cannot overflow.
        let time = Moment::try_from(time).ok().filter(|time| time.checked_mul(2).is_some());
        let time =
            time.ok_or_else(|| cell.error("is not in the years 1824 to 2115; correct it"))?;
        let now = (time, row.line);
        let [earliest, latest] = self.ends.map_or([now; 2], |[a, b]| [a.min(now), b.max(now)]);
        if latest.0.abs_diff(earliest.0) > LONGEST {
            let other = place(if now == latest { earliest.1 } else { latest.1 });
            return Err(cell.error(format_args!(
                "is over the limit of 100 years from {other}; correct one of them"
            )));
        }
        let previous = self.previous.replace(time);
        if matches!(self.form, Form::Stamps { has_day: false, .. })
            && previous.is_some_and(|previous| previous.abs_diff(time) > 12 * HOUR)
        {
            return Err(cell.error("may be on another day; add the dates"));
        }
        self.ends = Some([earliest, latest]);
        Ok(time)
    }

    fn read_epoch(&mut self, cell: Cell, unit: Nanos) -> Result<i128, FileError> {
        let number = self.numbers.read(cell)?;
        if epoch_unit(number.value) != Some(unit) || !number.unit.is_empty() {
            return Err(
                cell.error("is not a time since 1970 in the unit of the first row; correct it")
            );
        }
        // Whole seconds take ten digits and the decimal mark.
        if cell.text.find(['e', 'E']).is_some_and(|length| length < 11) {
            return Err(
                cell.error("has lost digits in a spreadsheet; export the times again, in full")
            );
        }
        Ok(number.times(unit) as i128)
    }

    fn stamp<'r>(&self, row: &'r Row) -> Result<Stamp<'r>, FileError> {
        let parse = |column| {
            Stamp::parse(row.cell(column).text).ok_or_else(|| not_a_time(row.cell(column)))
        };
        let date = parse(self.columns[0])?;
        match self.columns {
            [dates, clocks] if dates != clocks => Ok(Stamp { day: date.day, ..parse(clocks)? }),
            _ => Ok(date),
        }
    }

    fn read_stamp(&mut self, row: &Row, has_day: bool, zone: Zone) -> Result<i128, FileError> {
        let (stamp, cell) = (self.stamp(row)?, row.cell(self.columns[0]));
        if stamp.day.is_some() != has_day {
            return Err(not_a_time(cell));
        }
        if zone != stamp.zone && !matches!((zone, stamp.zone), (Zone::Offset(_), Zone::Offset(_))) {
            return Err(row.cell(self.columns[1]).error(
                "differs from the first row in its time zone; export all in UTC, or all with offsets",
            ));
        }
        if !has_day && cell.text.matches(':').count() < 2 {
            return Err(
                cell.error("could be hours and minutes, or minutes and seconds; add the date")
            );
        }
        let is_unordered = matches!(stamp.day, Some(Day::Unordered(..)));
        if is_unordered && self.order.is_none() {
            self.order = Some(self.settle_order(cell)?);
        }
        let order = self.order.unwrap_or(DateOrder::DayFirst);
        stamp.nanos(order).ok_or_else(|| {
            cell.error(match order {
                _ if !is_unordered => "is not in the calendar; correct it",
                DateOrder::DayFirst => "is no date with the day first; correct it",
                DateOrder::MonthFirst => "is no date with the month first; correct it",
            })
        })
    }

    /// Settles day against month for the whole column, where it makes a difference.
    fn settle_order(&self, example: Cell) -> Result<DateOrder, FileError> {
        let (mut found, mut shift, mut same_spacing) = (None, None, true);
        self.sheet.scan_while(&mut |row| {
            let under = |order| self.stamp(row).ok()?.nanos(order);
            match (under(DateOrder::DayFirst), under(DateOrder::MonthFirst)) {
                (Some(_), None) => found = Some(DateOrder::DayFirst),
                (None, Some(_)) => found = Some(DateOrder::MonthFirst),
                (Some(day), Some(month)) => {
                    same_spacing &= *shift.get_or_insert(day - month) == day - month;
                }
                (None, None) => {}
            }
            Ok(found.is_none())
        })?;
        let is_dotted =
            example.text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('.');
        let is_moot = same_spacing && !self.is_compared;
        found.or((is_dotted || is_moot).then_some(DateOrder::DayFirst)).ok_or_else(|| {
            example.error(
                "could have the day or the month first; set traffic.date_order to \"day-first\" or \
                 \"month-first\"",
            )
        })
    }
}

fn not_a_time(cell: Cell) -> FileError {
    cell.error(
        "is not a time like the rest of its column, such as 2024-01-31 14:05:00; correct it or \
         remove the row",
    )
}
