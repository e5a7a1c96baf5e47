//! How a check stands against `[goals]`.

use serde_json::{Value, json};

use crate::report::figures::{listed, show_goal, show_standing};
use crate::report::json::{goal_json, limit_json};
use crate::study::check::Check;
use crate::study::goals::{self, Goal, Judgement, Standing};

/// Each goal, with its judgement unless that takes a simulation.
pub(super) struct Goals(Vec<(Goal, Option<Judgement>)>, Option<String>);

impl Goals {
    pub fn of(check: &Check) -> Self {
        match goals::of(check.scenario()) {
            Ok(goals) => {
                Self(goals.iter().map(|&goal| (goal, goal.judge_check(check))).collect(), None)
            }
            Err(error) => Self(Vec::new(), Some(error.to_string())),
        }
    }

    fn missed(&self) -> impl Iterator<Item = &Judgement> {
        self.0.iter().filter_map(|(_, it)| it.as_ref()).filter(|it| it.standing != Standing::Met)
    }

    /// Whether they can be read, and none that was judged is missed.
    pub fn pass(&self) -> bool {
        self.1.is_none() && self.missed().next().is_none()
    }

    /// The sentences that open the verdict.
    pub fn failures(&self) -> Vec<String> {
        let missed =
            self.missed().map(|it| format!("Goal {}: {}.", show_goal(it.goal), show_standing(it)));
        self.1.iter().cloned().chain(missed).collect()
    }

    /// The sentence that names the goals which were not judged.
    pub fn unjudged(&self) -> Option<String> {
        let open = self.0.iter().filter(|(_, judgement)| judgement.is_none());
        let mut names: Vec<_> =
            open.map(|(goal, _)| goal.written.map_or(goal.metric, |it| it.0).name).collect();
        names.dedup();
        let noun = if names.len() == 1 { "goal" } else { "goals" };
        (!names.is_empty())
            .then(|| format!("Only `run` can judge the {noun} on {}.", listed(&names)))
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |(goal, judgement): &(Goal, Option<Judgement>)| {
            let standing = judgement.as_ref().map_or("only run can tell".into(), show_standing);
            format!("{}: {standing}", show_goal(*goal))
        };
        self.0.iter().map(line).collect()
    }

    pub fn json(&self) -> Value {
        let each = |(goal, judgement): &(Goal, Option<Judgement>)| match judgement {
            Some(judgement) => goal_json(judgement),
            None => {
                let mut open = limit_json(*goal);
                (open["met"], open["value"]) = (json!(null), json!(null));
                open
            }
        };
        self.0.iter().map(each).collect()
    }
}
