// Draws each device as rows of squares, in address order.
//
// A chunk is cut into cells of equal length: [held, bin, bytes, bin, bytes, ...], with its largest
// bins only. Every stripe shows all of its chunk's cells, so copies and parity take the colour of
// what they protect. A square takes the commonest colour in it, filled as far as it is held.
const SQUARE_PIXELS = 12;
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#7a52c7", "#d55e00", "#8a9a1b"];
const BACKGROUNDS = {
  data: { name: "free, in a data chunk", colour: "#d5dbe4" },
  metadata: { name: "free or btrfs's own, in a metadata chunk", colour: "#eadfc8" },
  none: { name: "unallocated", colour: "#f5f6f8" },
};

// Each bin's owner: of the families that hold it, the leader of the oldest.
function findOwners() {
  const { subvolumes } = volume;
  // Where each subvolume's run of one family ends, so that a run takes one step.
  const runEnd = new Uint32Array(subvolumes.length);
  for (let at = subvolumes.length - 1; at >= 0; at--) {
    runEnd[at] = subvolumes[at + 1]?.family === subvolumes[at].family ? runEnd[at + 1] : at + 1;
  }
  return volume.bins.map((bin) => {
    let owner = subvolumes[bin[SPANS]].family;
    for (let at = SPANS; at < bin.length; at += 2) {
      for (let holder = bin[at]; holder < bin[at + 1]; holder = runEnd[holder]) {
        const { family } = subvolumes[holder];
        owner = byAge(subvolumes[family], subvolumes[owner]) < 0 ? family : owner;
      }
    }
    return owner;
  });
}

// A colouring has its categories, and tells which of them a bin is in.
function colouringByOwner() {
  const owners = findOwners();
  const owned = volume.subvolumes.map(() => 0);
  volume.bins.forEach((bin, number) => (owned[owners[number]] += bin[DATA] + bin[METADATA]));
  const largest = [...new Set(owners)].sort((a, b) => owned[b] - owned[a]).slice(0, PALETTE.length);
  const categories = largest.flatMap((owner, rank) => [
    { name: volume.subvolumes[owner].path, colour: PALETTE[rank] },
    { name: `${volume.subvolumes[owner].path}: snapshots only`, colour: `${PALETTE[rank]}70` },
  ]);
  const other = categories.push({ name: "other owners", colour: "#5a6474" }) - 1;
  const categoryByBin = volume.bins.map((bin, number) => {
    const rank = largest.indexOf(owners[number]);
    return rank < 0 ? other : 2 * rank + (countLeaders(bin) === 0 ? 1 : 0);
  });
  return { categories, categoryOf: (number) => categoryByBin[number] };
}

function colouringBySharing() {
  const categories = [
    { name: "1 subvolume", colour: "#d55e00", most: 1 },
    { name: "2 or 3", colour: "#8fb8de", most: 3 },
    { name: "4 to 15", colour: "#4a8cc7", most: 15 },
    { name: "16 to 99", colour: "#1c5a99", most: 99 },
    { name: "100 or more", colour: "#0b2a52", most: Infinity },
  ];
  const categoryOf = (number) => {
    const holders = countHolders(volume.bins[number]);
    return categories.findIndex(({ most }) => holders <= most);
  };
  return { categories, categoryOf };
}

function colouringByTicked() {
  const categories = [
    { name: "freed", colour: "#d55e00" },
    { name: "kept", colour: "#8d96a5" },
  ];
  return { categories, categoryOf: (number) => (binIsFreed[number] ? 0 : 1) };
}

const COLOURINGS = {
  owner: colouringByOwner(),
  sharing: colouringBySharing(),
  ticked: colouringByTicked(),
};

// Adds `share` of a cell to a square.
function addCell(square, cell, share) {
  square.held += cell[0] * share;
  for (let at = 1; at < cell.length; at += 2) {
    square.bins.set(cell[at], (square.bins.get(cell[at]) ?? 0) + cell[at + 1] * share);
  }
}

// Spreads a stripe's cells over the squares. `position` is in squares, and `scale` squares a byte.
function addStripe(squares, stripe, position, scale) {
  const chunk = volume.chunks[stripe.chunk];
  const cellSquares = (stripe.length * scale) / chunk.cells.length;
  const cellBytes = chunk.length / chunk.cells.length;
  chunk.cells.forEach((cell, number) => {
    const first = position + number * cellSquares;
    const end = Math.min(first + cellSquares, squares.length);
    for (let at = Math.floor(first); at < end; at++) {
      const overlap = Math.min(end, at + 1) - Math.max(first, at);
      if (overlap > 1e-9) {
        squares[at].chunk ??= chunk;
        squares[at].offset ??= stripe.offset + Math.max(0, at - position) / scale;
        addCell(squares[at], cell, overlap / cellBytes);
      }
    }
  });
}

// `held` is the share of a square that subvolumes hold, from 0 to 1.
function squaresOf(device, length, squareBytes, allocatedOnly) {
  const squares = Array.from({ length: Math.ceil(length / squareBytes) }, () => ({
    held: 0,
    bins: new Map(),
  }));
  let packed = 0;
  for (const stripe of device.stripes) {
    const position = (allocatedOnly ? packed : stripe.offset) / squareBytes;
    addStripe(squares, stripe, position, 1 / squareBytes);
    packed += stripe.length;
  }
  return squares;
}

function heaviest(weights) {
  return [...weights].reduce((best, entry) => (entry[1] > best[1] ? entry : best))[0];
}

function describeSquare(device, square) {
  if (!square.chunk) {
    return `Device ${device.id}: unallocated.`;
  }
  const { kind, profile, start } = square.chunk;
  const place =
    `Device ${device.id} at ${humanSize(square.offset)}, in the ${profile} ${kind} chunk ` +
    `at logical ${start}: ${Math.round(100 * square.held)}% held`;
  if (square.bins.size === 0) {
    return `${place}.`;
  }
  const bin = volume.bins[heaviest(square.bins)];
  const others = countHolders(bin) - 1;
  const { path } = volume.subvolumes[bin[bin.length - 1] - 1];
  return `${place}, most by ${path}${others ? ` and ${counted(others, "other")}` : " alone"}.`;
}

function paintSquares(canvas, squares, columns, colouring) {
  const side = Math.round(SQUARE_PIXELS * devicePixelRatio);
  canvas.width = columns * side;
  canvas.height = Math.ceil(squares.length / columns) * side;
  const context = canvas.getContext("2d");
  squares.forEach((square, at) => {
    const [x, y] = [(at % columns) * side, Math.floor(at / columns) * side];
    const kind = !square.chunk ? "none" : square.chunk.kind === "data" ? "data" : "metadata";
    // Even a sliver shows, or a nearly empty chunk would look empty.
    const height = square.held > 0 ? Math.max(2, Math.round(square.held * (side - 1))) : 0;
    context.fillStyle = BACKGROUNDS[kind].colour;
    context.fillRect(x, y, side - 1, side - 1 - height);
    if (height > 0) {
      const weights = new Map();
      for (const [bin, weight] of square.bins) {
        const category = colouring.categoryOf(bin);
        weights.set(category, (weights.get(category) ?? 0) + weight);
      }
      context.fillStyle = colouring.categories[heaviest(weights)].colour;
      context.fillRect(x, y + side - 1 - height, side - 1, height);
    }
  });
}

function drawLegend(colouring) {
  const sizes = colouring.categories.map(() => 0);
  volume.bins.forEach((bin, number) => {
    sizes[colouring.categoryOf(number)] += bin[DATA] + bin[METADATA];
  });
  const used = colouring.categories
    .map(({ name, colour }, at) => ({ name: `${name} (${humanSize(sizes[at])})`, colour }))
    .filter((_, at) => sizes[at] > 0);
  const items = [...used, ...Object.values(BACKGROUNDS)].map(({ name, colour }) =>
    element("li", {}, element("i", { className: "swatch", style: `background: ${colour}` }), name),
  );
  byId("legend").replaceChildren(...items);
}

function drawDevices() {
  const colouring = COLOURINGS[document.querySelector("[name=colouring]:checked").value];
  const allocatedOnly = byId("allocated-only").checked;
  const allocatedOf = (device) => device.stripes.reduce((sum, { length }) => sum + length, 0);
  const lengthOf = (device) => (allocatedOnly ? allocatedOf(device) : device.length);
  const columns = Math.max(8, Math.floor(byId("devices").clientWidth / SQUARE_PIXELS));
  const rows = Math.max(6, Math.floor(42 / volume.devices.length));
  const squareBytes = Math.max(...volume.devices.map(lengthOf)) / (columns * rows);
  const parts = volume.devices.flatMap((device) => {
    const squares = squaresOf(device, lengthOf(device), squareBytes, allocatedOnly);
    const canvas = element("canvas", { role: "img", ariaLabel: `Layout of device ${device.id}` });
    paintSquares(canvas, squares, columns, colouring);
    canvas.onmousemove = ({ offsetX, offsetY }) => {
      const side = canvas.clientWidth / columns;
      const square = squares[Math.floor(offsetY / side) * columns + Math.floor(offsetX / side)];
      byId("pointed").textContent = square ? describeSquare(device, square) : "";
    };
    const heading =
      `Device ${device.id}: ${humanSize(device.length)}, ${humanSize(allocatedOf(device))} ` +
      `allocated. A square is ${humanSize(squareBytes)}.`;
    return [element("h3", {}, heading), canvas];
  });
  byId("devices").replaceChildren(...parts);
  drawLegend(colouring);
}

byId("layout").onchange = window.onresize = drawDevices;
