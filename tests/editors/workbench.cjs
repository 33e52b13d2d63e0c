// Chromium on code-server. Each line of input is a JSON call, `[name, ...arguments]`,
// and gets one line of output: `{value}` or `{error}`. The end of input closes the browser.
const { createInterface } = require("node:readline");
const { chromium } = require("playwright-core");

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];

function calls(page) {
  return {
    goto: (url) => page.goto(url).then(() => null),
    origin: async () => new URL(page.url()).origin,
    close: () => page.close(),
    press: (key) => page.keyboard.press(key),
    insert: (text) => page.keyboard.insertText(text),
    copy: (text) => page.evaluate((text) => navigator.clipboard.writeText(text), text),
    click: (selector) => page.locator(selector).first().click(),
    // By position, since the editor redraws a link as the pointer reaches it.
    controlClick: async (selector) => {
      const box = await page.waitForFunction(
        (selector) => document.querySelector(selector)?.getBoundingClientRect().toJSON(),
        selector,
      );
      const { x, y, width, height } = await box.jsonValue();
      await page.keyboard.down("Control");
      await page.mouse.click(x + width / 2, y + height / 2);
      await page.keyboard.up("Control");
    },
    screenshot: (path) => page.screenshot({ path }).then(() => null),
    // From top to bottom, since the editor and its lists recycle rows in any order.
    texts: (selector) =>
      page.locator(selector).evaluateAll((elements) =>
        elements
          .filter((element) => element.checkVisibility())
          .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
          .map((element) => element.innerText.replaceAll("\u00a0", " ")),
      ),
  };
}

async function main(executablePath) {
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  try {
    const context = await browser.newContext({
      viewport: { width: 1280, height: 760 },
      permissions: ["clipboard-read", "clipboard-write"],
    });
    context.setDefaultTimeout(120_000);
    let page = await context.newPage();
    const switchTo = async (index) => {
      page = context.pages()[index] ?? (await context.newPage());
      await page.bringToFront();
    };
    for await (const line of createInterface({ input: process.stdin })) {
      const [name, ...args] = JSON.parse(line);
      const reply = await { ...calls(page), switchTo }[name](...args).then(
        (value) => ({ value: value ?? null }),
        (error) => ({ error: error.message }),
      );
      console.log(JSON.stringify(reply));
    }
  } finally {
    await browser.close();
  }
}

main(process.argv[2]);
