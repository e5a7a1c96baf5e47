// The playback, by what its stages tell a screen reader.

import assert from "node:assert/strict";
import { test } from "node:test";
import { bundled, clock, pick, preview, scrubTo, simulated, stages, suite } from "../harness.js";

/** @import { Page } from "playwright-core" */

const { open, commandLine } = await suite();

/** The number before some words on the stage, at a time. @type {(page: Page, seconds: number, words: string) => Promise<number>} */
async function countAt(page, seconds, words) {
  await scrubTo(page, seconds);
  return Number(new RegExp(`(\\d+) ${words}`).exec((await stages(page))[0])?.[1] ?? 0);
}

/** @type {(found: number, expected: number) => void} */
const assertNear = (found, expected) => assert.ok(Math.abs(found / expected - 1) < 0.15, `${found} is not near ${expected}`);

/** The clock and the stage at each of the next stops. @type {(page: Page, count: number) => Promise<[number, string][]>} */
async function stops(page, count) {
  const seen = [];
  while (seen.length < count) {
    await page.getByRole("button", { name: "Next event" }).click();
    seen.push([await clock(page), (await stages(page))[0].split("Workers: ")[1]]);
  }
  return seen;
}

test("strict and concurrent play on one clock, and the link brings both back", async () => {
  const page = await open();
  await simulated(page, () => page.getByRole("button", { name: "Strict beside concurrent" }).click());
  // Message 10 is poison from 4.5 s to 20.75 s. By 18.4 s, 37 have arrived.
  await scrubTo(page, 18.4);
  assert.deepEqual(await stages(page), [
    "27 queued, 27 of them blocked; 0 with workers; 1 waiting to retry; 9 done; 0 in the DLQ; 0 lost. Workers: all idle",
    "0 queued; 0 with workers; 1 waiting to retry; 36 done; 0 in the DLQ; 0 lost. Workers: all idle",
  ]);
  await page.getByRole("button", { name: "Next event" }).click();
  assert.equal(await page.innerText("#clock"), "18.5 / 39.8 s");
  await page.getByRole("button", { name: "Play", exact: true }).click();
  await page.locator("canvas[aria-label*='1 in the DLQ']").nth(1).waitFor();

  const shared = await open({}, page.url());
  assert.deepEqual(await shared.locator("#hol_blocked_seconds .shown").allInnerTexts(), ["256", "0"]);
});

test("it plays by itself unless the reader asks for less motion", async () => {
  assert.equal(await (await open()).innerText("#play"), "Play");
  assert.equal(await (await open({ reducedMotion: "no-preference" })).innerText("#play"), "Pause");
});

test("stepping stops where a worker falls asleep, on a clock that moves at every stop", async () => {
  const page = await open();
  await pick(page, "three-jobs");
  await simulated(page, () => page.getByRole("radio", { name: "Fixed" }).check());
  assert.deepEqual(await stops(page, 5), [[1, "1 failing"], [2, "1 asleep"], [3, "1 failing"], [4, "1 asleep"], [5, "1 failing"]]);

  // Sleeps of 1, 2, 4, 8 and 16 s, in a day, and then the same in milliseconds.
  await pick(page, "sleeping-worker");
  assert.deepEqual((await stops(page, 6)).map(([time]) => time), [1, 3, 7, 15, 31, 432]);
  await simulated(page, () => page.press("#backoff_base", "Home"));
  await page.fill("#scrub", "0");
  const times = (await stops(page, 5)).map(([time]) => time);
  assert.ok(times.every((time, index) => time > (times[index - 1] ?? 0) && time < 0.4), times.join());
});

test("a deploy is played from its first dead letters to the end of their replay", async () => {
  const page = await open();
  await preview(page, "bad-deploy");
  // 504 invoices a minute die from minute 10 to minute 20, and are replayed from minute 25.
  assertNear(await countAt(page, 15 * 60, "in the DLQ"), 2520);
  assertNear(await countAt(page, 22 * 60, "in the DLQ"), 5040);
  assert.ok((await countAt(page, 34 * 60, "in the DLQ")) < 300);
});

test("an outage and a storm are played, with every message counted", async () => {
  const page = await open();
  await preview(page, "outage");
  // For a minute from 1,200 s, 100 messages a second arrive and none completes.
  assertNear((await countAt(page, 1240, "queued")) + (await countAt(page, 1240, "waiting to retry")), 4000);
  assert.equal(await countAt(page, 1240, "failing"), 16);
  assert.match(await page.innerText("#extent"), /All messages are counted, and 1 in \d+ is drawn/);

  await preview(page, "incidents/09-retry-storm");
  assert.deepEqual([await countAt(page, 55, "failing"), await countAt(page, 55, "running")], [0, 8]);
  assert.ok((await countAt(page, 200, "failing")) > 25);
});

test("a crowd shows who is blocked", async () => {
  const page = await open();
  await pick(page, "incidents/09-retry-storm");
  await simulated(page, () => page.getByRole("radio", { name: "Strict" }).check());
  assert.ok((await countAt(page, 65, "of them blocked")) > 3000);
});

test("a follower is drawn as blocked, in its batch and while it waits", async () => {
  const page = await open();
  await pick(page, "incidents/01-follower-dies");
  await scrubTo(page, 0.5);
  assert.match((await stages(page))[0], /2 with workers, 1 of them blocked;/);
  await scrubTo(page, 5);
  assert.match((await stages(page))[0], /2 waiting to retry, 1 of them blocked;/);
});

test("after the upgrade, nacked poison never leaves", async () => {
  const page = await open();
  await pick(page, "brokers/rabbitmq-upgrade");
  assert.equal(await page.getAttribute("#dead_lettered .shown", "data-mean"), "0");
  assert.deepEqual([await countAt(page, 590, "failing"), await countAt(page, 590, "running")], [4, 0]);
});

test("a message is followed by its id, or by a click, with the story of the command line", async () => {
  const page = await open();
  await pick(page, "three-jobs");
  await page.getByLabel("Follow one message").fill("B");
  await simulated(page, () => page.keyboard.press("Enter"));
  const { story } = JSON.parse(commandLine("run", bundled("three-jobs"), "--follow", "B", "--json"));
  assert.deepEqual(await page.locator("#story td:last-child").allTextContents(), story.map(({ text }) => text));

  // The pointer shows where a message is. From the top left, the first is one that waits in the queue.
  await page.locator("canvas").scrollIntoViewIfNeeded();
  const position = await page.locator("canvas").evaluate((canvas) => {
    const { left, top, width } = canvas.getBoundingClientRect();
    for (let x = 0; x < width; x += 5) {
      for (let y = 100; y > 0; y -= 5) {
        canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: left + x, clientY: top + y }));
        if (canvas.style.cursor === "pointer") return { x: x + 5, y };
      }
    }
  });
  await simulated(page, () => page.locator("canvas").click({ position }));
  assert.equal(await page.inputValue("#followed"), "C");
  assert.match(await page.innerText("#story"), /completed, 5\ss after it arrived/);
});
