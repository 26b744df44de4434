// Downloads, copying, folded parts, and the sign on whatever is wider than the page.
(() => {
  const onClick = (selector, act) => {
    for (const button of document.querySelectorAll(selector)) button.onclick = () => act(button, button.closest("figure"));
  };
  // The page holds WebP to stay small, which many programs cannot open.
  onClick("[data-save]", (button, figure) => {
    const image = figure.querySelector("img");
    const canvas = Object.assign(document.createElement("canvas"), { width: image.naturalWidth, height: image.naturalHeight });
    canvas.getContext("2d").drawImage(image, 0, 0);
    Object.assign(document.createElement("a"), { download: button.dataset.save, href: canvas.toDataURL("image/png") }).click();
  });
  onClick("[data-enlarge]", (button, figure) => {
    button.setAttribute("aria-pressed", figure.querySelector("img").classList.toggle("enlarged"));
  });
  onClick("[data-copy]", (button, figure) => {
    getSelection().setBaseAndExtent(figure, 0, figure.querySelector(".scrolls"), 2);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected: press Ctrl+C";
  });

  const watcher = new ResizeObserver((changes) => requestAnimationFrame(() => {
    for (const { target } of changes) {
      const frame = target.closest(".scrolls");
      frame.classList.toggle("is-cut", frame.scrollWidth > frame.clientWidth + 1);
    }
  }));
  for (const part of document.querySelectorAll(".scrolls, .scrolls > *")) watcher.observe(part);

  const unfold = () => {
    const target = location.hash && document.getElementById(location.hash.slice(1));
    for (let fold = target && target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  };
  addEventListener("hashchange", unfold);
  unfold();
  addEventListener("beforeprint", () => { for (const fold of document.querySelectorAll("details")) fold.open = true; });
})();
