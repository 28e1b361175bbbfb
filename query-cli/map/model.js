// The measurements, and the arithmetic on them.
//
// Subvolumes are numbered by their place in `volume.subvolumes`. A bin is all the extents that one
// set of subvolumes holds: [data, metadata, raw, permanent, first, end, ...], the set as spans.
// Deleting subvolumes frees exactly the bins whose sets they cover, except those on a seed device.
// A family is a subvolume with its snapshots, and is numbered as its leader is.
const volume = JSON.parse(document.getElementById("data").textContent);
const [DATA, METADATA, RAW, PERMANENT, SPANS] = [0, 1, 2, 3, 4];
const ticked = new Uint8Array(volume.subvolumes.length);
const binIsFreed = new Uint8Array(volume.bins.length);

// Returns a function that counts a bin's holders among those that pass `test`, a span at a time.
function counterOf(test) {
  const before = new Uint32Array(volume.subvolumes.length + 1);
  volume.subvolumes.forEach((subvolume, holder) => {
    before[holder + 1] = before[holder] + (test(subvolume, holder) ? 1 : 0);
  });
  return (bin) => {
    let count = 0;
    for (let at = SPANS; at < bin.length; at += 2) {
      count += before[bin[at + 1]] - before[bin[at]];
    }
    return count;
  };
}

const countHolders = counterOf(() => true);
const countLeaders = counterOf(({ family }, holder) => family === holder);
const byAge = (a, b) => a.generation - b.generation || a.id - b.id;

// Brings `binIsFreed` up to date, and returns what those bins hold.
function measureTicked() {
  const countKept = counterOf((_, holder) => !ticked[holder]);
  const freed = [0, 0, 0];
  volume.bins.forEach((bin, number) => {
    binIsFreed[number] = countKept(bin) === 0 && !bin[PERMANENT] ? 1 : 0;
    if (binIsFreed[number]) {
      freed.forEach((_, part) => (freed[part] += bin[part]));
    }
  });
  return freed;
}

function humanSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; bytes >= 1023.5; unit++) {
    bytes /= 1024;
  }
  const decimals = unit === 0 || bytes >= 99.95 ? 0 : bytes >= 9.995 ? 1 : 2;
  return `${bytes.toFixed(decimals)} ${units[unit]}`;
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

// Strings among the children become text nodes: no name is ever parsed as markup.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const byId = (id) => document.getElementById(id);

document.title = byId("title").textContent = `Map of ${volume.label || volume.uuid}`;
byId("about").textContent =
  `Generation ${volume.generation}: ${counted(volume.subvolumes.length, "subvolume")} on ` +
  `${counted(volume.devices.length, "device")}, holding ${humanSize(volume.total[DATA])} of data ` +
  `and ${humanSize(volume.total[METADATA])} of metadata.`;
