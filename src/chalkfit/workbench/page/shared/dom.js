// Building the page. Strings only ever become text nodes, so nothing in a user's file is read as markup.

// The rows and the columns that each key moves by.
export const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", onclick, className }, label);

export const paragraph = (text, className = "") => element("p", { className }, text);

export function table({ headers, rows }, className) {
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, line("th", headers));
  const body = element("tbody", {}, ...rows.map((cells) => line("td", cells)));
  return element("div", { className: "scrolls" }, element("table", { className }, head, body));
}

/** Shows the text, or hides the element if there is none. */
export function say(target, text) {
  target.textContent = text ?? "";
  target.hidden = !text;
}

let noticeTimer;

/** A passing message, shown for long enough to read. */
export function notify(text) {
  $("notice").textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => $("notice").replaceChildren(), 3000 + 70 * text.length);
}

/** The button opens the browser's chooser, by way of a hidden input. */
export function onFiles(control, input, receive) {
  control.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    if (input.files.length) receive([...input.files]);
    input.value = "";
  });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

export function blobOf({ content, media_type }) {
  const text = atob(content);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  return new Blob([bytes], { type: media_type });
}

export function debounced(run, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, milliseconds);
  };
}
