// showTip shows a heading and some lines near a point of the window. It leaves out
// lines that are empty or false, and hides the tooltip if there is no content. The
// tooltip is below the point, unless it is asked to be above or there is no room.
function showTip(x, y, content, preferAbove = false) {
  const tip = $("#tip");
  tip.hidden = !content;
  if (!content) return;
  const [heading, ...lines] = content;
  const longest = 600; // A name in C++ can fill a screen.
  const shown = heading.length > longest ? heading.slice(0, longest) + "…" : heading;
  tip.replaceChildren(element("b", {}, shown), lines.filter(Boolean).join("\n"));
  tip.style.left = "0"; // Its width must not be squeezed while it is measured.
  const [above, below] = [y - tip.offsetHeight - 14, y + 18];
  const goesAbove = above >= 0 && (preferAbove || below + tip.offsetHeight > innerHeight);
  tip.style.left = clamp(x + 14, 4, document.documentElement.clientWidth - tip.offsetWidth - 4) + "px";
  tip.style.top = (goesAbove ? above : below) + "px";
}

const hideTip = () => showTip(0, 0, null);

// tipOver shows what describe(event) returns while the mouse is over a target.
function tipOver(target, describe) {
  target.addEventListener("pointermove", (event) => showTip(event.clientX, event.clientY, !event.buttons && describe(event)));
  for (const type of ["pointerleave", "pointerdown", "wheel", "focusout"]) target.addEventListener(type, hideTip, { passive: true });
}
