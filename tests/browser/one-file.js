// What only the one-file page does, or must be shown to do. RETRYSIM_PAGE names it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import puppeteer from "puppeteer-core";
import { ONE_FILE, PATIENCE_MS, bundled, downloaded, onPath, pick, project, simulated, suite } from "./harness.js";

/** @import { Page } from "playwright-core" */

const { open, openText, faults, out, commandLine } = await suite();
const PAGE = new URL(ONE_FILE);

/** Holds the page's every CSV against those of `retrysim run`. @type {(page: Page, scenario: string) => Promise<void>} */
async function assertSameSheets(page, scenario) {
  commandLine("run", scenario);
  const names = readdirSync(out).filter((name) => name.endsWith(".csv"));
  assert.ok(names.includes("summary.csv"));
  for (const name of names) assert.equal(await downloaded(page, name), readFileSync(join(out, name), "utf8"), `${scenario}: ${name}`);
}

test("it is under 4 MB, and holds no path of the machine that built it", () => {
  assert.ok(statSync(PAGE).size < 4_000_000);
  const module = gunzipSync(Buffer.from(/id="module"[^>]*>([^<]+)/.exec(readFileSync(PAGE, "utf8"))[1], "base64"));
  for (const path of [join(homedir(), ".cargo"), project("src")]) assert.ok(!module.includes(path), path);
});

test("from a static host, it asks for nothing but itself", async (context) => {
  const asked = [];
  const host = createServer((request, response) => {
    asked.push(request.url);
    response.setHeader("Content-Type", "text/html").end(readFileSync(PAGE));
  }).listen(0, "127.0.0.1");
  context.after(() => host.close());
  await once(host, "listening");
  const address = `http://127.0.0.1:${host.address().port}/class/page.html`;
  const page = await open({}, `${address}#lesson=2&seed=1`);
  assert.match(await page.innerText("#questions"), /6,200/);
  assert.deepEqual([asked, faults.splice(0)], [["/class/page.html"], [address]]);
});

// RETRYSIM_ALL_SCENARIOS=1 tries every one, which takes some minutes.
test("its CSVs are those of the command line, byte for byte", async () => {
  const page = await open();
  const all = await page.locator("#picker option:not([value^=lesson])").evaluateAll((options) => options.map(({ value }) => value));
  const some = ["brokers/sqs-outage", "brokers/lambda-batch", "incidents/08-herd", "incidents/07-backoff-overflows"];
  for (const id of process.env.RETRYSIM_ALL_SCENARIOS ? all : some) {
    await pick(page, id);
    await assertSameSheets(page, bundled(id));
  }
});

test("so they are where the last bit of exp or pow is many nanoseconds", async () => {
  const text = `duration = "30000d"\nreplications = 3\nqueue.workers = 40\nfailures.transient_rate = "30%"
    traffic = { rate = "1/day", service = { kind = "lognormal", p50 = "10d", p99 = "70d" } }
    retry = { max_attempts = 9, wait = "broker", backoff = { kind = "exponential", base = "20d", factor = 1.37, jitter = "full" } }`;
  mkdirSync(join(out, "in"), { recursive: true });
  writeFileSync(join(out, "in/scenario.toml"), text);
  await assertSameSheets(await openText(text), join(out, "in/scenario.toml"));
});

test("a traffic file is opened from the disk, and stays out of the address", async () => {
  mkdirSync(join(out, "in/data"), { recursive: true });
  const [file, scenario] = [join(out, "in/data/sent.csv"), join(out, "in/scenario.toml")];
  // As a spreadsheet saves "Unicode text".
  writeFileSync(file, "\ufeffTime\tSecret\r\n2024-01-31 10:00\t300\r\n2024-01-31 10:05\t900\r\n", "utf16le");
  const text = "queue.workers = 2\nretry.max_attempts = 3\nfailures.poison_rate = 0.01\ntraffic = { counts = 'data/sent.csv', service = '100ms' }";
  writeFileSync(scenario, text);
  const page = await openText(text);
  assert.match(await page.getByRole("alert").innerText(), /sent\.csv[^]*Open a traffic file/);
  const choose = async (page) => {
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.getByRole("button", { name: "Open a traffic file" }).click()]);
    await chooser.setFiles(file);
    await page.locator("[data-state=final]:has(#problem[hidden])").waitFor();
  };
  await choose(page);
  await assertSameSheets(page, scenario);
  assert.doesNotMatch(await page.evaluate(() => location.href + JSON.stringify({ ...sessionStorage, ...localStorage })), /Secret/);

  // A scenario that names no file takes it in place of its own traffic, and of its duration.
  const other = await open();
  await pick(other, "brokers/sqs-outage");
  await choose(other);
  await simulated(other, () => other.getByRole("button", { name: "A count" }).click());
  assert.match(await other.inputValue("#toml"), /^# [^]*counts = "sent.csv"/);
  assert.match(await downloaded(other, "summary.csv"), /^arrived,[^\n]*\b1200\b/m);
});

// Playwright drives only its own build of Firefox.
test("in Firefox, a lesson runs from the disk, and a change can be made and undone", async (context) => {
  const browser = await puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? onPath("firefox-esr"), timeout: PATIENCE_MS });
  context.after(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(String(error)));
  async function figures() {
    await page.waitForSelector("[data-state=final] #charts img");
    return page.$$eval("#questions b", (all) => all.map((one) => one.textContent));
  }
  await page.goto(`${ONE_FILE}#lesson=2&seed=1`);
  assert.deepEqual(await figures(), ["31 s", "6,200", "7.18%"]);
  await page.focus("#max_attempts");
  await page.keyboard.press("ArrowLeft");
  assert.deepEqual(await figures(), ["15 s", "3,000", "3.47%"]);
  await page.keyboard.down("Control");
  await page.keyboard.press("z");
  assert.deepEqual(await figures(), ["31 s", "6,200", "7.18%"]);
});
