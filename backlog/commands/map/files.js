// The treemap. A tile's area is its path's share, so a directory's is the sum of its entries'.
//
// `volume.paths` has only the largest paths, largest first, with the start at 0. What has no room
// for a tile, or is not in the page, is one grey tile.
const TILE_AREA_MIN = 300;
const TITLE_PIXELS = 18;
const paths = volume.paths.map(
  ([name, parent, directory, deleted, entryCount, share, size, old, set], number) => {
    const label = name === null ? "Whole volume" : name + (directory ? "/" : "");
    return { number, label, parent, directory, deleted, entryCount, share, size, old, set };
  },
);
paths.forEach((path) => (path.entries = []));
paths.slice(1).forEach((path) => paths[path.parent].entries.push(path));
const showPath = holderPane(byId("picked-path"), "Pick a tile to see who holds it.");

function trailOf(path) {
  return path.number === 0 ? [path] : [...trailOf(paths[path.parent]), path];
}

function spell(path) {
  const isWhole = volume.paths[0][0] === null && path.number > 0;
  const names = trailOf(path).map(({ label }) => label);
  return names.slice(isWhole ? 1 : 0).join("");
}

// Cuts a box into one for each item, in rows that keep them near to square.
function squarify(items, { x, y, width, height }) {
  const scale = (width * height) / sum(items, ({ share }) => share);
  const areas = items.map(({ share }) => share * scale);
  const boxes = [];
  while (boxes.length < items.length) {
    const [first, side] = [boxes.length, Math.min(width, height)];
    const worst = (area, last) =>
      Math.max(areas[first] / (area / side) ** 2, (area / side) ** 2 / last);
    let [end, area] = [first + 1, areas[first]];
    while (
      end < areas.length &&
      worst(area + areas[end], areas[end]) <= worst(area, areas[end - 1])
    ) {
      area += areas[end++];
    }
    const [thickness, isColumn] = [area / side, width >= height];
    let along = 0;
    for (const length of areas.slice(first, end).map((each) => each / thickness)) {
      boxes.push(
        isColumn
          ? { x, y: y + along, width: thickness, height: length }
          : { x: x + along, y, width: length, height: thickness },
      );
      along += length;
    }
    [x, width] = isColumn ? [x + thickness, width - thickness] : [x, width];
    [y, height] = isColumn ? [y, height] : [y + thickness, height - thickness];
  }
  return boxes;
}

// The entries after the first `skipped` that get a tile in a box, and what is left of the folder.
function divide(folder, skipped, box, countMin) {
  const shareOf = (entries) => sum(entries, ({ share }) => share);
  const share = folder.share - shareOf(folder.entries.slice(0, skipped));
  const shareMin = (share * TILE_AREA_MIN) / (box.width * box.height);
  const entries = folder.entries.slice(skipped);
  // Many equal entries may all be too small, and zooming in on them must still get further.
  const drawn = entries.filter(
    (entry, rank) =>
      entry.share >= shareMin || (rank < countMin && entry.share * 4 > entries[0].share),
  );
  const end = skipped + drawn.length;
  const label = counted(folder.entryCount - end, "smaller entry", "smaller entries");
  return { drawn, rest: { folder, skipped: end, label, share: share - shareOf(drawn) } };
}

function zoom(folder, skipped) {
  change({ folder: folder.number, skipped });
  byId("treemap").querySelector("button")?.focus({ preventScroll: true });
}

function pickPath(path) {
  const { share, size, old, deleted, set } = path;
  const facts = [
    ` ${deleted ? "was deleted, and " : ""}takes ${humanSize(size)} in all its versions.`,
    share < size ? ` Other paths have some of that too: its share is ${humanSize(share)}.` : "",
    old > 0 ? ` Snapshots alone keep ${old < size ? humanSize(old) : "all of it"}.` : "",
  ];
  showPath([element("b", {}, element("bdi", {}, spell(path))), ...facts], [set]);
}

function makeTile(item, { x, y, width, height }, isOutermost) {
  const text = `${item.label}${item.deleted ? " (deleted)" : ""}  ${humanSize(item.share)}`;
  const tile = element("button", {
    className: `tile ${item.folder ? "rest" : item.directory ? "directory" : ""}`,
    style: `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`,
    title: item.folder ? text : `${spell(item)}  ${humanSize(item.share)}`,
    ariaLabel: text,
    tabIndex: -1,
  });
  tile.classList.toggle("outermost", isOutermost);
  tile.style.setProperty("--old", `${item.old ? (100 * item.old) / item.size : 0}%`);
  if (width > 44 && height >= TITLE_PIXELS) {
    tile.append(element("span", {}, text));
  }
  tile.onclick = () => {
    if (item.folder) {
      const { folder, skipped } = item;
      zoom(folder, isOutermost && skipped < folder.entries.length ? skipped : 0);
      return pickPath(folder);
    }
    byId("treemap").querySelector("[aria-current]")?.removeAttribute("aria-current");
    tile.ariaCurrent = "true";
    if (item.directory) {
      zoom(item, 0);
    }
    pickPath(item);
  };
  return tile;
}

function makeTiles({ drawn, rest }, box, depth) {
  const items = [...drawn, rest].filter(({ share }) => share > 0).sort((a, b) => b.share - a.share);
  return squarify(items, box).flatMap(({ x, y, width, height }, at) => {
    const tile = makeTile(items[at], { x, y, width, height }, depth === 0);
    const inner = {
      x: x + 3,
      y: y + TITLE_PIXELS,
      width: width - 6,
      height: height - TITLE_PIXELS - 3,
    };
    const hasRoom = items[at].directory && depth < 4 && inner.width > 50 && inner.height > 36;
    const parts = hasRoom ? divide(items[at], 0, inner, 0) : { drawn: [] };
    if (parts.drawn.length === 0) {
      return [tile];
    }
    tile.classList.add("open");
    return [tile, ...makeTiles(parts, inner, depth + 1)];
  });
}

function sayWhatIsLeft({ folder, skipped, label, share }) {
  if (share === 0) {
    return [folder.share > 0 ? "" : "No file here has any data."];
  }
  const text = `${label}, of ${humanSize(share)} in all`;
  return skipped < folder.entries.length
    ? [`${text}. `, button("Zoom in on them", () => zoom(folder, skipped), "link")]
    : [`Not in this page: ${text}. To see them, give this directory to 'map' as its PATH.`];
}

watch(["folder", "skipped", "width"], () => {
  const [folder, treemap] = [paths[state.folder], byId("treemap")];
  const box = { x: 0, y: 0, width: treemap.clientWidth, height: treemap.clientHeight };
  const parts = folder.directory
    ? divide(folder, state.skipped, box, 100)
    : { drawn: [folder], rest: { folder, share: 0 } };
  treemap.replaceChildren(...makeTiles(parts, box, 0));
  treemap.firstChild?.setAttribute("tabindex", 0);
  byId("smaller").replaceChildren(...sayWhatIsLeft(parts.rest));
  const step = (path) => button(path.label, () => (zoom(path, 0), pickPath(path)), "link");
  const steps = trailOf(folder).map(step);
  if (state.skipped > 0) {
    steps.push(button(`after the ${state.skipped} largest`, null, "link"));
  }
  byId("trail").replaceChildren(...steps.flatMap((each) => [" › ", each]).slice(1));
});

// The tiles are one stop for Tab. Arrows go through them by size, and Backspace zooms out.
byId("treemap").onkeydown = (event) => {
  const tiles = [...byId("treemap").querySelectorAll(".outermost")];
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (step && !event.altKey) {
    tiles[Math.max(0, tiles.indexOf(event.target) + step)]?.focus();
    event.preventDefault();
  } else if (event.key === "Backspace") {
    const folder = paths[state.skipped > 0 ? state.folder : paths[state.folder].parent];
    zoom(folder, 0);
    pickPath(folder);
  }
};
