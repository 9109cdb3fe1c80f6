// Opens a page that holds a notebook's output, follows the report's links, and prints what it saw as JSON.
import { chromium } from "@playwright/test";
import { pathToFileURL } from "node:url";
import { launchOptions } from "./chromium.mjs";

const browser = await chromium.launch(launchOptions);
const page = await browser.newPage({ viewport: { width: 1100, height: 760 } });
page.setDefaultTimeout(30_000);
const errors = [];
page.on("pageerror", (error) => errors.push(error.message));
await page.goto(pathToFileURL(process.argv[2]).href);
const report = page.frameLocator("iframe");
const show = (view) => report.getByRole("link", { name: view, exact: true }).click();

await show("Timeline");
await report.locator("canvas.tracks").hover();
await page.mouse.wheel(0, -300);
// The zoom reaches the address a moment later.
await page.waitForTimeout(1000);
await show("Tables");
await report
  .getByRole("navigation", { name: "Tables" })
  .getByRole("link", { name: /^Kernels/ })
  .last()
  .click();
await report.getByRole("table").getByText("spin").first().waitFor();
console.log(JSON.stringify({ errors, tables: await report.getByRole("table").first().innerText() }));
await browser.close();
