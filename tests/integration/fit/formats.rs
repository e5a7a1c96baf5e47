//! One log, as different loggers and spreadsheets save it.

use rand::{SeedableRng, rngs::Xoshiro256PlusPlus, seq::SliceRandom};
use serde_json::json;

use super::*;

const EPOCH: f64 = 1_706_695_200.0;

/// A short log, with times in whole milliseconds so that every format keeps them.
fn rows() -> Vec<Row> {
    let round = |time: f64| (time * 1e3).round() / 1e3;
    let rows = simulate(&["duration=40s", "failures.poison_rate=8%"]).into_iter();
    rows.map(|row| Row { start: round(row.start), end: round(row.end), ..row }).collect()
}

fn clock(time: f64) -> String {
    format!("10:00:{time:06.3}")
}

fn millis(time: f64) -> u64 {
    (time * 1e3).round() as u64
}

fn gist(fit: &Fit) -> String {
    let (rates, waits) =
        (fit.failures.rates, fit.waits.after.iter().map(|wait| millis(wait.mean.value)));
    format!(
        "{} messages, {} runs, {} dead, waste {:.2}, poison {:.4}, transient {:.4}, cap {:?}, waits {:?}",
        fit.counts.messages,
        fit.counts.runs,
        fit.counts.given_up,
        fit.observed.waste,
        rates.poison.value,
        rates.transient.value,
        fit.endings.max_attempts,
        waits.collect::<Vec<_>>()
    )
}

fn span(row: &Row) -> serde_json::Value {
    let nanos = |time: f64| format!("{}000000", millis(EPOCH + time));
    json!({
        "name": "process", "kind": 5, "spanId": format!("{}-{}", row.id, row.attempt),
        "startTimeUnixNano": nanos(row.start), "endTimeUnixNano": nanos(row.end),
        "attributes": [{ "key": "messaging.message.id", "value": { "stringValue": row.cell("id") } }],
        "status": if row.failed { json!({ "code": 2 }) } else { json!({}) },
    })
}

#[test]
fn saved_forms_give_the_same_fit() {
    let rows = rows();
    let expected = gist(&fit(&csv(&rows, USUAL)));
    let mut shuffled = rows.clone();
    shuffled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let pick =
        |row: &Row, failed: &'static str, ok: &'static str| if row.failed { failed } else { ok };
    let nested = |row: &Row| {
        json!({
            "ts": format!("2024-01-31T{}Z", clock(row.end)), "level": "info", "msg": "job ended", "user": { "id": 7 },
            "job": { "id": row.id, "retry_count": row.attempt - 1 }, "elapsed": format!("{}ms", millis(row.end - row.start)),
            "error": row.failed.then(|| json!({ "type": "Timeout", "stack": ["a", "b"] })),
        })
    };
    let otlp = |rows: &[Row]| {
        json!({ "resourceSpans": [{ "scopeSpans": [{ "spans": rows.iter().map(span).collect::<Vec<_>>() }] }] }).to_string()
    };
    let forms = [
        csv(&shuffled, USUAL),
        csv(&rows, "outcome,end_s,id,start_s"),
        lines("Export of jobs\r\n\r\nMessage ID;Date;Time;Duration (s);Status", &rows, |row| {
            let (time, length) = (clock(row.start), format!("{:.3}", row.end - row.start));
            format!(
                "{};31.01.2024;{time};{};{}\r",
                row.id,
                length.replace('.', ","),
                pick(row, "FAILED", "Completed")
            )
        }),
        lines("timestamp,message_id,duration_ms,success", &shuffled, |row| {
            format!(
                "{},{},{},{}",
                millis(EPOCH + row.end),
                row.id,
                millis(row.end - row.start),
                !row.failed
            )
        }),
        lines("task_id,started_at,finished_at,exception", &rows, |row| {
            let error = pick(row, "\"KeyError: 'a'\n  in \"\"x.py\"\"\"", "");
            format!(
                "t{},2024-01-31 {},2024-01-31 {},{error}",
                row.id,
                clock(row.start),
                clock(row.end)
            )
        }),
        lines("id,start_s,end_s,status,attempt", &rows, |row| {
            let Row { id, start, end, attempt, .. } = row;
            let last = if row.failed && *attempt == 4 {
                format!("\n{id},{end},,dead_lettered,4")
            } else {
                String::new()
            };
            format!(
                "{id},{start},,started,{attempt}\n{id},{start},{end},{},{attempt}{last}",
                pick(row, "503", "200")
            )
        }),
        lines("Booting the worker\n{\"msg\":\"ready\"}", &rows, |row| nested(row).to_string())
            + "{\"ts\":\"2024",
        format!("{:#}", rows.iter().map(nested).collect::<serde_json::Value>()),
        rows.chunks(100).map(otlp).collect::<Vec<_>>().join("\n"),
    ];
    for text in &forms {
        let head: String = text.chars().take(300).collect();
        let found =
            read(&[text], &Options::default()).unwrap_or_else(|error| panic!("{error}\n{head}"));
        assert_eq!(gist(&found), expected, "{head}");
    }
    let overlapping =
        [&rows[200..], &rows[..250]].map(|rows| csv(rows, "id,start_s,end_s,outcome"));
    assert_eq!(
        gist(&read(&[&overlapping[0], &overlapping[1]], &Options::default()).unwrap()),
        expected
    );
}

#[test]
fn what_is_ambiguous_names_the_option_that_settles_it() {
    let (none, some) = (Options::default, |name: &str| Some(name.to_owned()));
    for (log, option, options) in [
        ("ref,time_s,status\na,1,ok", "--id", Options { id: some("ref"), ..none() }),
        (
            "job_id,task_id,time_s,status\na,b,1,ok",
            "--id",
            Options { id: some("task_id"), ..none() },
        ),
        ("id,time_s,verdict\na,1,ok", "--outcome", Options { outcome: some("verdict"), ..none() }),
        (
            "id,time_s,status\na,1,0\nb,2,1",
            "--success",
            Options { success: vec!["0".into()], ..none() },
        ),
        (
            "id,time_s,status\na,1,ok\nb,2,skipped",
            "--success",
            Options { success: vec!["ok".into(), "Skipped".into()], ..none() },
        ),
        (
            "id,time_s,status,duration\na,1,ok,25",
            "--duration-unit",
            Options { duration_unit: Some(1_000_000), ..none() },
        ),
        ("id,time,status\na,1,ok", "--time-unit", Options { time_unit: Some(1_000_000), ..none() }),
        (
            "id,seen,left,status\na,2024-01-31 10:00,2024-01-31 10:01,ok",
            "--time",
            Options { time: some("seen"), ..none() },
        ),
        (
            "id,time_s,status,duration_ms\na,1,ok,\"1,250\"",
            "--decimal",
            Options { decimal: Some(retrysim::scenario::data::Decimal::Point), ..none() },
        ),
        (
            "id,time,status\na,01/02/2024 10:00,ok\nb,02/02/2024 10:00,ok",
            "--date-order",
            Options { date_order: Some(retrysim::scenario::data::DateOrder::DayFirst), ..none() },
        ),
    ] {
        let error = read(&[log], &none()).expect_err(log);
        assert!(error.contains(option), "{log}: {error}");
        report(&read(&[log], &options).unwrap_or_else(|error| panic!("{log}: {error}")));
    }
}

#[test]
fn a_log_that_cannot_be_what_it_seems_is_refused() {
    let rows = rows();
    let failures: Vec<_> = rows.iter().copied().filter(|row| row.failed).collect();
    let with_ids = |id: fn(&Row) -> u64| {
        csv(&rows.iter().map(|row| Row { id: id(row), ..*row }).collect::<Vec<_>>(), USUAL)
    };
    for (log, cause) in [
        (csv(&failures, USUAL), "export the successes too"),
        (with_ids(|row| row.worker.into()), "succeeds many times"),
        (with_ids(|row| row.id * 10 + u64::from(row.attempt)), "no id comes twice"),
        ("id,start_s,end_s,status\na,2,1,ok".into(), "line 2: this run ends before it starts"),
        ("id,time_s,status\n1.23457E+17,2,ok".into(), "lost digits"),
    ] {
        let error = read(&[&log], &Options::default()).expect_err(cause);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn times_in_whole_seconds_make_no_outage_of_their_ties() {
    let rows = simulate(&[
        "duration=100s",
        "traffic.rate=100/s",
        "queue.workers=60",
        "outage={ at = '40.5s', lasts = '20s' }",
    ]);
    let log = lines("id,time,status", &rows, |row| {
        format!("{},{},{}", row.id, (EPOCH + row.end) as u64, row.cell("outcome"))
    });
    let fit = fit(&log);
    let [outage] = &fit.failures.outages[..] else { panic!("{:?}", fit.failures.outages) };
    assert!((outage.at.value - 40.5).abs() < 2.0 && (outage.lasts.value - 20.0).abs() < 2.0);
    assert!((fit.failures.rates.poison.value - 0.03).abs() < 0.008, "{:?}", fit.failures.rates);
    assert_eq!(fit.endings.max_attempts, Some(4));
}

#[test]
fn damaged_logs_never_panic() {
    use rand::RngExt;
    let pieces = ["\"", ",", "\n", "é", "-", ".", "e", "9", "0", "{", "ok", "fail", "99999999"];
    let (clean, mut rng) = (
        csv(&rows()[..40], &format!("{USUAL},job,key,worker,arrived_s")),
        Xoshiro256PlusPlus::seed_from_u64(1),
    );
    for _ in 0..std::env::var("RETRYSIM_CASES").map_or(150, |cases| cases.parse().unwrap()) {
        let mut chars: Vec<char> = clean.chars().take(rng.random_range(80..clean.len())).collect();
        for _ in 0..rng.random_range(0..4) {
            let at = rng.random_range(0..chars.len());
            chars.splice(
                at..at + rng.random_range(0..2),
                pieces[rng.random_range(0..pieces.len())].chars(),
            );
        }
        let text: String = chars.into_iter().collect();
        if let Ok(fit) = read(&[&text], &Options::default()) {
            let files = FittedFiles::new(&fit, "log");
            let error = files.draft().and_then(|draft| draft.check()).err();
            let error = error.filter(|error| !error.message().contains("the limit of"));
            assert!(error.is_none(), "{text}\n{}", error.unwrap());
        }
    }
}
