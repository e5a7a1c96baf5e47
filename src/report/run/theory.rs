//! Closed forms beside the simulated figures.

use serde_json::{Value, json};

use crate::report::Block;
use crate::report::figures::{show_estimate, show_value};
use crate::report::json::estimate_json;
use crate::study::theory::ClosedForm;

pub(super) fn table(forms: &[ClosedForm]) -> Block {
    let row = |form: &ClosedForm| {
        let simulated = show_estimate(form.simulated, form.unit);
        vec![form.name.clone(), show_value(form.value, form.unit), simulated, form.method.into()]
    };
    let header = ["figure", "theory", "simulated", "method"];
    Block::Table(header.map(String::from).into(), forms.iter().map(row).collect())
}

pub(super) fn json(forms: &[ClosedForm]) -> Value {
    let entry = |form: &ClosedForm| {
        let simulated = estimate_json(Some(form.simulated), form.unit);
        (
            form.name.clone(),
            json!({ "theory": form.value, "simulated": simulated, "method": form.method }),
        )
    };
    forms.iter().map(entry).collect()
}
