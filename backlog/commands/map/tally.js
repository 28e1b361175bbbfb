// What deleting the ticked subvolumes would free, and the commands. Only rows that are shown count.
function listed(subvolumes) {
  const names = [...subvolumes].sort(byAge).map(({ path }) => path);
  return names.length > 4
    ? `${names.slice(0, 3).join(", ")} and ${names.length - 3} more`
    : names.join(", ");
}

function notesOn(chosen, hidden) {
  const byReason = new Map();
  for (const subvolume of chosen.filter(({ offer }) => !offer?.command)) {
    const reason = subvolume.spared || subvolume.offer.doubt;
    byReason
      .set(reason, byReason.get(reason) ?? [])
      .get(reason)
      .push(subvolume);
  }
  const notes = [...byReason].map(([reason, some]) => [
    `No command for ${listed(some)}: ${reason}.`,
  ]);
  if (hidden.length > 0) {
    notes.unshift([
      `Hidden by the filter, so not counted and with no command: ${listed(hidden)}. `,
      button("Clear the filter", () => change({ filter: "" }), "link"),
    ]);
  }
  if (chosen.some(({ lot }) => lot.length > 1)) {
    notes.push(["Snapshots that their manager deletes together are ticked together."]);
  }
  return notes.map((note) => element("li", {}, ...note));
}

// Returns what deleting them frees, and leaves it in bytes in the element's data attributes.
function measureInto(target, subvolumes) {
  const freed = freedBy(subvolumes);
  Object.assign(target.dataset, freed);
  return { ...freed, total: humanSize(freed.data + freed.metadata) };
}

function showCommands(chosen) {
  const going = chosen.filter(({ offer }) => offer?.command);
  const offers = new Set(going.map(({ offer }) => offer));
  const lines = volume.offers.filter((offer) => offers.has(offer)).map(({ command }) => command);
  const { total } = measureInto(byId("commands-free"), going);
  byId("deletion").hidden = lines.length === 0;
  byId("commands").textContent = lines.join("\n");
  byId("copy").textContent = "Copy";
  byId("commands-free").textContent =
    `What follows deletes ${going.length < chosen.length ? "only " : ""}` +
    `${counted(going.length, "snapshot")}, and frees ${total}.`;
}

watch(["ticked", "filter"], () => {
  const chosen = allTicked().filter(isShown);
  const hidden = allTicked().filter((subvolume) => !isShown(subvolume));
  const alone = sum(chosen, ({ exclusive }) => exclusive);
  const spared = chosen.filter(({ offer }) => !offer).length;
  const { data, metadata, raw, total } = measureInto(byId("freed"), chosen);
  byId("freed").textContent = [
    chosen.length > 0
      ? `Deleting ${counted(chosen.length, "subvolume")} would free ${total}.`
      : "Tick snapshots to see what deleting them would free.",
    spared > 0 ? ` ${counted(spared, "is", "are")} spared.` : "",
    hidden.length > 0 ? ` ${counted(hidden.length, "tick is", "ticks are")} hidden.` : "",
  ].join("");
  byId("freed-detail").textContent =
    chosen.length > 0
      ? `${humanSize(data)} of data and ${humanSize(metadata)} of metadata; ${humanSize(raw)} on ` +
        `the devices. Exclusive sizes add up to ${humanSize(alone)}.`
      : "Shift-click ticks a run of rows. This page changes nothing on the volume.";
  byId("notes").replaceChildren(...notesOn(chosen, hidden));
  showCommands(chosen);
});

// Where a page may not use the clipboard, the commands are at least selected.
byId("copy").onclick = async () => {
  getSelection().selectAllChildren(byId("commands"));
  try {
    await navigator.clipboard.writeText(byId("commands").textContent);
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Selected: copy it yourself";
  }
};
