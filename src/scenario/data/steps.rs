//! How long a dashboard's buckets are, from the gaps between its rows.

use super::error::{FileError, place};
use crate::units::{MINUTE, Nanos, SECOND, show_duration};

/// Equal gaps in a row that show a step of their own, at either end of a file and in its middle.
const STEADY_AT_AN_END: usize = 3;
const STEADY_INSIDE: usize = 6;

/// How many steps a gap is, give or take a tenth of one: scrapes are late, and days and months vary.
pub fn whole_steps(gap: Nanos, step: Nanos) -> Option<u64> {
    let steps = (gap + step / 2) / step;
    (steps > 0 && gap.abs_diff(steps * step) <= step / 10).then_some(steps)
}

fn rounded(gap: Nanos) -> Nanos {
    whole_steps(gap, SECOND).map_or(gap, |seconds| seconds * SECOND)
}

/// The step of each row, given the rows' sorted times and their lines.
///
/// Where a longer step could also be a stretch of idle buckets, counts have the same total either
/// way, but rates do not.
pub fn find(rows: &[(Nanos, u64)], are_rates: bool) -> Result<Vec<Nanos>, FileError> {
    let gaps: Vec<Nanos> = rows.windows(2).map(|pair| pair[1].0 - pair[0].0).collect();
    if let Some(row) = gaps.iter().position(|&gap| gap == 0) {
        return Err(same_time(rows[row + 1].1, rows[row].1));
    }
    let stretches = steady_stretches(&gaps);
    if let [before, inside @ .., _] = &stretches[..] {
        let is_between_shorter = |(index, stretch): &(usize, &Stretch)| {
            let before = index.checked_sub(1).map_or(before, |index| &inside[index]);
            before.step == stretches[index + 2].step && before.step < stretch.step
        };
        match inside.iter().enumerate().find(is_between_shorter) {
            Some((_, stretch)) if are_rates => {
                let cause = format!(
                    "from here the rows are {} apart for a while, which could be longer buckets or \
                     idle ones left out; export at one interval, or add rows of 0",
                    show_duration(stretch.step)
                );
                return Err(FileError::at(rows[stretch.first].1, cause));
            }
            Some(_) => {}
            None => return changing_steps(rows, &gaps, &stretches),
        }
    }
    let step = usual_step(&gaps).ok_or_else(|| {
        FileError::whole("one row does not show how long a bucket is; give two or more")
    })?;
    match gaps.iter().position(|&gap| whole_steps(gap, step).is_none()) {
        Some(row) => Err(misfit(rows, row, step)),
        None => Ok(vec![step; rows.len()]),
    }
}

/// The commonest gap, or a shorter one that is common too.
fn usual_step(gaps: &[Nanos]) -> Option<Nanos> {
    let mut sorted: Vec<Nanos> = gaps.iter().copied().map(rounded).collect();
    sorted.sort_unstable();
    let tallies = || sorted.chunk_by(|a, b| a == b);
    let most = tallies().map(<[_]>::len).max()?;
    // CloudWatch leaves out idle minutes, so its true step need not be the commonest gap.
    let is_usual = |same: &&[Nanos]| {
        same.len() == most || same.len() * 4 >= most && same[0].is_multiple_of(MINUTE)
    };
    tallies().find(is_usual).map(|same| same[0])
}

/// Rows with one step, from the row `first` to the next stretch.
struct Stretch {
    first: usize,
    step: Nanos,
}

/// The stretches of a file, if most of its gaps lie in runs of equal ones.
fn steady_stretches(gaps: &[Nanos]) -> Vec<Stretch> {
    let (mut stretches, mut first, mut covered) = (Vec::<Stretch>::new(), 0, 0);
    for run in gaps.chunk_by(|&a, &b| whole_steps(b, a) == Some(1)) {
        let is_at_an_end = first == 0 || first + run.len() == gaps.len();
        let step = usual_step(run).unwrap_or(run[0]);
        if stretches.last().is_some_and(|last| whole_steps(step, last.step) == Some(1)) {
            covered += run.len();
        } else if run.len() >= if is_at_an_end { STEADY_AT_AN_END } else { STEADY_INSIDE } {
            covered += run.len();
            stretches.push(Stretch { first, step });
        }
        first += run.len();
    }
    if covered * 5 < gaps.len() * 4 { Vec::new() } else { stretches }
}

fn changing_steps(
    rows: &[(Nanos, u64)],
    gaps: &[Nanos],
    stretches: &[Stretch],
) -> Result<Vec<Nanos>, FileError> {
    let step_of = |(row, &gap): (usize, &Nanos)| {
        let next = stretches.partition_point(|stretch| stretch.first <= row).max(1);
        let (own, next) = (&stretches[next - 1], stretches.get(next));
        let fits = |stretch: &&Stretch| whole_steps(gap, stretch.step).is_some();
        // Where two exports were joined, the first one's last bucket ends where the second starts.
        let is_seam = next.is_some_and(|next| next.first == row + 1);
        match [Some(own), next].into_iter().flatten().find(fits) {
            _ if is_seam && gap < own.step => Ok(gap),
            Some(stretch) => Ok(stretch.step),
            None => Err(misfit(rows, row, own.step)),
        }
    };
    let last = stretches.last().map(|stretch| Ok(stretch.step));
    gaps.iter().enumerate().map(step_of).chain(last).collect()
}

pub fn same_time(line: u64, other: u64) -> FileError {
    let cause = format!(
        "this row has the same time as {}; keep one row for each bucket, and export in UTC if the \
         clocks went back",
        place(other)
    );
    FileError::at(line, cause)
}

fn misfit(rows: &[(Nanos, u64)], row: usize, step: Nanos) -> FileError {
    let cause = format!(
        "this row is {} after {}, which does not fit buckets of {}; export at one interval, or add \
         rows of 0 for the empty buckets",
        show_duration(rows[row + 1].0 - rows[row].0),
        place(rows[row].1),
        show_duration(step)
    );
    FileError::at(rows[row + 1].1, cause)
}
