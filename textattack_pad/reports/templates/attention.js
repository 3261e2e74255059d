"use strict";
const { tokens, heads, colors, ...data } = JSON.parse(document.getElementById("data").textContent);
const weights = new DataView(Uint8Array.from(atob(data.weights), (byte) => byte.charCodeAt(0)).buffer);
const size = tokens.length;
const faintest = 0.01;
const difference = document.getElementById("difference");
const all = (selector) => document.querySelectorAll(selector);
let head = data.head;

const weight = (row, head, from, to) =>
  weights.getUint16(2 * (((row * heads + head) * size + from) * size + to), true) / 65535;
const change = (row, head, from, to) => weight(row, head, from, to) - weight(0, head, from, to);

const largestChanges = Array.from({ length: heads }, (_, head) => {
  let largest = 1e-4; // keeps rounding from being magnified
  for (let row = 1; row < colors.length; row++)
    for (let from = 0; from < size; from++)
      for (let to = 0; to < size; to++) largest = Math.max(largest, Math.abs(change(row, head, from, to)));
  return largest;
});

// Draws one head of the canvas's model: the lines of every token, or only those of `only`.
function draw(canvas, head, lineWidth, only = null) {
  const row = Number(canvas.dataset.row);
  const width = (canvas.width = canvas.clientWidth * devicePixelRatio);
  const step = (canvas.height = canvas.clientHeight * devicePixelRatio) / size;
  const pen = canvas.getContext("2d");
  pen.lineWidth = lineWidth * devicePixelRatio;
  const relative = row > 0 && difference.checked;
  for (const from of only === null ? tokens.keys() : [only])
    for (const to of tokens.keys()) {
      const value = relative ? change(row, head, from, to) / largestChanges[head] : weight(row, head, from, to);
      if (Math.abs(value) < faintest) continue;
      pen.globalAlpha = Math.abs(value);
      pen.strokeStyle = value > 0 ? colors[row] : "#5a6675";
      pen.beginPath();
      pen.moveTo(0, (from + 0.5) * step);
      pen.lineTo(width, (to + 0.5) * step);
      pen.stroke();
    }
}

function showToken(token) {
  all("#detail canvas").forEach((canvas) => draw(canvas, head, 2, token));
  all("[data-token]").forEach((label) => label.classList.toggle("chosen", Number(label.dataset.token) === token));
  if (token === null) return;
  const strongest = Array.from(all(".panel"), (panel, row) => {
    const line = tokens.map((_, to) => weight(row, head, token, to));
    const top = Math.max(...line);
    return `${panel.previousElementSibling.textContent}: ${tokens[line.indexOf(top)]} (${top.toFixed(2)})`;
  });
  document.getElementById("readout").textContent = `Where “${tokens[token]}” attends most. ${strongest.join("; ")}`;
}

function showHead(chosen) {
  head = chosen;
  document.getElementById("head").textContent = head;
  document.getElementById("readout").textContent = "Point at a token to see only its lines.";
  all("[data-head]").forEach((button) => button.setAttribute("aria-pressed", Number(button.dataset.head) === head));
  showToken(null);
}

function showAll() {
  all("[data-head]").forEach((button) => draw(button.firstChild, Number(button.dataset.head), 1));
  showHead(head);
}

all("[data-head]").forEach((button) => (button.onclick = () => showHead(Number(button.dataset.head))));
all("[data-token]").forEach((label) => {
  label.onmouseenter = label.onfocus = () => showToken(Number(label.dataset.token));
  label.onmouseleave = label.onblur = () => showToken(null);
});
difference?.addEventListener("change", showAll);
// This draws once the page has a size, which in a notebook's frame can be after it has loaded.
new ResizeObserver(showAll).observe(document.querySelector("#overview canvas"));
