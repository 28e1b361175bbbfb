// Draws each device as rows of squares, in address order.
//
// A chunk is cut into cells of equal length: [held, set, bin, bytes, bin, bytes, ...], with the set
// of all its holders but only its largest bins. Every stripe shows all of its chunk's cells, so
// copies and parity take the colour of what they protect. A square stands for whole cells. It takes
// the commonest colour in them, and is filled as far as they are held.
const SQUARE_PIXELS = matchMedia("(pointer: coarse)").matches ? 16 : 12;
const BACKGROUNDS = {
  data: { name: "free, in a data chunk", colour: "#d5dbe4" },
  metadata: { name: "free or btrfs's own, in a metadata chunk", colour: "#eadfc8" },
  none: { name: "unallocated", colour: "#f5f6f8" },
};
const showSquare = holderPane(
  byId("picked-square"),
  "Pick a square, or move with the arrow keys, to see who holds it.",
);
const cursor = element("div", { className: "cursor" });
let grids = [];

function addTo(weights, key, weight) {
  weights.set(key, (weights.get(key) ?? 0) + weight);
}

function addCell(square, chunk, [held, set, ...bins]) {
  if (held > square.heaviest) {
    Object.assign(square, { chunk, heaviest: held });
  }
  square.length += chunk.length / chunk.cells.length;
  square.held += held;
  square.sets.add(set);
  for (let at = 0; at < bins.length; at += 2) {
    addTo(square.bins, bins[at], bins[at + 1]);
  }
}

function squaresOf(device, length, squareBytes) {
  const squares = Array.from({ length: Math.ceil(length / squareBytes - 1e-6) }, () => ({
    length: 0,
    held: 0,
    heaviest: -1,
    sets: new Set(),
    bins: new Map(),
  }));
  let packed = 0;
  for (const stripe of device.stripes) {
    const chunk = volume.chunks[stripe.chunk];
    const cellBytes = stripe.length / chunk.cells.length;
    const cellSquares = cellBytes / squareBytes;
    const start = (state.allocatedOnly ? packed : stripe.offset) / squareBytes;
    chunk.cells.forEach((cell, number) => {
      const position = start + number * cellSquares;
      const first = Math.min(
        Math.floor(position + Math.min(cellSquares, 1) / 2),
        squares.length - 1,
      );
      const end = cellSquares > 1 ? Math.round(position + cellSquares) : first + 1;
      for (const square of squares.slice(first, end)) {
        square.offset ??= stripe.offset + number * cellBytes;
        addCell(square, chunk, cell);
      }
    });
    packed += stripe.length;
  }
  return squares;
}

function describeSquare(device, { chunk, offset, held, length }) {
  if (!chunk) {
    return `Device ${device.id}: unallocated.`;
  }
  return (
    `Device ${device.id} at ${humanSize(offset)}, in the ${chunk.profile} ${chunk.kind} chunk at ` +
    `logical ${chunk.start}: subvolumes use ${Math.ceil((100 * held) / length - 1e-6)}% of it.`
  );
}

function paintSquares({ canvas, squares, columns }, { byBin }) {
  const side = Math.round(SQUARE_PIXELS * devicePixelRatio);
  const inner = side - Math.round(devicePixelRatio);
  canvas.width = columns * side;
  canvas.height = Math.ceil(squares.length / columns) * side;
  const context = canvas.getContext("2d");
  squares.forEach(({ chunk, held, length, bins }, at) => {
    const [x, y] = [(at % columns) * side, Math.floor(at / columns) * side];
    const kind = !chunk ? "none" : chunk.kind === "data" ? "data" : "metadata";
    // Even a sliver shows, or a nearly empty chunk would look empty.
    const height = held > 0 ? Math.max(2, Math.round((held / length) * inner)) : 0;
    context.fillStyle = BACKGROUNDS[kind].colour;
    context.fillRect(x, y, inner, inner - height);
    if (height > 0) {
      const weights = new Map();
      bins.forEach((bytes, bin) => addTo(weights, byBin[bin], bytes));
      const [category] = [...weights].reduce((best, each) => (each[1] > best[1] ? each : best));
      context.fillStyle = category.colour;
      context.fillRect(x, y + inner - height, inner, height);
      if (category.isStriped) {
        context.fillStyle = "#fff8";
        context.fillRect(x + 0.4 * inner, y + inner - height, 0.2 * inner, height);
      }
    }
  });
}

function drawLegend({ categories, byBin }) {
  const sizes = new Map();
  volume.bins.forEach((bin, number) => addTo(sizes, byBin[number], bytesOf(bin)));
  const item = ({ name, colour, isStriped }, ...size) => {
    const stripe = isStriped ? "linear-gradient(90deg, #fff0 40%, #fff8 0 60%, #fff0 0)" : "";
    const mark = swatch("", `background: ${stripe} ${colour}`);
    return element("li", {}, mark, element("bdi", {}, name), ...size);
  };
  byId("legend").replaceChildren(
    ...categories
      .filter((category) => category.isAlwaysListed || sizes.get(category) > 0)
      .map((category) =>
        item(category, " ", element("span", {}, `(${humanSize(sizes.get(category) ?? 0)})`)),
      ),
    ...Object.values(BACKGROUNDS).map((background) => item(background)),
  );
}

function makeGrid(device, squares, columns) {
  const canvas = element("canvas", {
    role: "application",
    ariaLabel: `Layout of device ${device.id}. The arrow keys move through it.`,
    tabIndex: 0,
    style: `width: ${columns * SQUARE_PIXELS}px`,
  });
  let picked = Math.max(
    0,
    squares.findIndex(({ held }) => held > 0),
  );
  const pick = (at) => {
    if (squares[at]) {
      picked = at;
      const [x, y] = [at % columns, Math.floor(at / columns)].map((each) => each * SQUARE_PIXELS);
      const side = SQUARE_PIXELS - 1;
      cursor.style = `left: ${x}px; top: ${y}px; width: ${side}px; height: ${side}px`;
      canvas.after(cursor);
      showSquare([describeSquare(device, squares[at])], squares[at].sets);
      // The list of holders floats over the foot of the window.
      cursor.style.scrollMarginBottom = `${byId("picked-square").offsetHeight}px`;
      cursor.scrollIntoView({ block: "nearest" });
    }
  };
  const placeOf = ({ offsetX, offsetY }) =>
    Math.floor(offsetY / SQUARE_PIXELS) * columns + Math.floor(offsetX / SQUARE_PIXELS);
  canvas.onclick = (event) => pick(placeOf(event));
  // Tab may be on its way to the holders of another device's square, so only a first focus picks.
  canvas.onfocus = () => !cursor.isConnected && canvas.matches(":focus-visible") && pick(picked);
  canvas.onmousemove = (event) => {
    const square = squares[placeOf(event)];
    canvas.title = square ? describeSquare(device, square) : "";
  };
  canvas.onkeydown = (event) => {
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      ArrowUp: -columns,
      ArrowDown: columns,
      Home: -picked,
      End: squares.length - 1 - picked,
      Enter: 0,
    }[event.key];
    if (step !== undefined && !event.altKey) {
      pick(picked + step);
      event.preventDefault();
    }
  };
  return { canvas, squares, columns };
}

function paintDevices() {
  const colouring = COLOURINGS[state.colouring]();
  grids.forEach((grid) => paintSquares(grid, colouring));
  drawLegend(colouring);
}

watch(["allocatedOnly", "width"], () => {
  const allocatedOf = (device) => sum(device.stripes, ({ length }) => length);
  const lengthOf = (device) => (state.allocatedOnly ? allocatedOf(device) : device.length);
  const columns = Math.max(8, Math.floor(byId("devices").clientWidth / SQUARE_PIXELS));
  const rows = Math.max(4, Math.floor(20 / volume.devices.length));
  const squareBytes = Math.max(...volume.devices.map(lengthOf)) / (columns * rows);
  grids = volume.devices.map((device) =>
    makeGrid(device, squaresOf(device, lengthOf(device), squareBytes), columns),
  );
  const parts = volume.devices.flatMap((device, at) => {
    const heading =
      `Device ${device.id}: ${humanSize(device.length)}, ${humanSize(allocatedOf(device))} ` +
      `allocated. A square is ${humanSize(squareBytes)}.`;
    return [element("h3", {}, heading), element("div", { className: "device" }, grids[at].canvas)];
  });
  byId("devices").replaceChildren(...parts);
  byId("allocated-only").checked = state.allocatedOnly;
  paintDevices();
});
watch(["colouring"], () => {
  document.querySelector(`[name=colouring][value=${state.colouring}]`).checked = true;
  paintDevices();
});
watch(["ticked", "filter"], () => state.colouring === "ticked" && paintDevices());

byId("allocated-only").onchange = ({ target }) => change({ allocatedOnly: target.checked });
for (const choice of document.getElementsByName("colouring")) {
  choice.onchange = () => change({ colouring: choice.value });
}
