// Drives the built page in Chromium, which is $CHROMIUM or else found on the PATH.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { context } from "esbuild";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const lighting = join(root, "examples/shaders/lighting.frag");
const command = (...args) =>
  execFileSync(process.env.RNIR ?? join(root, "target/debug/rnir"), args);

const server = await context({});
const { port } = await server.serve({ servedir: join(root, "playground"), host: "127.0.0.1" });
const home = `http://127.0.0.1:${port}/`;
const executablePath =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({
  executablePath,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => Promise.all([browser.close(), server.dispose()]));

const settled = (page) => page.waitForSelector("#result[aria-busy=false]");

/** Runs a test on a fresh page, which must throw nothing and ask only for its own files. */
function onPage(name, body, options = {}) {
  test(name, async () => {
    const window = await browser.newContext(options);
    window.setDefaultTimeout(120_000);
    const page = await window.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    window.on("request", (request) => {
      const path = request.url().replace(home, "");
      if (!/^(blob:.*|data:.*|style\.css|dist\/[\w.-]+|)$/.test(path)) faults.push(path);
    });
    await page.goto(home);
    await settled(page);
    await body(page);
    assert.deepEqual(faults, []);
    await window.close();
  });
}

async function type(page, text) {
  await page.getByRole("textbox", { name: "Source" }).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
  await settled(page);
}

async function downloaded(page) {
  await settled(page);
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return readFileSync(await file.path());
}

const openFile = (page, name, buffer) =>
  page.setInputFiles("#file", { name, mimeType: "application/octet-stream", buffer });

onPage(
  "the download is what the command makes, with constants and through a link",
  async (page) => {
    const plain = command("opt", lighting, "-o", "-");
    assert.deepEqual(await downloaded(page), plain);
    assert.match(
      await page.textContent("#sizes"),
      new RegExp(`before, ${plain.length.toLocaleString("en")} after`),
    );

    await page.getByLabel("FOG").fill("false");
    const fixed = command("opt", lighting, "--spec", "FOG=false", "-o", "-");
    assert.deepEqual(await downloaded(page), fixed);

    await page.click("#share");
    await page.waitForSelector("#link:visible");
    const link = await page.inputValue("#link");
    await page.goto("about:blank");
    await page.goto(link);
    assert.deepEqual(await downloaded(page), fixed);

    await page.goto(link.slice(0, -20));
    await page.getByText("This link is damaged").waitFor();
  },
);

onPage("an error is marked at its line, and names and messages stay text", async (page) => {
  await type(page, "#version 450\n\nvoid main() { nothing = 1; }");
  assert.equal(await page.textContent(".cm-lintRange-error"), "nothing");
  assert.match(await page.textContent("#problems"), /^error at line 3: /);
  assert.ok(await page.isDisabled("#download"));

  await type(page, "#version 450\n#error <b>bold</b>");
  assert.match(await page.textContent("#problems"), /<\s*b\s*>/);
  await page.selectOption("#language", "nir");
  await type(page, 'entry Vertex "<b>bold</b>" @main\nfn @main() {}');
  assert.match(await page.textContent("#reflection"), /<b>bold<\/b>/);
  assert.equal(await page.locator("b").count(), 0);
});

onPage("every example builds, and any pass can be looked at", async (page) => {
  for (const label of (await page.locator("#example option").allTextContents()).slice(1)) {
    await page.selectOption("#example", label);
    await settled(page);
    assert.equal(await page.locator(".stale").count(), 0, label);
  }
  await page.selectOption("#example", "Mandelbrot, pass by pass");
  await settled(page);
  assert.doesNotMatch(await page.textContent("#ir"), /fn @square/);
  await page.selectOption("#after", "0");
  await settled(page);
  await page.getByLabel("Control flow").first().check();
  const picture = await page.evaluate(() =>
    document
      .querySelector("#picture")
      .decode()
      .then(() => document.querySelector("#picture").naturalWidth),
  );
  assert.ok(picture > 0);
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#graph-link")]);
  assert.match(readFileSync(await file.path(), "utf8"), /square/);
});

onPage("SPIR-V opens as text, and a damaged file is refused", async (page) => {
  const spirv = readFileSync(`${lighting}.spv`);
  await openFile(page, "cut.spv", spirv.subarray(0, 50));
  await page.getByText("Cannot open cut.spv").waitFor();
  await openFile(page, "lighting.spv", spirv);
  await page.waitForFunction(() => document.querySelector("#language").value === "nir");
  assert.deepEqual(await downloaded(page), command("opt", `${lighting}.spv`, "-o", "-"));
});

onPage(
  "the page takes input while a large shader builds, and the newer source wins",
  async (page) => {
    const body = "x = sin(x) + 1.0;\n".repeat(100_000);
    const large = `#version 450\nlayout(location = 0) out float x;\nvoid main() {\n${body}}`;
    await openFile(page, "large.frag", Buffer.from(large));
    await page.locator("#source").getByText("sin").first().waitFor();
    await page.waitForTimeout(300);
    await page.selectOption("#example", "Lighting");
    assert.deepEqual(await downloaded(page), command("opt", lighting, "-o", "-"));
  },
);

onPage(
  "the keyboard reaches every control in a narrow window",
  async (page) => {
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
    const reached = new Set();
    for (let press = 0; press < 20; press++) {
      await page.keyboard.press("Tab");
      reached.add(await page.evaluate(() => document.activeElement.closest("[id]")?.id));
    }
    const controls =
      "example open download share language passes strip constant-fields source views after ir";
    assert.deepEqual(
      controls.split(" ").filter((id) => !reached.has(id)),
      [],
    );
  },
  { viewport: { width: 360, height: 640 } },
);
