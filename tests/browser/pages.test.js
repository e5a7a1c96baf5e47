// The pages that commands write, as Chromium prints them and as a phone shows them.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));
const BINARY = process.env.RETRYSIM ?? project("target/debug/retrysim");
const PAPERS = ["A4", "Letter"];
/** A4 less the page's margins, in CSS pixels. Letter is wider. */
const PRINTED_WIDTH = 672;
const LEAST_LEGIBLE_PX = 10;

const backoffs = [1, 2, 5, 10].map((base) => `{kind="exponential",base="${base}s",factor=2,max="10min",jitter="full"}`);
const quick = ["--set", "replications=2", "--set", "duration=2min"];
const REPORTS = {
  run: ["run", "scenarios/bad-deploy.toml", "--set", "traffic.rate=60/min"],
  check: ["check", "scenarios/brokers/sqs-outage.toml"],
  "compare of long backoffs": ["compare", "scenarios/strict-order.toml", "--vary", `retry.backoff=${backoffs}`, ...quick],
  "compare of ten": ["compare", "scenarios/strict-order.toml", "--vary", "retry.max_attempts=1..10", ...quick],
  sweep: ["sweep", "scenarios/strict-order.toml", "--vary", "retry.max_attempts=2,5", "--vary", "queue.ordering=keyed,strict", ...quick],
  tune: ["tune", "scenarios/brokers/sqs-outage.toml", "--set", "replications=2"],
};

const folder = mkdtempSync(join(tmpdir(), "retrysim-pages-"));
let browser;

before(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  // Chromium cannot start its sandbox as root.
  const args = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"];
  browser = await chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
});

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

/** Runs a command, and gives the folder that it wrote. Status 1 is a finding, not a failure. */
function written(command) {
  const out = mkdtempSync(join(folder, "out-"));
  const { status, stderr } = spawnSync(BINARY, [...command, "--out", out], { cwd: project(""), encoding: "utf8" });
  assert.ok(status === 0 || status === 1, stderr);
  return out;
}

async function opened(context, file) {
  const page = await browser.newPage();
  context.after(() => page.close());
  await page.goto(pathToFileURL(file).href);
  return page;
}

/** The text of each printed side, line by line. */
async function printed(page, format) {
  const input = await page.pdf({ format });
  const sides = execFileSync("pdftotext", ["-layout", "-", "-"], { input, encoding: "utf8" }).split("\f").slice(0, -1);
  return sides.map((side) => side.split("\n").map(plain).filter(Boolean));
}

const plain = (text) => text.normalize("NFKC").replace(/\s+/g, " ").trim();

/** The elements that reach past the window, or that hide part of their content. */
async function clipped(page, width, media) {
  await page.setViewportSize({ width, height: 800 });
  await page.emulateMedia({ media });
  return page.locator("table, th, td, pre, dd, p, .wide, svg").evaluateAll(
    (elements, edge) =>
      elements
        .filter((it) => it.getBoundingClientRect().right > edge + 1 || (it.clientWidth > 0 && it.scrollWidth > it.clientWidth + 1))
        .map((it) => it.textContent.slice(0, 60)),
    width,
  );
}

/** The size in pixels of the smallest text of the charts that are shown. */
async function smallestChartText(page) {
  const sizes = await page.locator("svg:visible text").evaluateAll((texts) =>
    texts.map((text) => Number(text.getAttribute("font-size")) * text.ownerSVGElement.getScreenCTM().a),
  );
  assert.ok(sizes.length > 0, "a chart is shown");
  return Math.min(...sizes);
}

for (const [name, command] of Object.entries(REPORTS)) {
  test(`${name}: nothing is clipped or stranded on paper, and a phone can read it`, async (context) => {
    const page = await opened(context, join(written(command), "report.html"));
    const headings = (await page.locator("h2").allInnerTexts()).map(plain);
    for (const paper of PAPERS) {
      const lastLines = (await printed(page, paper)).map((side) => side.at(-1));
      assert.deepEqual(lastLines.filter((line) => line === undefined || headings.includes(line)), [], paper);
    }
    for (const [width, media] of [[PRINTED_WIDTH, "print"], [1280, "screen"], [700, "screen"], [390, "screen"]]) {
      assert.deepEqual(await clipped(page, width, media), [], `${media} at ${width} px`);
    }
    assert.ok((await smallestChartText(page)) >= LEAST_LEGIBLE_PX);
  });
}

for (let lesson = 1; lesson <= 8; lesson += 1) {
  test(`lesson ${lesson}: a class set prints on two sides for each student`, async (context) => {
    const students = 3;
    const out = written(["lesson", String(lesson), "--count", String(students)]);
    for (const file of ["worksheet.html", "key.html"]) {
      const page = await opened(context, join(out, file));
      for (const paper of PAPERS) {
        const tops = (await printed(page, paper)).map((side) => side[0]?.startsWith(`retrysim lesson ${lesson}`));
        assert.deepEqual(tops, Array(2 * students).fill(true), `${file} on ${paper}`);
      }
      assert.deepEqual(await clipped(page, 390, "screen"), [], file);
      if (file === "key.html") assert.ok((await smallestChartText(page)) >= LEAST_LEGIBLE_PX);
    }
  });
}
