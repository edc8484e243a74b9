// onKeys binds keys, by their names, to actions within a target. Every other key
// keeps its usual meaning, as do the browser's shortcuts and the keys of the fields
// and buttons inside the target. An action that returns false passes its key on too.
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const inField = event.target !== target && event.target.matches("input, select");
    const pressesButton = event.target.matches("button") && ["Enter", " "].includes(event.key);
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (inField || pressesButton || isShortcut || event.isComposing || !Object.hasOwn(actions, event.key)) return;
    if (actions[event.key]() === false) return;
    event.preventDefault();
    event.stopPropagation();
  });
}

// listKeys returns the actions of a list that has a cursor. The list's moveBy(rows)
// stops at its ends, and its choose() acts on the row at the cursor.
function listKeys(list) {
  const page = 10;
  return {
    ArrowDown: () => list.moveBy(1),
    ArrowUp: () => list.moveBy(-1),
    PageDown: () => list.moveBy(page),
    PageUp: () => list.moveBy(-page),
    End: () => list.moveBy(Infinity),
    Home: () => list.moveBy(-Infinity),
    Enter: () => list.choose(),
    " ": () => list.choose(),
  };
}
