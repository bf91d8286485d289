// Uses the page of `report` as a person would, and leaves what it has seen in a <pre>.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const sources = () => all("#sources tbody td:first-child").map((cell) => cell.textContent);
  const sortBy = (title) => all("#sources th button").find((button) => button.textContent === title).click();
  const [timeline, memory] = all("canvas");
  const pixel = (canvas, across, y) => [...canvas.getContext("2d").getImageData(canvas.width * across, y, 1, 1).data];
  const point = (type, across) => {
    const box = timeline.getBoundingClientRect();
    const place = { clientX: box.left + box.width * across, clientY: box.top + 5, bubbles: true };
    timeline.dispatchEvent(new PointerEvent(type, place));
    return document.getElementById("tip").textContent.split("\n")[0];
  };

  const seen = { title: document.title, images: document.images.length, stepRows: all("#steps tbody tr").length };
  seen.requests = performance.getEntriesByType("resource").length;
  seen.byTime = sources();
  sortBy("CPU time");
  seen.byTimeReversed = sources();
  sortBy("Peak memory");
  seen.byMemory = sources();

  const chips = all("#architectures .chip").map((chip) => getComputedStyle(chip).backgroundColor);
  seen.coloursFitTable = [0.4, 0.9].map((across, index) => chips[index] === `rgb(${pixel(timeline, across, 2).slice(0, 3).join(", ")})`);
  seen.hasMemoryCurve = pixel(memory, 0.4, 120)[3] > 100 && pixel(memory, 0.4, 40)[3] < 100;

  seen.tip = point("pointermove", 0.9);
  point("pointerdown", 0.1);
  point("pointermove", 0.3);
  point("pointerup", 0.3);
  seen.tipAfterZoom = point("pointermove", 0.9);

  const filter = document.getElementById("filter");
  filter.value = "sm_90";
  filter.dispatchEvent(new Event("input"));
  seen.filtered = sources();

  document.body.appendChild(document.createElement("pre")).textContent = JSON.stringify(seen);
}
