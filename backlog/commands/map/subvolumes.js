// The table of subvolumes. Rows are made once and reused.
const COLLATOR = new Intl.Collator(undefined, { numeric: true });
// Swedish writes dates as ISO 8601 does.
const DATES = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "short" });
const largest = volume.subvolumes.reduce((most, { referenced }) => Math.max(most, referenced), 1);
const sharedOf = ({ referenced, exclusive }) => referenced - exclusive;

function dateOf({ created }) {
  const date = new Date(1000 * created);
  return created && !isNaN(date) ? DATES.format(date) : "";
}

function barOf(subvolume) {
  const part = (className, bytes) =>
    element("div", { className, style: `width: ${(100 * bytes) / largest}%` });
  const parts = [part("exclusive", subvolume.exclusive), part("shared", sharedOf(subvolume))];
  return element("div", { className: "bar", title: humanSize(subvolume.referenced) }, ...parts);
}

function sizeColumn(sizeOf) {
  return {
    className: "number",
    cell: (subvolume) => [humanSize(sizeOf(subvolume))],
    compare: (a, b) => sizeOf(a) - sizeOf(b),
    startsDescending: true,
  };
}

// A phone leaves out the `wide` ones.
const COLUMNS = {
  Path: {
    className: "",
    cell: (subvolume) => [element("div", {}, tickBox(subvolume), nameOf(subvolume))],
    compare: (a, b) => COLLATOR.compare(a.path, b.path),
  },
  Id: { className: "number wide", cell: ({ id }) => [id], compare: (a, b) => a.id - b.id },
  Created: { className: "wide", cell: (subvolume) => [dateOf(subvolume)], compare: byAge },
  Exclusive: sizeColumn(({ exclusive }) => exclusive),
  Shared: sizeColumn(sharedOf),
  Total: {
    ...sizeColumn(({ referenced }) => referenced),
    className: "wide",
    cell: (subvolume) => [barOf(subvolume)],
  },
};
let shown = [];
let lastClicked = null;

function makeRow(subvolume) {
  const cells = Object.values(COLUMNS).map(({ className, cell }) =>
    element("td", { className }, ...cell(subvolume)),
  );
  const row = element("tr", {}, ...cells);
  // Or Shift would select the text in between.
  row.onmousedown = (event) => void (event.shiftKey && event.preventDefault());
  row.onclick = ({ shiftKey }) => {
    const here = shown.indexOf(subvolume);
    const from = shiftKey && shown.includes(lastClicked) ? shown.indexOf(lastClicked) : here;
    lastClicked = subvolume;
    const run = shown.slice(Math.min(from, here), Math.max(from, here) + 1);
    tick(run, !state.ticked.has(subvolume.holder));
  };
  return { row, box: row.querySelector("input") };
}

const rows = volume.subvolumes.map(makeRow);
for (const [order, column] of Object.entries(COLUMNS)) {
  const sort = button(order, () => {
    const descending = state.order === order ? !state.descending : Boolean(column.startsDescending);
    change({ order, descending });
  });
  column.header = element("th", { className: column.className }, sort);
  byId("headers").append(column.header);
}
COLUMNS.Exclusive.header.prepend(swatch("exclusive wide"));
COLUMNS.Shared.header.prepend(swatch("shared wide"));

watch(["filter", "order", "descending"], () => {
  const { compare, header } = COLUMNS[state.order];
  shown = volume.subvolumes.filter(isShown);
  shown.sort((a, b) => (state.descending ? compare(b, a) : compare(a, b)) || byAge(a, b));
  fill(
    byId("subvolumes"),
    shown.map(({ holder }) => rows[holder].row),
  );
  byId("headers").querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", state.descending ? "descending" : "ascending");
  byId("filter").value = state.filter;
  byId("no-rows").textContent = shown.length
    ? ""
    : `No subvolume has "${state.filter}" in its path.`;
  byId("tick-shown").disabled = !shown.some(({ offer }) => offer);
});

watch(["ticked"], () => {
  rows.forEach(({ row, box }, holder) => {
    box.checked = row.classList.toggle("ticked", state.ticked.has(holder));
  });
});

byId("filter").oninput = ({ target }) => change({ filter: target.value });
byId("tick-shown").onclick = () =>
  tick(
    shown.filter(({ offer }) => offer),
    true,
  );
byId("untick").onclick = () => tick(volume.subvolumes, false);
