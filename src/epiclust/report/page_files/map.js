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
    const box = add(wrapper, "input", { type: "checkbox", checked: "", autocomplete: "off" });
    Object.assign(add(wrapper, "i").style, { borderColor: element.getAttribute("stroke"), background: element.getAttribute("fill") });
    wrapper.append(" " + label);
    box.onchange = () => { element.style.display = box.checked ? "" : "none"; };
  };
  const rings = add(over, "path", { fill: "none", stroke: "#111", "stroke-width": data.dimension ? 1.6 : 2.5 });
  toggle("Outliers", rings);
  for (const layer of data.layers) toggle(layer.label, add(layer.under ? under : over, "path", layer.style));

  const chosen = add(over, "path", { id: "map-chosen", fill: "none", stroke: "#d4006a", "stroke-width": data.dimension ? 4 : 13 });

  const paint = () => {
    const theme = data.themes[select.selectedIndex];
    paths.forEach((path, row) => {
      const colour = theme.colours[theme.classes[row]] ?? "#eee";
      const style = data.dimension === 2 ? [colour, "#fff", 0.4] : ["none", colour, data.dimension ? 2.5 : 7];
      ["fill", "stroke", "stroke-width"].forEach((name, place) => path.setAttribute(name, style[place]));
    });
    rings.setAttribute("d", theme.outliers.map((row) => data.shapes[row]).join(""));
    byId("map-legend").replaceChildren();
    const keys = theme.labels.map((label, group) => [label, theme.colours[group]]);
    for (const [label, colour] of theme.classes.includes(-1) ? [...keys, ["No value", "#eee"]] : keys) {
      const item = add(byId("map-legend"), "li");
      add(item, "i").style.background = colour;
      item.append(label);
    }
  };
  for (const theme of data.themes) add(select, "option").textContent = theme.name;
  select.onchange = paint;
  // After Back, a browser may put the menu as it was without telling of a change.
  addEventListener("pageshow", () => setTimeout(paint));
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
  const pan = (right, down) => look([view[0] + right, view[1] + down, view[2], view[3]]);
  // The wheel alone, and one finger, scroll the page. A pinch on a touchpad arrives as the wheel with Ctrl.
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY > 0 ? 1.2 : 1 / 1.2, at(event));
  }, { passive: false });
  let pinched = null;
  const pinch = (event) => {
    if (event.touches.length !== 2) return void (pinched = null);
    event.preventDefault();
    const [a, b] = event.touches, middle = { clientX: (a.clientX + b.clientX) / 2, clientY: (a.clientY + b.clientY) / 2 };
    const spread = Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    if (pinched) {
      zoom(pinched.spread / spread, pinched.spot);
      pan(pinched.spot.x - at(middle).x, pinched.spot.y - at(middle).y);
    }
    pinched = { spread, spot: at(middle) };
  };
  for (const type of ["touchstart", "touchmove", "touchend"]) svg.addEventListener(type, pinch, { passive: false });
  svg.onkeydown = (event) => {
    const step = view[2] / 8, closer = () => zoom(1 / 1.6);
    const action = {
      ArrowLeft: () => pan(-step, 0), ArrowRight: () => pan(step, 0), ArrowUp: () => pan(0, -step), ArrowDown: () => pan(0, step),
      "+": closer, "=": closer, "-": () => zoom(1.6), Escape: () => choose(undefined),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  const columns = [
    { name: "Name", values: data.titles, words: true },
    ...data.themes.filter((theme) => theme.analysis).flatMap((theme) => {
      const reasons = new Map(theme.outliers.map((row, place) => [row, theme.reasons[place] || "yes"]));
      return [
        { name: `Cluster in ${theme.analysis}`, values: theme.classes.map((group) => theme.labels[group] ?? ""), words: true },
        { name: `Outlier in ${theme.analysis}`, values: theme.classes.map((_, row) => reasons.get(row) ?? ""), words: true },
      ];
    }),
    ...data.fields,
  ];
  const describe = (row) => [
    data.titles[row],
    ...columns.slice(1).filter((column) => column.values[row]).map((column) => `${column.name}: ${column.values[row]}`),
  ].join("\n");
  const choose = (row) => {
    chosen.setAttribute("d", data.shapes[row] ?? "");
    byId("map-selected").textContent = row === undefined ? "" : describe(row);
  };
  const goTo = (row) => {
    const box = paths[row].getBBox(), share = Math.min(1, Math.max(0.25, 3 * box.width / data.size[0], 3 * box.height / data.size[1]));
    const [width, height] = data.size.map((side) => side * share);
    look([box.x + (box.width - width) / 2, box.y + (box.height - height) / 2, width, height]);
    choose(row);
    svg.scrollIntoView({ block: "nearest" });
  };

  let held = null, pressed = null;
  const explain = (event) => {
    const row = event.target.dataset.row;
    tip.hidden = row === undefined || event.pointerType === "touch";
    if (tip.hidden) return;
    tip.textContent = describe(row);
    const frame = svg.getBoundingClientRect();
    tip.style.left = `${Math.max(0, Math.min(event.clientX - frame.left + 14, frame.width - tip.offsetWidth))}px`;
    tip.style.top = `${Math.max(0, Math.min(event.clientY - frame.top + 14, frame.height - tip.offsetHeight))}px`;
  };
  svg.onpointerdown = (event) => { pressed = event; held = event.pointerType === "touch" ? null : at(event); };
  svg.onpointerup = (event) => {
    held = null;
    if (pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 5) choose(event.target.dataset.row);
  };
  svg.onpointerleave = () => { held = null; tip.hidden = true; };
  svg.onpointermove = (event) => {
    if (!held) return explain(event);
    tip.hidden = true;
    pan(held.x - at(event).x, held.y - at(event).y);
  };

  const table = byId("map-table"), search = byId("map-search"), order = data.titles.map((_, row) => row), LISTED = 10;
  const matching = () => order.filter((row) => data.titles[row].toLowerCase().includes(search.value.trim().toLowerCase()));
  const list = () => {
    const found = matching();
    byId("map-found").textContent = found.length > LISTED ? `The first ${LISTED} of ${found.length}. Click a heading to sort them all.` : `${found.length} found.`;
    table.tBodies[0].replaceChildren();
    for (const row of found.slice(0, LISTED)) {
      const line = add(table.tBodies[0], "tr");
      Object.assign(add(add(line, "td", { class: "words" }), "button"), { textContent: data.titles[row], onclick: () => goTo(row) });
      for (const column of columns.slice(1)) add(line, "td", column.words ? { class: "words" } : {}).textContent = column.values[row];
    }
  };
  const sortBy = (column, heading) => {
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1, { compare } = new Intl.Collator("en", { numeric: true });
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keys = column.words ? column.values : column.values.map((text) => parseFloat(text.replace("−", "-").replaceAll(",", "")));
    const isGap = (row) => keys[row] === "" || Number.isNaN(keys[row]);
    order.sort((a, b) => isGap(a) - isGap(b) || sign * (column.words ? compare(keys[a], keys[b]) : keys[a] - keys[b]));
    list();
  };
  for (const column of columns) {
    const heading = add(table.tHead.rows[0], "th", { scope: "col", class: column.words ? "words" : "" });
    Object.assign(add(heading, "button"), { textContent: column.name, onclick: () => sortBy(column, heading) });
  }
  search.oninput = list;
  search.onkeydown = (event) => { if (event.key === "Enter" && matching().length) goTo(matching()[0]); };
  list();
})();
