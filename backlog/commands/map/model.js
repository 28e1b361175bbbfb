// The measurements, what the reader has chosen, and the arithmetic on both.
//
// A holder is a subvolume's place in `volume.subvolumes`. A set of holders is a list of spans,
// [first, end, ...], and is named by its place in `volume.sets`. A bin is all the extents that one
// set holds. Deleting subvolumes frees exactly the bins whose sets they cover, except those on a
// seed device. An offer is the snapshots that one command deletes; the rest are `spared`.
const json = document.getElementById("data").textContent;
const volume = JSON.parse(json);
const [DATA, METADATA, RAW, PERMANENT, SET] = [0, 1, 2, 3, 4];

// The page is drawn from this alone: no control keeps a state of its own.
const state = {
  ticked: new Set(),
  filter: "",
  order: "Created",
  descending: false,
  folder: 0,
  skipped: 0,
  colouring: "holder",
  allocatedOnly: false,
  width: 0,
};
const watchers = [];
// Another page can take this one's place in a tab, and numbers its holders otherwise.
let stamp = 0;
for (let at = 0; at < json.length; at++) {
  stamp = (Math.imul(stamp, 31) + json.charCodeAt(at)) | 0;
}

// Calls `draw` at the start, and when any of these parts of the state changes.
function watch(keys, draw) {
  watchers.push({ keys, draw });
}

function change(parts) {
  const changed = Object.keys(parts).filter((key) => parts[key] !== state[key]);
  Object.assign(state, parts);
  watchers.forEach(({ keys, draw }) => keys.some((key) => changed.includes(key)) && draw());
  if (changed.some((key) => key !== "width")) {
    history.replaceState({ stamp, state }, "");
  }
}

function start() {
  Object.assign(state, history.state?.stamp === stamp ? history.state.state : {});
  state.width = document.body.clientWidth;
  watchers.forEach(({ draw }) => draw());
  // The drawing may have brought a scroll bar, which narrows the page without a resize.
  const follow = () => change({ width: document.body.clientWidth });
  follow();
  window.onresize = follow;
}

const byAge = (a, b) => a.generation - b.generation || a.id - b.id;
const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);

volume.subvolumes.forEach((subvolume, holder) => {
  Object.assign(subvolume, { holder, lot: [subvolume] });
});
for (const offer of volume.offers) {
  offer.lot = offer.holders.map((holder) => volume.subvolumes[holder]);
  offer.lot.forEach((subvolume) => Object.assign(subvolume, { offer, lot: offer.lot }));
}

// What one command deletes is shown together, and ticked together.
function isShown({ lot }) {
  return lot.some(({ path }) => path.toLowerCase().includes(state.filter.toLowerCase()));
}

function tick(subvolumes, isTicked) {
  const ticked = new Set(state.ticked);
  for (const { holder } of subvolumes.flatMap(({ lot }) => lot)) {
    ticked[isTicked ? "add" : "delete"](holder);
  }
  change({ ticked, filter: isTicked && !subvolumes.every(isShown) ? "" : state.filter });
}

const allTicked = () => volume.subvolumes.filter(({ holder }) => state.ticked.has(holder));

// The subvolumes in any of these sets, oldest first.
function holdersOf(sets) {
  const marks = new Uint8Array(volume.subvolumes.length);
  for (const set of sets) {
    const spans = volume.sets[set];
    for (let at = 0; at < spans.length; at += 2) {
      marks.fill(1, spans[at], spans[at + 1]);
    }
  }
  return volume.subvolumes.filter(({ holder }) => marks[holder]).sort(byAge);
}

// Returns a function that counts a bin's holders other than `except`, a span at a time.
function counterOf(except) {
  const left = new Set(except);
  const before = new Uint32Array(volume.subvolumes.length + 1);
  volume.subvolumes.forEach((subvolume, holder) => {
    before[holder + 1] = before[holder] + (left.has(subvolume) ? 0 : 1);
  });
  return (bin) => {
    const spans = volume.sets[bin[SET]];
    let count = 0;
    for (let at = 0; at < spans.length; at += 2) {
      count += before[spans[at + 1]] - before[spans[at]];
    }
    return count;
  };
}

// Returns a function that says whether deleting these subvolumes frees a bin.
function freedTest(subvolumes) {
  const countKept = counterOf(subvolumes);
  return (bin) => !bin[PERMANENT] && countKept(bin) === 0;
}

function freedBy(subvolumes) {
  const bins = volume.bins.filter(freedTest(subvolumes));
  const [data, metadata, raw] = [DATA, METADATA, RAW].map((part) => sum(bins, (bin) => bin[part]));
  return { data, metadata, raw };
}
