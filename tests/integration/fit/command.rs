//! The command, its files, and what other commands make of them.

use std::fs;

use super::*;

#[test]
fn it_writes_a_scenario_that_runs_and_never_overwrites_one() {
    let folder = tempfile::tempdir().unwrap();
    let call = |line: &str| {
        let output = retrysim(folder.path()).args(line.split(' ')).assert().success();
        String::from_utf8(output.get_output().stdout.clone()).unwrap()
    };
    let fit = || serde_json::from_str::<serde_json::Value>(&call("fit a.b.csv --json")).unwrap();
    let rows = simulate(&[
        "duration=1min",
        "job=[{ name = 'a' }, { name = 'b' }]",
        "outage={ at = '20s', lasts = '10s' }",
    ]);
    let log = csv(&rows, &format!("{USUAL},job")).replace("job0", "\"=x\"\"]\n[[<script>\u{1b}\"");
    fs::write(folder.path().join("a.b.csv"), log).unwrap();

    let json = fit();
    assert!(json["scenario"] == "output/a/fit/a.toml" && json["max_attempts"] == 4, "{json:#}");
    assert!((json["outages"][0]["lasts_seconds"].as_f64().unwrap() - 10.0).abs() < 1.0);
    assert_eq!(fit()["scenario"], "output/a/fit/a.toml", "the same files are left as they are");
    let page = fs::read_to_string(folder.path().join("output/a/fit/report.html")).unwrap();
    assert!(!page.contains("<script") && !call("fit a.b.csv").contains('\u{1b}'));
    call("compare output/a/fit/a.toml --vary retry.max_attempts=4,8 --set replications=2");

    let path = folder.path().join("output/a/fit/a.toml");
    fs::write(&path, "# mine").unwrap();
    assert_eq!(fit()["scenario"], "output/a/fit/a-2.toml");
    assert_eq!(fs::read_to_string(path).unwrap(), "# mine");
}

#[test]
fn a_duration_that_cuts_a_traffic_file_leads_the_verdict() {
    let text =
        "queue.workers = 2\nretry.max_attempts = 1\nreplications = 2\n[traffic]\nservice = '1s'";
    for (key, file) in [
        ("counts", "at_s,n\n0,10\n100,990"),
        ("trace", &format!("at_s\n{}{}", "1\n".repeat(10), "150\n".repeat(990))),
    ] {
        let verdict = |duration: &str| {
            let draft = draft(text, &[&format!("traffic.{key}=f.csv"), duration]);
            verdict(&run(&draft.with_files([("f.csv".into(), file.as_bytes().into())])))
        };
        let cut = verdict("duration=100s");
        assert!(
            cut.starts_with("Only 10 of the traffic file's 1,000 messages")
                && !cut.contains("keeps up"),
            "{cut}"
        );
        assert!(!verdict("duration=200s").contains("traffic file"));
        assert_eq!(
            draft(text, &[&format!("traffic.{key}=f.csv")]).check().unwrap_err().missing_file(),
            Some("f.csv")
        );
    }
}
