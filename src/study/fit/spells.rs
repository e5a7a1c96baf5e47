//! Spells in which more runs failed than chance explains.
//!
//! Runs are taken in order of their starts. Each is evidence for or against a spell in which a share
//! of all runs fails: the logarithm of how much likelier its outcome is inside one. The spells kept
//! are those that give the most evidence in all, when each must first pay a toll that chance seldom
//! reaches. The retries of poison fail anyway, and so are no evidence.

use crate::units::Nanos;

/// The shares of runs that a spell may fail.
const LEVELS: [f64; 7] = [1.0, 0.98, 0.9, 0.72, 0.5, 0.28, 0.1];
/// Evidence of 40 to 1, which leaves 2.5% on each side of an interval.
const SURE: f64 = 3.69;

/// A run, up to its message's first success.
#[derive(Clone, Copy)]
pub struct Point {
    pub at: Nanos,
    /// Breaks ties, in an order as good as random.
    pub order: u32,
    pub job: u8,
    /// Its number among its message's runs, up to 255.
    pub number: u8,
    pub has_failed: bool,
    /// Whether its message completed in the end, and so is no poison.
    pub is_good: bool,
}

/// The evidence of a run for a spell that fails this share, given the chance that it fails anyway.
pub fn evidence(point: &Point, chance: f64, share: f64) -> f64 {
    match point.has_failed {
        true => (1.0 + share * (1.0 - chance) / chance).ln(),
        false => (1.0 - share).ln(),
    }
}

/// The runs from `first` to `last`, of one job type or of all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spell {
    pub first: usize,
    pub last: usize,
    pub job: Option<u8>,
    /// Which of the levels suits it best.
    pub share: f64,
}

/// A spell that is under way, with the evidence of it and of the best spells before it.
#[derive(Clone, Copy)]
struct Open {
    total: f64,
    first: u32,
    before: Option<u32>,
}

/// Finds the best spells in one pass, as Viterbi's algorithm does.
pub struct Finder {
    job: Option<u8>,
    toll: f64,
    /// The evidence of a success against each level.
    against: [f64; LEVELS.len()],
    open: [Open; LEVELS.len()],
    /// The evidence of the best spells that have ended, and the last of those.
    best: (f64, Option<u32>),
    /// Each spell that was once the last of the best: its level, its start, and where it ended.
    ended: Vec<(u8, Open, u32)>,
}

impl Finder {
    /// Chance pays the toll in about one log in a hundred, of so many runs.
    pub fn new(job: Option<u8>, runs: usize) -> Self {
        Self {
            job,
            toll: (runs as f64).ln() + 5.0,
            against: LEVELS.map(|share| (1.0 - share).ln()),
            open: [Open { total: f64::NEG_INFINITY, first: 0, before: None }; LEVELS.len()],
            best: (0.0, None),
            ended: Vec::new(),
        }
    }

    pub fn add(&mut self, index: usize, point: &Point, chance: f64) {
        let fresh =
            Open { total: self.best.0 - self.toll, first: index as u32, before: self.best.1 };
        let mut leader = 0;
        for (level, share) in LEVELS.into_iter().enumerate() {
            let open = &mut self.open[level];
            if open.total <= fresh.total {
                *open = fresh;
            }
            open.total +=
                if point.has_failed { evidence(point, chance, share) } else { self.against[level] };
            if open.total > self.open[leader].total {
                leader = level;
            }
        }
        if self.open[leader].total > self.best.0 {
            self.best = (self.open[leader].total, Some(self.ended.len() as u32));
            self.ended.push((leader as u8, self.open[leader], index as u32));
        }
    }

    /// The spells in order. `blur` is how far the log may have misplaced an edge.
    pub fn finish(self, points: &[Point], blur: Nanos) -> Vec<Spell> {
        let chain =
            std::iter::successors(self.best.1, |&spell| self.ended[spell as usize].1.before);
        let mut backwards: Vec<_> = chain.map(|spell| self.ended[spell as usize]).collect();
        let mut spells: Vec<Spell> = Vec::new();
        while let Some((level, open, last)) = backwards.pop() {
            let (first, share) = (open.first as usize, LEVELS[usize::from(level)]);
            let next = Spell { first, last: last as usize, job: self.job, share };
            match spells
                .last_mut()
                .and_then(|spell| Some((spell.joined(next, points, blur)?, spell)))
            {
                Some((joined, spell)) => *spell = joined,
                None => spells.push(next),
            }
        }
        spells
    }
}

impl Spell {
    /// One spell for this and the next, if they all but touch, and are alike or one is a blurred edge.
    fn joined(self, next: Self, points: &[Point], blur: Nanos) -> Option<Self> {
        let length = |spell: Self| points[spell.last].at - points[spell.first].at;
        let [shorter, longer] =
            if length(self) < length(next) { [self, next] } else { [next, self] };
        let gap = points[next.first].at - points[self.last].at;
        let are_partial = self.share.max(next.share) < 0.95;
        let is_alike = (self.share - next.share).abs() < 0.25
            || are_partial && length(shorter) <= length(longer) / 5;
        let joins = gap <= blur + length(longer) / 50 && (is_alike || length(shorter) <= blur);
        joins.then_some(Self { first: self.first, last: next.last, ..longer })
    }

    pub fn has(&self, point: &Point) -> bool {
        self.job.is_none_or(|job| job == point.job)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

    /// Its start and its end. Each is the earliest, the likeliest and the latest time, or `None`
    /// for a time beyond the log.
    pub fn edges(
        &self,
        points: &[Point],
        chance: impl Fn(&Point) -> f64,
    ) -> [[Option<Nanos>; 3]; 2] {
        let own =
            |range: std::ops::Range<usize>| points[range].iter().filter(|point| self.has(point));
        // The run at which the evidence, going one way, has settled the matter.
        let settled = |runs: &mut dyn Iterator<Item = &Point>, sign: f64| {
            let mut total = 0.0;
            let mut is_settled = |point: &&Point| {
                total += sign * evidence(point, chance(point), self.share);
                total > SURE
            };
            runs.filter(&mut is_settled).map(|point| point.at).next()
        };
        let (before, inside, after) =
            (0..self.first, self.first..self.last + 1, self.last + 1..points.len());
        let (first, last) = (points[self.first].at, points[self.last].at);
        let start = [
            settled(&mut own(before.clone()).rev(), -1.0),
            own(before).next_back().map(|point| point.at.midpoint(first)),
            settled(&mut own(inside.clone()), 1.0).or(Some(last)),
        ];
        let end = [
            settled(&mut own(inside).rev(), 1.0).or(Some(first)),
            own(after.clone()).next().map(|point| point.at.midpoint(last)),
            settled(&mut own(after), -1.0),
        ];
        [start, end]
    }
}
