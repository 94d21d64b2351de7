// What a narrow page needs: figures at full size, a cue on whatever scrolls, drawers that close.
(() => {
  const FIGURES = "article figure img, article .cell_output img";
  const SCROLLERS = "div.math, .cell_output .output, .pst-scrollable-table-container";

  function enlarge(image) {
    const dialog = document.body.appendChild(document.createElement("dialog"));
    dialog.className = "full-size";
    dialog.setAttribute("aria-label", "The figure at full size");
    const close = Object.assign(document.createElement("button"), { textContent: "Close" });
    dialog.append(close, Object.assign(new Image(), { src: image.src, alt: image.alt }));
    dialog.addEventListener("click", () => dialog.close());
    dialog.addEventListener("close", () => dialog.remove());
    dialog.showModal();
  }

  function markScrollers() {
    for (const box of document.querySelectorAll(`article :is(${SCROLLERS})`)) {
      const scrolls = box.scrollWidth > box.clientWidth + 1;
      const cue = box.previousElementSibling;
      const hasCue = cue?.className === "scroll-cue";
      if (hasCue && !scrolls) cue.remove();
      if (scrolls && !hasCue) {
        box.insertAdjacentHTML("beforebegin", '<div class="scroll-cue">scroll sideways →</div>');
        box.tabIndex = 0; // so that the keyboard can
      }
    }
  }

  addEventListener("DOMContentLoaded", () => {
    for (const image of document.querySelectorAll(FIGURES)) {
      image.tabIndex = 0;
      image.title = "Open at full size";
      image.addEventListener("keydown", (event) => {
        if (event.key !== "Enter") return;
        event.preventDefault(); // or the same stroke would press Close
        image.click();
      });
      image.addEventListener("click", (event) => {
        event.preventDefault();
        enlarge(image);
      });
    }
  });
  // A link within the page loads nothing, so its drawer would stay over the section that it names.
  addEventListener("click", ({ target }) => target.closest?.("a")?.closest("dialog")?.close(), true);
  addEventListener("book-reflowed", markScrollers);
  // A box starts to scroll when it shrinks or its content grows: on a resize, an unfolding, a font.
  addEventListener("load", () => {
    const observer = new ResizeObserver(() => requestAnimationFrame(markScrollers));
    for (const box of document.querySelectorAll(`article :is(${SCROLLERS})`)) {
      [box, ...box.querySelectorAll("table")].forEach((part) => observer.observe(part));
    }
  });
})();
