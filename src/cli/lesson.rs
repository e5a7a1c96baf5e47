//! `retrysim lesson`.

use std::path::{Path, PathBuf};

use retrysim::lesson::{self, CLASSIC_SEED, Lesson, Link, MOST_HANDOUTS};
use retrysim::text::printable;

use super::answer::{Answer, print};
use super::folder::Folder;

#[derive(clap::Args)]
pub struct Args {
    /// The lesson's number; leave it out to list them
    #[arg(value_name = "N", value_parser = numbered)]
    lesson: Option<&'static Lesson>,
    /// Vary the numbers; the same seed gives the same files [default: 1]
    #[arg(long, value_name = "S", requires = "lesson")]
    seed: Option<u64>,
    /// Make a class set: this many different worksheets, from the seed upwards
    #[arg(long, value_name = "STUDENTS", requires = "lesson")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=i64::from(MOST_HANDOUTS)))]
    count: Option<u8>,
    /// The playground's address: each sheet gets its own link and QR code in place of commands
    #[arg(long, value_name = "URL", requires = "lesson")]
    link: Option<Link>,
    /// Where to write the files [default: output/lesson-N, plus any seed and count]
    #[arg(long, value_name = "DIR", requires = "lesson")]
    out: Option<PathBuf>,
}

fn numbered(text: &str) -> Result<&'static Lesson, String> {
    let lessons = lesson::all();
    lessons.iter().find(|lesson| text.parse() == Ok(lesson.number)).ok_or_else(|| {
        format!("the lessons are numbered 1 to {}; `retrysim lesson` lists them", lessons.len())
    })
}

pub fn execute(Args { lesson, seed, count, link, out }: Args) -> Answer {
    let Some(lesson) = lesson else { return list() };
    let path = out.unwrap_or_else(|| {
        let seed = seed.map(|seed| format!("-seed-{seed}")).unwrap_or_default();
        let count = count.map(|count| format!("-class-of-{count}")).unwrap_or_default();
        Path::new("output").join(format!("lesson-{}{seed}{count}", lesson.number))
    });
    let handouts = lesson.class_set(seed.unwrap_or(CLASSIC_SEED), count.unwrap_or(1))?;
    let files = lesson.files(&handouts, link.as_ref())?;
    let mut folder = Folder::open(&path, "lesson")?;
    files.iter().try_for_each(|file| folder.claim(&file.name, &[]))?;
    files.iter().try_for_each(|file| folder.write(&file.name, &file.bytes))?;
    folder.commit(&[])?;

    let (seeds, scenarios) = match handouts.as_slice() {
        [first, .., last] => (
            format!(
                "{} worksheets, with seeds from {} to {}",
                handouts.len(),
                first.seed,
                last.seed
            ),
            format!("a scenario for each, such as {}", first.scenario_name),
        ),
        _ => (format!("seed {}", handouts[0].seed), handouts[0].scenario_name.clone()),
    };
    let scenarios = match link {
        Some(link) => format!(", which links to {}", link.to(lesson.number, handouts[0].seed)),
        None => format!(" and {scenarios}"),
    };
    print(&format!(
        "Lesson {}: {} ({seeds})\nWrote to {}:\n  for students  worksheet.html{scenarios}\n  to keep back  key.html\n",
        lesson.number,
        lesson.title,
        printable(&path.to_string_lossy())
    ))?;
    Ok(true)
}

fn list() -> Answer {
    let width = lesson::all().iter().map(|lesson| lesson.title.len()).max().unwrap_or(0);
    let line = |Lesson { number, title, topic, .. }: &Lesson| {
        format!("{number}  {title:width$}  {topic}\n")
    };
    let lines: String = lesson::all().iter().map(line).collect();
    print(&format!(
        "{lines}\nFor a worksheet and its key: retrysim lesson 1\nFor a class of 30:           retrysim lesson 1 --count 30\nWith a link, no terminal:    retrysim lesson 1 --link https://example.org/retrysim.html\n"
    ))?;
    Ok(true)
}
