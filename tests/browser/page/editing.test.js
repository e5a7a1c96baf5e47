// The text and the controls: they agree, and no edit is ever lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pick, retype, settled, simulated, suite } from "../harness.js";

/** @import { Page } from "playwright-core" */

const { open, openText } = await suite();

/** @param {Page} page */
const text = (page) => page.inputValue("#toml");
/** @param {Page} page */
const picked = (page) => page.textContent("#picker option:checked");
/** @type {(page: Page, name: string) => Promise<void>} */
const choose = (page, name) => simulated(page, () => page.getByRole("radio", { name, exact: true }).check());

/** @param {Page} page */
async function reload(page) {
  await page.reload();
  await settled(page);
}

test("a burst of changes ends at the last one", async () => {
  const page = await open();
  for (let presses = 0; presses < 4; presses++) await page.press("#max_attempts", "ArrowLeft");
  await settled(page);
  assert.match(await text(page), /max_attempts = 1\n/);
  assert.equal(await page.innerText("#wasted_worker_seconds .shown"), "0.25");
});

test("an edit outlives a pick: the picker keeps it, and undo and Back lead to it", async () => {
  const page = await open();
  await retype(page, "workers = 4", "workers = 7");
  const edited = await text(page);
  assert.equal(await picked(page), "Edited: A pile-up behind poison");
  const ways = [() => page.keyboard.press("Control+z"), () => page.goBack(), () => page.press("#picker", "ArrowUp")];
  for (const comeBack of ways) {
    await simulated(page, () => page.press("#picker", "ArrowDown"));
    assert.doesNotMatch(await text(page), /pile-up/);
    await comeBack();
    await page.locator("[data-state=final] #stages", { hasText: "7 workers" }).waitFor();
    assert.equal(await text(page), edited);
    assert.equal(await picked(page), "Edited: A pile-up behind poison");
  }
  await pick(page, "pile-up");
  assert.match(await text(page), /workers = 4/);
});

test("typing and sliders are undone in turn, and redone", async () => {
  const page = await open();
  const original = await text(page);
  await page.locator("#toml").evaluate((input) => {
    const start = input.value.indexOf("seed = 43\n");
    input.focus();
    input.setSelectionRange(start, start + "seed = 43\n".length);
  });
  await page.keyboard.press("Delete");
  const shorter = await text(page);
  await simulated(page, () => page.press("#workers", "ArrowRight"));
  const both = await text(page);
  assert.equal(both, original.replace("seed = 43\n", "").replace("workers = 4", "workers = 5"));

  await simulated(page, () => page.keyboard.press("Control+z"));
  assert.deepEqual([await text(page), await page.getAttribute("#workers", "aria-valuetext")], [shorter, "4"]);
  await simulated(page, () => page.press("#toml", "Control+z"));
  assert.deepEqual([await text(page), await picked(page)], [original, "A pile-up behind poison"]);
  await page.keyboard.press("Control+Shift+z");
  await simulated(page, () => page.getByRole("button", { name: "Redo" }).click());
  assert.equal(await text(page), both);
});

test("Backoff set to None and back is the same policy, even after a reload", async () => {
  const page = await open();
  await simulated(page, () => retype(page, 'backoff.base = "1s"', 'backoff.base = "2s"\nbackoff.factor = 3\nbackoff.max = "9s"\nbackoff.jitter = "equal"'));
  const policy = await page.innerText("#stages");
  await choose(page, "None");
  assert.notEqual(await page.innerText("#stages"), policy);
  await reload(page);
  // Arrow keys pass through every kind on the way.
  await choose(page, "Fixed");
  for (let presses = 0; presses < 2; presses++) await simulated(page, () => page.keyboard.press("ArrowRight"));
  assert.equal(await page.innerText("#stages"), policy);
  for (const setting of ['base = "2s"', "factor = 3", 'max = "9s"', 'jitter = "equal"']) assert.ok((await text(page)).includes(setting), setting);

  const list = await openText("queue.workers = 1\ntraffic = { backlog = 1, service = '1s' }\nretry = { max_attempts = 3, backoff = ['1s', '7s'] }\n");
  await choose(list, "None");
  await choose(list, "List");
  assert.match(await text(list), /backoff = \['1s', '7s'\] }/);
});

test("a mistake is shown at its line, covers no text, and disables the controls", async () => {
  const page = await open();
  await retype(page, "workers = 4", "wrokers = 7");
  for (const next of [reload, () => {}]) {
    await page.getByRole("alert").getByText("Did you mean workers?").waitFor();
    assert.equal(await page.innerText("#lines .wrong"), "wrokers = 7");
    assert.match(await page.innerText("#remark"), /^Line 9: [^`]*wrokers[^`]*$/);
    const [remark, lines] = [await page.locator("#remark").boundingBox(), await page.locator("#scroller").boundingBox()];
    assert.ok(remark.y >= lines.y + lines.height - 1);
    assert.equal(await page.locator("#controls input:enabled, #contrast:enabled").count(), 0);
    await next(page);
  }
  await simulated(page, () => retype(page, "wrokers", "workers"));
  // 7 is not one of the slider's own stops.
  assert.equal(await page.getAttribute("#workers:enabled", "aria-valuetext"), "7");
});

test("a mistake that a control made is left for the controls to mend", async () => {
  const page = await open();
  await pick(page, "sleeping-worker");
  await choose(page, "None");
  // Runs that take no time, without end.
  await page.press("#max_attempts", "End");
  await page.locator("[data-state=refused]").waitFor();
  await simulated(page, () => page.press("#max_attempts", "Home"));
});

test("a reload keeps a change made just before it", async () => {
  const page = await open();
  const type = (/** @type {string} */ words) => page.locator("#toml").pressSequentially(words);
  await type("# one two");
  await reload(page);
  assert.match(await text(page), /# one two/);
  // No answer can come between these.
  const reloaded = page.waitForEvent("load");
  await page.locator("#workers").evaluate((slider) => {
    for (let moves = 0; moves < 2; moves++) {
      slider.stepUp();
      slider.dispatchEvent(new Event("input"));
    }
    location.reload();
  });
  await reloaded;
  await settled(page);
  assert.match(await text(page), /workers = 6/);
});

test("every stop of the cap runs on the opening scenario, and leaves no trace", async () => {
  const page = await open();
  const original = await text(page);
  const stops = Number(await page.getAttribute("#max_attempts", "max"));
  for (let stop = stops; stop >= 0; stop--) await simulated(page, () => page.fill("#max_attempts", String(stop)));
  await simulated(page, () => page.fill("#max_attempts", "4"));
  assert.equal(await text(page), original);
});
