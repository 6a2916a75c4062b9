// Photographs parts of the tutorial's pages. Run it through scripts/draw_pictures.
import { launch, makePage, scrub, tutorial, visit } from "../tests/page/pages.js";

/** The legend and the panels, with none of the controls. */
const animation = {
    selector: ".player",
    style: ".player > .controls, .deck { display: none; } .player { margin: -8px; padding: 8px; }",
};
const footprints = { selector: ".footprints", style: ".footprints .controls > :not(h3) { display: none; }" };

const pictures = [
    { name: "page", schedule: "strips", click: "parallel dst.yo" },
    { name: "inlined", schedule: "inlined", step: 155, ...animation },
    { name: "whole", schedule: "whole", step: 587, ...animation },
    { name: "tiled", schedule: "tiled", step: 381, ...animation },
    { name: "tiled-footprints", schedule: "tiled", ...footprints },
    { name: "sliding", schedule: "sliding", step: 419, ...animation },
    { name: "strips", schedule: "strips", step: 133, ...animation },
    { name: "staged", schedule: "staged", step: 14, untick: "All blocks at once", ...animation },
    { name: "staged-footprints", schedule: "staged", ...footprints },
];

const browser = await launch();
for (const { name, schedule, click, step, untick, selector, style } of pictures)
    await visit(
        browser,
        makePage(...tutorial(schedule)),
        async (page) => {
            if (untick) await page.getByLabel(untick).uncheck();
            await scrub(page, step ?? 20);
            if (click) await page.locator(".row", { hasText: click }).click();
            const path = `docs/pictures/${name}.png`;
            await (selector ? page.locator(selector).first() : page).screenshot({ path, style });
        },
        { viewport: { width: 1280, height: selector ? 1200 : 900 } },
    );
await browser.close();
