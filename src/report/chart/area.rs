//! Positions on a chart.

/// One pixel. Plotters takes whole coordinates, so every length in a chart is in tenths of one.
pub const PX: i32 = 10;

/// From the left and from the top.
pub type Point = (i32, i32);

#[derive(Clone, Copy)]
pub struct Area {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Area {
    pub fn new((left, right): (i32, i32), top: i32, height: i32) -> Self {
        Self { left, top, right, bottom: top + height }
    }

    pub fn around((x, y): Point, width: i32, height: i32) -> Self {
        Self::new((x - width / 2, x + width / 2), y - height / 2, height)
    }

    pub fn width(self) -> i32 {
        self.right - self.left
    }

    pub fn centre(self) -> Point {
        ((self.left + self.right) / 2, (self.top + self.bottom) / 2)
    }

    pub fn contains(self, (x, y): Point) -> bool {
        (self.left..=self.right).contains(&x) && (self.top..=self.bottom).contains(&y)
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.left.max(other.left) < self.right.min(other.right)
            && self.top.max(other.top) < self.bottom.min(other.bottom)
    }
}
