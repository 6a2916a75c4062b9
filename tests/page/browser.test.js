// A page as its reader meets it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { after, test } from "node:test";
import { dataOf, hlsc, launch, makePage, scratch, scratchFile, scrub, tutorial, visit } from "./pages.js";

const browser = await launch();
after(() => browser.close());

const texts = (page, selector) => page.locator(selector).allTextContents();
const joined = async (page, selector) => (await texts(page, selector)).join("");
const counts = (page, func) => page.locator(`.panel[data-func="${func}"] .counts`).textContent();
const position = async (page) => Number(await page.getByRole("slider").inputValue());
const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
const pixelAt = (page, func, x, y) =>
    page.locator(`.panel[data-func="${func}"] canvas`).evaluate(
        (canvas, [x, y]) => {
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -x, -y);
            return `rgb(${copy.getImageData(0, 0, 1, 1).data.slice(0, 3).join(", ")})`;
        },
        [x, y],
    );
const swatch = (page, name) =>
    page.locator(`#order .swatch.${name}`).evaluate((key) => getComputedStyle(key).backgroundColor);

test("the nest, the graph and the source light each other, by mouse and by keyboard", () =>
    visit(browser, makePage(...tutorial("strips")), async (page) => {
        await page.locator(".row", { hasText: "parallel dst.yo" }).click();
        assert.equal(await joined(page, "#source .directive"), "split(y, yo, yi, 8)parallel(yo)store_at(dst, yo)");
        assert.equal(
            await joined(page, "#source .lit:not(.directive)"),
            "dst(x, y) = (rows(x, y - 1) + rows(x, y) + rows(x, y + 1)) / 9;",
        );
        assert.deepEqual(await texts(page, ".node.lit .name"), ["dst"]);

        await page.locator("#source .linked", { hasText: "compute_at" }).click();
        assert.deepEqual(await texts(page, ".row.lit"), [
            "allocate rows in heap",
            "for dst.yi (10)",
            "compute rows from src  (line 6)",
        ]);

        await page.locator(".node").first().focus();
        await page.keyboard.press("ArrowRight");
        await page.keyboard.press("Enter");
        assert.equal(await joined(page, "#source .lit"), "repeat_edge(src)");
        assert.deepEqual(await texts(page, ".row.lit"), ["compute rows from src  (line 6)"]);
        await page.keyboard.press("Escape");
        assert.equal(await page.locator(".lit").count(), 0);
    }));

test("an automatic schedule is listed, and lights up", () =>
    visit(browser, makePage(...tutorial("auto")), async (page) => {
        await page.locator(".row", { hasText: "parallel" }).click();
        assert.match(await joined(page, ".file:last-child .directive"), /parallel\(\w+\)/);
        assert.match(await joined(page, "#automatic pre"), /^edge: inlined/);
    }));

test("the animation steps, scrubs and plays", () =>
    visit(browser, makePage(...tutorial("strips")), async (page) => {
        await page.locator(".panels").scrollIntoViewIfNeeded();
        await page.waitForTimeout(300);
        assert.equal(await position(page), 0, "with reduced motion, it waits");
        await press(page, "Step");
        assert.match(await joined(page, ".status"), /^Computes 2 points of rows parallel dst.yo × 2/);
        assert.equal(await pixelAt(page, "rows", 0, 8), await swatch(page, "writing"));
        await press(page, "Step");
        assert.equal(await pixelAt(page, "rows", 0, 8), await swatch(page, "held"));
        await press(page, "Back");
        assert.match(await counts(page, "rows"), /^2 computed/);

        await scrub(page, 9);
        assert.match(await joined(page, ".status"), /^Computes 16 points of rows .*vector rows.x.lane × 8/);

        // A strip has 8 rows of `dst`, of 3 vectors each, and 10 of `rows`, whose outer vectors go a lane at a time.
        await scrub(page);
        assert.equal(await position(page), 8 * 3 + 10 * 17);
        assert.equal(await counts(page, "rows"), "480 computed, 48 again\n1,152 reads\n0 held, at most 192");
        assert.equal(await pixelAt(page, "rows", 0, 0), await swatch(page, "freed"));
        await page.getByLabel("All tasks at once").uncheck();
        assert.equal(await position(page), 388);
        assert.match(await counts(page, "rows"), /at most 96$/);

        await page.getByLabel("Steps a second").selectOption("1");
        await press(page, "Play");
        await page.waitForFunction(() => document.querySelector("input[type=range]").valueAsNumber < 388);
        await press(page, "Pause");
        const paused = await position(page);
        await page.getByLabel("Steps a second").selectOption("3,000");
        await page.waitForTimeout(100);
        assert.equal(await position(page), paused);
        await press(page, "Play");
        await page.getByText("388 of 388").waitFor();
    }));

test("it starts by itself where motion is welcome, and follows the theme", () =>
    visit(
        browser,
        makePage(...tutorial("whole")),
        async (page) => {
            await page.locator(".panels").evaluate((panels) => panels.scrollIntoView());
            await press(page, "Pause");
            await scrub(page, 5);
            const light = await pixelAt(page, "rows", 4, 0);
            await page.getByLabel("Theme").selectOption("dark");
            assert.notEqual(await pixelAt(page, "rows", 4, 0), light);
            assert.equal(await pixelAt(page, "rows", 4, 0), await swatch(page, "writing"));
        },
        { reducedMotion: "no-preference" },
    ));

test("the tutorial's table has the page's counts", async () => {
    const rows = [
        ...readFileSync("docs/tutorial.md", "utf8").matchAll(/^\| `(\w+)` \| ([\d,]+) \| ([\d,]+) \| ([\d,]+) \|/gm),
    ];
    assert.equal(rows.length, 5);
    for (const [, schedule, ...figures] of rows)
        await visit(browser, makePage(...tutorial(schedule)), async (page) => {
            await scrub(page);
            const stored = await joined(page, '.panel[data-func="rows"] .counts');
            const [, computed = "0", held = "0"] = /^(\S+) computed.*at most (\S+)/s.exec(stored) ?? [];
            assert.deepEqual([(await counts(page, "src")).split(" ")[0], computed, held], figures, schedule);
        });
});

test("footprints have halos and windows", async () => {
    await visit(browser, makePage(...tutorial("sliding")), async (page) => {
        const rows = '[data-loop="dst.y"] [data-func="rows"]';
        assert.equal(await joined(page, `${rows} figcaption span`), "24 × 3");
        assert.deepEqual(await texts(page, `${rows} li`), [
            "halo: y −1 +1",
            "24 points computed",
            "48 reused from before",
            "new points overwrite old ones",
            "heap: f32[32, 4], 512 bytes",
        ]);
        await page.getByLabel("Any other loop").selectOption("rows.x");
        assert.deepEqual(await texts(page, '[data-loop="rows.x"] figcaption span'), ["3 × 1", "1 × 1"]);
    });
    const words = [...tutorial("staged"), "-simulate"];
    await visit(browser, makePage(...words), async (page) => {
        assert.deepEqual(await texts(page, '[data-loop="dst.x"] [data-func="edge.shared"] li'), [
            "halo: x −1 +1, y −1 +1",
            "340 points computed",
            "shared: f32[34, 10], 1360 bytes",
        ]);
        assert.deepEqual(await texts(page, ".node.shared .name"), ["edge.shared"]);
        assert.match(await joined(page, "#simulated"), /no bank conflicts/);
        assert.equal(await joined(page, "#text pre"), hlsc("explain", ...words));
    });
});

test("markup stays text, in every algorithm and import", async () => {
    const markup = `</script><!-- <script>console.log("ran")</script><img src="x.png"> '&amp; {data} \u2028 😀`;
    scratchFile("halves.hls", `// ${markup}\nfn halved(f) {\n    func half(x) = f(x) / 2;\n    return half;\n}\n`);
    const source = `import "halves.hls"; // ${markup}
algorithm one(s: u8[x]) -> (d: u8[x]) { require s.x.extent < 0, "<b>no</b></script>"; func d(x) = s(x); }
algorithm two(s: u8[x]) -> (d: u8[x]) { let h = halved(s); func d(x) = h(x) + 1; }
`;
    // Node passes only UTF-8 to a program, so the shell spells the name.
    writeFileSync(Buffer.concat([Buffer.from(`${scratch}/<i>"`), Buffer.from([0xff]), Buffer.from(".hls")]), source);
    execFileSync("bash", ["-c", `"$HLSC" explain $'<i>"\\xff.hls' -html markup.html`], { cwd: scratch });
    await visit(browser, `${scratch}/markup.html`, async (page) => {
        assert.equal(await page.title(), 'one in <i>"\ufffd.hls');
        assert.deepEqual(
            (await texts(page, ".line")).filter((line) => line.includes("<!--")),
            [`import "halves.hls"; // ${markup}`, `// ${markup}`],
        );
        assert.match(await joined(page, "#order .cut"), /no animation.*<b>no<\/b><\/script>.*-region/);
        assert.equal(await page.locator("img, h3 i, .cut b").count(), 0);
        await page.getByLabel("Algorithm").selectOption("two");
        await page.locator(".node.inlined").click();
        assert.equal(await joined(page, ".file:nth-child(2) .lit"), "half(x) = f(x) / 2;");
    });
});

test("a large pipeline has a graph with no overlaps, says what was cut, and fits a narrow window", () =>
    visit(
        browser,
        makePage("examples/local_laplacian.hls"),
        async (page) => {
            await page.getByLabel(/inlined funcs/).check();
            const boxes = await page
                .locator(".node rect")
                .evaluateAll((all) => all.map((rect) => rect.getBoundingClientRect().toJSON()));
            assert.ok(boxes.length > 50);
            const meet = (a, b) =>
                a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
            assert.deepEqual(
                boxes.filter((a) => boxes.some((b) => meet(a, b))),
                [],
            );
            assert.match(await joined(page, "#order .cut"), /only the start of each of \d+ funcs/);
            assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 400);
        },
        { viewport: { width: 400, height: 800 }, colorScheme: "dark" },
    ));

test("the same input gives the same bytes", () => {
    const make = () => readFileSync(makePage("examples/harris.hls", "-target", "cuda"));
    assert.ok(make().equals(make()));
});

test("a page is bounded, whatever the call and the source", () => {
    const endless = scratchFile(
        "endless.hls",
        `algorithm endless(s: f32[x]) -> (d: f32[x]) { func d(x) = sum(s(x) + f32(k) over k in 0..2000000000); }\n` +
            "// <filler>\n".repeat(200000),
    );
    for (const words of [[endless], ["examples/blur.hls", "-region", "dst=0..1000000000,0..1000000000"]]) {
        const path = makePage(...words);
        assert.ok(statSync(path).size < 4e6);
        assert.equal(dataOf(path).algorithms[0].replay.isWhole, false);
        assert.equal(dataOf(path).cuts.length, words[0] === endless ? 1 : 0);
    }
});
