// The line above the editor that says what became of the text, with one thing to do about it.

import { $, button, element } from "./dom.js";

export function offer(message, label, run) {
  const withFocusKept = (act) => () => {
    $("text").focus({ preventScroll: true });
    act();
  };
  const close = button("×", withFocusKept(withdrawOffer), "quiet");
  close.ariaLabel = "Dismiss";
  $("undo").replaceChildren(element("span", {}, message), button(label, withFocusKept(run), "quiet"), close);
}

export function withdrawOffer() {
  $("undo").replaceChildren();
}
