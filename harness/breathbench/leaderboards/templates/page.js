"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Not a <button>, which a word processor drops from a pasted table.
function pressable(element, action) {
  element.setAttribute("role", "button");
  element.tabIndex = 0;
  element.addEventListener("click", action);
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  });
}

// Sorting. A cell goes by its number, or else by its text. An undefined one goes last.

function sortKey(cell) {
  if ("value" in cell.dataset) return Number(cell.dataset.value);
  return cell.classList.contains("text") && cell.textContent !== "-" ? cell.textContent : null;
}

function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : !header.classList.contains("text");
  const classes = [...new Set([...body.rows].map((row) => row.dataset.class))];
  const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex]), row]);
  keyed.sort(([a, one], [b, other]) => {
    const apart = classes.indexOf(one.dataset.class) - classes.indexOf(other.dataset.class);
    if (apart || a === null || b === null) return apart || (a === null) - (b === null);
    const difference = typeof a === "number" ? a - b : a.localeCompare(b, "en", { numeric: true });
    return descending ? -difference : difference;
  });
  body.append(...keyed.map(([, row]) => row));
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
}

for (const header of all("thead th")) {
  const label = document.createElement("span");
  label.append(...header.childNodes);
  header.append(label);
  pressable(label, () => sortBy(header));
}

const sizes = new ResizeObserver((changes) => {
  for (const { target: box } of changes) {
    const fits = box.firstElementChild.offsetWidth <= box.clientWidth + 1;
    requestAnimationFrame(() => box.classList.toggle("fits", fits));
  }
});
for (const box of all(".scroll")) sizes.observe(box);

for (const select of all("select.class")) {
  const filter = () => {
    for (const row of all("tr[data-class]", select.closest("details, .compare"))) {
      row.hidden = select.value !== "all" && row.dataset.class !== select.value;
    }
  };
  select.addEventListener("change", filter);
  filter();
}

// Paired differences, which were all worked out when the page was made.

function fill(cell, value, low = null, high = null) {
  const shown = (number) => number.toFixed(3).replace(/^-(?=0\.000)/, "");
  for (const [name, number] of Object.entries({ value, low, high })) {
    if (number === null) delete cell.dataset[name];
    else cell.dataset[name] = number;
  }
  cell.textContent = value === null ? "-" : shown(value);
  if (low === null) return;
  cell.append(" ", document.createElement("small"));
  cell.lastChild.textContent = `(${shown(low)}, ${shown(high)})`;
}

for (const part of all(".compare")) {
  const { values, pairs } = JSON.parse(part.dataset.pairs);
  const [sides, rows] = [all(".side", part), all("tbody tr", part)];
  const [title, caption] = all("h3, caption", part);
  const setting = caption.textContent.slice(title.textContent.length);
  const minus = (number) => (number === null ? null : -number);
  const reversed = ([value, low, high, better]) => [value, high, low, better].map(minus);
  const compare = () => {
    const [a, b] = sides.map((side) => side.selectedIndex);
    title.textContent = `Paired differences of A = ${sides[0].value} and B = ${sides[1].value}`;
    caption.textContent = title.textContent + setting;
    rows.forEach(({ cells }, i) => {
      const found = a > b ? pairs[a][b][i] : a < b ? reversed(pairs[b][a][i]) : [null];
      fill(cells[2], values[a][i]);
      fill(cells[3], values[b][i]);
      fill(cells[4], ...found.slice(0, 3));
      cells[5].textContent = found[3] > 0 ? "A" : found[3] < 0 ? "B" : "-";
    });
  };
  for (const side of sides) side.addEventListener("change", compare);
  compare(); // a browser may have kept the choices over a reload
}

for (const key of all("g[data-series]:has(text)")) {
  key.setAttribute("aria-pressed", false);
  pressable(key, () => {
    const own = all("g", key.ownerSVGElement).filter((g) => g.dataset.series === key.dataset.series);
    for (const group of own) key.setAttribute("aria-pressed", group.classList.toggle("chosen"));
  });
}

// Saving.

function offer(place, format, title, content) {
  const button = document.createElement("button");
  button.textContent = `Save ${format.toUpperCase()}`;
  button.addEventListener("click", async () => {
    const link = document.createElement("a");
    link.download = `${title().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80)}.${format}`;
    link.href = URL.createObjectURL(await content());
    link.click();
  });
  place.append(button);
}

// Every row says what it is of, and an interval has two columns of its own.
function csv(table) {
  const text = (words) => `"${words.replace(/^(?=[=+\-@\t\r'])/, "'").replaceAll('"', '""')}"`;
  const [head, ...rows] = [...table.rows].filter((row) => !row.hidden).map((row) => [...row.cells]);
  const ends = head.map((_, i) => (rows.some((row) => row[i].dataset.low) ? ["low", "high"] : []));
  const content = ({ dataset, textContent }) => {
    const marked = !("low" in dataset) && /[)\u2020]$/.test(textContent);
    return (!marked && dataset.value) || (textContent === "-" ? "" : text(textContent));
  };
  const names = head.flatMap((cell, i) => ["", ...ends[i]].map((end) => `${cell.textContent} ${end}`));
  const lines = rows.map((row) => [
    ...row.flatMap((cell, i) => [content(cell), ...ends[i].map((end) => cell.dataset[end] ?? "")]),
    text(table.caption.textContent),
  ]);
  const header = [...names, "table"].map((name) => text(name.trim()));
  return new Blob(["\ufeff", [header, ...lines].join("\r\n"), "\r\n"], { type: "text/csv" });
}

async function png(svg, scale = 4) {
  const [image, canvas] = [new Image(), document.createElement("canvas")];
  image.src = URL.createObjectURL(svg);
  await image.decode();
  [canvas.width, canvas.height] = [image.width * scale, image.height * scale];
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

for (const part of all(".table, .charts figure")) {
  const buttons = part.appendChild(document.createElement("p"));
  buttons.className = "save";
  const [table, svg] = [part.querySelector("table"), part.querySelector("svg")];
  if (table) offer(buttons, "csv", () => table.caption.textContent, () => csv(table));
  else {
    const title = () => `${part.closest(".board").querySelector("h2").textContent} ${svg.ariaLabel}`;
    const file = () => new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" });
    offer(buttons, "svg", title, file);
    offer(buttons, "png", title, () => png(file()));
  }
}
