// Plays one hand of the table in Firefox, with a hint and a review:  node firefox.mjs FIREFOX PAGE_URL
import puppeteer from "puppeteer-core";

const [executablePath, address] = process.argv.slice(2);
const browser = await puppeteer.launch({
  browser: "firefox",
  executablePath,
  extraPrefsFirefox: { "ui.prefersReducedMotion": 1 },
});
try {
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(address);
  const textOf = (selector) => page.$eval(selector, (element) => element.textContent);
  const has = async (selector) => Boolean(await page.$(selector));
  await page.waitForSelector("#hint[aria-disabled=false]");
  await page.click("#hint");
  await page.waitForSelector("#figures");
  const hint = await textOf("#advice");
  for (;;) {
    await page.waitForSelector("#panel[open], #stock[aria-disabled=false], #hint[aria-disabled=false]");
    if (await has("#panel[open]")) break;
    if (await has("#pass:not([hidden])")) await page.click("#pass");
    else if (await has("#stock[aria-disabled=false]")) await page.click("#stock");
    else for (const selector of ["#hand .fresh", "#discard"]) await page.click(selector);
  }
  const ending = await textOf("#panel-title");
  await page.click("#review");
  await page.waitForFunction(() => document.getElementById("findings").textContent.includes("Error rate"), {
    timeout: 120_000,
  });
  console.log(JSON.stringify({ hint, ending, findings: await textOf("#findings"), errors }));
} finally {
  await browser.close();
}
