// showTip shows a heading and some lines near a point of the window. It leaves out
// lines that are empty or false, and hides the tooltip if there is no content.
function showTip(x, y, content) {
  const tip = $("#tip");
  tip.hidden = !content;
  if (!content) return;
  const [heading, ...lines] = content;
  const longest = 600; // A name in C++ can fill a screen.
  const shown = heading.length > longest ? heading.slice(0, longest) + "…" : heading;
  tip.replaceChildren(element("b", {}, shown), lines.filter(Boolean).join("\n"));
  tip.style.left = "0"; // Its width must not be squeezed while it is measured.
  const below = y + 18;
  tip.style.left = clamp(x + 14, 4, document.documentElement.clientWidth - tip.offsetWidth - 4) + "px";
  tip.style.top = Math.max(below + tip.offsetHeight > innerHeight ? y - tip.offsetHeight - 14 : below, 0) + "px";
}

const hideTip = () => showTip(0, 0, null);

// tipOver shows what describe(event) returns while the mouse is over a target.
function tipOver(target, describe) {
  target.addEventListener("pointermove", (event) => showTip(event.clientX, event.clientY, !event.buttons && describe(event)));
  for (const type of ["pointerleave", "pointerdown", "wheel", "focusout"]) target.addEventListener(type, hideTip, { passive: true });
}
