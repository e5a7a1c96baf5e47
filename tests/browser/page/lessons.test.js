// A worksheet, worked as a student with a phone would: by its link, and by its own directions.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PHONE, pick, settled, simulated, suite } from "../harness.js";

const { url, open, out, commandLine } = await suite();

/** @type {(name: string, pattern: RegExp) => string[][]} */
const found = (name, pattern) => [...readFileSync(join(out, name), "utf8").matchAll(pattern)].map((match) => match.slice(1));

for (let number = 1; number <= 8; number++) {
  test(`lesson ${number}'s link leads to every figure of its key, and to a playback`, async () => {
    const seed = String(100 + number);
    commandLine("lesson", String(number), "--seed", seed, "--link", url);
    const [[link]] = found("worksheet.html", /href="([^"]+)"/g);
    const directions = found("worksheet.html", /Question (\d)\. <\/b>In step (\d): “([^”]+)”/g);
    const answers = found("key.html", /Simulated<\/small><b>([^<]+)/g);
    assert.equal(directions.length, answers.length);

    const page = await open(PHONE, link.replaceAll("&amp;", "&"));
    assert.equal(await page.getByLabel("seed").inputValue(), seed);
    assert.ok((await page.locator("#steps").boundingBox()).y < PHONE.viewport.height / 2);
    for (const [question, step, name] of directions) {
      await simulated(page, () => page.getByRole("radio", { name: `Step ${step}` }).check());
      const shown = await page.locator(`#questions li[value="${question}"] .figure`, { hasText: name }).locator("b").textContent();
      // A figure by job type lists each type.
      const figures = shown.split(/(?:^|, )[a-z]+ /);
      assert.ok(figures.includes(answers[question - 1][0]), `question ${question}: ${shown}, not ${answers[question - 1]}`);
      assert.equal(await page.locator("canvas").count(), 1);
    }
  });
}

test("a lesson takes a seed, says when a step was changed, and keeps its place in the address", async () => {
  const page = await open();
  await pick(page, "lesson-1");
  await page.getByLabel("seed").fill("18446744073709551615");
  await simulated(page, () => page.keyboard.press("Enter"));
  await simulated(page, () => page.getByRole("radio", { name: "Step 2" }).check());
  await page.waitForURL(/#lesson=1&seed=18446744073709551615&step=2&follow=C$/);
  const figures = await page.innerText("#questions");

  await simulated(page, () => page.press("#max_attempts", "Home"));
  await page.reload();
  await settled(page);
  assert.notEqual(await page.innerText("#questions"), figures);
  await simulated(page, () => page.getByRole("button", { name: "Restore the step" }).click());
  assert.equal(await page.innerText("#questions"), figures);
  assert.ok(await page.locator("#step-changed").isHidden());
});

test("a link to no lesson, or with no seed, says so", async () => {
  for (const [fragment, cause] of [["lesson=9", /numbered 1 to 8/], ["lesson=x", /numbered 1 to 8/], ["lesson=2&seed=1o7", /whole number/]]) {
    const page = await open({}, `${url}#${fragment}`);
    assert.match(await page.getByRole("alert").innerText(), cause);
    assert.ok(await page.locator("#lesson").isHidden());
  }
});
