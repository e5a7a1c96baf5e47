//! What the controls write into a scenario's text, and what they read from it.

use rayon::prelude::*;
use retrysim::Scenario;
use serde_json::json;

use super::{SMALL, edit, result, text_of};

fn moved(text: &str, control: &str, value: &str) -> String {
    let edited = edit(text, json!({ control: value }));
    assert!(edited["controls"].is_object(), "{control} = {value}: {edited}");
    edited["text"].as_str().unwrap().into()
}

#[test]
fn a_control_changes_its_value_and_nothing_else() {
    let text = "# Kept\nduration = '1min'\nqueue = { workers = 2, ordering = 'Strict' } # inline\n\
        traffic.rate = '5/s'\ntraffic.service = '1ms'\nfailures.poison_rate   = 0.07 # dotted\n\n\
        [retry]\nmax_attempts = 3 # the cap\n\n[retry.backoff]\nkind = 'exponential'\n\
        base = '2s'\nfactor = 3\njitter = 'full' # kept\n";
    let cases = [
        (json!({}), "", ""),
        (json!({ "workers": "8" }), "workers = 2", "workers = 8"),
        (json!({ "ordering": "keyed" }), "'Strict'", "\"keyed\""),
        (json!({ "poison_rate": "1%" }), "0.07", "\"1%\""),
        (json!({ "max_attempts": "unlimited" }), "3 # the", "\"unlimited\" # the"),
        (json!({ "wait": "broker" }), "the cap\n", "the cap\nwait = \"broker\"\n"),
        (json!({ "backoff_base": "5s" }), "'2s'", "\"5s\""),
        (
            json!({ "backoff_kind": "linear" }),
            "'exponential'\nbase = '2s'\nfactor = 3\njitter = 'full' # kept\n",
            "\"linear\"\nbase = '2s'\njitter = 'full' # kept\n# Backoff set aside, exponential: \
            { kind = 'exponential', base = '2s', factor = 3, jitter = 'full' }\n",
        ),
    ];
    for (changes, from, to) in cases {
        let edited = edit(text, changes.clone());
        assert_eq!(edited["text"], text.replacen(from, to, 1));
        for (name, value) in changes.as_object().unwrap() {
            assert_eq!(edited["controls"][name]["value"], *value);
        }
    }
    assert_eq!(edit(text, json!({}))["controls"]["poison_rate"]["value"], "7%");
}

#[test]
fn every_way_of_writing_a_backoff_turns_into_every_kind() {
    let backoffs = [
        "",
        "backoff = 0",
        "backoff = '2s'",
        "backoff = ['2s', '9s']",
        "backoff = { kind = 'polynomial', base = '2s', power = 4, offset = '1s' }",
        "backoff.kind = 'linear'\nbackoff.base = '2s'",
        "[retry.backoff]\nkind = 'exponential'\nbase = '2s'\nfactor = 3",
    ];
    for backoff in backoffs {
        for kind in ["none", "fixed", "linear", "exponential"] {
            let edited = edit(&format!("{SMALL}{backoff}\n"), json!({ "backoff_kind": kind }));
            let base = if kind == "none" {
                ""
            } else if backoff.contains("2s") {
                "2s"
            } else {
                "1s"
            };
            assert_eq!(edited["controls"]["backoff_kind"]["value"], kind, "{edited}");
            assert_eq!(edited["controls"]["backoff_base"]["value"], base, "{edited}");
        }
    }
}

#[test]
fn controls_say_what_they_cannot_show() {
    let text = format!(
        "{SMALL}backoff = ['1s', '9s']\n[[job]]\nname = 'a'\nshare = '100%'\npoison_rate = '1%'\n"
    );
    let edited = edit(&text, json!({ "workers": "3" }));
    assert_eq!(edited["text"], text.replace("workers = 2", "workers = 3"));
    let controls = &edited["controls"];
    assert_eq!(controls["backoff_kind"]["value"], "list");
    assert_eq!(
        (&controls["backoff_base"]["is_locked"], &controls["poison_rate"]["is_locked"]),
        (&json!(true), &json!(true))
    );
    assert_eq!(controls["wait"]["barred"], json!(["lease"]));
}

#[test]
fn a_preset_locks_only_the_controls_that_its_settings_decide() {
    let text =
        SMALL.replace("[retry]\nmax_attempts = 3", "[broker]\npreset = 'sqs'\nmaxReceiveCount = 4");
    let edited = edit(&text, json!({ "workers": "3" }));
    assert_eq!(edited["text"], text.replace("workers = 2", "workers = 3"));
    let (cap, workers) = (&edited["controls"]["max_attempts"], &edited["controls"]["workers"]);
    assert_eq!((&cap["value"], &cap["is_locked"]), (&json!("4"), &json!(true)), "{edited}");
    assert_eq!((&workers["value"], &workers["is_locked"]), (&json!("3"), &json!(false)));
}

#[test]
fn a_mistake_comes_with_its_line() {
    let mistake = &edit(&SMALL.replace("workers", "wrokers"), json!({}))["mistake"];
    assert_eq!(mistake["line"], 3);
    assert!(mistake["help"].as_str().unwrap().contains("`workers`"));
    assert_eq!(edit(&SMALL.replace("\"5/s\"", "5/s"), json!({ "workers": "3" }))["line"], 5);
}

#[test]
fn a_backoff_comes_back_whole_from_any_tour_of_the_other_kinds() {
    let preset = SMALL.replace("[retry]\nmax_attempts = 3", "[broker]\npreset = 'sidekiq'");
    let written = [
        "backoff = { kind = 'fixed', base = '2s', jitter = 'equal' }",
        "backoff = [\n  '2s', # first\n  '9s',\n]",
        "backoff = { kind = 'polynomial', base = '2s', power = 4, offset = '1s', jitter = 0.1 }",
        "backoff.kind = 'linear'\nbackoff.base = '2s'\nbackoff.max = '3s'",
        "[retry.backoff] # ours\nkind = 'exponential'\nbase = '2s' # why\nfactor = 3\nmax = '9s'\njitter = 'full'",
    ];
    let tours: [&[&str]; 4] = [
        &["none"],
        &["linear", "fixed", "none"],
        &["none", "fixed", "linear", "exponential"],
        &["exponential", "none", "linear", "none"],
    ];
    // The keys of a table may come back in another order.
    let meaning =
        |text: &str| Scenario::parse(text).unwrap().resolved().parse::<toml::Table>().unwrap();
    for text in written.map(|backoff| format!("{SMALL}{backoff}")).into_iter().chain([preset]) {
        let kind = Scenario::parse(&text).unwrap().settings().backoff_kind;
        for tour in tours {
            let away = tour.iter().fold(text.clone(), |text, to| moved(&text, "backoff_kind", to));
            let offered = edit(&away, json!({}))["controls"]["backoff_kind"]["former"].to_string();
            assert!(!["list", "polynomial"].contains(&kind) || offered.contains(kind), "{away}");
            let back = moved(&away, "backoff_kind", kind);
            assert_eq!(meaning(&back), meaning(&text), "{tour:?}\n{back}");
            assert!(!back.contains("set aside"), "{back}");
        }
    }
}

#[test]
fn a_plain_wait_comes_back_as_it_was_typed() {
    let text = format!("{SMALL}backoff = \"2s\" # why\n");
    assert_eq!(moved(&moved(&text, "backoff_kind", "none"), "backoff_kind", "fixed"), text);
}

#[test]
fn a_base_that_was_moved_meanwhile_stays_when_a_factor_comes_back() {
    let text = format!("{SMALL}backoff = {{ kind = 'exponential', base = '2s', factor = 3 }}\n");
    let away = moved(&moved(&text, "backoff_kind", "linear"), "backoff_base", "5s");
    let back = moved(&away, "backoff_kind", "exponential");
    assert!(back.ends_with("{ kind = \"exponential\", base = \"5s\", factor = 3 }\n"), "{back}");
}

#[test]
fn a_cap_that_would_never_end_gets_a_duration_until_it_is_lowered() {
    // These last 39.75 s, 5 s and 7 days.
    let cases = [
        ("pile-up", "5", "1min"),
        ("three-jobs", "3", "1min"),
        ("incidents/04-expired-on-arrival", "14", "7d"),
    ];
    cases.into_par_iter().for_each(|(name, cap, duration)| {
        let text = text_of(name);
        let high = moved(&text, "max_attempts", "100");
        let endless = moved(&high, "max_attempts", "unlimited");
        assert!(result(&high)["figures"].is_array() && result(&endless)["figures"].is_array());
        let direct = moved(&text, "max_attempts", "unlimited");
        assert!(direct.contains(&format!("\nduration = \"{duration}\"")), "{direct}");
        assert_eq!(moved(&endless, "max_attempts", cap), text);
    });
}
