//! The chance that a good message is given up.

mod outages;
