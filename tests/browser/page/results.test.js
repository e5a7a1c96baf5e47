// The figures, charts, advice and files, against those of the command line.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PATIENCE_MS, PHONE, bundled, downloaded, pick, preview, retype, simulated, suite } from "../harness.js";

const { open, openText, out, commandLine } = await suite();

/** Sentences as the page shows them. @param {string[]} sentences */
const plain = (sentences) => sentences.map((sentence) => sentence.replaceAll("`", ""));

test("a slider moved by keyboard ends at the figures and files of the command line", async () => {
  const page = await open();
  await pick(page, "strict-order");
  await simulated(page, () => page.getByRole("slider", { name: "Cap on attempts" }).press("ArrowLeft"));
  const text = readFileSync(bundled("strict-order"), "utf8").replace("max_attempts = 5", "max_attempts = 4");
  assert.equal(await page.inputValue("#toml"), text);

  const { metrics, verdict } = JSON.parse(commandLine("run", bundled("strict-order"), "--set", "retry.max_attempts=4", "--json"));
  const tiles = await page.locator("#figures > div").evaluateAll((all) => all.map((tile) => [tile.id, tile.querySelector(".shown").dataset.mean]));
  assert.deepEqual(tiles.slice(0, 3).map(([id]) => id), ["wasted_worker_seconds", "hol_blocked_seconds", "dlq_growth_per_hour"]);
  for (const [id, mean] of tiles) assert.equal(Number(mean), metrics[id].mean, id);
  assert.deepEqual(await page.locator("#verdicts p").allTextContents(), plain(verdict));

  assert.equal(await downloaded(page, "strict-order.toml"), text);
  for (const name of ["summary.csv", "dead_letters.csv"]) {
    assert.equal(await downloaded(page, name), readFileSync(join(out, name), "utf8"));
  }
});

test("a preview is labelled until the full result replaces it", async () => {
  const page = await open();
  await page.locator("#status").evaluate((status) => {
    globalThis.said = new Set();
    new MutationObserver(() => globalThis.said.add(status.textContent)).observe(status, { childList: true });
  });
  await pick(page, "strict-order");
  assert.match(await page.evaluate(() => [...globalThis.said].join()), /Preview from one replication.*Means of 10 replications/);
});

test("long work leaves the page free, and a newer change cancels it", async () => {
  const page = await open();
  const long = "replications = 200\nbaseline = false\nduration = '1h'\nqueue.workers = 4\nretry.max_attempts = 1\ntraffic = { rate = '100/s', service = '1ms' }";
  await page.fill("#toml", long);
  await page.locator("[data-state=preview]").waitFor();
  // The page draws frames, and answers a click, before the 72 million messages are done.
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));
  await page.getByRole("button", { name: "Next event" }).click();
  assert.equal(await page.getAttribute("#results", "data-state"), "preview");

  const ended = [page.waitForEvent("requestfailed"), ...page.workers().map((worker) => worker.waitForEvent("close", { timeout: PATIENCE_MS }))];
  await pick(page, "three-jobs");
  await Promise.any(ended);
  assert.equal(await page.innerText("#wasted_worker_seconds .shown"), "3");
});

test("it shows what check says, even of a policy with no traffic", async () => {
  const bare = join(out, "scenario.toml");
  writeFileSync(bare, "queue.ordering = 'strict'\nretry.max_attempts = 'unlimited'");
  for (const scenario of [bundled("brokers/sqs-outage"), bare]) {
    const page = await openText(readFileSync(scenario, "utf8"));
    const { verdict, hazards } = JSON.parse(commandLine("check", scenario, "--json"));
    await page.locator("#check[data-progress=final]").waitFor();
    assert.deepEqual(await page.locator("#check-answer > p").allTextContents(), plain(verdict));
    assert.ok(hazards.length > 0);
    for (const cause of plain(hazards.map(({ cause }) => cause))) assert.ok((await page.innerText("#check")).includes(cause), cause);
  }
});

test("it shows what tune says, can follow it, and drops it at the next change", async () => {
  const page = await open();
  await pick(page, "brokers/sqs-outage");
  await page.getByRole("button", { name: "Find the cap" }).click();
  const { verdict } = JSON.parse(commandLine("tune", bundled("brokers/sqs-outage"), "--json"));
  await page.locator("#tune[data-progress=final]").waitFor();
  assert.deepEqual(await page.locator("#tune-answer > p").allTextContents(), plain(verdict));
  assert.doesNotMatch(await page.innerText("#dead_lettered .note"), /^0 good/);

  await simulated(page, () => page.getByRole("button", { name: "Use these settings" }).click());
  assert.match(await page.innerText("#dead_lettered .note"), /^0 good/);
  assert.equal(await page.textContent("#tune-answer"), "");
});

test("a pinned result stays while the current one changes", async () => {
  const page = await open();
  await page.getByRole("button", { name: "Pin to compare" }).click();
  await simulated(page, () => page.getByRole("radio", { name: "Worker", exact: true }).check());
  // A sleeping worker adds the waits, 1 + 2 + 4 + 8 s, to the five runs.
  const means = await page.locator("#wasted_worker_seconds .shown").evaluateAll((all) => all.map((one) => one.dataset.mean));
  assert.deepEqual(means, ["1.25", "16.25"]);
});

test("a pinned scenario is named beside another, and can be restored", async () => {
  const page = await open();
  await simulated(page, () => page.press("#workers", "ArrowLeft"));
  const text = await page.inputValue("#toml");
  await page.getByRole("button", { name: "Pin to compare" }).click();
  await pick(page, "three-jobs");
  assert.deepEqual(await page.locator("#stages .badge").allInnerTexts(), ["Pinned: A pile-up behind poison", "Current: Three jobs, one poison"]);
  assert.match(await page.innerText("#stages"), /2\/s[^]*3 scripted messages/);
  await simulated(page, () => page.getByRole("button", { name: "Restore to the editor" }).click());
  assert.equal(await page.inputValue("#toml"), text);
});

test("Escape closes the Download menu, and leaves the focus on it", async () => {
  const page = await open();
  await page.press("#downloads-opener", "Enter");
  await page.keyboard.press("Tab");
  assert.equal(await page.innerText(":focus"), "pile-up.toml");
  await page.keyboard.press("Escape");
  assert.equal(await page.innerText(":focus"), "Download");
  assert.ok(await page.locator("#files").isHidden());
});

test("a chart is drawn for the width that it gets, on a phone and after turning it", async () => {
  const page = await open(PHONE);
  const isFullSize = () => [...document.querySelectorAll("#charts img")].some((img) => Math.abs(img.clientWidth / img.naturalWidth - 1) < 0.1);
  await page.waitForFunction(isFullSize);
  await page.setViewportSize({ width: 700, height: 380 });
  await page.waitForFunction(isFullSize);
});

test("a scenario's words stay text", async () => {
  const page = await open();
  const markup = "<u id=made>x</u>";
  await page.getByText("The full report").click();
  await page.getByRole("button", { name: "Pin to compare" }).click();
  await simulated(page, () => retype(page, "A pile-up behind poison", markup));
  await page.fill("#followed", markup);
  await simulated(page, () => page.press("#followed", "Enter"));
  await page.locator("#check[data-progress=final]").waitFor();
  assert.equal(await page.innerText("h1"), markup);
  for (const part of ["#reports", "#stages", "#story"]) assert.ok((await page.innerText(part)).includes(markup), part);
  assert.equal(await page.locator("#made").count(), 0);
});

test("everything in the picker runs, plays and fits a phone", async () => {
  const page = await open(PHONE);
  const ids = await page.locator("#picker optgroup option").evaluateAll((all) => all.map((one) => one.value));
  assert.ok(ids.includes("lesson-8") && ids.includes("incidents/08-herd"));
  for (const id of ids) {
    await preview(page, id);
    assert.equal(await page.textContent("#problem"), "", id);
    assert.equal(await page.locator("canvas").count(), 1, id);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), id);
  }
});
