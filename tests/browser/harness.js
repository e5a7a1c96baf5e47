// Opens the playground in Chromium: the one-file page that RETRYSIM_PAGE names, from the disk, or
// else that of `retrysim serve`, on a free port.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @import { BrowserContextOptions, Page } from "playwright-core" */

/** A path from the top of the project. @param {string} path */
export const project = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

export const BINARY = process.env.RETRYSIM ?? project("target/debug/retrysim");
export const ONE_FILE = process.env.RETRYSIM_PAGE && pathToFileURL(process.env.RETRYSIM_PAGE).href;
export const PHONE = { viewport: { width: 380, height: 700 } };
const QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"];
/** A busy machine can take this long over a large scenario. */
export const PATIENCE_MS = 90_000;

/** @param {string} program */
export const onPath = (program) => execFileSync("which", [program], { encoding: "utf8" }).trim();

async function serve() {
  const server = spawn(BINARY, ["serve", "--port", "0"], { stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => server.kill());
  const [line] = await once(createInterface(server.stdout), "line");
  return { server, url: /http:\S+/.exec(line)?.[0] ?? "" };
}

export async function start() {
  const executablePath = process.env.CHROMIUM ?? onPath("chromium");
  // Chromium cannot start its sandbox as root.
  const browser = await chromium.launch({ executablePath, args: QUIET, chromiumSandbox: process.getuid?.() !== 0 });
  const { server, url } = ONE_FILE ? { server: null, url: ONE_FILE } : await serve();
  /** @type {string[]} Script errors, breaches of the content policy, and requests for anything else. */
  const faults = [];

  /**
   * Opens the page in a window of its own, and waits for its first result or refusal.
   * @param {BrowserContextOptions} options
   */
  async function open(options = {}, address = url) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, reducedMotion: "reduce", ...options });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("console", (entry) => entry.text().includes("Content Security Policy") && faults.push(entry.text()));
    page.on("request", (request) => request.url().startsWith(url) || /^(data|blob):/.test(request.url()) || faults.push(request.url()));
    await page.goto(address);
    await settled(page);
    return page;
  }

  const closePages = () => Promise.all(browser.contexts().map((context) => context.close()));

  async function stop() {
    await browser.close();
    server?.kill();
  }
  return { url, open, closePages, stop, faults };
}

/** The same for a file of tests, with a folder to write in. Any fault fails the test that it came in. */
export async function suite() {
  const [playground, out] = [await start(), mkdtempSync(join(tmpdir(), "retrysim-"))];
  afterEach(async () => {
    await playground.closePages();
    assert.deepEqual(playground.faults.splice(0), []);
  });
  after(async () => {
    await playground.stop();
    rmSync(out, { recursive: true });
  });
  /** Runs a command that writes to that folder, and gives what it prints. @type {(...words: string[]) => string} */
  const commandLine = (...words) => {
    try {
      return execFileSync(BINARY, [...words, "--out", out], { encoding: "utf8", stdio: "pipe" });
    } catch (error) {
      // A hazard, or a missed goal.
      if (error.status === 1) return error.stdout;
      throw error;
    }
  };
  /** Opens the page on a scenario's text. @type {(toml: string, options?: BrowserContextOptions) => Promise<Page>} */
  const openText = (toml, options) => playground.open(options, `${playground.url}#${new URLSearchParams({ toml })}`);
  return { ...playground, openText, out, commandLine };
}

/** @param {string} id */
export const bundled = (id) => project(`scenarios/${id}.toml`);

/** Waits for the full result, or for a refusal. @param {Page} page */
export const settled = (page) => page.locator("[data-state=final], [data-state=refused]").waitFor();

/**
 * Does something that starts a simulation, and waits for its full result.
 * @param {Page} page
 * @param {() => Promise<unknown>} action
 */
export async function simulated(page, action) {
  await action();
  await settled(page);
  assert.equal(await page.textContent("#problem"), "");
}

/** @type {(page: Page, id: string) => Promise<void>} */
export const pick = (page, id) => simulated(page, () => page.selectOption("#picker", id));

/** The same, where the first replication will do. @type {(page: Page, id: string) => Promise<void>} */
export async function preview(page, id) {
  await page.selectOption("#picker", id);
  await page.locator("#results:not([data-state=running])").waitFor();
}

/** @type {(page: Page, from: string, to: string) => Promise<void>} */
export const retype = async (page, from, to) => page.fill("#toml", (await page.inputValue("#toml")).replace(from, to));

/** @type {(page: Page, name: string) => Promise<string>} */
export async function downloaded(page, name) {
  await page.getByText("Download", { exact: true }).click();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name, exact: true }).click()]);
  return readFileSync(await download.path(), "utf8");
}

/** What each stage tells a screen reader. @param {Page} page */
export const stages = (page) => page.locator("canvas").evaluateAll((all) => all.map((canvas) => canvas.ariaLabel ?? ""));

/** The playback's clock, in seconds. @param {Page} page */
export async function clock(page) {
  const [time] = (await page.innerText("#clock")).split(" / ");
  return time.split(":").reduce((total, part) => 60 * total + Number(part), 0);
}

/**
 * Pauses the playback at a simulated time, as nearly as the slider allows.
 * @param {Page} page
 * @param {number} seconds
 */
export async function scrubTo(page, seconds) {
  const steps = Number(await page.getAttribute("#scrub", "max"));
  const timeAt = (/** @type {number} */ step) => page.fill("#scrub", String(step)).then(() => clock(page));
  const [end, start] = [await timeAt(steps), await timeAt(0)];
  assert.ok(start <= seconds && seconds <= end, `${seconds} s is not in the playback, from ${start} s to ${end} s`);
  await timeAt(Math.round((steps * (seconds - start)) / (end - start)));
}
