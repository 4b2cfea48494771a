// Elements and numbers. Whatever a user wrote enters the page as a text node, and never as markup.

const task = JSON.parse(document.getElementById("data").textContent);
const steps = task.steps.map((step, index) => ({ ...step, ...task.details[index] }));

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter((child) => child != null && child !== false));
  return node;
}

const note = (...text) => element("p", { class: "note" }, ...text);
const badge = (status) => element("span", { class: "badge", "data-status": status }, status);
const grid = (...cards) => element("div", { class: "grid" }, ...cards);

function card(title, explanation, content, wide = false) {
  const attributes = { class: wide ? "card wide" : "card", "data-title": title };
  return element("div", attributes, element("h3", {}, title), explanation ? note(explanation) : null, content);
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const rounded = (number, digits) => String(Number(number.toPrecision(digits)));

function score(number) {
  if (number == null) return "–";
  const size = Math.abs(number);
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return number.toExponential(2);
  return number.toFixed(size < 10 ? 4 : size < 1000 ? 2 : 0);
}

function abbreviated(number, unit = "") {
  if (number == null) return "–";
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, Number(number.toPrecision(3)))) / 3));
  return `${rounded(number / 1000 ** power, 3)}${unit && " "}${["", "k", "M", "G", "T"][power]}${unit}`;
}

function duration(seconds) {
  if (seconds < 59.5) return `${seconds.toFixed(seconds < 1 ? 2 : seconds < 10 ? 1 : 0)} s`;
  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/** A hyperparameter's value. */
function setting(value) {
  if (value == null) return "–";
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : rounded(value, 3);
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** The shortest ending of each dotted key that no other shares. */
function shortKeys(keys) {
  const ending = (key, count) => key.split(".").slice(-count).join(".");
  return keys.map((key) => {
    const isVague = (count) =>
      /^(type|\d+)$/.test(ending(key, count)) ||
      keys.some((other) => other !== key && ending(other, count) === ending(key, count));
    let count = 1;
    while (count < key.split(".").length && isVague(count)) count += 1;
    return ending(key, count);
  });
}

/** At most `count` of the items, evenly spread. */
function thinned(items, count) {
  if (items.length <= count) return items;
  return Array.from({ length: count }, (_, i) => items[Math.floor((i * items.length) / count)]);
}

// A column has a `title` and `show`, which turns a row into a cell's content, and may have a `style`.
const headCell = (column, content = column.title) => element("th", { class: column.style ?? "" }, content);
const tableRow = (columns, row) =>
  element("tr", {}, columns.map((column) => element("td", { class: column.style ?? "" }, column.show(row))));

function table(columns, rows, style = "") {
  const head = element("thead", {}, element("tr", {}, columns.map((column) => headCell(column))));
  const body = element("tbody", {}, rows.map((row) => tableRow(columns, row)));
  return element("div", { class: "scroll" }, element("table", { class: style }, head, body));
}

/** A table in pages that can be sorted by each column's `value`, and filtered. */
function sortableTable(columns, rows, { by, descending = false, pageSize = 15 }) {
  let page = 0;
  const body = element("tbody", {});
  const filter = element("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  const [back, forth] = ["Previous", "Next"].map((text) => element("button", {}, text));
  const position = note();
  const heads = columns.map((column) => {
    const button = element("button", { title: column.hint ?? "" }, column.title);
    button.onclick = () => {
      descending = by === column && !descending;
      by = column;
      show(0);
    };
    return headCell(column, button);
  });

  function order(first, second) {
    const [a, b] = [by.value(first), by.value(second)];
    if (a == null || b == null) return (a == null) - (b == null);
    const numbers = typeof a === "number" && typeof b === "number";
    return (descending ? -1 : 1) * (numbers ? a - b : setting(a).localeCompare(setting(b)));
  }

  function show(wanted) {
    page = wanted;
    const sought = filter.value.toLowerCase();
    const matches = (row) => columns.some((column) => setting(column.value(row)).toLowerCase().includes(sought));
    const found = (sought ? rows.filter(matches) : [...rows]).sort(order);
    const shown = found.slice(page * pageSize, (page + 1) * pageSize);
    body.replaceChildren(...shown.map((row) => tableRow(columns, row)));
    columns.forEach((column, i) => {
      heads[i].ariaSort = column !== by ? null : descending ? "descending" : "ascending";
    });
    const end = page * pageSize + shown.length;
    position.textContent = found.length ? `${page * pageSize + 1} to ${end} of ${found.length}` : "None";
    back.disabled = page === 0;
    forth.disabled = end === found.length;
  }

  filter.oninput = () => show(0);
  back.onclick = () => show(page - 1);
  forth.onclick = () => show(page + 1);
  show(0);
  const whole = element("table", { class: "compact" }, element("thead", {}, element("tr", {}, heads)), body);
  return [
    rows.length > pageSize && element("div", { class: "tools" }, filter, position, back, forth),
    element("div", { class: "scroll" }, whole),
  ];
}

