// The ways to colour the devices. Each gives its categories, and the one that each bin is in.
const HOLDER_COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#d55e00",
  "#8a9a1b",
  "#12a5c4",
  "#8c5a2b",
];
const SHARED_COLOURS = ["#7a52c7", "#d6479b", "#3d2478", "#b79be8"];
const BRANCHES_NAMED_MAX = 3;
const bytesOf = (bin) => bin[DATA] + bin[METADATA];

// Where each holder's run of one branch ends, so that a run takes one step.
const runEnds = new Uint32Array(volume.subvolumes.length);
for (let at = runEnds.length - 1; at >= 0; at--) {
  const goesOn = volume.subvolumes[at + 1]?.leader === volume.subvolumes[at].leader;
  runEnds[at] = goesOn ? runEnds[at + 1] : at + 1;
}

// The branches that hold a bin, as [leader, whether the leader itself does]. Null if they are many.
function branchesOf(bin) {
  const [spans, found] = [volume.sets[bin[SET]], new Map()];
  for (let at = 0; at < spans.length; at += 2) {
    for (let holder = spans[at]; holder < spans[at + 1]; holder = runEnds[holder]) {
      const { leader } = volume.subvolumes[holder];
      found.set(leader, found.get(leader) || (spans[at] <= leader && leader < spans[at + 1]));
      if (found.size > BRANCHES_NAMED_MAX) {
        return null;
      }
    }
  }
  return [...found].sort((a, b) => b[1] - a[1] || a[0] - b[0]);
}

function nameBranch([leader, leaderHolds]) {
  const { path, snapshot } = volume.subvolumes[leader];
  return leaderHolds ? path : `snapshots ${snapshot ? "before" : "of"} ${path}`;
}

// A category names only subvolumes that hold all of it.
function colourByHolder() {
  const groups = new Map();
  const groupByBin = volume.bins.map((bin) => {
    const branches = branchesOf(bin);
    const group = groups.get(`${branches}`) ?? { branches, bytes: 0 };
    group.bytes += bytesOf(bin);
    groups.set(`${branches}`, group);
    return group;
  });
  const others = { name: "other subvolumes", colour: "#5a6474" };
  const otherShared = { name: "shared among others", colour: "#857a99", isStriped: true };
  const [leaders, own, shared] = [[], [], []];
  for (const group of [...groups.values()].sort((a, b) => b.bytes - a.bytes)) {
    if (group.branches?.length === 1) {
      const [[leader, leaderHolds]] = group.branches;
      const rank = leaders.includes(leader) ? leaders.indexOf(leader) : leaders.length;
      group.category = others;
      if (rank < HOLDER_COLOURS.length) {
        const colour = HOLDER_COLOURS[rank] + (leaderHolds ? "" : "70");
        leaders[rank] = leader;
        group.category = { name: nameBranch(group.branches[0]), colour };
        own[2 * rank + (leaderHolds ? 0 : 1)] = group.category;
      }
    } else if (shared.length < SHARED_COLOURS.length) {
      const names = group.branches?.map(nameBranch).join(" + ");
      const name = `shared: ${names ?? `more than ${BRANCHES_NAMED_MAX} subvolumes`}`;
      group.category = { name, colour: SHARED_COLOURS[shared.length], isStriped: true };
      shared.push(group.category);
    } else {
      group.category = otherShared;
    }
  }
  const categories = [...own.filter(Boolean), others, ...shared, otherShared];
  return { categories, byBin: groupByBin.map(({ category }) => category) };
}

function colourBySharing() {
  const categories = [
    { name: "1 subvolume", colour: "#d55e00", most: 1 },
    { name: "2 or 3", colour: "#8fb8de", most: 3 },
    { name: "4 to 15", colour: "#4a8cc7", most: 15 },
    { name: "16 to 99", colour: "#1c5a99", most: 99 },
    { name: "100 or more", colour: "#0b2a52", most: Infinity },
  ];
  const counts = volume.bins.map(counterOf([]));
  return { categories, byBin: counts.map((count) => categories.find(({ most }) => count <= most)) };
}

function colourByTicked() {
  const freed = { name: "freed", colour: "#d55e00", isAlwaysListed: true };
  const kept = { name: "kept", colour: "#8d96a5", isAlwaysListed: true };
  const isFreed = freedTest(allTicked().filter(isShown));
  return {
    categories: [freed, kept],
    byBin: volume.bins.map((bin) => (isFreed(bin) ? freed : kept)),
  };
}

const COLOURINGS = { holder: colourByHolder, sharing: colourBySharing, ticked: colourByTicked };
