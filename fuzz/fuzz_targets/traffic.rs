libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for overrides in USES {
        let draft = Draft::parse("fuzz.toml", SCENARIO).unwrap();
        let mut draft = draft.with_files([("file.csv".into(), bytes.into())]);
        overrides.iter().for_each(|(key, value)| _ = draft.set(key, value).unwrap());
        simulate::simulate(&draft);
    }
    fit(bytes);
});

fn fit(bytes: &[u8]) -> Option<()> {
    let files = [("file.csv".into(), Source::in_memory(bytes, 1 << 20))];
    let fit = Fit::of(&Log::read(&files, &Options::default(), &|| false).ok()?);
    let files = FittedFiles::new(&fit, "fuzz");
    let scenario = files.draft().expect("it is TOML").check().ok()?;
    let trial = Trial::of(&fit, &scenario, &Control::with_budget(300_000, 30_000)).ok()?;
    let text = report::of_fit(&fit, &trial, &files, "fuzz.toml").terminal(80);
    assert!(!text.contains('\u{1b}'), "{text}");
    Some(())
}
