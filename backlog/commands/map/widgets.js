// What the parts of the page have in common: words, elements, and the list of a region's holders.
function humanSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; bytes >= 1023.5; unit++) {
    bytes /= 1024;
  }
  const decimals = unit === 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
  return `${bytes.toFixed(decimals)} ${units[unit]}`;
}

function counted(count, noun, plural = `${noun}s`) {
  return `${count} ${count === 1 ? noun : plural}`;
}

// Strings among the children become text nodes: no name is ever parsed as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// For more children than a call can have arguments.
function fill(parent, children) {
  const all = document.createDocumentFragment();
  children.forEach((child) => all.append(child));
  parent.replaceChildren(all);
}

const byId = (id) => document.getElementById(id);
const button = (text, onclick, className = "") => element("button", { onclick, className }, text);
const swatch = (className, style = "") => element("i", { className: `swatch ${className}`, style });

// Without `autocomplete`, a browser that comes back to the page ticks boxes by their position.
function tickBox({ id, path, holder }) {
  const checked = state.ticked.has(holder);
  const box = { type: "checkbox", autocomplete: "off", value: id, ariaLabel: path, checked };
  return element("input", box);
}

// A long path breaks after a slash if it can.
function nameOf({ path, spared }) {
  const parts = path.match(/[^/]+\/?/g).flatMap((part) => [part, element("wbr", {})]);
  const note = spared ? [" ", element("small", {}, spared)] : [];
  return element("span", {}, element("bdi", {}, ...parts), ...note);
}

// Fills `pane` with a hint, and returns a function that shows a region and its holders there.
function holderPane(pane, hint) {
  const LISTED_AT_FIRST = 60;
  const [text, rest] = [element("p", { role: "status" }, hint), element("div", {})];
  let boxes = new Map();
  pane.append(text, rest);
  watch(["ticked"], () => boxes.forEach((box, holder) => (box.checked = state.ticked.has(holder))));

  const item = (subvolume) => {
    const box = tickBox(subvolume);
    box.onchange = () => tick([subvolume], box.checked);
    boxes.set(subvolume.holder, box);
    return element("li", {}, element("label", {}, box, nameOf(subvolume)));
  };
  return (description, sets) => {
    const holders = holdersOf(sets);
    const offered = holders.filter(({ offer }) => offer);
    boxes = new Map();
    const list = element("ul", {}, ...holders.slice(0, LISTED_AT_FIRST).map(item));
    const actions = element("p", {});
    const add = (label, action) => actions.append(button(label, action));
    if (holders.length > 1) {
      add(`Tick all ${holders.length}`, () => tick(holders, true));
    }
    if (offered.length > 0 && offered.length < holders.length) {
      add(`Tick the ${offered.length} that may go`, () => tick(offered, true));
    }
    if (holders.length > LISTED_AT_FIRST) {
      add(`List the other ${holders.length - LISTED_AT_FIRST}`, ({ target }) => {
        fill(list, holders.map(item));
        boxes.get(holders[LISTED_AT_FIRST].holder).focus();
        target.remove();
      });
    }
    const held = holders.length ? ` Held by ${counted(holders.length, "subvolume")}:` : "";
    text.replaceChildren(...description, held);
    rest.replaceChildren(list, actions);
  };
}

document.title = byId("title").textContent = `Map of ${volume.title}`;
byId("about").textContent =
  `Generation ${volume.generation}: ${counted(volume.subvolumes.length, "subvolume")} on ` +
  `${counted(volume.devices.length, "device")}, holding ${humanSize(volume.total[DATA])} of data ` +
  `and ${humanSize(volume.total[METADATA])} of metadata.`;
