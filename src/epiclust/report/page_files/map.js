// The report's map. Shapes are SVG paths on a whole-number grid, and all text is set as text, never as markup.
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("map-data").textContent);
  const svg = byId("map"), tip = byId("map-tip"), select = byId("map-theme");
  const add = (parent, tag, attributes = {}) => {
    const element = parent.appendChild(document.createElementNS(parent.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    return element;
  };
  const tiles = add(svg, "g"), under = add(svg, "g", { class: "context" });
  const rows = add(svg, "g", { class: "rows", opacity: data.tiles ? 0.75 : 1 }), over = add(svg, "g", { class: "context" });
  const paths = data.shapes.map((d, row) => add(rows, "path", { d, "data-row": row }));

  const toggle = (label, element) => {
    const wrapper = add(byId("map-layers"), "label");
    const box = add(wrapper, "input", { type: "checkbox", checked: "" });
    wrapper.append(" " + label);
    box.onchange = () => { element.style.display = box.checked ? "" : "none"; };
  };
  const rings = add(over, "path", { fill: "none", stroke: "#111", "stroke-width": data.dimension ? 1.6 : 2.5 });
  toggle("Outliers", rings);
  for (const layer of data.layers) toggle(layer.label, add(layer.under ? under : over, "path", layer.style));

  const paint = () => {
    const theme = data.themes[select.selectedIndex];
    paths.forEach((path, row) => {
      const colour = theme.colours[theme.classes[row]] ?? "#eee";
      const style = data.dimension === 2 ? [colour, "#fff", 0.4] : ["none", colour, data.dimension ? 2.5 : 7];
      ["fill", "stroke", "stroke-width"].forEach((name, place) => path.setAttribute(name, style[place]));
    });
    rings.setAttribute("d", theme.outliers.map((row) => data.shapes[row]).join(""));
    byId("map-legend").replaceChildren();
    theme.labels.forEach((label, group) => {
      const item = add(byId("map-legend"), "li");
      add(item, "i").style.background = theme.colours[group];
      item.append(label);
    });
  };
  for (const theme of data.themes) add(select, "option").textContent = theme.name;
  select.onchange = paint;
  paint();

  let view;
  const unitsPerPixel = () => 1 / svg.getScreenCTM().a;
  const at = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
  const showTiles = () => {
    const { url, world, west, north } = data.tiles, frame = svg.getBoundingClientRect();
    const zoom = Math.max(0, Math.min(18, Math.round(Math.log2(world / 256 / unitsPerPixel())))), side = world / 2 ** zoom;
    const first = at({ clientX: frame.left, clientY: frame.top }), last = at({ clientX: frame.right, clientY: frame.bottom });
    const span = (from, to) => [Math.max(0, Math.floor(from / side)), Math.min(2 ** zoom - 1, Math.floor(to / side))];
    const [left, right] = span(first.x + west, last.x + west), [top, bottom] = span(first.y + north, last.y + north);
    tiles.replaceChildren();
    for (let x = left; x <= right; x++) for (let y = top; y <= bottom; y++) {
      const href = url.replace("{z}", zoom).replace("{x}", x).replace("{y}", y);
      add(tiles, "image", { href, x: x * side - west, y: y * side - north, width: side, height: side });
    }
  };
  const look = (next) => {
    svg.setAttribute("viewBox", (view = next).join(" "));
    const perPixel = unitsPerPixel() * data.metres, power = 10 ** Math.floor(Math.log10(120 * perPixel));
    const metres = [5, 2, 1].map((step) => step * power).find((length) => length <= 120 * perPixel);
    byId("map-scale").style.width = `${metres / perPixel}px`;
    byId("map-scale").textContent = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
    if (data.tiles) showTiles();
  };
  const zoom = (factor, { x, y } = { x: view[0] + view[2] / 2, y: view[1] + view[3] / 2 }) => {
    if (view[2] * factor < data.size[0] / 60 || view[2] * factor > data.size[0] * 4) return;
    look([x + (view[0] - x) * factor, y + (view[1] - y) * factor, view[2] * factor, view[3] * factor]);
  };
  byId("map-in").onclick = () => zoom(1 / 1.6);
  byId("map-out").onclick = () => zoom(1.6);
  (byId("map-reset").onclick = () => look([0, 0, ...data.size]))();
  addEventListener("resize", () => svg.clientWidth && look(view));
  svg.addEventListener("wheel", (event) => { event.preventDefault(); zoom(event.deltaY > 0 ? 1.2 : 1 / 1.2, at(event)); }, { passive: false });

  let held = null;
  const explain = (event) => {
    const row = event.target.dataset.row;
    tip.hidden = row === undefined;
    if (tip.hidden) return;
    const clusters = data.themes.filter((theme) => theme.analysis)
      .map((theme) => `${theme.analysis}: ${theme.labels[theme.classes[row]]}${theme.outliers.includes(+row) ? " (outlier)" : ""}`);
    tip.textContent = [data.titles[row], ...clusters, ...data.fields.map((field) => `${field.name}: ${field.values[row]}`)].join("\n");
    const frame = svg.getBoundingClientRect();
    tip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left + 14, frame.width - tip.offsetWidth))}px`;
    tip.style.top = `${Math.max(0, Math.min(event.clientY - frame.top + 14, frame.height - tip.offsetHeight))}px`;
  };
  svg.onpointerdown = (event) => { held = at(event); explain(event); };
  svg.onpointerup = () => { held = null; };
  svg.onpointerleave = (event) => { held = null; tip.hidden ||= event.pointerType === "mouse"; };
  svg.onpointermove = (event) => {
    if (!held) return explain(event);
    const now = at(event);
    tip.hidden = true;
    look([view[0] + held.x - now.x, view[1] + held.y - now.y, view[2], view[3]]);
  };
})();
