// The list of subvolumes, and what the ticked ones would free. Rows are made once and reused.
const COLLATOR = new Intl.Collator(undefined, { numeric: true });
// Swedish writes dates as ISO 8601 does.
const DATES = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "short" });
const ORDERS = {
  age: byAge,
  exclusive: (a, b) => b.exclusive - a.exclusive,
  referenced: (a, b) => b.referenced - a.referenced,
  path: (a, b) => COLLATOR.compare(a.path, b.path),
};
const largest = volume.subvolumes.reduce((most, { referenced }) => Math.max(most, referenced), 1);
let shown = [];
let lastClicked = null;

function dateOf(seconds) {
  const date = new Date(1000 * seconds);
  return seconds && !isNaN(date) ? DATES.format(date) : "";
}

function makeRow(subvolume, holder) {
  const { id, path, snapshot, created, exclusive, referenced } = subvolume;
  const box = element("input", { type: "checkbox", value: id });
  const note = snapshot ? [] : [element("small", {}, "no snapshot")];
  const bar = (className, bytes) =>
    element("div", { className, style: `width: ${(100 * bytes) / largest}%` });
  const number = (text) => element("td", { className: "number" }, text);
  const row = element(
    "tr",
    {},
    element("td", {}, element("label", {}, box, element("bdi", {}, path), ...note)),
    number(id),
    element("td", {}, dateOf(created)),
    number(humanSize(exclusive)),
    number(humanSize(referenced - exclusive)),
    element(
      "td",
      {},
      element(
        "div",
        { className: "bar" },
        bar("exclusive", exclusive),
        bar("shared", referenced - exclusive),
      ),
    ),
  );
  const entry = { ...subvolume, holder, box, row };
  box.onclick = ({ shiftKey }) => {
    const here = shown.indexOf(entry);
    const from = shiftKey && shown.includes(lastClicked) ? shown.indexOf(lastClicked) : here;
    lastClicked = entry;
    tick(shown.slice(Math.min(from, here), Math.max(from, here) + 1), box.checked);
  };
  return entry;
}

const entries = volume.subvolumes.map(makeRow);

function showRows() {
  const wanted = byId("filter").value.toLowerCase();
  shown = entries.filter(({ path }) => path.toLowerCase().includes(wanted));
  shown.sort(ORDERS[byId("order").value]);
  const rows = document.createDocumentFragment();
  shown.forEach(({ row }) => rows.append(row));
  byId("subvolumes").replaceChildren(rows);
}

function tick(some, state) {
  for (const { holder, box } of some) {
    ticked[holder] = box.checked = state;
  }
  const chosen = entries.filter(({ holder }) => ticked[holder]);
  const [data, metadata, raw] = measureTicked();
  const alone = chosen.reduce((sum, { exclusive }) => sum + exclusive, 0);
  Object.assign(byId("freed").dataset, { data, metadata });
  byId("freed").textContent = chosen.length
    ? `Deleting ${counted(chosen.length, "subvolume")} would free ${humanSize(data + metadata)}.`
    : "Tick snapshots to see what deleting them would free.";
  byId("freed-detail").textContent = chosen.length
    ? `${humanSize(data)} of data and ${humanSize(metadata)} of metadata; ${humanSize(raw)} on ` +
      `the devices. Their exclusive sizes add up to ${humanSize(alone)}.`
    : "Together they often free more than their exclusive sizes add up to.";
  drawDevices();
}

byId("filter").oninput = byId("order").onchange = showRows;
byId("tick-shown").onclick = () => tick(shown.filter(({ snapshot }) => snapshot), true);
byId("untick").onclick = () => tick(entries, false);
showRows();
tick([], false);
