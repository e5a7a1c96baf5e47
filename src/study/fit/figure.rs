//! An estimate from a log, with its 95% interval.

/// The 97.5th percentile of the standard normal distribution.
pub const Z: f64 = 1.959_963_984_540_054;

/// An estimate and its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// The estimate.
    pub value: f64,
    /// The low end of its interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

impl Figure {
    /// A figure that cannot be negative.
    pub(super) fn around(value: f64, half_width: f64) -> Self {
        Self { value, low: (value - half_width).max(0.0), high: value + half_width }
    }

    /// The chance of what happened in `count` of `trials`, with Wilson's interval.
    pub(super) fn share(count: f64, trials: f64) -> Self {
        let value = count / trials;
        let middle = (count + Z * Z / 2.0) / (trials + Z * Z);
        let half = Z * (count * (1.0 - value) + Z * Z / 4.0).sqrt() / (trials + Z * Z);
        Self {
            value,
            low: (middle - half).clamp(0.0, value),
            high: (middle + half).clamp(value, 1.0),
        }
    }

    /// The mean of a Poisson count, with the score interval.
    pub(super) fn count(count: f64) -> Self {
        let (middle, half) = (count + Z * Z / 2.0, Z * (count + Z * Z / 4.0).sqrt());
        Self { value: count, low: middle - half, high: middle + half }
    }

    /// A quantile of sorted values, between the ranks that chance could have given it.
    pub(super) fn quantile(sorted: &[f64], share: f64) -> Self {
        let slack = Z * (share * (1.0 - share) / sorted.len() as f64).sqrt();
        let [low, value, high] =
            [share - slack, share, share + slack].map(|at| quantile(sorted, at));
        Self { value, low, high }
    }

    /// The figure through a function that never falls.
    pub(super) fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self { value: function(self.value), low: function(self.low), high: function(self.high) }
    }

    /// A weighted sum of independent figures. Their distances to each end add in squares.
    pub(super) fn sum(parts: impl Iterator<Item = (f64, Self)> + Clone) -> Self {
        let value: f64 = parts.clone().map(|(weight, part)| weight * part.value).sum();
        let reach = |end: fn(Self) -> f64| {
            let squares =
                parts.clone().map(|(weight, part)| (weight * (end(part) - part.value)).powi(2));
            squares.sum::<f64>().sqrt()
        };
        Self {
            value,
            low: (value - reach(|part| part.low)).max(0.0),
            high: value + reach(|part| part.high),
        }
    }

    /// Whether the interval holds a value.
    pub fn covers(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The value at a share of the way through sorted values, of which there is at least one.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[((share * sorted.len() as f64) as usize).min(sorted.len() - 1)]
}

pub fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// The point between two others at which `is_past` turns true, after so many halvings.
pub fn boundary(
    mut before: f64,
    mut past: f64,
    halvings: u32,
    is_past: impl Fn(f64) -> bool,
) -> f64 {
    for _ in 0..halvings {
        let middle = (before + past) / 2.0;
        *(if is_past(middle) { &mut past } else { &mut before }) = middle;
    }
    (before + past) / 2.0
}

/// The count, mean and spread of values that are not kept.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    pub count: f64,
    pub mean: f64,
    squares: f64,
}

impl Moments {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut moments = Self::default();
        values.into_iter().for_each(|value| moments.add(value));
        moments
    }

    pub fn add(&mut self, value: f64) {
        let step = value - self.mean;
        self.count += 1.0;
        self.mean += step / self.count;
        self.squares += step * (value - self.mean);
    }

    pub fn deviation(self) -> f64 {
        (self.squares / (self.count - 1.0).max(1.0)).sqrt()
    }

    /// The mean. Its interval is Student's, by Cornish and Fisher's series.
    pub fn figure(self) -> Figure {
        let freedom = (self.count - 1.0).max(1.0);
        let t = Z + 2.372 / freedom + 2.822 / freedom.powi(2) + 2.556 / freedom.powi(3);
        Figure::around(self.mean, t * self.deviation() / self.count.max(1.0).sqrt())
    }
}
