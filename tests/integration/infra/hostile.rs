//! Files that are too large, that point outside the repository, or that are mangled.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use retrysim::infra::{Inventory, Repository};

use super::*;

const QUEUE: &str = "resource \"aws_sqs_queue\" \"q\" { visibility_timeout_seconds = VALUE }\n";

/// Lines that each use the one before it twice, so that the last stands for 2^count of the first.
fn doubling(count: usize, line: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|at| line(at, at - 1)).collect()
}

#[test]
fn each_limit_is_named_and_the_scan_goes_on() {
    let locals = |line: &dyn Fn(usize, usize) -> String, count| {
        format!(
            "locals {{\nv0 = \"x\"\n{}}}\n{}",
            doubling(count, line),
            QUEUE.replace("VALUE", &format!("local.v{count}"))
        )
    };
    let template = "Resources: { Q: { Type: AWS::SQS::Queue } }\n";
    let service = "service: s\nprovider: {}\nfunctions: { f: { timeout: '${self:custom.v30}' } }\ncustom:\n  v0: x\n";
    let spring = "spring.cloud.stream.bindings.input.destination=${v15}\nv0=x\n";
    let call = |name| format!("module \"{name}\" {{ source = \"./\" }}\n");
    #[rustfmt::skip]
    let cases = [
        ("t.yaml", format!("{template}v0: &v0 [x]\n{}", doubling(60, |at, last| format!("v{at}: &v{at} [*v{last}, *v{last}]\n"))), "1000000 values, with its aliases"),
        ("t.yaml", format!("{template}x: {}", "[".repeat(200_000)), "100 levels"),
        ("t.json", format!("{{\"AWS::SQS::Queue\": {}1{}}}", "[".repeat(200), "]".repeat(200)), "100 levels"),
        ("t.json", format!("[\"AWS::SQS::Queue\"{}]", ",0".repeat(1_100_000)), "1000000 values"),
        ("a.tf", QUEUE.replace("VALUE", &"(".repeat(100_000)), "nesting depth"),
        ("a.tf", QUEUE.replace("VALUE", &format!("[{}]", "0,".repeat(1_100_000))), "punctuation marks"),
        ("a.tf", locals(&|at, last| format!("v{at} = [local.v{last}, local.v{last}]\n"), 60), "1000000 values"),
        ("a.tf", locals(&|at, last| format!("v{at} = \"${{local.v{last}}}${{local.v{last}}}\"\n"), 60), "limit of"),
        ("a.tf", locals(&|at, last| format!("v{at} = local.v{last}\n"), 5_000), "over 400 deep"),
        ("a.tf", QUEUE.replace("VALUE", "length([for a in range(999) : [for b in range(999) : [for c in range(999) : c]]])"), "2000000 steps"),
        ("a.tf", QUEUE.replace("visibility_timeout_seconds = VALUE", "count = 1e12"), "20000 resources"),
        ("a.tf", call("a"), "over 16 deep"),
        ("a.tf", call("a") + &call("b") + &call("c"), "20000 resources"),
        ("serverless.yml", service.to_owned() + &doubling(30, |at, last| format!("  v{at}: ${{self:custom.v{last}}}${{self:custom.v{last}}}\n")), "2000000 steps"),
        ("application.properties", spring.to_owned() + &doubling(15, |at, last| format!("v{at}={}\n", format!("${{v{last}}}").repeat(4))), "2000000 steps"),
    ];
    for (name, text, limit) in cases {
        let sound = "resource \"azurerm_servicebus_queue\" \"sound\" {}";
        let scan =
            scanned(folder(&[(&format!("bad/{name}"), &text), ("good/a.tf", sound)]).path(), &[]);
        assert!(scan.to_string().contains(limit), "{limit}: {}", scan["problems"]);
        assert_eq!(queue(&scan, "azurerm_servicebus_queue.sound")["runs_per_poison"], 10);
    }
    let folder = folder(&[]);
    fs::File::create(folder.path().join("huge.json")).unwrap().set_len(40 << 20).unwrap();
    assert_eq!(
        scanned(folder.path(), &[])["problems"][0]["cause"],
        "it is over the limit of 32 MiB"
    );
}

#[test]
fn nothing_outside_the_repository_is_read() {
    let main = QUEUE.replace("VALUE", "jsondecode(file(\"../outside/lease.json\"))")
        + "module \"m\" { source = \"../outside\" }\n";
    let service = "service: s\nprovider: {}\nresources: ${file(../outside/t.yaml)}\n";
    let files = [
        ("repo/main.tf", main.as_str()),
        ("repo/serverless.yml", service),
        ("repo/from.toml", "[broker]\nfrom = '../outside/t.yaml'\n"),
        ("repo/heir.toml", "extends = '../outside/s.toml'\n"),
        ("outside/lease.json", "777"),
        ("outside/s.toml", "retry.max_attempts = 777"),
        ("outside/a.tf", "resource \"aws_sqs_queue\" \"private\" {}"),
        ("outside/t.yaml", "Resources: { private: { Type: AWS::SQS::Queue } }"),
    ];
    let folder = folder(&files);
    let repo = folder.path().join("repo");
    #[cfg(unix)]
    for (target, link) in [("../outside/t.yaml", "link.yaml"), ("../outside", "linked")] {
        std::os::unix::fs::symlink(target, repo.join(link)).unwrap();
    }
    for is_checkout in [false, true] {
        if is_checkout {
            fs::create_dir(repo.join(".git")).unwrap();
        }
        let scan = scanned(&repo, &[]);
        assert_eq!(names(&scan), ["aws_sqs_queue.q"]);
        assert_unknown(&scan, "aws_sqs_queue.q", "VisibilityTimeout", "outside");
        let problems = scan["problems"].as_array().unwrap();
        assert!(
            problems.len() >= 4
                && problems.iter().all(|it| it["cause"].as_str().unwrap().contains("is outside")),
            "{problems:?}"
        );
    }
}

/// The samples, with pieces cut, copied and swapped in. `RETRYSIM_CASES` tries more.
#[test]
fn mangled_files_cause_no_panic() {
    #[rustfmt::skip]
    const PIECES: &[&str] = &[
        "${", "}", "{", "[", "]", "\"", "'", ":", ",", "\n", "  ", "*", "&a ", "*a", "!Ref ", "!If ", "<<: ", "null", "-1", "1e999",
        "0", "é", "\u{1f4a5}", "\0", "(", ")", "...", "[*]", "#", "<%", "%>", "\\", "|", ">", "? ", "---\n", "@", ".", "=",
    ];
    let cases = std::env::var("RETRYSIM_CASES").map_or(1_500, |cases| cases.parse().unwrap());
    let (mut samples, mut pending) = (Vec::new(), vec![sample("")]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => samples.push((fs::read(&path).unwrap(), path)),
        }
    }
    samples.sort();
    let (folder, mut with_queues) = (folder(&[]), 0);
    for case in 0..cases {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(case);
        let (mut bytes, path) = samples[case as usize % samples.len()].clone();
        for _ in 0..rng.random_range(1..4) {
            let [at, from] = [0; 2].map(|_| rng.random_range(0..=bytes.len()));
            let end = |start: usize, most: usize| bytes.len().min(start + most);
            let (cut, copy) =
                (at..end(at, rng.random_range(0..12)), from..end(from, rng.random_range(0..60)));
            let piece = match rng.random_range(0..3) {
                0 => bytes[copy].to_vec(),
                _ => PIECES[rng.random_range(0..PIECES.len())].into(),
            };
            bytes.splice(cut, piece);
        }
        let paths = [folder.path().join(path.file_name().unwrap())];
        fs::write(&paths[0], &bytes).unwrap();
        let repository = Repository::of(&paths[0], &[]).unwrap();
        let read = std::panic::catch_unwind(|| {
            Inventory::of(&paths, &Variables::default(), &repository).unwrap()
        });
        let inventory =
            read.unwrap_or_else(|_| panic!("case {case}:\n{}", String::from_utf8_lossy(&bytes)));
        with_queues += u64::from(!inventory.queues.is_empty());
        // Judging costs far more than reading.
        if case % 20 == 0 {
            scanned(&paths[0], &[]);
        }
        fs::remove_file(&paths[0]).unwrap();
    }
    assert!(with_queues > cases / 10, "only {with_queues} were still read");
}

#[test]
fn a_tag_with_no_value_is_read() {
    let template = "Resources: { Q: { Type: AWS::SQS::Queue } }\nx: [!Ref, a]";
    assert_eq!(names(&scanned(folder(&[("t.yaml", template)]).path(), &[])), ["Q"]);
}
