//! What is played of a scenario, and the counts of a crowd.

use serde_json::{Value, json};

use super::{ask, edit, result, run_request, text_of};

fn playback(text: &str) -> Value {
    ask(run_request(text, true, None))["playback"].take()
}

fn span(playback: &Value) -> [f64; 2] {
    ["start", "end"].map(|key| playback[key].as_f64().unwrap())
}

#[test]
fn the_playback_follows_each_message() {
    let changes = json!({ "max_attempts": "2", "backoff_kind": "fixed", "wait": "broker" });
    let edited = edit(&text_of("three-jobs"), changes);
    let playback = &result(edited["text"].as_str().unwrap())["playback"];
    // A runs from 0 to 1. B fails from 1 to 2, waits 1 s, and fails from 3 to 4. C runs from 4 to 5.
    let (b, c) = (&playback["messages"][1], &playback["messages"][2]);
    let moves = json!([
        [0.0, "queued", 0, 0],
        [1.0, "delivered", 1, 0],
        [2.0, "waiting", 1, 0],
        [3.0, "delivered", 2, 0],
        [4.0, "dead", 2, 0]
    ]);
    assert_eq!(
        (&b["moves"], &b["failing_from"], &b["was_blocked"]),
        (&moves, &json!(1.0), &json!(false))
    );
    assert_eq!(
        c["moves"],
        json!([[0.0, "queued", 0, 0], [4.0, "delivered", 1, 0], [5.0, "done", 1, 0]])
    );
    assert_eq!((&c["name"], &c["was_blocked"]), (&json!("C"), &json!(true)));
    let runs = json!([
        [0.0, 1.0, 0, 0, "useful"],
        [1.0, 2.0, 0, 1, "failed"],
        [3.0, 4.0, 0, 1, "failed"],
        [4.0, 5.0, 0, 2, "useful"]
    ]);
    assert_eq!((&playback["spells"], &playback["end"]), (&runs, &json!(5.0)));
}

#[test]
fn a_crowd_is_counted_exactly_and_a_sample_of_it_is_drawn() {
    // Message 1 fails for 100 s, in two runs of 50 s. Behind it 100 arrive each second.
    let playback = playback(
        "duration = '100s'\nqueue = { workers = 3, ordering = 'strict' }\nretry.max_attempts = 2\n\
        traffic = { rate = '100/s', arrivals = 'even', service = '50s' }\nmessage = [{ fails = 'always' }]",
    );
    assert_eq!((span(&playback), &playback["one_in"]), ([0.0, 100.0], &json!(20)));
    assert_eq!(playback["messages"].as_array().unwrap().len(), 10_000 / 20 + 1);
    // By 25 s, 2,501 have arrived. In the next quarter of a second 2,513 are blocked on average.
    let counts =
        json!({ "queued": 2501, "delivered": 1, "waiting": 0, "done": 0, "dead": 0, "lost": 0 });
    assert_eq!(playback["frames"][100], json!([25.0, counts, 2513.0, { "failed": 1.0 }]));
}

#[test]
fn it_plays_an_incident_until_its_messages_are_resolved() {
    // The larger outage begins at 2,000 s. Its last run starts at 2,099.5 s, and is retried by
    // 2,200 s. A tenth of that is played on either side.
    let text = "duration = '1h'\nqueue.workers = 2\n\
        traffic = { rate = '2/s', arrivals = 'even', service = '250ms' }\n\
        retry = { max_attempts = 2, backoff = '100s', wait = 'broker' }\n\
        outage = [{ at = '10min', lasts = '1s' }, { at = '2000s', lasts = '100s' }]";
    let [start, end] = span(&playback(text));
    assert!((start - 1_980.0).abs() < 1.0 && (end - 2_220.0).abs() < 1.0, "{start} to {end}");
}

#[test]
fn with_no_incident_it_plays_the_first_failure_or_else_the_start() {
    let quiet = "duration = '1h'\nqueue.workers = 2\nretry = { max_attempts = 2, backoff = '9s' }\n\
        traffic = { rate = '2/s', arrivals = 'even', service = '500ms' }\n";
    assert_eq!(span(&playback(quiet)), [0.0, 200.0]);
    let poisoned = playback(&format!("{quiet}message = [{{ at = '30min', fails = 'always' }}]"));
    assert_eq!(span(&poisoned).map(f64::round), [1_799.0, 1_999.0]);
    assert!(poisoned["one_in"].is_null() && poisoned["is_cut"] == true);
}

#[test]
fn what_cannot_be_played_says_why() {
    let text = "queue.workers = 1\nretry.max_attempts = 1\ntraffic = { backlog = 5, service = 0 }";
    assert!(result(text)["no_playback"].as_str().unwrap().contains("one instant"));
}
